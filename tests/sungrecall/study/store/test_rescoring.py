"""Stored takes get today's hearing and judging, lose nothing by it, and are never pooled with older scores."""

import json
import shutil
import subprocess
import sys

import pytest

import sungrecall
from scoring.errors import InputError
from scoring.judging import JUDGING
from sungrecall.study.store import rescoring
from sungrecall.study.store.folder import claim_folder, open_folder
from sungrecall.study.store.sessions import delete_participant
from sungrecall.trial.versions import Scorer
from tests.folders import RELEASED
from tests.released.user import command, errors_of
from tests.studies import assert_row_is, table
from tests.sungrecall.server.harness import Experimenter, Participant, Singer, serving, voice

LAST = RELEASED / "stored_f94eca2"
FOLDERS = [*(RELEASED / f"folder_v{schema}" for schema in (1, 2, 3)), LAST]


def exported(data, name="trials"):
    out = data.with_name("export")
    command("export", data, "--out", out)
    return table(out / f"{name}.csv")


def judgings(rows):
    return {Scorer.of(json.loads(row["provenance"])).judging for row in rows}


def rows_of(data, query):
    with open_folder(data).reading() as db:
        return list(map(tuple, db.execute(query)))


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(LAST / "data", tmp_path / "data")


@pytest.fixture
def mixed(data, tmp_path):
    """A running kiosk, in whose old folder a second person has sung today."""
    with serving(LAST / "study/study.toml", data, Singer(tmp_path / "mic.wav", script=[voice("C4 E4 G4")])) as (
        _,
        port,
    ):
        person = Participant(port).arrive("P2")
        person.answer(True), person.answer("40"), person.sing()
        yield Experimenter(port)


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_each_schema_is_rescored_and_keeps_what_it_had(stored, tmp_path):
    data = shutil.copytree(stored / "data", tmp_path / "data")
    results = "SELECT take, version, heard, result, contour FROM {} ORDER BY take, version"
    course = "SELECT id, status, success, version, conditions FROM takes"
    before = rows_of(data, results.format("transcriptions")), rows_of(data, course)
    others = {name: exported(data, name) for name in ("sessions", "answers", "spans", "chains", "adaptive_tests")}
    corrected = [row for row in exported(data, "corrections") if row["change"] not in ("heard", "restore")]

    command("rescore", data)
    command("rescore", data)  # which has nothing left to do
    assert (rows_of(data, results.format("earlier_results")), rows_of(data, course)) == before
    assert {name: exported(data, name) for name in others} == others
    kept = [row["notes"] for row in exported(data, "corrections") if row["change"] not in ("heard", "restore")]
    assert kept == [row["notes"] for row in corrected]
    assert [row["result"] for row in exported(data, "earlier_scores")] == [result for *_, result, _ in before[0]]
    rows = exported(data)
    assert judgings(rows) == {JUDGING}
    for row in (row for row in rows if row["transcription"] == "original"):
        files = (tmp_path / "export" / row[name] for name in ("target_file", "recall_file"))
        assert_row_is(row, sungrecall.score(*files))


def test_a_corrected_take_is_judged_on_its_corrected_notes(data):
    with claim_folder(data) as folder, folder.writing() as db:  # as if an earlier hearing had made them
        db.execute("UPDATE transcriptions SET heard = json_set(heard, '$.provenance.segmenter', 'old')")
        db.execute("UPDATE transcriptions SET result = json_set(result, '$.provenance.segmenter', 'old')")
    command("rescore", data)
    restored, corrected, *_ = exported(data)
    assert (corrected["transcription"], corrected["correct_notes"], corrected["checked"]) == ("corrected", "3", "true")
    assert Scorer.of(json.loads(restored["provenance"])) == Scorer.today()


def test_a_stopped_rescoring_carries_on_where_it_was(data, monkeypatch):
    judge, judged = rescoring.judge, []

    def stop_within_the_second_take(*given):
        judged.append(given)
        if len(judged) == 5:  # the first has three versions, and the second two
            raise KeyboardInterrupt
        return judge(*given)

    monkeypatch.setattr(rescoring, "judge", stop_within_the_second_take)
    command("rescore", data, status=130)
    assert rows_of(data, "SELECT DISTINCT take FROM earlier_results") == [(1,)]
    command("rescore", data)
    assert len(rows_of(data, "SELECT * FROM earlier_results")) == 7


