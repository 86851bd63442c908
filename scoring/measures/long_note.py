"""How one long note was held."""

import numpy as np

from scoring.judging.diagnosis import Diagnosis
from scoring.notes import Contour, Floats, Measures, Notes, hz_to_midi
from scoring.robust import slope

STEP = 0.01
SHORTEST = 0.5
VIBRATO_HZ = (3.5, 9.0)
LEAST_VIBRATO = 10
"""Cents either side of the centre."""
SETTLED, SETTLED_FOR = 50, 0.3
"""A note has settled once it stays within this many cents of its own centre for this many seconds."""
BREATH = 0.25
"""Notes nearer than this many seconds to the aligned one are pieces of the same held sound."""


def long_note_measures(target: Notes, recall: Notes, contour: Contour | None, diagnosis: Diagnosis) -> Measures:
    """For a target of one note. All but the error need a pitch contour and half a second of voice."""
    if len(target) != 1 or diagnosis.fit is None:
        return {}
    index = int(diagnosis.alignment.recall[0])
    measures: Measures = {"long_note_error": diagnosis.notes[index].cents_from_target}
    cents = None if contour is None else _held_sound(recall, index, contour)
    if cents is None:
        return measures

    vibrato = _vibrato(cents)
    centre = _smooth(cents, 1 / vibrato[0] if vibrato else 0.05)
    settled = _settled_at(centre)
    held = centre[settled or 0 :]
    time = STEP * np.arange(len(held), dtype=np.float64)
    drift = slope(time, held)
    found: Measures = {
        "long_note_duration": STEP * len(cents),
        "long_note_steadiness": float(np.std(held - drift * time)),
        "long_note_drift": drift,
        "long_note_settle_time": None if settled is None else STEP * settled,
        "vibrato_rate": vibrato[0] if vibrato else None,
        "vibrato_extent": vibrato[1] if vibrato else 0.0,
    }
    return measures | {name: None if value is None else round(value, 3) + 0.0 for name, value in found.items()}


def _held_sound(recall: Notes, index: int, contour: Contour) -> Floats | None:
    """Cents from the note's pitch, every `STEP`, with the tracker's octave slips folded back."""
    sounds = np.concatenate([[0], np.cumsum(recall[1:, 0] - recall[:-1, 1] > BREATH)])
    pieces = recall[sounds == sounds[index]]
    voiced = (contour.hz > 0) & (contour.time >= pieces[0, 0]) & (contour.time <= pieces[:, 1].max())
    time = contour.time[voiced]
    if len(time) < 5 or time[-1] - time[0] < SHORTEST:
        return None
    cents = (100 * (hz_to_midi(contour.hz[voiced]) - recall[index, 2]) + 600) % 1200 - 600
    return np.asarray(np.interp(np.arange(time[0], time[-1], STEP), time, cents))


def _smooth(cents: Floats, seconds: float) -> Floats:
    """The mean over a window of exactly this length, which is kept inside the note."""
    width = seconds / STEP
    edges = np.arange(len(cents) + 1)
    total = np.concatenate([[0], np.cumsum(cents)])
    first = np.clip(edges[:-1] + 0.5 - width / 2, 0, len(cents) - width)
    return np.asarray((np.interp(first + width, edges, total) - np.interp(first, edges, total)) / width)


def _vibrato(cents: Floats) -> tuple[float, float] | None:
    """Rate in Hz and extent in cents either side, if one narrow band holds most of the quick movement."""
    window = np.hanning(len(cents))
    wobble = (cents - _smooth(cents, 0.45)) * window
    size = max(4096, len(cents))
    power, hz = np.abs(np.fft.rfft(wobble, size)) ** 2, np.fft.rfftfreq(size, STEP)
    band = (hz >= VIBRATO_HZ[0]) & (hz <= VIBRATO_HZ[1])
    rate = float(hz[band][power[band].argmax()])
    near = np.abs(hz - rate) <= max(1.0, 1.5 / (STEP * len(cents)))
    if power[near].sum() <= 0.5 * power[hz >= 2].sum() or rate * STEP * len(cents) < 3:
        return None
    swing = np.abs(np.fft.rfft((cents - _smooth(cents, 1 / rate)) * window, size)) ** 2
    extent = float(np.sqrt(4 * swing[near].sum() / (size * (window @ window))))
    return (rate, extent) if extent >= LEAST_VIBRATO else None


def _settled_at(centre: Floats) -> int | None:
    frames = round(SETTLED_FOR / STEP)
    home = np.median(centre[: round(2 / STEP)])  # of the opening, so that a slow drift is not a slow start
    steady = np.convolve(np.abs(centre - home) <= SETTLED, np.ones(frames), "valid") == frames
    return int(steady.argmax()) if steady.any() else None
