"""Clips put together as a microphone would hear them: one after another, in a room, over noise, music or a voice."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Floats, hz_to_midi
from training.clips import Clip
from training.company import Company, company, sung_tune
from training.damage import damage, mix
from training.edits import fade_held_notes
from training.material import Material

_UNDAMAGED_CHANCE = 0.16
_UNDAMAGED_IF_MADE = 0.35  # a made sound often goes straight to the program
_MADE = {"tone", "fading", "slides", "synthetic", "instrument", "espeak", "hum"}
_FADED_CHANCE = 0.08
_REMEMBERED = (
    1.0  # seconds after the last sung note in which a piano or a neighbour is still known not to be the singer
)


@dataclass(frozen=True)
class Scene:
    audio: Samples
    clips: list[tuple[float, Clip]]
    """Each with the time at which it starts, at its level, and before any damage."""
    company: Company | None
    """What sounds along with the first clip, likewise."""

    def sung_from_and_to(self) -> tuple[float, float]:
        start, clip = self.clips[0]
        tune = sung_tune(clip)
        return (start + tune[0, 0], start + tune[-1, 1]) if len(tune) else (start, start + clip.seconds)

    def singer_is_plain(self, time: Floats) -> NDArray[np.bool_]:
        """At which times a listener could tell which sound to follow. Alone, a piano or a neighbour has notes too."""
        if self.company is None or self.company.kind == "band":
            return np.ones(len(time), bool)
        first, last = self.sung_from_and_to()
        return np.asarray((time > first - 0.06) & (time < last + _REMEMBERED) & (not self.company.rivals_the_singer))


def stage(
    sources: list[str], material: Material, rng: np.random.Generator, din_chance: float, in_company: bool
) -> Scene:
    """One clip from each of the `sources`, which are names of `Material`'s methods."""
    clips: list[tuple[float, Clip]] = []
    parts = [np.zeros(int(RATE * rng.choice([0, 0, rng.uniform(0, 2.5)])) if in_company else 0, np.float32)]
    for source in sources:
        clip = getattr(material, source)(rng)
        clip = replace(clip, audio=_at_level(clip.audio, rng.normal(0, 4)))
        parts.append(np.zeros(int(RATE * rng.choice([0.5, rng.uniform(0.1, 1.5)])) if clips else 0, np.float32))
        clips.append((sum(map(len, parts)) / RATE, clip))
        parts.append(clip.audio)
    parts.append(np.zeros(int(RATE * rng.choice([0, rng.uniform(0, 1.2)])), np.float32))
    audio, others = np.concatenate(parts), None
    start, first = clips[0]
    if in_company:
        others = company(first, start, len(audio), material, rng)
        others = replace(others, audio=_at_level(others.audio, others.db) * _peak(first.audio))
        audio = audio + others.audio
    if rng.random() < din_chance:
        snr_db = rng.uniform(-4, 8) if rng.random() < 0.5 else rng.uniform(8, 30)
        audio = mix(audio, np.resize(material.din(rng).audio, len(audio)), snr_db)
    if rng.random() < (_UNDAMAGED_IF_MADE if _MADE.intersection(sources) else _UNDAMAGED_CHANCE):
        hiss = rng.choice([0, 10 ** rng.uniform(-4.5, -2.5)]) * rng.standard_normal(len(audio), dtype=np.float32)
        audio = (_at_level(audio, -10) + hiss).astype(np.float32)
    else:
        audio = damage(audio, rng)
    is_lone_singer = len(clips) == 1 and first.sound == "singing" and not in_company
    if is_lone_singer and rng.random() < _FADED_CHANCE and len(tune := sung_tune(first)):
        audio = fade_held_notes(audio, tune, rng)
    return Scene(audio, clips, others)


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
    return np.where(scene.singer_is_plain(time), pitch, np.nan)


def _peak(audio: Samples) -> float:
    return float(np.percentile(np.abs(audio[::5]), 99.5)) + 0.02 * float(np.abs(audio).max()) + 1e-9


def _at_level(audio: Samples, db: float) -> Samples:
    return np.asarray(audio * (10 ** (db / 20) / _peak(audio)), dtype=np.float32)
