"""Fit `overall` to graded takes, and measure it on melodies that the fit has not seen. Nothing here is random.

A take passes if its pitch, its rhythm and its completeness all pass:

    P(pass) = the product over the parts of logistic(the part's intercept − the sum of weight × mistake)

The model is our own, and every number here is our choice. docs/reference/judging.md gives its measured agreement with
a jury.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import rankdata

from scoring.calibration import MISTAKES, PARTS, JuryModel
from scoring.errors import InputError
from scoring.judging.overall import part_scores
from scoring.notes import Floats

LEAST_OF_EACH = 10
"""The fewest passes, and the fewest fails, that a refit accepts."""
MOST_FOLDS = 25
"""With more melodies than this, several are held out together, which bounds the number of fits."""
GRADE_STEPS = 3
"""The range of the grades is cut into this many equal steps, and reaching each is a verdict of its own."""
GRADE_WEIGHT = 0.5
"""What each such verdict counts for in the likelihood. The jury's counts for 1 on average."""
EVEN_ODDS = 0.5
"""Passes and fails each get this share of the jury's weight, which makes it the even-handed threshold too."""
LEAST_WEIGHT = 0.5
"""So that every mistake lowers `overall`, even one that these graders never met."""
PLANTED_WEIGHT = 0.3
"""What all the planted takes count for, as a share of what the real fails do."""
SPREAD = 0.12
"""About what each mistake's standard deviation is in real takes: the unit in which weights are shrunk."""
DECIMALS = 2
"""Of the intercepts and weights that are stored."""

# The optimiser's vector: each part's intercept, each grade step's shift, and each mistake's weight per `SPREAD`.
# All are in log odds.
_SECTIONS = [len(PARTS), len(PARTS) + GRADE_STEPS]
_FIRST_INTERCEPT, _FIRST_SHIFT, _FIRST_WEIGHT = 4.0, 0.0, 1.0
_INTERCEPT_BOUNDS, _SHIFT_BOUNDS, _WEIGHT_BOUNDS = (0, 12), (-12, 12), (LEAST_WEIGHT * SPREAD, 100)
_MAX_LOG_PASS = -1e-12
"""A pass is never quite certain, so that the log of the chance of failing is finite."""
_IN_PART = np.array([[mistake in mistakes for mistakes in PARTS.values()] for mistake in MISTAKES], dtype=float)
"""Shape (mistakes, parts): 1 where the mistake counts against the part."""


@dataclass(frozen=True)
class Graded:
    """One take, and what its judges made of it."""

    mistakes: dict[str, float]
    """As from `measure_mistakes`."""
    passed: bool
    grade: float | None
    """On any scale on which higher is better."""
    melody: Hashable
    """Takes of one melody are held out together."""
    planted: bool = False
    """Nobody judged it: it is a real take against a target that was changed."""


@dataclass(frozen=True)
class Agreement:
    """How well a score agrees with the judges."""

    auc: float
    """The chance that a passed take scores higher than a failed one, with a tie counting half."""
    balanced_accuracy: float
    """The mean of the share of passes that reach the threshold and the share of fails that don't."""
    spearman: float | None
    """The rank correlation with the grades. None unless both the grades and their scores vary."""


def fit_model(takes: Sequence[Graded]) -> JuryModel:
    """Maximum likelihood, with passes and fails weighted equally and the weights shrunk towards 0.

    Grades help to rank the takes. Each grade step is predicted by the same model with all its intercepts shifted, and
    the shifts are then thrown away.
    """
    mistakes = np.array([[take.mistakes[name] for name in MISTAKES] for take in takes]) / SPREAD
    outcomes, importance = _outcomes(takes)
    start = np.repeat([_FIRST_INTERCEPT, _FIRST_SHIFT, _FIRST_WEIGHT], [len(PARTS), GRADE_STEPS, len(MISTAKES)])
    bounds = [_INTERCEPT_BOUNDS] * len(PARTS) + [_SHIFT_BOUNDS] * GRADE_STEPS + [_WEIGHT_BOUNDS] * len(MISTAKES)
    best = minimize(_loss, start, args=(mistakes, outcomes, importance), jac=True, method="L-BFGS-B", bounds=bounds)
    intercepts, _, weights = np.split(best.x, _SECTIONS)
    return JuryModel(
        intercepts=dict(zip(PARTS, intercepts.round(DECIMALS).tolist(), strict=True)),
        weights=dict(zip(MISTAKES, (weights / SPREAD).round(DECIMALS).tolist(), strict=True)),
    )


