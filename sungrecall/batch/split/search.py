"""The likeliest way to read a session as trials: each a model, perhaps again, and then any answers.

Every run of phrases is a candidate for a model or an answer of every target. Its gain, in log odds, comes from the kind
of sound that it is, its likeness to the target, its length and its pauses. One pass finds the best order of them.
The numbers were found on made-up sessions, which docs/reference/splitting.md describes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.notes import OCTAVE, Floats
from sungrecall.batch.split.matching import Match, Matcher
from sungrecall.batch.split.phrases import OTHER, PLAYED, SUNG, Phrase

Role = Literal["model", "answer"]
Model = Literal["played", "sung", "recorded"]

# The kind of sound
PER_SECOND, LEAST_CHANCE = 2.0, 0.03
TALK_HAS_NO_TUNE = 0.5
"""The share of its likeness to a target that counts for talk."""

# Lengths, in seconds
PAUSES, FOR_A_PAUSE_WITHIN = (0.2, 0.5, 1.0, 2.0, 4.0), (0, -0.5, -3.5, -7.0, -10)
EDGES, FOR_AN_EDGE = (0, 0.15, 0.4), (-5, -3, 0)
"""The pause before or after a model or an answer."""
LONGEST, SPARE = 2.2, 2.0
"""A candidate lasts at most so many times the longest target, and so much more."""
LENGTH_SPREAD = 0.45
"""Of the log of its length over its target's."""

# The order of things
NEW_TRIAL, MODEL_AGAIN, NO_ANSWER, FIRST_ANSWER, ANOTHER_ANSWER = -6.0, -4.0, -2.0, -1.0, -5.0
SAME_TARGET_AGAIN = -4.0
LIKENESS_OF_SINGING, WORST_ANSWER = 0.7, -1.0
"""An answer may be unlike its target, and is an answer all the same."""
IN_WRITTEN_KEY, IN_ANOTHER_OCTAVE = {"played": 3.0, "sung": 0.7, "recorded": 0}, 0.5
UNPLACED_PLAYING = 1.5
"""Seconds of an instrument that is no target. What is sung after so much may answer that, and not the last model."""
LONGEST_WAIT = 60
"""Seconds from a model or an answer to the next answer."""


@dataclass(frozen=True, eq=False)
class Candidate:
    first: int
    stop: int
    match: Match
    as_model: Floats
    as_answer: Floats
    """Its gain with each target, as is `as_model`."""


class Found(NamedTuple):
    candidate: Candidate
    role: Role
    target: int


def candidates_in(phrases: Sequence[Phrase], matcher: Matcher, model: Model, owners: Sequence[int]) -> list[Candidate]:
    """`owners` has the target of each known recording."""
    nothing = np.full(len(matcher.seconds), -np.inf)
    pauses = np.array([np.inf, *(after.start - one.end for one, after in pairwise(phrases)), np.inf])
    within, edges = np.interp(pauses, PAUSES, FOR_A_PAUSE_WITHIN), np.interp(pauses, EDGES, FOR_AN_EDGE)
    by_kind = np.array([_for_kind(phrase) for phrase in phrases]).reshape(-1, 2)
    candidates = []
    for first, phrase in enumerate(phrases):
        if phrase.stimulus is not None:
            only_its_own = np.where(np.arange(len(nothing)) == owners[phrase.stimulus], 0, nothing)
            candidates.append(Candidate(first, first + 1, matcher.from_first([phrase])[0], only_its_own, nothing))
            continue
        run = _run_from(phrases, first, pauses, LONGEST * matcher.seconds.max() + SPARE)
        for stop, match in enumerate(matcher.from_first(run), first + 1):
            own = phrases[first:stop]
            seconds = np.array([sum(each.seconds_of(kind) for each in own) for kind in (SUNG, PLAYED, OTHER)])
            counted = np.interp(seconds[OTHER] / seconds.sum(), (0, 1), (1, TALK_HAS_NO_TUNE))
            likeness = np.minimum(match.gain, counted * match.gain)
            stretch = np.log((own[-1].end - phrase.start + 0.5) / (matcher.seconds + 0.5)) / LENGTH_SPREAD
            shape = edges[first] + edges[stop] + within[first + 1 : stop].sum() - 0.5 * stretch**2
            sung, played = by_kind[first:stop].sum(axis=0)
            as_model = shape + _for_key(match.key, model)
            as_model += played + likeness if model == "played" else sung + LIKENESS_OF_SINGING * likeness
            as_answer = shape + sung + np.maximum(LIKENESS_OF_SINGING * likeness, WORST_ANSWER)
            candidates.append(Candidate(first, stop, match, nothing if model == "recorded" else as_model, as_answer))
    return candidates


