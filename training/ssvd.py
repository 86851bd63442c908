"""The SSVD recordings, and which of them are kept out of training."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from realtime.frames import RATE
from realtime.transcription import Samples
from scoring.notes import Notes


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """The recordings to train on, and every fifth one, left out."""
    paths = sorted(folder.glob("*.flac"))
    left_out = paths[2::5]
    return [path for path in paths if path not in left_out], left_out


def read_audio(path: Path) -> Samples:
    audio, rate = soundfile.read(path, dtype="float32")
    return np.asarray(soxr.resample(audio if audio.ndim == 1 else audio.mean(axis=1), rate, RATE))


def read_labels(path: Path, suffix: str = ".notes.csv") -> Notes:
    return np.loadtxt(path.with_suffix(suffix), delimiter=",", skiprows=1, ndmin=2)
