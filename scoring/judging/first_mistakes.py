"""The mistakes that a calibration of format 1 weighs. It was fitted before the verdicts allowed for mishearing."""

import numpy as np

from scoring.judging.attempt import Attempt
from scoring.judging.mistakes import DECIMALS, errors_in_own_key, extra_seconds, lengths, uneven_gaps
from scoring.notes import OFFSET, ONSET, PITCH, TIMES, Floats, Notes

_WORST = 2.0  # semitones
_REPEAT = 0.2  # the weight of a missed repeat of the pitch before
_SLACK = 1e-7  # seconds


def measure_first_mistakes(target: Notes, attempt: Attempt) -> dict[str, float]:
    """By the names in `scoring.calibration.FIRST_PARTS`."""
    diagnosis, count = attempt.diagnosis, len(attempt.stretch)
    fit, tones, sung = diagnosis.fit, diagnosis.tones, diagnosis.paired
    assert fit is not None
    errors = errors_in_own_key(target, diagnosis)
    gaps = uneven_gaps(target[diagnosis.alignment.target], sung)

    missed = np.array(list(diagnosis.missed), dtype=np.intp)
    repeats = (missed > 0) & (target[missed, PITCH] == target[missed - 1, PITCH])
    middles = fit.place(target)[missed, TIMES].mean(axis=1)
    latest = np.searchsorted(tones[:, ONSET], middles + _SLACK) - 1
    silent = (latest < 0) | (middles > tones[latest, OFFSET] + _SLACK)
    extra = extra_seconds(diagnosis)
    mistakes = {
        "notes": _capped_rms(errors, _WORST),
        "intervals": _capped_rms(np.diff(errors), _WORST),
        "traced_pitch": _capped_rms(errors, _WORST),
        "onsets": gaps,
        "traced_lengths": gaps,
        "missed": np.where(repeats, _REPEAT, 1).sum() / count,
        "unsung": silent.sum() / count,
        "extra": extra / (extra + lengths(sung).sum()),
    }
    return {name: round(float(value), DECIMALS) for name, value in mistakes.items()}


def _capped_rms(values: Floats, most: float) -> float:
    capped = np.minimum(np.abs(values), most)
    return float(np.sqrt(capped @ capped / len(capped))) if len(capped) else 0.0
