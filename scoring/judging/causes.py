"""What a teacher would name as the cause of a take's faults, where one cause explains many.

Pitch is in semitones. The numbers are our own choices.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import Diagnosis
from scoring.judging.mistakes import errors_in_own_key
from scoring.notes import OCTAVE, OFFSET, ONSET, PITCH, Floats, Notes
from scoring.robust import median, median_slope
from scoring.tonality import find_key

CauseName = Literal[
    "one_pitch", "another_tune", "partly_like", "minor", "major", "slip", "drift", "narrow", "wide", "many_added"
]

_ONE_PITCH_WITHIN, _PLAINLY_MOVES = 1.2, 3  # the range of the recall, and of what it should have been
_RANGE_PERCENTILES = (10, 90)
_FEWEST_WRONG, _FEWEST_NOTES = 2, 5  # fewer show no pattern
_USUAL_ERROR, _WORST_ERROR = 0.2, 1.0
_LEFT_UNEXPLAINED = 0.4  # the most of the errors that a cause may leave
_LEAST_SLIP, _LEAST_DRIFT, _LEAST_STRETCH = 0.6, 0.8, 0.12
_NARROWEST = -0.9  # beyond this stretch the intervals are not narrow, but upside down
_OUT_OF_KEY = 0.5
_FEWEST_IN_A_KEY = 3
_MAJOR_DEGREES, _MINOR_DEGREES = (4, 9, 11), (3, 8, 10)  # third, sixth and seventh
_FEWEST_ADDED, _MANY_ADDED = 3, 1 / 3  # the second is a share of the target
_PHRASE_END, _SHORTEST_PHRASE, _LONGEST_PHRASE = 1.5, 4, 12  # a phrase ends on a note this many times the usual length
_FEWEST_FAULTS, _IN_ONE_PHRASE = 2, 0.6


@dataclass(frozen=True)
class Cause:
    name: CauseName
    note: int | None = None
    """For a slip, the first target note in the new key."""
    semitones: float | None = None
    """For a slip or a drift, how far the key rose."""


def find_cause(target: Notes, attempt: Attempt) -> Cause | None:
    """
    >>> import sungrecall
    >>> result = sungrecall.score("C4 D4 E4 F4 G4 F4 E4 D4", sungrecall.melody("C4 D4 E4 F4 G4 E4 Eb4 Db4"))
    >>> find_cause(result.target, result.attempt)
    Cause(name='slip', note=5, semitones=-1.0)
    """
    diagnosis = attempt.diagnosis
    if diagnosis.fit is None or len(attempt.asked) == 1:
        return None
    if _stays_on_one_pitch(target[attempt.asked.start : attempt.asked.stop], diagnosis):
        return Cause("one_pitch")
    pattern = _pitch_pattern(target, diagnosis)
    if attempt.is_another_tune and (pattern is None or pattern.name != "narrow"):
        return Cause("another_tune")
    if pattern or attempt.is_only_partly_like:
        return pattern or Cause("partly_like")
    added = len(diagnosis.tones) - len(diagnosis.paired)
    return Cause("many_added") if added >= max(_FEWEST_ADDED, _MANY_ADDED * len(attempt.stretch)) else None


def counts_would_mislead(attempt: Attempt, cause: Cause | None) -> bool:
    return attempt.is_only_partly_like or (cause is not None and cause.name == "one_pitch")


def phrase_to_practise(target: Notes, attempt: Attempt) -> range | None:
    """The phrase that holds most of the faults in what was attempted, if one does and there are others."""
    diagnosis = attempt.diagnosis
    if diagnosis.fit is None:
        return None
    attempted = range(int(diagnosis.alignment.target[0]), diagnosis.reached)
    faulty = set(attempted) - {note.target_index for note in diagnosis.verdicts if note.verdict == "hit"}
    phrases = [
        one for one in _phrases(target, attempt.asked) if one.start < attempted.stop and one.stop > attempted.start
    ]
    faults = [len(faulty.intersection(phrase)) for phrase in phrases]
    if len(phrases) < 2 or max(faults) < max(_FEWEST_FAULTS, _IN_ONE_PHRASE * sum(faults)):
        return None
    worst = phrases[faults.index(max(faults))]
    return range(max(worst.start, attempt.stretch.start), min(worst.stop, attempt.stretch.stop))


def _phrases(target: Notes, notes: range) -> list[range]:
    gaps = np.diff(target[notes.start : notes.stop, ONSET])
    starts = [notes.start]
    for index, gap in enumerate(gaps.tolist(), notes.start + 1):
        length = index - starts[-1]
        ends = length >= _LONGEST_PHRASE or (length >= _SHORTEST_PHRASE and gap >= _PHRASE_END * median(gaps))
        if ends and notes.stop - index >= _SHORTEST_PHRASE - 1:
            starts.append(index)
    return [range(start, stop) for start, stop in pairwise([*starts, notes.stop])]


def _stays_on_one_pitch(target: Notes, diagnosis: Diagnosis) -> bool:
    """Where the target would have moved by then, whether its notes are counted or timed."""
    tones = diagnosis.tones
    seconds = tones[-1, OFFSET] - tones[0, ONSET]
    due = target[: max(len(tones), int(np.searchsorted(target[:, OFFSET] - target[0, ONSET], seconds / 2)))]
    sung_range = np.ptp(np.percentile(tones[:, PITCH], _RANGE_PERCENTILES))
    has_faults = any(note.verdict in ("wrong_pitch", "extra") for note in diagnosis.verdicts) or len(tones) < len(due)
    return bool(
        has_faults and len(due) > 2 and sung_range <= _ONE_PITCH_WITHIN and np.ptp(due[:, PITCH]) >= _PLAINLY_MOVES
    )


def _pitch_pattern(target: Notes, diagnosis: Diagnosis) -> Cause | None:
    """Each cause predicts every note's error. The one that leaves the least is named, if it leaves little."""
    errors = errors_in_own_key(target, diagnosis)
    if len(errors) < _FEWEST_NOTES or (np.abs(errors) > _OUT_OF_KEY).sum() < _FEWEST_WRONG:
        return None
    wanted = target[diagnosis.alignment.target]
    guesses = [
        *_other_mode(target[:, PITCH], wanted[:, PITCH]),
        *_slip(errors, diagnosis),
        *_drift(errors, wanted[:, ONSET]),
        *_stretch(errors, wanted[:, PITCH]),
    ]
    cause, predicted = min(guesses, key=lambda guess: _unexplained(errors - guess[1]), default=(None, 0 * errors))
    return cause if _unexplained(errors - predicted) < _LEFT_UNEXPLAINED * _unexplained(errors) else None


