"""The data folder keeps how each melody was written, and its reports show that."""

import json

import pytest

from sungrecall.formats.targets import read_melody
from sungrecall.study.store.plans import NOTATION, stored_plans
from tests.sungrecall.server.harness import voice

SCORE = "X:1\nM:3/4\nL:1/4\nQ:1/4=120\nK:Dm\nA, | D ^C D |]\nw: the e-ve-ning\n"
STORED = """{"measures": [["0", [-1, [3, 4, ""], null], [[1.0, 0, null]], 1],
["1", [-1, [3, 4, ""], null], [[1.0, 1, null], [1.0, 2, null], [1.0, 3, null]], 1]],
"notes": [[57, 3, ["the", false], 0, 0.5], [62, 2, ["e", true], 1, 0.5],
[61, 7, ["ve", true], 1, 0.5], [62, 2, ["ning", false], 1, 0.5]]}"""
RECALL = '[[blocks]]\ntype = "recall"\nmelodies = ["song.abc"]\n'


@pytest.fixture
def song(tmp_path):
    (path := tmp_path / "song.abc").write_text(SCORE)
    return path


@pytest.mark.parametrize(
    ("rhythm", "place"), [("original", '(bar 1, "evening")'), ("even", '("evening")')], ids=["original", "even"]
)
def test_a_report_engraves_the_score_even_after_it_has_left_the_study(lab, song, rhythm, place):
    kiosk = lab(f'{RECALL}rhythm = "{rhythm}"')
    kiosk.perform(kiosk.arrive("p"), voice("bpm=120 A3 D4 E4 D4"))
    song.unlink()
    experimenter = lab('[[blocks]]\ntype = "recall"\nmelodies = ["lick"]').experimenter()
    assert f"Note 3 {place} was" in " ".join(experimenter.call("GET", "takes/1")["summary"])
    report = experimenter.http.get(experimenter.call("POST", "takes/1/report")["address"]).text
    assert ">ning<" in report and 'class="keyAccid"' in report
    assert ('class="meterSig"' in report) == (rhythm == "original")


def test_mending_a_lyric_makes_no_new_version_of_the_study(lab, song):
    lab(RECALL)
    song.write_text(song.read_text().replace("the", "an"))
    with lab(RECALL).folder.reading() as db:
        [plan] = stored_plans(db).values()
    assert plan.notation("recall", "song").notes[0].syllable.text == "an"


def test_notation_that_was_stored_still_means_the_same(song):
    assert NOTATION.validate_python(json.loads(STORED)) == read_melody(song).notation
