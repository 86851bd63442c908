"""A take on the terminal: the voice over the target, each note's verdict, and the running score."""

import math
from collections import deque
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import wrap

import numpy as np

from realtime.hearing.transcription import LeftOut
from scoring.notes import Notes, midi_to_name
from scoring.profile import Profile
from sungrecall.cli.terminal.gauges import Gauges, pitch_of
from sungrecall.cli.terminal.screen import Line
from sungrecall.live.events import (
    BeatCounted,
    DevicesOpened,
    Event,
    FlagRaised,
    NoteHeard,
    NoteMissed,
    NoteWithdrawn,
    PhaseBegan,
    PitchEstimated,
    ScoreUpdated,
    SoundLeftOut,
    VerdictRevised,
)
from sungrecall.report.left_out import tell_left_out
from sungrecall.report.summary import shown_correctness, shown_overall
from sungrecall.trial.result import Result
from sungrecall.trial.settings import Mode

MARKS = {
    "hit": ("✓", "green"),
    "wrong_pitch": ("✗", "red"),
    "early": ("«", "yellow"),
    "late": ("»", "yellow"),
    "extra": ("+", "magenta"),
}
SPAN, WIDEST_SPAN = 8.0, 12.0
"""Seconds across the screen; more if the whole melody then fits."""
TRACE_STEP = 0.019
"""Seconds between the points that are kept of the voice: every second frame."""
MOST_ROWS = 17
GUTTER = 5


@dataclass(frozen=True)
class TakeJudged(Event):
    """For the view alone, so that its last picture is of the verdicts that were counted."""

    result: Result

    @classmethod
    def of(cls, result: Result) -> "TakeJudged":
        return cls(result.heard.duration or 0.0, result)


