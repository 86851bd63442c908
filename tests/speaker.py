"""What came out of the virtual speaker."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from realtime.sound import Samples
from scoring.notes import Floats
from tests.virtual_microphone import VirtualMicrophone

AUDIBLE = 1e-3
A_MOMENT = 20_000
"""Bytes of what is overheard: about 0.2 s."""


@contextmanager
def overhearing(microphone: VirtualMicrophone, path: Path) -> Iterator[None]:
    def size() -> int:
        return path.stat().st_size if path.exists() else 0

    def wait_for_sound() -> None:
        enough, deadline = size() + A_MOMENT, time.monotonic() + 20
        while size() < enough and time.monotonic() < deadline:
            time.sleep(0.01)

    path.unlink(missing_ok=True)
    recorder = microphone.overhear(path)
    wait_for_sound()  # on a busy machine the recorder starts late, and runs behind
    yield
    wait_for_sound()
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
