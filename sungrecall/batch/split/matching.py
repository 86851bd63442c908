"""How like each target a run of phrases is, in any key and at any tempo.

It is dynamic time warping on the pitch, with all the targets side by side. Each path carries its own key, which follows
the singer. Gains are log odds against singing that has nothing to do with the target. The numbers are our own choices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.notes import OCTAVE, OFFSET, ONSET, PITCH, Floats, Notes
from sungrecall.batch.split.phrases import PLAYED, Phrase

FINEST_STEP, USUAL_FRAMES, MOST_FRAMES = 0.08, 56, 160
"""The seconds in a frame, unless the usual target or the longest would then have more frames than these."""
SUNG_WIDTH, PLAYED_WIDTH = 1.0, 0.5
"""Semitones off at which a frame fits half as well."""
IN_TUNE, ANY_PITCH, PER_FRAME = 3.2, 0.12, 0.4
"""The odds for a frame, and how much of their log counts, as one frame is much like the next."""
OFF_TEMPO = 0.1
"""The cost of staying on a frame of the target, or of passing over one."""
FOLLOWS = 0.15
LATE_FRAMES, LATE_START = 6, 0.3
"""A path may begin so many frames into either melody, at this cost for each."""
UNSUNG_SHARE = 3.0
"""The cost of stopping before the end, for the whole target."""
RINGS_ON = 0.12
"""Seconds for which a note counts after its end."""


class Match(NamedTuple):
    """One value for each target."""

    gain: Floats
    key: Floats
    """In semitones above the target."""


class Matcher:
    def __init__(self, targets: Sequence[Notes]) -> None:
        self.seconds = np.array([target[:, OFFSET].max() - target[0, ONSET] for target in targets])
        self._step = max(FINEST_STEP, float(np.median(self.seconds)) / USUAL_FRAMES, self.seconds.max() / MOST_FRAMES)
        frames = np.ceil(self.seconds / self._step).astype(int)
        # A target's row goes on beyond its end, where a singer who goes on too gains nothing.
        places = np.arange(frames.max() + 1)
        self._pitch = np.array([each[self._note_at(each, len(places)), PITCH] for each in targets], np.float32)
        self._is_within = (places < frames[:, None]).astype(np.float32)
        self._for_stopping = -UNSUNG_SHARE * np.maximum(1 - places / frames[:, None], 0).astype(np.float32)
        self._for_starting = np.where(places < LATE_FRAMES, -LATE_START * places, -np.inf).astype(np.float32)

    def from_first(self, phrases: Sequence[Phrase]) -> list[Match]:
        """For the first phrase alone, for the first two, and so on."""
        notes = np.concatenate([phrase.notes for phrase in phrases])
        if not len(notes):
            return [Match(np.zeros(len(self.seconds)), np.zeros(len(self.seconds)))] * len(phrases)
        last_frames = [max(int((phrase.end - notes[0, ONSET]) / self._step), 0) for phrase in phrases]
        heard = self._note_at(notes, max(last_frames) + 1)
        is_sounding = self._times(notes, len(heard)) < notes[heard, OFFSET] + RINGS_ON
        played = np.concatenate([phrase.chances[:, PLAYED] for phrase in phrases])
        widths = np.interp(played[heard], (0, 1), (SUNG_WIDTH, PLAYED_WIDTH))

        # Two more columns stand for the frames before each target.
        gains = np.full((len(self._pitch), self._pitch.shape[1] + 2), -np.inf, np.float32)
        keys, found = np.zeros_like(gains), {}
        for frame, pitch in enumerate(notes[heard, PITCH].tolist()):
            shifts = pitch - self._pitch
            gain, key = _best_steps(gains, keys, OFF_TEMPO * float(is_sounding[frame]) * self._is_within)
            if frame < LATE_FRAMES:
                starting = self._for_starting - LATE_START * frame
                gain, key = np.maximum(gain, starting), np.where(starting > gain, shifts, key)
            if is_sounding[frame]:
                errors = shifts - key
                errors -= OCTAVE * np.rint(errors / OCTAVE)
                fit = 1 / (1 + np.square(np.square(errors / float(widths[frame]))))
                gain += PER_FRAME * np.log(IN_TUNE * fit + ANY_PITCH) * self._is_within
                key += FOLLOWS * errors * fit * self._is_within
            gains[:, 2:], keys[:, 2:] = gain, key
            if frame in last_frames:
                ends = gain + self._for_stopping
                best = np.arange(len(ends)), ends.argmax(axis=1)
                found[frame] = Match(ends[best].astype(float), key[best].astype(float))
        return [found[frame] for frame in last_frames]

    def _times(self, notes: Notes, frames: int) -> Floats:
        return np.asarray(notes[0, ONSET] + (np.arange(frames) + 0.5) * self._step)

    def _note_at(self, notes: Notes, frames: int) -> NDArray[np.intp]:
        """For each frame, the latest note that has begun."""
        return np.asarray(np.searchsorted(notes[:, ONSET], self._times(notes, frames)) - 1)


def _best_steps(gains: Floats, keys: Floats, off_tempo: Floats) -> tuple[Floats, Floats]:
    """Into each frame of each target: from the frame before it, from itself, or from two before."""
    gain, key = gains[:, 1:-1], keys[:, 1:-1]
    for source, cost in ((slice(2, None), off_tempo), (slice(None, -2), OFF_TEMPO)):
        offered = gains[:, source] - cost
        gain, key = np.maximum(gain, offered), np.where(offered > gain, keys[:, source], key)
    return gain, key
