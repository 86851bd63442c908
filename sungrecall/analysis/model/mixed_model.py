"""A linear mixed model with independent random effects, fitted by restricted maximum likelihood (REML).

The variances are found by Newton steps on the average information (Gilmour, Thompson and Cullis, 1995). Between steps,
any score at a floor or ceiling is given a new stand-in: see `censoring.py`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from scoring.errors import InputError
from scoring.notes import Floats, Indices
from sungrecall.analysis.model.censoring import sides, stand_ins
from sungrecall.analysis.model.equations import BlockGroup, Equations

FIXED = -1
NEGLIGIBLE = 1e-8
"""A variance that is this share of the scores' stands for zero."""
LEAST_RESIDUAL = 1e-6
SETTLED, SETTLED_WITH_BOUNDS = 1e-4, 1e-3
"""The fit ends when no estimate moves by more than this many of its standard errors. Stand-ins are approximate
in any case, and slower to settle."""
MOST_STEPS, MOST_HALVINGS = 300, 12
STEEPEST_FALL = 0.9
"""The share of the residual variance that one step may take away: the equations need some."""
SWING, SLOWER, SLOWEST = 0.5, 0.7, 0.1
"""When a step undoes that much of the last, as it does for a melody that all get right, stand-ins move more slowly."""
RIDGE = 1e-9
"""Lets a step be taken when two variances can only be known as their sum."""
BOUNDED_FIXED_SD = 2.0
"""A vague prior, twice the whole scale. Without it, a group that is always at the ceiling has an infinite effect."""


class CannotModel(InputError):
    """The trials are sound, but too few or too alike for the model. The message says how."""


@dataclass(frozen=True, eq=False)
class Effects:
    matrix: sparse.csr_array
    """A row for each trial, and a column for each effect."""
    terms: Indices
    """For each column, the number of the random term whose variance it has, or `FIXED`."""
    tiers: tuple[BlockGroup, ...]


