"""The start, tempo and key that the singer chose. These are our own definitions, on the fit of `judging/fit.py`.

start_offset    seconds    where the target's time 0 falls on the singer's clock
tempo_ratio     ratio      sung time over target time: above 1 is slower
octave_shift    octaves    the singer's key less the target's, to the nearest octave
transposition   semitones  the same, to the nearest semitone
tuning_offset   cents      what is left of it: how sharp the take was within that key
drift           cents      how far the tuning rose from the first aligned note to the last
"""

from scoring.judging.diagnosis import Diagnosis
from scoring.notes import CENTS_PER_SEMITONE, ONSET, PITCH, Floats, Measures, Notes
from scoring.robust import median_slope
from scoring.rounding import tidy

MIN_NOTES_FOR_DRIFT = 4
"""Our choice: among fewer, one wrong note can't be told from a drift."""


def key_and_tempo(target: Notes, diagnosis: Diagnosis) -> Measures:
    """Empty if nothing was sung.

    >>> import sungrecall
    >>> result = sungrecall.score([[0, 1, 60], [1, 2, 64]], [[3, 4.5, 50.2], [4.5, 6, 54.2]])
    >>> result.start_offset, result.tempo_ratio, result.octave_shift, result.transposition, result.tuning_offset
    (3.0, 1.5, -1, -10, 20.0)
    """
    fit, pairs = diagnosis.fit, diagnosis.alignment
    if fit is None:
        return {}
    sung = diagnosis.paired
    return {
        "start_offset": fit.start_offset,
        "tempo_ratio": fit.tempo_ratio,
        "octave_shift": fit.octave_shift,
        "transposition": fit.transposition,
        "tuning_offset": tidy(CENTS_PER_SEMITONE * (fit.key - fit.transposition)),
        "drift": _drift(sung[:, ONSET], sung[:, PITCH] - target[pairs.target, PITCH]),
    }


def _drift(onsets: Floats, shifts: Floats) -> float | None:
    """The rise in cents of a line through the shifts, sung less target pitch, that a few wrong notes don't tilt."""
    semitones_per_second = median_slope(onsets, shifts) if len(onsets) >= MIN_NOTES_FOR_DRIFT else None
    if semitones_per_second is None:
        return None
    return tidy(CENTS_PER_SEMITONE * semitones_per_second * (onsets[-1] - onsets[0]))
