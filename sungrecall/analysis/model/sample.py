"""The trials that go into a model, as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scoring.notes import Floats, Indices

PARTICIPANT, MELODY = "participant", "melody"
PLURALS = {PARTICIPANT: "participants", MELODY: "melodies"}
CONDITION, KIND, ATTEMPT, VISIT = "condition", "kind", "attempt", "visit"
IN_TIME = (ATTEMPT, VISIT)
"""The factors whose levels have an order."""


@dataclass(frozen=True, eq=False)
class Factor:
    """Puts each trial in one of several levels, as its participant or its condition does."""

    levels: list[str]
    codes: Indices
    """Each trial's place in `levels`."""

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Factor":
        """With the levels in the order in which they first come."""
        places: dict[str, int] = {}
        codes = [places.setdefault(label, len(places)) for label in labels]
        return cls(list(places), np.array(codes, dtype=np.intp))

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self))

    @cached_property
    def first_trials(self) -> Indices:
        return np.unique(self.codes, return_index=True)[1]

    def means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values, len(self)) / self.counts)

    def decides(self, values: Floats | Indices) -> bool:
        """Whether the values are the same for all the trials of a level."""
        return bool(np.array_equal(values[self.first_trials][self.codes], values))

    def cells(self, other: "Factor") -> Indices:
        """A number for each trial, from 0, that it shares with the trials that are alike in both factors."""
        return np.unique(self.codes * len(other) + other.codes, return_inverse=True)[1]

    def breadths(self, other: "Factor") -> Indices:
        """For each level, how many of the other factor's levels it meets."""
        met = np.unique(self.codes * len(other) + other.codes)
        return np.bincount(met // len(other), minlength=len(self))


@dataclass(frozen=True, eq=False)
class Sample:
    scores: Floats
    people: Factor
    melodies: Factor | None = None
    features: dict[str, Floats] = field(default_factory=dict)
    factors: dict[str, Factor] = field(default_factory=dict)
    """Any of `CONDITION`, `KIND`, `VISIT` and `ATTEMPT`."""
    bounded: bool = False
    """Whether 0 and 1 are a floor and a ceiling."""
    adaptive: bool = False
    """Whether it is known that people's scores decided which melodies they got."""

    @property
    def sides(self) -> dict[str, Factor]:
        """What the trials are a sample of."""
        return {PARTICIPANT: self.people} | ({MELODY: self.melodies} if self.melodies else {})
