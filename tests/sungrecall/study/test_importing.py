"""Recordings that come into a data folder from a manifest, and what then goes out of it."""

import json
import re
import shutil
from pathlib import Path

import pytest

from scoring.errors import InputError
from sungrecall.study.store.folder import open_folder
from sungrecall.study.store.review import set_remarks
from sungrecall.study.store.sessions import delete_participant
from sungrecall.trial.fields import FIELDS
from tests.folders import RELEASED, contents
from tests.sessions import command, write_session
from tests.studies import table, write_down

IMPORT = ("import", "m.csv", "--data", "data", "--jobs", 1)
HEADER = "Participant,target,recall,start,end,teacher,condition"


@pytest.fixture
def lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    starts = write_session(tmp_path, "Ada Secret.wav")
    write_down(tmp_path / "typed.csv")
    cut = "Ada Secret,targets/{}.csv,Ada Secret.wav,{},{},Mrs Private,a".format
    return [
        cut("down", starts[1] - 0.3, starts[1] + 3.5),
        "Ada Secret,targets/up.csv,,,,Mrs Private,a",
        cut("Träume", starts[5] - 0.3, starts[5] + 3.5),
        "Bo Secret,five-note,typed.csv,,,,b",
    ]


def bring(lines, status=0):
    Path("m.csv").write_text("\n".join([HEADER, *lines]), "utf-8")
    return command(*IMPORT, status=status)


def exported(*columns):
    command("export", "data", "--out", "export")
    return [tuple(row[name] for name in columns) for row in table(Path("export/trials.csv"))]


def scores(folder):
    return [[row[name] for name in (*FIELDS, "flags")] for row in table(Path(folder, "trials.csv"))]


def test_a_take_scores_the_same_imported_in_a_batch_and_from_the_export_and_comes_only_once(lines):
    assert "added: 4" in bring(lines)
    before = contents(Path("data/audio"))
    assert "added: 0; already there: 4" in bring(lines) and contents(Path("data/audio")) == before
    assert exported("participant", "trial", "teacher", "condition", "started")[1:3] == [
        ("Ada Secret", trial, "Mrs Private", "a", "") for trial in "23"
    ]
    command("batch", "m.csv", "--out", "direct", "--jobs", 1)
    command("batch", "export/manifest.csv", "--out", "again", "--jobs", 1)
    assert scores("export") == scores("direct") == scores("again")
    assert "up to date" in command("rescore", "data")
    delete_participant(open_folder(Path("data")), 2)
    assert len(exported("take")) == 3 and not list(Path("export/audio").glob("000004*"))


def test_a_cut_that_was_corrected_or_dropped_no_longer_counts_until_it_is_back(lines):
    bring(lines)
    assert "2 earlier takes" in bring([lines[0].replace("down", "unused"), lines[2]])
    gone = "replaced by a later import"
    assert exported("melody", "exclusion_reason") == [
        *(("down.csv", gone), ("up.csv", gone), ("Träume.csv", ""), ("unused.csv", ""), ("five-note", "")),
    ]
    bring(lines)
    assert [reason for (reason,) in exported("exclusion_reason")] == ["", "", "", gone, ""]
    assert [row["trials_used"] for row in table(Path("export/participants.csv"))] == ["3", "1"]


def test_bad_rows_are_named_and_cost_no_other(lines):
    said = bring(
        [lines[0], "Cy,targets/up.csv,gone.wav,,,,", "Cy,targets/up.csv,Ada Secret.wav,900,901,,", ",C4,typed.csv,,,,"],
        1,
    )
    assert re.findall(r"Row (\d)", said) == ["2", "3", "4"] and exported("participant") == [("Ada Secret",)]
    with pytest.raises(InputError, match="would be one person"):
        bring([lines[0], lines[2].replace("Ada", "ADA", 1)])


def test_takes_join_a_released_kiosks_folder_and_leave_its_own_as_they_were(lines):
    shutil.copytree(RELEASED / "folder_v4/data", "data")
    before = exported("participant", "session", "correctness")
    bring([lines[3].replace("Bo Secret", before[0][0])])
    after = exported("participant", "session", "correctness")
    assert set(before) < set(after) and (before[0][0], "2", "1.0") in after


def test_exclusions_reach_the_methods_and_an_archive_has_nothing_that_names_anyone(lines):
    bring(lines)
    with open_folder(Path("data")).writing() as db:
        set_remarks(db, 1, exclusion="Secret coughed", comment="Private remark")
    assert exported("exclusion_reason", "comment")[0] == ("Secret coughed", "Private remark")
    command("analyse", "export", "--out", "results")
    assert "we left out 1 excluded on review (Secret coughed)" in Path("results/study.html").read_text("utf-8")

    command("export", "data", "--out", "archive", "--public")
    first = table(Path("archive/trials.csv"))
    command("export", "data", "--out", "archive", "--public")
    assert {row["participant"] for row in first}.isdisjoint(
        row["participant"] for row in table(Path("archive/trials.csv"))
    )
    everything = b" ".join(name.encode() + content for name, content in contents(Path("archive")).items())
    assert not re.search(
        r"Secret|Private|Träume|typed\.csv|\.wav|RIFF|20\d\d-\d\d-\d\d|audio_sha256\W+\w{64}".encode(), everything
    )
    described = {(row["table"], row["column"]) for row in table(Path("archive/dictionary.csv"))}
    for path in set(Path("archive").glob("*.csv")) - {Path("archive/dictionary.csv"), Path("archive/manifest.csv")}:
        assert {(path.stem, name) for name in table(path)[0]} <= described
    command("batch", "archive/manifest.csv", "--out", "again", "--jobs", 1)
    shared, again = (table(Path(each, "trials.csv")) for each in ("archive", "again"))
    for name in ("correctness", "overall", "opti3", "onset_f", "flags", "exclusion_reason"):
        assert [row[name] for row in shared] == [row[name] for row in again]
    command("analyse", "archive", "--out", "public results")
    assert json.loads(Path("public results/model.json").read_text())["left_out"] == {
        "excluded on review (reason001)": 1
    }
    with pytest.raises(InputError, match="no part of a public export"):
        command("export", "data", "--out", "export", "--public")


def test_an_archive_keeps_closed_answers_and_no_typed_one(lab, tmp_path):
    questions = '{ name = "age", type = "number", text = "?" }, { name = "why", type = "text", text = "?" }'
    person = lab(f'[[blocks]]\ntype = "questions"\nquestions = [{questions}]').arrive("Secret")
    person.answer("31")
    person.answer("Secret")
    command("export", tmp_path / "data", "--out", tmp_path / "archive", "--public")
    assert [(row["question"], row["answer"]) for row in table(tmp_path / "archive/answers.csv")] == [("age", "31")]
    assert not any(b"Secret" in content for content in contents(tmp_path / "archive").values())
