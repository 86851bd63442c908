import csv
import io
import json
import zipfile

import numpy as np
import pytest
from typer.testing import CliRunner

from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.study.export.folder import export_folder
from sungrecall.trial.fields import FIELDS
from tests.sungrecall.server.harness import voice

TUNE = "C4 E4 G4 E4"
RECALL = f'[[blocks]]\ntype = "recall"\nmelodies = ["{TUNE}"]\n'


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_batch_gives_the_stored_scores_for_the_exported_audio(lab, tmp_path):
    (tmp_path / "strict.toml").write_text("pitch_tolerance = 20")
    kiosk = lab(f"""profile = "strict.toml"\nconditions = ["a"]
        [[blocks]]\ntype = "range"
        [[blocks]]\ntype = "long_notes"\ntrials = 1
        [[blocks]]\ntype = "practice"\nmelodies = ["C4 D4"]
        {RECALL}attempts = 2
        [[blocks]]\ntype = "sing_along"\nmelodies = ["{TUNE}"]""")
    person = kiosk.arrive("p")
    sung = [np.concatenate([voice("D3:2"), voice("C4:2", after=0.8)]), voice("G3:3"), voice("F#3 G#3")]
    sung += [np.zeros(8000, np.float32), voice("60 64.35 67 64", -8), voice("C4 E4 A4", -8), voice(TUNE, -8)]
    for samples in sung:
        kiosk.perform(person, samples)
    assert person.step()["type"] == "goodbye"

    run("export", kiosk.folder.path, "--out", tmp_path / "export")
    run("batch", tmp_path / "export/manifest.csv", "--out", tmp_path / "again", "--jobs", 1)
    stored, again = read(tmp_path / "export/trials.csv"), read(tmp_path / "again/trials.csv")
    assert [(row["block"], row["attempt"], row["status"]) for row in stored] == [
        ("long_notes", "1", "done"),
        ("practice", "1", "done"),
        ("recall", "1", "spoiled"),
        ("recall", "1", "done"),
        ("recall", "2", "done"),
        ("sing_along", "1", "done"),
    ]
    run("export", kiosk.folder.path, "--out", tmp_path / "attempts", "--by-attempt", "--no-audio")
    counted = [row["take"] for row in stored if row["status"] == "done"]
    assert [row["take"] for row in read(tmp_path / "attempts/trials.csv")] == counted
    assert float(stored[3]["transpose"]) in (-8, -9)
    assert abs(float(stored[0]["long_note_error"])) < 10
    for first, second in zip(stored, again, strict=True):
        for name in ("participant", "block", "trial", "attempt", "flags", "missed"):
            assert first[name] == second[name]
        for name, field in FIELDS.items():
            if field.kind == "float" and first[name]:
                assert float(second[name]) == pytest.approx(float(first[name]), rel=1e-3, abs=1e-3), name
            else:
                assert first[name] == second[name], name
        made = [json.loads(row["provenance"]) for row in (first, second)]
        assert made[0]["audio_sha256"] == made[1]["audio_sha256"]
        assert made[1]["settings"]["pitch_tolerance"] == 20
    [summed], [summed_again] = (read(tmp_path / folder / "participants.csv") for folder in ("export", "again"))
    for row in (summed, summed_again):  # neither practice nor the spoiled take is used
        assert (row["condition"], row["trials"], row["trials_used"]) == ("a", "6", "4")
    for name in (name for name in summed if name.startswith("mean_")):
        assert float(summed_again[name]) == pytest.approx(float(summed[name]), rel=1e-3, abs=1e-3), name
    described = {(row["table"], row["column"]) for row in read(tmp_path / "export/dictionary.csv")}
    for table in ("trials", "notes", "participants", "sessions"):
        assert {(table, column) for column in read(tmp_path / f"export/{table}.csv")[0]} <= described


def test_everyone_has_a_row_with_their_condition_whether_or_not_they_sang(lab, tmp_path):
    kiosk = lab(f'conditions = ["a", "b"]\n[[blocks]]\ntype = "practice"\nmelodies = ["C4 D4"]\n{RECALL}')
    kiosk.arrive("silent")
    kiosk.perform(kiosk.arrive("practised"), voice("C4 D4"))
    export_folder(kiosk.folder, tmp_path / "out", audio=False)
    columns = ("participant", "condition", "trials", "trials_used", "mean_correctness")
    assert [[row[name] for name in columns] for row in read(tmp_path / "out/participants.csv")] == [
        ["silent", "a", "0", "0", ""],
        ["practised", "b", "1", "0", ""],
    ]


