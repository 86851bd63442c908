"""Runs takes for the command line: the display while singing, and the summary after."""

import json
import sys
import threading
from pathlib import Path
from typing import Any

from realtime.audio.sources import Source
from sungrecall.cli.terminal.gauges import PromptView
from sungrecall.cli.terminal.screen import show, stop_on_interrupt
from sungrecall.cli.terminal.take_view import TakeJudged, TakeView
from sungrecall.live.events import AttemptBegan, Event
from sungrecall.live.room_check import RoomCheck, check_room
from sungrecall.live.run import UnsavedTakeError, run_take
from sungrecall.live.saving import check_free
from sungrecall.live.vocal_range import VocalRange, find_range
from sungrecall.report.summary import headline_scores, shown_correctness, shown_overall, summarise
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial

BETWEEN_ATTEMPTS = 2.0
LONGEST_TITLE = 30


def run_attempts(trial: Trial, source: Source, *, saves: list[Path | None], jsonl: bool = False) -> None:
    """One take for each item of `saves`. Ctrl-C scores the present one and skips the rest."""
    name = trial.melody or ""
    title = name if len(name) <= LONGEST_TITLE else name[: LONGEST_TITLE - 1] + "…"
    title += f", transposed {trial.transpose:+g}" if trial.transpose else ""
    results: list[Result] = []
    with stop_on_interrupt() as stop:
        for number, save in enumerate(saves, 1):
            if number > 1 and stop.wait(BETWEEN_ATTEMPTS):
                break
            attempt = f", attempt {number} of {len(saves)}" if len(saves) > 1 else ""
            if attempt and jsonl:
                _print_json(AttemptBegan(0.0, number, of=len(saves)).to_dict())
            view = TakeView(title + attempt, trial.notes_to_sing, trial.rules, trial.mode)
            try:
                result = _shown_take(view, trial, source, save, stop, jsonl)
            except UnsavedTakeError as error:
                _print_result(error.result, jsonl)
                raise
            results.append(result)
            _print_result(result, jsonl)
            if save:
                print(f"Saved {save}", file=sys.stderr)
            if technical_faults(result.flags) and result.overall is None:  # the next would fail in the same way
                break
    if len(results) > 1:
        print("\n".join(progress_lines(results)), file=sys.stderr if jsonl else sys.stdout)


def attempt_files(save: Path | None, attempts: int) -> list[Path | None]:
    """take.wav, or take-1.wav, take-2.wav and so on. All are checked before the first is sung."""
    if save is None:
        return [None] * attempts
    numbered = (save.parent / f"{save.stem}-{number}{save.suffix}" for number in range(1, attempts + 1))
    files = [save] if attempts == 1 else list(numbered)
    for file in files:
        check_free(file)
    return [*files]


def progress_lines(results: list[Result]) -> list[str]:
    """Each attempt beside the last sound one. A take that the equipment spoiled is no step back."""
    lines = ["", "Attempt  Correctness  Change  Overall  Notes right"]
    sound: list[float] = []
    for number, result in enumerate(results, 1):
        if (faults := technical_faults(result.flags)) or result.overall is None:
            lines.append(f"{number:7}  not counted: {', '.join(faults) or 'no singing'}")
            continue
        correctness, overall = (
            shown_correctness(result.correctness),
            shown_overall(result.overall, result.profile.pass_threshold),
        )
        change = f"{correctness - sound[-1]:+.2f}" if sound else ""
        tally = f"{result.correct_notes} of {len(result.attempt.stretch)}"
        right = "not like the tune" if result.attempt.is_only_partly_like else tally
        lines.append(f"{number:7}  {correctness:11.2f}  {change:>6}  {overall:7.2f}  {right}")
        sound.append(correctness)
    if len(sound) > 1:
        lines.append(f"From {sound[0]:.2f} to {sound[-1]:.2f}; the best was {max(sound):.2f}.")
    return lines


def _shown_take(
    view: TakeView, trial: Trial, source: Source, save: Path | None, stop: threading.Event, jsonl: bool
) -> Result:
    with show(view, draw=not (jsonl and sys.stdout.isatty())) as display:

        def on_event(event: Event) -> None:
            if jsonl:
                _print_json(event.to_dict())
            display(event)

        try:
            result = run_take(trial, source, save=save, on_event=on_event, stop=stop)
        except UnsavedTakeError as error:
            display(TakeJudged.of(error.result))
            raise
        display(TakeJudged.of(result))
        return result


def _print_result(result: Result, jsonl: bool) -> None:
    if jsonl:
        _print_json({"event": "result", **result.to_dict()})
    elif "interrupted" in result.flags and not result.heard.duration:
        print("Stopped before it was time to sing.")
    else:
        print("\n".join([*summarise(result), *headline_scores(result)]), flush=True)


def _print_json(event: dict[str, Any]) -> None:
    print(json.dumps(event, allow_nan=False), flush=True)


def ask_range(source: Source, channel: int | None = None) -> VocalRange:
    prompts = {
        "low": "Hold your lowest comfortable note for two seconds, then stop.",
        "high": "Now hold your highest comfortable note for two seconds, then stop.",
    }
    with show(PromptView(prompts)) as display:
        return find_range(source, channel=channel, on_event=display)


def ask_check(source: Source, min_snr: float) -> RoomCheck:
    prompts = {"quiet": "Stay quiet for a moment.", "sing": "Now hold a comfortable note on 'aah'."}
    with show(PromptView(prompts)) as display:
        return check_room(source, min_snr=min_snr, on_event=display)
