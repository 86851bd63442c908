"""Who was given which melodies, and what the model must do about it.

A mixed model takes it that melodies were handed out regardless of ability. If abler people got harder ones, it reads
their equal scores as equal ability, and is sure of that. So where the hand-out has a pattern, a person's and a melody's
place in that pattern join the fixed effects, and only the trials that link its parts decide how far apart they are.
`study_model.py` drops those terms again if the trials show that they are needless.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from scoring.notes import Floats, Indices
from sungrecall.analysis.model.fixed_effects import FixedEffects, Predictor, why_not
from sungrecall.analysis.model.sample import MELODY, PARTICIPANT, Factor

MOST_PATTERNS = 5
LEVELS_FOR_A_PATTERN = 10
"""Each further pattern needs this many people, or melodies."""
BEYOND_CHANCE, ALLOWANCE = 1.05, 3
"""A pattern is tried if it is this much stronger than a random hand-out's, less the allowance over the number of
people or melodies. In simulations, small studies were misled by patterns that did not stand out from chance."""
FOLLOWS_SCORES = 3.0
"""The z value from which the choice of melodies is taken to have followed the scores."""
SWEEPS = 10
"""Of taking out people's and melodies' means in turn."""
NOTHING_LEFT = 1e-6
MANY_LEVELS, CLOSE_ENOUGH = 1000, 1e-4
"""From so many, the axes are found by iteration, to this precision."""


@dataclass(frozen=True)
class Assignment:
    patterns: int = 0
    adaptive: bool = False
    """Whether a person's melodies followed from their earlier scores."""


def linked_groups(people: Factor, melodies: Factor) -> Indices:
    """For each trial, a number that it shares with all the trials that some chain of shared melodies leads to."""
    size = len(people) + len(melodies)
    links = sparse.coo_array((np.ones(len(people.codes)), (people.codes, len(people) + melodies.codes)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][people.codes])


def allow_for_assignment(fixed: FixedEffects) -> tuple[FixedEffects, Assignment]:
    sample = fixed.sample
    if not sample.melodies:
        return fixed, Assignment()
    places = _patterns(sample.people, sample.melodies)
    if not places[MELODY].size:
        return fixed, Assignment()
    trial_places = places[MELODY][sample.melodies.codes, 0]
    adaptive = sample.adaptive or _follows_scores(sample.people, sample.melodies, sample.scores, trial_places)
    if adaptive:  # a person's place is then only their scores again, which must not count twice
        del places[PARTICIPANT]
    for name, patterns in places.items():
        side = sample.sides[name]
        for number, pattern in enumerate(patterns.T[: max(1, len(side) // LEVELS_FOR_A_PATTERN)], 1):
            fixed = _with_pattern(fixed, name, number, pattern)
    return fixed, Assignment(places[MELODY].shape[1], adaptive)


def _with_pattern(fixed: FixedEffects, name: str, number: int, pattern: Floats) -> FixedEffects:
    """Only what is new in it is added, so that features and conditions keep their whole effects."""
    side = fixed.sample.sides[name]
    known = fixed.rows_of(side)
    new = pattern - known @ np.linalg.lstsq(known, pattern, rcond=NOTHING_LEFT)[0]
    if new.std() < NOTHING_LEFT * pattern.std():
        return fixed
    column = Predictor(f"{name} pattern {number}", values=new[side.codes] / new.std(), pattern_of=name)
    return fixed if why_not(fixed.sample, fixed.columns, [column]) else replace(fixed, columns=[*fixed.columns, column])


def _patterns(people: Factor, melodies: Factor) -> dict[str, Floats]:
    """Each person's and melody's place on the leading axes of a correspondence analysis of who sang what."""
    sang = sparse.csr_array((np.ones(len(people.codes)), (people.codes, melodies.codes))).sign()
    flipped = len(melodies) > len(people)
    sang = sang.T if flipped else sang
    row_sums, column_sums = sang.sum(axis=1), sang.sum(axis=0)
    scaled = sparse.diags_array(row_sums**-0.5) @ sang @ sparse.diags_array(column_sums**-0.5)
    size = len(column_sums)
    squares, axes = _leading_axes((scaled.T @ scaled).tocsr(), np.sqrt(column_sums / column_sums.sum()))

    # The edge of a random matrix's spectrum (Marchenko and Pastur, 1967).
    unfilled = 1 - sang.nnz / np.prod(sang.shape)
    by_chance = np.sqrt(unfilled / sang.nnz) * np.sqrt(sang.shape).sum()
    strong = squares > (max(0, BEYOND_CHANCE - ALLOWANCE / size) * by_chance) ** 2 + NOTHING_LEFT
    of_columns = axes[:, strong][:, ::-1] / np.sqrt(column_sums)[:, None]
    of_rows = sang @ of_columns / row_sums[:, None]
    return {PARTICIPANT: of_columns, MELODY: of_rows} if flipped else {PARTICIPANT: of_rows, MELODY: of_columns}


def _leading_axes(crossed: sparse.csr_array, constant: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues and their vectors, weakest first. The very first axis, which is the `constant`, is left out."""
    size = len(constant)
    if size < MANY_LEVELS:
        squares, axes = linalg.eigh(crossed.toarray(), subset_by_index=(max(0, size - 1 - MOST_PATTERNS), size - 2))
    else:
        rest = LinearOperator(crossed.shape, lambda axis: crossed @ axis - constant * (constant @ axis), dtype=float)
        start = np.random.default_rng(0).normal(size=size)
        squares, axes = eigsh(rest, MOST_PATTERNS, which="LA", v0=start, tol=CLOSE_ENOUGH)
    return squares, axes


def _follows_scores(people: Factor, melodies: Factor, scores: Floats, places: Floats) -> bool:
    """Whether a surprising score foretells the next melody's place more than it recalls the last one's.

    The trials are in order of time. If the scores had no say, time could as well run backwards. The test needs about
    40 people, so a smaller table must say itself that it was adaptive.
    """
    surprises = scores
    for _ in range(SWEEPS):
        for side in (people, melodies):
            surprises = surprises - side.means(surprises)[side.codes]
    trials = np.argsort(people.codes, kind="stable")
    is_last_attempt = np.diff(people.cells(melodies)[trials], append=-1) != 0
    trials = trials[is_last_attempt]
    before, this, after = trials[:-2], trials[1:-1], trials[2:]
    one_person = people.codes[before] == people.codes[after]
    moves = np.zeros(len(scores))
    moves[this[one_person]] = (places[after] - places[before])[one_person]
    products = surprises * (moves - melodies.means(moves)[melodies.codes])
    return bool(abs(products.sum()) > FOLLOWS_SCORES * np.sqrt(products @ products) + NOTHING_LEFT)
