"""Other people's recordings: how they are read, and which third of each set is held out of training."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Contour, Notes

HELD_OUT_WEIGHTS = Path(__file__).parents[1] / "benchmarks" / "held_out"
"""Weights that were fitted as the shipped ones were, but without the held-out recordings."""

_HELD_OUT_EVERY = 3
# Each set's files, and which word of a name tells who or what made the sound. None means the whole name.
_SETS = {
    "ssvd": ("*.flac", None),  # it doesn't say who sings
    "pjs": ("*.flac", None),  # one singer, so songs are held out
    "mir1k": ("*.ogg", 0),
    "qbsh": ("recalls/*.wav", 0),
    "ioacas": ("recalls/*.ogg", 0),
    "singreal": ("*.flac", None),  # a singer in each
    "backing": ("*.ogg", 0),
    "speech": ("*.ogg", 1),
    "noise": ("*.ogg", 1),
}


@cache
def recordings(data: Path, name: str, held_out: bool) -> list[Path]:
    """One side of a set. Every third source is held out, in order of name."""
    pattern, word = _SETS[name]
    paths = sorted((data / name).glob(pattern))
    sources = [path.stem if word is None else path.stem.split("_")[word] for path in paths]
    if name == "noise":
        sources = [source.split("-")[1] for source in sources]  # clips that were cut from one recording stay together
    held = set(sorted(set(sources))[1::_HELD_OUT_EVERY])
    return [path for path, source in zip(paths, sources, strict=True) if (source in held) == held_out]


@cache
def read_audio(path: Path) -> Samples:
    audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return np.asarray(soxr.resample(audio.mean(axis=1), rate, RATE))


def read_labels(path: Path, suffix: str = ".notes.csv") -> Notes:
    return np.loadtxt(path.with_suffix(suffix), delimiter=",", skiprows=1, ndmin=2)


def read_contour(path: Path) -> Contour:
    return Contour(*read_labels(path, ".f0.csv").T)
