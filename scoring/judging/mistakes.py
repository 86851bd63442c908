"""The mistakes that `overall` weighs. Each is 0 for a perfect take in any key and tempo, and none names a melody.

Each is the square root of what follows, as a jury minds the first fault most. The numbers are our own choices.

    off_pitch      the mean squared error of the notes in the singer's own key, less their allowances
    wrong          the share of the notes that are wrong
    off_intervals  the mean squared error of the intervals
    onsets         the mean squared log ratio of the sung to the expected time between onsets
    off_tempo      twice the mean time by which the onsets stray from one steady tempo
    left_out       the share of the target's time that was missed, weighted by certainty
    added          the time in extra notes over that in the others, weighted likewise
    run_together   the share of the target's notes that were heard as one with a neighbour
"""

import numpy as np

from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import Diagnosis
from scoring.judging.fit import PAUSE
from scoring.notes import CENTS_PER_SEMITONE, OFFSET, ONSET, PITCH, Floats, Notes
from scoring.robust import median

WORST = 1.5
"""Semitones. A wrong note is wrong, however far off."""
TURNING_WRONG = (0.35, 0.65)
"""Between these errors, in semitones, a note goes from right to wrong."""
PLAINLY_HEARD = 0.4
"""Seconds. The pitch of a note that is shorter counts for less."""
GAP_BLUR = 0.04
"""Seconds added to the time between two onsets, since short ones are timed less exactly."""
WORST_STRETCH = 0.7
"""The log of a gap's length over its expected length."""
FIRST_GAP = 0.3
"""The weight of the first gap, since singers ease into a first note."""
STRAYING = (0.05, 0.3)
"""Between these seconds off a steady tempo, an onset goes from in place to out of place."""
ASIDE = 0.2
"""The weight of extra notes that a pause parts from the attempt, such as a false start."""
_SLACK = 1e-7  # seconds, so that float error never settles which side of an edge a time is on
_LEAST_SECONDS = 1e-3
DECIMALS = 7


def measure_mistakes(target: Notes, attempt: Attempt) -> dict[str, float]:
    """By the names in `scoring.calibration.PARTS`."""
    diagnosis, asked = attempt.diagnosis, target[attempt.stretch.start : attempt.stretch.stop]
    wanted, sung, signed = target[diagnosis.alignment.target], diagnosis.paired, errors_in_own_key(target, diagnosis)
    allowances = np.array([diagnosis.verdicts[index].allowance for index in diagnosis.alignment.recall])
    errors = np.maximum(np.abs(signed) - allowances / CENTS_PER_SEMITONE, 0)
    weights = np.minimum(lengths(sung) / PLAINLY_HEARD, 1)
    of_intervals = np.minimum(weights[1:], weights[:-1])
    missed, certainties = list(diagnosis.missed), list(diagnosis.missed.values())
    squares = {
        "off_pitch": weights @ np.minimum(errors, WORST) ** 2 / len(asked),
        "wrong": weights @ np.interp(errors, TURNING_WRONG, (0, 1)) / len(asked),
        "off_intervals": of_intervals @ np.minimum(np.diff(signed) ** 2, WORST**2) / (of_intervals.sum() + _SLACK),
        "off_tempo": _off_tempo(wanted, diagnosis) / len(asked),
        "left_out": lengths(target[missed]) @ certainties / lengths(asked).sum(),
        "added": extra_seconds(diagnosis) / lengths(sung).sum(),
        "run_together": sum(len(verdicts) - 1 for verdicts in diagnosis.held) / len(asked),
    }
    mistakes = {name: np.sqrt(square) for name, square in squares.items()}
    mistakes["onsets"] = uneven_gaps(wanted, sung)
    if len(diagnosis.tones) == len(asked):  # wrong pitches may have drawn the alignment off a rhythm that was right
        mistakes["onsets"] = min(mistakes["onsets"], uneven_gaps(asked, diagnosis.tones))
    return {name: round(float(value), DECIMALS) for name, value in mistakes.items()}


def _off_tempo(wanted: Notes, diagnosis: Diagnosis) -> float:
    """The seconds by which the onsets after the first stray from one steady tempo, summed and doubled."""
    assert diagnosis.fit is not None
    strays = np.abs(diagnosis.paired[:, ONSET] - diagnosis.fit.place(wanted)[:, ONSET]) / diagnosis.fit.tempo_ratio
    return 2 * float((np.clip(strays[1:], *STRAYING) - STRAYING[0]).sum().round(DECIMALS - 1))


def errors_in_own_key(target: Notes, diagnosis: Diagnosis) -> Floats:
    assert diagnosis.fit is not None
    shifts = diagnosis.paired[:, PITCH] - target[diagnosis.alignment.target, PITCH]
    return np.asarray((shifts - diagnosis.fit.key).round(DECIMALS - 1))


def uneven_gaps(wanted: Notes, sung: Notes) -> float:
    """The root mean square of the log of each sung gap between onsets over its expected length."""
    wanted_gaps, sung_gaps = np.diff(wanted[:, ONSET]), np.diff(sung[:, ONSET]).clip(0)  # typed notes may overlap
    if not len(wanted_gaps):
        return 0
    tempo = median(np.maximum(sung_gaps, _SLACK) / np.maximum(wanted_gaps, _SLACK))
    stretches = np.abs(np.log((sung_gaps / tempo + GAP_BLUR) / (wanted_gaps + GAP_BLUR)))
    weights = np.append(FIRST_GAP, np.ones(len(stretches) - 1))
    return float(np.sqrt(weights @ np.minimum(stretches, WORST_STRETCH) ** 2 / weights.sum()))


def extra_seconds(diagnosis: Diagnosis) -> float:
    tones, paired = diagnosis.tones, diagnosis.alignment.recall
    seconds = lengths(tones) * [note.certainty * (note.verdict == "extra") for note in diagnosis.verdicts]
    phrases = np.concatenate([[0], np.cumsum(tones[1:, ONSET] - tones[:-1, OFFSET] > PAUSE + _SLACK)])
    seconds[(phrases < phrases[paired[0]]) | (phrases > phrases[paired[-1]])] *= ASIDE
    return float(seconds.sum())


def lengths(notes: Notes) -> Floats:
    return np.asarray(np.maximum(notes[:, OFFSET] - notes[:, ONSET], _LEAST_SECONDS))
