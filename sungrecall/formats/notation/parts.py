"""Finding the melody among the parts of a MIDI file or a score."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scoring.errors import InputError
from scoring.notes import Notes, midi_to_name
from sungrecall.formats.errors import TrackChoiceError
from sungrecall.formats.matrix import as_melody
from sungrecall.formats.notation.written import Melody, Notation
from sungrecall.formats.quoting import excerpt, printable

TOGETHER = 0.03
"""Seconds within which the notes of a played chord begin."""
MELODY_NAME = re.compile(r"\b(melod\w*|vocals?|voice|vox|tune|singer|gesang|chant|canto)\b", re.IGNORECASE)
ACCOMPANIMENT_NAME = re.compile(r"\b(back\w*|counter|harmon\w*|accomp\w*|chords?|click|metronome)\b", re.IGNORECASE)
BASS_LINE_BELOW = 55
MAX_LISTED = 40
"""Enough for every part of an orchestra."""


class Part(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def notes(self) -> Notes:
        """In onset order. A tunebook plays a tune only when this is asked for, and may then refuse it."""

    @property
    def unfollowed(self) -> str:
        """A feature that makes these notes wrong, if the part has one. It matters only if the part is chosen."""

    @property
    def tune(self) -> str | None:
        """The title of its tune, if the file holds several."""

    @property
    def notate(self) -> Callable[[Notes], Notation | None]:
        """Tells how its top line was written."""


@dataclass(frozen=True, eq=False)
class PlayedPart:
    name: str
    notes: Notes
    notate: Callable[[Notes], Notation | None]
    unfollowed: str = ""
    tune: None = None


def has_chords(notes: Notes) -> bool:
    """Whether notes sound together for longer than legato playing explains."""
    onset, offset = notes[:, 0], notes[:, 1]
    overlap = np.minimum(offset[:-1], offset[1:]) - onset[1:]
    struck_together = (np.diff(onset) < TOGETHER) & (overlap > TOGETHER)
    held_through = (offset[:-1] >= offset[1:]) & (overlap > 5 * TOGETHER)
    return bool((struck_together | held_through).any())


def choose_melody(parts: list[Part], track: int | str | None, source: object) -> Melody:
    """The one part that can be the melody, or the top line of the part that `track` numbers or names."""
    if not parts:
        raise InputError(f"{source} has no pitched notes.")
    if track is None:
        found = _possible_melodies(parts if parts[0].tune is None else _parts_of_the_evident_tune(parts))
        problem = "has no single melody"
    else:
        wanted = printable(str(track)).casefold()
        found = [part for number, part in enumerate(parts, 1) if wanted == str(number)]
        found = found or [part for part in parts if wanted == part.name.casefold()]
        problem = f"has {'more than one' if found else 'no'} track '{excerpt(str(track))}'"
    if len(found) != 1:
        namesakes = found if track is not None else []
        raise TrackChoiceError(
            f"{source} {problem}. Its tracks are {_listing(parts, namesakes)}. "
            "Choose one with --track NUMBER or NAME, which takes the highest notes of any chords."
        )
    if found[0].unfollowed:
        raise InputError(f"{source} uses {found[0].unfollowed}, which sungrecall does not follow.")
    notes = as_melody(_top_line(found[0]), source, lambda row: f"note {row + 1}")
    return Melody(notes, found[0].notate(notes))


def _listing(parts: list[Part], namesakes: list[Part]) -> str:
    """The first parts by number. Of a long list, those that share the name asked for are the ones to show."""
    shown = set(namesakes if namesakes and len(parts) > MAX_LISTED else parts)
    numbered = [(number, part) for number, part in enumerate(parts, 1) if part in shown][:MAX_LISTED]
    entries = [f"{number}: {_describe(part)}" for number, part in numbered]
    if len(entries) < len(parts):
        entries.append(f"and {len(parts) - len(entries):,} more")
    return "; ".join(entries)


def _describe(part: Part) -> str:
    name = excerpt(part.name) or "unnamed"
    if part.tune is not None:  # a title says enough, and playing a whole book takes seconds
        return name
    pitches = part.notes[:, 2]
    span = f"{midi_to_name(pitches.min())} to {midi_to_name(pitches.max())}"
    return f"{name} ({len(pitches)} notes, {span}{', chords' if has_chords(part.notes) else ''})"


def _parts_of_the_evident_tune(parts: list[Part]) -> list[Part]:
    """A title names a tune's role only in a phrase of its own: "Waltz (melody)" does, "The Bridal Tune" does not."""
    if len(parts) > MAX_LISTED:
        return []
    named = [
        part
        for part in parts
        if any(MELODY_NAME.fullmatch(phrase.strip()) for phrase in re.split(r"[-(),:]", part.tune or ""))
    ]
    if len(named) == 1:
        return named
    is_pasted_twice = len(parts) == 2 and np.array_equal(parts[0].notes, parts[1].notes)
    return parts if is_pasted_twice else []


def _possible_melodies(parts: list[Part]) -> list[Part]:
    parts = [part for part in parts if not ACCOMPANIMENT_NAME.search(part.name)] or parts
    named = [part for part in parts if MELODY_NAME.search(part.name)]
    distinct = list({part.notes.tobytes(): part for part in reversed(named or parts)}.values())
    lines = [part for part in distinct if not has_chords(part.notes)]
    if not named and len(lines) == 1 < len(distinct):
        # A lone line under the chords is more likely the bass, with the tune on top of the chords.
        heights = [float(np.median(part.notes[:, 2])) for part in distinct]
        if np.median(lines[0].notes[:, 2]) < min(BASS_LINE_BELOW, max(heights)):
            return []
    return lines


def _top_line(part: Part) -> list[list[float]]:
    chords = has_chords(part.notes)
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
