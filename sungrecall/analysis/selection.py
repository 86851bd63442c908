"""Which trials count, why the others don't, and the arrays that the model is fitted to."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scoring.errors import InputError
from scoring.notes import Floats
from sungrecall.analysis.columns import Choices
from sungrecall.analysis.levels import MOST_LEVELS, by_name, in_time
from sungrecall.analysis.model.assignment import linked_groups
from sungrecall.analysis.model.censoring import CEILING, FLOOR, sides
from sungrecall.analysis.model.enough import FEWEST_PEOPLE
from sungrecall.analysis.model.sample import ATTEMPT, CONDITION, IN_TIME, KIND, VISIT, Factor, Sample
from sungrecall.analysis.progress import in_order_of_time
from sungrecall.analysis.table import Observation, Table
from sungrecall.formats.quoting import excerpt
from sungrecall.messages import first_few
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.flags import technical_faults

PRACTICE, USUAL_KIND = "practice", "recall"
WILD = 1
"""A correctness that lies this far outside 0 to 1, among ordinary ones, is a code for something else."""
MAIN_GROUP = 0.8
"""The share of the trials that must be linked by common melodies, for the rest to be left out as strays."""
BLOCKS_NAMED = 12
SHARES = {name for name, field in FIELDS.items() if field.unit in ("0 to 1", "true/false")} - {"attempted"}
"""The measures of which singing nothing, or only a little, earns less. A count of wrong notes is not one."""
FEWEST_TO_COMPARE = 3
Rule = tuple[str, Callable[[Observation], bool]]


@dataclass(frozen=True, eq=False)
class Selection:
    kept: list[Observation]
    """In order of time, where the table gives it."""
    sung: list[Observation]
    """Those, and the ones that are sound but don't suit the model. They still show a person's progress."""
    left_out: dict[str, int]
    """By reason, which follows a count as in "3 with no singing". A trial has only the first reason that applies."""
    cautions: list[str]


def select(table: Table, choices: Choices) -> Selection:
    kept, left_out = _scored_for_what_was_sung(table), {}

    def leave_out(*rules: Rule) -> None:
        nonlocal kept
        for reason, applies in rules:
            staying = [trial for trial in kept if not applies(trial)]
            if len(staying) < len(kept):
                left_out[reason] = len(kept) - len(staying)
            kept = staying

    blocks = {name.casefold() for name in choices.blocks}
    _check_blocks(choices.blocks, kept)
    _check_order(choices.order, kept)

    def is_chosen(trial: Observation) -> bool:
        return trial.block.casefold() in blocks or trial.kind in blocks

    leave_out(
        ("for practice", lambda trial: trial.kind == PRACTICE and not is_chosen(trial)),
        *map(_excluded_for, dict.fromkeys(trial.exclusion for trial in kept if trial.exclusion)),
        ("marked as spoiled", lambda trial: trial.spoiled),
        ("that could not be scored", lambda trial: trial.failed),
        ("with a technical fault", lambda trial: bool(technical_faults(trial.flags))),
    )
    cautions, sung = [], [trial for trial in kept if (is_chosen(trial) or not blocks) and _is_scored(trial)]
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
    leave_out(("with no singing", lambda trial: "no_singing" in trial.flags and trial.score is None))
    leave_out(*_missing_values(table, kept))
    if not kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise InputError(f"No trial of {table.name} can be used: {reasons}.")
    strays = set() if is_lessons else _strays(kept)
    leave_out(("with no melody in common with the rest", lambda trial: trial.participant in strays))
    return Selection(in_order_of_time(kept, choices.order), sung, left_out, cautions)


def _scored_for_what_was_sung(table: Table) -> list[Observation]:
    """Silence counts as its score. A partial recall that is shorter than its melody's median loses in proportion."""
    if table.columns.measure not in {*SHARES, "attempted"}:
        return [replace(trial, score=None) if "no_singing" in trial.flags else trial for trial in table.trials]
    by_item = defaultdict(list)
    for trial in table.trials:
        if trial.attempted and table.columns.measure in SHARES:
            by_item[trial.item].append(trial.attempted)
    if not by_item:
        return table.trials
    in_general = statistics.median(share for shares in by_item.values() for share in shares)
    usual = {item: statistics.median(shares) for item, shares in by_item.items() if len(shares) >= FEWEST_TO_COMPARE}
    return [
        replace(trial, score=trial.score * min(trial.attempted / usual.get(trial.item, in_general), 1))
        if trial.score and trial.attempted
        else trial
        for trial in table.trials
    ]


def without_stuck_levels(selection: Selection, sample: Sample) -> Selection:
    """If all of an attempt's or a condition's scores are at one bound, nothing says how far beyond it they lie."""
    is_stuck, cautions = np.zeros(len(sample.scores), dtype=bool), []
    for name, factor in sample.factors.items() if sample.bounded else ():
        for level in np.flatnonzero(np.abs(factor.means(sides(sample.scores))) == 1):
            is_stuck |= factor.codes == level
            score = sample.scores[factor.first_trials[level]]
            cautions.append(f"Every score of {name} {factor.levels[level]} is {score:g}, so it can't be modelled.")
    if is_stuck.all() or not is_stuck.any():
        return selection
    return replace(
        selection,
        kept=[trial for trial, stuck in zip(selection.kept, is_stuck, strict=True) if not stuck],
        left_out=selection.left_out | {"in a condition, attempt or visit with only 0s or only 1s": int(is_stuck.sum())},
        cautions=selection.cautions + cautions,
    )


