"""The singing measures of Pfordresher et al. (2010), on aligned notes. Sharp is positive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scoring.judging.diagnosis import Diagnosis, NoteVerdict
from scoring.notes import Floats, Measures, Notes
from scoring.robust import median_slope

SAME_PITCH = 0.5
"""A step of up to this many semitones counts as staying on the note."""

Errors = list[tuple[int, float]]
"""Errors in cents, each with the target pitch class or signed interval that it was made on."""


def take_measures(target: Notes, recall: Notes, diagnosis: Diagnosis) -> Measures:
    """The key, tempo and extent of the attempt."""
    fit, pairs = diagnosis.fit, diagnosis.alignment
    counts: Measures = {
        "sung_notes": len(recall),
        "correct_notes": sum(note.verdict == "hit" for note in diagnosis.notes),
        "wrong_notes": sum(note.verdict == "wrong_pitch" for note in diagnosis.notes),
        "mistimed_notes": sum(note.verdict in ("early", "late") for note in diagnosis.notes),
        "extra_notes": len(recall) - len(pairs.recall),
        "missed_notes": len(diagnosis.missed),
    }
    if fit is None:
        return counts | {"attempted": 0.0}
    sung = recall[pairs.recall]
    return counts | {
        "attempted": int(pairs.target[-1] - pairs.target[0] + 1) / len(target),
        "alignment_strength": round(pairs.strength, 4),
        "start_offset": fit.start_offset,
        "tempo_ratio": fit.tempo_ratio,
        "octave_shift": fit.octave_shift,
        "transposition": fit.transposition,
        "tuning_offset": _tidy(100 * (fit.key - fit.transposition)),
        "drift": _drift(sung[:, 0], sung[:, 2] - target[pairs.target, 2]),
    }


def singing_measures(target: Notes, recall: Notes, diagnosis: Diagnosis) -> Measures:
    if diagnosis.fit is None:
        return {}
    pairs = diagnosis.alignment
    wanted, sung = target[pairs.target], recall[pairs.recall]
    notes, intervals = pitch_errors(target, diagnosis.notes)
    in_own_key = np.round(100 * np.abs(sung[:, 2] - wanted[:, 2] - diagnosis.fit.key), 4)
    measures = error_summary(notes, intervals)
    if len(sung) > 1:
        measures["relative_note_error"] = _tidy(in_own_key.mean())
        measures["relative_within_50_cents"] = float(np.mean(in_own_key <= 50))
    if intervals:
        adjacent = np.diff(pairs.target) == 1
        same = _direction(np.diff(sung[:, 2])) == _direction(np.diff(wanted[:, 2]))
        measures["contour_accuracy"] = float(same[adjacent].mean())
    if len(sung) > 2:
        slips = np.diff(sung[:, 0]) - diagnosis.fit.tempo_ratio * np.diff(wanted[:, 0])
        measures["rhythm_error"] = _tidy(1000 * np.abs(slips).mean())
    return measures


def pitch_errors(target: Notes, verdicts: Iterable[NoteVerdict]) -> tuple[Errors, Errors]:
    """The errors of the notes, and of the intervals between notes that are neighbours in the target."""
    cents = {
        note.target_index: note.cents_from_target
        for note in verdicts
        if note.target_index is not None and note.cents_from_target is not None
    }
    pitches = target[:, 2].tolist()
    notes = [(round(pitches[i]) % 12, error) for i, error in cents.items()]
    intervals = [(round(pitches[i] - pitches[i - 1]), cents[i] - cents[i - 1]) for i in cents if i - 1 in cents]
    return notes, intervals


def error_summary(notes: Errors, intervals: Errors) -> Measures:
    """Accuracy and precision, over one take or over many."""
    measures: Measures = {}
    for name, errors in (("note", notes), ("interval", intervals)):
        cents = np.array([error for _, error in errors])
        measures[f"{name}_bias"] = _tidy(cents.mean()) if errors else None
        measures[f"{name}_error"] = _tidy(np.abs(cents).mean()) if errors else None
        measures[f"{name}_precision"] = _precision(errors)
    # Upward and downward errors cancel in the bias, so shrunken intervals need a measure of their own.
    widened = [error if size > 0 else -error for size, error in intervals if size]
    measures["interval_stretch"] = _tidy(sum(widened) / len(widened)) if widened else None
    measures["within_50_cents"] = sum(abs(error) <= 50 for _, error in notes) / len(notes) if notes else None
    return measures


def singer_measures(takes: Iterable[tuple[Errors, Errors]]) -> Measures:
    """`error_summary` over all of one singer's takes, each given as its `pitch_errors`."""
    notes: Errors = []
    intervals: Errors = []
    for take_notes, take_intervals in takes:
        notes += take_notes
        intervals += take_intervals
    return error_summary(notes, intervals)


def _precision(errors: Errors) -> float | None:
    """The sample standard deviation within each pitch class or interval that recurs, averaged over them."""
    groups = defaultdict(list)
    for kind, error in errors:
        groups[kind].append(error)
    spreads = [_deviation(group) for group in groups.values() if len(group) > 1]
    return _tidy(sum(spreads) / len(spreads)) if spreads else None


def _deviation(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    return float((sum((value - mean) ** 2 for value in values) / (len(values) - 1)) ** 0.5)


def _drift(times: Floats, shifts: Floats) -> float | None:
    """Cents from the first note to the last, along a line that a few wrong notes don't tilt."""
    rate = median_slope(times, shifts) if len(times) > 3 else None
    return None if rate is None else _tidy(100 * rate * (times[-1] - times[0]))


def _direction(steps: Floats) -> Floats:
    return np.asarray(np.sign(steps) * (np.abs(steps) > SAME_PITCH))


def _tidy(value: float | np.floating) -> float:
    """Without float dust, so that a perfect copy scores exactly 0."""
    return round(float(value), 4) + 0.0
