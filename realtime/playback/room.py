"""Learns the way from a loudspeaker to a microphone, and so predicts the echo of a sound.

It is a Kalman filter on blocks of spectra (Enzner and Vary, 2006; Kuech, Mabande and Enzner, 2014), which learns least
from the frequencies at which someone is singing. A second, tiny one follows the drift between the two devices' clocks.
The numbers are our own choices.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from realtime.playback.finder import Spectra, excerpt
from realtime.playback.mute import step_size
from realtime.sound import Samples

_STEPS_A_BLOCK = 16  # 128 ms
PARTS = 8
"""The room's response is that many blocks long."""

_BINS = 1280  # up to 5 kHz, above which no pitch is heard, so the echo there stays in the audio
_HEARD_SHARE = 0.5  # of each transform, which spans two blocks
_DECAY = 0.4  # of the response's energy from one part to the next, as it is expected before anything is learnt
_STEADINESS = 0.999  # of the room, from one block to the next
_NOISE_KEPT = 0.6  # of the estimate of all that is not echo, likewise
_DOUBT_OF_FOUND, _RESONANCE_BINS = 0.3, 5
_DOUBT_ON_REVIEW = 0.1  # of the first uncertainty
_MOSTLY_NEW = 0.5
_UNKNOWN_PHASE = 30  # where the room is still in doubt, its phase would pass for a shift in time
_USUAL_DRIFT = 250e-6
_DRIFT_REOPENED = 4  # times its variance, at a review
_JITTER, _WANDER = 1e-5, 2e-6  # in a block: of the timing, in seconds, and of the drift
_TIMING_ERROR = 2e-6  # seconds; no one block is trusted further than this


def block_size(rate: int) -> int:
    return _STEPS_A_BLOCK * step_size(rate)