class TakeView:
    def __init__(self, title: str, target: Notes, profile: Profile, mode: Mode) -> None:
        """`target` is the notes to be sung, as they are played."""
        self._title, self._target, self._profile, self._mode = title, target, profile, mode
        self._gauges = Gauges()
        self._phase = PhaseBegan(0, "")
        self._progress = ScoreUpdated(0, hits=0, sung=0, missed=0, total=0, start_offset=0, tempo_ratio=1, shift=0)
        self._trace: deque[tuple[float, float]] = deque(maxlen=round(WIDEST_SPAN * 50))
        self._notes: dict[int, NoteHeard] = {}
        self._warnings: dict[str, str] = {}
        self._now = 0.0
        self._microphone = ""
        self._result: Result | None = None

    def update(self, event: Event) -> str | None:
        self._now = event.heard
        self._gauges.update(event)
        match event:
            case PitchEstimated(time=time) if (pitch := pitch_of(event)) is not None:
                if not self._trace or time > self._trace[-1][0] + TRACE_STEP:
                    self._trace.append((time, pitch))
            case PhaseBegan():
                self._phase = event
                return None if event.phase == "done" else self._prompt()
            case DevicesOpened():
                self._microphone = str(event.device["input"])
                return f"Microphone: {self._microphone}"
            case ScoreUpdated():
                self._progress = event
            case NoteHeard():
                self._notes[event.index] = event
                self._warnings.pop("no_signal", None)
                return self._describe(event) if event.final else None
            case VerdictRevised(index=index, verdict=verdict, target=target, cents=cents):
                self._notes[index] = replace(self._notes[index], verdict=verdict, target=target, cents=cents)
            case NoteWithdrawn():
                self._notes.pop(event.index, None)
            case SoundLeftOut(start=start, end=end, sound=sound):
                self._warnings["left_out"] = tell_left_out([LeftOut(start, end, sound)])
                return self._warnings["left_out"]
            case NoteMissed():
                return f"{'':16}missed note {event.index + 1}"
            case FlagRaised():
                self._warnings[event.code] = event.message
                return event.message
            case TakeJudged(result=result):
                self._result, self._notes = result, _counted_notes(result)
        return None

    def draw(self, width: int, height: int) -> list[Line]:
        done = self._phase.phase == "done"
        heading = [
            (f" {self._prompt()} ", "bold reverse"),
            (f"  {self._title}", "bold"),
            (f"  {self._now:.1f} s", "dim"),
        ]
        if self._mode == "long_note":
            tolerance, any_octave = self._profile.pitch_tolerance, self._profile.allow_other_octave
            body = [] if done else self._gauges.tuner(self._target[0, 2], tolerance, width, any_octave=any_octave)
        else:
            body = [
                *self._roll(
                    max(width - GUTTER, 10), max(min(height - 6 - 2 * max(len(self._warnings), 1), MOST_ROWS), 3)
                ),
                self._verdicts(width),
            ]
            body.append(self._score())
        heading.append((f"  {self._microphone}", "dim"))
        gauges = [] if done else [*self._gauges.meter(), *self._gauges.note()]
        # In the end the summary repeats the warnings, but not why a device failed.
        warnings = [text for code, text in self._warnings.items() if not done or code == "aborted"]
        return [heading, *body, gauges, *([(line, "yellow")] for text in warnings for line in wrap(text, width))]

    def _prompt(self) -> str:
        phase = self._phase.phase
        if isinstance(self._phase, BeatCounted):
            return f"Count-in {self._phase.beat} of {self._phase.beats}"
        sing = {"recall": "Sing", "along": "Sing along", "long_note": "Hold the note"}[self._mode]
        return {"listen": "Listen", "sing": sing, "done": "Done"}.get(phase, "Getting ready")

    def _describe(self, note: NoteHeard) -> str:
        what = "extra" if note.target is None else f"note {note.target + 1}: {note.verdict.replace('_', ' ')}"
        cents = "" if note.cents is None else f" ({round(note.cents):+d} cents)"
        return f"{note.onset:7.2f} s  {midi_to_name(note.pitch):<4} {what}{cents}"

    def _score(self) -> Line:
        if self._result:
            return _final_score(self._result)
        hits, sung, missed = self._progress.hits, self._progress.sung, self._progress.missed
        share = f"{hits / (sung + missed):.0%}" if sung else "-"
        counts = f"  {hits} right of {sung} sung, {missed} missed, {len(self._target)} in the melody"
        return [("Right so far ", "dim"), (share, "bold"), (counts, "none")]

    def _verdicts(self, width: int) -> Line:
        """The latest notes, with a gap for those that were passed over."""
        runs: Line = []
        due = None
        for index in range(max(len(self._notes) - width // 5, 0), len(self._notes)):
            note = self._notes[index]
            if note.target is not None:
                if due is not None and note.target > due:
                    runs.append(("missed  ", "dim"))
                due = note.target + 1
            mark, colour = MARKS[note.verdict]
            word = {"wrong_pitch": " sharp" if (note.cents or 0) > 0 else " flat", "hit": ""}.get(note.verdict)
            runs.append((f"{mark}{midi_to_name(note.pitch)}{' ' + note.verdict if word is None else word}  ", colour))
        while sum(len(text) for text, _ in runs) > width - 6:
            del runs[0]
        return [("Notes ", "dim"), *runs]

    def _placed_target(self) -> Notes:
        """On the singer's clock and in their key. Until they begin, it waits at the present."""
        if self._result:
            asked = self._result.attempt.asked
            return self._result.placed_target[asked.start : asked.stop]
        progress = self._progress
        start = progress.start_offset
        if not self._notes and self._mode != "along":
            start = self._now + 0.2 - self._target[0, 0]
        ratio = progress.tempo_ratio
        return np.asarray(self._target * [ratio, ratio, 1] + [start, start, progress.shift])

    def _roll(self, columns: int, most_rows: int) -> list[Line]:
        target = self._placed_target()
        span = max(1.3 * float(self._target[-1, 1] - self._target[0, 0]) + 1, 4)
        span = span if span <= WIDEST_SPAN else SPAN
        now = self._trace[-1][0] if self._phase.phase == "done" and self._trace else self._now
        # The picture stays still for as long as the singer is on it, and then scrolls.
        ahead = 0.05 if self._phase.phase == "done" else 0.25
        began = self._notes[0].onset if self._notes else target[0, 0]
        left = max(min(began - 0.4, now - 0.2), now - (1 - ahead) * span)
        scale = columns / span

        low, high = self._target[:, 2].min(), self._target[:, 2].max()
        step: int = math.ceil((high - low + 5) / most_rows)
        rows = min(math.ceil((high - low + 5) / step), most_rows)
        top = round(float(target[:, 2].max())) + 2
        grid = [[(" ", "none")] * columns for _ in range(rows)]

        def row_of(pitch: float) -> int:
            return round((top - pitch) / step)

        for onset, offset, pitch in target[(target[:, 1] > left) & (target[:, 0] < left + span)].tolist():
            first, last = max(round((onset - left) * scale), 0), min(round((offset - left) * scale), columns)
            for column in range(first, last - (last - first > 2)):  # a gap shows where a repeated note begins
                grid[min(row_of(pitch), rows - 1)][column] = ("░", "blue")

        index = len(self._notes) - 1
        for time, pitch in reversed(self._trace):
            while index >= 0 and self._notes[index].onset > time:
                index -= 1
            column, row = int((time - left) * scale), row_of(pitch)
            if time >= left and column < columns and 0 <= row < rows:
                note = self._notes.get(index)
                within = note and (time <= note.offset or not note.final)
                grid[row][column] = ("●", MARKS[note.verdict][1] if note and within else "dim")

        return [
            [
                (f"{midi_to_name(top - step * row):>3} │", "dim"),
                *((glyph * len(list(run)), style) for (glyph, style), run in groupby(cells)),
            ]
            for row, cells in enumerate(grid)
        ]


def _counted_notes(result: Result) -> dict[int, NoteHeard]:
    tones = zip(result.placed_tones.tolist(), result.diagnosis.verdicts, strict=True)
    return {
        index: NoteHeard(offset, index, True, onset, offset, pitch, note.verdict, note.target_index, note.cents)
        for index, ((onset, offset, pitch), note) in enumerate(tones)
    }


def _final_score(result: Result) -> Line:
    if result.overall is None:
        return [("No score", "dim")]
    correctness, overall = (
        shown_correctness(result.correctness),
        shown_overall(result.overall, result.profile.pass_threshold),
    )
    return [("Correctness ", "dim"), (f"{correctness:.2f}", "bold"), ("  Overall ", "dim"), (f"{overall:.2f}", "none")]
