import json
import os
import shutil

import numpy as np
import pytest
import soundfile
from filelock import FileLock

import sungrecall
from realtime.synth.singer import sing
from scoring.errors import InputError
from tests.studies import assert_row_is, batch, record, sung, table, tables, write_down

MANIFEST = """My study,,
Participant,Target,RECALL,start,end,transpose,mode,latency,accuracy,comment
ann,five-note,takes/a.wav,,,,,,high,=1+1
ann,tune.csv,takes\\b.wav,NA,NA,-2,along,"0,05",low,-3
bob,C4 D4 E4 F4 G4,session.flac,0:03.5,7,,,,,"two
lines"
bob,five-note,takes/saved.wav,,,,,,,
bob,five-note,notes.txt,,,,,,,
cy,five-note,takes/broken.wav,,,,,,,
cy,five-note,takes/absent.wav,,,,,,,
cy,absent.mid,takes/a.wav,,,,,,,
cy,five-note,takes/a.wav,soon,,,,,,
cy,five-note,takes/silent.wav,,,,,,,
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A study with one of everything, run once."""
    folder = tmp_path_factory.mktemp("study")
    record(folder / "takes/a.wav")
    record(folder / "takes/b.wav", "lick", -2)
    record(folder / "takes/saved.wav", shift=3)
    (folder / "takes/saved.json").write_text('{"transpose": 3, "mode": "along", "latency": 0.1}')
    (folder / "takes/broken.wav").write_bytes((folder / "takes/a.wav").read_bytes()[:5000])
    soundfile.write(folder / "takes/silent.wav", np.zeros(16_000), 16_000)
    session = np.vstack([sung(shift=7), sung() + np.array([3.5, 3.5, 0]), sung(shift=-5) + np.array([7, 7, 0])])
    soundfile.write(folder / "session.flac", sing(session), 16_000)
    write_down(folder / "tune.csv", "lick")
    write_down(folder / "notes.txt", shift=0.2)
    (folder / "manifest.csv").write_text(MANIFEST)
    options = "--jobs", 2, "--parquet", "--pitch-tracks", "--reports"
    return folder, *batch(folder / "manifest.csv", "--out", folder / "out", *options)


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rerun(*options):
    return batch("manifest.csv", "--out", "out", "--jobs", 1, *options)[1].splitlines()[-1]


def test_each_row_equals_score(study):
    results = [
        sungrecall.score("five-note", "takes/a.wav"),
        sungrecall.score("tune.csv", "takes/b.wav", transpose=-2, mode="along", latency=0.05),
        sungrecall.score("C4 D4 E4 F4 G4", "session.flac", start=3.5, end=7),
        sungrecall.score("five-note", "takes/saved.wav"),
        sungrecall.score("five-note", "notes.txt"),
    ]
    rows, notes = table(study / "out/trials.csv"), table(study / "out/notes.csv")
    for row, result in zip(rows[:5], results, strict=True):
        assert_row_is(row, result)
        own = [note for note in notes if note["row"] == row["row"]]
        assert [(float(note["onset"]), float(note["pitch"]), note["verdict"]) for note in own] == [
            (note["onset"], note["pitch"], note["verdict"]) for note in result.notes
        ]
    assert (rows[2]["sung_notes"], rows[2]["transposition"]) == ("5", "0")
    assert json.loads(rows[3]["provenance"])["conditions"]["transpose"] == 3
    assert (rows[0]["target_notes"], rows[0]["target_range"], rows[3]["target_key"]) == ("5", "7.0", "Eb major")


def test_a_bad_file_costs_its_own_row(finished):
    folder, status, messages = finished
    errors = [row["error"] for row in table(folder / "out/trials.csv")]
    assert errors[:5] == [""] * 5 and errors[9] == ""
    causes = "broken.wav is truncated", "absent.wav does not exist", "absent.mid does not exist", "number, not 'soon'"
    assert all(cause in error for cause, error in zip(causes, errors[5:9], strict=True))
    assert status == 1 and messages.endswith("4 failed.\n")


def test_other_columns_pass_through_as_text(study):
    rows = table(study / "out/trials.csv")
    assert [row["comment"] for row in rows[:3]] == ["'=1+1", "-3", "two\nlines"]
    assert (rows[0]["input_accuracy"], rows[0]["accuracy"]) == ("high", "1.0")
    assert (rows[1]["target_file"], rows[1]["recall_file"]) == ("tune.csv", "takes\\b.wav")


def test_the_dictionary_explains_every_column(study):
    entries = table(study / "out/dictionary.csv")
    for name in ("trials", "notes", "participants"):
        explained = [entry["column"] for entry in entries if entry["table"] == name and entry["meaning"]]
        assert explained == list(table(study / f"out/{name}.csv")[0])


def test_participants_are_summed_over_their_usable_takes(study):
    ann, bob, cy = table(study / "out/participants.csv")
    takes = [
        sungrecall.score("five-note", "takes/a.wav"),
        sungrecall.score("tune.csv", "takes/b.wav", transpose=-2, mode="along", latency=0.05),
    ]
    assert float(ann["mean_overall"]) == pytest.approx(np.mean([take.overall for take in takes]), abs=1e-6)
    assert float(ann["note_precision"]) == sungrecall.summarise_singer(takes)["note_precision"]
    assert (bob["trials_used"], cy["trials"], cy["trials_used"], cy["mean_overall"]) == ("3", "5", "0", "")


