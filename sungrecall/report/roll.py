"""The geometry of the piano roll, in pixels. templates/roll.html draws it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from realtime.hearing.transcription import LeftOut
from scoring.notes import Contour, hz_to_midi, midi_to_name
from sungrecall.report.left_out import tell_left_out
from sungrecall.report.scene import LOOKS, NOT_SCORED, Sung, drawn_notes, mistake_label, shown_target, symbol
from sungrecall.result import Result

WIDTH = 1016
LEAST_PIXELS_A_SECOND = 90
TOP, BOTTOM = 8, 26
BLACK_KEYS = {1, 3, 6, 8, 10}
FAR_CENTS = 150
"""A wrong note this far from its target is joined to it by a line."""
LETTER = 6.4
"""About how wide a letter of a label is."""
INSET = 5
"""Between a shaded stretch's edge and its label."""


@dataclass(frozen=True)
class Frame:
    start: float
    end: float
    low: int
    high: int

    @property
    def scale(self) -> float:
        return max(WIDTH / (self.end - self.start), LEAST_PIXELS_A_SECOND)

    @property
    def row(self) -> float:
        return min(26, max(8, 380 // (self.high - self.low + 1)))

    @property
    def width(self) -> float:
        return self.x(self.end)

    @property
    def scrolls(self) -> bool:
        return self.width > WIDTH + 1

    @property
    def floor(self) -> float:
        return self.y(self.low - 0.5)

    @property
    def height(self) -> float:
        return self.floor + BOTTOM

    def x(self, seconds: float) -> float:
        return round((seconds - self.start) * self.scale, 1)

    def y(self, pitch: float) -> float:
        return round(TOP + (self.high + 0.5 - pitch) * self.row, 1)

    def box(self, onset: float, offset: float, pitch: float, height: float) -> dict[str, float]:
        width = max(2, round((offset - onset) * self.scale, 1))
        return {"x": self.x(onset), "y": round(self.y(pitch) - height / 2, 1), "width": width, "height": height}


def frame_for(result: Result) -> Frame:
    notes = np.vstack([result.placed_target[shown_target(result)], *(sung.note for sung in drawn_notes(result))])
    start, end = min(0.0, notes[:, 0].min() - 0.2), max(result.heard.duration or 0, notes[:, 1].max() + 0.2)
    end = max([end, *(stretch.end for stretch in result.heard.left_out)])
    spare = max(2.0, (10 - np.ptp(notes[:, 2])) / 2)
    return Frame(float(start), float(end), round(notes[:, 2].min() - spare + 0.5), round(notes[:, 2].max() + spare))


def lay_out_roll(result: Result) -> dict[str, Any]:
    frame, profile, missed = frame_for(result), result.profile, result.diagnosis.missed
    placed = result.placed_target.tolist()
    targets, marks = [], []
    for index in shown_target(result):
        onset, offset, pitch = placed[index]
        window = (onset - profile.onset_tolerance, onset + profile.onset_tolerance)
        scored = index in result.attempt.stretch
        fate = f": missed. Certainty {missed[index]:.2f}" if index in missed else "" if scored else ": not scored"
        targets.append(
            {
                "missed": index in missed,
                "scored": scored,
                "box": frame.box(onset, offset, pitch, frame.row),
                "window": frame.box(*window, pitch, frame.row * max(profile.pitch_tolerance, 10) / 50 + 8),
                "tip": f"Target note {index + 1}, {midi_to_name(result.target[index, 2])} as played{fate}",
            }
        )
        if index in missed:
            marks.append(_mark(frame, placed[index], "missed", "missed", "missed"))

    sung = []
    for drawn in drawn_notes(result):
        note, verdict, tip = drawn.note, drawn.judged, _tip(drawn)
        box = frame.box(drawn.onset, drawn.offset, drawn.pitch, max(6, round(0.56 * frame.row)))
        if verdict is None:
            sung.append({"verdict": NOT_SCORED, "box": box, "tip": tip, "link": ""})
            continue
        link = ""
        if verdict.target_index is not None and abs(verdict.cents or 0) > FAR_CENTS:
            wanted = placed[verdict.target_index]
            link = "M" + "L".join(f"{frame.x((a + b) / 2)} {frame.y(pitch)}" for a, b, pitch in (note, wanted))
        sung.append({"verdict": verdict.verdict, "box": box, "tip": tip, "link": link})
        marks.append(_mark(frame, note, verdict.verdict, symbol(verdict), mistake_label(verdict)))

    step = next(step for step in (0.1, 0.25, 0.5, 1) if step * frame.scale >= 60)
    ticks = step * np.arange(math.ceil(frame.start / step), math.floor(frame.end / step) + 1)
    named = {round(placed[index][2]) for index in shown_target(result)}
    return {
        "frame": frame,
        "rows": [
            {
                "y": frame.y(pitch + 0.5),
                "black": pitch % 12 in BLACK_KEYS,
                "name": midi_to_name(pitch) if frame.row >= 12 or pitch % 12 in (0, 4, 7) else "",
                "in_target": pitch in named,
            }
            for pitch in range(frame.low, frame.high + 1)
        ],
        "ticks": [(frame.x(tick), f"{round(tick, 2) + 0:g} s") for tick in ticks.tolist()],
        "left_out": [_shade(frame, stretch) for stretch in result.heard.left_out],
        "targets": targets,
        "sung": sung,
        "any_not_scored": result.attempt.renditions > 1 or not all(note["scored"] for note in targets),
        "marks": _place_labels(marks, frame),
        "contour": _path(result.heard.contour, frame) if result.heard.contour else "",
    }


def _tip(sung: Sung) -> str:
    what = f"{midi_to_name(sung.pitch)} (MIDI {sung.pitch:.2f}), {sung.onset:.2f} to {sung.offset:.2f} s"
    if (verdict := sung.judged) is None:
        return f"{what}: not scored"
    tip = f"{what}: {LOOKS[verdict.verdict].name.lower()}"
    if verdict.target_index is not None:
        tip += f". Target note {verdict.target_index + 1}, {verdict.cents:+.0f} cents, {verdict.timing_ms:+.0f} ms"
    return f"{tip}. Certainty {verdict.certainty:.2f}"


def _shade(frame: Frame, stretch: LeftOut) -> dict[str, Any]:
    """A band of the roll's whole height. Its label runs downwards if the band is too narrow for it."""
    left, width = frame.x(stretch.start), round((stretch.end - stretch.start) * frame.scale, 1)
    narrow = width < LETTER * len(stretch.sound) + 2 * INSET
    return {
        "box": {"x": left, "y": TOP, "width": width, "height": frame.floor - TOP},
        "label": stretch.sound,
        "narrow": narrow,
        "label_at": {"x": round(left + (width / 2 if narrow else INSET), 1), "y": TOP + INSET},
        "tip": tell_left_out([stretch]),
    }


def _mark(frame: Frame, note: list[float], verdict: str, shape: str, label: str) -> dict[str, Any]:
    """Above the note, but below a missed one, and below a flat one, whose target is above it."""
    rise = (frame.row / 2 + 12) * (-1 if shape in ("flat", "missed") else 1)
    x, y = frame.x((note[0] + note[1]) / 2), frame.y(note[2])
    return {"x": x, "y": y - rise, "other_y": y + rise, "verdict": verdict, "shape": shape, "label": label}


def _place_labels(marks: list[dict[str, Any]], frame: Frame) -> list[dict[str, Any]]:
    """Centre each label on whichever side of its note is free. If neither is, the tooltip still has the figure."""
    marks.sort(key=lambda mark: mark["x"])
    for index, mark in enumerate(marks):
        width = LETTER * len(mark["label"])
        left = round(max(8, min(mark["x"] - width / 2, frame.width - width - 12)), 1)
        neighbours = [(other, LETTER * len(other["label"])) for other in marks[max(0, index - 8) : index]]
        neighbours += [(other, 0) for other in marks[index + 1 : index + 8]]
        taken = [other["y"] for other, length in neighbours if -18 - width < left - other["x"] < 18 + length]
        free = [y for y in (mark["y"], mark["other_y"]) if all(abs(y - other) >= 14 for other in taken)]
        if width:
            mark.update({"x": left, "y": free[0]} if free else {"label": ""})
    return marks


def _path(contour: Contour, frame: Frame) -> str:
    """About a point to a pixel, broken at silences and at leaps that no voice makes."""
    _, kept = np.unique(np.round(contour.time * frame.scale), return_index=True)
    steps, last = [], math.inf
    for time, pitch in zip(
        contour.time[kept].tolist(), hz_to_midi(np.maximum(contour.hz[kept], 1)).tolist(), strict=True
    ):
        if frame.low - 0.5 <= pitch <= frame.high + 0.5:
            steps.append(f"{'L' if abs(pitch - last) < 4 else 'M'}{frame.x(time)} {frame.y(pitch)}")
            last = pitch
        else:
            last = math.inf
    return "".join(steps)
