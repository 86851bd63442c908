"""Fits the network that finds where notes start and end."""

from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from realtime.hearing.boundaries import DESIGN
from realtime.hearing.features import CHANGE, CLARITY, SHAPE, WIDTH
from realtime.hearing.frames import Table
from realtime.hearing.network import Architecture
from realtime.hearing.spectra import BANDS
from training import model
from training.examples import Rows, Target

_CHANNELS = 96
_BATCH, _FRAMES = 16, 256
_FROM_THE_START = 0.1  # the share of stretches that begin as a take does
_IMPORTANCE = torch.tensor([3.0, 1.0, 0.7, 1.0])  # onset, sounding, voiced and offset; the last only teaches


def fit(scenes: list[Rows], course: model.Course, design: Architecture = DESIGN) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(course.steps)
    labelled = [rows for rows in scenes if np.isfinite(rows[::20, WIDTH + Target.ONSET]).any()]
    network = model.Model(design, WIDTH, _CHANNELS, len(_IMPORTANCE))
    model.fit(network, partial(_batch, labelled, rng), _loss, course)


def disguise(rows: Table, rng: np.random.Generator) -> None:
    """Move or hide some bands, so that no one cue is relied on."""
    if rng.random() < 0.5:
        moved = np.clip(np.arange(BANDS) + np.cumsum(rng.normal(0, 0.4, BANDS)), 0, BANDS - 1).round().astype(int)
        rows[:, SHAPE], rows[:, CHANGE] = rows[:, SHAPE][:, moved], rows[:, CHANGE][:, moved]
    if rng.random() < 0.25:
        rows[:, SHAPE] = 0
    if rng.random() < 0.1:
        rows[:, CLARITY] = 0
    if rng.random() < 0.4:
        hidden = slice(low := rng.integers(0, 36), low + rng.integers(2, 10))
        rows[:, SHAPE][:, hidden] = rows[:, CHANGE][:, hidden] = 0


def _stretch(scenes: list[Rows], rng: np.random.Generator) -> Table:
    """`_FRAMES` rows from a random place. If the scene ends first, others follow it."""
    rows = scenes[rng.integers(len(scenes))]
    start = 0 if rng.random() < _FROM_THE_START else rng.integers(max(len(rows) - _FRAMES // 2, 1))
    rows = rows[start : start + _FRAMES]
    while len(rows) < _FRAMES:
        rows = np.concatenate([rows, scenes[rng.integers(len(scenes))][: _FRAMES - len(rows)]])
    stretch = torch.from_numpy(np.array(rows)).float().numpy()  # numpy's own conversion is slow
    if start:
        stretch[: DESIGN.lookahead, WIDTH:] = np.nan  # these lack their past
    disguise(stretch, rng)
    return np.asarray(stretch)


def _batch(scenes: list[Rows], rng: np.random.Generator) -> model.Batch:
    rows = torch.from_numpy(np.stack([_stretch(scenes, rng) for _ in range(_BATCH)], axis=1))
    return rows[..., :WIDTH], rows[..., WIDTH : WIDTH + len(_IMPORTANCE)]


def _loss(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return binary_cross_entropy_with_logits(scores, targets.nan_to_num(), _IMPORTANCE * ~targets.isnan())