def as_sample(table: Table, trials: list[Observation], choices: Choices) -> tuple[Sample, list[str]]:
    """With cautions on what could not go into it."""
    scores = np.array([trial.score for trial in trials], dtype=float)
    people = Factor.of(trial.participant for trial in trials)
    in_turn = partial(in_time, people=people, order=choices.order, are_timed=all(trial.started for trial in trials))
    factors = {
        CONDITION: by_name([trial.condition for trial in trials]),
        KIND: by_name([trial.kind for trial in trials]),
        VISIT: in_turn(VISIT, [trial.visit for trial in trials]),
        ATTEMPT: in_turn(ATTEMPT, [trial.attempt for trial in trials]),
    }
    cautions = [
        f"The {name}s are not compared, as there are {len(factor)} of them and the limit is {MOST_LEVELS}."
        for name, factor in factors.items()
        if len(factor) > MOST_LEVELS
    ]
    unknown = list(dict.fromkeys(trial.block for trial in trials if trial.block and not trial.kind))
    if len(unknown) > 1 and not choices.blocks and table.columns.condition != table.columns.others.get("block"):
        cautions.append(f"The blocks {first_few(unknown, BLOCKS_NAMED)} are pooled. Choose among them with --blocks.")
    outside = scores[(scores < FLOOR) | (scores > CEILING)]
    if choices.measure is None and len(outside):
        cautions.append(_about_scores_outside(outside, scores))
    features = np.array([trial.features for trial in trials], dtype=float)
    sample = Sample(
        scores,
        people,
        Factor.of(trial.item for trial in trials) if trials[0].item else None,
        dict(zip(table.columns.features, features.T, strict=True)),
        {name: factor for name, factor in factors.items() if 1 < len(factor) <= MOST_LEVELS},
        bounded=choices.measure is None and not len(outside),
        adaptive=any(trial.adaptive for trial in trials),
    )
    return sample, cautions


def _about_scores_outside(outside: Floats, scores: Floats) -> str:
    furthest = outside[np.abs(outside).argmax()]
    if FLOOR <= np.median(scores) <= CEILING and not FLOOR - WILD <= furthest <= CEILING + WILD:
        raise InputError(f"A correctness is {furthest:g}, but it runs from 0 to 1. Leave a missing value empty.")
    return f"Some scores, such as {furthest:g}, lie outside 0 to 1, so no floor or ceiling is allowed for."


def _is_scored(trial: Observation) -> bool:
    return trial.score is not None and bool(trial.participant)


def _check_blocks(wanted: tuple[str, ...], trials: list[Observation]) -> None:
    present = sorted({name for trial in trials for name in (trial.block, trial.kind)} - {""})
    for name in wanted:
        if name.casefold() not in map(str.casefold, present):
            known = f"It has {first_few(present, BLOCKS_NAMED)}." if present else "It has no blocks."
            raise InputError(f"The table has no block called '{excerpt(name)}'. {known}")


def _check_order(order: tuple[str, ...], trials: list[Observation]) -> None:
    stated = set(map(str.casefold, order))
    labels = [{getattr(trial, name) for trial in trials} - {""} for name in IN_TIME]
    meant = [each for each in labels if not stated.isdisjoint(map(str.casefold, each))]
    if stated and not meant:
        raise InputError("--order names none of the table's sessions or attempts.")
    if left := sorted(label for each in meant for label in each if label.casefold() not in stated):
        raise InputError(f"--order leaves out {first_few(left, BLOCKS_NAMED)}. List them all.")


def _excluded_for(reason: str) -> Rule:
    return f"excluded on review ({reason})", lambda trial: trial.exclusion == reason


def _of_kind(kind: str) -> Rule:
    return f"of another kind ({kind or 'unknown'})", lambda trial: trial.kind == kind


def _missing_values(table: Table, trials: list[Observation]) -> Iterator[Rule]:
    """A column that is empty throughout is taken as absent, unless it is the measure or a feature."""
    columns = table.columns

    def named(reason: str, *names: str | None) -> str:
        marks = sorted({mark for name in names for mark in table.marks.get(name or "", ())})
        return f"{reason} ({first_few(marks, BLOCKS_NAMED)})" if marks else reason

    yield named(f"with no {columns.measure}", columns.measure), lambda trial: trial.score is None
    yield named("with no participant", columns.participant), lambda trial: not trial.participant
    yield named("lacking a feature", *columns.features.values()), lambda trial: None in trial.features
    if any(trial.item for trial in trials):
        yield named("with no melody", columns.item), lambda trial: not trial.item
    if any(trial.condition for trial in trials):
        yield named("with no condition", columns.condition), lambda trial: not trial.condition
    if any(trial.attempt for trial in trials):
        yield named("with no attempt number", columns.others.get("attempt")), lambda trial: not trial.attempt
    if any(trial.visit for trial in trials):
        yield named("with no session", *map(columns.others.get, ("session", "visit"))), lambda trial: not trial.visit


def _strays(trials: list[Observation]) -> set[str]:
    """The few people whose melodies nobody in the main body of the study sang."""
    people = Factor.of(trial.participant for trial in trials)
    groups = linked_groups(people, Factor.of(trial.item for trial in trials))
    in_main = groups == np.bincount(groups).argmax()
    main_people = len(np.unique(people.codes[in_main]))
    if in_main.mean() < MAIN_GROUP or main_people < MAIN_GROUP * len(people):
        return set()
    return {people.levels[code] for code in people.codes[~in_main]}
