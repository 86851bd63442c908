"""The segmenter's inputs. None depends on the take's loudness, and all look only backwards."""

import numpy as np
from numpy.typing import NDArray

from realtime.hearing.frames import decaying_peak
from realtime.hearing.spectra import BANDS, Spectra
from scoring.notes import Floats, hz_to_midi

Features = NDArray[np.float32]

SHAPE = slice(0, BANDS)
CHANGE = slice(BANDS, 2 * BANDS)
AUDIO_WIDTH = 2 * BANDS + 8
WIDTH = AUDIO_WIDTH + 11
PERIODIC = 0.6
"""Frames less periodic than this have no pitch to speak of."""

_PITCH_LAGS = (1, 2, 4, 8)
_PAST = max(_PITCH_LAGS)
_MAINS = hz_to_midi([100, 120, 150, 180, 200, 240, 250, 300])
_QUIETEST_DB = -90.0


class ContourFeatures:
    """The inputs that a bare pitch track can give. The others stay zero."""

    def __init__(self) -> None:
        self._held = np.full(_PAST, np.nan)

    def push(self, pitch: Floats, periodicity: Floats) -> Features:
        # Holding the pitch through a consonant lets the network compare the notes on either side.
        voiced = periodicity > PERIODIC
        known = np.concatenate([self._held, pitch])
        held = known[np.maximum.accumulate(np.concatenate([np.ones(_PAST, bool), voiced]) * np.arange(len(known)))]
        self._held = held[-_PAST:]
        steps = np.nan_to_num(np.stack([held[_PAST:] - held[_PAST - lag : -lag] for lag in _PITCH_LAGS], axis=1))
        folded = (steps + 6) % 12 - 6
        features = np.zeros((len(pitch), WIDTH), np.float32)
        features[:, AUDIO_WIDTH:] = np.column_stack(
            [
                2 * np.tanh(folded / [0.7, 1.2, 2, 2]),
                np.tanh(np.abs(folded[:, 0]) / 0.15),
                folded[:, 0] / 2,
                np.abs(steps - folded)[:, [0, -1]].clip(0, 12)
                / 6,  # a slip is over by the longer lag, and a leap is not
                2 * periodicity**2 - 1,
                voiced,
                voiced * (pitch - 60) / 24,
            ]
        )
        return features


class AudioFeatures:
    """Turns spectra into the network's inputs, shaped (frames, WIDTH): those of the audio, then those of its pitch."""

    def __init__(self) -> None:
        self._contour = ContourFeatures()
        self._peak_db = _QUIETEST_DB
        self._bands = np.zeros((2, BANDS), np.float32)
        self._partials: NDArray[np.float32] | None = None

    def push(self, spectra: Spectra) -> Features:
        peak_db = decaying_peak(
            10 * np.log10(spectra.bands.sum(axis=1) + 10 ** (_QUIETEST_DB / 10)), self._peak_db, 0.02
        )
        rise = np.diff(peak_db, prepend=self._peak_db)
        self._peak_db = float(peak_db[-1])

        bands = np.concatenate([self._bands, spectra.bands])
        self._bands = bands[-2:]
        scale = (10 ** (-peak_db[:, None] / 10)).astype(np.float32)
        now, last, earlier = (bands[2 - lag : len(bands) - lag] * scale + 1e-6 for lag in (0, 1, 2))
        level = 10 * np.log10(now.sum(axis=1))
        now_db = 10 * np.log10(now)

        if self._partials is None:
            self._partials = np.zeros((4, spectra.partials.shape[1]), np.float32)
        partials = np.concatenate([self._partials, spectra.partials])
        self._partials = partials[-4:]
        novelty = [np.linalg.norm(np.maximum(partials[4:] - partials[4 - lag : -lag], 0), axis=1) for lag in (2, 4)]

        features = self._contour.push(spectra.pitch, spectra.periodicity)
        features[:, SHAPE] = (now_db - level[:, None] + 25) / 25
        features[:, CHANGE] = np.tanh((now_db - 10 * np.log10(earlier)) / 12)
        features[:, CHANGE.stop : AUDIO_WIDTH] = np.column_stack(
            [
                np.ones(len(level)),
                level / 12 + 1,
                2 * np.tanh((level - 10 * np.log10(last.sum(axis=1))) / 5),
                np.tanh(rise / 6),
                *(5 * change - 1 for change in novelty),
                np.log10(1.01 - spectra.periodicity) + 1,
                np.exp(-((np.abs(spectra.pitch[:, None] - _MAINS).min(axis=1) / 0.1) ** 2)),
            ]
        )
        return features
