"""The target as it was played, in full notation: what its file states is transposed, and the rest is worked out.

Music that states no bars gets none. Without a key, notes are spelt by the key that fits them best, and without a
rhythm, lengths are rounded to note values. Slurs, dynamics, ornaments and chord symbols are never written.
"""

import math
from dataclasses import dataclass
from statistics import median

from scoring.notes import OCTAVE, PITCH, Notes
from sungrecall.formats.notation.written import Clef, Measure, Notation, Signs, Spelt, Syllable
from sungrecall.report.staves.rhythm import bare_rhythm
from sungrecall.report.staves.spelling import KeySignature, fifths_moved, key_of, names, spell

TREBLE, BASS = Clef("G", 2), Clef("F", 4)
LOWEST_FOR_TREBLE = 58
CLEF_PITCHES = {"G": 67, "F": 53, "C": 60}
MIDDLE_LINE, SEMITONES_A_LINE = 3, 3.5
CLEF_REACH = 13
"""A written clef is given up for a melody whose middle is more semitones than this from its middle line."""


@dataclass(frozen=True)
class ScoreNote:
    pitch: int
    spelling: int
    key: KeySignature
    """For spelling whatever was sung in its place."""
    syllable: Syllable | None
    measure: int
    quarter: float


@dataclass(frozen=True)
class SheetMusic:
    """As a `Notation`, but every measure has its symbols and a clef."""

    measures: list[Measure]
    notes: list[ScoreNote]


def complete_score(target: Notes, notation: Notation | None) -> SheetMusic:
    pitches = list(map(_whole, target[:, PITCH].tolist()))
    if notation is None:
        notation = Notation([Measure("", Signs(), ())], [Spelt(pitch, None, None, 0, 0) for pitch in pitches])
    measures, spelt = list(notation.measures), notation.notes
    if len(measures) == 1:  # no bar line, so no bar to name
        measures = [measures[0]._replace(number="")]
    if not measures[0].symbols and not measures[0].number:
        quarter, symbols = bare_rhythm(target)
        measures, spelt = [measures[0]._replace(symbols=symbols)], [note._replace(quarter=quarter) for note in spelt]

    shifts = [_whole(played - note.pitch) for played, note in zip(target[:, PITCH].tolist(), spelt, strict=True)]
    heard_key, written_key, notes = key_of(pitches), key_of([_whole(note.pitch) for note in spelt]), []
    for note, shift, pitch, following in zip(spelt, shifts, pitches, [*pitches[1:], None], strict=True):
        sharps = measures[note.measure].signs.sharps
        moved = fifths_moved(written_key.sharps if sharps is None else sharps, shift)
        key = heard_key if sharps is None or sharps + moved == heard_key.sharps else KeySignature(sharps + moved)
        is_spelt = note.spelling is not None and names(note.spelling + moved, pitch)
        spelling = (note.spelling or 0) + moved if is_spelt else spell(pitch, key, following)
        notes.append(ScoreNote(pitch, spelling, key, note.syllable, note.measure, note.quarter))
    return SheetMusic(_signed(measures, notes, shifts), notes)


def _whole(semitones: float) -> int:
    """Halves go up, so that a melody moved by a quarter tone keeps its intervals."""
    return math.floor(semitones + 0.5)


def _signed(measures: list[Measure], notes: list[ScoreNote], shifts: list[int]) -> list[Measure]:
    """With their keys transposed, and a clef that suits."""
    under_clef: dict[Clef | None, list[int]] = {}
    for note in notes:
        under_clef.setdefault(measures[note.measure].signs.clef, []).append(note.pitch)
    clefs = {clef: _suitable(clef, median(pitches)) for clef, pitches in under_clef.items()}
    shift_in = {note.measure: shift for note, shift in zip(notes, shifts, strict=True)}
    signed, shift, clef = [], shifts[0], next(iter(clefs.values()))
    for index, measure in enumerate(measures):
        shift, clef, sharps = shift_in.get(index, shift), clefs.get(measure.signs.clef, clef), measure.signs.sharps
        sharps = 0 if sharps is None else sharps + fifths_moved(sharps, shift)
        signed.append(measure._replace(signs=Signs(sharps, measure.signs.meter, clef)))
    return signed


def _suitable(clef: Clef | None, middle: float) -> Clef:
    if clef:
        middle_line = CLEF_PITCHES[clef.shape] + SEMITONES_A_LINE * (MIDDLE_LINE - clef.line) + OCTAVE * clef.octaves
        if abs(middle - middle_line) <= CLEF_REACH:
            return clef
    return TREBLE if middle >= LOWEST_FOR_TREBLE else BASS