class Room:
    """For one playing of a `sound`, whose sample `place` is heard as the recording's block number `block` begins.

    `gain` is the most that the way can amplify each channel, in power.
    """

    def __init__(self, sound: Samples, rate: int, block: int, place: float, gain: Samples) -> None:
        self._sound, self._rate, self._size = sound, rate, block_size(rate)
        self._bins = min(_BINS, self._size) + 1
        self._radians = (np.pi * np.arange(self._bins) / self._size).astype(np.float32)  # in a sample
        self._gain = gain.astype(np.float32)
        shape = (len(gain), PARTS, self._bins)
        expected = (1 - _DECAY) * _DECAY ** np.arange(PARTS)
        self._first_doubt = np.broadcast_to(gain[:, None, None] * expected[:, None], shape).astype(np.float32)
        self._response, self._doubt = np.zeros(shape, np.complex64), self._first_doubt.copy()
        self._noise: Samples = np.zeros((len(gain), self._bins), np.float32)
        self._met = np.zeros(self._bins, np.float32)  # the power that has been played at each frequency
        self._played: dict[int, Spectra] = {}
        self._block, self._place, self._stride = block, place, float(self._size)
        self._clock_doubt = np.diag([0, (_USUAL_DRIFT * self._size) ** 2])

    def place(self, block: float) -> float:
        """The sample of the sound that is heard as a block begins."""
        return self._place + (block - self._block) * self._stride

    def is_sounding(self, block: int, blocks_longer: int = 0) -> bool:
        return -self._size < self.place(block) < len(self._sound) + (PARTS + blocks_longer) * self._size

    def predict(self, block: int) -> Samples:
        """The echo in that block, shaped (frames, channels)."""
        return self._echo(self._recently_played(block)).T

    def played(self, block: int) -> Samples:
        """The sound itself in that block, at the most that each channel's `gain` allows."""
        start = round(self.place(block))
        return excerpt(self._sound, start, start + self._size)[:, None] * np.sqrt(self._gain)

    def learn(self, block: int, heard: Samples) -> tuple[float, float]:
        """From a whole block, shaped (frames, channels). Return the energy that was not predicted, and the whole."""
        played = self._recently_played(block)
        echo = self._echo(played)
        rest = heard.T - echo
        predicted, error = self._spectra_of_blocks(np.stack([echo, rest]))
        self._noise += (1 - _NOISE_KEPT) * (_power(error) - self._noise) + 1e-12
        wrong_by = _HEARD_SHARE * self._doubt * _power(played)
        spread = wrong_by.sum(axis=1) + self._noise
        change = fft.irfft(self._doubt * played.conj() * (error / spread)[:, None], overwrite_x=True)
        change[..., self._bins - 1 :] = 0  # a part of the response is one block long
        self._response += fft.rfft(change, overwrite_x=True)
        self._doubt *= _STEADINESS - wrong_by * (_HEARD_SHARE * _STEADINESS / spread)[:, None]
        self._doubt += (1 - _STEADINESS) * _power(self._response)
        self._follow_clock(block, predicted, error, self._noise + _UNKNOWN_PHASE * wrong_by.sum(axis=1))
        return float(np.square(rest).sum()), float(np.square(heard).sum()) + 1e-20

    def meets_new_frequencies(self, block: int) -> bool:
        """Whether most of what is played in it lies where the room is hardly known yet. Ask once, as that resets it."""
        power = ndimage.uniform_filter1d(_power(self._recently_played(block)[0]), _RESONANCE_BINS)
        is_new = self._met < power
        self._doubt[..., is_new] = np.maximum(self._doubt, self._first_doubt)[..., is_new]
        self._met += power
        return bool(power[is_new].sum() > _MOSTLY_NEW * power.sum())

    def review(self) -> None:
        """Get ready to learn from the same blocks again. One pass leaves much of them unused."""
        self._played.clear()
        # A room rings far more at some frequencies than was expected at first, and these need the most learning.
        found = ndimage.uniform_filter1d(_power(self._response).mean(axis=1, keepdims=True), _RESONANCE_BINS)
        self._doubt = np.maximum(self._doubt, _DOUBT_ON_REVIEW * self._first_doubt + _DOUBT_OF_FOUND * found)
        self._clock_doubt = np.diag(np.diag(self._clock_doubt) * [1, _DRIFT_REOPENED])

    def forget_before(self, block: int) -> None:
        self._played = {number: spectrum for number, spectrum in self._played.items() if number > block - PARTS}

    def _recently_played(self, block: int) -> Spectra:
        """Shaped (PARTS, bins), with the latest first."""
        for number in range(block, block - PARTS, -1):
            if number not in self._played:
                start, between = divmod(self.place(number), 1)
                spectrum = fft.rfft(excerpt(self._sound, int(start) - self._size, int(start) + self._size))
                self._played[number] = spectrum[: self._bins] * np.exp(np.complex64(1j * between) * self._radians)
        return np.array([self._played[number] for number in range(block, block - PARTS, -1)])

    def _echo(self, played: Spectra) -> Samples:
        return np.asarray(fft.irfft((self._response * played).sum(axis=1), 2 * self._size)[:, self._size :])

    def _spectra_of_blocks(self, blocks: Samples) -> Spectra:
        return np.asarray(fft.rfft(np.concatenate([np.zeros_like(blocks), blocks], axis=-1))[..., : self._bins])

    def _follow_clock(self, block: int, predicted: Spectra, error: Spectra, spread: Samples) -> None:
        """An echo that comes a little early leaves an error like its own slope."""
        slope = 1j * self._radians * predicted
        evidence = float((_power(slope) / spread).sum()) + 1e-9
        early_by = float(((error * slope.conj()).real / spread).sum()) / evidence
        onward = np.array([[1, min(abs(block - self._block), 1)], [0, 1]])
        doubt = onward @ self._clock_doubt @ onward.T + np.diag([_JITTER * self._rate, _WANDER * self._size]) ** 2
        trust = doubt[0] / (doubt[0, 0] + 1 / evidence + (_TIMING_ERROR * self._rate) ** 2)
        self._block, self._place = block, self.place(block) + trust[0] * early_by
        self._stride += trust[1] * early_by
        self._clock_doubt = doubt - np.outer(trust, doubt[0])


def _power(spectra: Spectra) -> NDArray[np.float32]:
    return np.asarray(np.square(np.abs(spectra)))
