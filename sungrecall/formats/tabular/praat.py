"""Praat's files: a TextGrid's labelled intervals as notes, and a PitchTier as a pitch track.

Long, short and spreadsheet text are read, in UTF-8 or UTF-16. Of several tiers of pitches, the one named `notes` is
taken. Refused: binary and chronological files, other objects, point tiers, stylised PitchTiers, times before 0 s, and a
file that seems cut short.
"""

import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Contour, Notes, hz_to_midi
from sungrecall.formats.errors import TrackChoiceError
from sungrecall.formats.limits import MAX_TABLE_BYTES, check_count, check_file, check_seconds
from sungrecall.formats.tabular.columns import given_layout
from sungrecall.formats.tabular.table_cells import TextTable, read_values
from sungrecall.formats.tabular.table_notes import HIGHEST_PITCH, LOWEST_PITCH, could_be_bass_hz, to_notes
from sungrecall.formats.tabular.table_tracks import silence, to_contour
from sungrecall.formats.tabular.table_values import Values
from sungrecall.formats.values import NOTE_NAME, parse_number, parse_pitch

SIGNATURE = re.compile(r'\s*(?:(?:File type = )?"ooTextFile|ooBinaryFile|"Praat chronological)')
OBJECT_CLASS = re.compile(r'"ooTextFile[^"]*"[^"]*"(\w{1,40})')
TIER_COUNT = re.compile(r"<exists>\s*(?:size\s*=\s*)?(\d{1,9})")
POINT_COUNT = re.compile(r'"PitchTier"\s+(?:xmin = )?\S+\s+(?:xmax = )?\S+\s+(?:points: size = )?(\d{1,9})')
POINT_LABEL = re.compile(r"points \[\d+\]:|(?:number|time|value) =")
NEGATIVE_TIME = re.compile(r"^[ \t]*(?:xmin ?= ?)?-[0.]*[1-9]", re.MULTILINE)
TINY_TIME = re.compile(r"^([ \t]*(?:xmin|xmax|number) ?= ?)(\d(?:\.\d{1,30})?e-\d{1,3})\b", re.MULTILINE)
SPREADSHEET_HEADER_LINES = 3
LAST_POINT_LENGTH = 200
ROUNDING = 0.001
RESTS = {"", "-", "_", "r", "rest", "sil", "silence", "silent", "sp", "ap", "pau", "pause", "br", "breath"}
NOTE_TIER_NAMES = {"note", "notes"}
LABEL_ADVICE = "Label each note with a name (C4), a MIDI number (60) or a frequency (261.6 Hz), and leave rests empty."


@dataclass(frozen=True)
class LabelledInterval:
    number: int
    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    number: int
    name: str
    has_intervals: bool
    labelled: list[LabelledInterval]
    """Without rests."""

    @property
    def holds_notes(self) -> bool:
        """Most labels suffice, so that a typing error is reported and does not hand the choice to another tier."""
        pitches = sum(_pitch(interval.label) is not None for interval in self.labelled)
        return pitches > len(self.labelled) / 2

    def describe(self) -> str:
        content = "empty" if self.has_intervals else "a point tier, which has no offsets"
        if self.labelled:
            content = f"labels such as {self.labelled[0].label[:20]!r}"
        return f"{self.number}: {self.name[:40]!r} ({content})"


def is_praat(start: bytes) -> bool:
    return bool(SIGNATURE.match(_decode(start)))


def read_praat(path: Path, track: int | str | None = None) -> Notes | Contour:
    """`track` chooses a TextGrid's tier, by number or name."""
    check_file(path, MAX_TABLE_BYTES)
    text = _decode(path.read_bytes())
    if text.startswith("ooBinaryFile"):
        raise InputError(f'{path} is in Praat\'s binary format. In Praat, choose "Save as text file".')
    if text.lstrip().startswith('"Praat chronological'):
        raise InputError(f'{path} is a chronological TextGrid. In Praat, choose "Save as text file".')
    found = OBJECT_CLASS.search(text)
    match found and found[1]:
        case "TextGrid":
            return _notes(_choose_tier(_read_tiers(text, path), track, path), path)
        case "PitchTier":
            return _read_pitch_tier(text, path)
        case "Pitch":
            raise InputError(f'{path} is a Praat Pitch object. In Praat, choose "Down to PitchTier" and save that.')
        case None:
            raise _damaged(path)
        case other:
            raise InputError(f"{path} is a Praat {other}. Of Praat's objects, only a TextGrid or PitchTier is read.")


def read_tiers(path: Path) -> list[Tier]:
    """Of a TextGrid that was saved as text."""
    check_file(path, MAX_TABLE_BYTES)
    return _read_tiers(_decode(path.read_bytes()), path)


