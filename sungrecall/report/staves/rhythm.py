"""From seconds to lengths that can be written, and from those to note values. Lengths are in quarter notes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from scoring.notes import Notes
from sungrecall.formats.notation.written import Symbol, Tuplet

DURATIONS = {8: "breve", 4: "1", 2: "2", 1: "4", 1 / 2: "8", 1 / 4: "16", 1 / 8: "32", 1 / 16: "64"}
VALUES = {length * (2 - 0.5**dots): (name, dots) for length, name in DURATIONS.items() for dots in range(3)}
"""What one symbol can stand for, each with its MEI duration and dots."""
SHORTEST = min(VALUES)
ROUNDED_IN_FILE = 0.03
"""The share by which a file may miss a note value, as when 256 is divided in three."""
MOST_TIED = 16

PLAIN = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6)
"""What a length in seconds is rounded to. From a whole note on, it is rounded to quarter notes."""
WHOLE = 4
IN_TUPLETS = (0.25, 0.5, 1, 2)
TRIPLET, TRIPLET_LENGTHS = Tuplet(3, 2), (1 / 3, 2 / 3)
AS_WRITTEN = 0.1
"""A sung length is written the target's way unless a plain value fits it better by this log ratio."""
AUDIBLE_REST, SHORTEST_REST, DETACHED = 0.4, 0.2, 0.8
"""A silence is a rest from the first of these lengths, or from the second if it is this share of its note."""

USUAL_QUARTER = 0.55
"""Seconds."""
DOT_COST, TRIPLET_COST, TEMPO_COST, NEAR_A_TRIPLET = 0.05, 0.05, 0.02, 0.06
"""Log ratios, by which a tempo is chosen for bare notes."""
NOTES_FOR_TEMPO = 200
INSTANT = 1e-3


def note_values(symbol: Symbol) -> Iterator[tuple[float, Tuplet | None]]:
    """The values, tied together, that a length is written with. A third that no tuplet explains is a triplet.

    >>> [list(note_values(Symbol(length))) for length in (2.5, 1 / 3)]
    [[(2.0, None), (0.5, None)], [(0.5, Tuplet(notes=3, time=2, opens=False))]]
    """
    length, tuplet = symbol.length, symbol.tuplet
    if tuplet is None and not _is_dyadic(length) and _is_dyadic(1.5 * length):
        tuplet = TRIPLET
    left = length * tuplet.notes / tuplet.time if tuplet else length
    for _ in range(MOST_TIED):
        value = max((value for value in VALUES if value <= left * (1 + ROUNDED_IN_FILE)), default=SHORTEST)
        if value > WHOLE and value < left * (1 - ROUNDED_IN_FILE):  # a breve is only for a length that it fits
            value = WHOLE
        yield value, tuplet
        left, tuplet = left - value, tuplet and tuplet._replace(opens=False)
        if left < max(SHORTEST / 2, ROUNDED_IN_FILE * value):
            return


def as_sung(held: float, whole: float, note: int, written: Sequence[Symbol] = ()) -> list[Symbol]:
    """A note that was `held` for so long out of the `whole` time until the next, and any rest after it.

    `written` is the target's note and rests. They lend their ties and tuplets to a length that matches.

    >>> as_sung(0.55, 2.1, note=0)
    [Symbol(length=0.5, note=0, tuplet=None), Symbol(length=1.5, note=None, tuplet=None)]
    """
    heads = [symbol._replace(note=note) for symbol in written if symbol.note is not None]
    silence, tuplet = whole - held, next(note_values(heads[-1]))[1] if heads else None
    if silence < AUDIBLE_REST and (silence < SHORTEST_REST or silence < DETACHED * held):
        return _nearest(whole, note, heads, tuplet)
    sounding = _nearest(held, note, heads, tuplet)
    rests = [symbol for symbol in written if symbol.note is None]
    return sounding + _nearest(whole - _total(sounding), None, rests if len(rests) <= MOST_TIED else [], tuplet)


def bare_rhythm(notes: Notes) -> tuple[float, list[Symbol]]:
    """The seconds of a quarter note, and the symbols, for a melody that states no rhythm."""
    gaps = np.diff(notes[:, 0], append=notes[-1, 1]).clip(INSTANT)
    quarter = _simplest_quarter(gaps[:NOTES_FOR_TEMPO])
    lengths, triplets = (notes[:, 1] - notes[:, 0]) / quarter, _triplets(gaps / quarter)
    symbols: list[Symbol] = []
    for index, (held, whole) in enumerate(zip(lengths.tolist(), (gaps / quarter).tolist(), strict=True)):
        symbols += [Symbol(triplets[index], index, TRIPLET)] if triplets[index] else as_sung(held, whole, index)
    return quarter, symbols


def _nearest(length: float, note: int | None, written: list[Symbol], tuplet: Tuplet | None) -> list[Symbol]:
    """Under a `tuplet` of the target, the tuplet's own values are tried too."""

    def misfit(candidate: float) -> float:
        return abs(math.log(max(length, INSTANT) / max(candidate, INSTANT)))

    choices = [Symbol(value, note) for value in PLAIN]
    if tuplet:
        inside = tuplet._replace(opens=False)
        choices += [Symbol(value * tuplet.time / tuplet.notes, note, inside) for value in IN_TUPLETS]
    best = min(choices, key=lambda symbol: misfit(symbol.length))
    if length > WHOLE:
        best = Symbol(min(round(length), MOST_TIED * WHOLE), note)
    return written if written and misfit(_total(written)) <= misfit(best.length) + AS_WRITTEN else [best]


def _total(symbols: Sequence[Symbol]) -> float:
    return sum(symbol.length for symbol in symbols)


def _is_dyadic(length: float) -> bool:
    """Whether it is a whole number of thirty-second notes, or one value."""
    return math.isclose(8 * length, round(8 * length), abs_tol=ROUNDED_IN_FILE) or any(
        math.isclose(length, value, rel_tol=ROUNDED_IN_FILE / 3) for value in VALUES
    )


def _triplets(lengths: Notes) -> list[float]:
    """For each note, its length if it is one of a few triplets that fill one beat or two, and otherwise 0."""
    misfits = np.abs(np.log(lengths[:, None] / TRIPLET_LENGTHS))
    thirds = ((misfits < NEAR_A_TRIPLET) @ (1, 2)).tolist()
    found: list[float] = []
    while len(found) < len(thirds):
        ahead = thirds[len(found) : len(found) + 3]
        group = next((ahead[:count] for count in (2, 3) if all(ahead[:count]) and sum(ahead[:count]) in (3, 6)), [0])
        found += [third / 3 for third in group]
    return found


def _simplest_quarter(gaps: Notes) -> float:
    dotted = DOT_COST * np.array([VALUES[length][1] for length in PLAIN])

    def awkwardness(quarter: float) -> float:
        misfit = (np.abs(np.log(gaps[:, None] / quarter / PLAIN)) + dotted).min(axis=1)
        lengths = gaps / quarter
        misfit = np.where(lengths > WHOLE, np.abs(np.log(lengths / lengths.round().clip(1))), misfit)
        misfit = np.where(_triplets(gaps / quarter), TRIPLET_COST, misfit)
        return float(misfit.mean()) + TEMPO_COST * abs(math.log(quarter / USUAL_QUARTER))

    return min((float(np.median(gaps)) / length for length in (*PLAIN, *TRIPLET_LENGTHS)), key=awkwardness)