@dataclass(frozen=True, eq=False)
class ModelFit:
    """The model's solution at given variances."""

    effects: Effects
    readings: Floats
    """The scores, with stand-ins for those at a bound."""
    reading_noise: Floats
    """The variance that each stand-in has beyond the residual's. It is 0 for a score that is taken as it is."""
    variances: Floats
    """Of each random term, and last of the residual."""
    fixed_precision: float = 0

    @cached_property
    def equations(self) -> Equations:
        matrix = self.effects.matrix
        crossed = matrix.T @ (sparse.diags_array(self._weights) @ matrix)
        return Equations((crossed + sparse.diags_array(self._prior)).tocsr(), self.effects.tiers)

    @cached_property
    def estimates(self) -> Floats:
        """Of every effect, fixed and random."""
        return self.equations.solve(self.effects.matrix.T @ (self._weights * self.readings))

    @cached_property
    def deviance(self) -> float:
        """-2 times the restricted log likelihood, up to a constant."""
        log_precisions = np.log(self._prior[self.effects.terms != FIXED]).sum() + np.log(self._weights).sum()
        misfit = (self._weighted_residuals**2 / self._weights).sum() + self._prior @ self.estimates**2
        return float(self.equations.log_determinant - log_precisions + misfit)

    @property
    def is_zero(self) -> NDArray[np.bool_]:
        """For each variance, whether it came out as none at all."""
        return np.asarray(self.variances <= 2 * NEGLIGIBLE * self.variances.sum())

    @cached_property
    def variance_errors(self) -> Floats:
        """Rough standard errors of the random terms' variances, which hold at zero too."""
        return np.asarray(np.sqrt(2 * self._term_sizes) / np.maximum(self._traces[:-1], NEGLIGIBLE))

    def contrast(self, row: Floats, further: Floats) -> tuple[float, float, float]:
        """A combination of fixed effects, its standard error, and its degrees of freedom by Satterthwaite (1946).

        `further` is variance that each random term would have had, if fixed effects had not taken it up.
        """
        solved = self.equations.solve(row)
        by_variance = self._squares(self._weights * (self.effects.matrix @ solved))
        added = by_variance[:-1] * further
        variance = float(row @ solved + added.sum())
        free = ~self.is_zero
        shares = (by_variance * self.variances)[free]
        information = (self._information * np.outer(self.variances, self.variances))[np.ix_(free, free)]
        doubt = shares @ np.linalg.pinv(information, rcond=RIDGE, hermitian=True) @ shares
        doubt += 2 * (added**2 / self._term_sizes).sum()
        freedom = np.clip(2 * variance**2 / doubt, 1, len(self.readings))
        return float(row @ self.estimates), variance**0.5, float(freedom)

    def with_own_spreads(self, row: Floats, groups: list[Indices]) -> tuple[float, float]:
        """What a contrast's variance gains if each group of effects has its own spread, and how unsure that leaves it.

        For a balanced design, this is Welch's test. The second value is the variance's own variance.
        """
        trial_weights = self._weights * (self.effects.matrix @ self.equations.solve(row))
        weights, found = ((self.effects.matrix.T @ each) ** 2 for each in (trial_weights, self._weighted_residuals))
        gain = doubt = 0.0
        for group in groups:
            expected, freedom = self._effect_traces[group].sum(), len(group) - 1
            as_modelled = weights[group].sum() * freedom / expected
            as_found = as_modelled * found[group].sum() / expected
            gain, doubt = gain + as_found - as_modelled, doubt + 2 * as_found**2 / freedom
        return gain, doubt

    def with_better_variances(self) -> "ModelFit":
        """One Newton step that keeps them all positive, shortened until it helps."""
        least = NEGLIGIBLE * self.variances.sum()
        gradient = (self._squares(self._weighted_residuals) - self._traces) / 2
        unit = 1 / np.sqrt(np.diag(self._information) + RIDGE / self.variances.sum() ** 2)
        root = np.linalg.cholesky(self._information * np.outer(unit, unit) + RIDGE * np.eye(len(unit)))
        aim = root.T @ ((self.variances - least) / unit) + np.linalg.solve(root, gradient * unit)
        step = least + unit * optimize.lsq_linear(root.T, aim, (0, np.inf), "bvls").x - self.variances
        if (residual_fall := -step[-1] / self.variances[-1]) > STEEPEST_FALL:
            step *= STEEPEST_FALL / residual_fall
        for halvings in range(MOST_HALVINGS):
            tried = replace(self, variances=self.variances + step / 2**halvings)
            if tried.deviance <= self.deviance + SETTLED:
                return tried
        return self

    def with_stand_ins(self, scores: Floats, pace: float) -> "ModelFit":
        """Each is worked out from what all the other trials predict, and moves by the share `pace` towards that."""
        at_bound = np.flatnonzero(sides(scores))
        rows = self.effects.matrix[at_bound]
        own_variance = self.equations.variances(rows)
        others_variance = own_variance / (1 - own_variance * self._weights[at_bound])
        others_mean = rows @ self.estimates - others_variance * self._weighted_residuals[at_bound]
        new_readings, new_noise = stand_ins(scores[at_bound], others_mean, others_variance + self.variances[-1])
        old_weights, new_weights = (1 - pace) * self._weights[at_bound], pace / (self.variances[-1] + new_noise)
        weights = old_weights + new_weights
        readings, noise = self.readings.copy(), self.reading_noise.copy()
        readings[at_bound] = (old_weights * readings[at_bound] + new_weights * new_readings) / weights
        noise[at_bound] = np.maximum(1 / weights - self.variances[-1], 0)
        return replace(self, readings=readings, reading_noise=noise)

    def distance_from(self, other: "ModelFit") -> float:
        """How far the variances, or the effect that moved most, lie from another fit's, in standard errors."""
        change = self.variances - other.variances
        moved = np.abs(self.estimates - other.estimates) / np.sqrt(self._effect_variances)
        return float(max(np.sqrt(abs(change @ self._information @ change)), moved.max()))

    @cached_property
    def _term_sizes(self) -> Floats:
        """How many of each term's effects some trial has."""
        return self._by_term((abs(self.effects.matrix).sum(axis=0) > 0) * 1.0)

    @cached_property
    def _prior(self) -> Floats:
        """Each effect's precision before any trial."""
        terms = self.effects.terms
        return np.where(terms == FIXED, self.fixed_precision, 1 / self.variances[terms])

    @cached_property
    def _weights(self) -> Floats:
        return np.asarray(1 / (self.variances[-1] + self.reading_noise))

    @cached_property
    def _weighted_residuals(self) -> Floats:
        """Py in the literature, where P is the inverse covariance of the scores with the fixed effects taken out."""
        return np.asarray(self._weights * (self.readings - self.effects.matrix @ self.estimates))

    @cached_property
    def _effect_variances(self) -> Floats:
        return self.equations.variances(sparse.eye_array(len(self.effects.terms), format="csr"))

    @cached_property
    def _effect_traces(self) -> Floats:
        """zᵀPz for each random effect's column z."""
        variances = self.variances[self.effects.terms]
        return np.asarray((1 - self._effect_variances / variances) / variances)

    @cached_property
    def _traces(self) -> Floats:
        """tr(P ZZᵀ) for each term's columns Z, and last tr(P): what `_squares` of Py would be on average."""
        of_residual = self._weights.sum() - self._weights**2 @ self.equations.variances(self.effects.matrix)
        return np.append(self._by_term(self._effect_traces), of_residual)

    @cached_property
    def _information(self) -> Floats:
        """The average information on the variances."""
        matrix, residuals = self.effects.matrix, self._weighted_residuals
        sums = matrix.T @ residuals
        in_term = self.effects.terms[:, None] == np.arange(len(self.variances) - 1)
        directions = np.column_stack([matrix @ (sums[:, None] * in_term), residuals])
        weighted = self._weights[:, None] * directions
        fitted = matrix @ self.equations.solve(matrix.T @ weighted)
        return np.asarray(weighted.T @ (directions - fitted) / 2)

    def _squares(self, trial_values: Floats) -> Floats:
        """|Zᵀv|² for each term's columns Z, and last |v|²."""
        return np.append(self._by_term((self.effects.matrix.T @ trial_values) ** 2), trial_values @ trial_values)

    def _by_term(self, column_values: Floats) -> Floats:
        is_random = self.effects.terms != FIXED
        return np.asarray(np.bincount(self.effects.terms[is_random], column_values[is_random]), dtype=float)


