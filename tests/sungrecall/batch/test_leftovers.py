"""Odd names, withdrawn people, and runs that are killed or share a folder."""

import os
import subprocess
import sys

from tests.folders import contents
from tests.released.user import command
from tests.studies import record, table, write_down


def test_a_name_in_latin_1_is_scored_by_every_command(tmp_path):
    name = os.fsdecode(b"Jos\xe9.wav") if sys.platform == "linux" else "José.wav"  # the others allow no such name
    record(tmp_path / "takes/a.wav")
    take = (tmp_path / "takes/a.wav").rename(tmp_path / "takes" / name)
    assert "5 of 5" in command("score", "five-note", take, "--report", tmp_path / "a.html")
    command("transcribe", take, "--out", tmp_path / "notes")
    assert len(table((tmp_path / "notes" / name).with_suffix(".csv"))) == 5
    command(
        "batch", take.parent, "--target", "five-note", "--out", tmp_path / "out", "--reports", "--parquet", "--jobs", 1
    )
    assert table(tmp_path / "out/trials.csv")[0]["correct_notes"] == "5"


def test_nothing_of_a_removed_recording_stays_in_the_cache(tmp_path):
    record(tmp_path / "takes/gone.wav")
    record(tmp_path / "takes/stays.wav", shift=2)
    batch = ["batch", tmp_path / "takes", "--target", "five-note", "--out", tmp_path / "out", "--jobs", 1]
    command(*batch)
    gone, stays = (row["provenance"].split('"audio_sha256": "')[1][:64] for row in table(tmp_path / "out/trials.csv"))
    (tmp_path / "takes/gone.wav").unlink()
    command(*batch)
    kept = b"".join(path.read_bytes() for path in (tmp_path / "out/.sungrecall").iterdir())
    assert stays.encode() in kept and gone.encode() not in kept


def test_two_transcribes_share_a_folder_and_clear_a_killed_ones_drafts(tmp_path):
    for run in (0, 1):
        for number in range(40):
            write_down(tmp_path / f"{run}/{number}.csv", shift=run)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.sungrecall-transcribe-0123456789abcdef.part").write_text("onset")
    start = [sys.executable, "-m", "sungrecall", "transcribe", "--out", tmp_path / "out", "--jobs", "1"]
    runs = [subprocess.Popen([*start, *sorted((tmp_path / run).iterdir())]) for run in "01"]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(contents(tmp_path / "out")) == sorted(f"{number}.csv" for number in range(40))
