"""Audio as it comes, at any rate and on any channel, becomes the 16 kHz voice that the other stages hear."""

import numpy as np
import soxr

from realtime.hearing.frames import RATE, Overlap
from realtime.sound import Samples
from scoring.errors import InputError

LOWEST_RATE, HIGHEST_RATE = 4000, 384000
_CHANNEL_STEP = 128


class VoiceInput:
    def __init__(self, rate: int) -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise InputError(f"A sample rate of {rate} Hz is outside {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        self.rate = rate
        self._frames = 0
        self._open(1)

    def _open(self, channels: int) -> None:
        # The higher qualities only widen the passband past 5 kHz, and hold audio back twice as long.
        self._resampler = soxr.ResampleStream(self.rate, RATE, channels, quality="LQ")
        self._last = np.zeros((1, channels), np.float32)
        self._steps = Overlap(0, self._last[:0])
        self._energy = np.zeros(channels)
        self._clipped = np.zeros(channels, int)
        self._movement = 0.0
        self._channel = 0

    @property
    def seconds(self) -> float:
        return self._frames / self.rate

    @property
    def silent(self) -> bool:
        """Whether nothing moved by more than the dither of 16 bits."""
        return self._movement < 1e-4

    @property
    def clipped_seconds(self) -> float:
        return float(self._clipped[self._channel] / self.rate)

    def push(self, block: Samples) -> Samples:
        if not len(block):
            return np.zeros(0, np.float32)
        block = np.ascontiguousarray(block, dtype=np.float32).reshape(len(block), -1)
        peak = np.abs(block).max()
        if not np.isfinite(peak):
            raise InputError("The audio has samples that are not numbers (NaN or infinity).")
        if not self._frames:
            self._open(block.shape[1])
            self._last = block[:1]
        if self.silent or peak >= 0.99:
            change = np.diff(block, axis=0, prepend=self._last)
            self._movement = max(self._movement, float(np.abs(change).max()))
            self._clipped += ((np.abs(block) >= 0.99) & (change == 0)).sum(axis=0)
        self._frames += len(block)
        self._last = block[-1:].copy()
        return self._voice(self._resampler.resample_chunk(block))

    def flush(self) -> Samples:
        tail = self._resampler.resample_chunk(self._last[:0], last=True)
        return self._voice(np.pad(tail, ((0, _CHANNEL_STEP), (0, 0))))

    def _voice(self, audio: Samples) -> Samples:
        """The liveliest channel. A mix would add the others' noise, and cancel channels wired in antiphase."""
        if audio.shape[1] == 1:
            return audio[:, 0]
        piece = self._steps.push(audio, _CHANNEL_STEP)
        if piece is None:
            return audio[:0, 0]
        steps = piece.reshape(-1, _CHANNEL_STEP, audio.shape[1]).transpose(0, 2, 1).copy()
        chosen = []
        for energy in steps.var(axis=2, dtype=float):
            self._energy = 0.998 * self._energy + energy
            if self._energy.max() > 2 * self._energy[self._channel]:
                self._channel = int(self._energy.argmax())
            chosen.append(self._channel)
        return np.asarray(steps[np.arange(len(steps)), chosen].ravel())