Guess = tuple[Cause, Floats]
"""A cause, and the errors that it predicts, but for a constant."""


def _unexplained(errors: Floats) -> float:
    return float(np.clip(np.abs(errors - median(errors)) - _USUAL_ERROR, 0, _WORST_ERROR).sum())


def _other_mode(melody: Floats, wanted: Floats) -> list[Guess]:
    """The third changes, and with it perhaps the sixth, and then the seventh."""
    key = find_key(np.rint(melody).astype(np.intp))
    degrees = (np.rint(wanted) - key.tonic) % OCTAVE
    changed, step, cause = (_MINOR_DEGREES, 1, Cause("major")) if key.minor else (_MAJOR_DEGREES, -1, Cause("minor"))
    if changed[0] not in degrees:
        return []
    return [(cause, step * np.isin(degrees, changed[:count]).astype(float)) for count in (1, 2, 3)]


def _slip(errors: Floats, diagnosis: Diagnosis) -> list[Guess]:
    """At the place where the errors before and after differ most surely."""
    count = len(errors)
    before = np.arange(_FEWEST_IN_A_KEY, count - _FEWEST_IN_A_KEY + 1)
    if not len(before):
        return []
    swing = np.abs(np.cumsum(errors - errors.mean())[before - 1]) / np.sqrt(before * (count - before))
    place = int(before[swing.argmax()])
    step = median(errors[place:]) - median(errors[:place])
    cause = Cause("slip", int(diagnosis.alignment.target[place]), round(step, 2))
    return [(cause, np.where(np.arange(count) >= place, step, 0))] if abs(step) >= _LEAST_SLIP else []


def _drift(errors: Floats, onsets: Floats) -> list[Guess]:
    predicted = np.asarray((median_slope(onsets, errors) or 0) * onsets)
    rise = float(predicted[-1] - predicted[0])
    return [(Cause("drift", semitones=round(rise, 2)), predicted)] if abs(rise) >= _LEAST_DRIFT else []


def _stretch(errors: Floats, wanted: Floats) -> list[Guess]:
    stretch = median_slope(wanted, errors) or 0
    is_plain = abs(stretch) >= _LEAST_STRETCH and stretch > _NARROWEST
    return [(Cause("wide" if stretch > 0 else "narrow"), stretch * wanted)] if is_plain else []
