"""Notes and pitch tracks written for other programs."""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO

import numpy as np

from scoring.errors import InputError
from scoring.notes import Contour, Floats, Notes, midi_to_hz
from sungrecall.formats.values import pitch_label


@dataclass(frozen=True)
class NoteFormat:
    suffix: str
    opening: bytes
    """A regular expression for how our files begin, which tells most of the user's own from them."""


NOTE_FORMATS = {
    "csv": NoteFormat(".csv", rb"^onset,offset,pitch\b"),
    "midi": NoteFormat(".mid", rb"(?s)^MThd.{22}Voice"),
    "audacity": NoteFormat(".txt", rb"^\d+\.\d{6}\t\d+\.\d{6}\t[A-G][#b]?\d"),
    "textgrid": NoteFormat(".TextGrid", rb'(?s)^File type = "ooTextFile".{1,200}name = "notes"'),
    "tony": NoteFormat(".tony.csv", rb"^\d+\.\d{6},\d+\.\d{3},"),
    "tony-track": NoteFormat(".tony-track.csv", rb"^\d+\.\d{6},\d+\.\d{3}\s"),
}
CONTOUR_SUFFIX, CONTOUR_OPENING = ".f0.csv", rb"^time,hz\s"
TICKS_PER_SECOND = 1920
TONY_FRAME = 256 / 44_100


def note_file(
    notes: Notes, format: str = "csv", confidence: Floats | None = None, duration: float | None = None
) -> bytes:
    """Notes in onset order. Only CSV has room for `confidence`, and only a TextGrid for the take's `duration`."""
    rows: list[list[float]] = notes.tolist()
    match format:
        case "csv" if confidence is not None:
            lines = (f"{a!r},{b!r},{pitch!r},{sure:.3f}" for (a, b, pitch), sure in zip(rows, confidence, strict=True))
            return _lines(["onset,offset,pitch,confidence", *lines])
        case "csv":  # every digit is kept, so that scoring the file equals scoring the recording
            return _lines(["onset,offset,pitch", *(",".join(map(repr, row)) for row in rows)])
        case "audacity":
            return _lines(f"{a:.6f}\t{b:.6f}\t{pitch_label(pitch)}" for a, b, pitch in rows)
        case "tony":
            return _lines(f"{a:.6f},{midi_to_hz(pitch):.3f},{b - a:.6f}" for a, b, pitch in rows)
        case "tony-track":  # Tony exports notes, but all that it imports is a pitch track
            frames = ((time, pitch) for a, b, pitch in _one_at_a_time(rows) for time in np.arange(a, b, TONY_FRAME))
            return _lines(f"{time:.6f},{midi_to_hz(pitch):.3f}" for time, pitch in frames)
        case "textgrid":
            labelled = [(a, b, pitch_label(pitch)) for a, b, pitch in _one_at_a_time(rows)]
            return textgrid_file(labelled, "notes", duration or 0)
        case "midi":
            return _midi(_one_at_a_time(rows))
        case _:
            raise InputError(f"'{format}' is not a note format. Choose from {', '.join(NOTE_FORMATS)}.")


def contour_file(contour: Contour) -> bytes:
    frames = (f"{time:.6f},{hz:.3f}" for time, hz in zip(contour.time, contour.hz, strict=True))
    return _lines(["time,hz", *frames])


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _one_at_a_time(rows: list[list[float]]) -> list[list[float]]:
    next_onsets = [row[0] for row in rows[1:]] + [float("inf")]
    return [
        [onset, min(offset, limit), pitch] for (onset, offset, pitch), limit in zip(rows, next_onsets, strict=False)
    ]


def textgrid_file(labelled: Iterable[tuple[float, float, str]], name: str, duration: float) -> bytes:
    """One interval tier. Praat wants it to cover the whole time, so silences are intervals too."""
    intervals, now = [], 0.0
    for onset, offset, label in labelled:
        intervals += [(now, onset, ""), (onset, offset, label.replace('"', '""'))]
        now = offset
    end = max(now, duration) or 1.0
    intervals = [(a, b, text) for a, b, text in [*intervals, (now, end, "")] if round(b, 6) > round(a, 6)]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {end:.6f}"]
    lines += ["tiers? <exists>", "size = 1", "item []:", "    item [1]:"]
    tier = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {end:.6f}"]
    tier.append(f"intervals: size = {len(intervals)}")
    for number, (a, b, text) in enumerate(intervals, 1):
        tier += [f"intervals [{number}]:", f"    xmin = {a:.6f}", f"    xmax = {b:.6f}", f'    text = "{text}"']
    return _lines(lines + [f"        {line}" for line in tier])


def _midi(rows: list[list[float]]) -> bytes:
    """At 120 bpm, with each note's cents as pitch bend."""
    import mido

    track = mido.MidiTrack([mido.MetaMessage("track_name", name="Voice"), mido.MetaMessage("set_tempo", tempo=500_000)])
    now = 0
    for onset, offset, pitch in rows:
        start = max(now, round(onset * TICKS_PER_SECOND))
        end, key = max(start + 1, round(offset * TICKS_PER_SECOND)), round(pitch)
        track.append(mido.Message("pitchwheel", pitch=round((pitch - key) * 4096), time=start - now))
        track.append(mido.Message("note_on", note=key, velocity=80))
        track.append(mido.Message("note_off", note=key, time=end - start))
        now = end
    file = BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=TICKS_PER_SECOND // 2, tracks=[track]).save(file=file)
    return file.getvalue()
