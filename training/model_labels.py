"""Labels for the recordings that have none, from teachers that hear each undamaged, and further ahead than we can.

They are a model's labels. They teach the networks that ship to hear the same in company, and score nothing.
"""

from pathlib import Path

import numpy as np
from scipy import ndimage

from realtime.hearing import boundaries
from realtime.hearing.features import audio_features
from realtime.hearing.frames import FRAME_SECONDS, HOP
from realtime.hearing.network import Architecture, run_network
from realtime.hearing.pitch import track_pitch
from realtime.hearing.spectra import WINDOW, analyse_whole
from realtime.hearing.trackers import TrackerChoice, load_tracker
from realtime.hearing.weights import sigmoid
from realtime.sound import Samples
from scoring.notes import Floats, Notes
from training.clips import Clip, at_speed
from training.recordings import read_audio, read_labels

_SPEEDS = (0.84, 0.92, 1, 1.09, 1.19)
_SURELY_UNVOICED, _SURELY_VOICED = 0.1, 0.8
_LABELS_LATE, _LABELS_STRAY = 0.025, 0.08  # SingReal's, in seconds


def label_pitch(scratch: Path, path: Path) -> None:
    """Store SwiftF0's pitch track, in which a frame that it is unsure of is unknown."""
    tracker = load_tracker(TrackerChoice("swiftf0"))
    assert tracker
    hz, confidence = tracker.track(np.pad(read_audio(path), (tracker.past * HOP, tracker.future * HOP)))
    unvoiced = ndimage.maximum_filter1d(confidence, 3) < _SURELY_UNVOICED
    hz = np.where(confidence > _SURELY_VOICED, hz, np.where(unvoiced, 0, np.nan))
    np.save(scratch / f"{path.stem}.pitch.npy", [np.arange(len(hz)) * FRAME_SECONDS, hz])


def teacher_design(scratch: Path) -> Architecture:
    """The notes network with every layer centred. Its weights are kept in `scratch`."""
    early, later = (
        tuple((dilation, 1) for dilation, _ in layers)
        for layers in (boundaries.DESIGN.early_layers, boundaries.DESIGN.later_layers)
    )
    return Architecture(str(scratch / "teacher"), early, later)


def label_notes(scratch: Path, path: Path) -> None:
    """Store the teacher's notes, heard at several speeds. Their pitch is the tracker's median."""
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
    taught = np.array(notes).reshape(-1, 3)
    if path.with_suffix(".notes.csv").exists():
        taught = _retimed(read_labels(path), taught)
    np.save(scratch / f"{path.stem}.notes.npy", taught)


def _retimed(labels: Notes, taught: Notes) -> Notes:
    """People's notes that follow another convention of time, with the teacher's times wherever it has some near."""
    notes = labels - np.array([_LABELS_LATE, _LABELS_LATE, 0])
    for edge in (0, 1):
        nearest = taught[np.abs(taught[:, edge] - notes[:, edge, None]).argmin(axis=1), edge]
        notes[:, edge] = np.where(np.abs(nearest - notes[:, edge]) < _LABELS_STRAY, nearest, notes[:, edge])
    notes[:-1, 1] = np.minimum(notes[:-1, 1], notes[1:, 0])
    return np.asarray(notes[notes[:, 1] - notes[:, 0] >= boundaries.SHORTEST_NOTE])


def _curves(audio: Samples, design: Architecture) -> Floats:
    """Each frame's onset, sounding and pitch."""
    batch, spectra = analyse_whole(np.pad(audio, (WINDOW // 2, WINDOW // 2 + design.lookahead * HOP)))
    pitches = track_pitch(batch, spectra)
    _, scores = run_network(design, batch, audio_features(batch, spectra, pitches))
    chances = sigmoid(scores[design.lookahead :, :2])
    return np.column_stack([chances, pitches.pitch[: len(chances)]])
