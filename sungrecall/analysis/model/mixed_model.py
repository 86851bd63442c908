"""A linear mixed model with independent random effects, fitted by restricted maximum likelihood (REML).

The variances are found by Newton steps on the average information (Gilmour, Thompson and Cullis, 1995). Between steps,
any score at a floor or ceiling is given a new stand-in: see `censoring.py`.

The solver is our own because statsmodels took 53 s and 930 MB for 20,000 trials.
"""

from contextlib import suppress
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
MANY_DENSE_EFFECTS, SETTLED_WHEN_LARGE = 1000, 0.05
"""With so many, an exact step takes seconds. Rough ones come first, and the few exact ones end sooner."""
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
    scores: Floats
    readings: Floats
    """The scores, with stand-ins for those at a bound."""
    reading_noise: Floats
    """The variance that each stand-in has beyond the residual's. It is 0 for a score that is taken as it is."""
    variances: Floats
    """Of each random term, and last of the residual."""
    fixed_precision: float = 0
    rough: bool = False
    """Whether its errors are only approximate, for a quick start."""

    @cached_property
    def equations(self) -> Equations:
        matrix = self.effects.matrix
        crossed = matrix.T @ (sparse.diags_array(self._weights) @ matrix)
        return Equations((crossed + sparse.diags_array(self._prior)).tocsr(), self.effects.tiers, rough=self.rough)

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
        solved = self._solved(row)
        by_variance = self._squares(self._weights * (self.effects.matrix @ solved))
        added = by_variance[:-1] * further
        variance = float(row @ solved + added.sum())
        doubt = self.doubt_of_variances(by_variance) + 2 * (added**2 / self._term_sizes).sum()
        freedom = np.clip(2 * variance**2 / doubt, 1, len(self.readings))
        return float(row @ self.estimates), variance**0.5, float(freedom)

    def doubt_of_variances(self, weights: Floats) -> float:
        """The error variance of a weighted sum of the variances."""
        free = ~self.is_zero
        shares = (weights * self.variances)[free]
        information = (self._information * np.outer(self.variances, self.variances))[np.ix_(free, free)]
        return float(shares @ np.linalg.pinv(information, rcond=RIDGE, hermitian=True) @ shares)

    def with_own_spreads(self, row: Floats, groups: list[Indices]) -> tuple[float, float]:
        """What a contrast's variance gains if each group of effects has its own spread, and how unsure that leaves it.

        For a balanced design, this is Welch's test. The second value is the variance's own variance.
        """
        trial_weights = self._weights * (self.effects.matrix @ self._solved(row))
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
            if self.rough or tried.deviance <= self.deviance + SETTLED:
                return tried
        return self

    def with_stand_ins(self, pace: float) -> "ModelFit":
        """Each is worked out from what all the other trials predict, and moves by the share `pace` towards that."""
        scores, at_bound = self.scores, self._at_bound
        rows, own_variance = self.effects.matrix[at_bound], self._variances_at_bounds
        others_variance = own_variance / np.maximum(1 - own_variance * self._weights[at_bound], LEAST_RESIDUAL)
        others_mean = rows @ self.estimates - others_variance * self._weighted_residuals[at_bound]
        new_readings, new_noise = stand_ins(scores[at_bound], others_mean, others_variance + self.variances[-1])
        old_weights, new_weights = (1 - pace) * self._weights[at_bound], pace / (self.variances[-1] + new_noise)
        weights = old_weights + new_weights
        readings, noise = self.readings.copy(), self.reading_noise.copy()
        readings[at_bound] = (old_weights * readings[at_bound] + new_weights * new_readings) / weights
        noise[at_bound] = np.maximum(1 / weights - self.variances[-1], 0)
        return replace(self, readings=readings, reading_noise=noise)

    def distance_from(self, variances: Floats, estimates: Floats) -> float:
        """How far the variances, or the effect that moved most, lie from another fit's, in standard errors."""
        change = self.variances - variances
        moved = np.abs(self.estimates - estimates) / np.sqrt(self._effect_variances)
        return float(max(np.sqrt(abs(change @ self._information @ change)), moved.max()))

    def _solved(self, fixed_row: Floats) -> Floats:
        return np.asarray(self._solved_for_fixed @ fixed_row[self.effects.terms == FIXED])

    @cached_property
    def _solved_for_fixed(self) -> Floats:
        """The inverse's columns for the fixed effects, which come last. A study may ask for hundreds of contrasts."""
        effects, fixed = len(self.effects.terms), int(np.sum(self.effects.terms == FIXED))
        return self.equations.solve(np.eye(effects, fixed, fixed - effects))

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
    def _errors(self) -> list[Floats]:
        """The error variances of the effects, and of the trials at a bound. One pass is quicker than two."""
        each_effect = sparse.eye_array(len(self.effects.terms), format="csr")
        rows = sparse.vstack([each_effect, self.effects.matrix[self._at_bound]], format="csr")
        return np.split(self.equations.variances(rows), [len(self.effects.terms)])

    @property
    def _effect_variances(self) -> Floats:
        return self._errors[0]

    @cached_property
    def _at_bound(self) -> Indices:
        return np.flatnonzero(sides(self.scores) * bool(self.fixed_precision))

    @property
    def _variances_at_bounds(self) -> Floats:
        return self._errors[1]

    @cached_property
    def _effect_traces(self) -> Floats:
        """zᵀPz for each random effect's column z."""
        variances = self.variances[self.effects.terms]
        return np.asarray((1 - self._effect_variances / variances) / variances)

    @cached_property
    def _traces(self) -> Floats:
        """tr(P ZZᵀ) for each term's columns Z, and last tr(P): what `_squares` of Py would be on average."""
        # Each trial's leverage is slow to find. Their sum is not, and only stand-ins have weights of their own.
        usual_weight, own_weights = 1 / self.variances[-1], self._weights[self._at_bound]
        leverages = len(self._prior) - self._prior @ self._effect_variances
        of_stand_ins = (own_weights - usual_weight) * own_weights @ self._variances_at_bounds
        of_residual = self._weights.sum() - usual_weight * leverages - of_stand_ins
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
    fit = ModelFit(effects, scores, scores, np.zeros(len(scores)), start, BOUNDED_FIXED_SD**-2 if bounded else 0)
    if len(effects.terms) - sum(tier.width for tier in effects.tiers) < MANY_DENSE_EFFECTS:
        return _settled(fit, SETTLED_WITH_BOUNDS if bounded else SETTLED)
    return _settled(replace(_head_start(fit), rough=False), SETTLED_WHEN_LARGE)


def _head_start(fit: ModelFit) -> ModelFit:
    rough = replace(fit, rough=True)
    with suppress(CannotModel):
        if rough.equations.is_rough:
            return _settled(rough, SETTLED_WHEN_LARGE / 10)
    return fit


def _settled(fit: ModelFit, tolerance: float) -> ModelFit:
    pace, last_move = 1.0, np.zeros(len(fit.effects.terms))
    for _ in range(MOST_STEPS):
        variances, estimates = fit.variances, fit.estimates
        if fit.fixed_precision:
            fit = fit.with_stand_ins(pace)
        fit = fit.with_better_variances()
        if fit.variances[-1] < LEAST_RESIDUAL * fit.scores.var():
            raise CannotModel(
                "The scores have no noise: each follows exactly from the others. Are rows repeated, or is the measure "
                "a property of the participant or of the melody?"
            )
        if fit.distance_from(variances, estimates) < tolerance * (pace if fit.fixed_precision else 1):
            return fit
        move = fit.estimates - estimates
        if move @ last_move < -SWING * (last_move @ last_move):
            pace = max(SLOWEST, pace * SLOWER)
        last_move = move
    raise CannotModel("The model did not settle, which most often means too few trials for this design.")
