"""A teacher saves a pupil's takes into a folder, and follows their progress with no manifest."""

import json
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from tests.studies import assert_row_is, batch, record, table

TUNE = "C4 E4 G4 E4"


def live(*arguments):
    return CliRunner().invoke(app, ["live", *map(str, arguments), "--fast"], catch_exceptions=False)


def edit(take, **changes):
    path = take.with_suffix(".json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_saved_takes_need_no_manifest_and_show_progress(tmp_path):
    (lessons := tmp_path / "lessons").mkdir()
    record(tmp_path / "poor.wav", "C4 F#4 G4 E4")
    record(tmp_path / "good.wav", TUNE)
    live(TUNE, "--input", tmp_path / "good.wav", "--save", lessons, "--singer", "Zoë ../K")
    [latest] = lessons.glob("Zoë_K-C4_E4_G4_E4-*.wav")
    saved = json.loads(latest.with_suffix(".json").read_text())
    assert (saved["singer"], saved["melody"], saved["target"]) == ("Zoë ../K", TUNE, sungrecall.melody(TUNE).tolist())
    assert abs((datetime.fromisoformat(saved["started"]) - datetime.now(UTC)).days) <= 1
    for name, source, started in (("b", "poor", "2020-03-01T10:00+01:00"), ("a", "good", "2020-03-01T09:30Z")):
        live(TUNE, "--input", tmp_path / f"{source}.wav", "--save", lessons / f"{name}.wav", "--singer", "Zoë ../K")
        edit(lessons / f"{name}.wav", started=started)
    record(lessons / "phone.wav", TUNE)

    assert batch(lessons, "--out", lessons, "--jobs", 1)[0] == 1
    rows = {row["recall_file"]: row for row in table(lessons / "trials.csv")}
    assert "was not saved with its target" in rows.pop("phone.wav")["error"]
    places = {name: (row["session"], row["attempt"]) for name, row in rows.items()}
    assert places == {"b.wav": ("1", "1"), "a.wav": ("1", "2"), latest.name: ("2", "1")}
    assert_row_is(rows["b.wav"], sungrecall.score(TUNE, lessons / "b.wav"))
    assert "Zoë" not in rows["b.wav"]["provenance"]

    analysis = sungrecall.analyse(lessons)
    [zoe] = analysis.abilities
    assert (zoe["participant"], zoe["ability"], zoe["trials"]) == ("Zoë ../K", None, 3)
    assert "at least 5 participants" in analysis.model["problem"] and analysis.model["reliability"] is None
    assert "0.75 → 1.00" in analysis.html() and "3 takes, 2020-03-01 to 20" in analysis.html()
    analysis.write(lessons)
    assert batch(lessons, "--target", "C4 F#4 G4 E4", "--out", lessons, "--jobs", 1)[0] == 0
    rows = {row["recall_file"]: row for row in table(lessons / "trials.csv")}
    assert len(rows) == 4 and (rows["b.wav"]["participant"], rows["b.wav"]["correctness"]) == ("Zoë ../K", "1.0")


def test_a_folder_is_scored_as_each_take_was_when_it_was_sung(tmp_path):
    (lessons := tmp_path / "lessons").mkdir()
    record(tmp_path / "half.wav", "C4 C4 G4 G4 A4 A4 G4:2")
    live("twinkle", "--input", tmp_path / "half.wav", "--save", lessons, "--partial", "--profile", "vignette")
    batch(lessons, "--out", tmp_path / "out", "--jobs", 1)
    [row] = table(tmp_path / "out/trials.csv")
    assert (row["correctness"], json.loads(row["provenance"])["profile"]) == ("1.0", "vignette")


def test_a_singer_is_kept_only_with_a_saved_take():
    with pytest.raises(sungrecall.InputError, match="needs --save"):
        live(TUNE, "--singer", "Ada")
