"""Fit all the weights: python -m training.recipe SHARED_DATA

It writes those that ship, and for the benchmarks a second set that never heard the held-out third of the recordings.
The tracker and the teacher never hear that third either, so both sets share them.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
import torch

from realtime.hearing import weights
from training import model_labels, notes, pitch, singing
from training.examples import Rows, example
from training.instruments import SOUNDFONTS, render_soundfont
from training.material import Material
from training.recordings import HELD_OUT_WEIGHTS, recordings


@dataclass(frozen=True)
class Source:
    """How many scenes are made around one of `Material`'s clips, and how often each network is given one of them."""

    scenes: int
    """From the training side. The held-out side, which is half the size, gives half as many."""
    teacher: float
    notes: float
    singing: float


SOURCES = {
    "ssvd": Source(2800, teacher=25, notes=28, singing=6),
    "pjs": Source(2200, teacher=22, notes=14, singing=5),
    "sung_speech": Source(1200, teacher=10, notes=7, singing=6),
    "synthetic": Source(2000, teacher=11, notes=12, singing=9),
    "tone": Source(3000, teacher=4, notes=12, singing=15),
    "fading": Source(800, teacher=0, notes=0, singing=5),
    "slides": Source(1000, teacher=0, notes=5, singing=0),
    "mir1k": Source(2000, teacher=0, notes=15, singing=9),
    "qbsh": Source(1000, teacher=0, notes=6, singing=7),
    "instrument": Source(2000, teacher=0, notes=3, singing=15),
    "speech": Source(2800, teacher=0, notes=0, singing=19),
    "espeak": Source(400, teacher=0, notes=0, singing=2),
    "noise": Source(1200, teacher=0, notes=1, singing=7),
}
_MODEL_LABELLED = ("mir1k", "qbsh")
_MADE_UP = ("synthetic", "tone", "fading", "slides", "espeak")  # these have no held-out side
_SCENES_A_FILE = 100
_TEACHER_STEPS, _NOTES_STEPS, _SINGING_STEPS = 3500, 12000, 9000
_CORES = 2


def make_scenes(material: Material, source: str, part: int) -> None:
    name = f"{source}.{'held' if material.held_out else 'kept'}.{part}"
    first_seed = zlib.crc32(name.encode()) * _SCENES_A_FILE
    scenes = [example(material, source, first_seed + index) for index in range(_SCENES_A_FILE)]
    np.save(material.scratch / f"{name}.rows.npy", np.concatenate(scenes))
    np.save(material.scratch / f"{name}.lengths.npy", [len(rows) for rows in scenes])


def scene_jobs(sides: list[Material], sources: list[str]) -> list[tuple[Material, str, int]]:
    return [
        (side, source, part)
        for side in sides
        for source in sources
        if not (side.held_out and source in _MADE_UP)
        for part in range(SOURCES[source].scenes // _SCENES_A_FILE // (2 if side.held_out else 1))
    ]


def load_scenes(scratch: Path, network: str, with_held_out: bool) -> list[Rows]:
    """A list in which each source has the share that `SOURCES` gives it for this network. Scenes may repeat."""
    mixed: list[Rows] = []
    for source, shares in SOURCES.items():
        if share := getattr(shares, network):
            scenes: list[Rows] = []
            for file in sorted(scratch.glob(f"{source}.{'*' if with_held_out else 'kept'}.*.rows.npy")):
                lengths = np.load(str(file).replace(".rows.", ".lengths."))
                scenes += np.split(np.asarray(np.load(file, mmap_mode="r")), np.cumsum(lengths)[:-1])
            mixed += [scenes[index % len(scenes)] for index in range(round(2000 * share))]
    return mixed


def fit(fitter: Callable[[list[Rows]], None], scratch: Path, network: str, with_held_out: bool) -> None:
    torch.set_num_threads(1)
    fitter(load_scenes(scratch, network, with_held_out))


def train(data: Path, scratch: Path, pool: Pool) -> None:
    began = time.monotonic()

    def done(stage: str) -> None:
        print(f"{stage}: done after {(time.monotonic() - began) / 60:.1f} minutes", flush=True)

    kept, held = Material(data, scratch, held_out=False), Material(data, scratch, held_out=True)
    pool.starmap(render_soundfont, [(font, scratch) for fonts in SOUNDFONTS.values() for font in fonts], 1)
    torch.set_num_threads(1)
    pitch.fit(pool.map(partial(pitch.example, kept), range(pitch.SCENES)), weights.FOLDER / "pitch.npz")
    HELD_OUT_WEIGHTS.mkdir(exist_ok=True)
    shutil.copy(weights.FOLDER / "pitch.npz", HELD_OUT_WEIGHTS)
    done("The tracker")

    for_teacher = scene_jobs([kept], [name for name, source in SOURCES.items() if source.teacher])
    others = scene_jobs([kept, held], [name for name in SOURCES if name not in _MODEL_LABELLED])
    pool.starmap(make_scenes, for_teacher, 1)
    design = model_labels.teacher_design(scratch)
    fitter = partial(notes.fit, steps=_TEACHER_STEPS, out=Path(f"{design.name}.npz"), design=design)
    teacher = pool.apply_async(fit, (fitter, scratch, "teacher", False))
    pool.starmap(make_scenes, [job for job in others if job not in for_teacher], 1)
    teacher.get()
    unlabelled = [path for name in _MODEL_LABELLED for side in (False, True) for path in recordings(data, name, side)]
    pool.map(partial(model_labels.label, scratch), unlabelled)
    pool.starmap(make_scenes, scene_jobs([kept, held], list(_MODEL_LABELLED)), 1)
    done("The teacher and the scenes")

    for network, fit_one, steps in (("notes", notes.fit, _NOTES_STEPS), ("singing", singing.fit, _SINGING_STEPS)):
        jobs = [
            (partial(fit_one, steps=steps, out=folder / f"{network}.npz"), scratch, network, with_held_out)
            for folder, with_held_out in ((weights.FOLDER, True), (HELD_OUT_WEIGHTS, False))
        ]
        pool.starmap(fit, jobs, 1)
        done(f"The {network} network")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path, help="keep the scenes in this folder; they take 5 GB")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as temporary, multiprocessing.get_context("spawn").Pool(_CORES) as pool:
        scratch = (arguments.scratch or Path(temporary)).absolute()
        scratch.mkdir(exist_ok=True)
        train(arguments.data, scratch, pool)


if __name__ == "__main__":
    main()
