"""The commands without the libraries that Python 3.15 has no wheels for. They are hidden, so any Python runs this."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sungrecall.formats.recordings.encoding import CASES

HIDDEN = ("h5py", "onnx", "onnxruntime", "swift_f0")
SCALE, SUNG_SCALE = "C4 D4 E4 F4 G4", CASES / "p02.qta"
COMMANDS = {
    "score": ["score", SCALE, SUNG_SCALE],
    "live": ["live", SCALE, "--input", SUNG_SCALE, "--fast"],
    "transcribe": ["transcribe", SUNG_SCALE, "--out", "out"],
    "batch": ["batch", "study.csv", "--out", "out"],
}


@pytest.fixture(autouse=True)
def hidden_libraries(tmp_path, monkeypatch):
    """Python imports `sitecustomize` as it starts, so they are hidden from a command's workers too."""
    monkeypatch.chdir(tmp_path)
    Path("startup").mkdir()
    Path("startup/sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({HIDDEN}))")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "startup"), prepend=os.pathsep)
    monkeypatch.setenv("SUNGRECALL_CREPE_WEIGHTS", str(tmp_path))  # so that not even a failing test downloads them
    Path("study.csv").write_text("target,recall\n" + 2 * f"{SCALE},{SUNG_SCALE}\n", encoding="utf-8")


def run(*arguments):
    command = [sys.executable, "-m", "sungrecall", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240)


def refusal(*arguments):
    done = run(*arguments)
    assert done.returncode == 2, done.stderr
    assert done.stderr.count("Error:") == 1 and "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


def test_the_default_tracker_needs_none_of_them():
    done = run("score", SCALE, SUNG_SCALE, "--mode", "recall", "--json", "--report", "take.html")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["correct_notes"] == 5


@pytest.mark.parametrize("command", COMMANDS)
def test_crepe_names_its_libraries_before_it_looks_for_weights(command):
    assert "`pip install h5py onnx onnxruntime`" in refusal(*COMMANDS[command], "--tracker", "crepe")
    assert not Path("out").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_swiftf0_names_its_libraries(command):
    assert "`pip install onnxruntime swift-f0`" in refusal(*COMMANDS[command], "--tracker", "swiftf0")
    assert not Path("out").exists()


def test_a_matlab_file_of_version_7_3_names_h5py():
    Path("take.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert "`pip install h5py`" in refusal("score", SCALE, "take.mat")
