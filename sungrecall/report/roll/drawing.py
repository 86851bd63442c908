"""The shapes of each line of the roll, for templates/roll.html. Heights count down from a line's top row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from realtime.hearing.transcription import LeftOut
from scoring.notes import OCTAVE, Contour, hz_to_midi
from sungrecall.report.left_out import tell_left_out
from sungrecall.report.roll.items import Item, PitchNames
from sungrecall.report.roll.labels import TEXT_HEIGHT, Box, Room, text_width
from sungrecall.report.roll.lines import RollLine, wrap
from sungrecall.report.scene import NOT_SCORED, mistake_label, symbol
from sungrecall.trial.result import Result

AXIS = 36
"""The width of the pitch names."""
SPARE_ROWS, FEWEST_ROWS = 2, 7
ROW_HEIGHTS = (9, 22)
ONLY_LINE, USUAL_LINE, TALLEST_LINE = 280, 170, 400
"""The heights that rows are chosen to fill."""
SUNG_HEIGHT, WINDOW_OVERHANG = 0.56, 3
TOUCH = 24
"""The least size of what a finger must hit."""
BLACK_KEYS = {1, 3, 6, 8, 10}
FAR_CENTS, FAR_SECONDS = 150, 0.3
"""A note this far from its target is joined to it by a line."""
LEAP = 4
"""Semitones between two frames that no voice makes."""

SIGN, GAP = 14, 2
"""The width of a verdict's sign, and the room between two things."""
STEPS_FOR_A_TICK, STEPS_FOR_WORDS, STEPS_FOR_A_SIGN = 2, 4, 12
"""How many heights above and below its note each may try."""
TICK_STEPS, TICK_ROOM = (0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800, 7200), 60
TIME_AXIS, NUMBER_GAP = 24, 6


@dataclass(frozen=True)
class Frame:
    start: float
    end: float
    scale: float
    """Pixels a second."""
    low: int
    high: int
    row: float

    @property
    def right(self) -> float:
        return self.x(self.end)

    @property
    def floor(self) -> float:
        return self.y(self.low - 0.5)

    def x(self, seconds: float) -> float:
        return round(AXIS + (seconds - self.start) * self.scale, 1)

    def y(self, pitch: float) -> float:
        return round((self.high + 0.5 - pitch) * self.row, 1)

    def box(self, note: Sequence[float], height: float) -> Box:
        onset, offset, pitch = note
        return Box(self.x(onset), self.y(pitch) - height / 2, max(GAP, (offset - onset) * self.scale), height)


