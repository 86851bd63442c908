import json
import shutil
import sqlite3

import numpy as np
import pytest

from scoring.errors import InputError
from sungrecall.study.store import sign_ins
from sungrecall.study.store.folder import claim_folder, open_folder
from tests.sungrecall.server.harness import Participant, voice

TUNE = "bpm=200 C4 E4 G4"
RECALL = f'[[blocks]]\ntype = "recall"\nmelodies = ["{TUNE}"]\n'
CONSENT = '[[blocks]]\ntype = "consent"\ntitle = "Consent"\ntext = "May we?"\n'
SILENCE = np.zeros(8000, np.float32)


def test_conditions_rotate_and_the_place_of_someone_who_declines_is_filled(lab):
    kiosk = lab(f'conditions = ["a", "b", "c"]\n{CONSENT}{RECALL}conditions = ["b"]')
    after_consent = []
    for label in ("p1", "p2", "no", "p3", "p4"):
        person = kiosk.arrive(label)
        if not person.answer(label != "no"):
            after_consent.append(person.step()["type"])
    listed = kiosk.experimenter().call("GET", "participants")["participants"]
    assert {each["label"]: each["condition"] for each in listed} == {"p1": "a", "p2": "b", "p3": "c", "p4": "a"}
    assert after_consent == ["goodbye", "recall", "goodbye", "goodbye"]


def test_a_later_session_keeps_the_id_and_the_range(lab):
    kiosk = lab(f'sessions = 2\n[[blocks]]\ntype = "range"\nsessions = [1]\n{RECALL}sessions = [2]')
    ann = kiosk.arrive("Ann 1")
    assert kiosk.perform(ann, np.concatenate([voice("A2:2"), voice("A3:2", after=0.8)]))["done"]
    ann.leave()
    assert list(Participant(kiosk.port).call("POST", "sessions", {"id": "ann 1"})) == ["last_here"]
    outcome = kiosk.perform(kiosk.arrive(" ann  １"), voice(TUNE, -12))
    assert [note[2] for note in outcome["feedback"]["target"]] in ([47, 51, 54], [48, 52, 55])  # centred on Eb3
    [take] = kiosk.experimenter().takes()
    assert (take["label"], take["session"]) == ("Ann 1", 2)
    third = Participant(kiosk.port).request("POST", "sessions", {"id": "Ann 1", "returning": True})
    assert third.json() == {"refusal": "id_finished"}


def test_declining_at_a_later_session_keeps_the_earlier_one(lab):
    kiosk = lab(RECALL + CONSENT)
    for agrees in (True, False):
        person = kiosk.arrive("p")
        kiosk.perform(person, voice(TUNE))
        if not person.answer(agrees):
            person.leave()
    assert [take["session"] for take in kiosk.experimenter().takes()] == [1]
    assert sorted(path.name for path in kiosk.folder.path.glob("audio/*/*")) == ["000001.json", "000001.wav"]


def test_issued_ids_cannot_be_made_up(lab):
    kiosk = lab(f'participant_ids = "issued"\n{CONSENT}{RECALL}')
    issued = Participant(kiosk.port).call("POST", "sessions", {})
    Participant(kiosk.port, issued["token"]).answer(True)
    assert kiosk.arrive(issued["id"].lower()).step()["type"] == "recall"
    assert Participant(kiosk.port).request("POST", "sessions", {"id": "AAAAAA"}).json() == {"refusal": "id_unknown"}


def test_a_shuffled_order_differs_between_people_and_survives_a_restart_with_an_edited_study(lab):
    text = 'feedback = "live"\nseed = 1\n[[blocks]]\ntype = "recall"\norder = "shuffled"\n'
    kiosk = lab(text + "generate = { seed = 1, length = 5, count = 30 }")
    first = {label: kiosk.arrive(label).step()["target"] for label in "abc"}
    assert len({json.dumps(target) for target in first.values()}) > 1
    kiosk = lab(text + "generate = { seed = 2, length = 6 }")
    assert {label: kiosk.arrive(label).step()["target"] for label in "abc"} == first
    assert len(kiosk.arrive("new").step()["target"]) == 6


def test_answers_are_checked_and_stored_once(lab):
    kiosk = lab("""[[blocks]]\ntype = "questions"\nquestions = [
        { name = "n", type = "number", text = "?", min = 1, max = 5000 },
        { name = "c", type = "choice", text = "?", choices = ["x", "y"] },
        { name = "t", type = "text", text = "?", optional = true }]""")
    person = kiosk.arrive("p")
    wrong = {"": "needed", "nan": "number", "1,500": "number", "0": "too_low", "5001": "too_high"}
    assert {given: person.answer(given)["refusal"].removeprefix("answer_") for given in wrong} == wrong
    key = person.step()["key"]
    for given in ("٢,٥", "7"):
        person.call("POST", "step", {"key": key, "value": given})
    assert person.answer("z") == {"refusal": "answer_needed"}
    person.answer("y")
    person.answer(" ")
    with kiosk.folder.reading() as db:
        assert [json.loads(row[0]) for row in db.execute("SELECT value FROM responses")] == [2.5, "y", None]


