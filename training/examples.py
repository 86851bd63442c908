"""Turns a scene into rows of inputs and targets, for the networks of notes and of singing."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from realtime.hearing.batch import Batch
from realtime.hearing.features import VOICED, audio_features, contour_features
from realtime.hearing.frames import FRAME_SECONDS, HOP, RATE, Table, frame_times
from realtime.hearing.pitch import Pitches, track_pitch
from realtime.hearing.singing import SOUNDS
from realtime.hearing.spectra import WINDOW, analyse_whole
from realtime.sound import Samples
from scoring.notes import Floats
from training.company import sung_tune
from training.material import SINGERS, Material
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
    DROWNED = 7


OTHER_SOUNDS = {"speech": 0.42, "espeak": 0.06, "instrument": 0.3, "noise": 0.22}
COMPANY_CHANCES = dict.fromkeys([*SINGERS, "any_singer"], 0.5) | {"sung_speech": 0.35, "synthetic": 0.3, "tone": 0.1}
COMPANY_CHANCES["unsung"] = 1
"""How often a clip from each source has company."""
_ANOTHER_PITCH = 0.8  # semitones
_AROUND = round(3 / FRAME_SECONDS)  # frames over which company is weighed
_FORESEEN = 1.2  # seconds before the singer's entry in which a neighbour can be known for one
_TARGET_WIDTH = 0.029  # seconds: the deviation of the bump that marks an onset or an offset
_LEAST_NOTE = 0.06  # less than this of a note, at the edge of a clip, is no note
_AUDIBLE_DB = 25  # under the clip's loudest frames
_HEARD_IN_COMPANY_DB = 22
_CLOSING_FRAMES = 14
_BARE_CHANCE = 0.13
_BEFORE_CHANCE, _AFTER_CHANCE = 0.16, 0.1


def example(material: Material, source: str, seed: int) -> Rows:
    """A scene around one clip from `source`. Singing may have another sound before or after it."""
    rng = np.random.default_rng([2, seed])
    sources = [source]
    bare = source in ("ssvd", "pjs", "mir1k", "synthetic", "tone", "slides") and rng.random() < _BARE_CHANCE
    in_company = not bare and rng.random() < COMPANY_CHANCES.get(source, 0)
    if not bare and not in_company and rng.random() < _BEFORE_CHANCE:
        sources.insert(0, pick(OTHER_SOUNDS, rng))
    if not bare and not in_company and rng.random() < _AFTER_CHANCE:
        sources.append(pick(OTHER_SOUNDS, rng))
    scene = stage(sources, material, rng, 0.05 if bare or in_company else 0.22, in_company)

    batch, spectra = analyse_whole(np.pad(scene.audio, (WINDOW // 2, WINDOW // 2 + _CLOSING_FRAMES * HOP)))
    pitches = track_pitch(batch, spectra)
    time = frame_times(len(pitches.pitch))
    truth = true_pitch(scene, time)
    targets = np.full((len(time), len(Target)), np.nan)
    targets[:, [Target.ONSET, Target.SOUNDING, Target.OFFSET]] = _note_targets(scene, time)
    if bare:
        features = _bare_features(pitches, spectra.level_db, truth, rng)
    else:
        features = audio_features(batch, spectra, pitches)
        targets[:, Target.VOICED] = np.sign(truth)
        targets[:, Target.SOUND :] = _sound_targets(scene, time, pitches)
        if source == "band":
            targets[:, Target.DROWNED] = np.nan if len(sources) > 1 else 1
    return np.column_stack([features, targets]).astype(np.float16)


def has_company(rows: Rows) -> bool:
    """In company, whether the singer is drowned is unknown wherever they pause."""
    targets = rows[::8, -len(Target) :]
    return bool(np.isnan(targets[:, Target.DROWNED]).any() and np.isfinite(targets[0, Target.SOUND]))


def _note_targets(scene: Scene, time: Floats) -> Floats:
    """Onset, sounding and offset."""
    known, spans = scene.singer_is_plain(time), [np.zeros((0, 2))]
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
    """Which sound it is, how much that counts, whether a second voice is about, and whether the singer is drowned."""
    sound, audible, second_voice, drowned = np.zeros((4, len(time)))
    for start, clip in scene.clips:
        sound[time >= start] = SOUNDS.index(clip.sound)
        audible += _audible(_power(clip.audio, time - start))
    if company := scene.company:
        start, clip = scene.clips[0]
        singer, others = _power(clip.audio, time - start), _power(company.audio, time)
        sung, pause = audible > 0, ndimage.maximum_filter1d(_audible(singer, _HEARD_IN_COMPANY_DB), 5) == 0
        for onset, offset, _ in sung_tune(clip):
            pause[(time > start + onset) & (time < start + offset)] = False
        sound[pause] = SOUNDS.index(company.sound)
        audible[pause] = _audible(others)[pause]
        if company.kind == "neighbour":
            audible[time < scene.sung_from_and_to()[0] - _FORESEEN] = 0
        if company.rivals_the_singer:
            audible[pause] = 0
        second_voice = company.is_voice * ndimage.maximum_filter1d(_audible(others), round(2 / FRAME_SECONDS))
        drowned = _lost(clip.audio, start, pitches) if clip.sound == "singing" else np.full(len(time), np.nan)
        drowned[ndimage.maximum_filter1d(sung, _AROUND // 2) == 0] = 1 if company.kind == "band" else np.nan
    # Only a sound with a pitch can become a note.
    return np.column_stack([sound, audible * (0.1 + 0.9 * pitches.confidence), second_voice, drowned])


def _lost(singer: Samples, start: float, pitches: Pitches) -> Floats:
    """1 where the tracker has another pitch than it has for the singer alone, octaves aside. NaN where they pause."""
    samples = (len(pitches.pitch) - 1) * HOP + WINDOW
    placed = np.pad(singer, (round(start * RATE) + WINDOW // 2, samples))[:samples]
    alone = track_pitch(*analyse_whole(placed))
    is_lost = np.abs((pitches.pitch - alone.pitch + 6) % 12 - 6) > _ANOTHER_PITCH
    return np.where(ndimage.minimum_filter1d(alone.confidence, 5) >= VOICED, is_lost, np.nan)


def _power(audio: Samples, time: Floats) -> Floats:
    power = np.pad(audio, (0, -len(audio) % HOP)).reshape(-1, HOP).var(axis=1)
    return np.asarray(np.interp(time, (np.arange(len(power)) + 0.5) * HOP / RATE, power, left=0, right=0))


def _audible(power: Floats, within_db: float = _AUDIBLE_DB) -> Floats:
    loudest = np.percentile(power[power > 0], 98) if power.any() else 0
    return np.asarray(power > loudest * 10 ** (-within_db / 10), float)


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
    return contour_features(Batch.whole(len(pitch)), pitch, voiced.astype(np.float32))
