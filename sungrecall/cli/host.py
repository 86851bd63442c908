"""`sungrecall host`."""

import gc
import logging
import math
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from sungrecall.cli.kiosk import DataOption, PasscodeOption, StudyArgument, passcode_line
from sungrecall.messages import tell

BEYOND, LIMITS = "Beyond this computer", "Limits"
SEATS_A_WORKER = 5
"""Fewer would only take memory, on a machine with many cores."""


@dataclass(frozen=True)
class NetworkOptions:
    address: Annotated[
        str | None, typer.Option(help="What others open, as in https://sing.example.org.", rich_help_panel=BEYOND)
    ] = None
    listen: Annotated[
        str, typer.Option(help="The IP address to listen on; 0.0.0.0 for all.", rich_help_panel=BEYOND)
    ] = "127.0.0.1"
    cert: Annotated[Path | None, typer.Option(help="The certificate for HTTPS, as PEM.", rich_help_panel=BEYOND)] = None
    key: Annotated[Path | None, typer.Option(help="Its private key.", rich_help_panel=BEYOND)] = None
    proxy: Annotated[
        str | None,
        typer.Option(help="The reverse proxy's IP address, if it is on another computer.", rich_help_panel=BEYOND),
    ] = None


@dataclass(frozen=True)
class LimitOptions:
    seats: Annotated[
        int, typer.Option(min=1, max=1000, help="People at once. Others wait.", rich_help_panel=LIMITS)
    ] = 30
    max_visits: Annotated[int, typer.Option(min=1, help="Sessions in all.", rich_help_panel=LIMITS)] = 20_000
    max_gb: Annotated[float, typer.Option(min=0.001, max=1e6, help="Of recordings.", rich_help_panel=LIMITS)] = 100


def host(
    study: StudyArgument = "example",
    data: DataOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For participants. 0 takes any free port.")] = 8765,
    passcode: PasscodeOption = None,
    *,
    outside: NetworkOptions,
    experimenter_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="On 127.0.0.1.", show_default="the next port", rich_help_panel=BEYOND),
    ] = None,
    open_experimenter: Annotated[
        bool,
        typer.Option("--open-experimenter", help="Serve those pages at the address too.", rich_help_panel=BEYOND),
    ] = False,
    limits: LimitOptions,
) -> None:
    """Serve a study to many browsers at once, each with its own microphone."""
    from sungrecall.server import app
    from sungrecall.server.experimenter.passcode import settle_passcode
    from sungrecall.server.host.hearing import hearing_in_processes
    from sungrecall.server.host.limits import Capacity
    from sungrecall.server.host.network import check_password, checked_network
    from sungrecall.server.host.server import beside, experimenter_server, kept_up, participant_server
    from sungrecall.server.host.state import open_host
    from sungrecall.server.readiness import check_hostable, host_cautions
    from sungrecall.study.file.plan import find_study, read_plan
    from sungrecall.study.store.folder import claim_folder
    from sungrecall.workers import usable_cores

    network = checked_network(outside.listen, outside.address, outside.cert, outside.key, outside.proxy)
    if open_experimenter:
        check_password(passcode)
    path = find_study(study)
    plan = read_plan(path)
    check_hostable(plan)

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    with ExitStack() as running:
        folder = running.enter_context(claim_folder(data or Path(f"{path.stem}-data")))
        listener = running.enter_context(app.listen(port, network.listen))
        bound = listener.getsockname()[1]
        hearing = running.enter_context(
            hearing_in_processes(min(usable_cores(), math.ceil(limits.seats / SEATS_A_WORKER)))
        )
        capacity = Capacity(limits.seats, limits.max_visits, round(limits.max_gb * 10**9))
        hosted = open_host(folder, plan, capacity, hearing)
        origin = experimenter_origin = network.origin or f"http://127.0.0.1:{bound}"
        public = participant_server(hosted, network, bound, with_experimenter=open_experimenter or not network.origin)
        if network.origin:
            next_port = port + 1 if port else 0
            wanted = next_port if experimenter_port is None else experimenter_port
            private = running.enter_context(app.listen(wanted, option="--experimenter-port"))
            experimenter_origin = f"http://127.0.0.1:{private.getsockname()[1]}"
            running.enter_context(beside(experimenter_server(hosted, origin, private.getsockname()[1]), private))
        lines = [
            plan.study.title,
            f"  Participants:  {origin}/"
            + (f" (listening on {network.listen} port {bound})" if network.origin else ""),
            f"  Experimenter:  {experimenter_origin}/experimenter"
            + (f" and {origin}/experimenter" if open_experimenter else ""),
            f"  Passcode:      {passcode_line(settle_passcode(folder, passcode))}",
            f"  Data:          {folder.path.resolve()}",
            *plan.warnings,
            *host_cautions(folder, plan),
            *(
                []
                if network.origin
                else ["Only this computer can reach it. `sungrecall host --help` shows how others can."]
            ),
            "Ctrl-C stops it.",
        ]
        tell("\n".join(lines))
        gc.freeze()  # looking through all that was imported would pause every singer
        with kept_up(hosted), suppress(KeyboardInterrupt):
            public.run([listener])
