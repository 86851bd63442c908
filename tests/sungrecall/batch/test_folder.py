import re
import shutil
from pathlib import Path

import sungrecall
from sungrecall.batch.folder import read_folder
from sungrecall.formats.writers import note_file
from tests.folders import fill
from tests.studies import assert_row_is, batch, record, sung, table, write_down


def test_takes_find_their_targets_by_name(tmp_path):
    names = ["targets/mel1.mid", "targets/mel10.csv", "targets/mel1_slow.abc", "targets/Ode to Joy.mxl"]
    names += ["p1_mel1.wav", "p1_mel1.f0.csv", "p1_mel1.json", "._p1_mel1.wav", "p1-MEL10.M4A", "p1_mel1_slow.webm"]
    names += ["ode_to_joy/p2.mp3", "p3_mel2.wav", "mel1_or_mel10.wav", "README.txt", "out/tracks/00001-mel1.f0.csv"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("words")
    write_down(tmp_path / "p4_mel1.csv")
    rows = read_folder(tmp_path, str(tmp_path / "targets"), tmp_path / "out").rows
    assert {row.cells["recall_file"]: Path(row.cells["target_file"]).stem or row.problem[:27] for row in rows} == {
        "p1_mel1.wav": "mel1",
        "p1-MEL10.M4A": "mel10",
        "p1_mel1_slow.webm": "mel1_slow",
        "ode_to_joy/p2.mp3": "Ode to Joy",
        "p3_mel2.wav": "No target matches the name ",
        "mel1_or_mel10.wav": "mel1.mid and mel10.csv both",
        "p4_mel1.csv": "mel1",
    }


def test_a_folder_is_scored_in_place_without_its_own_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_down(tmp_path / "songs/lick.csv", "lick")
    write_down(tmp_path / "takes/p1_lick.csv", "lick", 1)
    for target in ("songs", "songs/lick.csv"):
        assert batch("takes", "--target", target, "--out", "takes")[0] == 0
        [row] = table(tmp_path / "takes/trials.csv")
        assert_row_is(row, sungrecall.score("songs/lick.csv", "takes/p1_lick.csv"))


def test_recordings_are_known_by_their_content_and_other_files_are_named(tmp_path):
    record(tmp_path / "takes/p01.wav")
    for name in ("p02.qta", "p03", "p04.blob"):
        shutil.copy(tmp_path / "takes/p01.wav", tmp_path / "takes" / name)
    others = {"p01.json": b"{}", "p01.TextGrid": b"x", "p05.rec": b"\0" * 999, "README": b"words", "ages.csv": b"a,b"}
    fill(tmp_path / "takes", others | {".DS_Store": b"\0"})
    (tmp_path / "takes/linked").symlink_to(tmp_path)
    status, messages = batch(tmp_path / "takes", "--target", "five-note", "--out", tmp_path / "out", "--jobs", 1)
    rows = table(tmp_path / "out/trials.csv")
    assert status == 0
    assert [(row["recall_file"], row["correct_notes"]) for row in rows] == [
        (name, "5") for name in ("p01.wav", "p02.qta", "p03", "p04.blob")
    ]
    assert set(re.findall(r"takes/([\w.]*\w)", messages)) == {"p01.TextGrid", "p05.rec", "README", "ages.csv", "linked"}


def test_the_suffixes_that_phones_give(shared, tmp_path):
    assert batch(shared / "cases/folder", "--target", "C4 D4 E4 F4 G4", "--out", tmp_path, "--jobs", 1)[0] == 0
    assert [row["correct_notes"] for row in table(tmp_path / "trials.csv")] == ["5", "5", "5"]


def test_a_folder_of_praat_files_alone_is_scored(tmp_path):
    fill(tmp_path / "takes", {"p01.TextGrid": note_file(sung(), "textgrid")})
    assert batch(tmp_path / "takes", "--target", "five-note", "--out", tmp_path / "out", "--jobs", 1)[0] == 0
    assert [row["correct_notes"] for row in table(tmp_path / "out/trials.csv")] == ["5"]
