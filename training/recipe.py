"""Fit all the weights: python -m training.recipe SHARED_DATA

It writes those that ship, and for the benchmarks a second set that never heard the held-out third of the recordings.
Only the singing detector that ships hears that third, so both sets share the other networks.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
import torch

from realtime.hearing import weights
from training import model_labels, notes, pitch, singing
from training.examples import Rows, example, has_company
from training.instruments import SOUNDFONTS, render_keys, render_soundfont
from training.material import SINGERS, Material
from training.model import Course
from training.recordings import HELD_OUT_WEIGHTS, recordings


@dataclass(frozen=True)
class Source:
    """How many scenes are made around one of `Material`'s clips, and how often each network is given one of them."""

    scenes: int
    """From the training side. The held-out side, which is heard for less long, gives a third as many."""
    teacher: float
    notes: float
    singing: float


SOURCES = {
    "ssvd": Source(3300, teacher=25, notes=26, singing=7),
    "pjs": Source(2100, teacher=22, notes=14, singing=5),
    "sung_speech": Source(1200, teacher=10, notes=6, singing=4),
    "synthetic": Source(1900, teacher=11, notes=11, singing=8),
    "tone": Source(3400, teacher=4, notes=12, singing=12),
    "fading": Source(800, teacher=0, notes=0, singing=4),
    "slides": Source(1000, teacher=0, notes=4, singing=0),
    "mir1k": Source(2100, teacher=0, notes=14, singing=9),
    "qbsh": Source(900, teacher=0, notes=5, singing=6),
    "ioacas": Source(1200, teacher=0, notes=4, singing=11),
    "singreal": Source(600, teacher=0, notes=6, singing=4),
    "instrument": Source(1800, teacher=0, notes=3, singing=12),
    "unsung": Source(2400, teacher=0, notes=0, singing=11),
    "band": Source(400, teacher=0, notes=0.5, singing=2.5),
    "speech": Source(2400, teacher=0, notes=0, singing=17),
    "espeak": Source(400, teacher=0, notes=0, singing=2),
    "noise": Source(1000, teacher=0, notes=1, singing=5),
    "hum": Source(200, teacher=0, notes=0.3, singing=0.7),
}
_MODEL_LABELLED = ("mir1k", "qbsh", "ioacas", "singreal")
_MADE_UP = ("synthetic", "tone", "fading", "slides", "espeak", "hum")  # these have no held-out side
_SCENES_A_FILE = 100
_PITCH_SCENES = 5000
_STEPS = {"pitch": 14000, "teacher": 3500, "notes": 15000, "polish": 2500, "singing": 16000, "singing again": 4000}
_POLISHING_SHARES = {"ssvd": 50, "pjs": 18, "mir1k": 8, "qbsh": 3, "ioacas": 2, "singreal": 4}
_LONE_VOICE_TIMES = 3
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
        for part in range(SOURCES[source].scenes // _SCENES_A_FILE // (3 if side.held_out else 1))
    ]


def load_scenes(scratch: Path, network: str, with_held_out: bool, changed: Mapping[str, float] = {}) -> list[Rows]:
    """A list in which each source has the share that `SOURCES` gives it for this network. Scenes may repeat."""
    mixed: list[Rows] = []
    for source, shares in SOURCES.items():
        if share := changed.get(source, getattr(shares, network)):
            scenes: list[Rows] = []
            for file in sorted(scratch.glob(f"{source}.{'*' if with_held_out else 'kept'}.*.rows.npy")):
                lengths = np.load(str(file).replace(".rows.", ".lengths."))
                scenes += np.split(np.asarray(np.load(file, mmap_mode="r")), np.cumsum(lengths)[:-1])
            mixed += [scenes[index % len(scenes)] for index in range(round(2000 * share))]
    return mixed


def prepare(data: Path, scratch: Path, pool: Pool) -> None:
    fonts = [(font, scratch) for side in SOUNDFONTS.values() for font in side]
    pool.starmap(render_soundfont, fonts, 1)
    pool.starmap(render_keys, fonts, 1)
    pool.map(partial(model_labels.label_pitch, scratch), _recordings(data, [*SINGERS, "speech"]))


