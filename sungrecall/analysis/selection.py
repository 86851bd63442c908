"""Which trials count, why the others don't, and the arrays that the model is fitted to."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from scoring.errors import InputError
from scoring.notes import Indices
from sungrecall.analysis.columns import Choices
from sungrecall.analysis.model.assignment import linked_groups
from sungrecall.analysis.model.censoring import CEILING, FLOOR
from sungrecall.analysis.model.enough import FEWEST_PEOPLE
from sungrecall.analysis.model.fixed_effects import FEWEST_IN_A_LEVEL
from sungrecall.analysis.model.sample import ATTEMPT, CONDITION, KIND, VISIT, Factor, Sample
from sungrecall.analysis.table import Table, Trial
from sungrecall.flags import technical_faults
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.values import parse_number
from sungrecall.messages import first_few

PRACTICE, USUAL_KIND = "practice", "recall"
NO_CONDITION = "(none)"
MOST_LEVELS = 12
"""Of conditions. Later attempts and visits than this are pooled."""
MAIN_GROUP = 0.8
"""The share of the trials that must be linked by common melodies, for the rest to be left out as strays."""
BLOCKS_NAMED = 12
Rule = tuple[str, Callable[[Trial], bool]]


@dataclass(frozen=True, eq=False)
class Selection:
    kept: list[Trial]
    """In order of time, where the table gives it."""
    left_out: dict[str, int]
    """By reason, which follows a count as in "3 with no singing". A trial has only the first reason that applies."""
    cautions: list[str]


def select(table: Table, choices: Choices) -> Selection:
    kept, left_out = table.trials, {}

    def leave_out(*rules: Rule) -> None:
        nonlocal kept
        for reason, applies in rules:
            staying = [trial for trial in kept if not applies(trial)]
            if len(staying) < len(kept):
                left_out[reason] = len(kept) - len(staying)
            kept = staying

    blocks = {name.casefold() for name in choices.blocks}
    _check_blocks(choices.blocks, kept)

    def is_chosen(trial: Trial) -> bool:
        return trial.block.casefold() in blocks or trial.kind in blocks

    leave_out(
        ("for practice", lambda trial: trial.kind == PRACTICE and not is_chosen(trial)),
        ("marked as spoiled", lambda trial: trial.spoiled),
        ("that could not be scored", lambda trial: trial.failed),
        ("with a technical fault", lambda trial: bool(technical_faults(trial.flags))),
    )
    cautions = []
    kinds = Counter(trial.kind for trial in kept if trial.score is not None)
    is_lessons = len({trial.participant for trial in kept}) < FEWEST_PEOPLE  # no model will pool them
    if blocks:
        leave_out(("in other blocks", lambda trial: not is_chosen(trial)))
    elif len(kinds) > 1 and not is_lessons:
        main_kind = USUAL_KIND if USUAL_KIND in kinds else kinds.most_common(1)[0][0]
        leave_out(*(_of_kind(kind) for kind in kinds if kind != main_kind))
        cautions.append(
            f"The table has trials of {len(kinds)} kinds ({', '.join(kind or 'unknown' for kind in kinds)}), and only "
            f"the {main_kind or 'unknown'} trials are analysed. Choose others with --blocks."
        )
    leave_out(("with no singing", lambda trial: "no_singing" in trial.flags))
    leave_out(*_missing_values(table, kept))
    if not kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise InputError(f"No trial of {table.name} can be used: {reasons}.")
    strays = set() if is_lessons else _strays(kept)
    leave_out(("with no melody in common with the rest", lambda trial: trial.participant in strays))
    if all(trial.started for trial in kept):
        kept = sorted(kept, key=lambda trial: trial.started.timestamp() if trial.started else 0)
    return Selection(kept, left_out, cautions)


def as_sample(table: Table, trials: list[Trial], choices: Choices) -> tuple[Sample, list[str]]:
    """With cautions on what could not go into it."""
    scores = np.array([trial.score for trial in trials], dtype=float)
    people = Factor.of(trial.participant for trial in trials)
    factors = {
        CONDITION: _sorted_factor([trial.condition or NO_CONDITION for trial in trials]),
        KIND: _sorted_factor([trial.kind for trial in trials]),
        VISIT: _in_time([trial.visit for trial in trials], people),
        ATTEMPT: _in_time([trial.attempt for trial in trials], people),
    }
    cautions = [
        f"The {name}s are not compared, as there are {len(factor)} of them and the limit is {MOST_LEVELS}."
        for name, factor in factors.items()
        if len(factor) > MOST_LEVELS
    ]
    features = np.array([trial.features for trial in trials], dtype=float)
    sample = Sample(
        scores,
        people,
        Factor.of(trial.item for trial in trials) if trials[0].item else None,
        dict(zip(table.columns.features, features.T, strict=True)),
        {name: factor for name, factor in factors.items() if 1 < len(factor) <= MOST_LEVELS},
        bounded=choices.measure is None and scores.min() >= FLOOR and scores.max() <= CEILING,
        adaptive=any(trial.adaptive for trial in trials),
    )
    return sample, cautions


def _check_blocks(wanted: tuple[str, ...], trials: list[Trial]) -> None:
    present = sorted({name for trial in trials for name in (trial.block, trial.kind)} - {""})
    for name in wanted:
        if name.casefold() not in map(str.casefold, present):
            known = f"It has {first_few(present, BLOCKS_NAMED)}." if present else "It has no blocks."
            raise InputError(f"The table has no block called '{excerpt(name)}'. {known}")


def _of_kind(kind: str) -> Rule:
    return f"of another kind ({kind or 'unknown'})", lambda trial: trial.kind == kind


def _missing_values(table: Table, trials: list[Trial]) -> Iterator[Rule]:
    """A column that is empty throughout is taken as absent, unless it is the measure or a feature."""
    yield f"with no {table.columns.measure}", lambda trial: trial.score is None
    yield "with no participant", lambda trial: not trial.participant
    yield "lacking a feature", lambda trial: None in trial.features
    if any(trial.item for trial in trials):
        yield "with no melody", lambda trial: not trial.item
    if any(trial.attempt for trial in trials):
        yield "with no attempt number", lambda trial: not trial.attempt
    if any(trial.visit for trial in trials):
        yield "with no session", lambda trial: not trial.visit


def _strays(trials: list[Trial]) -> set[str]:
    """The few people whose melodies nobody in the main body of the study sang."""
    people = Factor.of(trial.participant for trial in trials)
    groups = linked_groups(people, Factor.of(trial.item for trial in trials))
    in_main = groups == np.bincount(groups).argmax()
    main_people = len(np.unique(people.codes[in_main]))
    if in_main.mean() < MAIN_GROUP or main_people < MAIN_GROUP * len(people):
        return set()
    return {people.levels[code] for code in people.codes[~in_main]}


def _sorted_factor(labels: list[str]) -> Factor:
    """In order of name, so that the order of the rows never turns a difference round."""
    levels, codes = np.unique(labels, return_inverse=True)
    return Factor(levels.tolist(), codes)


def _in_time(labels: list[str], people: Factor) -> Factor:
    """Numbers are in their own order, and words such as "before" and "after" in that of the trials."""
    found = Factor.of(labels)
    try:
        numbers = [parse_number(label) for label in found.levels]
    except ValueError:
        levels, codes = found.levels, found.codes
    else:
        values, places = np.unique(numbers, return_inverse=True)
        levels, codes = [f"{value:g}" for value in values], places[found.codes]
    if people.decides(codes):  # it only names the person's session, and says nothing of learning
        return Factor(levels[:1], np.zeros_like(codes))
    return _with_last_pooled(levels, codes, people)


def _with_last_pooled(levels: list[str], codes: Indices, people: Factor) -> Factor:
    """The late levels, which few people reached, become one."""
    enough = Factor(levels, codes).breadths(people) >= FEWEST_IN_A_LEVEL
    count = min(MOST_LEVELS, len(levels) if enough.all() else max(2, int(enough.argmin())))
    if count >= len(levels):
        return Factor(levels, codes)
    return Factor([*levels[: count - 1], f"{levels[count - 1]}+"], np.minimum(codes, count - 1))
