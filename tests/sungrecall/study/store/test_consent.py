"""Nobody is part of the study before they have agreed."""

import shutil

from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import open_folder
from sungrecall.study.store.sessions import withdrawal_marks
from tests.folders import RELEASED
from tests.studies import table
from tests.sungrecall.server.harness import Experimenter, Participant, Singer, serving

PAGE = '[[blocks]]\ntype = "instructions"\ntitle = "About"\ntext = "Read this."\n'
QUESTION = '[[blocks]]\ntype = "questions"\nquestions = [{ name = "age", type = "number", text = "?" }]\n'
CONSENT = '[[blocks]]\ntype = "consent"\ntitle = "Consent"\ntext = "May we?"\n'


def exported(folder, out):
    export_folder(folder, out)
    return b"".join(path.read_bytes() for path in out.glob("*.csv"))


def test_those_who_leave_at_the_consent_page_hold_no_place_and_leave_no_trace(lab, tmp_path):
    kiosk = lab(f'conditions = ["a", "b"]\n{PAGE}{CONSENT}{QUESTION}')
    for label in ("p1", "ghost 1", "p2", "ghost 2", "p3", "p4", "ghost 3"):
        person = kiosk.arrive(label)
        person.answer(True)
        if label.startswith("p"):
            person.answer(True)

    study = kiosk.experimenter().call("GET", "participants")
    assert [(each["label"], each["condition"]) for each in study["participants"]][::-1] == list(
        zip(("p1", "p2", "p3", "p4"), "abab", strict=True)
    )
    assert (study["conditions"], study["without_consent"]) == ({"a": 2, "b": 2}, [])
    assert b"ghost" not in exported(kiosk.folder, tmp_path / "out")  # though the last is still at the kiosk
    assert not person.step()["is_kept"]
    again = Participant(kiosk.port).call("POST", "sessions", {"id": "ghost 3"})  # is not welcomed back
    Participant(kiosk.port, again["token"]).call("DELETE", "seat")
    assert b"ghost" not in kiosk.folder.database.read_bytes()


def test_declining_leaves_a_mark_only_of_someone_whom_an_export_may_have(lab):
    kiosk = lab(f"{CONSENT}{CONSENT}")
    kiosk.arrive("never").answer(False)
    with kiosk.folder.reading() as db:
        assert withdrawal_marks(db) == []
    person = kiosk.arrive("at first")
    person.answer(True)
    person.answer(False)
    with kiosk.folder.reading() as db:
        assert len(withdrawal_marks(db)) == 1


def test_leaving_a_later_consent_page_keeps_the_earlier_session(lab, tmp_path):
    kiosk = lab(CONSENT)
    kiosk.arrive("p").answer(True)
    kiosk.arrive("p").call("DELETE", "seat")
    export_folder(kiosk.folder, tmp_path / "out")
    assert [(row["participant"], row["session"]) for row in table(tmp_path / "out/sessions.csv")] == [("p", "1")]


def test_what_is_asked_before_consent_is_kept_but_counts_only_after_it(lab, tmp_path):
    kiosk = lab(f'conditions = ["a", "b"]\n{QUESTION}{CONSENT}')
    kiosk.arrive("waverer").answer("30")
    kiosk.arrive("next")
    study = kiosk.experimenter().call("GET", "participants")
    assert (study["participants"], [each["label"] for each in study["without_consent"]]) == ([], ["waverer"])
    assert b"waverer" not in exported(kiosk.folder, tmp_path / "out")
    kiosk.arrive("waverer").answer(True)
    assert b"waverer,a,1,age,30" in exported(kiosk.folder, tmp_path / "out")


def test_the_same_holds_for_those_that_the_first_release_kept(tmp_path):
    data = shutil.copytree(RELEASED / "folder_v1/data", tmp_path / "data")
    with open_folder(data).writing() as db:  # the rows that it wrote when an ID was typed
        db.execute("INSERT INTO participants VALUES (9, 'ghost', 'ghost', 'a')")
        db.execute("INSERT INTO sessions VALUES (9, 9, 1, 1, 0, '2026-12-25T20:00:00+00:00', NULL)")
    assert b"ghost" not in exported(open_folder(data), tmp_path / "out")
    with serving(RELEASED / "folder_v1/study.toml", data, Singer(tmp_path / "voice.wav")) as (kiosk, port):
        assert b"ghost" not in kiosk.folder.database.read_bytes()
        Participant(port).arrive("new").answer(True)
        assert Experimenter(port).call("GET", "participants")["conditions"] == {"a": 1, "b": 2}  # the first b left
