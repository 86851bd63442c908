"""The labels of conditions, attempts and visits, as factors whose levels are in the right order."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from scoring.errors import InputError
from sungrecall.analysis.model.fixed_effects import FEWEST_IN_A_LEVEL
from sungrecall.analysis.model.sample import Factor
from sungrecall.analysis.time_labels import numbers_or_times, places_in_time, unknown_order
from sungrecall.messages import first_few

MOST_LEVELS = 12
"""Of conditions. Later attempts and visits than this are pooled."""
HIGHEST_COUNT = 1000
"""A larger number names a session, and does not count them."""


def by_name(labels: list[str]) -> Factor:
    """So that the order of the rows never turns a difference round."""
    found = Factor.of(labels)
    return _ordered(found, numbers_or_times(found.levels) or found.levels)


def in_time(name: str, labels: list[str], people: Factor, order: Sequence[str], *, are_timed: bool) -> Factor:
    """Labels that people share, such as 1 and 2 or "pre" and "post", are kept. Each person's own dates are counted.

    If the trials `are_timed`, they are in order of time, which settles what the labels don't.
    """
    found = Factor.of(labels)
    if people.decides(found.codes):  # it only names the person's session, and says nothing of learning
        return Factor(found.levels[:1], np.zeros_like(found.codes))
    values = places_in_time(found, people, order)
    if values is None and not are_timed:
        raise unknown_order(name, found.levels)
    are_counts = values is not None and max(values) <= HIGHEST_COUNT
    are_own_names = values is not None and len(set(values)) < len(values) and not numbers_or_times(found.levels)
    if (are_own_names or not are_counts) and len(found) > people.breadths(found).max():
        found = _counted(found, people, values)
    else:
        found = _ordered(found, values or _turns(name, found, people))
    return _with_thin_levels_pooled(found, people)


def _ordered(factor: Factor, keys: list[float] | list[str]) -> Factor:
    """Labels with one key, such as 1 and 1.0, become one level."""
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return Factor([factor.levels[first] for first in firsts], places[factor.codes])


def _sequences(factor: Factor, people: Factor) -> list[list[int]]:
    """For each person, their levels in the order in which they first come."""
    met: dict[int, dict[int, None]] = defaultdict(dict)
    for person, level in zip(people.codes.tolist(), factor.codes.tolist(), strict=True):
        met[person][level] = None
    return [list(met[person]) for person in range(len(people))]


def _turns(name: str, factor: Factor, people: Factor) -> list[float]:
    """Each word's place in the one order that everyone's trials agree with."""
    sorter = TopologicalSorter[int](dict.fromkeys(range(len(factor)), ()))
    for sequence in _sequences(factor, people):
        for earlier, later in pairwise(sequence):
            sorter.add(later, earlier)
    try:
        return list(map(float, np.argsort(list(sorter.static_order()))))
    except CycleError:
        raise InputError(
            f"The {name}s {first_few(factor.levels, MOST_LEVELS)} come in different orders for different people. "
            "Number them. If they are conditions, rename the column."
        ) from None


def _counted(factor: Factor, people: Factor, values: list[float] | None) -> Factor:
    turns = [
        {level: turn for turn, level in enumerate(sorted(own, key=values.__getitem__) if values else own)}
        for own in _sequences(factor, people)
    ]
    codes = np.array([turns[person][level] for person, level in zip(people.codes, factor.codes, strict=True)])
    return Factor([str(turn + 1) for turn in range(codes.max() + 1)], codes)


def _with_thin_levels_pooled(factor: Factor, people: Factor) -> Factor:
    """A level that only one person reached joins the next. The last joins the one before."""
    starts, gathered = [0], 0
    for level, breadth in enumerate(factor.breadths(people).tolist()):
        if gathered >= FEWEST_IN_A_LEVEL and len(starts) < MOST_LEVELS:
            starts, gathered = [*starts, level], 0
        gathered += breadth
    if len(starts) > 2 and len(np.unique(people.codes[factor.codes >= starts[-1]])) < FEWEST_IN_A_LEVEL:
        starts.pop()

    def label(start: int, stop: int) -> str:
        first, last = factor.levels[start], factor.levels[stop - 1]
        return first if first == last else f"{first}+" if stop == len(factor) else f"{first} to {last}"

    levels = [label(start, stop) for start, stop in pairwise([*starts, len(factor)])]
    return Factor(levels, np.searchsorted(starts, factor.codes, side="right") - 1)
