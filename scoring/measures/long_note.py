"""How one long note was held. The definitions and every number in them are our own choices.

The note's centre is its pitch curve with any vibrato smoothed away. It has settled once the centre stays near the
note's own opening pitch, whether or not that is the right pitch.

    long_note_error        cents         how sharp the note was, in the singer's octave
    long_note_duration     seconds       how long it was held, with any notes joined to it
    long_note_settle_time  seconds       the time until it settled, or None if it never did
    long_note_drift        cents/second  the slope of a least-squares line through the centre, from then on
    long_note_steadiness   cents         the standard deviation of the centre about that line: 0 is best

If the note never settled, drift and steadiness cover all of it. `vibrato.py` defines the vibrato's rate and extent.
"""

import numpy as np

from scoring.held_pitch import STEP, held_curve, smooth
from scoring.judging.diagnosis import Diagnosis
from scoring.measures.vibrato import find_vibrato
from scoring.notes import Contour, Floats, Measures, Notes
from scoring.robust import slope
from scoring.rounding import tidy

JITTER_SECONDS = 0.05
"""The centre is the mean over one cycle of the vibrato, or over this long if there is none."""
OPENING_SECONDS = 2
"""The opening pitch is the median over this long. The whole note's would make a slow drift look like a slow start."""
SETTLED_CENTS, SETTLED_SECONDS = 50, 0.3
"""The centre must stay this near to the opening pitch for this long."""
DECIMALS = 3


def long_note_measures(target: Notes, contour: Contour | None, diagnosis: Diagnosis) -> Measures:
    """Empty unless the target is one note and something was sung.

    If several notes were sung, the one aligned with the target is measured. All but the error need a pitch contour with
    half a second of voice.
    """
    if len(target) != 1 or diagnosis.fit is None:
        return {}
    index = int(diagnosis.alignment.recall[0])
    measures: Measures = {"long_note_error": diagnosis.verdicts[index].cents_from_target}
    curve = None if contour is None else held_curve(diagnosis.tones, index, contour)
    if curve is None:
        return measures

    vibrato = find_vibrato(curve)
    centre = smooth(curve, 1 / vibrato.rate if vibrato else JITTER_SECONDS)
    settled_frame = _settled_frame(centre)
    held = centre[settled_frame or 0 :]
    time = STEP * np.arange(len(held), dtype=np.float64)
    drift = slope(time, held)
    from_curve: Measures = {
        "long_note_duration": STEP * len(curve),
        "long_note_steadiness": float(np.std(held - drift * time)),
        "long_note_drift": drift,
        "long_note_settle_time": None if settled_frame is None else STEP * settled_frame,
        "vibrato_rate": vibrato.rate if vibrato else None,
        "vibrato_extent": vibrato.extent if vibrato else 0.0,
    }
    return measures | {name: None if value is None else tidy(value, DECIMALS) for name, value in from_curve.items()}


def _settled_frame(centre: Floats) -> int | None:
    opening_pitch = np.median(centre[: round(OPENING_SECONDS / STEP)])
    near = np.abs(centre - opening_pitch) <= SETTLED_CENTS
    frames = round(SETTLED_SECONDS / STEP)
    stays_near = np.convolve(near, np.ones(frames), "valid") == frames
    return int(stays_near.argmax()) if stays_near.any() else None
