"""What came out of the virtual speaker."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from realtime.sound import Samples
from scoring.notes import Floats
from tests.virtual_microphone import VirtualMicrophone

AUDIBLE = 1e-3


@contextmanager
def overhearing(microphone: VirtualMicrophone, path: Path) -> Iterator[None]:
    recorder = microphone.overhear(path)
    yield
    recorder.terminate()
    recorder.wait()


def stretches(samples: Samples, rate: int, shortest_gap: float = 0.15) -> Floats:
    """The start and end, in seconds, of each stretch of sound."""
    loud = np.flatnonzero(np.abs(samples.reshape(len(samples), -1)).max(axis=1) > AUDIBLE) / rate
    breaks = np.flatnonzero(np.diff(loud) > shortest_gap)
    return np.column_stack([loud[np.r_[0, breaks + 1]], loud[np.r_[breaks, -1]]])


def stretches_in(path: Path) -> Floats:
    return stretches(*soundfile.read(path))


def silences(found: Floats) -> list[float]:
    return list(found[1:, 0] - found[:-1, 1])
