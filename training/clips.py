"""A sound with whatever is known of it, which is what every source of training audio gives."""

from dataclasses import dataclass, replace

import numpy as np
import soxr

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Contour, Notes

NO_NOTES = np.zeros((0, 3))


@dataclass(frozen=True)
class Clip:
    """Mono audio at 16 kHz. What is not known is None, and teaches nothing."""

    audio: Samples
    sound: str
    """One of `realtime.hearing.singing.SOUNDS`."""
    notes: Notes | None = None
    contour: Contour | None = None
    """0 Hz is unvoiced, and NaN is not known."""

    @property
    def seconds(self) -> float:
        return len(self.audio) / RATE


def excerpt(clip: Clip, start: float, end: float) -> Clip:
    audio, notes = clip.audio[int(start * RATE) : int(end * RATE)], clip.notes
    if notes is not None:
        notes = notes - [start, start, 0]
        notes = notes[(notes[:, 1] > 0) & (notes[:, 0] < len(audio) / RATE)]
    return Clip(audio, clip.sound, notes, clip.contour and Contour(clip.contour.time - start, clip.contour.hz))


def at_speed(clip: Clip, speed: float) -> Clip:
    """Played faster or slower, which gives it another voice, range and tempo."""
    return replace(
        clip,
        audio=soxr.resample(clip.audio, RATE * speed, RATE, "LQ"),
        notes=None if clip.notes is None else clip.notes / [speed, speed, 1] + [0, 0, 12 * np.log2(speed)],
        contour=clip.contour and Contour(clip.contour.time / speed, clip.contour.hz * speed),
    )


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
