"""The model that a study's trials call for.

    score = fixed effects + participant + melody + residual

Repeated measures add random terms, so that no interval takes related trials for independent ones: one for each pair of
a person and a melody, and one for how each person and each melody responds to each factor that varies for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scoring.notes import Floats, Indices
from sungrecall.analysis.model.equations import BlockGroup
from sungrecall.analysis.model.fixed_effects import FixedEffects
from sungrecall.analysis.model.mixed_model import FIXED, Effects
from sungrecall.analysis.model.sample import IN_TIME, MELODY, PARTICIPANT, Factor

PAIR = f"{PARTICIPANT}:{MELODY}"
FEWEST_REPEATS = 10
"""Trials beyond the first of each cell, without which a term's variance can't be told from the residual's."""
FEWEST_THAT_VARY = 2
MOST_DENSE_RESPONSES = 2000


@dataclass(frozen=True, eq=False)
class Term:
    """A set of random effects that share one variance. Each person or melody has `width` of them."""

    name: str
    width: int = 1
    places: Indices | int = 0
    """Which of them each trial has."""
    values: Floats | float = 1.0


@dataclass(frozen=True, eq=False)
class Design:
    fixed: FixedEffects
    effects: Effects
    term_names: list[str]

    def columns_of(self, term: str) -> Indices:
        return np.flatnonzero(self.effects.terms == self.term_names.index(term))

    def padded(self, fixed_rows: Floats) -> sparse.csr_array:
        """Rows over the fixed effects, as rows over all the effects."""
        random_columns = len(self.effects.terms) - len(self.fixed.columns)
        return sparse.hstack([sparse.csr_array((len(fixed_rows), random_columns)), fixed_rows], format="csr")


def design_model(fixed: FixedEffects) -> Design:
    sample = fixed.sample
    owners = [(side, [Term(name), *_responses(name, side, fixed)]) for name, side in sample.sides.items()]
    owners.sort(key=lambda owner: -len(owner[0]) * _width(owner[1]))  # the larger side is solved in blocks
    for side, terms in owners[1:]:
        while len(terms) > 1 and len(side) * _width(terms) > MOST_DENSE_RESPONSES:
            terms.pop()  # with so many, their responses all but average out
    tiers = [BlockGroup(len(owners[0][0]), _width(owners[0][1]))]
    if sample.melodies and _repeats(cells := sample.people.cells(sample.melodies)) >= FEWEST_REPEATS:
        pairs = Factor([""] * (cells.max() + 1), cells)
        owners.insert(0, (pairs, [Term(PAIR)]))
        tiers.insert(0, BlockGroup(len(pairs), 1))

    names: list[str] = []
    matrices, term_numbers = [], []
    for side, terms in owners:
        matrices.append(_matrix(side, terms))
        one_block = np.repeat(len(names) + np.arange(len(terms)), [term.width for term in terms])
        term_numbers.append(np.tile(one_block, len(side)))
        names += [term.name for term in terms]
    matrix = sparse.hstack([*matrices, fixed.matrix()], format="csr")
    numbers = np.concatenate([*term_numbers, np.full(len(fixed.columns), FIXED)])
    return Design(fixed, Effects(matrix, numbers, tuple(tiers)), names)


def _responses(name: str, side: Factor, fixed: FixedEffects) -> list[Term]:
    """Over attempts and visits there is also a slope, as the first and the last differ more than neighbours do."""
    terms = []
    for factor_name, factor in fixed.sample.factors.items():
        if (side.breadths(factor) > 1).sum() < FEWEST_THAT_VARY:
            continue
        if factor_name in IN_TIME and len(factor) > 2:
            steps = factor.codes - factor.codes.mean()
            terms.append(Term(f"{name}:{factor_name} slope", values=steps))
        if _repeats(side.cells(factor)) >= FEWEST_REPEATS:
            terms.append(Term(f"{name}:{factor_name}", len(factor), factor.codes))
    return terms


def _repeats(cells: Indices) -> int:
    return int(len(cells) - (cells.max() + 1))


def _width(terms: list[Term]) -> int:
    return sum(term.width for term in terms)


def _matrix(side: Factor, terms: list[Term]) -> sparse.csr_array:
    """All the effects of one person, or of one melody, stand side by side."""
    trials, width = np.arange(len(side.codes)), _width(terms)
    matrix, start = sparse.csr_array((len(trials), len(side) * width)), 0
    for term in terms:
        columns = side.codes * width + start + term.places
        matrix += sparse.csr_array((np.broadcast_to(term.values, len(trials)), (trials, columns)), matrix.shape)
        start += term.width
    return matrix
