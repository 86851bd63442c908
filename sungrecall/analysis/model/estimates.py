"""Abilities and difficulties, such that a trial's expected score is the one less the other."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from scoring.notes import Floats
from sungrecall.analysis.model.design import Design
from sungrecall.analysis.model.mixed_model import ModelFit
from sungrecall.analysis.model.sample import MELODY, PARTICIPANT


@dataclass(frozen=True, eq=False)
class Estimates:
    values: Floats
    errors: Floats
    """Standard errors."""


@dataclass(frozen=True, eq=False)
class Combinations:
    """Sums of the model's effects: each of `rows`, plus a part that they all have in common."""

    rows: sparse.csr_array
    common: Floats

    def centred(self) -> "Combinations":
        return Combinations(self.rows, -np.asarray(self.rows.mean(axis=0)))

    def values(self, fit: ModelFit) -> Floats:
        return np.asarray(self.rows @ fit.estimates + self.common @ fit.estimates)

    def variances(self, fit: ModelFit) -> Floats:
        solved = fit.equations.solve(self.common)
        total = fit.equations.variances(self.rows) + 2 * (self.rows @ solved) + self.common @ solved
        return np.asarray(np.maximum(total, 0))


def ability_sums(design: Design) -> Combinations:
    """Each person's expected score on the average of the study's melodies."""
    sample = design.fixed.sample
    average_melody = np.zeros(len(design.effects.terms))
    if sample.melodies:
        average_melody[design.columns_of(MELODY)] = 1 / len(sample.melodies)
    return Combinations(_own_effects(design, PARTICIPANT), average_melody)


def difficulty_sums(design: Design) -> Combinations:
    """How much lower the scores are on each melody than on the average one."""
    return Combinations(-_own_effects(design, MELODY), np.zeros(len(design.effects.terms))).centred()


def with_wider_spreads(design: Design, fit: ModelFit) -> ModelFit:
    """The fit if people and melodies varied by a standard error more than they seem to."""
    variances = fit.variances.copy()
    for side in design.fixed.sample.sides:
        term = design.term_names.index(side)
        variances[term] += fit.variance_errors[term]
    return replace(fit, variances=variances)


def estimate(sums: Combinations, fit: ModelFit, wider: ModelFit) -> Estimates:
    """The errors allow for the spreads being estimates too, which matters in a small study.

    How far an estimate moves in the `wider` fit counts twice, as in Prasad and Rao (1990). A spread that seems to be
    zero would leave no error at all, so the errors of the two fits are averaged.
    """
    values = sums.values(fit)
    variances = (sums.variances(fit) + sums.variances(wider)) / 2
    return Estimates(values, np.sqrt(variances + 2 * (sums.values(wider) - values) ** 2))


def _own_effects(design: Design, side: str) -> sparse.csr_array:
    columns = design.columns_of(side)
    shape = len(columns), len(design.effects.terms)
    random = sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)), shape)
    return random + design.padded(design.fixed.rows_of(design.fixed.sample.sides[side]))
