"""The ±50 ms note-level rules of Bay, Ehmann and Downie (2009)."""

from dataclasses import dataclass

import numpy as np

from scoring.errors import InputError
from scoring.notes import Indices, Notes
from scoring.profile import Tolerances

MAX_CANDIDATES = 20_000_000


@dataclass(frozen=True)
class NoteScores:
    """How many notes match in pitch and onset (`onset_*`), and in offset as well (`offset_*`)."""

    onset_precision: float
    onset_recall: float
    onset_f: float
    onset_accuracy: float
    offset_precision: float
    offset_recall: float
    offset_f: float
    offset_accuracy: float

    def to_dict(self) -> dict[str, float]:
        return dict(vars(self))


def note_scores(target: Notes, recall: Notes, tolerances: Tolerances) -> NoteScores:
    """Notes may come in any order and overlap. Under `first-match`, precision, F and accuracy can exceed 1."""
    count = _one_to_one if tolerances.matching == "one-to-one" else _first_match
    onsets, offsets = count(target, recall, tolerances)
    return NoteScores(*_ratios(onsets, len(target), len(recall)), *_ratios(offsets, len(target), len(recall)))


def _ratios(matches: int, n: int, m: int) -> tuple[float, float, float, float]:
    if matches == 0:
        return 0.0, 0.0, 0.0, 0.0
    return matches / m, matches / n, 2 * matches / (n + m), matches / (n + m - matches)


def _one_to_one(target: Notes, recall: Notes, tolerances: Tolerances) -> tuple[int, int]:
    """As mir_eval: a maximum matching for each kind, with time differences rounded to 4 decimals."""
    i, j = _candidates(target, recall, tolerances.onset_tolerance)
    apart = np.abs(target[i] - recall[j])
    in_tune = np.round(100 * apart[:, 2], 6) <= tolerances.pitch_tolerance
    onset = in_tune & (np.round(apart[:, 0], 4) <= tolerances.onset_tolerance)
    offset = onset & (np.round(apart[:, 1], 4) <= _offset_tolerances(target[i], tolerances))
    return _most_pairs(i[onset], j[onset]), _most_pairs(i[offset], j[offset])


def _first_match(target: Notes, recall: Notes, tolerances: Tolerances) -> tuple[int, int]:
    """As the MATLAB function: each target note takes the first recalled note that fits, used or not."""
    i, j = _candidates(target, recall, tolerances.onset_tolerance)
    fits = (target[i, 2] == recall[j, 2]) & (np.abs(target[i, 0] - recall[j, 0]) <= tolerances.onset_tolerance)
    first = np.full(len(target), len(recall))
    np.minimum.at(first, i[fits], j[fits])
    found = first < len(recall)
    offset = np.abs(target[found, 1] - recall[first[found], 1]) <= _offset_tolerances(target[found], tolerances)
    return int(found.sum()), int(offset.sum())


def _offset_tolerances(target: Notes, tolerances: Tolerances) -> Notes:
    return np.maximum(tolerances.offset_tolerance, tolerances.offset_ratio * (target[:, 1] - target[:, 0]))


def _candidates(target: Notes, recall: Notes, tolerance: float) -> tuple[Indices, Indices]:
    """Index pairs whose onsets are near enough to test, without building the n × m table."""
    order = np.argsort(recall[:, 0])
    reach = tolerance + 1e-3
    first = np.searchsorted(recall[order, 0], target[:, 0] - reach)
    counts = np.searchsorted(recall[order, 0], target[:, 0] + reach) - first
    if counts.sum() > MAX_CANDIDATES:
        raise InputError(f"Over {MAX_CANDIDATES:,} pairs of notes start together. Are the times in seconds?")
    i = np.repeat(np.arange(len(target)), counts)
    return i, order[np.arange(len(i)) + (first - np.cumsum(counts) + counts)[i]]


def _most_pairs(i: Indices, j: Indices) -> int:
    if len(set(i.tolist())) == len(i) == len(set(j.tolist())):
        return len(i)  # no note is contested, as is usual, and scipy is slow to import
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_array((np.ones(len(i), dtype=bool), (i.astype(np.int32), j.astype(np.int32))))
    return int((maximum_bipartite_matching(graph) >= 0).sum())
