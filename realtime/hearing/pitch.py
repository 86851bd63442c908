"""Our own pitch tracker. A small network scores each of a frame's candidates, and the chance that none is the voice.

Each layer links a candidate to those of an earlier frame that had about its pitch. So the network knows how a pitch
began and how it has wavered since, which tells a voice from the instruments around it.

It covers A1 to C7, and looks no further ahead than the frame's own window.
"""

from dataclasses import dataclass

import numpy as np

from realtime.hearing.candidates import CANDIDATES, Proposer, exact_pitch
from realtime.hearing.frames import Table
from realtime.hearing.spectra import Spectra
from realtime.hearing.weights import Weights, softmax

LAGS = (1, 2, 4, 8, 16)
"""For each layer, how many frames back it links."""
LINK_WIDTHS = (0.5, 0.6, 0.8, 1.0, 1.0)
"""And the step in semitones over which a link fades."""
UNLINKED = 0.3
"""The weight of having no forerunner, against which the links are weighed."""
FINEST_STEP, WIDEST_STEP = 0.01, 3.0
"""A layer is told the step from the nearest forerunner, on a logarithmic scale between these many semitones."""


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
        self._past_pitch = np.zeros((max(LAGS), CANDIDATES), np.float32)
        self._past = [np.zeros((lag, CANDIDATES, self._weights.width("alone")), np.float32) for lag in LAGS]

    def push(self, spectra: Spectra) -> Pitches:
        candidates = self._proposer.push(spectra)
        chances = self._chances(candidates.description, candidates.pitch)[:, :CANDIDATES]
        best = np.arange(len(chances)), chances.argmax(axis=1)
        pitch = exact_pitch(spectra, candidates.pitch[best])
        return Pitches(pitch, chances[best], candidates.periodicity[best].clip(0, 1))

    def _chances(self, description: Table, pitch: Table) -> Table:
        """Shaped (frames, CANDIDATES + 1). The last is the chance that there is no voice."""
        weights, frames, rows = self._weights, len(pitch), pitch.size
        state = weights.rectified("alone", weights.rectified("in", description.reshape(rows, -1)))
        for index, (links, step) in enumerate(zip(*self._links(pitch), strict=True)):
            now = state.reshape(frames, CANDIDATES, -1)
            stream = np.concatenate([self._past[index], now])
            earlier, self._past[index] = stream[:frames], stream[frames:]
            best = stream.max(axis=1)
            rivals = weights.linear(f"rivals{index}", np.concatenate([best[-frames:], best[:frames]], axis=1))
            own = np.concatenate([now, links @ earlier, step], axis=2).reshape(rows, -1)
            change = weights.linear(f"linked{index}", own).reshape(now.shape)
            change += rivals[:, None]
            state = state + np.maximum(change, 0, out=change).reshape(rows, -1)
        scores = weights.linear("out", state).reshape(frames, CANDIDATES)
        return softmax(np.column_stack([scores, np.zeros(frames, np.float32)]))

    def _links(self, pitch: Table) -> tuple[Table, Table]:
        """For each layer, frame and candidate: the weight of each earlier candidate, and the step from the nearest."""
        stream = np.concatenate([self._past_pitch, pitch])
        self._past_pitch = stream[len(pitch) :]
        earlier = np.stack([stream[max(LAGS) - lag : -lag] for lag in LAGS])
        # The earlier candidates come first, as numpy is slow to sum over a short last axis.
        steps = np.minimum(np.abs(np.moveaxis(earlier, 2, 0)[..., None] - pitch), WIDEST_STEP)
        nearness = np.exp(-np.square(steps / np.array(LINK_WIDTHS, np.float32)[:, None, None]))
        links = np.moveaxis(nearness / (nearness.sum(axis=0) + UNLINKED), 0, 3)
        return np.ascontiguousarray(links), np.log10(steps.min(axis=0) + FINEST_STEP)[..., None] + 1
