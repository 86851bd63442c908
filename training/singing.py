"""Fits the network that tells singing from other sounds."""

from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from realtime.hearing.features import AUDIO_WIDTH, SHAPE, WIDTH
from realtime.hearing.frames import Table
from realtime.hearing.singing import DESIGN, SOUNDS, STEP
from training import model
from training.examples import Rows, Target
from training.notes import disguise

_CHANNELS = 72
_BATCH, _STEPS_HEARD = 24, 128
_SHAPE_HIDDEN = 0.3  # beside `disguise`; a spectrum's shape mostly tells one data set's microphone from another's


def fit(scenes: list[Rows], course: model.Course) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(course.steps)
    with_audio = [rows for rows in scenes if rows[0, :AUDIO_WIDTH].any()]
    network = model.Model(DESIGN, STEP * WIDTH, _CHANNELS, len(SOUNDS) + 2)
    model.fit(network, partial(_batch, with_audio, rng), _loss, course)


def _take(scenes: list[Rows], rng: np.random.Generator) -> Table:
    """Part of one scene, followed by the zeros with which the engine ends a take."""
    rows, frames = scenes[rng.integers(len(scenes))], STEP * _STEPS_HEARD
    start = rng.integers(STEP) if rng.random() < 0.4 else rng.integers(max(len(rows) - frames // 2, STEP))
    heard = torch.from_numpy(np.array(rows[start : start + frames])).float().numpy()
    disguise(heard, rng)
    if rng.random() < _SHAPE_HIDDEN:
        heard[:, SHAPE] = 0
    padded = np.pad(heard, ((0, frames - len(heard)), (0, 0)))
    padded[len(heard) :, WIDTH + Target.DROWNED] = np.nan
    return padded


def _batch(scenes: list[Rows], rng: np.random.Generator) -> model.Batch:
    rows = torch.from_numpy(np.stack([_take(scenes, rng).reshape(_STEPS_HEARD, STEP, -1) for _ in range(_BATCH)], 1))
    targets = rows[:, :, STEP // 2, WIDTH:].clone()
    targets[..., Target.AUDIBLE] = rows[..., WIDTH + Target.AUDIBLE].mean(dim=2)
    return rows[..., :WIDTH].flatten(2), targets


def _loss(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    scores, targets = scores.flatten(0, 1), targets.flatten(0, 1)
    sound, weights = targets[:, Target.SOUND].long(), targets[:, Target.AUDIBLE]
    which = cross_entropy(scores[:, : len(SOUNDS)], sound, reduction="none", label_smoothing=0.002)
    second = binary_cross_entropy_with_logits(scores[:, -2], targets[:, Target.SECOND_VOICE], reduction="none")
    drowned = targets[:, Target.DROWNED]
    drowning = binary_cross_entropy_with_logits(scores[:, -1], drowned.nan_to_num(), 1.0 * drowned.isfinite())
    return ((which + 0.3 * second * (sound == SOUNDS.index("singing"))) * weights).sum() / weights.sum() + drowning
