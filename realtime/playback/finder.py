"""Finds where in a known sound a stretch of a recording lies.

Both are whitened first, so that only their phases are compared. A singer may share the sound's notes, but not those.
The numbers are our own choices.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import fft

from realtime.sound import Samples, Sound
from scoring.notes import Floats

RATE = 4000
"""Hz. Every loudspeaker and microphone passes some of the band below half of this."""
Spectra = NDArray[np.complex64]

_WINDOW = np.sqrt(np.hanning(257)[:-1]).astype(np.float32)  # 64 ms
_HOP = len(_WINDOW) // 2
_RUMBLE_BINS = 6  # up to 90 Hz
_FAINT_IN_FRAME, _FAINT_IN_SOUND = 0.01, 0.001  # of the strongest magnitude; what was played fainter counts for little
_LEAST_ENERGY = 0.02  # keeps an overlap with silence from dividing by nothing
_LATEST_REFLECTION = RATE // 5  # samples after the direct sound in which a stronger reflection may come
_DIRECT_SHARE = 0.6  # of that reflection's strength
_SLIP = RATE // 500
_BETTER = 1.4
_ELSEWHERE_BY_CHANCE = 0.4  # of the peak. In rooms, playings had up to 0.3 at other lags, and hums from 0.5
_PATCH = 4  # frames and bins: 128 ms by 62 Hz
_FULL_VOTE = 0.3
# Real singers in unison with a sound reached 7, and machine-steady ones 9. Its echo in a hall gave about 10.
SURE = 9.0


class Finder:
    def __init__(self, sound: Sound) -> None:
        self._sound = whitened(sound)
        self._energy = np.append(0, np.cumsum(np.square(self._sound, dtype=float)))
        self._searched = lru_cache(maxsize=1)(self._part_to_search)  # it is mostly the same from one search to the next

    def find(self, heard: Samples, rate: int, between: tuple[float, float], known: float | None) -> float | None:
        """The time in the sound at which `heard`, shaped (frames, channels), begins. It may be before its start.

        It is None unless the sound is plainly there, and matches far better than at the place that is `known`.
        """
        first = int(RATE * max(between[0], -len(heard) / rate))
        last = int(min(between[1] * RATE, len(self._sound)))
        if first >= last:
            return None
        narrow = soxr.resample(heard, rate, RATE, "LQ")
        phases = [(spectra := _spectra(channel)) / (np.abs(spectra) + 1e-12) for channel in narrow.T]
        by_channel = self._correlations([_samples(each)[: len(narrow)] for each in phases], first, last)
        channel, peak = map(int, np.unravel_index(by_channel.argmax(), by_channel.shape))
        correlation = by_channel[channel]
        if known is not None:
            direct = round(known * RATE) - first
            its_paths = correlation[max(direct - _LATEST_REFLECTION, 0) : max(direct + _SLIP, 0)]
            if correlation[peak] < _BETTER * its_paths.max(initial=0):
                return None
        played = excerpt(self._sound, first + peak, first + peak + len(narrow))
        if _agreement(phases[channel], _spectra(played)) < SURE:
            return None
        if not has_one_lag(correlation, self._correlations([played], first, last)[0], peak):
            return None
        # In a large room, the first sound to arrive is not the strongest.
        earlier = np.flatnonzero(correlation[peak : peak + _LATEST_REFLECTION] >= _DIRECT_SHARE * correlation[peak])
        return float(first + peak + earlier[-1]) / RATE

    def _correlations(self, channels: list[Samples], first: int, last: int) -> Floats:
        """For each channel, and each place in the sound from sample `first` up to `last`."""
        size, spectrum, scale = self._searched(first, last, len(channels[0]))
        products = fft.irfft(spectrum * fft.rfft(channels, size).conj(), size)[:, : last - first]
        return np.asarray(np.abs(products) / scale)

    def _part_to_search(self, first: int, last: int, length: int) -> tuple[int, Spectra, Floats]:
        """The size of its transform, that transform, and its strength over `length` samples from each place."""
        part, places = excerpt(self._sound, first, last + length), np.arange(first, last)
        size = fft.next_fast_len(len(part), real=True)
        energy = self._energy.take(places + length, mode="clip") - self._energy.take(places, mode="clip")
        return size, fft.rfft(part, size), np.sqrt(energy + _LEAST_ENERGY)


def whitened(sound: Sound) -> Samples:
    """At `RATE`, with all that is not faint equally strong, so that no room's or loudspeaker's colour matters."""
    spectra = _spectra(soxr.resample(sound.samples, sound.rate, RATE))
    size = np.abs(spectra)
    faint = _FAINT_IN_FRAME * size.max(axis=1, keepdims=True) + _FAINT_IN_SOUND * size.max() + 1e-20
    return _samples(spectra / (size + faint))


def has_one_lag(found: NDArray[Any], own: NDArray[Any], peak: int) -> bool:
    """Two recordings from one device may share its hum or its ticking, which agrees as well at other lags.

    A playing agrees there only as far as the sound repeats itself, as its `own` correlation shows.
    """
    is_elsewhere = np.abs(np.arange(len(found)) - peak) > _LATEST_REFLECTION
    found_elsewhere, own_elsewhere = (each[is_elsewhere].max(initial=0) / each[peak] for each in (found, own))
    return bool(found_elsewhere < own_elsewhere + _ELSEWHERE_BY_CHANCE)


def phases_only(narrow: Samples) -> Samples:
    """Of what a microphone heard, at `RATE`."""
    spectra = _spectra(narrow)
    return _samples(spectra / (np.abs(spectra) + 1e-12))[: len(narrow)]


def agreement(heard: Samples, played: Samples) -> float:
    """Of two stretches at `RATE`, in standard deviations of chance."""
    spectra = _spectra(heard)
    return _agreement(spectra / (np.abs(spectra) + 1e-12), _spectra(played))


def _agreement(heard: Spectra, played: Spectra) -> float:
    """How far their phases agree, in standard deviations of chance.

    Each patch of the spectrogram has one vote. A steady singer can match a few harmonics for long, but few patches.
    """
    votes = _patches(heard * played.conj())
    weights = np.sqrt(_patches(np.square(np.abs(played))) / _PATCH**2).clip(max=_FULL_VOTE)
    return float(
        np.abs((weights * votes / (np.abs(votes) + 1e-9)).sum()) / np.sqrt(np.square(weights).sum() / 2 + 1e-9)
    )


def _patches(cells: NDArray[Any]) -> NDArray[Any]:
    frames, bins = (np.arange(0, count, _PATCH) for count in cells.shape)
    return np.add.reduceat(np.add.reduceat(cells, frames), bins, axis=1)


def excerpt(samples: Samples, start: int, stop: int) -> Samples:
    """With silence for whatever lies beyond either end."""
    part = np.zeros(stop - start, np.float32)
    inside = samples[max(start, 0) : max(stop, 0)]
    part[max(-start, 0) :][: len(inside)] = inside
    return part


def _spectra(samples: Samples) -> Spectra:
    halves = np.pad(samples, (_HOP, _HOP + -len(samples) % _HOP)).reshape(-1, _HOP)
    spectra = np.asarray(fft.rfft(np.hstack([halves[:-1], halves[1:]]) * _WINDOW))
    spectra[:, :_RUMBLE_BINS] = 0
    return spectra


def _samples(spectra: Spectra) -> Samples:
    frames = fft.irfft(spectra) * _WINDOW
    return np.asarray((frames[:-1, _HOP:] + frames[1:, :_HOP]).ravel())
