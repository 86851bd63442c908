"""The spectrum and the level of each frame, which the pitch tracker and the networks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from realtime.hearing.batch import Batch
from realtime.hearing.frames import HOP, RATE, Table, decaying_peak
from realtime.sound import Samples

WINDOW = 768
"""Samples in a frame: 48 ms, which holds nearly three periods of A1."""
FFT_SIZE = 1024
BIN_HZ = RATE / FFT_SIZE
BINS = 320
"""The fine spectrum is kept up to 5 kHz."""
BIN_CENTRES = np.arange(BINS) * BIN_HZ
BANDS = 40
TAPER = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)

_SHORT_TAPER = np.hanning(512 + 2)[1:-1].astype(np.float32)  # the bands need quickness more than detail
_MEL_KNEE_HZ = 700
_BANDS_FROM_HZ, _BANDS_TO_HZ = 60, 6500
_QUIETEST_DB = -105.0  # under the dither of 16 bits
_PEAK_DECAY_DB = 0.02  # for each frame, so a loud sound is forgotten at 1.25 dB a second


def mel_triangles(count: int, lowest: float, highest: float, hz: NDArray[Any]) -> Table:
    """Overlapping triangles that are evenly spaced in mels, sampled at each `hz`. Shaped (len(hz), count)."""
    edges = np.geomspace(_MEL_KNEE_HZ + lowest, _MEL_KNEE_HZ + highest, count + 2) - _MEL_KNEE_HZ
    triangles = [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(count)]
    return np.array(triangles, dtype=np.float32).T


_TO_BANDS = mel_triangles(BANDS, _BANDS_FROM_HZ, _BANDS_TO_HZ, np.fft.rfftfreq(len(_SHORT_TAPER), 1 / RATE))
_TO_BANDS *= 2 * len(_SHORT_TAPER) / np.sum(_SHORT_TAPER**2)
_BROAD = mel_triangles(9, -150, 6000, BIN_CENTRES)  # wide enough to span several harmonics, and to reach both ends
_TO_BROAD, _FROM_BROAD = _BROAD / _BROAD.sum(axis=0), np.ascontiguousarray(_BROAD.T)
_BROAD_FLOOR = 0.01  # keeps an empty band from being raised to the level of the others


@dataclass(frozen=True)
class Spectra:
    """One row a frame. Only `power_db` depends on how loud the take is."""

    power_db: Table
    bands: Table
    """Power in mel bands, as a share of the recent peak's."""
    level_db: Table
    """The bands' sum, in dB from the recent peak."""
    rise_db: Table
    """How far that peak rose with this frame."""
    partials: Table
    """The square root of the fine spectrum's magnitude, scaled to a length of 1. The root evens the harmonics out."""
    standing_out: Table
    """The same, divided by its broad shape, so that harmonics stand out wherever the noise is weak."""
    power: Table
    """Each bin's share of the fine spectrum's power."""


def frames_in(audio: Samples) -> int:
    """How many whole windows it holds, a hop apart."""
    return (len(audio) - WINDOW) // HOP + 1


def analyse(batch: Batch, audio: Sequence[Samples]) -> Spectra:
    """Every whole window of each stream's `audio`."""
    frames = _windows(audio)
    frames -= frames.mean(axis=1, keepdims=True)
    margin = (WINDOW - len(_SHORT_TAPER)) // 2
    bands = np.square(_magnitudes(frames[:, margin:-margin] * _SHORT_TAPER)) @ _TO_BANDS

    whole_power = bands.sum(axis=1)
    power_db = 10 * np.log10(whole_power + 10 ** (_QUIETEST_DB / 10))
    peak_meter = partial(decaying_peak, decay=_PEAK_DECAY_DB)
    peak_db = batch.running("peak", power_db, peak_meter, _QUIETEST_DB).astype(np.float32)
    [peak_before_db] = batch.earlier("peak before", peak_db, [1], _QUIETEST_DB)
    bands *= 10 ** (-peak_db[:, None] / 10)

    padded = np.zeros((len(frames), FFT_SIZE), np.float32)  # numpy is several times faster when it needn't pad
    np.multiply(frames, TAPER, out=padded[:, :WINDOW])
    fine = _magnitudes(padded, BINS)
    fine /= fine.sum(axis=1, keepdims=True) + 1e-20
    partials, power = np.sqrt(fine), np.square(fine)
    power /= power.sum(axis=1, keepdims=True) + 1e-20
    return Spectra(
        power_db=10 * np.log10(whole_power + 1e-16),
        bands=bands,
        level_db=power_db - peak_db,
        rise_db=peak_db - peak_before_db,
        partials=partials,
        standing_out=partials / (partials @ _TO_BROAD @ _FROM_BROAD + _BROAD_FLOOR),
        power=power,
    )


def analyse_whole(audio: Samples) -> tuple[Batch, Spectra]:
    """All of one recording at once, with the batch that the later stages need."""
    batch = Batch.whole(frames_in(audio))
    return batch, analyse(batch, [audio])


def _windows(audio: Sequence[Samples]) -> Samples:
    starts, offset = list[int](), 0
    for piece in audio:
        starts += range(offset, offset + len(piece) - WINDOW + 1, HOP)
        offset += len(piece)
    return np.asarray(sliding_window_view(np.concatenate(audio), WINDOW)[starts])


def _magnitudes(frames: Samples, bins: int | None = None) -> Table:
    # numpy stays in single precision only when it scales.
    return np.asarray(np.abs(np.fft.rfft(frames, norm="forward")[:, :bins]))
