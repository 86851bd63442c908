"""A study's fitted model, and what can be read off it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtri_exp, stdtr, stdtrit

from scoring.notes import Floats
from sungrecall.analysis.model.assignment import Assignment, allow_for_assignment
from sungrecall.analysis.model.censoring import expected_score, information, sides
from sungrecall.analysis.model.design import PAIR, Design, design_model
from sungrecall.analysis.model.enough import check_enough
from sungrecall.analysis.model.estimates import Estimates, ability_sums, difficulty_sums, estimate, with_wider_spreads
from sungrecall.analysis.model.fixed_effects import FixedEffects, choose_fixed_effects
from sungrecall.analysis.model.mixed_model import ModelFit, fit_model
from sungrecall.analysis.model.sample import CONDITION, IN_TIME, MELODY, PARTICIPANT, VISIT, Sample

RESIDUAL = "residual"
LEVEL = 0.95
LEAST_SHARE = 0.25
"""Of the pooled variance, so that a small group that happens to agree gives no false precision."""
CURVE_POINTS = 500
"""For more people than this, a smooth curve is worked out at so many points, and read between them."""
WELL_LINKED = 1.1
"""If allowing for who sang what widens the errors by more than this, the trials could not have shown it needless."""


@dataclass(frozen=True)
class Interval:
    """An estimate, with its standard error and the degrees of freedom of its t distribution."""

    estimate: float
    se: float
    df: float

    @property
    def low(self) -> float:
        return self.estimate - self._reach

    @property
    def high(self) -> float:
        return self.estimate + self._reach

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        return float(2 * stdtr(self.df, -abs(self.estimate) / self.se))

    @property
    def _reach(self) -> float:
        return float(stdtrit(self.df, (1 + LEVEL) / 2) * self.se)


@dataclass(frozen=True, eq=False)
class StudyModel:
    design: Design
    fit: ModelFit
    assignment: Assignment

    @property
    def fixed(self) -> FixedEffects:
        return self.design.fixed

    @property
    def sample(self) -> Sample:
        return self.fixed.sample

    @cached_property
    def abilities(self) -> Estimates:
        return estimate(ability_sums(self.design), self.fit, self._wider)

    @cached_property
    def difficulties(self) -> Estimates:
        """Only if the sample has melodies."""
        return estimate(difficulty_sums(self.design), self.fit, self._wider)

    @cached_property
    def coefficients(self) -> dict[str, Interval]:
        rows = zip(self.fixed.columns, self.fixed.in_own_units(), strict=True)
        return {column.name: self.interval(row) for column, row in rows if not column.pattern_of}

    @cached_property
    def spreads(self) -> dict[str, float]:
        """The standard deviation of each random term, and of the residual."""
        variances = np.where(self.fit.is_zero, 0, self.fit.variances) + np.append(self._pattern_variances, 0)
        return dict(zip([*self.design.term_names, RESIDUAL], np.sqrt(variances).tolist(), strict=True))

    @property
    def trial_spread(self) -> float:
        """Of one trial about what its person and melody predict, with any term for the pair. It is `residual_sd`."""
        return math.hypot(self.spreads[RESIDUAL], self.spreads.get(PAIR, 0))

    @property
    def population(self) -> tuple[float, float]:
        """The mean and standard deviation of the true abilities of people like these, conditions and all."""
        values, errors = self.abilities.values, self.abilities.errors
        return float(values.mean()), float(np.sqrt(values.var(ddof=1) + np.mean(errors**2)))

    @cached_property
    def reliability(self) -> float:
        """The share of the differences between people that their estimates recover.

        Differences that a fixed effect explains, such as those between conditions, don't count towards it.
        """
        people, true_variance = len(self.sample.people), self.spreads[PARTICIPANT] ** 2
        error_variance = ability_sums(self.design).centred().variances(self.fit).sum() / (people - 1)
        return max(0.0, 1 - float(error_variance) / true_variance) if true_variance else 0.0

    def trials_for(self, reliability: float) -> int | None:
        """Different melodies like these, each sung once in one visit. None if no number of them would do.

        A person's differences from visit to visit set that limit, since more trials in one visit don't lessen them.
        """
        allowed = self.spreads[PARTICIPANT] ** 2 * (1 - reliability) / reliability
        allowed -= self.spreads.get(f"{PARTICIPANT}:{VISIT}", 0) ** 2
        return math.ceil(self._trial_error_variance / allowed) if allowed > 0 else None

    @cached_property
    def expected_scores(self) -> Floats:
        """Each person's, over all the study's melodies, and within the floor and the ceiling."""
        difficulties = self.difficulties.values if self.sample.melodies else np.zeros(1)
        abilities = self.abilities.values
        points = (
            np.unique(abilities)
            if len(abilities) < CURVE_POINTS
            else np.linspace(min(abilities), max(abilities), CURVE_POINTS)
        )
        curve = [expected_score(ability - difficulties, self.trial_spread).mean() for ability in points]
        return np.asarray(np.interp(abilities, points, curve))

    @cached_property
    def melody_features(self) -> list[str]:
        """The features that are a melody's own, and so explain its difficulty."""
        melodies = self.sample.melodies
        return [name for name, values in self.sample.features.items() if melodies and melodies.decides(values)]

    def predicted_difficulty(self, features: Mapping[str, float]) -> tuple[float, float]:
        """For a melody that nobody sang, with its standard error. Most of that is what the features don't explain."""
        row = np.zeros(len(self.fixed.columns))
        for place, column in enumerate(self.fixed.columns):
            if column.name in self.melody_features:
                row[place] = self._average_row[place] - (features[column.name] - column.centre) / column.unit
        unexplained = self.spreads[MELODY] ** 2 * (1 + 1 / len(self.sample.sides[MELODY]))
        if not row.any():
            return 0.0, math.sqrt(unexplained)
        explained = self.interval(row)
        return explained.estimate, math.sqrt(explained.se**2 + unexplained)

    def interval(self, fixed_row: Floats) -> Interval:
        """Of a combination of the fixed effects, for people and melodies in general."""
        row = self.design.padded(fixed_row[None]).toarray()[0]
        return Interval(*self.fit.contrast(row, self._pattern_variances))

    def interval_for_unlike_groups(self, fixed_row: Floats) -> Interval:
        """Where people are in one condition each, its people may vary more than another's, as patients often do."""
        pooled, people, conditions = self.interval(fixed_row), self.sample.people, self.fixed.factors.get(CONDITION)
        if not conditions or not people.decides(conditions.codes):
            return pooled
        columns, of_person = self.design.columns_of(PARTICIPANT), conditions.codes[people.first_trials]
        groups = [columns[of_person == level] for level in range(len(conditions))]
        gain, doubt = self.fit.with_own_spreads(self.design.padded(fixed_row[None]).toarray()[0], groups)
        if not self.spreads[PARTICIPANT]:  # the people then vary less than the model already allows for
            gain = max(gain, 0)
        variance = max(pooled.se**2 + gain, LEAST_SHARE * pooled.se**2)
        freedom = 2 * variance**2 / doubt if doubt else pooled.df
        return Interval(pooled.estimate, math.sqrt(variance), max(1, min(pooled.df, freedom)))

    def effect_size(self, difference: Interval) -> Interval:
        """Over the spread of single trials (Westfall, Kenny and Judd, 2014), which is an estimate too."""
        variance, its_variance = self._total_variance
        size = difference.estimate / math.sqrt(variance)
        error = math.sqrt(difference.se**2 / variance + size**2 * its_variance / (2 * variance) ** 2)
        return Interval(size, error, difference.df)

    def standard_residuals(self) -> tuple[Floats, Floats]:
        """Each trial's fitted score, and its residual in standard deviations.

        A score at a bound gets a residual at random from those beyond it (Dunn and Smyth, 1996), always the same.
        """
        fitted, scores = self.design.effects.matrix @ self.fit.estimates, self.sample.scores
        residuals = (scores - fitted) / math.sqrt(self.fit.variances[-1])
        side = sides(scores) * self.sample.bounded
        beyond = np.log(np.random.default_rng(0).uniform(size=len(scores))) + log_ndtr(-side * residuals)
        residuals = np.where(side == 0, residuals, -side * ndtri_exp(beyond))
        return fitted, residuals / residuals.std()

    @cached_property
    def _total_variance(self) -> tuple[float, float]:
        """Of all the random terms and the residual, and the variance of that estimate."""
        effects = self.design.effects
        squares = np.bincount(effects.terms + 1, effects.matrix.power(2).sum(axis=0))[1:]
        shares = np.append(squares / len(self.sample.scores), 1)  # a slope counts by its mean square
        return float(shares @ np.square(list(self.spreads.values()))), self.fit.doubt_of_variances(shares)

    @property
    def first_attempt_shift(self) -> float:
        """How much higher scores are at the first attempt of the first visit than in the study's mix of them."""
        first = self.fixed.row_at({name: 0 for name in IN_TIME if name in self.fixed.factors})
        return float((first - self._average_row) @ self.fit.estimates[-len(first) :])

    @cached_property
    def _average_row(self) -> Floats:
        return self.fixed.row_at({})

    @cached_property
    def _wider(self) -> ModelFit:
        return with_wider_spreads(self.design, self.fit)

    @cached_property
    def _trial_error_variance(self) -> float:
        """A trial near the floor or the ceiling tells less than one between them."""
        if not self.sample.bounded:
            return self.trial_spread**2
        latent = self.design.effects.matrix @ self.fit.estimates
        return float(1 / information(latent, np.array(self.trial_spread)).mean())

    @cached_property
    def _pattern_variances(self) -> Floats:
        """For each random term, the variance that the pattern of who sang what took from it."""
        variances = np.zeros(len(self.design.term_names))
        coefficients = self.fit.estimates[-len(self.fixed.columns) :]
        for name, side in self.sample.sides.items():
            is_pattern = [column.pattern_of == name for column in self.fixed.columns]
            taken = self.fixed.rows_of(side) @ (coefficients * is_pattern)
            variances[self.design.term_names.index(name)] = taken.var(ddof=1)
        return variances


