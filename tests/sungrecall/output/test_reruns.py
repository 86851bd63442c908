"""Commands run again into a folder: over their own output, commit d8c716f's, and one another's."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scoring.errors import InputError
from sungrecall.batch import program
from sungrecall.cli.main import app
from sungrecall.formats.writers import NOTE_FORMATS
from tests.folders import RELEASED, contents, fill
from tests.studies import batch, table, write_down


def command(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.stderr
    return outcome.stderr


@pytest.fixture
def released(tmp_path, monkeypatch):
    def enter(sample):
        monkeypatch.chdir(shutil.copytree(RELEASED / sample, tmp_path / sample))
        return tmp_path / sample / "out"

    return enter


def test_transcribe_runs_over_the_release_s_output_and_keeps_a_correction(released):
    out = released("transcribe_v1")
    corrected = (out / "take.TextGrid").read_bytes().replace(b'text = ""', b'text = "breath"')
    before = contents(fill(out, {"take.TextGrid": corrected}))
    arguments = ["transcribe", "take.flac", "--out", "out", "--pitch-track", "--confidence"]
    arguments += [word for name in NOTE_FORMATS for word in ("--format", name)]
    assert "take.TextGrid" in command(*arguments)
    after = contents(out)
    assert set(before.values()) <= set(after.values())
    assert after["take.csv"].startswith(b"onset,offset,pitch,confidence") and b"breath" not in after["take.TextGrid"]
    assert "Set aside" not in command(*arguments[:5])
    assert (out / "take.csv").read_text().startswith("onset,offset,pitch\n")


@pytest.mark.parametrize("options", [["--reports", "--pitch-tracks"], []])
def test_batch_runs_over_the_release_s_output(released, options):
    out = released("batch_v1")
    edited = (out / "trials.csv").read_bytes().replace(b",", b";")
    before = contents(fill(out, {"trials.csv": edited}))
    assert "set-aside-1" in command("batch", "manifest.csv", "--out", "out", "--jobs", 1, *options)
    assert set(before.values()) <= set(contents(out).values())
    assert len(table(out / "trials.csv")) == 2 and (out / "index.html").exists() == bool(options)
    assert "Set aside" not in command("batch", "manifest.csv", "--out", "out", "--profile", "vignette", *options)


def test_a_user_s_index_outlives_batch_s(released):
    out = released("batch_v1")
    fill(out, {"index.html": b"<h1>Our lab</h1>"})
    with pytest.raises(InputError, match=r"index\.html is not a file"):
        batch("manifest.csv", "--out", "out", "--reports")
    assert batch("manifest.csv", "--out", "out", "--jobs", 1)[0] == 0
    assert (out / "index.html").read_bytes() == b"<h1>Our lab</h1>"


@pytest.mark.parametrize("name", ["dictionary.csv", "participants.csv", "notes.csv", "trials.csv"])
def test_a_user_s_table_stops_batch_whatever_words_it_has(tmp_path, name):
    write_down(tmp_path / "a.csv")
    fill(
        tmp_path, {name: b"word,meaning,note_index,trials_used\n", "m.csv": b"participant,target,recall\np,lick,a.csv"}
    )
    with pytest.raises(InputError, match=f"{name} is not a file"):
        batch(tmp_path / "m.csv", "--out", tmp_path)


def test_batch_leaves_an_export_alone(released):
    export = released("export_v1").parent
    with pytest.raises(InputError, match="holds an export"):
        batch("manifest.csv", "--out", ".")
    assert contents(export) == contents(RELEASED / "export_v1")


def test_batch_keeps_a_saved_pitch_track_that_it_is_asked_to_score(released):
    out = released("batch_v1")
    Path("again.csv").write_text("target,recall\ntarget.csv,out/tracks/00001-take.f0.csv\n")
    assert batch("again.csv", "--out", "out", "--jobs", 1)[0] == 0
    assert (out / "tracks/00001-take.f0.csv").exists() and not (out / "participants.csv").exists()


def test_a_report_replaces_the_release_s_report(released):
    report = released("batch_v1") / "reports/00002-flat.html"
    before = report.read_bytes()
    command("score", "target.csv", "flat.csv", "--report", report, "--profile", "vignette")
    assert (report.parent / "set-aside-1" / report.name).read_bytes() == before != report.read_bytes()


def test_saving_a_take_keeps_the_json_of_another(released):
    folder = released("transcribe_v1").parent
    fill(folder, {"take.json": b'{"transpose": 2}', "gone.json": b'{"transpose": 3}'})
    replay = ["live", "C4", "--input", "take.flac", "--fast", "--save"]
    with pytest.raises(InputError, match=r"would overwrite take\.json"):
        command(*replay, "take.wav")
    command(*replay, "gone.wav")
    assert (folder / "set-aside-1/gone.json").read_bytes() == b'{"transpose": 3}'


@pytest.mark.parametrize(
    ("edited", "outcome"),
    [
        ("report.css", "(0 transcribed now, 0 already done)"),
        ("similarity.py", "(0 transcribed now, 0 already done)"),
        ("correctness.py", "(0 transcribed now, 0 already done)"),
        ("notes.npz", "(1 transcribed now, 0 already done)"),
        ("style.css", "(0 transcribed now, 1 already done)"),
    ],
)
def test_a_change_of_ours_redoes_only_what_it_bears_on(tmp_path, monkeypatch, edited, outcome):
    write_down(tmp_path / "a.csv")
    (tmp_path / "m.csv").write_text("target,recall\nfive-note,a.csv")
    arguments = tmp_path / "m.csv", "--out", tmp_path / "out", "--reports"
    batch(*arguments)
    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read_bytes(path) + b" " * (path.name == edited))
    program.program_digest.cache_clear()
    try:
        assert outcome in batch(*arguments)[1]
    finally:
        program.program_digest.cache_clear()


def test_batch_clears_away_stale_files_even_after_its_cache_was_deleted(released):
    folder = released("batch_v1").parent / "new"
    batch("manifest.csv", "--out", folder, "--jobs", 1, "--reports", "--pitch-tracks", "--parquet")
    shutil.rmtree(folder / ".sungrecall")
    batch("manifest.csv", "--out", folder, "--jobs", 1, "--profile", "vignette")
    assert set(contents(folder)) == {
        "trials.csv",
        "notes.csv",
        "target_verdicts.csv",
        "participants.csv",
        "dictionary.csv",
    }
