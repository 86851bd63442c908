"""Accuracy and precision of sung pitch, after Pfordresher et al. (2010).

A note's error is its sung less its target pitch, in the singer's octave. An interval's error is its second note's error
less its first's, for two notes that are neighbours in the target. Errors are in cents, and sharp is positive. Every
aligned note counts, wrong ones included, but no missed or extra note does.

    note_bias, interval_bias            the mean error
    note_error, interval_error          the mean absolute error
    note_precision, interval_precision  the sample standard deviation of the errors on each pitch class, or signed
                                        interval, that occurs twice or more, averaged over them by their size:
                                        0 is best
    interval_stretch                    the mean error in size: too wide is positive, and unisons are left out
    within_50_cents                     the share of notes whose error is at most 50 cents either way
    relative_*                          the same, with errors taken in the singer's own key and tuning

What the paper calls accuracy is our bias and error. We follow its distinctions, but have not checked our numbers
against its own. Pfordresher and Brown (2007) have `note_error` and `interval_error`, and `interval_compression` is 1
less their slope.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scoring.judging.diagnosis import Diagnosis
from scoring.judging.verdicts import NoteVerdict
from scoring.measures.contour_accuracy import contour_accuracy
from scoring.measures.rhythm_error import rhythm_error
from scoring.notes import CENTS_PER_SEMITONE, OCTAVE, ONSET, PITCH, Measures, Notes
from scoring.rounding import DECIMALS, tidy

IN_TUNE = 50
"""Cents: half way to the next semitone. The fields are named after it, so it does not follow `pitch_tolerance`."""

Errors = list[tuple[int, float]]
"""Pairs of what was to be sung, a pitch class or a signed interval in semitones, and the error on it in cents."""


@dataclass
class PitchErrors:
    """Of one take, or of several that have been added up."""

    notes: Errors = field(default_factory=list)
    intervals: Errors = field(default_factory=list)
    in_chosen_key: Errors = field(default_factory=list)
    """Those of the notes, less any key that the singer was free to choose for the take. That is no imprecision."""

    def add(self, other: "PitchErrors") -> None:
        self.notes += other.notes
        self.intervals += other.intervals
        self.in_chosen_key += other.in_chosen_key


def singing_measures(target: Notes, diagnosis: Diagnosis) -> Measures:
    """The measures above for one take, with its contour accuracy and rhythm error. Empty if nothing was sung."""
    fit, pairs = diagnosis.fit, diagnosis.alignment
    if fit is None:
        return {}
    wanted, sung = target[pairs.target], diagnosis.paired
    errors = pitch_errors(target, diagnosis.verdicts)
    measures = error_summary(errors)
    if len(sung) > 1:  # a single note is always right in its own key
        semitones_off = np.abs(sung[:, PITCH] - wanted[:, PITCH] - fit.key)
        cents_off = np.round(CENTS_PER_SEMITONE * semitones_off, DECIMALS)
        measures["relative_note_error"] = tidy(cents_off.mean())
        measures["relative_within_50_cents"] = float(np.mean(cents_off <= IN_TUNE))
    if errors.intervals:
        measures["contour_accuracy"] = contour_accuracy(wanted[:, PITCH], sung[:, PITCH], pairs.target)
    measures["rhythm_error"] = rhythm_error(wanted[:, ONSET], sung[:, ONSET], fit.tempo_ratio)
    return measures


def pitch_errors(target: Notes, verdicts: Iterable[NoteVerdict]) -> PitchErrors:
    cents = {
        note.target_index: (note.cents_from_target or 0, note.cents or 0)
        for note in verdicts
        if note.target_index is not None
    }
    return errors_of_notes(target, cents)


def errors_of_notes(target: Notes, cents: Mapping[int, tuple[float, float]]) -> PitchErrors:
    """From the `cents_from_target` and the `cents` of each target note that was sung, by its index."""
    pitches, errors = target[:, PITCH].tolist(), {index: error for index, (error, _) in cents.items()}
    notes = [(round(pitches[i]) % OCTAVE, error) for i, error in errors.items()]
    intervals = [(round(pitches[i] - pitches[i - 1]), errors[i] - errors[i - 1]) for i in errors if i - 1 in errors]
    chosen_key = statistics.median([error - judged for error, judged in cents.values()] or [0])
    return PitchErrors(notes, intervals, [(pitch_class, error - chosen_key) for pitch_class, error in notes])


def error_summary(errors: PitchErrors) -> Measures:
    """Accuracy and precision, over one take or over many. A measure with no errors to rest on is None.

    A C sung three times, 10 cents flat, 20 sharp and 50 sharp:

    >>> three_cs = [(0, -10.0), (0, 20.0), (0, 50.0)]
    >>> summary = error_summary(PitchErrors(notes=three_cs, in_chosen_key=three_cs))
    >>> summary["note_bias"], summary["note_error"], summary["note_precision"]
    (20.0, 26.6667, 30.0)
    """
    notes, intervals = errors.notes, errors.intervals
    measures: Measures = {}
    for name, of_kind, repeated in (("note", notes, errors.in_chosen_key), ("interval", intervals, intervals)):
        cents = np.array([error for _, error in of_kind])
        measures[f"{name}_bias"] = tidy(cents.mean()) if of_kind else None
        measures[f"{name}_error"] = tidy(np.abs(cents).mean()) if of_kind else None
        measures[f"{name}_precision"] = _precision(repeated)
    # Upward and downward errors cancel in the bias, so shrunken intervals need a measure of their own.
    widenings = [error if interval > 0 else -error for interval, error in intervals if interval != 0]
    measures["interval_stretch"] = tidy(sum(widenings) / len(widenings)) if widenings else None
    measures["within_50_cents"] = sum(abs(error) <= IN_TUNE for _, error in notes) / len(notes) if notes else None
    return measures


def interval_compression(intervals: Errors) -> float | None:
    """The share by which intervals were sung too narrow: 1 less the slope, through 0, of sung size on target size.

    A fifth sung 70 cents too small, and a falling tone sung 20 cents too small:

    >>> interval_compression([(7, -70.0), (-2, 20.0)])
    0.1
    """
    squares = sum(interval**2 for interval, _ in intervals)
    shortfall = -sum(interval * error for interval, error in intervals) / CENTS_PER_SEMITONE
    return tidy(shortfall / squares) if squares else None


def _precision(errors: Errors) -> float | None:
    groups = defaultdict(list)
    for class_or_interval, error in errors:
        groups[class_or_interval].append(error)
    recurring = [group for group in groups.values() if len(group) > 1]
    weighted = sum(len(group) * _sample_deviation(group) for group in recurring)
    return tidy(weighted / sum(map(len, recurring))) if recurring else None


def _sample_deviation(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    variance = sum((value - mean) ** 2 for value in values) / (len(values) - 1)
    return float(variance**0.5)