def fit_study(sample: Sample) -> StudyModel:
    """Raises `CannotModel` if the trials can't carry a model."""
    check_enough(sample)
    fixed = choose_fixed_effects(sample)
    with_patterns, assignment = allow_for_assignment(fixed)
    if len(with_patterns.columns) == len(fixed.columns):
        return _fitted(fixed, Assignment())
    cautious = _fitted(with_patterns, assignment)
    if _pattern_p(cautious) < 1 - LEVEL:
        return cautious
    plain = _fitted(fixed, Assignment())
    is_well_linked = cautious.abilities.errors.mean() < WELL_LINKED * plain.abilities.errors.mean()
    return plain if is_well_linked else cautious


def _fitted(fixed: FixedEffects, assignment: Assignment) -> StudyModel:
    design = design_model(fixed)
    return StudyModel(design, fit_model(design.effects, fixed.sample.scores, bounded=fixed.sample.bounded), assignment)


def _pattern_p(model: StudyModel) -> float:
    """Wald's test that who sang what has nothing to do with ability or difficulty."""
    is_pattern = [bool(column.pattern_of) for column in model.fixed.columns]
    rows = model.design.padded(np.eye(len(is_pattern))[is_pattern]).toarray()
    effects, covariance = rows @ model.fit.estimates, rows @ model.fit.equations.solve(rows.T)
    return float(chdtrc(len(effects), effects @ np.linalg.solve(covariance, effects)))
