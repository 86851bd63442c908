from pathlib import Path

import sungrecall
from sungrecall.batch.folder import read_folder
from tests.studies import assert_row_is, batch, table, write_down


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
