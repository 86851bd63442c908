import subprocess
import sys

import numpy as np
import pytest
import soundfile

import sungrecall
from realtime.hearing.trackers import DEFAULT_TRACKER
from realtime.synth.singer import sing
from sungrecall.trial.settings import SETTINGS


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "sungrecall", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def take(tmp_path):
    soundfile.write(tmp_path / "take.wav", sing([[0.4, 0.8, 60], [0.8, 1.4, 64]]), 16000)
    return tmp_path / "take.wav"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_file_costs_only_itself(take, tmp_path, jobs):
    (tmp_path / "empty.wav").touch()
    done = run("transcribe", tmp_path / "empty.wav", take, "--out", tmp_path / "out", "--jobs", jobs, "--pitch-track")
    assert done.returncode == 2
    assert "empty.wav is empty" in done.stderr
    assert done.stderr.endswith("1 of 2 files failed.\n")
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["take.csv", "take.f0.csv"]
    header, *rows = (tmp_path / "out/take.csv").read_text().splitlines()
    assert header == "onset,offset,pitch"
    np.testing.assert_array_equal(np.loadtxt(rows, delimiter=","), np.asarray(sungrecall.transcribe(take)))
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=",")[:, 2], [60, 64], atol=0.15)


def test_two_files_of_one_name_are_refused(take, tmp_path):
    done = run("transcribe", take, tmp_path / "Take.flac", "--out", tmp_path / "out")
    assert (done.returncode, "would both be written" in done.stderr) == (2, True)


def test_an_input_is_never_overwritten(tmp_path):
    (track := tmp_path / "track.csv").write_text("time,hz\n0,220\n0.01,220\n")
    done = run("transcribe", track, "--out", tmp_path)
    assert (done.returncode, "would be overwritten" in done.stderr) == (2, True)
    assert track.read_text().startswith("time,hz")


def test_a_folder_that_cannot_be_made_gets_one_line(take):
    done = run("transcribe", take, "--out", take / "out")
    assert (done.returncode, done.stderr) == (2, f"Error: {take / 'out'}: Not a directory.\n")


def test_the_commands_default_to_the_engines_tracker():
    assert DEFAULT_TRACKER.name == SETTINGS["tracker"].default


def test_help_loads_no_engine():
    code = (
        "import sys, sungrecall.cli.main; print({'numpy', 'onnxruntime', 'fastapi', 'sounddevice'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
