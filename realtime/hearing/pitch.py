"""Our own pitch tracker. A small network scores each of a frame's candidates, and the chance that none is the voice.

Each layer links a candidate to those of an earlier frame that had about its pitch. So the network knows how a pitch
began and how it has wavered since, which tells a voice from the instruments around it.

It covers A1 to C7, and looks no further ahead than the frame's own window.
"""

from dataclasses import dataclass

import numpy as np

from realtime.hearing.batch import Batch
from realtime.hearing.candidates import CANDIDATES, exact_pitch, propose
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
_FADING = -1 / np.array(LINK_WIDTHS, np.float32)[:, None] ** 2


@dataclass(frozen=True)
class Pitches:
    """One value a frame."""

    pitch: Table
    """The likeliest MIDI pitch, voiced or not."""
    confidence: Table
    """The chance that the frame is voiced at that pitch."""
    periodicity: Table
    """How exactly the waveform repeats at it, from about 0 for noise to 1 for a steady tone."""


def track_pitch(batch: Batch, spectra: Spectra) -> Pitches:
    candidates = propose(batch, spectra)
    chances = _chances(batch, candidates.description, candidates.pitch)[:, :CANDIDATES]
    best = np.arange(len(chances)), chances.argmax(axis=1)
    pitch = exact_pitch(spectra, candidates.pitch[best])
    return Pitches(pitch, chances[best], candidates.periodicity[best].clip(0, 1))


def _chances(batch: Batch, description: Table, pitch: Table) -> Table:
    """Shaped (frames, CANDIDATES + 1). The last is the chance that there is no voice."""
    weights, frames, rows = Weights("pitch"), len(pitch), pitch.size
    state = weights.rectified("alone", weights.rectified("in", description.reshape(rows, -1)))
    for index, (lag, links, step) in enumerate(zip(LAGS, *_links(batch, pitch), strict=True)):
        now = state.reshape(frames, CANDIDATES, -1)
        best = _most_of_any_candidate(now)
        [earlier] = batch.earlier(f"candidates {index}", now, [lag])
        [earlier_best] = batch.earlier(f"rivals {index}", best, [lag])
        rivals = weights.linear(f"rivals{index}", np.concatenate([best, earlier_best], axis=1))
        own = np.concatenate([now, links @ earlier, step], axis=2).reshape(rows, -1)
        change = weights.linear(f"linked{index}", own).reshape(now.shape)
        change += rivals[:, None]
        state += np.maximum(change, 0, out=change).reshape(rows, -1)
    scores = weights.linear("out", state).reshape(frames, CANDIDATES)
    return softmax(np.column_stack([scores, np.zeros(frames, np.float32)]))


def _most_of_any_candidate(state: Table) -> Table:
    """As `state.max(axis=1)`, which takes three times as long."""
    while (half := state.shape[1] // 2) > 0:
        state = np.maximum(state[:, :half], state[:, -half:])
    return state[:, 0]


def _links(batch: Batch, pitch: Table) -> tuple[Table, Table]:
    """For each layer, frame and candidate: the weight of each earlier candidate, and the step from the nearest."""
    earlier = np.array(batch.earlier("candidates' pitches", pitch, LAGS))
    # The earlier candidates come first, as numpy is slow to sum over a short last axis.
    steps = np.repeat(earlier.transpose(2, 0, 1), CANDIDATES, axis=2) - pitch.ravel()
    steps = np.minimum(np.abs(steps, out=steps), WIDEST_STEP, out=steps)
    nearness = np.exp(np.square(steps) * _FADING)
    nearness /= nearness.sum(axis=0) + UNLINKED
    by_candidate = (len(LAGS), *pitch.shape, -1)
    links = np.ascontiguousarray(nearness.transpose(1, 2, 0)).reshape(by_candidate)
    return links, np.log10(steps.min(axis=0) + FINEST_STEP).reshape(by_candidate) + 1
