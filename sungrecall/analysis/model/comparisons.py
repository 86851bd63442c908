"""Conditions compared, and learning over attempts and visits. Each mean is for the same people and melodies."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from scoring.notes import Floats
from sungrecall.analysis.model.fixed_effects import FixedEffects
from sungrecall.analysis.model.sample import CONDITION, IN_TIME
from sungrecall.analysis.model.study_model import Interval, StudyModel

POOLED = ""
"""In the place of a condition, for a curve over all of them."""


@dataclass(frozen=True)
class Difference:
    level: str
    against: str
    value: Interval
    effect_size: Interval
    adjusted_p: float
    """By Holm's (1979) method, within its comparison."""


@dataclass(frozen=True)
class Comparison:
    factor: str
    levels: list[str]
    held_at: str
    """Such as "attempt 1", if the levels are compared only there. Otherwise it is empty."""
    means: dict[str, list[Interval]]
    """A mean for each level: under `POOLED`, and under each condition if they were allowed to learn differently."""
    differences: list[Difference]
    gains: list[Difference]
    """Between conditions, in the change from the first level to the last."""


def compare(model: StudyModel) -> list[Comparison]:
    return [_comparison(model, name) for name in model.fixed.factors]


def holm(p_values: list[float]) -> list[float]:
    """
    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return [min(1.0, p) for p in stepped[np.argsort(order)].tolist()]


def _comparison(model: StudyModel, name: str) -> Comparison:
    fixed = model.fixed
    levels = fixed.factors[name].levels
    held = _held(fixed, name)
    interval = model.interval_for_unlike_groups if name == CONDITION else model.interval
    rows = {POOLED: [fixed.row_at(held | {name: level}) for level in range(len(levels))]}
    gains = {}
    if fixed.interacts(CONDITION, name):
        for place, condition in enumerate(fixed.factors[CONDITION].levels):
            rows[condition] = [fixed.row_at(held | {name: level, CONDITION: place}) for level in range(len(levels))]
            gains[condition] = rows[condition][-1] - rows[condition][0]
    pairs = [(levels[0], later) for later in levels[1:]] if name in IN_TIME else list(combinations(levels, 2))
    return Comparison(
        name,
        levels,
        "".join(f"{other} {fixed.factors[other].levels[level]}" for other, level in held.items()),
        {curve: [interval(row) for row in curve_rows] for curve, curve_rows in rows.items()},
        _differences(model, interval, dict(zip(levels, rows[POOLED], strict=True)), pairs),
        _differences(model, model.interval, gains, list(combinations(gains, 2))),
    )


def _held(fixed: FixedEffects, name: str) -> dict[str, int]:
    """If a visit has fewer attempts, the study's mix of them never occurred in it, and one level stands in."""
    if name not in IN_TIME or not set(IN_TIME) <= fixed.factors.keys():
        return {}
    [other] = set(IN_TIME) - {name}
    met = fixed.factors[other].breadths(fixed.factors[name])
    return {} if met.min() == len(fixed.factors[name]) else {other: int(met.argmax())}


def _differences(
    model: StudyModel, interval: Callable[[Floats], Interval], rows: dict[str, Floats], pairs: list[tuple[str, str]]
) -> list[Difference]:
    values = [interval(rows[second] - rows[first]) for first, second in pairs]
    adjusted = holm([value.p for value in values])
    return [
        Difference(second, first, value, model.effect_size(value), p)
        for (first, second), value, p in zip(pairs, values, adjusted, strict=True)
    ]
