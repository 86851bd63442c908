"""`sungrecall kiosk`."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.messages import tell, without_controls

StudyArgument = Annotated[
    str,
    typer.Argument(
        metavar="[STUDY.toml]", help="A study file, or one of example, battery, learning, accuracy, delay and chain."
    ),
]
DataOption = Annotated[Path | None, typer.Option(help="The folder that keeps everything.", show_default="STUDY-data")]
PasscodeOption = Annotated[
    str | None,
    typer.Option(envvar="SUNGRECALL_PASSCODE", help="Set the experimenter's passcode. Else one is made up, once."),
]


def passcode_line(made_up: str | None) -> str:
    return f"{made_up} (shown only this once)" if made_up else "as last set; --passcode sets another"


def kiosk(
    study: StudyArgument = "example",
    data: DataOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any free port.")] = 8765,
    passcode: PasscodeOption = None,
    device: Annotated[str | None, typer.Option(help="The microphone, by name.")] = None,
    output: Annotated[str | None, typer.Option(help="The speaker or headphones, by name.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page full screen.")] = True,
    check: Annotated[bool, typer.Option("--check", help="Check the study, list its blocks and stop.")] = False,
    show: Annotated[
        bool, typer.Option("--show", help="Print the study file, to start your own from, and stop.")
    ] = False,
    texts: Annotated[bool, typer.Option("--texts", help="Print the study's texts, to translate, and stop.")] = False,
) -> None:
    """Run a study unattended, in a full-screen browser page."""
    from sungrecall.study.file.outline import outline
    from sungrecall.study.file.plan import find_study, read_plan
    from sungrecall.study.texts import texts_table, translation

    path = find_study(study)
    plan = read_plan(path)
    if texts:
        typer.echo(texts_table(translation(plan.study.language) | plan.study.texts).encode())
        if plan.study.texts:
            tell(f"This includes the texts of {path}. Put it in the place of that study's [texts] table.")
        return
    if show:
        typer.echo(plan.text.rstrip().encode())  # TOML is UTF-8 on any system
        return
    if check:
        typer.echo(without_controls("\n".join(outline(plan))))
        return

    from sungrecall.live.microphone import Microphone
    from sungrecall.server.app import listen
    from sungrecall.server.experimenter.passcode import settle_passcode
    from sungrecall.server.kiosk.browser import full_screen, has_screen
    from sungrecall.server.kiosk.server import make_server
    from sungrecall.server.readiness import cautions
    from sungrecall.study.running import open_kiosk
    from sungrecall.study.store.folder import claim_folder

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    with ExitStack() as running:
        folder = running.enter_context(claim_folder(data or Path(f"{path.stem}-data")))
        listener = running.enter_context(listen(port))
        microphone = Microphone(device, output)
        running_kiosk = open_kiosk(folder, plan, microphone)
        notes = cautions(folder, plan, microphone)
        server = make_server(running_kiosk, listener)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        lines = [
            plan.study.title,
            f"  Participants:  {address}",
            f"  Experimenter:  {address}experimenter",
            f"  Passcode:      {passcode_line(settle_passcode(folder, passcode))}",
            f"  Data:          {folder.path.resolve()}",
            *plan.warnings,
            *notes,
            "Ctrl-C stops the kiosk.",
        ]
        tell("\n".join(lines))
        if browser and has_screen():
            running.enter_context(full_screen(address))
        with suppress(KeyboardInterrupt):
            server.run([listener])
