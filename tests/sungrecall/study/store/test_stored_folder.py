"""A data folder made by commit d8c716f (schema 1), from the synthetic singer. Every later version must open it.

Never make it again. For a new schema, add another beside it.
"""

import csv
import shutil

import pytest

from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import open_folder
from tests.folders import RELEASED
from tests.sungrecall.server.harness import Experimenter, Participant, Singer, serving, voice

STORED = RELEASED / "folder_v1"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(STORED / "data", tmp_path / "data")


@pytest.mark.parametrize("table", ["trials", "sessions", "answers", "spans"])
def test_it_exports_what_it_did_then(data, tmp_path, table):
    export_folder(open_folder(data), tmp_path / "out")
    then, now = (
        list(csv.DictReader((folder / f"{table}.csv").read_text("utf-8").splitlines()))
        for folder in (STORED / "expected", tmp_path / "out")
    )
    assert then
    assert [{name: row[name] for name in then[0]} for row in now] == then


def test_a_kiosk_carries_on_in_it(data, tmp_path):
    singer = Singer(tmp_path / "voice.wav", script=[voice("C4 E4")])
    with serving(STORED / "study.toml", data, singer) as (_, port):
        person, experimenter = Participant(port).arrive("zoë"), Experimenter(port)
        assert [person.step()[name] for name in ("trial", "problem")] == [1, "no_signal"]
        assert person.sing()["done"]
        assert [take["status"] for take in experimenter.takes()] == ["done", "done", "spoiled", "done"]
        corrected = experimenter.call("GET", "takes/2")
        assert [version["change"] for version in corrected["versions"]] == ["heard", "octave"]
        restore = {"change": "restore", "notes": corrected["versions"][0]["notes"]}
        assert experimenter.call("POST", "takes/2/corrections", restore)["version"] == 0
        assert experimenter.call("POST", "takes/1/report")["address"]


def exported(data, out, table):
    export_folder(open_folder(data), out, audio=False, progress=lambda *_: None)
    return list(csv.DictReader((out / f"{table}.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("trials", ["correctness", "near_misses", "renditions"]),
        ("notes", ["certainty"]),
        ("corrections", ["correctness"]),
    ],
)
def test_what_it_did_not_store_is_exported_empty(data, tmp_path, table, columns):
    assert {row[name] for row in exported(data, tmp_path / "out", table) for name in columns} == {""}


def test_its_pages_show_the_scores_and_verdicts_that_it_stored(data, tmp_path):
    with serving(STORED / "study.toml", data, Singer(tmp_path / "voice.wav")) as (_, port):
        experimenter = Experimenter(port)
        assert [take["shown"] for take in experimenter.takes()] == [
            {"correctness": None, "overall": overall} for overall in (0.99, 0.07, None)
        ]
        take = experimenter.call("GET", "takes/2")
        assert take["shown"]["overall"] == 0.07
        assert take["summary"][0].startswith("The scores above are an earlier release's")
        assert experimenter.call("GET", "takes/3")["result"]["flags"] == ["no_signal"]
        for number in (2, 3):
            address = experimenter.call("POST", f"takes/{number}/report")["address"]
            assert f"Take {number}" in experimenter.http.get(address).raise_for_status().text


def test_a_correction_puts_all_the_takes_versions_on_todays_scale(data, tmp_path):
    with serving(STORED / "study.toml", data, Singer(tmp_path / "voice.wav")) as (_, port):
        experimenter = Experimenter(port)
        before = experimenter.call("GET", "takes/2")
        heard, corrected = (version["notes"] for version in before["versions"])
        for notes in (heard, corrected[:2], corrected):
            after = experimenter.call("POST", "takes/2/corrections", {"change": "restore", "notes": notes})
    assert after["earlier"] == [] and after["versions"][1]["notes"] == corrected
    kept = [(row["overall"], row["correctness"]) for row in exported(data, tmp_path / "out", "corrections")]
    assert (kept[2], kept[4]) == tuple(kept[:2]) and all(correctness for _, correctness in kept)
    assert float(kept[3][1]) == pytest.approx(2 / 3)