def _loss(values: Floats, mistakes: Floats, outcomes: Floats, importance: Floats) -> tuple[float, Floats]:
    """The negative log likelihood plus a ridge penalty on the weights, and its gradient."""
    intercepts, shifts, weights = np.split(values, _SECTIONS)
    jury_log_odds = intercepts - (mistakes * weights) @ _IN_PART
    log_odds = jury_log_odds[:, None] + np.append(0, shifts)[:, None]  # shape (takes, verdicts, parts)
    log_pass = np.minimum(log_expit(log_odds).sum(axis=2), _MAX_LOG_PASS)
    fail = -np.expm1(log_pass)
    log_likelihood = (importance * (outcomes * log_pass + (1 - outcomes) * np.log(fail))).sum()
    penalty = weights @ weights / 2

    # The chain rule: each `by_x` is the derivative of the loss by x.
    by_log_pass = importance * ((1 - outcomes) * (1 - fail) / fail - outcomes)
    by_log_odds = by_log_pass[..., None] * expit(-log_odds)
    by_intercepts = by_log_odds.sum(axis=(0, 1))
    by_shifts = by_log_odds.sum(axis=(0, 2))[1:]
    by_weights = weights - ((by_log_odds.sum(axis=1) @ _IN_PART.T) * mistakes).sum(axis=0)
    return penalty - log_likelihood, np.concatenate([by_intercepts, by_shifts, by_weights])


def _outcomes(takes: Sequence[Graded]) -> tuple[Floats, Floats]:
    """How far each take passed each verdict, from 0 to 1, and how much that counts for.

    Both have shape (takes, verdicts). The first verdict is the jury's, and the others are the grade steps.
    """
    passed = np.array([take.passed for take in takes])
    real = np.array([not take.planted for take in takes])
    if passed[real].all() or not passed.any():
        raise InputError("Nothing can be fitted or checked when all the passes, or all the fails, are of one melody.")
    outcomes, importance = np.zeros((2, len(takes), 1 + GRADE_STEPS))
    pass_rate = passed[real].mean()
    outcomes[:, 0] = passed
    importance[:, 0] = EVEN_ODDS / np.where(passed, pass_rate, 1 - pass_rate)
    importance[~real, 0] = PLANTED_WEIGHT * EVEN_ODDS * real.sum() / max((~real).sum(), 1)

    has_grade = np.array([take.grade is not None for take in takes])
    grades = np.array([take.grade for take in takes if take.grade is not None])
    if len(set(grades)) > 1:
        steps_reached = GRADE_STEPS * (grades - grades.min()) / np.ptp(grades)
        outcomes[has_grade, 1:] = np.clip(steps_reached[:, None] - np.arange(GRADE_STEPS), 0, 1)
        importance[has_grade, 1:] = GRADE_WEIGHT
    return outcomes, importance


def held_out_scores(takes: Sequence[Graded], teaching: Sequence[Graded]) -> Floats:
    """Each take's `overall` under a model fitted on the `teaching` takes of other melodies, shape (takes,)."""
    melodies = dict.fromkeys(take.melody for take in teaching)
    fold_of = {melody: index % MOST_FOLDS for index, melody in enumerate(melodies)}
    model_without = {
        fold: fit_model([take for take in teaching if fold_of[take.melody] != fold])
        for fold in sorted(set(fold_of.values()))
    }
    parts_by_take = (part_scores(take.mistakes, model_without[fold_of[take.melody]]) for take in takes)
    return np.array([math.prod(parts.values()) for parts in parts_by_take])


def agreement(scores: Floats, takes: Sequence[Graded], threshold: float = EVEN_ODDS) -> Agreement:
    """`scores` has one value for each take. There must be both passes and fails.

    Of these four pairs of a pass and a fail, three are in the right order, and one fail is over the threshold:

    >>> takes = [Graded({}, passed, grade=None, melody="lick") for passed in (True, True, False, False)]
    >>> agreement(np.array([0.9, 0.6, 0.7, 0.1]), takes)
    Agreement(auc=0.75, balanced_accuracy=0.75, spearman=None)
    """
    passed = np.array([take.passed for take in takes])
    mean_rank_among_passes = (passed.sum() + 1) / 2
    mean_fails_outscored = rankdata(scores)[passed].mean() - mean_rank_among_passes
    auc = mean_fails_outscored / (~passed).sum()
    balanced = (np.mean(scores[passed] >= threshold) + np.mean(scores[~passed] < threshold)) / 2

    graded = [(score, take.grade) for score, take in zip(scores, takes, strict=True) if take.grade is not None]
    both_vary = len({score for score, _ in graded}) > 1 and len({grade for _, grade in graded}) > 1
    spearman = float(np.corrcoef(rankdata(graded, axis=0).T)[0, 1]) if both_vary else None
    return Agreement(float(auc), float(balanced), spearman)