def test_an_adaptive_block_ends_in_a_span(lab, tmp_path):
    tunes = ["C4 D4", "C4 D4 E4", "C4 D4 E4 G4", "C4 D4 E4 G4 A4"]
    kiosk = lab(f"""[[blocks]]\ntype = "recall"\nmelodies = {json.dumps(tunes)}\norder = "adaptive"\ntrials = 5
        success = {{ measure = "correctness", at_least = 0.99 }}""")
    person = kiosk.arrive("p")
    for remembered in (0, 1, 1, 1, 1):
        kiosk.perform(person, voice(tunes[remembered]))
    export_folder(kiosk.folder, tmp_path / "out", audio=False)
    assert [len(row["melody"].split()) for row in read(tmp_path / "out/trials.csv")] == [2, 3, 4, 3, 4]
    assert [(row["span"], row["span_kind"]) for row in read(tmp_path / "out/spans.csv")] == [("3.5", "estimate")]


def test_a_correction_is_rescored_kept_and_named_in_the_export(lab, tmp_path):
    kiosk = lab(RECALL)
    kiosk.perform(kiosk.arrive("p"), voice("C4 E4 A4 E4"))
    experimenter = kiosk.experimenter()
    before = experimenter.call("GET", "takes/1")
    heard = before["versions"][0]["notes"]

    def correct(change, notes):
        return experimenter.request("POST", "takes/1/corrections", {"change": change, "notes": notes})

    def exported():
        export_folder(kiosk.folder, tmp_path / "out")
        [row] = read(tmp_path / "out/trials.csv")
        return row["transcription"], float(row["accuracy"]), float(row["overall"])

    for faulty in ([[1, 0.5, 60]], [[0, 1, 60], [0.5, 1.5, 62]], [[0, 99, 60]], [[-1, 1, 60]], [[0, 1, 300]], [[0, 1]]):
        assert correct("move", faulty).status_code == 422
    after = correct("move", [*heard[:2], [*heard[2][:2], 67], heard[3]]).json()
    assert after["result"]["overall"] > before["result"]["overall"]
    assert before["result"]["accuracy"] < 1
    assert exported() == ("corrected", 1, after["result"]["overall"])
    assert correct("delete", []).json()["result"]["overall"] == 0
    assert correct("restore", heard).json()["result"] == before["result"]
    assert exported() == ("original", before["result"]["accuracy"], before["result"]["overall"])
    kept = read(tmp_path / "out/corrections.csv")
    assert [row["change"] for row in kept] == ["heard", "move", "delete", "restore"]
    assert json.loads(kept[0]["notes"]) == heard


def test_a_withdrawal_leaves_nothing_in_the_folder_or_the_next_export(lab, tmp_path):
    kiosk = lab(f'[[blocks]]\ntype = "questions"\nquestions = [{{ name = "q", type = "text", text = "?" }}]\n{RECALL}')
    for label in ("leaver", "stayer"):
        person = kiosk.arrive(label)
        person.answer(f"the {label}'s secret")
        kiosk.perform(person, voice(TUNE))
    export_folder(kiosk.folder, tmp_path / "out")
    kiosk.experimenter().call("DELETE", "participants/1")
    export_folder(kiosk.folder, tmp_path / "out")
    for folder in (kiosk.folder.path, tmp_path / "out"):
        contents = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
        assert b"stayer's secret" in contents
        assert b"leaver" not in contents
        assert [path.name for path in folder.rglob("*.wav")] == ["000002.wav"]


def test_ids_and_answers_stay_text(lab):
    kiosk = lab(f'[[blocks]]\ntype = "questions"\nquestions = [{{ name = "q", type = "text", text = "?" }}]\n{RECALL}')
    labels = ["../../up", "=1+1", "x'); DROP TABLE takes;--"]
    for label in labels:
        person = kiosk.arrive(label)
        person.answer("@SUM(A1)")
        kiosk.perform(person, voice(TUNE))
    archive = zipfile.ZipFile(io.BytesIO(kiosk.experimenter().request("POST", "export?audio=true").content))
    trials, answers = (
        list(csv.DictReader(io.StringIO(archive.read(name).decode()))) for name in ("trials.csv", "answers.csv")
    )
    assert [row["participant"] for row in trials] == [labels[0], "'=1+1", labels[2]]
    assert {row["answer"] for row in answers} == {"'@SUM(A1)"}
    assert {row["recall_file"] for row in trials} <= set(archive.namelist())
    assert sorted(path.name for path in (kiosk.folder.path / "audio").iterdir()) == ["00001", "00002", "00003"]


def test_an_export_replaces_only_an_export(lab, tmp_path):
    kiosk = lab(RECALL)
    (tmp_path / "manifest.csv").write_text("mine")
    for out, message in ((tmp_path, "manifest.csv is not a file that"), (kiosk.folder.path, "is a data folder")):
        with pytest.raises(InputError, match=message):
            export_folder(kiosk.folder, out)
    assert (tmp_path / "manifest.csv").read_text() == "mine"
