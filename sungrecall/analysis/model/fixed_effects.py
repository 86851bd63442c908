"""The fixed part of the model: which columns it has, and what they are for a given person, melody or condition."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
from scipy import sparse

from scoring.notes import Floats
from sungrecall.analysis.model.censoring import sides
from sungrecall.analysis.model.mixed_model import CannotModel
from sungrecall.analysis.model.sample import CONDITION, IN_TIME, PLURALS, Factor, Sample

INTERCEPT = "intercept"
ALIASED = 1e-9
"""A column adds nothing if the others explain all but this share of it."""
FEWEST_IN_A_LEVEL = 2
"""People, and melodies, without which a level's effect can't be told from theirs."""
SPARE_LEVELS = 2
"""People, and melodies, that must be left to estimate their spread once their own features are fitted."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """A number for each trial, or else 1 for the trials that are in all of `levels` and 0 for the others."""

    name: str
    levels: tuple[tuple[str, int], ...] = ()
    values: Floats | None = None
    centre: float = 0
    unit: float = 1
    """`values` is (feature - centre) / unit, which keeps the equations well conditioned."""
    pattern_of: str | None = None
    """For a column from `assignment.py`, whether it is a participant's or a melody's."""


@dataclass(frozen=True, eq=False)
class FixedEffects:
    sample: Sample
    columns: list[Predictor]
    cautions: list[str]

    @cached_property
    def factors(self) -> dict[str, Factor]:
        """Those that are in the model."""
        return {name: self.sample.factors[name] for column in self.columns for name, _ in column.levels}

    def interacts(self, first: str, second: str) -> bool:
        return any([name for name, _ in column.levels] == [first, second] for column in self.columns)

    def matrix(self) -> sparse.csr_array:
        return _matrix(self.sample, self.columns).tocsr()

    def row_at(self, chosen: Mapping[str, int]) -> Floats:
        """For the chosen levels, and the study's own mix of everything else."""

        def value(column: Predictor) -> float:
            if column.values is not None:
                return float(self._weights @ column.values)
            if any(chosen.get(name, level) != level for name, level in column.levels):
                return 0
            return self._share(tuple(pair for pair in column.levels if pair[0] not in chosen))

        return np.array([value(column) for column in self.columns])

    def rows_of(self, side: Factor) -> Floats:
        """For each person or melody: its own value of whatever never changes for it, and else the study's mix."""
        own = {name: each.codes[side.first_trials] for name, each in self.factors.items() if side.decides(each.codes)}
        mixes, mix_of_level = np.unique(np.column_stack([np.zeros(len(side), int), *own.values()]), False, True, axis=0)
        rows = np.array([self.row_at(dict(zip(own, mix[1:], strict=True))) for mix in mixes])[mix_of_level.ravel()]
        for place, column in enumerate(self.columns):
            if column.values is not None and side.decides(column.values):
                rows[:, place] = column.values[side.first_trials]
        return np.asarray(rows)

    def in_own_units(self) -> Floats:
        """The matrix that turns the fitted effects into those of the features as they were given."""
        units = np.array([column.unit for column in self.columns])
        change = np.diag(1 / units)
        change[0] -= [column.centre for column in self.columns] / units
        return change

    @cached_property
    def _weights(self) -> Floats:
        """Of the trials in the study's mix, in which each melody counts once, however often it was sung."""
        melodies = self.sample.melodies
        weights = 1 / melodies.counts[melodies.codes] if melodies else np.ones(len(self.sample.scores))
        return np.asarray(weights / weights.sum())

    @cached_property
    def _shares(self) -> dict[tuple[tuple[str, int], ...], float]:
        return {}

    def _share(self, levels: tuple[tuple[str, int], ...]) -> float:
        if levels not in self._shares:
            self._shares[levels] = float(self._weights @ _values(self.sample, Predictor("", levels)))
        return self._shares[levels]


