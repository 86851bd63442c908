"""`sungrecall live`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scoring.errors import InputError
from sungrecall.cli.device_options import (
    ChannelsOption,
    DeviceOption,
    FastOption,
    InputOption,
    OutputOption,
    choose_source,
)
from sungrecall.cli.options import (
    DEFAULT_TRACKER_NAME,
    AnySoundOption,
    ColumnsOption,
    CrepeSizeOption,
    CrepeWeightsOption,
    FromNoteOption,
    MatchingOption,
    PartialOption,
    ProfileOption,
    TargetArgument,
    ToNoteOption,
    TrackerOption,
    TrackOption,
)

WAY, HEARD = "The way of singing", "What the singer hears"
LONGEST_TITLE = 30


def live(
    target: TargetArgument,
    save: Annotated[
        Path | None, typer.Option(help="Keep the take as this WAV file, or in this folder, with a JSON file beside it.")
    ] = None,
    singer: Annotated[str | None, typer.Option(help="A name or ID to keep with the saved take.")] = None,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print each event, and the result, as a line of JSON.")
    ] = False,
    profile: ProfileOption = "standard",
    matching: MatchingOption = None,
    columns: ColumnsOption = None,
    track: TrackOption = None,
    any_sound: AnySoundOption = False,
    partial: PartialOption = False,
    from_note: FromNoteOption = None,
    to_note: ToNoteOption = None,
    along: Annotated[
        bool,
        typer.Option("--along", help="Sing with the target, in headphones, after a count-in.", rich_help_panel=WAY),
    ] = False,
    long_note: Annotated[
        bool, typer.Option("--long-note", help="Hold the target's one note, with a tuner.", rich_help_panel=WAY)
    ] = False,
    attempts: Annotated[int, typer.Option(min=1, max=100, help="Takes of the melody.", rich_help_panel=WAY)] = 1,
    silence: Annotated[float, typer.Option(help="Seconds of silence that end a take.", rich_help_panel=WAY)] = 2.5,
    time_limit: Annotated[
        float | None, typer.Option(help="In seconds. The default follows the target's length.", rich_help_panel=WAY)
    ] = None,
    latency: Annotated[
        float | None, typer.Option(help="The round trip in seconds, in place of the calibration.", rich_help_panel=WAY)
    ] = None,
    timbre: Annotated[
        Literal["piano", "doo", "tone"], typer.Option(help="The sound of the target.", rich_help_panel=HEARD)
    ] = "piano",
    stimulus: Annotated[Path | None, typer.Option(help="A recording to play instead.", rich_help_panel=HEARD)] = None,
    no_play: Annotated[bool, typer.Option("--no-play", help="Don't play the target.", rich_help_panel=HEARD)] = False,
    transpose: Annotated[
        float | None, typer.Option(help="Semitones to add to the target.", rich_help_panel=HEARD)
    ] = None,
    vocal_range: Annotated[
        str | None,
        typer.Option("--range", help="Move the target into a range, such as A2-E4, or `find`.", rich_help_panel=HEARD),
    ] = None,
    device: DeviceOption = None,
    output: OutputOption = None,
    channels: ChannelsOption = None,
    recording: InputOption = None,
    fast: FastOption = False,
    tracker: TrackerOption = DEFAULT_TRACKER_NAME,
    crepe_size: CrepeSizeOption = "tiny",
    crepe_weights: CrepeWeightsOption = None,
) -> None:
    """Hear a melody, sing it, and see each note judged as you go."""
    clashes = {
        "--along and --long-note": along and long_note,
        "--range and --transpose": vocal_range and transpose,
        "--stimulus and --no-play": stimulus and no_play,
        "--stimulus and --range": stimulus and vocal_range,
        "--input and --range find": recording and vocal_range == "find",
        "--input and --attempts": recording and attempts > 1,
    }
    if clash := next((names for names, both in clashes.items() if both), None):
        raise InputError(f"{clash} can't be used together.")
    if singer and not save:
        raise InputError("--singer is kept with a saved take, so it needs --save.")

    from realtime.hearing.trackers.names import choose_tracker
    from sungrecall.cli.terminal.attempts import ask_range, attempt_files, run_attempts
    from sungrecall.formats.quoting import printable
    from sungrecall.formats.targets import read_melody, target_name
    from sungrecall.live.plan import Record, TakeSettings, notes_to_sing
    from sungrecall.live.recorded import read_sound
    from sungrecall.live.saving import name_in
    from sungrecall.live.vocal_range import parse_range, transposition_into
    from sungrecall.trial.conditions import take_conditions
    from sungrecall.trial.profiles import BUILT_IN, load_profile

    notes, notation = read_melody(target, columns=columns, track=track)
    rules = load_profile(profile, matching=matching, allow_partial=partial or None)
    source = choose_source(recording, fast, device, channels, output)
    melody_name = printable(target_name(target))
    profile_address = profile if profile.lower() in BUILT_IN else str(Path(profile).absolute())
    singer = singer and printable(singer)
    saves = attempt_files(name_in(save, singer, melody_name) if save and save.is_dir() else save, attempts)
    if vocal_range:
        as_written = take_conditions(recording, from_note=from_note, to_note=to_note, transpose=0)
        to_sing = notes_to_sing(notes, as_written)
        voice = ask_range(source) if vocal_range == "find" else parse_range(vocal_range)
        transpose = transposition_into(to_sing, voice)
    settings = TakeSettings(
        mode="along" if along else "long_note" if long_note else "recall",
        transpose=transpose,
        stimulus=None if no_play else read_sound(stimulus) if stimulus else timbre,
        tracker=choose_tracker(tracker, crepe_size, crepe_weights),
        any_sound=any_sound,
        silence=silence,
        time_limit=time_limit,
        latency=latency,
        flag_stop=True,
        from_note=from_note,
        to_note=to_note,
        record=Record(melody_name, singer, None if profile == "standard" else profile_address, partial),
    )
    title = melody_name if len(melody_name) <= LONGEST_TITLE else melody_name[: LONGEST_TITLE - 1] + "…"
    run_attempts(title, notes, rules, source, settings, saves=saves, jsonl=jsonl, notation=notation)
