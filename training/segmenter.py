"""Fit the note segmenter: python -m training.segmenter SSVD_FOLDER"""

import argparse
import multiprocessing
import os
import time
from pathlib import Path

import numpy as np
import torch

from realtime.features import CHANGE, SHAPE, WIDTH
from realtime.network import LOOKAHEAD, SPAN, WEIGHTS
from training import ssvd
from training.examples import Rows, real_example, synthetic_example
from training.model import Model, Optimiser

REAL_EXAMPLES = 1400
SYNTHETIC_EXAMPLES = 2400
STEPS = 4000
BATCH, FRAMES = 12, 400


def make_examples(folder: Path) -> Rows:
    paths, _ = ssvd.split(folder)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        real = pool.starmap(real_example, [(paths[seed % len(paths)], seed) for seed in range(REAL_EXAMPLES)])
        return np.concatenate(real + pool.map(synthetic_example, range(SYNTHETIC_EXAMPLES)))


def batch(rows: Rows, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Random stretches, with some bands hidden so that no one cue is relied on."""
    chosen = rows[rng.integers(0, len(rows) - FRAMES, (BATCH, 1)) + np.arange(FRAMES)].astype(np.float32)
    for example in chosen:
        if rng.random() < 0.25:
            example[:, SHAPE] = 0
        if rng.random() < 0.4:
            hidden = slice(low := rng.integers(0, 36), low + rng.integers(2, 10))
            example[:, SHAPE][:, hidden] = example[:, CHANGE][:, hidden] = 0
    return torch.from_numpy(chosen[:, :, :WIDTH]), torch.from_numpy(chosen[:, SPAN - LOOKAHEAD : -LOOKAHEAD, WIDTH:])


def fit(rows: Rows, steps: int = STEPS) -> Model:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    model = Model()
    optimiser = Optimiser(model)
    importance = torch.tensor([3.0, 1.0, 1.0])
    started, losses = time.monotonic(), []
    for step in range(steps):
        features, targets = batch(rows, rng)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(features), targets, importance)
        loss.backward()
        optimiser.step(min((step + 1) / 50, 1, (steps - step) / (0.7 * steps)))
        losses.append(loss.item())
        if (step + 1) % 250 == 0:
            print(f"step {step + 1}: loss {np.mean(losses[-250:]):.4f}, {time.monotonic() - started:.0f} s", flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ssvd", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.set_num_threads(2)
    fit(make_examples(arguments.ssvd)).save(arguments.out)


if __name__ == "__main__":
    main()
