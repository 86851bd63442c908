"""What a table must hold before any number is worth giving."""

import numpy as np

from scoring.errors import InputError
from sungrecall.analysis.model.assignment import linked_groups
from sungrecall.analysis.model.censoring import sides
from sungrecall.analysis.model.mixed_model import CannotModel
from sungrecall.analysis.model.sample import Factor, Sample
from sungrecall.messages import first_few

FEWEST_PEOPLE = 5
"""With fewer, their spread is so unsure that 95% intervals miss far more often than one time in twenty."""
FEWEST_SPARE_TRIALS = 10
"""Beyond one for each effect that is estimated. The noise of a trial is known from these alone."""
MOST_OF_BOTH = 5000
"""The smaller side needs a dense matrix, which then takes 200 MB, and seconds for each step."""
GROUPS_NAMED = 3


def check_size(sample: Sample) -> None:
    if sample.melodies and min(len(sample.people), len(sample.melodies)) > MOST_OF_BOTH:
        raise InputError(f"There are over {MOST_OF_BOTH:,} of both people and melodies, which is the limit.")


def check_enough(sample: Sample) -> None:
    people, melodies, trials = sample.people, sample.melodies, len(sample.scores)
    if len(people) < FEWEST_PEOPLE:
        raise CannotModel(
            f"Abilities need at least {FEWEST_PEOPLE} participants with a usable trial, and there are {len(people)}."
        )
    if np.ptp(sample.scores) == 0:
        raise CannotModel(f"Every score is {sample.scores[0]:g}, so nothing tells people or melodies apart.")
    if people.counts.max() == 1:
        raise CannotModel("Each participant has one trial, so their ability can't be told from that trial's luck.")
    if melodies:
        _check_crossed(people, melodies)
    effects = len(people) + (len(melodies) - 1 if melodies else 0) + len(sample.features)
    if trials < effects + FEWEST_SPARE_TRIALS:
        raise CannotModel(
            f"{trials} trials are too few: these participants and melodies need {effects + FEWEST_SPARE_TRIALS}."
        )
    if sample.bounded and (between := int((sides(sample.scores) == 0).sum())) < FEWEST_SPARE_TRIALS:
        raise CannotModel(
            f"Only {between} of the {trials} scores lie between 0 and 1. The melodies were too easy or too hard to "
            "measure these people."
        )


def _check_crossed(people: Factor, melodies: Factor) -> None:
    apart = "so ability can't be separated from difficulty"
    if_random = "If the melodies were given out at random, --item none counts their differences as noise."
    if melodies.breadths(people).max() == 1:
        raise CannotModel(f"No melody was sung by more than one participant, {apart}. {if_random}")
    if people.breadths(melodies).max() == 1:
        raise CannotModel(f"No participant sang more than one melody, {apart}.")
    groups = linked_groups(people, melodies)
    if (count := len(np.unique(groups))) > 1:
        examples = [people.levels[people.codes[trial]] for trial in np.unique(groups, return_index=True)[1]]
        raise CannotModel(
            f"The participants fall into {count} groups that have no melody in common (those of "
            f"{first_few(examples, GROUPS_NAMED)}), {apart}. Analyse each group by itself, or give some melodies to "
            f"all. {if_random}"
        )
