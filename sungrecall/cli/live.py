"""`sungrecall live`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from scoring.errors import InputError
from sungrecall.cli.options import InputOptions, OutputOption, Settings, TargetArgument
from sungrecall.trial.settings import PLAYED, REPLAYED


@dataclass(frozen=True)
class Shorthands:
    along: Annotated[bool, typer.Option("--along", help="Sing with the target: --mode along.")] = False
    long_note: Annotated[bool, typer.Option("--long-note", help="Hold one note, with a tuner.")] = False
    no_play: Annotated[bool, typer.Option("--no-play", help="Don't play the target: --hearings 0.")] = False

    def settings(self) -> Settings:
        mode = "along" if self.along else "long_note" if self.long_note else None
        return ({"mode": mode} if mode else {}) | ({"hearings": 0} if self.no_play else {})


def live(
    target: TargetArgument,
    *,
    save: Annotated[
        Path | None, typer.Option(help="Keep the take as this WAV file, or in this folder, with a JSON file beside it.")
    ] = None,
    singer: Annotated[str | None, typer.Option(help="A name or ID to keep with the saved take.")] = None,
    attempts: Annotated[int, typer.Option(min=1, max=100, help="Takes of the melody.")] = 1,
    vocal_range: Annotated[
        str | None, typer.Option("--range", help="Move the target into a range, such as A2-E4, or `find`.")
    ] = None,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print each event, and the result, as a line of JSON.")
    ] = False,
    short: Shorthands,
    inputs: InputOptions,
    output: OutputOption = None,
    settings: Annotated[Settings, PLAYED | REPLAYED],
) -> None:
    """Hear a melody, sing it, and see each note judged as you go."""
    recording, stimulus = inputs.recording, settings.get("stimulus")
    clashes = {
        "--along and --long-note": short.along and short.long_note,
        "--mode and --along or --long-note": "mode" in settings and (short.along or short.long_note),
        "--hearings and --no-play": settings.get("hearings") and short.no_play,
        "--range and --transpose": vocal_range and settings.get("transpose"),
        "--stimulus and --no-play": stimulus and short.no_play,
        "--input and --range find": recording and vocal_range == "find",
        "--input and --attempts": recording and attempts > 1,
    }
    if clash := next((names for names, both in clashes.items() if both), None):
        raise InputError(f"{clash} can't be used together.")
    if singer and not save:
        raise InputError("--singer is kept with a saved take, so it needs --save.")

    from sungrecall.cli.terminal.attempts import ask_range, attempt_files, run_attempts
    from sungrecall.formats.quoting import printable
    from sungrecall.formats.targets import target_name
    from sungrecall.live.replay import Replay
    from sungrecall.live.saving import name_in
    from sungrecall.live.vocal_range import parse_range, transposition_into
    from sungrecall.trial.declare import declare

    source = inputs.source(output)
    route = PLAYED if source.plays_sound else REPLAYED | set(short.settings())
    trial = declare(target, settings | short.settings(), route, recording)
    if isinstance(source, Replay):
        trial, source = source.aimed_at_the_singer(trial)
    singer, melody = singer and printable(singer), printable(target_name(target))
    trial = trial.changed(singer=singer or trial.singer, melody=melody)
    saves = attempt_files(name_in(save, singer, melody) if save and save.is_dir() else save, attempts)
    if vocal_range and (trial.stimulus or trial.backing):
        raise InputError(f"--range can't move a recorded {'stimulus' if trial.stimulus else 'backing'}.")
    if vocal_range:
        voice = ask_range(source, trial.channel) if vocal_range == "find" else parse_range(vocal_range)
        trial = trial.changed(transpose=float(transposition_into(trial.changed(transpose=0).notes_to_sing, voice)))
    run_attempts(trial, source, saves=saves, jsonl=jsonl)