def fit_model(effects: Effects, scores: Floats, *, bounded: bool = False) -> ModelFit:
    """With `bounded`, a score of 0 or 1 is taken as a floor or a ceiling that was reached."""
    bounded = bounded and bool(sides(scores).any())
    count = effects.terms.max() + 2
    start = scores.var() * np.append(np.full(count - 1, 0.5 / (count - 1)), 0.5)
    fit = ModelFit(effects, scores, np.zeros(len(scores)), start, BOUNDED_FIXED_SD**-2 if bounded else 0)
    pace, last_move = 1.0, np.zeros(len(effects.terms))
    for _ in range(MOST_STEPS):
        earlier, fit = fit, (fit.with_stand_ins(scores, pace) if bounded else fit).with_better_variances()
        if fit.variances[-1] < LEAST_RESIDUAL * scores.var():
            raise CannotModel(
                "The scores have no noise: each follows exactly from the others. Are rows repeated, or is the measure "
                "a property of the participant or of the melody?"
            )
        if fit.distance_from(earlier) < (SETTLED_WITH_BOUNDS * pace if bounded else SETTLED):
            return fit
        move = fit.estimates - earlier.estimates
        if move @ last_move < -SWING * (last_move @ last_move):
            pace = max(SLOWEST, pace * SLOWER)
        last_move = move
    raise CannotModel("The model did not settle, which most often means too few trials for this design.")
