"""An adaptive test on a calibrated bank: what the scores so far say of a singer, and which melody would say most.

That is the one least likely to end at 0 or 1. So the test saves trials only as far as the bank has melodies that are
too easy or too hard for the singer.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.notes import Floats
from sungrecall.analysis.model.censoring import information, log_likelihood
from sungrecall.trial.versions import UNRECORDED

GRID = np.linspace(-8, 8, 1601)
"""The abilities that are weighed, in standard deviations of the pilot's."""
SHORTLIST = 3
"""The melody is drawn from this many of the best, so that not everyone begins with the same ones."""
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True)
class ItemParameters:
    """One melody's row of items.csv."""

    difficulty: float
    difficulty_se: float
    trial_sd: float
    ability_mean: float
    ability_sd: float
    first_attempt_shift: float = 0
    """Below 0 if the pilot's people had further attempts and learnt, which this test's people don't."""
    judging: str = UNRECORDED
    """That of the scores on which it was fitted. It is empty if they were another program's."""


@dataclass(frozen=True)
class Ability:
    value: float
    se: float


@dataclass(frozen=True, eq=False)
class Bank:
    items: list[ItemParameters]

    def ability(self, scores: Iterable[tuple[int, float]]) -> Ability:
        """The posterior mean and standard deviation, from pairs of a melody's place in the bank and its score.

        The prior is the pilot's spread of abilities.
        """
        abilities = self.items[0].ability_mean + self.items[0].ability_sd * GRID
        log_weights = -(GRID**2) / 2
        for place, score in scores:
            log_weights += log_likelihood(score, abilities - self._difficulties[place], self._spreads[place])
        weights = np.exp(log_weights - log_weights.max())
        mean = float(np.average(abilities, weights=weights))
        return Ability(mean, float(np.sqrt(np.average((abilities - mean) ** 2, weights=weights))))

    def shortlist(self, ability: Ability, used: Collection[int]) -> list[int]:
        """The unused melodies that are expected to tell most, over the abilities that the singer may well have."""
        latent = (ability.value + ability.se * _NODES)[:, None] - self._difficulties
        expected = _NODE_WEIGHTS @ information(latent, self._spreads)
        best_first = np.argsort(-expected, kind="stable")[: len(used) + SHORTLIST].tolist()
        return [place for place in best_first if place not in used][:SHORTLIST]

    def fewest_trials(self, standard_error: float) -> float:
        """If no score ever came near the floor or the ceiling."""
        return float(self._spreads.min() ** 2 * (standard_error**-2 - self.items[0].ability_sd ** -2))

    @cached_property
    def _difficulties(self) -> Floats:
        return np.array([item.difficulty - item.first_attempt_shift for item in self.items])

    @cached_property
    def _spreads(self) -> Floats:
        """A melody whose difficulty is unsure gives a noisier reading."""
        return np.array([np.hypot(item.trial_sd, item.difficulty_se) for item in self.items])
