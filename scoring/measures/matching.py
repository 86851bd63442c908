"""The ±50 ms rules: the note-level evaluation of Bay, Ehmann and Downie (2009).

A sung note matches a target note in onset if the pitch agrees and the onsets differ by at most 50 ms. It matches in
offset too if the offsets differ by at most 50 ms or 20% of the target note's duration, whichever is more. The profile
can change these tolerances. With c matches of one kind, n target notes and m sung notes:

    precision = c/m    recall = c/n    F = 2c/(n + m)    accuracy = c/(n + m − c)

Two programs pair the notes differently, and we reproduce both: `one-to-one` is mir_eval 0.8.2, and `first-match` is the
MATLAB function computeNoteLevelAccuracy. With no match all four are 0, as in mir_eval, even where MATLAB gives NaN.
"""

from dataclasses import dataclass

import numpy as np

from scoring.errors import InputError
from scoring.notes import CENTS_PER_SEMITONE, OFFSET, ONSET, PITCH, Floats, Indices, Notes
from scoring.profile import Tolerances

TIME_DECIMALS = 4
"""mir_eval rounds time differences to this, so that exactly 50 ms is a match whatever the float error."""
CENT_DECIMALS = 6
"""Our choice, which does the same for exactly 50 cents."""
SEARCH_MARGIN = 1e-3
"""Seconds beyond the tolerance in which to look for candidates. Our choice: more than the rounding can take off."""
MAX_CANDIDATES = 20_000_000
"""Our limit on the pairs of notes to test, which bounds the memory used."""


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
    """Notes may come in any order and overlap. Under `first-match`, precision, F and accuracy can exceed 1.

    One of two notes is sung, 40 ms late and cut short:

    >>> scores = note_scores(np.array([[0.0, 1, 60], [1, 2, 62]]), np.array([[0.04, 0.5, 60]]), Tolerances())
    >>> scores.onset_precision, scores.onset_recall, scores.offset_recall
    (1.0, 0.5, 0.0)
    """
    count_matches = _one_to_one if tolerances.matching == "one-to-one" else _first_match
    onsets, offsets = count_matches(target, recall, tolerances)
    return NoteScores(*_ratios(onsets, len(target), len(recall)), *_ratios(offsets, len(target), len(recall)))


def _ratios(matches: int, n: int, m: int) -> tuple[float, float, float, float]:
    """Precision, recall, F and accuracy."""
    if matches == 0:
        return 0.0, 0.0, 0.0, 0.0
    return matches / m, matches / n, 2 * matches / (n + m), matches / (n + m - matches)


def _one_to_one(target: Notes, recall: Notes, tolerances: Tolerances) -> tuple[int, int]:
    """The matches in onset, and in offset too. For each kind, as many notes as possible are paired, each only once."""
    i, j = _candidates(target, recall, tolerances.onset_tolerance)
    apart = np.abs(target[i] - recall[j])
    in_tune = np.round(CENTS_PER_SEMITONE * apart[:, PITCH], CENT_DECIMALS) <= tolerances.pitch_tolerance
    onset = in_tune & (np.round(apart[:, ONSET], TIME_DECIMALS) <= tolerances.onset_tolerance)
    offset = onset & (np.round(apart[:, OFFSET], TIME_DECIMALS) <= _offset_tolerances(target[i], tolerances))
    return _most_pairs(i[onset], j[onset]), _most_pairs(i[offset], j[offset])


def _first_match(target: Notes, recall: Notes, tolerances: Tolerances) -> tuple[int, int]:
    """The matches in onset, and in offset too. Each target note takes the first sung note that fits, used or not.

    Pitches must be equal, and times are compared unrounded.
    """
    i, j = _candidates(target, recall, tolerances.onset_tolerance)
    same_pitch = target[i, PITCH] == recall[j, PITCH]
    fits = same_pitch & (np.abs(target[i, ONSET] - recall[j, ONSET]) <= tolerances.onset_tolerance)
    no_match = len(recall)
    first_fit = np.full(len(target), no_match)
    np.minimum.at(first_fit, i[fits], j[fits])

    onset = first_fit < no_match
    wanted, sung = target[onset], recall[first_fit[onset]]
    offset = np.abs(wanted[:, OFFSET] - sung[:, OFFSET]) <= _offset_tolerances(wanted, tolerances)
    return int(onset.sum()), int(offset.sum())


def _offset_tolerances(target: Notes, tolerances: Tolerances) -> Floats:
    durations = target[:, OFFSET] - target[:, ONSET]
    return np.maximum(tolerances.offset_tolerance, tolerances.offset_ratio * durations)


def _candidates(target: Notes, recall: Notes, tolerance: float) -> tuple[Indices, Indices]:
    """Pairs of target note i[k] and sung note j[k] whose onsets are near enough to test, without an n × m table."""
    by_onset = np.argsort(recall[:, ONSET])
    sung_onsets = recall[by_onset, ONSET]
    reach = tolerance + SEARCH_MARGIN
    first_near = np.searchsorted(sung_onsets, target[:, ONSET] - reach)
    counts = np.searchsorted(sung_onsets, target[:, ONSET] + reach) - first_near
    if counts.sum() > MAX_CANDIDATES:
        raise InputError(f"Over {MAX_CANDIDATES:,} pairs of notes start together. Are the times in seconds?")
    i = np.repeat(np.arange(len(target)), counts)
    earlier_pairs = np.cumsum(counts) - counts
    return i, by_onset[np.arange(len(i)) + (first_near - earlier_pairs)[i]]


def _most_pairs(i: Indices, j: Indices) -> int:
    """The most of the pairs (i[k], j[k]) that can be kept without using a note twice."""
    if len(set(i.tolist())) == len(i) == len(set(j.tolist())):
        return len(i)  # no note is contested, as is usual, and scipy is slow to import
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_array((np.ones(len(i), dtype=bool), (i.astype(np.int32), j.astype(np.int32))))
    return int((maximum_bipartite_matching(graph) >= 0).sum())
