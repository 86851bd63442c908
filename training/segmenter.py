"""Fit the note segmenter: python -m training.segmenter SSVD_FOLDER

It writes the weights that ship, from every recording, and for the benchmark five more that each leave out a fifth.
"""

import argparse
import multiprocessing
import os
import tempfile
from itertools import count
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
import torch

from realtime.hearing.features import CHANGE, SHAPE, WIDTH
from realtime.hearing.network import LOOKAHEAD, SPAN, WEIGHTS
from realtime.hearing.spectra import BANDS
from training import ssvd
from training.examples import Rows, real_example, synthetic_example
from training.model import Model, Optimiser

EXAMPLES_A_RECORDING = 36
SYNTHETIC_EXAMPLES = 2400
STEPS = 3800
BATCH, FRAMES = 12, 400


def make_examples(folder: Path, pool: Pool, scratch: Path) -> list[Path]:
    """A file of rows for each fold of the recordings, and a last one of synthetic singing."""
    files = [scratch / f"{number}.npy" for number in range(ssvd.FOLDS + 1)]
    seeds = count()
    for paths, file in zip(ssvd.folds(folder), files, strict=False):
        jobs = [(path, next(seeds)) for path in paths * EXAMPLES_A_RECORDING]
        np.save(file, np.concatenate(pool.starmap(real_example, jobs)))
    np.save(files[-1], np.concatenate(pool.map(synthetic_example, range(SYNTHETIC_EXAMPLES))))
    return files


def batch(rows: Rows, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Random stretches, with some bands moved or hidden so that no one cue is relied on."""
    chosen = rows[rng.integers(0, len(rows) - FRAMES, (BATCH, 1)) + np.arange(FRAMES)].astype(np.float32)
    for example in chosen:
        if rng.random() < 0.5:
            moved = np.clip(np.arange(BANDS) + np.cumsum(rng.normal(0, 0.4, BANDS)), 0, BANDS - 1).round().astype(int)
            example[:, SHAPE], example[:, CHANGE] = example[:, SHAPE][:, moved], example[:, CHANGE][:, moved]
        if rng.random() < 0.25:
            example[:, SHAPE] = 0
        if rng.random() < 0.4:
            hidden = slice(low := rng.integers(0, 36), low + rng.integers(2, 10))
            example[:, SHAPE][:, hidden] = example[:, CHANGE][:, hidden] = 0
    return torch.from_numpy(chosen[:, :, :WIDTH]), torch.from_numpy(chosen[:, SPAN - LOOKAHEAD : -LOOKAHEAD, WIDTH:])


def fit(files: list[Path], out: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    rows = np.concatenate([np.load(file, mmap_mode="r") for file in files])
    model = Model()
    optimiser = Optimiser(model)
    importance = torch.tensor([3.0, 1.0, 1.0])
    losses = []
    for step in range(STEPS):
        features, targets = batch(rows, rng)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(features), targets, importance)
        loss.backward()
        optimiser.step(min((step + 1) / 50, 1, (STEPS - step) / (0.7 * STEPS)))
        losses.append(loss.item())
        if (step + 1) % 500 == 0:
            print(f"{out.name}, step {step + 1} of {STEPS}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    model.save(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ssvd", type=Path)
    folder = parser.parse_args().ssvd
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch, multiprocessing.get_context("spawn").Pool(2) as pool:
        files = make_examples(folder, pool, Path(scratch))
        checks = [(files[:fold] + files[fold + 1 :], ssvd.weights_without(fold)) for fold in range(ssvd.FOLDS)]
        pool.starmap(fit, [(files, WEIGHTS), *checks], chunksize=1)


if __name__ == "__main__":
    main()