def _run_from(phrases: Sequence[Phrase], first: int, pauses: Floats, longest: float) -> Sequence[Phrase]:
    stop = first + 1
    while (
        pauses[stop] < max(PAUSES)
        and phrases[stop].stimulus is None
        and phrases[stop].end - phrases[first].start < longest
    ):
        stop += 1
    return phrases[first:stop]


def _for_kind(phrase: Phrase) -> Floats:
    """The gains for its being sung and for its being played, against its being left aside."""
    logs = np.log(phrase.chances + LEAST_CHANCE)
    aside = np.log(phrase.chances[:, OTHER] + 2 * LEAST_CHANCE)
    return np.asarray(PER_SECOND * phrase.lengths @ (logs[:, [SUNG, PLAYED]] - aside[:, None]))


def _for_key(key: Floats, model: Model) -> Floats:
    """Targets may differ only in their key, as single notes do."""
    octaves = np.rint(key / OCTAVE)
    is_written = np.exp(-np.square((key - OCTAVE * octaves) / 0.5))
    return np.asarray(IN_WRITTEN_KEY[model] * is_written * np.where(octaves, IN_ANOTHER_OCTAVE, 1))


class _Best(NamedTuple):
    """The best readings up to some phrase. A row is for a role that came last, and a column for a target."""

    gains: Floats
    ended: Floats
    """When that model or answer did."""
    paths: NDArray[Any]
    """Each is None, or the last that was found and the path before it."""


_MODEL, _ANSWER, _NO_TRIAL = range(3)


def best_reading(phrases: Sequence[Phrase], candidates: Sequence[Candidate], targets: int) -> list[Found]:
    ending_at: dict[int, list[Candidate]] = {}
    for candidate in candidates:
        ending_at.setdefault(candidate.stop, []).append(candidate)
    opening = np.full((3, targets), -np.inf)
    opening[_NO_TRIAL] = 0
    best = [_Best(opening, np.zeros((3, targets)), np.full((3, targets), None))]
    for stop, phrase in enumerate(phrases, 1):
        now = _with_phrase_aside(best[-1], phrase)
        for candidate in ending_at[stop]:
            _offer(now, best[candidate.first], candidate, phrases[candidate.first].start, phrase.end)
        best.append(now)

    path, found = best[-1].paths.flat[best[-1].gains.argmax()], []
    while path:
        last, path = path
        found.append(last)
    return found[::-1]


def in_trials(reading: Sequence[Found]) -> list[list[Found]]:
    trials: list[list[Found]] = []
    for found in reading:
        last = trials[-1][-1] if trials else None
        if last is None or (found.role == "model" and (last.role == "answer" or last.target != found.target)):
            trials.append([])
        trials[-1].append(found)
    return trials


def _with_phrase_aside(before: _Best, phrase: Phrase) -> _Best:
    now = _Best(before.gains.copy(), before.ended.copy(), before.paths.copy())
    if phrase.stimulus is not None:
        now.gains[:] = -np.inf
    elif phrase.seconds_of(PLAYED) > UNPLACED_PLAYING:
        place = before.gains.argmax()
        now.gains[:] = -np.inf
        now.gains[_NO_TRIAL] = before.gains.flat[place]
        now.paths[_NO_TRIAL].fill(before.paths.flat[place])
    return now


def _offer(now: _Best, before: _Best, candidate: Candidate, start: float, end: float) -> None:
    """Let each reading go on with the candidate, where that beats what `now` has."""
    targets = np.arange(before.gains.shape[1])
    to_new_trial = before.gains + NEW_TRIAL
    to_new_trial[_MODEL] += NO_ANSWER
    row, column = np.unravel_index(to_new_trial.argmax(), to_new_trial.shape)
    from_another = to_new_trial[row, column] + SAME_TARGET_AGAIN * ((targets == column) & (row != _NO_TRIAL))
    is_in_time = np.where(start - before.ended < LONGEST_WAIT, 0, -np.inf)
    ways: list[tuple[int, Role, Floats, int, NDArray[np.intp]]] = [
        (_MODEL, "model", from_another + candidate.as_model, int(row), np.full(len(targets), column)),
        (_MODEL, "model", before.gains[_MODEL] + MODEL_AGAIN + candidate.as_model, _MODEL, targets),
        (_ANSWER, "answer", (before.gains + is_in_time)[_MODEL] + FIRST_ANSWER + candidate.as_answer, _MODEL, targets),
        (
            _ANSWER,
            "answer",
            (before.gains + is_in_time)[_ANSWER] + ANOTHER_ANSWER + candidate.as_answer,
            _ANSWER,
            targets,
        ),
    ]
    for state, role, gains, source, columns in ways:
        for target in np.flatnonzero(gains > now.gains[state]).tolist():
            now.gains[state, target], now.ended[state, target] = gains[target], end
            now.paths[state, target] = Found(candidate, role, target), before.paths[source, columns[target]]
