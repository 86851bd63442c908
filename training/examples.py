"""Turns real and synthetic singing into rows of inputs and targets."""

from functools import cache
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import ndimage

from realtime.hearing.features import AudioFeatures, ContourFeatures, Features
from realtime.hearing.frames import FRAME_SECONDS, HOP, RATE
from realtime.hearing.network import LOOKAHEAD, SPAN
from realtime.hearing.spectra import WINDOW, Spectra, measure
from realtime.sound import Samples
from scoring.notes import Contour, Floats, Notes, hz_to_midi
from training import ssvd
from training.damage import damage
from training.edits import bend, hurry
from training.singers import random_performance

Rows = NDArray[np.float16]
"""A frame a row: the features, then the targets for onset, sounding and offset."""

_TARGET_WIDTH = 0.029
_read_audio = cache(ssvd.read_audio)


def real_example(path: Path, seed: int) -> Rows:
    """Part of a recording, played faster or slower so that it has another voice, range and tempo."""
    rng = np.random.default_rng([1, seed])
    audio, notes = _read_audio(path), ssvd.read_labels(path)
    notes = notes[notes[:, 2] < 100]  # two files open with a stray label
    start = max(0, rng.uniform(-6, len(audio) / RATE - 8))
    audio, notes = audio[int(start * RATE) : int((start + 14) * RATE)], notes - [start, start, 0]
    lowest = max(0.68, 2 ** ((45 - np.median(notes[:, 2])) / 12))
    speed = np.exp(rng.uniform(np.log(min(lowest, 0.9)), np.log(1.5)))
    audio, notes = soxr.resample(audio, RATE * speed, RATE, "LQ"), notes / [speed, speed, 1]
    notes = notes[(notes[:, 1] > 0) & (notes[:, 0] < len(audio) / RATE)]
    if rng.random() < 0.5:
        audio, notes = hurry(audio, notes, rng)
    if rng.random() < 0.4:
        audio, notes = bend(audio, notes, rng)
    return _rows(audio, notes, None, rng)


def synthetic_example(seed: int) -> Rows:
    rng = np.random.default_rng([2, seed])
    performance = random_performance(8, rng)
    end = performance.notes[-1, 1] - 0.05 if rng.random() < 0.2 else np.inf  # cut off while still singing
    audio = performance.audio[: int(min(len(performance.audio), end * RATE))]
    return _rows(audio, np.minimum(performance.notes, end), performance.contour, rng)


def _rows(audio: Samples, notes: Notes, truth: Contour | None, rng: np.random.Generator) -> Rows:
    """With the silence before and after that the engine itself adds."""
    bare = rng.random() < 0.17
    before = SPAN - LOOKAHEAD
    heard = audio if bare and rng.random() < 0.7 else damage(audio, rng)
    spectra = measure(np.pad(heard, (before * HOP + WINDOW // 2, LOOKAHEAD * HOP + WINDOW // 2)))
    time = (np.arange(len(spectra.pitch), dtype=float) - before) * FRAME_SECONDS
    features = _bare_features(spectra, time, truth, rng) if bare else AudioFeatures().push(spectra)

    end = len(audio) / RATE
    notes = np.clip(notes[(notes[:, 1] > 0.06) & (notes[:, 0] < end - 0.06), :2], 0, end)
    distance = np.abs(time[:, None, None] - notes).min(axis=1, initial=np.inf)
    onset, offset = np.exp(-0.5 * (distance / _TARGET_WIDTH) ** 2).T
    inside = np.minimum(time[:, None] - notes[:, 0], notes[:, 1] - time[:, None]) / FRAME_SECONDS + 0.5
    sounding = np.minimum(np.clip(inside, 0, 1).sum(axis=1), 1)
    return np.column_stack([features, onset, sounding, offset])[before - 20 :].astype(np.float16)


def _bare_features(spectra: Spectra, time: Floats, truth: Contour | None, rng: np.random.Generator) -> Features:
    """As other trackers would give them: some strict, some smoothed, some in coarse steps."""
    level = 10 * np.log10(spectra.bands.sum(axis=1) + 1e-12)
    voiced = (spectra.periodicity > rng.uniform(0.55, 0.92)) & (level > level.max() - rng.uniform(22, 45))
    pitch = spectra.pitch
    if truth and rng.random() < 0.55:
        hz = truth.hz[np.clip(np.searchsorted(truth.time, time), 0, len(truth.hz) - 1)] * (time >= 0)
        pitch, voiced = hz_to_midi(np.maximum(hz, 1)), hz > 0
    elif rng.random() < 0.6:
        size = rng.choice([3, 5])
        pitch, voiced = ndimage.median_filter(pitch, size), ndimage.median_filter(voiced, size)
    if rng.random() < 0.25:
        for start in rng.integers(0, len(pitch), len(pitch) // 80):  # octave slips
            pitch[start : start + rng.integers(1, 6)] += rng.choice([-12, 12])
    if rng.random() < 0.15:
        step = rng.choice([0.1, 0.2])
        pitch = np.round(pitch / step) * step
    return ContourFeatures().push(pitch, voiced.astype(float))
