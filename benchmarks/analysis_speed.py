"""`analyse` on large studies. The peer is R's lme4, which needs `Rscript`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

import sungrecall
from benchmarks.simulated_studies import study
from sungrecall.analysis.model.sample import Sample
from sungrecall.output import Output
from sungrecall.tables.files import write_csv
from sungrecall.tables.trials import TrialRow, write_tables

PEOPLE, MELODIES, EACH = 2000, 500, 50
TARGET = "C4 D4 E4 G4 F4 E4 D4 B3 D4 C4"
LME4 = """library(lme4)
model <- lmer(correctness ~ (1 | participant) + (1 | melody), read.csv(commandArgs(TRUE)))
effects <- ranef(model, condVar = TRUE)"""


def main() -> None:
    sample = study(np.random.default_rng(0), PEOPLE, MELODIES, EACH, mean=0.85).sample
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plain = folder / "plain.csv"
        analyse = [sys.executable, "-m", "sungrecall", "analyse", "--out", str(folder / "out")]
        for name, (header, rows) in _growing_studies():  # first, as a child's peak memory is at least its parent's
            with plain.open("wb") as file:
                write_csv(file, header, rows)
            print("{}: {:.1f} s, {:.0f} MB".format(name, *_measure([*analyse, str(plain)])))
        with plain.open("wb") as file:
            write_csv(file, ["participant", "melody", "correctness"], _cells(sample))
        _write_as_batch_does(sample, folder / "batch")
        runs = {
            "Three columns, --measure correctness": [*analyse, str(plain), "--measure", "correctness"],
            "Three columns, with floor and ceiling": [*analyse, str(plain)],
            "All of batch's columns, and a million notes": [*analyse, str(folder / "batch")],
        }
        peer = None
        if shutil.which("Rscript") and not subprocess.call(
            ["Rscript", "-e", "library(lme4)"], stderr=subprocess.DEVNULL
        ):
            peer, memory = _measure(["Rscript", "-e", LME4, str(plain)])
            print(f"lme4, with conditional variances: {peer:.1f} s, {memory:.0f} MB")
        for name, command in runs.items():
            seconds, memory = _measure(command)
            print(f"{name}: {seconds:.1f} s, {memory:.0f} MB" + (f", {seconds / peer:.2f} × lme4" if peer else ""))


def _growing_studies() -> Iterator[tuple[str, tuple[list[str], Iterable[Sequence[float]]]]]:
    """Each at a usual size, and at ten times that."""
    chance, header = np.random.default_rng(0), ["participant", "melody", "correctness"]
    for size in (490, 4900):
        sample = study(chance, size, size, 12, mean=0.7).sample
        yield f"{size:,} people and as many melodies, 12 trials each", (header, _cells(sample))
    for people in (24, 240):
        sample = study(chance, people, 24, 24, mean=0.7).sample
        rows = ((*cells, *chance.integers(1, 13, 3).tolist()) for cells in _cells(sample))
        name = f"{people} people and 24 melodies, in 12 conditions, 12 sessions and 12 attempts"
        yield name, ([*header, "condition", "session", "attempt"], rows)


def _cells(sample: Sample) -> Iterator[tuple[int, int, float]]:
    yield from zip(*(each.codes.tolist() for each in sample.sides.values()), sample.scores.tolist(), strict=True)


def _write_as_batch_does(sample: Sample, folder: Path) -> None:
    """Every row is one real result, but for its correctness."""
    result = sungrecall.score(TARGET, sungrecall.melody(TARGET.replace("G4", "A4")))
    values = result.to_dict()
    rows = (
        TrialRow({"participant": person, "melody": melody}, values | {"correctness": score}, result.target)
        for person, melody, score in _cells(sample)
    )
    with Output(folder, "batch", lambda path: False) as output:
        write_tables(rows, output, {"participant": "", "melody": ""})
        output.publish()


def _measure(command: list[str]) -> tuple[float, float]:
    """Seconds by the wall clock, and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss / 1000


if __name__ == "__main__":
    main()
