"""Audio as it comes, at any rate and on any channel, becomes the 16 kHz voice that the other stages hear."""

import numpy as np
import soxr

from realtime.hearing.frames import RATE, Overlap
from realtime.sound import Samples
from scoring.errors import InputError

LOWEST_RATE, HIGHEST_RATE = 4000, 384000
"""The sample rates that are accepted, in Hz. These and the limits below are our own choices."""

_SILENT_CHANGE = 1e-4  # about three steps of 16-bit audio, which dither alone can move from one sample to the next
_NEAR_FULL_SCALE = 0.99  # a sample this large that equals the one before it is taken to be clipped

_CHANNEL_STEP = 128  # the channel is chosen anew every so many samples at 16 kHz, which is 8 ms
_ENERGY_KEPT = 0.998  # the share of a channel's energy that is remembered at each step: a time constant of 4 s
_SWITCH_RATIO = 2  # another channel takes over only with this many times the energy, so like channels don't alternate


class VoiceInput:
    """Resamples a take, picks the channel that has the voice, and notices silence and clipping on the way."""

    def __init__(self, rate: int) -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise InputError(f"A sample rate of {rate} Hz is outside {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
        self.rate = rate
        self._frames = self._skipped = 0
        self._open(1)

    def _open(self, channels: int) -> None:
        # The higher qualities only widen the passband past 5 kHz, and hold audio back twice as long.
        self._resampler = soxr.ResampleStream(self.rate, RATE, channels, quality="LQ")
        self._last = np.zeros((1, channels), np.float32)
        self._steps = Overlap(0, self._last[:0])
        self._energy = np.zeros(channels)
        self._clipped = np.zeros(channels, int)
        self._largest_change = 0.0
        self._channel = 0

    @property
    def seconds(self) -> float:
        """The length of the audio so far, after what was `skipped`."""
        return self._frames / self.rate

    @property
    def skipped(self) -> float:
        """The seconds of exact zeros before it. They would move the frames against the sound, and so the notes."""
        return self._skipped / self.rate

    @property
    def silent(self) -> bool:
        """Whether nothing moved by more than the dither of 16 bits."""
        return self._largest_change < _SILENT_CHANGE

    @property
    def clipped_seconds(self) -> float:
        """How long the chosen channel has been clipped, in all."""
        return float(self._clipped[self._channel] / self.rate)

    def push(self, block: Samples) -> Samples:
        """Take (samples,) or (samples, channels) at `rate`, and return the mono 16 kHz audio that is ready."""
        if not len(block):
            return np.zeros(0, np.float32)
        block = np.ascontiguousarray(block, dtype=np.float32).reshape(len(block), -1)
        peak = np.abs(block).max()
        if not np.isfinite(peak):
            raise InputError("The audio has samples that are not numbers (NaN or infinity).")
        if not self._frames:
            zeros = int(block.any(axis=1).argmax()) if peak else len(block)
            self._skipped += zeros
            if not len(block := block[zeros:]):
                return np.zeros(0, np.float32)
            self._open(block.shape[1])
            self._last = block[:1]
        if self.silent or peak >= _NEAR_FULL_SCALE:
            change = np.diff(block, axis=0, prepend=self._last)
            self._largest_change = max(self._largest_change, float(np.abs(change).max()))
            flat_topped = (np.abs(block) >= _NEAR_FULL_SCALE) & (change == 0)
            self._clipped += flat_topped.sum(axis=0)
        self._frames += len(block)
        self._last = block[-1:].copy()
        return self._voice(self._resampler.resample_chunk(block))

    def flush(self) -> Samples:
        """Return the audio still held back, followed by a few milliseconds of silence."""
        tail = self._resampler.resample_chunk(self._last[:0], last=True)
        return self._voice(np.pad(tail, ((0, _CHANNEL_STEP), (0, 0))))

    def _voice(self, audio: Samples) -> Samples:
        """From (samples, channels), keep the channel that has lately had the most energy.

        A mix would add the other channels' noise, and cancel channels that are wired in antiphase.
        """
        if audio.shape[1] == 1:
            return audio[:, 0]
        piece = self._steps.push(audio, _CHANNEL_STEP)
        if piece is None:
            return audio[:0, 0]
        steps = piece.reshape(-1, _CHANNEL_STEP, audio.shape[1]).transpose(0, 2, 1).copy()  # (steps, channels, samples)
        chosen = []
        for energy in steps.var(axis=2, dtype=float):
            self._energy = _ENERGY_KEPT * self._energy + energy
            if self._energy.max() > _SWITCH_RATIO * self._energy[self._channel]:
                self._channel = int(self._energy.argmax())
            chosen.append(self._channel)
        return np.asarray(steps[np.arange(len(steps)), chosen].ravel())
