"""Clips put together as a microphone would hear them: one after another, in a room, over noise or another voice."""

from dataclasses import dataclass

import numpy as np

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Floats, hz_to_midi
from training.clips import Clip
from training.damage import damage, mix
from training.material import Material
from training.singers import pick

_UNDAMAGED_CHANCE = 0.12
_UNDAMAGED_IF_MADE = 0.35  # a made sound often goes straight to the program
_MADE = {"tone", "fading", "slides", "synthetic", "instrument", "espeak"}
_SECOND_VOICES = {"speech": 0.8, "espeak": 0.05, "mir1k": 0.15}


@dataclass(frozen=True)
class Scene:
    audio: Samples
    clips: list[tuple[float, Clip]]
    """Each with the time at which it starts, and before any damage."""
    behind: Samples | None
    """The second voice, alone."""


def stage(
    sources: list[str], material: Material, rng: np.random.Generator, din_chance: float, voice_chance: float
) -> Scene:
    """One clip from each of the `sources`, which are names of `Material`'s methods."""
    clips: list[tuple[float, Clip]] = []
    parts: list[Samples] = []
    start = 0
    for source in sources:
        clip = getattr(material, source)(rng)
        gap = np.zeros(int(RATE * rng.choice([0.5, rng.uniform(0.1, 1.5)])) if parts else 0, np.float32)
        parts += [gap, _at_level(clip.audio, rng.normal(0, 4))]
        clips.append(((start + len(gap)) / RATE, clip))
        start += len(gap) + len(clip.audio)
    audio, behind = np.concatenate(parts), None
    if rng.random() < voice_chance:
        source = getattr(material, pick(_SECOND_VOICES, rng))
        behind = np.resize(np.concatenate([source(rng).audio for _ in range(2)]), len(audio))
        audio = audio + _at_level(behind, rng.uniform(-21, -8)) * _peak(audio)
    if rng.random() < din_chance:
        snr_db = rng.uniform(-4, 8) if rng.random() < 0.5 else rng.uniform(8, 30)
        audio = mix(audio, np.resize(material.din(rng).audio, len(audio)), snr_db)
    if rng.random() < (_UNDAMAGED_IF_MADE if _MADE.intersection(sources) else _UNDAMAGED_CHANCE):
        hiss = rng.choice([0, 10 ** rng.uniform(-4.5, -2.5)]) * rng.standard_normal(len(audio), dtype=np.float32)
        return Scene((_at_level(audio, -10) + hiss).astype(np.float32), clips, behind)
    return Scene(damage(audio, rng), clips, behind)


def true_pitch(scene: Scene, time: Floats) -> Floats:
    """The MIDI pitch at each time: 0 where there is none, and NaN where it is not known."""
    pitch = np.zeros(len(time))
    for start, clip in scene.clips:
        during = (time >= start) & (time < start + clip.seconds)
        pitch[during] = np.nan
        if clip.contour is not None:
            labelled, hz = clip.contour.time + start, clip.contour.hz
            voiced = np.interp(time[during], labelled, np.sign(hz))  # between the labels, a share
            midi = np.interp(time[during], labelled, np.sign(hz) * hz_to_midi(np.maximum(hz, 1)))
            pitch[during] = np.where(voiced < 0.5, 0, midi / np.maximum(voiced, 0.5))
    return pitch


def _peak(audio: Samples) -> float:
    return float(np.percentile(np.abs(audio[::5]), 99.5)) + 0.02 * float(np.abs(audio).max()) + 1e-9


def _at_level(audio: Samples, db: float) -> Samples:
    return np.asarray(audio * (10 ** (db / 20) / _peak(audio)), dtype=np.float32)