def draw_roll(result: Result, items: list[Item], pitch_names: PitchNames, width: int) -> list[dict[str, Any]]:
    window, room = max(result.profile.timing_tolerance, result.profile.onset_tolerance), width - AXIS - GAP
    lines, seconds = wrap(items, result.heard.left_out, room, window)
    ranges = [_pitch_range(line.items or items) for line in lines]
    usual_height = ONLY_LINE if len(lines) == 1 else USUAL_LINE
    row = float(np.clip(usual_height // median(high - low + 1 for low, high in ranges), *ROW_HEIGHTS))
    drawn = []
    for line, (low, high) in zip(lines, ranges, strict=True):
        scale = room / max(seconds, line.end - line.start)
        frame = Frame(line.start, line.end, scale, low, high, min(row, TALLEST_LINE / (high - low + 1)))
        drawn.append(_draw_line(result, line, frame, pitch_names, width))
    return drawn


def _pitch_range(items: list[Item]) -> tuple[int, int]:
    pitches = [note[2] for item in items for note in item.notes]
    spare = max(SPARE_ROWS, (FEWEST_ROWS - 1 - (max(pitches) - min(pitches))) / 2)
    return round(min(pitches) - spare), round(max(pitches) + spare)


def _draw_line(result: Result, line: RollLine, frame: Frame, pitch_names: PitchNames, width: int) -> dict[str, Any]:
    boxes = [[frame.box(note, frame.row) for note in item.notes] for item in line.items]
    room = Room(AXIS, width - GAP, [box for pair in boxes for box in pair])
    left_out = [_shade(frame, stretch, room) for stretch in line.left_out]
    marks: dict[int, dict[str, Any] | None] = {}
    for place in sorted(range(len(boxes)), key=lambda place: not line.items[place].is_fault):
        marks[place] = _mark(line.items[place], boxes[place][-1], room)
    top = min([0, *(box.y for box in room.taken)]) - TEXT_HEIGHT - GAP
    bottom = max([frame.floor, *(box.y + box.height for box in room.taken)])
    return {
        "frame": frame,
        "top": round(top, 1),
        "bottom": round(bottom, 1),
        "height": round(bottom + TIME_AXIS - top, 1),
        "black_rows": [frame.y(p + 0.5) for p in range(frame.low, frame.high + 1) if p % OCTAVE in BLACK_KEYS],
        "names": _row_names(frame, line.items, pitch_names),
        "ticks": _ticks(frame, width),
        "numbers": _numbers(frame, line.items, width),
        "left_out": left_out,
        "notes": [_note(result, frame, item) for item in line.items],
        "marks": [mark for _, mark in sorted(marks.items()) if mark],
        "contour": _path(result.heard.contour, frame) if result.heard.contour else "",
    }


def _note(result: Result, frame: Frame, item: Item) -> dict[str, Any]:
    shapes: dict[str, Any] = {"item": item, "wanted": None, "windows": [], "sung": None, "link": ""}
    if wanted := item.wanted:
        onset, _, pitch = wanted
        shapes["wanted"] = frame.box(wanted, frame.row).rounded()
        if item.verdict != NOT_SCORED:
            reaches = result.profile.timing_tolerance, result.profile.onset_tolerance
            height = frame.row + 2 * WINDOW_OVERHANG
            shapes["windows"] = [frame.box([onset - each, onset + each, pitch], height).rounded() for each in reaches]
    if sung := item.sung:
        shapes["sung"] = frame.box(sung.note, SUNG_HEIGHT * frame.row).rounded()
    if wanted and sung and (100 * abs(sung.pitch - wanted[2]) > FAR_CENTS or abs(sung.onset - wanted[0]) > FAR_SECONDS):
        shapes["link"] = "M" + "L".join(f"{frame.x((a + b) / 2)} {frame.y(pitch)}" for a, b, pitch in item.notes)
    return shapes | {"touch": frame.box(item.notes[-1], max(TOUCH, frame.row)).rounded()}


def _mark(item: Item, note: Box, room: Room) -> dict[str, Any] | None:
    """A sign, and a fault's words if they fit near it. It goes below a missed note, and below a flat one's target."""
    if item.verdict == NOT_SCORED:
        return None
    judged = item.sung and item.sung.judged
    shape, words = (symbol(judged), mistake_label(judged)) if judged else ("missed", "missed")
    prefers_below = shape in ("flat", "missed")
    for label, steps in ((words, STEPS_FOR_WORDS), ("", STEPS_FOR_A_SIGN)) if words else (("", STEPS_FOR_A_TICK),):
        width = SIGN + (2 * GAP + text_width(label) if label else 0)
        if box := room.take(_around(note, width, steps, prefers_below)):
            at = {"x": round(box.x + SIGN / 2, 1), "y": round(box.y + TEXT_HEIGHT / 2, 1)}
            return at | {"verdict": item.verdict, "shape": shape, "label": label, "width": text_width(label)}
    return None


def _around(note: Box, width: float, steps: int, prefers_below: bool) -> Iterator[Box]:
    """Nearest first. At each height: centred on the note, then starting at its middle, then ending there."""
    middle = note.x + note.width / 2
    lefts = dict.fromkeys([middle - width / 2, middle - SIGN / 2, middle + SIGN / 2 - width])
    for step in range(steps):
        away = GAP + step * TEXT_HEIGHT / 2
        above, below = note.y - away - TEXT_HEIGHT, note.y + note.height + away
        for top in (below, above) if prefers_below else (above, below):
            yield from (Box(left, top, width, TEXT_HEIGHT) for left in lefts)


def _shade(frame: Frame, stretch: LeftOut, room: Room) -> dict[str, Any]:
    """A band of the line's whole height. Its label runs downwards if the band is too narrow for it."""
    band = Box(frame.x(stretch.start), 0, (stretch.end - stretch.start) * frame.scale, frame.floor)
    length = text_width(stretch.sound)
    upright = band.width < length + 4 * GAP
    if upright:
        label = room.take([Box(band.x + (band.width - TEXT_HEIGHT) / 2, GAP, TEXT_HEIGHT, length)])
    else:
        label = room.take([Box(band.x + 2 * GAP, GAP, length, TEXT_HEIGHT)])
    return {
        "box": band.rounded(),
        "tip": tell_left_out([stretch]),
        "label": stretch.sound,
        "length": length,
        "upright": upright,
        "centre": label and (round(label.x + label.width / 2, 1), round(label.y + label.height / 2, 1)),
    }


def _numbers(frame: Frame, items: list[Item], width: int) -> list[dict[str, Any]]:
    """Above the line, at each target note's onset. Where they crowd, faults come first and then every fifth."""
    room, numbers = Room(AXIS, width - GAP), []
    for item in sorted(items, key=lambda item: (not item.is_fault, bool((item.number or 0) % 5))):
        if item.wanted:
            x, length = frame.x(item.wanted[0]), text_width(str(item.number))
            if box := room.take([Box(x - (length + NUMBER_GAP) / 2, 0, length + NUMBER_GAP, TEXT_HEIGHT)]):
                guide = {"onset": x, "down_to": frame.y(item.wanted[2])}
                numbers.append({"item": item, "x": round(box.x + NUMBER_GAP / 2, 1), "width": length} | guide)
    return sorted(numbers, key=lambda number: number["x"])


def _row_names(frame: Frame, items: list[Item], pitch_names: PitchNames) -> list[dict[str, Any]]:
    """Where rows are too low for them all, the target's come first."""
    in_target = {round(item.wanted[2]) for item in items if item.wanted}
    room, names = Room(0, AXIS), []
    for pitch in sorted(range(frame.low, frame.high + 1), key=lambda pitch: pitch not in in_target):
        if room.take([Box(0, frame.y(pitch), AXIS, TEXT_HEIGHT - GAP)]):
            name = pitch_names.sung(pitch)
            length = min(text_width(name), AXIS - 3 * GAP)
            names.append({"y": frame.y(pitch), "name": name, "width": length, "in_target": pitch in in_target})
    return names


def _ticks(frame: Frame, width: int) -> list[dict[str, Any]]:
    step = next((step for step in TICK_STEPS if step * frame.scale >= TICK_ROOM), TICK_STEPS[-1])
    room, ticks = Room(0, width - GAP), []
    for count in range(math.ceil(frame.start / step), math.floor(frame.end / step) + 1):
        x, label = frame.x(count * step), f"{round(count * step, 2):g} s"
        if box := room.take([Box(x - text_width(label) / 2, 0, text_width(label), TEXT_HEIGHT)]):
            ticks.append({"x": x, "left": round(box.x, 1), "label": label, "width": box.width})
    return ticks


def _path(contour: Contour, frame: Frame) -> str:
    """About a point to a pixel, broken at silences and at leaps."""
    first, last = np.searchsorted(contour.time, [frame.start, frame.end])
    _, kept = np.unique(np.round(contour.time[first:last] * frame.scale), return_index=True)
    times, pitches = contour.time[first + kept], hz_to_midi(np.maximum(contour.hz[first + kept], 1))
    steps, before = [], math.inf
    for time, pitch in zip(times.tolist(), pitches.tolist(), strict=True):
        if frame.low - 0.5 <= pitch <= frame.high + 0.5:
            steps.append(f"{'L' if abs(pitch - before) < LEAP else 'M'}{frame.x(time)} {frame.y(pitch)}")
            before = pitch
        else:
            before = math.inf
    return "".join(steps)