def test_parquet_has_the_same_values_with_types(study):
    typed = pytest.importorskip("pyarrow.parquet").read_table("out/trials.parquet").to_pylist()
    rows = table(study / "out/trials.csv")
    assert [row["overall"] for row in typed] == [json.loads(row["overall"] or "null") for row in rows]
    assert (typed[0]["comment"], typed[0]["sung_notes"], typed[0]["passed"]) == ("=1+1", 5, True)


def test_a_saved_pitch_track_holds_the_singing(study):
    assert sungrecall.score("five-note", "out/tracks/00001-a.f0.csv").correct_notes == 5


def test_a_moved_study_redoes_nothing_that_is_done(study):
    before = table(study / "out/trials.csv")[:5]
    assert "(0 transcribed now, 6 already done)" in rerun("--reports")
    assert table(study / "out/trials.csv")[:5] == before


def test_a_changed_recording_or_setting_is_redone(study):
    take = study / "takes/a.wav"
    stat = take.stat()
    record(take, shift=2)
    os.utime(take, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    (study / "takes/saved.json").write_text('{"transpose": 1}')
    write_down(study / "tune.csv", "twinkle")
    (study / "manifest.csv").write_text(MANIFEST.replace("0:03.5,7", "0,3.5"))
    assert "(2 transcribed now, 2 already done)" in rerun()
    rows = table(study / "out/trials.csv")
    assert [rows[i]["transposition"] for i in (0, 2, 3)] == ["2", "7", "2"] and rows[1]["target_notes"] == "14"

    left = {path.name for path in (study / "out").rglob("*")}
    assert not left & {"00001-a.html", "00001-a.f0.csv", "trials.parquet", "index.html"}
    assert {"00005-notes.html", "00002-b.f0.csv"} <= left


def test_a_new_profile_does_not_transcribe_again(study):
    assert "(0 transcribed now, 0 already done)" in rerun("--profile", "vignette", "--matching", "first-match")
    expected = sungrecall.score("five-note", "takes/a.wav", "vignette", matching="first-match")
    assert_row_is(table(study / "out/trials.csv")[0], expected)


def test_a_manifest_may_name_each_row_s_profile(study):
    (study / "strict.toml").write_text("pitch_tolerance = 10\nallow_other_key = false\n")
    (study / "manifest.csv").write_text("target;recall;profile\nfive-note;notes.txt;strict.toml\nfive-note;notes.txt;")
    rerun()
    assert [row["correct_notes"] for row in table(study / "out/trials.csv")] == ["0", "5"]


def test_a_dask_cluster_writes_the_same_tables(study):
    distributed = pytest.importorskip("distributed")
    rerun()
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        batch("manifest.csv", "--out", "afar", "--scheduler", cluster.scheduler_address, "--reports")
    assert tables(study / "afar") == tables(study / "out")
    assert (study / "afar/reports/00001-a.html").read_bytes() == (study / "out/reports/00001-a.html").read_bytes()


def test_mistakes_that_would_spoil_every_row_stop_the_run(study):
    (study / "own").mkdir()
    (study / "own/participants.csv").write_text("participant,age\nann,30\n")
    with FileLock(study / "out/.sungrecall/lock"):
        for arguments, cause in [
            (["manifest.csv", "--out", "out"], "Another batch"),
            (["manifest.csv", "--out", "own"], "participants.csv is not a file that `sungrecall batch` wrote"),
            (["manifest.csv", "--out", "new", "--profile", "strict"], "no profile 'strict'"),
            (["manifest.csv", "--out", "new", "--tracker", "yin"], "no tracker"),
            (["manifest.csv", "--out", "new", "--columns", "tonny"], "not understood"),
            (["tune.csv", "--out", "new"], "columns target and recall"),
            (["takes", "--out", "new"], "--target"),
            (["takes", "--out", "new", "--target", "twinkel"], "built-in"),
        ]:
            with pytest.raises(InputError, match=cause):
                batch(*arguments)
    assert not (study / "new").exists()


def test_the_index_puts_flagged_takes_first_and_sorts(study, chromium_page):
    page, problems = chromium_page, []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto((study / "out/index.html").as_uri())
    assert "no_signal" in page.locator("tbody tr").first.inner_text()
    for column, name in ((4, "Correctness"), (5, "Overall")):
        page.get_by_role("button", name=name).click()
        page.get_by_role("button", name=name).click()
        shown = [float(text) for text in page.locator(f"tbody td:nth-child({column})").all_inner_texts()[:5]]
        assert shown == sorted(shown, reverse=True)
    page.get_by_role("searchbox").fill("session")
    assert page.locator("tbody tr:visible").count() == 1
    page.get_by_role("link", name="session.flac").click()
    page.wait_for_function("() => document.querySelector('audio')?.duration > 0")
    assert page.evaluate("document.querySelector('audio').duration") == pytest.approx(3.5, abs=0.15)
    assert not problems


@pytest.mark.parametrize("name", ["qbsh", "mast"])
def test_real_rows_equal_score(shared, tmp_path, name):
    folder = shared / "data" / name
    pairs = [(folder / row["target"], folder / row["recall"]) for row in table(folder / "manifest.csv")[::71]]
    (tmp_path / "some.csv").write_text("target,recall\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    assert batch(tmp_path / "some.csv", "--out", tmp_path, "--jobs", 1)[0] == 0
    for row, pair in zip(table(tmp_path / "trials.csv"), pairs, strict=True):
        assert_row_is(row, sungrecall.score(*pair))