def fit_tracker(data: Path, scratch: Path, pool: Pool) -> None:
    examples = pool.map(partial(pitch.example, Material(data, scratch, held_out=False)), range(_PITCH_SCENES), 50)
    torch.set_num_threads(1)
    pitch.fit(examples, _STEPS["pitch"], weights.FOLDER / "pitch.npz")
    HELD_OUT_WEIGHTS.mkdir(exist_ok=True)
    shutil.copy(weights.FOLDER / "pitch.npz", HELD_OUT_WEIGHTS)


def make_all_scenes(data: Path, scratch: Path, pool: Pool) -> None:
    """The teacher is fitted on the first of them, and labels the recordings for the last."""
    kept, held = Material(data, scratch, held_out=False), Material(data, scratch, held_out=True)
    for_teacher = scene_jobs([kept], [name for name, source in SOURCES.items() if source.teacher])
    others = scene_jobs([kept, held], [name for name in SOURCES if name not in _MODEL_LABELLED])
    pool.starmap(make_scenes, for_teacher, 1)
    teacher = pool.apply_async(_fit_teacher, (scratch,))
    pool.starmap(make_scenes, [job for job in others if job not in for_teacher], 1)
    teacher.get()
    pool.map(partial(model_labels.label_notes, scratch), _recordings(data, _MODEL_LABELLED))
    pool.starmap(make_scenes, scene_jobs([kept, held], list(_MODEL_LABELLED)), 1)


def fit_networks(data: Path, scratch: Path, pool: Pool) -> None:
    for fitting in [pool.apply_async(fit, (scratch,)) for fit in (_fit_notes, _fit_singing)]:
        fitting.get()


def _fit_teacher(scratch: Path) -> None:
    torch.set_num_threads(1)
    design = model_labels.teacher_design(scratch)
    course = Course(_STEPS["teacher"], Path(f"{design.name}.npz"), scratch / "teacher.pt")
    notes.fit(load_scenes(scratch, "teacher", with_held_out=False), course, design)


def _fit_singing(scratch: Path) -> None:
    torch.set_num_threads(1)
    first = Course(_STEPS["singing"], HELD_OUT_WEIGHTS / "singing.npz", scratch / "singing.held_out.pt")
    last = Course(_STEPS["singing again"], weights.FOLDER / "singing.npz", scratch / "singing.pt", first.checkpoint)
    singing.fit(load_scenes(scratch, "singing", with_held_out=False), first)
    singing.fit(load_scenes(scratch, "singing", with_held_out=True), last)


def _fit_notes(scratch: Path) -> None:
    torch.set_num_threads(1)
    first = Course(_STEPS["notes"], scratch / "notes.npz", scratch / "notes.pt")
    notes.fit(load_scenes(scratch, "notes", with_held_out=False), first)
    polish_notes(scratch, first.checkpoint, weights.FOLDER)
    shutil.copy(weights.FOLDER / "notes.npz", HELD_OUT_WEIGHTS)


def polish_notes(scratch: Path, checkpoint: Path, folder: Path) -> None:
    """A short course on people's own labels and lone voices, which wins back the exactness that company costs."""
    scenes = load_scenes(scratch, "notes", with_held_out=False, changed=_POLISHING_SHARES)
    scenes = [rows for rows in scenes for _ in range(1 if has_company(rows) else _LONE_VOICE_TIMES)]
    notes.fit(scenes, Course(_STEPS["polish"], folder / "notes.npz", scratch / "polished.pt", checkpoint))


def _recordings(data: Path, names: Iterable[str]) -> list[Path]:
    return [path for name in names for side in (False, True) for path in recordings(data, name, side)]


def train(data: Path, scratch: Path, pool: Pool) -> None:
    """A stage that was finished in this `scratch` folder is not done again."""
    began = time.monotonic()
    for stage in (prepare, fit_tracker, make_all_scenes, fit_networks):
        finished = scratch / f"{stage.__name__}.done"
        if not finished.exists():
            stage(data, scratch, pool)
            finished.touch()
            print(f"{stage.__name__}: done after {(time.monotonic() - began) / 60:.1f} minutes", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path, help="keep the scenes here, and go on from the last stage done")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as temporary, multiprocessing.get_context("spawn").Pool(_CORES) as pool:
        scratch = (arguments.scratch or Path(temporary)).absolute()
        scratch.mkdir(exist_ok=True)
        train(arguments.data, scratch, pool)


if __name__ == "__main__":
    main()
