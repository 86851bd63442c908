"""A data folder made by version 0.1 (schema 1), from the synthetic singer. Every later version must open it.

Never make it again. For a new schema, add another beside it.
"""

import csv
import shutil

import pytest

from sungrecall.kiosk.export.folder import export_folder
from sungrecall.kiosk.store.folder import open_folder
from tests.folders import RELEASED
from tests.sungrecall.kiosk.harness import Experimenter, Participant, Singer, serving, voice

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
