"""Finding the melody among the parts of a MIDI file or a score.

The melody is the only part that qualifies, by these rules in turn:

1. Exact doublings, and parts that are named as backing or accompaniment, are set aside. The readers have already
   dropped drums and small notes beside one of full size, and marked as an aside a staff's other voices if they sound
   for at most half as long as its main one.
2. A part that is named as the melody, voice or vocal, or whose notes meet the lyrics, is taken. If it has a few
   chords, their highest notes are taken, and a warning says what was left out.
3. Otherwise the one part without chords is taken, unless it lies in the bass under the chords or is only a fragment.

If that leaves none or several, the message lists the parts, and `track` chooses one by number or name. A chosen part
with chords gives its highest notes. Legato overlaps are trimmed.

Each voice of each tune in an ABC tunebook is a part. A tunebook needs `track`, unless it has at most `MAX_LISTED` parts
and one title names its role, as "Waltz (melody)" does.
"""

import re
import warnings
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
# The numbers from here on are our own choices.
MEETS_THE_WORDS, AS_WELL = 0.5, 0.1
FEW_CHORDS = 0.25
"""A vocal line may offer a choice of notes at this share of its onsets."""
FRAGMENT = 0.25
"""A part that sounds for less than this share of the time of another is not its melody, unless it says so."""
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
    def words(self) -> float:
        """How well its notes meet the file's lyrics, from 0 to 1."""

    @property
    def is_aside(self) -> bool:
        """Whether it is a brief second voice beside its staff's main one."""

    @property
    def left_out(self) -> str:
        """What its staff has beside these notes, to tell the user."""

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
    words: float = 0
    is_aside: bool = False
    left_out: str = ""
    tune: None = None


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def has_chords(notes: Notes) -> bool:
    return bool(_chord_notes(notes))


def _chord_notes(notes: Notes) -> int:
    """How many sound with the one before for longer than legato playing explains."""
    onset, offset = notes[:, 0], notes[:, 1]
    overlap = np.minimum(offset[:-1], offset[1:]) - onset[1:]
    struck_together = (np.diff(onset) < TOGETHER) & (overlap > TOGETHER)
    held_through = (offset[:-1] >= offset[1:]) & (overlap > 5 * TOGETHER)
    return int((struck_together | held_through).sum())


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
    _say_what_is_left_out(found[0], len(found[0].notes) - len(notes) if track is None else 0, source)
    return Melody(notes, found[0].notate(notes))


def _say_what_is_left_out(part: Part, under_chords: int, source: object) -> None:
    of_chords = f"{counted(under_chords, 'lower note')} of chords" if under_chords else ""
    if left_out := " and ".join(filter(None, [part.left_out, of_chords])):
        name = f"'{excerpt(part.name)}'" if part.name else "its main line"
        warnings.warn(f"The melody of {source} is {name}, without {left_out}.", stacklevel=2)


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
    parts = [part for part in parts if not part.is_aside]
    parts = [part for part in parts if not ACCOMPANIMENT_NAME.search(part.name)] or parts
    named = [part for part in parts if MELODY_NAME.search(part.name)]
    vocal = _with_the_words(named or parts) or named
    distinct = list({part.notes.tobytes(): part for part in reversed(vocal or parts)}.values())
    if vocal:
        return [part for part in distinct if _chord_notes(part.notes) <= FEW_CHORDS * len(part.notes)]
    lines = [part for part in distinct if not has_chords(part.notes)]
    if len(lines) == 1 < len(distinct):
        # A lone line under the chords is more likely the bass, with the tune on top of the chords.
        heights = [float(np.median(part.notes[:, 2])) for part in distinct]
        is_bass = np.median(lines[0].notes[:, 2]) < min(BASS_LINE_BELOW, max(heights))
        if is_bass or _sounding(lines[0]) < FRAGMENT * max(map(_sounding, distinct)):
            return []
    return lines


def _with_the_words(parts: list[Part]) -> list[Part]:
    best = max((part.words for part in parts), default=0)
    return [part for part in parts if part.words >= max(MEETS_THE_WORDS, best - AS_WELL)]


def _sounding(part: Part) -> float:
    """Seconds."""
    onset, offset, _ = part.notes.T
    return float(np.minimum(np.maximum.accumulate(offset) - onset, np.diff(onset, append=np.inf)).sum())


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
