"""Turns a scene into rows of inputs and targets, for the networks of notes and of singing."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from realtime.hearing.features import AudioFeatures, ContourFeatures
from realtime.hearing.frames import FRAME_SECONDS, HOP, RATE, Table, frame_times
from realtime.hearing.pitch import Pitches, PitchTracker
from realtime.hearing.singing import SOUNDS
from realtime.hearing.spectra import WINDOW, Analyser
from realtime.sound import Samples
from scoring.notes import Floats
from training.material import Material
from training.scenes import Scene, stage, true_pitch
from training.singers import pick

Rows = NDArray[np.float16]
"""A frame a row: the features, and then the targets. A target that is not known is NaN."""


class Target(IntEnum):
    """The columns after the features. The first four are in the order of the notes network's outputs."""

    ONSET = 0
    SOUNDING = 1
    VOICED = 2
    OFFSET = 3
    SOUND = 4
    """An index into `SOUNDS`."""
    AUDIBLE = 5
    """How much the frame counts in learning which sound it is."""
    SECOND_VOICE = 6


OTHER_SOUNDS = {"speech": 0.42, "espeak": 0.06, "instrument": 0.3, "noise": 0.22}
_TARGET_WIDTH = 0.029  # seconds: the deviation of the bump that marks an onset or an offset
_LEAST_NOTE = 0.06  # less than this of a note, at the edge of a clip, is no note
_AUDIBLE_DB = 25  # under the clip's loudest frames
_CLOSING_FRAMES = 14
_BARE_CHANCE = 0.13
_BEFORE_CHANCE, _AFTER_CHANCE = 0.16, 0.1


def example(material: Material, source: str, seed: int) -> Rows:
    """A scene around one clip from `source`. Singing may have another sound before or after it."""
    rng = np.random.default_rng([2, seed])
    sources = [source]
    bare = source in ("ssvd", "pjs", "mir1k", "synthetic", "tone", "slides") and rng.random() < _BARE_CHANCE
    if not bare and rng.random() < _BEFORE_CHANCE:
        sources.insert(0, pick(OTHER_SOUNDS, rng))
    if not bare and rng.random() < _AFTER_CHANCE:
        sources.append(pick(OTHER_SOUNDS, rng))
    voice_chance = 0 if bare or source in OTHER_SOUNDS else 0.12
    scene = stage(sources, material, rng, din_chance=0.05 if bare else 0.22, voice_chance=voice_chance)

    spectra = Analyser().push(np.pad(scene.audio, (WINDOW // 2, WINDOW // 2 + _CLOSING_FRAMES * HOP)))
    pitches = PitchTracker().push(spectra)
    time = frame_times(len(pitches.pitch))
    truth = true_pitch(scene, time)
    targets = np.full((len(time), len(Target)), np.nan)
    targets[:, [Target.ONSET, Target.SOUNDING, Target.OFFSET]] = _note_targets(scene, time)
    if bare:
        features = _bare_features(pitches, spectra.level_db, truth, rng)
    else:
        features = AudioFeatures().push(spectra, pitches)
        targets[:, Target.VOICED] = np.sign(truth)
        targets[:, [Target.SOUND, Target.AUDIBLE, Target.SECOND_VOICE]] = _sound_targets(scene, time, pitches)
    return np.column_stack([features, targets]).astype(np.float16)


def _note_targets(scene: Scene, time: Floats) -> Floats:
    """Onset, sounding and offset."""
    known, spans = np.ones(len(time), bool), [np.zeros((0, 2))]
    for start, clip in scene.clips:
        if clip.notes is None:
            known &= (time < start - 0.05) | (time > start + clip.seconds + 0.05)
        else:
            whole = (clip.notes[:, 1] > _LEAST_NOTE) & (clip.notes[:, 0] < clip.seconds - _LEAST_NOTE)
            spans.append(clip.notes[whole, :2].clip(0, clip.seconds) + start)
    notes = np.concatenate(spans)
    distance = np.abs(time[:, None, None] - notes).min(axis=1, initial=np.inf)
    onset, offset = np.exp(-0.5 * (distance / _TARGET_WIDTH) ** 2).T
    inside = np.minimum(time[:, None] - notes[:, 0], notes[:, 1] - time[:, None]) / FRAME_SECONDS + 0.5
    sounding = np.minimum(np.clip(inside, 0, 1).sum(axis=1), 1)
    return np.where(known[:, None], np.column_stack([onset, sounding, offset]), np.nan)


def _sound_targets(scene: Scene, time: Floats, pitches: Pitches) -> Floats:
    """Which sound it is, how much that counts, and whether a second voice is about."""
    targets = np.zeros((len(time), 3))
    for start, clip in scene.clips:
        during = (time >= start) & (time < start + clip.seconds)
        targets[time >= start, 0] = SOUNDS.index(clip.sound)
        # Only a sound with a pitch can become a note.
        targets[during, 1] = _audible(clip.audio, time[during] - start) * (0.1 + 0.9 * pitches.confidence[during])
    if scene.behind is not None:
        targets[:, 2] = ndimage.maximum_filter1d(_audible(scene.behind, time), round(2 / FRAME_SECONDS))
    return targets


def _audible(audio: Samples, time: Floats) -> Floats:
    power = np.pad(audio, (0, -len(audio) % HOP)).reshape(-1, HOP).var(axis=1)
    loud = power > np.percentile(power, 98) * 10 ** (-_AUDIBLE_DB / 10)
    return np.asarray(np.interp(time, (np.arange(len(loud)) + 0.5) * HOP / RATE, loud, right=0))


def _bare_features(pitches: Pitches, level_db: Table, truth: Floats, rng: np.random.Generator) -> Table:
    """As other trackers would give them: some strict, some smoothed, some in coarse steps."""
    voiced = (pitches.confidence > rng.uniform(0.25, 0.9)) & (level_db > -rng.uniform(22, 45))
    voiced &= pitches.periodicity > rng.uniform(0, 0.9)
    pitch = pitches.pitch.copy()
    if not np.isnan(truth).any() and rng.random() < 0.55:
        pitch, voiced = truth.astype(np.float32), truth > 0
    elif rng.random() < 0.6:
        size = rng.choice([3, 5])
        pitch, voiced = ndimage.median_filter(pitch, size), ndimage.median_filter(voiced, size)
    if rng.random() < 0.25:
        for start in rng.integers(0, len(pitch), len(pitch) // 80):  # octave slips
            pitch[start : start + rng.integers(1, 6)] += rng.choice([-12, 12])
    if rng.random() < 0.15:
        step = float(rng.choice([0.1, 0.2]))
        pitch = (np.round(pitch / step) * step).astype(np.float32)
    return ContourFeatures().push(pitch, voiced.astype(np.float32))
