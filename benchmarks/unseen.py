"""Hearing recordings with the weights that never heard them, and scoring notes against labels."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from mir_eval import transcription

from realtime.hearing import weights
from scoring.notes import Notes, midi_to_hz
from training.recordings import HELD_OUT_WEIGHTS, recordings

NOTE_SCORES = ("COn", "COnP", "COnPOff", "COnOff")


def held_out_weights() -> AbstractContextManager[Any]:
    return patch.object(weights, "FOLDER", HELD_OUT_WEIGHTS)


@contextmanager
def held_out_folder(data: Path, name: str) -> Iterator[Path]:
    """A folder of links to one set's held-out recordings and their labels, for scripts that read whole folders."""
    with tempfile.TemporaryDirectory() as folder:
        for recording in recordings(data, name, held_out=True):
            for path in recording.parent.glob(f"{recording.stem}.*"):
                Path(folder, path.name).symlink_to(path.resolve())
        yield Path(folder)


def note_scores(labels: Notes, notes: Notes) -> list[float]:
    """The F-measures of `NOTE_SCORES`."""
    overlap = partial(
        transcription.precision_recall_f1_overlap,
        *(labels[:, :2], midi_to_hz(labels[:, 2]), notes[:, :2], midi_to_hz(notes[:, 2])),
    )
    onsets = transcription.onset_precision_recall_f1(labels[:, :2], notes[:, :2])
    return [onsets[2], overlap(offset_ratio=None)[2], overlap()[2], overlap(pitch_tolerance=np.inf)[2]]