@pytest.mark.parametrize("damage", ["missing", "replaced"])
def test_a_take_that_cannot_be_heard_again_is_judged_on_its_stored_notes(tmp_path, damage):
    data = shutil.copytree(RELEASED / "folder_v1/data", tmp_path / "data")
    (audio := data / "audio/00001/000001.wav").unlink()
    if damage == "replaced":
        shutil.copy(data / "audio/00001/000002.wav", audio)
    notes = "SELECT json_extract(heard, '$.notes') FROM transcriptions WHERE take = 1"
    before = rows_of(data, notes)
    command("rescore", data, status=1)
    command("export", data, "--out", tmp_path / "out", "--no-audio")
    assert (judgings(table(tmp_path / "out/trials.csv")), rows_of(data, notes)) == ({JUDGING}, before)
    assert "earlier_hearing" in table(tmp_path / "out/trials.csv")[0]["flags"]
    assert "up to date" in errors_of("rescore", data)


def test_a_withdrawal_takes_the_earlier_results_too(data):
    command("rescore", data)
    delete_participant(open_folder(data), 1)
    assert rows_of(data, "SELECT * FROM earlier_results") == []


def test_an_export_of_a_mixed_folder_has_one_judging_and_changes_nothing(mixed, data):
    before = open_folder(data).database.read_bytes()
    rows = exported(data)
    assert (len(rows), judgings(rows)) == (5, {JUDGING})
    assert open_folder(data).database.read_bytes() == before


def test_the_experimenters_pages_refuse_to_pool_and_offer_to_rescore(mixed):
    for route in ("export", "analysis"):
        assert "Press Rescore" in mixed.request("POST", route).json()["detail"]
    assert mixed.request("POST", "analysis?participant=1").is_success
    assert mixed.call("GET", "participants")["outdated"] == 4
    reply = {"after": 0, "left": 4}
    while reply["left"]:
        reply = mixed.call("POST", f"rescore?after={reply['after']}")
    assert mixed.call("GET", "participants")["outdated"] == 0
    assert mixed.request("POST", "export").is_success


def test_the_command_runs_beside_a_kiosk(mixed, data):
    subprocess.run([sys.executable, "-m", "sungrecall", "rescore", data], check=True, capture_output=True)
    assert mixed.call("GET", "participants")["outdated"] == 0


@pytest.mark.parametrize("part", ["judging", "hearing"])
@pytest.mark.parametrize("who", ["P1", "P2"], ids=["a pupil's progress", "a study"])
def test_analyse_stops_at_scores_of_two_scorers(data, part, who):
    command("rescore", data)
    rows = exported(data)
    other = json.loads(rows[0]["provenance"]) | {part: "later"}
    with pytest.raises(InputError, match=rf"more than one {part} \(.*later\).*`sungrecall rescore`"):
        sungrecall.analyse([*rows, rows[0] | {"provenance": json.dumps(other), "participant": who, "session": "2"}])


def test_a_bank_records_its_judging_and_gives_no_ability_for_scores_of_another(lab, tmp_path):
    tunes = ["C4 E4 G4", "G4 E4 D4", "D4 F4 A4", "E4 C4 G4"]
    made = json.dumps(sungrecall.score("C4", [[0, 1, 60]]).provenance)
    pilot = [
        {
            "participant": person,
            "melody": tune,
            "correctness": 0.3 + person / 20 + (person * place % 3) / 9,
            "provenance": made,
        }
        for person in range(8)
        for place, tune in enumerate(tunes)
    ]
    sungrecall.analyse(pilot).write(tmp_path)
    assert {row["judging"] for row in table(tmp_path / "items.csv")} == {JUDGING}

    for person, bank in (("today", tmp_path / "items.csv"), ("earlier", LAST / "study/items.csv")):
        kiosk = lab(f"[[blocks]]\ntype = 'adaptive_test'\ntrials = 1\nbank = '{bank}'")
        assert ("another judging" in command("kiosk", tmp_path / "study.toml", "--check")) == (person == "earlier")
        kiosk.perform(kiosk.arrive(person), voice("C4 E4 G4"))
    found = [(bool(row["ability"]), row["judging"]) for row in exported(tmp_path / "data", "adaptive_tests")]
    assert found == [(True, JUDGING), (False, "unrecorded")]
