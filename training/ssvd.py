"""The SSVD recordings, and the folds in which they are left out of training."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Notes

FOLDS = 5
FOLD_WEIGHTS = Path(__file__).parents[1] / "benchmarks" / "folds"


def folds(folder: Path) -> list[list[Path]]:
    """Every fifth recording, in order of name."""
    paths = sorted(folder.glob("*.flac"))
    return [paths[fold::FOLDS] for fold in range(FOLDS)]


def weights_without(fold: int) -> Path:
    return FOLD_WEIGHTS / f"without-{fold}.npz"


def read_audio(path: Path) -> Samples:
    audio, rate = soundfile.read(path, dtype="float32")
    return np.asarray(soxr.resample(audio if audio.ndim == 1 else audio.mean(axis=1), rate, RATE))


def read_labels(path: Path, suffix: str = ".notes.csv") -> Notes:
    return np.loadtxt(path.with_suffix(suffix), delimiter=",", skiprows=1, ndmin=2)
