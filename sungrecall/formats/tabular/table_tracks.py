"""A table's numbers as a pitch track."""

import numpy as np
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.notes import Contour, Floats, midi_to_hz
from sungrecall.formats.limits import check_seconds
from sungrecall.formats.tabular.table_notes import HIGHEST_PITCH
from sungrecall.formats.tabular.table_values import ONE_TAKE_A_FILE, Values

LONGEST_FRAME = 0.1
ROUNDING = 1e-6
MIN_CONFIDENCE = 0.5
HIGHEST_HZ = 20_000
LOWEST_TYPICAL_HZ = 40  # well under a bass's low C
SURELY_HZ = 90
"""As MIDI, a typical pitch of this number would lie above any voice."""
FRAMES_IN_A_GAP = 2.5
SEMITONE = 2 ** (1 / 12)
LONGEST_DISPUTE = 3
"""How many times in a row may have two different pitches. So few frames can't make a note."""
FEWEST_ROUNDING_SKIPS, ROUNDING_SKIP_SHARE = 5, 0.03
"""Lone skipped frames come from rounding if they are this common. A hop of 512 samples at 48 kHz skips 7%."""
SPARSE_ADVICE = "For milliseconds, use the header time_ms,hz. For notes, add an offset column."


def to_contour(values: Values, sparse_advice: str = SPARSE_ADVICE) -> Contour:
    if not len(values):
        raise InputError(f"{values.source} has a header but no frames.")
    if values.says_nothing_was_sung:
        return silence()
    time = values.columns["time"]
    values.refuse(~np.isfinite(time) | (time < 0), "the time is missing or negative.")
    values.refuse(
        time < np.maximum.accumulate(time) - LONGEST_FRAME,
        f"the time goes back, as if the table held more than one take. {ONE_TAKE_A_FILE}",
    )
    if not are_frames(time):
        raise InputError(
            f"{values.source} is read as a pitch track, but its frames lie {_frame_step(time):g} s apart. "
            f"{sparse_advice}"
        )
    check_seconds(time.max(), values.source)
    frames = _one_frame_a_time(values, _hz(values))
    return _with_silent_gaps(_without_rounding_skips(frames))


def silence() -> Contour:
    return Contour(np.zeros(1), np.zeros(1))


def are_frames(time: Floats, longest_step: float = LONGEST_FRAME) -> bool:
    """Whether the times lie too close together to be those of notes."""
    return _frame_step(time) <= longest_step + ROUNDING


def _frame_step(time: Floats) -> float:
    steps = np.diff(np.unique(time[np.isfinite(time)]))
    return float(np.median(steps)) if len(steps) else LONGEST_FRAME


def _hz(values: Values) -> Floats:
    """Each row's frequency, or 0 where it is unvoiced."""
    role = values.pitch_role
    pitch = np.nan_to_num(values.pitch, nan=0, posinf=np.inf)
    values.refuse(pitch > (HIGHEST_PITCH if role == "midi" else HIGHEST_HZ), "the pitch is too high to be one.")
    voiced = _voiced(values, has_pitch=pitch > 0)
    hz = np.where(voiced, midi_to_hz(pitch) if role == "midi" else pitch, 0.0)
    typical = np.median(hz[voiced]) if voiced.any() else np.inf
    if role in ("pitch", "value") and typical < SURELY_HZ:
        raise InputError(f"{values.source}: its pitches could be MIDI or Hz. Give it the header time,hz or time,midi.")
    if typical < LOWEST_TYPICAL_HZ:
        raise InputError(
            f"{values.source}: its pitches lie below any voice. They must be Hz or MIDI, not semitones or ERB."
        )
    return hz


def _voiced(values: Values, has_pitch: NDArray[np.bool_]) -> NDArray[np.bool_]:
    voiced = has_pitch.copy()
    for role in ("voiced", "confidence"):
        column = values.columns.get(role)
        if column is None or np.isnan(column[has_pitch]).all():
            continue
        if role == "confidence":
            values.refuse(voiced & np.isnan(column), "a pitch has no confidence. Fill that column, or remove it.")
            _check_not_percent(values, column, voiced)
        voiced &= column >= MIN_CONFIDENCE
    return voiced


def _check_not_percent(values: Values, confidence: Floats, voiced: NDArray[np.bool_]) -> None:
    if (confidence[voiced] > 2).any():  # some trackers overshoot 1 a little
        unsure_as_percent = (confidence >= MIN_CONFIDENCE) & (confidence < 100 * MIN_CONFIDENCE)
        values.refuse(voiced & unsure_as_percent, "the confidence column must run from 0 to 1, and this one does not.")


def _one_frame_a_time(values: Values, hz: Floats) -> Contour:
    """In time order, keeping the first voiced row of each time.

    Tony repeats frames at the edges of a correction, and R's pyin package rounds several frames to one time.
    """
    order = np.lexsort((hz == 0, values.columns["time"]))
    hz = hz[order]
    time, firsts = np.unique(values.columns["time"][order], return_index=True)
    disputed = np.maximum.reduceat(hz, firsts) > SEMITONE * np.minimum.reduceat(hz, firsts)
    window = LONGEST_DISPUTE + 1
    disputed_from_here = np.convolve(disputed, np.ones(window))[window - 1 :] == window
    values.select(order[firsts]).refuse(
        disputed_from_here,
        f"each time has two pitches, as if the table held more than one take or voice. {ONE_TAKE_A_FILE}",
    )
    return Contour(time, hz[firsts])


def _without_rounding_skips(contour: Contour) -> Contour:
    """Frames 11.6 ms apart, with times rounded to hundredths, skip every seventh. That is no break in the voice."""
    time, step = contour.time, _frame_step(contour.time)
    after_skip = np.flatnonzero(np.isclose(np.diff(time), 2 * step)) + 1
    if len(after_skip) < max(FEWEST_ROUNDING_SKIPS, ROUNDING_SKIP_SHARE * len(time)):
        return contour
    before = after_skip - 1
    return Contour(
        np.insert(time, after_skip, time[before] + step), np.insert(contour.hz, after_skip, contour.hz[before])
    )


def _with_silent_gaps(contour: Contour) -> Contour:
    """Tony, pYIN and Praat's PitchTier leave unvoiced frames out, and a gap must not be bridged."""
    time, step = contour.time, _frame_step(contour.time)
    after_gap = np.flatnonzero(np.diff(time) > FRAMES_IN_A_GAP * step) + 1
    places = np.repeat(after_gap, 2)
    edges = np.column_stack([time[after_gap - 1] + step, time[after_gap] - step]).ravel()
    return Contour(np.insert(time, places, edges), np.insert(contour.hz, places, 0.0))
