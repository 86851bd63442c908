"""Finding the melody among the parts of a MIDI file or a score."""

import re
from dataclasses import dataclass

import numpy as np

from scoring.errors import InputError
from scoring.notes import Notes, midi_to_name
from sungrecall.formats.matrix import as_notes

TOGETHER = 0.03
"""Seconds within which the notes of a played chord begin."""
MELODY_NAME = re.compile(r"\b(melod\w*|vocals?|voice|vox|tune|singer|gesang|chant|canto)\b", re.IGNORECASE)
ACCOMPANIMENT_NAME = re.compile(r"\b(back\w*|counter|harmon\w*|accomp\w*|chords?|click|metronome)\b", re.IGNORECASE)
BASS_LINE_BELOW = 55


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    notes: Notes
    """In onset order."""

    @property
    def has_chords(self) -> bool:
        return has_chords(self.notes)

    def describe(self) -> str:
        pitches = self.notes[:, 2]
        span = f"{midi_to_name(pitches.min())} to {midi_to_name(pitches.max())}"
        return f"{self.name or 'unnamed'} ({len(pitches)} notes, {span}{', chords' if self.has_chords else ''})"


def has_chords(notes: Notes) -> bool:
    """Whether notes sound together for longer than legato playing explains."""
    onset, offset = notes[:, 0], notes[:, 1]
    overlap = np.minimum(offset[:-1], offset[1:]) - onset[1:]
    struck_together = (np.diff(onset) < TOGETHER) & (overlap > TOGETHER)
    held_through = (offset[:-1] >= offset[1:]) & (overlap > 5 * TOGETHER)
    return bool((struck_together | held_through).any())


def choose_melody(parts: list[Part], track: int | str | None, source: object) -> Notes:
    """The one part that can be the melody, or the top line of the part that `track` numbers or names."""
    if not parts:
        raise InputError(f"{source} has no pitched notes.")
    if track is None:
        found = [part for part in _candidates(parts) if not part.has_chords]
        problem = "has no single melody"
    else:
        wanted = str(track).strip().casefold()
        found = [part for number, part in enumerate(parts, 1) if wanted == str(number)]
        found = found or [part for part in parts if wanted == part.name.casefold()]
        problem = f"has {'more than one' if found else 'no'} track '{track}'"
    if len(found) != 1:
        listing = "; ".join(f"{number}: {part.describe()}" for number, part in enumerate(parts, 1))
        raise InputError(
            f"{source} {problem}. Its tracks are {listing}. "
            "Choose one with --track NUMBER, which takes the highest notes of any chords."
        )
    return as_notes(_top_line(found[0]), source, lambda row: f"note {row + 1}")


def _candidates(parts: list[Part]) -> list[Part]:
    distinct = list({part.notes.tobytes(): part for part in reversed(parts)}.values())
    distinct = [part for part in distinct if not ACCOMPANIMENT_NAME.search(part.name)] or distinct
    if named := [part for part in distinct if MELODY_NAME.search(part.name)]:
        return named
    lines = [part for part in distinct if not part.has_chords]
    if len(lines) == 1 < len(distinct):
        # A lone line under the chords is more likely the bass, with the tune on top of the chords.
        heights = [float(np.median(part.notes[:, 2])) for part in distinct]
        if np.median(lines[0].notes[:, 2]) < min(BASS_LINE_BELOW, max(heights)):
            return []
    return lines


def _top_line(part: Part) -> list[list[float]]:
    chords = part.has_chords
    line: list[list[float]] = []
    for onset, offset, pitch in part.notes.tolist():
        if line and onset < line[-1][1]:
            last_onset, last_offset, last_pitch = line[-1]
            if (
                chords
                and pitch <= last_pitch
                and last_offset - onset > min(offset - onset, last_offset - last_onset) / 2
            ):
                continue
            if onset - last_onset < (TOGETHER if chords else 1e-9):
                line.pop()
            else:
                line[-1][1] = onset
        line.append([onset, offset, pitch])
    return line
