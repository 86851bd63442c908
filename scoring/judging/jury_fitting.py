"""Fit `overall` to graded takes, and measure it on melodies that the fit has not seen. Nothing here is random."""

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
MOST_FOLDS = 25
GRADE_STEPS = 3
GRADE_WEIGHT = 0.5
LEAST_WEIGHT = 0.5
"""So that every mistake lowers `overall`, even one that these graders never met."""
SPREAD = 0.12
"""About what each mistake's standard deviation is in real takes: the unit in which weights are shrunk."""

_IN_PART = np.array([[mistake in mistakes for mistakes in PARTS.values()] for mistake in MISTAKES], dtype=float)


@dataclass(frozen=True)
class Graded:
    mistakes: dict[str, float]
    passed: bool
    grade: float | None
    """On any scale on which higher is better."""
    melody: Hashable


@dataclass(frozen=True)
class Agreement:
    auc: float
    balanced_accuracy: float
    spearman: float | None


def fit_model(takes: Sequence[Graded]) -> JuryModel:
    """Maximum likelihood, with passes and fails weighted equally, so that 0.5 is the even-handed threshold.

    Grades help to rank: reaching each third of their range is a verdict of its own, with every intercept shifted.
    """
    mistakes = np.array([[take.mistakes[name] for name in MISTAKES] for take in takes]) / SPREAD
    outcomes, counts = _outcomes(takes)
    sections = [len(PARTS), len(PARTS) + GRADE_STEPS]

    def loss(values: Floats) -> tuple[float, Floats]:
        intercepts, shifts, weights = np.split(values, sections)
        odds = (intercepts - (mistakes * weights) @ _IN_PART)[:, None] + np.append(0, shifts)[:, None]
        log_pass = np.minimum(log_expit(odds).sum(axis=2), -1e-12)
        fail = -np.expm1(log_pass)
        pull = (counts * ((1 - outcomes) * (1 - fail) / fail - outcomes))[..., None] * expit(-odds)
        misfit = -(counts * (outcomes * log_pass + (1 - outcomes) * np.log(fail))).sum()
        by_weight = weights - ((pull.sum(axis=1) @ _IN_PART.T) * mistakes).sum(axis=0)
        return misfit + weights @ weights / 2, np.concatenate([pull.sum((0, 1)), pull.sum((0, 2))[1:], by_weight])

    start = np.repeat([4.0, 0, 1], [len(PARTS), GRADE_STEPS, len(MISTAKES)])
    bounds = [(0, 12)] * len(PARTS) + [(-12, 12)] * GRADE_STEPS + [(LEAST_WEIGHT * SPREAD, 100)] * len(MISTAKES)
    intercepts, _, weights = np.split(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x, sections)
    return JuryModel(
        intercepts=dict(zip(PARTS, intercepts.round(2).tolist(), strict=True)),
        weights=dict(zip(MISTAKES, (weights / SPREAD).round(2).tolist(), strict=True)),
    )


def _outcomes(takes: Sequence[Graded]) -> tuple[Floats, Floats]:
    """For each take and verdict, the share that passed and the weight that it carries."""
    passed = np.array([take.passed for take in takes])
    if passed.all() or not passed.any():
        raise InputError("Nothing can be fitted or checked when all the passes, or all the fails, are of one melody.")
    outcomes, counts = np.zeros((2, len(takes), 1 + GRADE_STEPS))
    outcomes[:, 0], counts[:, 0] = passed, 0.5 / np.where(passed, passed.mean(), 1 - passed.mean())
    graded = np.array([take.grade is not None for take in takes])
    grades = np.array([take.grade for take in takes if take.grade is not None])
    if len(set(grades)) > 1:
        steps = GRADE_STEPS * (grades - grades.min()) / np.ptp(grades)
        outcomes[graded, 1:], counts[graded, 1:] = np.clip(steps[:, None] - np.arange(GRADE_STEPS), 0, 1), GRADE_WEIGHT
    return outcomes, counts


def held_out_scores(takes: Sequence[Graded]) -> Floats:
    """Each take's `overall` under a model fitted without its melody."""
    folds = {melody: index % MOST_FOLDS for index, melody in enumerate(dict.fromkeys(take.melody for take in takes))}
    models = {
        fold: fit_model([take for take in takes if folds[take.melody] != fold]) for fold in sorted(set(folds.values()))
    }
    return np.array([math.prod(part_scores(take.mistakes, models[folds[take.melody]]).values()) for take in takes])


def agreement(scores: Floats, takes: Sequence[Graded], threshold: float = 0.5) -> Agreement:
    passed = np.array([take.passed for take in takes])
    auc = (rankdata(scores)[passed].mean() - (passed.sum() + 1) / 2) / (~passed).sum()
    balanced = (np.mean(scores[passed] >= threshold) + np.mean(scores[~passed] < threshold)) / 2
    pairs = [(score, take.grade) for score, take in zip(scores, takes, strict=True) if take.grade is not None]
    varied = len({score for score, _ in pairs}) > 1 and len({grade for _, grade in pairs}) > 1
    spearman = float(np.corrcoef(rankdata(pairs, axis=0).T)[0, 1]) if varied else None
    return Agreement(float(auc), float(balanced), spearman)
