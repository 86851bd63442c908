"""How `batch` scales with jobs and with rows, on the recordings of a manifest.

Every row gets a copy of its recording that differs by one sample, so that none is answered from the cache.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import psutil
import soundfile
import typer

from sungrecall.batch.manifest import read_manifest
from sungrecall.tables.files import write_csv

QBSH = Path(__file__).parents[2] / "shared" / "data" / "qbsh" / "manifest.csv"


def make_study(source: Path, clips: int, repeats: int, folder: Path) -> Path:
    study, rows = read_manifest(source), []
    for number, row in enumerate(islice(cycle(study.rows[:clips]), clips * repeats)):
        samples, rate = soundfile.read(study.locate(row.cells["recall_file"]), dtype="int16")
        samples[0] = number
        soundfile.write(folder / f"{number}.wav", samples, rate)
        rows.append([study.locate(row.cells["target_file"]).resolve(), f"{number}.wav"])
    with (folder / f"{repeats}.csv").open("wb") as file:
        write_csv(file, ["target", "recall"], rows)
    return folder / f"{repeats}.csv"


def measure(manifest: Path, jobs: int) -> tuple[float, float]:
    """Seconds for the whole command, and the peak megabytes of all its processes together."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "sungrecall", "batch", str(manifest), "--out", out, "--jobs", str(jobs)]
        began, peak = time.perf_counter(), 0
        run = psutil.Popen(command, stderr=subprocess.DEVNULL)
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in [run, *run.children()]))
            with suppress(psutil.TimeoutExpired):
                run.wait(0.25)
        if run.returncode:
            sys.exit(f"batch exited with status {run.returncode}")
        return time.perf_counter() - began, peak / 1e6


def main(
    manifest: Path = QBSH,
    clips: Annotated[int, typer.Option(help="Rows of the manifest to use.")] = 284,
    times: Annotated[int, typer.Option(help="How many times larger the large study is.")] = 10,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (make_study(manifest, clips, repeats, Path(folder)) for repeats in (1, times))
        runs = []
        for study, rows, jobs in ((small, clips, 1), (small, clips, 2), (large, clips * times, 2)):
            runs.append(measure(study, jobs))
            print(f"{rows:>6} rows, {jobs} jobs: {runs[-1][0]:7.1f} s, {runs[-1][1]:4.0f} MB", flush=True)
    (one, _), (two, memory), (many, more_memory) = runs
    print(f"Two jobs are {one / two:.2f} times as fast as one.")
    print(
        f"{times} times the rows take {many / two:.2f} times as long, in {more_memory / memory:.2f} times the memory."
    )


if __name__ == "__main__":
    typer.run(main)