def choose_fixed_effects(sample: Sample) -> FixedEffects:
    """A feature was asked for, so one that can't be fitted is an error. A factor that can't be is only left out."""
    columns, cautions = [Predictor(INTERCEPT)], []
    for name, values in sample.features.items():
        if np.ptp(values) == 0:
            raise CannotModel(f"The feature {name} is {values[0]:g} in every trial, so it can explain nothing.")
        feature = standardised(name, values)
        if problem := why_not(sample, columns, [feature]):
            raise CannotModel(f"The feature {name} can't be fitted: {problem}. Leave it out of the features.")
        columns.append(feature)

    fitted = []
    for name in sample.factors:
        added = _factor_columns(sample, name)
        if problem := _thin_level(sample, name) or why_not(sample, columns, added):
            cautions.append(
                f"The {name}s are not compared, as {problem}. The other estimates don't allow for their effect."
            )
        else:
            columns += added
            fitted.append(name)
    for name in IN_TIME:
        if CONDITION in fitted and name in fitted and _every_cell_is_filled(sample, name):
            added = _factor_columns(sample, CONDITION, name)
            columns += [] if why_not(sample, columns, added) else added
    return FixedEffects(sample, columns, cautions)


def standardised(name: str, values: Floats) -> Predictor:
    centre, unit = float(values.mean()), float(values.std())
    return Predictor(name, values=(values - centre) / unit, centre=centre, unit=unit)


def why_not(sample: Sample, columns: list[Predictor], added: list[Predictor]) -> str | None:
    """The reason, if there is one, why those columns can't join these."""
    matrix = _matrix(sample, columns + added)
    crossed = (matrix.T @ matrix).toarray()
    scale = np.sqrt(np.diag(crossed))
    if np.linalg.eigvalsh(crossed / np.outer(scale, scale))[0] < ALIASED:
        others = dict.fromkeys(column.levels[0][0] if column.levels else column.name for column in columns[1:])
        return f"the same differences are already those of {' and '.join(others)}"
    for name, side in sample.sides.items():
        is_own = [side.decides(values) for values in map(partial(_values, sample), columns + added)]
        if any(is_own[len(columns) :]) and sum(is_own) + SPARE_LEVELS > len(side):
            return f"there are too few {PLURALS[name]} ({len(side)})"
    return None


def _matrix(sample: Sample, columns: list[Predictor]) -> sparse.csc_array:
    """The columns of factors are nearly all zeros."""
    trials, values = [], []
    for column in columns:
        whole = _values(sample, column)
        trials.append(np.flatnonzero(whole))
        values.append(whole[trials[-1]])
    starts = np.cumsum([0, *map(len, trials)])
    return sparse.csc_array(
        (np.concatenate(values), np.concatenate(trials), starts), (len(sample.scores), len(columns))
    )


def _values(sample: Sample, column: Predictor) -> Floats:
    values = np.ones(len(sample.scores)) if column.values is None else column.values
    for name, level in column.levels:
        values = values * (sample.factors[name].codes == level)
    return values


def _factor_columns(sample: Sample, *names: str) -> list[Predictor]:
    """One for each level but the first, named as in `condition=b`, or for each combination of such levels."""
    choices = [[(name, level) for level in range(1, len(sample.factors[name]))] for name in names]
    return [
        Predictor(":".join(f"{name}={sample.factors[name].levels[level]}" for name, level in levels), levels)
        for levels in product(*choices)
    ]


def _thin_level(sample: Sample, name: str) -> str | None:
    factor = sample.factors[name]
    for side_name, side in sample.sides.items():
        breadths = factor.breadths(side)
        if breadths.min() < FEWEST_IN_A_LEVEL:
            return f"{name} {factor.levels[breadths.argmin()]} has only one {side_name}"
    return None


def _every_cell_is_filled(sample: Sample, name: str) -> bool:
    conditions, times = sample.factors[CONDITION], sample.factors[name]
    cells = Factor([""] * len(conditions) * len(times), conditions.codes * len(times) + times.codes)
    if cells.breadths(sample.people).min() < FEWEST_IN_A_LEVEL:
        return False
    return not sample.bounded or bool(np.abs(cells.means(sides(sample.scores))).max() < 1)
