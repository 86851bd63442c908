"""Cheap measurements of each frame of audio: its bands, its level and a first estimate of its pitch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from realtime.hearing.frames import HOP, RATE
from realtime.sound import Samples
from scoring.notes import Floats, hz_to_midi

WINDOW = 768
BANDS = 40
_LONG = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
_SHORT = np.hanning(514)[1:-1].astype(np.float32)
_HZ = np.fft.rfftfreq(1024, 1 / RATE)
_VOICE_BAND = ((_HZ > 50) / (1 + (_HZ / 2000) ** 2)).astype(np.float32)

# Lags count half samples, so that the peaks of a high voice are wide enough to interpolate.
_LAG_RATE = 2 * RATE
_LAGS = np.arange(_LAG_RATE // 1500, _LAG_RATE // 62)
_WINDOW_CORRELATION = np.fft.irfft(np.abs(np.fft.rfft(_LONG, 1024)) ** 2, 2048)[: _LAGS[-1] + 2]
_WINDOW_CORRELATION /= _WINDOW_CORRELATION[0]
_LONG_LAG_COST = (0.012 * np.log2(_LAGS / _LAGS[0])).astype(np.float32)


def _mel_filters() -> NDArray[np.float32]:
    edges = np.geomspace(700 + 60, 700 + 6500, BANDS + 2) - 700
    triangles = [np.interp(_HZ[::2], edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.array(triangles).T / (len(_SHORT) * np.sum(_SHORT**2) / 2), dtype=np.float32)


_MEL = _mel_filters()


@dataclass(frozen=True)
class Spectra:
    """One row a frame."""

    bands: NDArray[np.float32]
    """Power in mel bands, which sums to the frame's mean square."""
    partials: NDArray[np.float32]
    """The fine spectrum up to 3 kHz, compressed and of unit length."""
    pitch: Floats
    periodicity: Floats
    """From 0 for noise to 1 for a steady tone."""


def measure(audio: Samples) -> Spectra:
    """Every whole window of `audio`, a hop apart."""
    frames = sliding_window_view(audio, WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    margin = (WINDOW - len(_SHORT)) // 2
    coarse = _magnitudes(frames[:, margin:-margin] * _SHORT, 512) ** 2
    fine = _magnitudes(frames * _LONG, 1024)
    partials = np.sqrt(fine[:, 4:192])
    partials /= np.linalg.norm(partials, axis=1, keepdims=True) + 1e-12
    return Spectra(coarse @ _MEL, partials, *_period(fine**2 * _VOICE_BAND))


def _magnitudes(frames: Samples, size: int) -> NDArray[np.float32]:
    # numpy is several times faster when it needn't pad, and stays in single precision only when it scales.
    return np.asarray(size * np.abs(np.fft.rfft(_padded(frames, size), norm="forward")))


def _padded(rows: NDArray[Any], width: int) -> NDArray[Any]:
    padded = np.zeros((len(rows), width), rows.dtype)
    padded[:, : rows.shape[1]] = rows
    return padded


def _period(power: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """The autocorrelation's best peak, corrected for the window after Boersma (1993)."""
    correlation = np.fft.irfft(_padded(power.astype(np.complex64), 1025))[:, : len(_WINDOW_CORRELATION)]
    correlation = correlation / ((correlation[:, :1] + 1e-20) * _WINDOW_CORRELATION)
    left, middle, right = (correlation[:, _LAGS[0] + side : _LAGS[-1] + side + 1] for side in (-1, 0, 1))
    shift = 0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-9)
    height = np.where((middle > left) & (middle >= right), middle + 0.25 * (right - left) * shift, 0)
    # A longer period must explain a share of what a shorter one leaves over. That finds a weak
    # fundamental in a clean voice, and doesn't drop an octave by chance in a noisy one.
    left_over = 1 - np.minimum(height, 1)
    best = np.argmin(left_over + _LONG_LAG_COST * (1 + 25 * np.minimum(left_over.min(axis=1, keepdims=True), 0.15)), 1)
    rows = np.arange(len(best))
    lag = _LAGS[best] + np.clip(shift[rows, best], -0.5, 0.5)
    return hz_to_midi(_LAG_RATE / lag), np.clip(height[rows, best], 0, 1).astype(float)
