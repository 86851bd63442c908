"""opti3 and its three parts (Müllensiefen and Frieler, 2004), with the options that the R package needs."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import cycle
from statistics import median, multimode

import numpy as np
from rapidfuzz.distance import Levenshtein

from scoring.measures.pmi import pmi
from scoring.notes import Floats, Indices, Measures, Notes
from scoring.profile import Profile
from scoring.tonality import Key, find_key, shifted_keys, whole_pitches

RHYTHM_CLASS_EDGES = (0.45, 0.9, 1.8, 3.3)


def similarity_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    if len(recall) == 0:
        return dict.fromkeys(("opti3", "ngrukkon", "rhythfuzz", "harmcore", "pmi"))
    wanted = whole_pitches(target[:, 2], remove_tuning=profile.remove_tuning)
    sung = whole_pitches(recall[:, 2], remove_tuning=profile.remove_tuning)
    target_gaps = _gaps(target[:, 0], profile.target_gaps)

    intervals = ngrukkon(wanted, sung, profile)
    rhythm = rhythfuzz(target_gaps, _gaps(recall[:, 0], profile.recall_gaps))
    keys = [find_key(wanted)] if profile.target_keys == "whole" else _phrase_keys(wanted, target_gaps)
    shifts = range(12) if profile.harmcore_shifts == "all" else _hinted_shifts(wanted, sung)
    by_shift = [harmcore(keys, key) for key in shifted_keys(sung, shifts)]
    undefined = intervals is None and profile.short_melodies == "null"
    if profile.harmcore_shifts == "all" or undefined:
        harmony = max(by_shift)
    else:  # R picks by clamped opti3, so where that is 0 or 1 throughout, the lowest shift wins
        harmony = max(by_shift, key=lambda value: opti3(intervals or 0, rhythm, value))
    return {
        "opti3": None if undefined else opti3(intervals or 0, rhythm, harmony),
        "ngrukkon": intervals,
        "rhythfuzz": rhythm,
        "harmcore": harmony,
        "pmi": pmi(wanted, sung, all_shifts=profile.pmi_shifts == "all"),
    }


def opti3(ngrukkon: float, rhythfuzz: float, harmcore: float) -> float:
    return min(1.0, max(0.0, 0.505 * ngrukkon + 0.417 * rhythfuzz + 0.24 * harmcore - 0.146))


def ngrukkon(target: Indices, recall: Indices, profile: Profile) -> float | None:
    """Ukkonen's measure on runs of three intervals."""
    n, m = len(target), len(recall)
    length = min(3, n - 1, m - 1)
    if length < 3 and profile.short_melodies != "shorter-runs":
        return None
    if length == 0:
        return float(n == m)
    runs = _runs(target, length)
    runs.subtract(_runs(recall, length))
    denominator = n + m - 2 * (length if profile.ngram_denominator == "runs" else 1)
    return 1 - sum(map(abs, runs.values())) / denominator


def rhythfuzz(target_gaps: Floats, recall_gaps: Floats) -> float:
    """Edit similarity of the onset differences, each put in one of five classes. It depends on tempo."""
    target, recall = (
        [0, *np.searchsorted(RHYTHM_CLASS_EDGES, gaps / 0.5).tolist()] for gaps in (target_gaps, recall_gaps)
    )
    return _edit_similarity(target, recall)


def harmcore(target_keys: list[Key], recall_key: Key) -> float:
    """Edit similarity of the target's keys and the one key of the recall."""
    return _edit_similarity(target_keys, [recall_key])


def _edit_similarity(a: Sequence[Hashable], b: Sequence[Hashable]) -> float:
    return 1 - Levenshtein.distance(a, b) / max(len(a), len(b))


def _runs(pitches: Indices, length: int) -> Counter[tuple[int, ...]]:
    intervals = np.diff(pitches).tolist()
    return Counter(tuple(intervals[start : start + length]) for start in range(len(intervals) - length + 1))


def _gaps(onsets: Floats, rounding: str) -> Floats:
    gaps = np.diff(onsets)
    if rounding == "1ms":
        return np.round(gaps, 3)
    if rounding == "10ms":  # R's round(): the nearer hundredth as computed, then the even one
        low, high = np.floor(100 * gaps), np.ceil(100 * gaps)
        below, above = gaps - low / 100, high / 100 - gaps
        return np.where((below < above) | ((below == above) & (low % 2 == 0)), low, high) / 100
    if rounding == "rebuilt":  # R is given durations and sums them, so float error decides a gap on a class edge
        durations = [round(gap, 6) for gap in gaps.tolist()]
        return np.diff([math.fsum(durations[:count]) for count in range(len(onsets))])
    return gaps


def _phrase_keys(pitches: Indices, gaps: Floats) -> list[Key]:
    """The key of the notes that open a phrase, then the key of the rest."""
    before = np.concatenate([[0], gaps])
    ordered = sorted(before.tolist())
    lower, upper = median(ordered[: (len(ordered) + 1) // 2]), median(ordered[len(ordered) // 2 :])
    outlier = (before < lower - 1.5 * (upper - lower)) | (before > upper + 1.5 * (upper - lower))
    closes = outlier.any() & ((before > 0.96) | (outlier & (before > 0.65)))
    opens = np.concatenate([[True], closes[:-1]])
    return [find_key(group) for group in (pitches[opens], pitches[~opens]) if len(group)]


def _hinted_shifts(target: Indices, recall: Indices) -> list[int]:
    wanted, sung = target.tolist(), recall.tolist()
    a, b = sorted(multimode(wanted)), sorted(multimode(sung))
    hints = [x - y for x, y, _ in zip(cycle(a), cycle(b), range(max(len(a), len(b))), strict=False)]
    hints.append(round(sum(wanted) / len(wanted)) - round(sum(sung) / len(sung)))
    hints.append(round(median(wanted)) - round(median(sung)))
    tonics = (find_key(recall).tonic - find_key(target).tonic) % 12
    octaves = multimode(round(hint / 12) for hint in hints)
    return sorted({0, *hints, *(12 * octave + step for octave in octaves for step in (tonics, 12 - tonics))})
