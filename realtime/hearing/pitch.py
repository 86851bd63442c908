"""Our own pitch tracker. One small network scores each of a frame's candidates, and the chance that none is right.

It covers C2 to C7, and looks no further ahead than the frame's own window.
"""

from dataclasses import dataclass

import numpy as np

from realtime.hearing.candidates import CANDIDATES, WIDTH, Proposer, exact_pitch
from realtime.hearing.frames import Table
from realtime.hearing.spectra import Spectra
from realtime.hearing.weights import Weights, softmax


@dataclass(frozen=True)
class Pitches:
    """One value a frame."""

    pitch: Table
    """The likeliest MIDI pitch, voiced or not."""
    confidence: Table
    """The chance that the frame is voiced at that pitch."""
    periodicity: Table
    """How exactly the waveform repeats at it, from about 0 for noise to 1 for a steady tone."""


class PitchTracker:
    def __init__(self) -> None:
        self._proposer = Proposer()
        self._weights = Weights("pitch")

    def push(self, spectra: Spectra) -> Pitches:
        candidates = self._proposer.push(spectra)
        chances = self._chances(candidates.description)[:, :CANDIDATES]
        best = np.arange(len(chances)), chances.argmax(axis=1)
        pitch = exact_pitch(spectra, candidates.pitch[best])
        return Pitches(pitch, chances[best], candidates.periodicity[best].clip(0, 1))

    def _chances(self, description: Table) -> Table:
        """Shaped (frames, CANDIDATES + 1). Each candidate is judged alone, and then against the best of its rivals."""
        weights, frames = self._weights, len(description)
        alone = weights.rectified("alone", weights.rectified("in", description.reshape(-1, WIDTH)))
        rivals = weights.linear("rivals", alone.reshape(frames, CANDIDATES, -1).max(axis=1))
        compared = weights.linear("compared", alone).reshape(frames, CANDIDATES, -1) + rivals[:, None]
        scores = weights.linear("out", np.maximum(compared, 0).reshape(frames * CANDIDATES, -1)).reshape(frames, -1)
        return softmax(np.column_stack([scores, np.zeros(frames, np.float32)]))
