"""Notes for the recordings that have none, from a teacher network that sees far ahead and hears each at several speeds.

They are a model's labels. They teach the network that ships to hear the same through damage, and score nothing.
"""

from pathlib import Path

import numpy as np

from realtime.hearing import boundaries
from realtime.hearing.features import AudioFeatures
from realtime.hearing.frames import FRAME_SECONDS, HOP
from realtime.hearing.network import Architecture, Network
from realtime.hearing.pitch import PitchTracker
from realtime.hearing.spectra import WINDOW, Analyser
from realtime.hearing.weights import sigmoid
from realtime.sound import Samples
from scoring.notes import Floats
from training.clips import Clip, at_speed
from training.recordings import read_audio

_SPEEDS = (0.84, 0.92, 1, 1.09, 1.19)


def teacher_design(scratch: Path) -> Architecture:
    """The notes network with every layer centred. Its weights are kept in `scratch`."""
    early, later = (
        tuple((dilation, 1) for dilation, _ in layers)
        for layers in (boundaries.DESIGN.early_layers, boundaries.DESIGN.later_layers)
    )
    return Architecture(str(scratch / "teacher"), early, later)


def label(scratch: Path, path: Path) -> None:
    """Store a recording's notes where `Material` finds them. Their pitch is the tracker's median."""
    audio, design = read_audio(path), teacher_design(scratch)
    time = np.arange(len(audio) // HOP) * FRAME_SECONDS
    heard = []
    for speed in _SPEEDS:
        curves = _curves(at_speed(Clip(audio, "singing"), speed).audio, design)
        heard.append([np.interp(time / speed, np.arange(len(curves)) * FRAME_SECONDS, curve) for curve in curves.T])
    onset, sounding, _ = np.mean(heard, axis=0)
    pitch = heard[_SPEEDS.index(1)][2]

    found = boundaries.Boundaries()
    for chances in zip(onset.tolist(), sounding.tolist(), strict=True):
        found.step(*chances)
    found.close(found.now)
    spans = [(span.onset, span.offset or 0) for span in found.spans]
    notes = [
        (on, off, np.median(pitch[(time >= on) & (time < off)]))
        for on, off in spans
        if off - on >= boundaries.SHORTEST_NOTE
    ]
    np.save(scratch / f"{path.stem}.notes.npy", np.array(notes).reshape(-1, 3))


def _curves(audio: Samples, design: Architecture) -> Floats:
    """Each frame's onset, sounding and pitch."""
    spectra = Analyser().push(np.pad(audio, (WINDOW // 2, WINDOW // 2 + design.lookahead * HOP)))
    pitches = PitchTracker().push(spectra)
    chances = sigmoid(Network(design).push(AudioFeatures().push(spectra, pitches))[1][design.lookahead :, :2])
    return np.column_stack([chances, pitches.pitch[: len(chances)]])
