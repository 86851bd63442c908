"""Runs that are killed, and workers that are."""

import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.studies import batch, table, tables, write_down

ROWS = 24


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    for number in range(ROWS):
        write_down(folder / f"{number}.csv", "twinkle", number / 10)
    (folder / "manifest.csv").write_text("target,recall\n" + "".join(f"twinkle,{n}.csv\n" for n in range(ROWS)))
    batch(folder / "manifest.csv", "--out", folder / "whole", "--jobs", 1)
    return folder / "manifest.csv"


def start_and_freeze(manifest, out):
    """A run and its worker, which is stopped once two rows are done so that the run can't finish first."""
    command = [sys.executable, "-m", "sungrecall", "batch", manifest, "--out", out, "--jobs", "1", "--reports"]
    run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while len(list(out.glob("reports/*.html"))) < 2:
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.002)
    [worker] = [child for child in psutil.Process(run.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    worker.suspend()
    return run, worker


def test_a_killed_run_resumes_to_the_same_tables(manifest, tmp_path):
    run, worker = start_and_freeze(manifest, tmp_path)
    run.send_signal(signal.SIGKILL)
    worker.resume()
    run.communicate(timeout=30)  # returns only once the worker has let go of the pipe too
    assert not tables(tmp_path)

    status, messages = batch(manifest, "--out", tmp_path, "--jobs", 1)
    redone, kept = map(int, re.findall(r"(\d+) (?:transcribed|already)", messages))
    assert status == 0 and 2 <= kept < ROWS and redone <= ROWS - kept
    assert tables(tmp_path) == tables(manifest.parent / "whole")


def test_a_worker_that_dies_costs_one_row(manifest, tmp_path):
    run, worker = start_and_freeze(manifest, tmp_path)
    worker.kill()
    assert run.communicate(timeout=120)[1].endswith("; 1 failed.\n") and run.returncode == 1
    [lost] = [row for row in table(tmp_path / "trials.csv") if row["error"]]
    assert "died" in lost["error"] and lost["overall"] == ""
