"""Every command that writes, among foreign files, over changed output and on a full disk."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import typer.main

from sungrecall.cli.main import app
from sungrecall.formats.writers import NOTE_FORMATS
from tests.folders import STORED_DATA, contents, fill, run
from tests.sessions import SCRIPT, write_session
from tests.studies import record, sung, write_down
from tests.sungrecall.analysis.trials import crossed, save

FORMATS = [word for name in NOTE_FORMATS for word in ("--format", name)]
WRITERS = {
    "transcribe": ["take.wav", "--out", "{out}", "--pitch-track", *FORMATS],
    "score": ["five-note", "take.wav", "--report", "{out}/take.html"],
    "batch": ["manifest.csv", "--out", "{out}", "--reports", "--pitch-tracks", "--parquet", "--jobs", "1"],
    "split": ["p01.wav", "--targets", "targets", "--out", "{out}"],
    "export": ["data", "--out", "{out}"],
    "analyse": ["scores.csv", "--out", "{out}"],
    "refit": ["graded.csv", "--out", "{out}/jury.toml"],
    "live": ["five-note", "--input", "take.wav", "--fast", "--save", "{out}/take.wav"],
    "certificate": ["192.168.1.20", "--out", "{out}"],
}
ROOM = {"transcribe": 2000, "score": 20_000, "batch": 65_000, "export": 10_000, "refit": 300, "live": 60_000}
ROOM |= {"analyse": 5000, "certificate": 400, "split": 60_000}
"""Bytes that a file may have: enough for some of the command's work, and not for all."""
WRITE_ONLY_THEIR_OWN = {"kiosk", "host", "demo", "calibrate", "rescore", "import", "review", "studio"}
WRITE_NOTHING = {"devices", "check", "range"}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    record(folder / "take.wav")
    write_session(folder, script=SCRIPT[:2])
    write_down(folder / "right.csv")
    np.savetxt(folder / "wrong.csv", sung() + np.outer([0, 2, 0, -3, 0], [0, 0, 1]), delimiter=",")
    (folder / "manifest.csv").write_text("participant,target,recall\np1,five-note,take.wav\n")
    (folder / "graded.csv").write_text(
        "target,recall,jury\n" + "five-note,right.csv,pass\nfive-note,wrong.csv,fail\n" * 10
    )
    save(crossed(), folder / "scores.csv")
    shutil.copytree(STORED_DATA, folder / "data")
    return folder


def test_every_command_is_accounted_for():
    assert set(typer.main.get_command(app).commands) == {*WRITERS, *WRITE_ONLY_THEIR_OWN, *WRITE_NOTHING}


@pytest.mark.parametrize("name", WRITERS)
def test_nothing_is_lost_or_half_written(name, inputs, tmp_path):
    def into(out, **options):
        out.mkdir(exist_ok=True)
        done = run(name, *(word.format(out=out) for word in WRITERS[name]), cwd=inputs, **options)
        return SimpleNamespace(status=done.returncode, messages=done.stderr, files=contents(out))

    first = into(tmp_path / "clean")
    assert first.status == 0, first.messages

    foreign = {file: f"# The user's own {file}\nmine = 1\n".encode() for file in [*first.files, "other.txt"]}
    refused = into(fill(tmp_path / "foreign", foreign))
    assert (refused.status, refused.files) == (2, foreign)
    assert any(str(tmp_path / "foreign" / file) in refused.messages for file in first.files)

    cramped = into(tmp_path / "cramped", room=ROOM[name])
    assert cramped.status == 2
    if name == "live":  # a take can't be sung again, so what fitted is kept, and marked
        assert f"{tmp_path / 'cramped/take.wav'}: File too large" in cramped.messages
        assert len(soundfile.read(tmp_path / "cramped/take.wav")[0]) > 16_000
        assert set(cramped.files) == set(first.files) and b"aborted" in cramped.files["take.json"]
        return
    assert cramped.files.items() <= first.files.items()

    changed = {file: content + b"\n# checked" for file, content in first.files.items()}
    fill(tmp_path / "clean", changed)
    shutil.rmtree(tmp_path / "clean/.sungrecall", ignore_errors=True)  # so that batch makes its reports again
    if name == "split":  # it would read changed labels back as corrections, if it knew that it had written them
        (tmp_path / "clean/.sungrecall-written").unlink()
    full = into(tmp_path / "clean", room=ROOM[name])
    assert (full.status, full.files) == (2, changed)
    assert f"Error: {tmp_path / 'clean'}/" in full.messages

    again = into(tmp_path / "clean")
    assert again.status == 0 and str(tmp_path / "clean/set-aside-1") in again.messages
    assert {file: again.files[f"set-aside-1/{file}"] for file in changed} == changed
    assert all(not again.files[file].endswith(b"# checked") for file in changed)


@pytest.mark.parametrize("command", [["kiosk", "--no-browser"], ["host"]])
def test_a_study_on_a_full_disk_leaves_no_half_database(tmp_path, command):
    mine = {"study.new": b"mine", "notes.txt": b"mine"}
    done = run(*command, "--data", fill(tmp_path, mine), "--port", 0, room=5000)
    assert (done.returncode, done.stderr) == (2, f"Error: {tmp_path / 'study.sqlite'}: File too large.\n")
    assert {name: content for name, content in contents(tmp_path).items() if name != "kiosk.lock"} == mine


def test_the_demo_on_a_full_disk_names_its_file():
    done = run("demo", "--fast", room=5000)
    assert done.returncode == 2 and done.stderr.endswith("demo.wav: File too large.\n")