def _decode(content: bytes) -> str:
    """Praat writes UTF-16, with a byte order mark, as soon as a label is not ASCII."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors="replace").read()


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is a Praat file that is cut short or damaged. Save it from Praat again.")


def _read_pitch_tier(text: str, path: Path) -> Contour:
    declared = POINT_COUNT.search(text)
    if not declared:
        raise _damaged(path)
    check_seconds(_last_time(text), path)
    if int(declared[1]) == 0:
        return silence()
    if text.startswith('"ooTextFile"'):  # "Save as PitchTier spreadsheet file", which is a plain table
        table = TextTable(path, "\t" if "\t" in text else " ", SPREADSHEET_HEADER_LINES + 1, ["time", "hz"])
        values = read_values(table, given_layout("time,hz"))
    else:
        points, labels = POINT_LABEL.subn(" ", text[declared.end() :])
        if labels and not text.rstrip(" ").endswith("\n"):  # its last number may have been cut
            raise _damaged(path)
        try:
            time, hz = np.array(points.split(), dtype=float).reshape(-1, 2).T
        except ValueError:
            raise _damaged(path) from None
        values = Values(str(path), {"time": time, "hz": hz}, np.arange(len(time)) + 1, "point")
    if len(values) != int(declared[1]):
        raise _damaged(path)
    return to_contour(values, "A stylised PitchTier does not show where the voice stops. Save it unstylised.")


def _last_time(text: str) -> float:
    try:
        return float(POINT_LABEL.sub(" ", text[-LAST_POINT_LENGTH:]).split()[-2])
    except (ValueError, IndexError):
        return 0


def _read_tiers(text: str, path: Path) -> list[Tier]:
    """praatio drops minus signs and stops quietly where a file is cut, so both are checked here.

    It also can't read a time such as 5e-05, which is how Praat writes a very small one.
    """
    from praatio.utilities.textgrid_io import parseTextgridStr  # type: ignore[import-untyped]

    if NEGATIVE_TIME.search(text):
        raise InputError(
            f'{path} has times before 0 s, which are not read from a TextGrid. Use Praat\'s "Shift times".'
        )
    text = TINY_TIME.sub(lambda found: f"{found[1]}{float(found[2]):.20f}", text)
    tiers = []
    try:
        for number, tier in enumerate(parseTextgridStr(text + "\n", includeEmptyIntervals=True)["tiers"], 1):
            has_intervals = tier["class"] == "IntervalTier"
            entries = enumerate(tier["entries"] if has_intervals else [], 1)
            intervals = [
                LabelledInterval(place, float(start), float(end), label) for place, (start, end, label) in entries
            ]
            if has_intervals and intervals[-1].end < tier["xmax"] - ROUNDING:
                raise _damaged(path)  # Praat's intervals fill their tier
            labelled = [interval for interval in intervals if interval.label.lower() not in RESTS]
            tiers.append(Tier(number, tier["name"], has_intervals, labelled))
    except Exception:  # praatio raises whatever its string handling runs into
        raise _damaged(path) from None
    declared = TIER_COUNT.search(text)
    if not declared or int(declared[1]) != len(tiers):
        raise _damaged(path)
    return tiers


def _choose_tier(tiers: list[Tier], track: int | str | None, path: Path) -> Tier:
    with_intervals = [tier for tier in tiers if tier.has_intervals]
    if track is None:
        named = [tier for tier in with_intervals if tier.name.casefold() in NOTE_TIER_NAMES]
        with_notes = [tier for tier in with_intervals if tier.holds_notes]
        # A lone tier named "notes" is read even if it is empty, as `transcribe` writes one for a silent take.
        found = [tier for tier in named if tier.holds_notes] or with_notes or (named if len(tiers) == 1 else [])
    else:
        wanted = str(track).strip().casefold()
        found = [tier for tier in with_intervals if wanted in (str(tier.number), tier.name.casefold())]
    if len(found) == 1:
        return found[0]

    listing = f"Its tiers are {'; '.join(tier.describe() for tier in tiers[:20])}."
    if track is not None:
        advice = "Choose one with --track NUMBER."
        raise TrackChoiceError(f"{path} has no single interval tier '{track}'. {listing} {advice}")
    if found:
        advice = 'Name the right one "notes", or choose a target\'s with --track.'
        raise TrackChoiceError(f"{path} has several tiers of notes. {listing} {advice}")
    raise InputError(f"{path} has no tier of notes. {listing} {LABEL_ADVICE}")


def _notes(tier: Tier, path: Path) -> Notes:
    check_count(len(tier.labelled), path)
    rows = [(interval.start, interval.end, _pitch(interval.label)) for interval in tier.labelled]
    onset, offset, pitch = np.array(rows, dtype=float).reshape(-1, 3).T
    values = Values(
        f"{path}, tier {tier.number}",
        {"onset": onset, "offset": offset, "midi": pitch},
        np.array([interval.number for interval in tier.labelled], dtype=np.intp),
        "interval",
    )
    if (unread := np.isnan(pitch)).any():
        values.refuse(unread, f"{tier.labelled[unread.argmax()].label[:40]!r} is not a pitch. {LABEL_ADVICE}")
    has_no_unit = np.array([not _has_unit(interval.label) for interval in tier.labelled], dtype=bool)
    if has_no_unit.any() and could_be_bass_hz(pitch[has_no_unit]):
        raise InputError(f"{values.source}: its labels could be MIDI or a bass's Hz. Use note names, or add Hz.")
    return to_notes(values)


def _has_unit(label: str) -> bool:
    return bool(NOTE_NAME.fullmatch(label)) or label.lower().endswith("hz")


def _pitch(label: str) -> float | None:
    """None for lyrics, and for numbers that can't be MIDI pitches."""
    try:
        if label.lower().endswith("hz"):
            hz = parse_number(label[:-2].strip())
            pitch = float(hz_to_midi(hz)) if hz > 0 else 0
        else:
            pitch = parse_pitch(label)
    except ValueError:
        return None
    return pitch if LOWEST_PITCH <= pitch <= HIGHEST_PITCH else None