@pytest.mark.parametrize("feedback", ["none", "after", "live"])
def test_the_page_is_told_only_what_the_study_allows(lab, feedback):
    kiosk = lab(f'feedback = "{feedback}"\n{RECALL}')
    person, events = kiosk.arrive("p"), []
    assert ("target" in person.step()) == (feedback == "live")
    outcome = kiosk.perform(person, voice(TUNE), on_event=events.append)
    assert ({event["event"] for event in events} == {"phase", "level"}) == (feedback != "live")
    assert outcome["feedback"] is None if feedback == "none" else outcome["feedback"]["hits"] == [0, 1, 2]


def test_a_dead_microphone_never_moves_the_session_on(lab):
    kiosk = lab(f"retakes = 0\n{RECALL}")
    person = kiosk.arrive("p")
    key = person.step()["key"]
    for sound, problem in ((None, "no_device"), (SILENCE, "no_signal")):
        assert not kiosk.perform(person, sound)["done"]
        person.answer("skip")
        assert (person.step()["key"], person.step()["problem"]) == (key, problem)
    assert kiosk.perform(person, voice(TUNE))["done"]
    assert person.sing(key) == {"event": "outcome"}
    takes = kiosk.experimenter().takes()
    assert [(take["status"], take["attempt"]) for take in takes] == [("spoiled", 1), ("done", 1)]
    assert kiosk.experimenter().takes("flagged=true") == takes[:1]
    assert kiosk.folder.audio(1, takes[0]["id"]).is_file()


def test_a_fault_that_keeps_coming_can_be_skipped(lab):
    kiosk = lab(f"retakes = 1\n{RECALL}")
    person = kiosk.arrive("p")
    for may_skip in (False, True):
        kiosk.perform(person, np.clip(100 * voice(TUNE), -1, 1))
        assert (person.step()["problem"], person.step()["may_skip"]) == ("clipping", may_skip)
    person.answer("skip")
    assert person.step()["type"] == "goodbye"


def test_a_closed_tab_spoils_the_take_but_the_finish_button_does_not(lab):
    kiosk = lab(RECALL)
    kiosk.singer.fast = False
    kiosk.singer.script += [voice("C4:20")] * 2
    person = kiosk.arrive("p")
    for finishes in (False, True):
        with person.microphone(person.step()["key"]) as socket:
            while json.loads(socket.recv(30))["heard"] < 0.5:
                pass
            if finishes:
                socket.send("finished")
                assert [json.loads(message) for message in socket][-1]["done"]
    spoiled, done = kiosk.experimenter().takes()
    assert (spoiled["status"], spoiled["flags"][0]["name"], done["status"]) == ("spoiled", "aborted", "done")
    assert json.loads(kiosk.folder.audio(1, 1).with_suffix(".json").read_text())["flags"] == ["aborted"]


def test_a_seat_ends_when_the_next_person_arrives_or_after_an_idle_spell(lab, monkeypatch):
    kiosk = lab(RECALL)
    first, second = kiosk.arrive("first"), kiosk.arrive("second")
    assert [person.request("GET", "step").status_code for person in (first, second)] == [401, 200]
    monkeypatch.setattr(sign_ins, "GRACE_SECONDS", -300)
    assert second.request("GET", "step").status_code == 401


def test_a_nearly_full_disk_is_refused_before_the_session(lab, monkeypatch, caplog):
    kiosk = lab(RECALL)
    monkeypatch.setattr(shutil, "disk_usage", lambda _, real=shutil.disk_usage: real("/")._replace(free=40 * 2**20))
    assert Participant(kiosk.port).request("POST", "sessions", {"id": "p"}).json() == {"refusal": "disk_full"}
    assert "has 40 MB free, and a session needs 500 MB" in caplog.text
    assert kiosk.experimenter().call("GET", "participants")["participants"] == []


def test_a_failed_write_stops_the_session_until_it_is_mended(lab, caplog):
    resource = pytest.importorskip("resource")
    kiosk = lab(RECALL)
    person, long_take = kiosk.arrive("p"), np.tile(voice(TUNE), 2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(event):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))

    kiosk.singer.fast = False
    try:
        outcome = kiosk.perform(person, long_take, on_event=lambda event: event["heard"] and fill_the_disk(event))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome["refusal"] == "write_failed"
    assert "The session has stopped, because writing to" in caplog.text
    kiosk.singer.fast = True
    assert kiosk.perform(person, voice(TUNE))["done"]
    assert [take["status"] for take in kiosk.experimenter().takes()] == ["spoiled", "done"]


def test_a_folder_serves_one_kiosk_and_one_study(lab):
    kiosk = lab(f'conditions = ["a"]\n{RECALL}')
    kiosk.arrive("p")
    with (
        pytest.raises(InputError, match="Another kiosk, host, review or studio is using"),
        claim_folder(kiosk.folder.path),
    ):
        pass
    with pytest.raises(InputError, match="participants in the condition 'a', which the study now lacks"):
        lab(f'conditions = ["b"]\n{RECALL}')
    with pytest.raises(InputError, match="belongs to the study titled 'Test'"):
        lab(RECALL, title="Another")


def test_a_folder_from_a_newer_version_or_a_damaged_one_is_refused(tmp_path):
    with claim_folder(tmp_path) as folder:
        pass
    db = sqlite3.connect(folder.database)
    db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(InputError, match="newer sungrecall"):
        open_folder(tmp_path)
    folder.database.write_text("not a database" * 100)
    with pytest.raises(InputError, match="can't be read"):
        open_folder(tmp_path)
