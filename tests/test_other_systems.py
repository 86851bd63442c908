"""What Windows and macOS do differently, simulated."""

import errno
import fcntl
import os
import shutil
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from realtime.audio.capture import WavWriter
from realtime.disk import write_whole
from sungrecall.study.store.folder import claim_folder, open_folder
from tests.folders import STORED_DATA, run

F_FULLFSYNC = 51


@pytest.fixture
def fully_synced(monkeypatch):
    """The files that macOS would have been asked to flush past the drive's cache, by inode."""
    inodes = []

    def as_on_macos(descriptor, request):
        assert request == F_FULLFSYNC
        inodes.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", as_on_macos)
    return inodes


def test_on_macos_a_take_is_flushed_past_the_drive_s_cache(tmp_path, fully_synced):
    wav = WavWriter(tmp_path / "take.wav", 16000, 1)
    wav.write(np.zeros((100, 1), np.float32))
    wav.close()
    write_whole(tmp_path / "take.json", b"{}")
    assert fully_synced == [path.stat().st_ino for path in (tmp_path / "take.wav", tmp_path / "take.json", tmp_path)]
    with claim_folder(tmp_path / "data") as folder, folder.writing() as db:
        assert db.execute("PRAGMA fullfsync").fetchone()[0] == 1


def test_a_network_drive_may_refuse_the_full_flush(tmp_path, fully_synced, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(fcntl, "fcntl", refuse)
    write_whole(tmp_path / "take.json", b"{}")
    assert (tmp_path / "take.json").read_bytes() == b"{}"


def test_a_data_folder_opens_on_a_windows_share(tmp_path, monkeypatch):
    """Such a path becomes a URI with a host, which SQLite rejects."""
    data = shutil.copytree(STORED_DATA, tmp_path / "my data #1?%20")
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file:{PureWindowsPath(f'//server/share{path}').as_posix()}")
    with open_folder(data).reading() as db:
        assert db.execute("SELECT count(*) FROM takes").fetchone()[0] == 3


def test_a_database_that_has_gone_is_not_made_anew(tmp_path):
    with claim_folder(tmp_path) as folder:
        folder.database.unlink()
        with pytest.raises(FileNotFoundError), folder.writing():
            pass
    assert not folder.database.exists()


def test_a_cp1252_console_takes_a_polish_title(tmp_path):
    study = 'title = "Śpiew z pamięci"\n[[blocks]]\ntype = "recall"\nmelodies = ["lick"]'
    (tmp_path / "study.toml").write_text(study, encoding="utf-8")
    console = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    done = run("kiosk", tmp_path / "study.toml", "--check", **console)
    assert done.returncode == 0 and "piew z pami" in done.stdout


def test_no_control_character_in_a_file_s_name_reaches_the_terminal(tmp_path):
    done = run("score", "lick", tmp_path / "\x1b]0;title\x07\x9b2J.wav")
    assert done.stderr == f"Error: {tmp_path}/?]0;title??2J.wav does not exist.\n"
