"""The mistakes that `overall` weighs. Each is 0 for a perfect take in any key and tempo, and none names a melody."""

import numpy as np

from scoring.judging.diagnosis import Diagnosis
from scoring.judging.fit import PAUSE, Fit
from scoring.judging.tracing import fold, trace
from scoring.notes import Contour, Floats, Indices, Notes
from scoring.robust import median

WORST = 2.0
"""Semitones. A wrong note is wrong, however far off."""
OCTAVE_SLIP = 0.3
"""One note in another octave counts as this many semitones: it is as often the pitch tracker's slip as the singer's."""
ASIDE = 0.2
"""The weight of extra notes that a pause parts from the attempt, such as a false start."""
REPEAT = 0.2
"""The weight of a missed repeat of the pitch before, which legato singing hides."""
SLACK = 1e-7
"""Seconds, so that float error never settles which side of an edge a time is on."""


def measure_mistakes(
    target: Notes, recall: Notes, contour: Contour | None, diagnosis: Diagnosis, fit: Fit
) -> dict[str, float]:
    """By the names in `scoring.calibration.PARTS`."""
    pairs = diagnosis.alignment
    wanted, sung = target[pairs.target], recall[pairs.recall]
    errors = (sung[:, 2] - wanted[:, 2] - fit.key).round(6)
    folded = fold(errors)
    stretches = np.log((np.diff(sung[:, 0]) / fit.tempo_ratio + 0.04) / (np.diff(wanted[:, 0]) + 0.04))
    traced = trace(target, recall, contour, pairs, fit)

    missed = np.array(diagnosis.missed, dtype=np.intp)
    repeats = (missed > 0) & (target[missed, 2] == target[missed - 1, 2])
    middles = target[missed, :2].mean(axis=1) * fit.tempo_ratio + fit.start_offset
    latest = np.searchsorted(recall[:, 0], middles + SLACK) - 1
    silent = (latest < 0) | (middles > recall[latest, 1] + SLACK)
    mistakes = {
        "notes": _rms(np.abs(folded) + OCTAVE_SLIP * (np.abs(errors) > 6), WORST),
        "intervals": _rms(np.diff(folded), WORST),
        "traced_pitch": _rms(traced.errors, WORST),
        "onsets": _rms(stretches - median(stretches), 1) if len(stretches) else 0,
        "traced_lengths": _rms(traced.stretches, np.inf),
        "missed": np.where(repeats, REPEAT, 1).sum() / len(target),
        "unsung": silent.sum() / len(target),
        "extra": _extra_share(recall, pairs.recall),
    }
    return {name: round(float(value), 7) for name, value in mistakes.items()}


def _extra_share(recall: Notes, paired: Indices) -> float:
    """The share of the singing time that went to extra notes."""
    lengths = np.maximum(recall[:, 1] - recall[:, 0], 1e-3)
    phrases = np.concatenate([[0], np.cumsum(recall[1:, 0] - recall[:-1, 1] > PAUSE + SLACK)])
    lengths[(phrases < phrases[paired[0]]) | (phrases > phrases[paired[-1]])] *= ASIDE
    return float(1 - lengths[paired].sum() / lengths.sum())


def _rms(values: Floats, most: float) -> float:
    capped = np.minimum(np.abs(values), most)
    return float(np.sqrt(capped @ capped / len(capped))) if len(capped) else 0.0
