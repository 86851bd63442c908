"""Many people: who gets in, and that none can reach another's."""

import secrets
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from scoring.errors import InputError
from sungrecall.server.host import upkeep
from sungrecall.server.host.limits import Capacity
from sungrecall.study.file.plan import read_plan
from tests.folders import RELEASED
from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host.harness import Visitor, chunks, hosting

CONSENT = '[[blocks]]\ntype = "consent"\ntitle = "t"\ntext = "t"\n'
ASK = '[[blocks]]\ntype = "questions"\nquestions = [{ name = "secret", type = "text", text = "?" }]\n'
SING = '[[blocks]]\ntype = "recall"\nhearings = 0\nmelodies = [{ melody = "C4 E4", title = "t" }]\n'


def age(site, seconds):
    with site.host.folder.writing() as db:
        db.execute("UPDATE visits SET last_seen = last_seen - ?", [seconds])


def together(act, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(act, items))


def test_an_id_gives_no_way_into_a_visit_but_its_return_code_does(hall):
    site = hall(ASK + SING)
    ada, bob, stranger = site.arrive("Ada"), site.arrive("Bob"), Visitor(site.port)
    ada.answer("mine")
    age(site, 1000)
    assert stranger.sign_in("ada", returning="true") == {"refusal": "code_needed"}
    assert stranger.sign_in("Ada", code=bob.code) == stranger.sign_in("Ada", code="-") == {"refusal": "code_wrong"}
    assert ada.step()["type"] == "recall"

    assert site.experimenter().call("POST", "participants/1/return-code") == {"code": ada.code}
    stranger.sign_in("ADA", code=ada.code.lower().replace("-", " "))
    assert (stranger.step()["participant"], stranger.step()["type"]) == ("Ada", "recall")
    assert ada.request("GET", "step").status_code == 401


def test_one_participant_can_reach_nothing_of_anothers(hall, exported):
    site = hall(f"attempts = 2\n{SING}")
    ada, bob = site.arrive("Ada"), site.arrive("Bob")
    ada.perform(voice("C4 E4"))
    with ada.wire(hers := ada.opening()) as singing:
        unfinished = singing.until("begin")["take"]
        for take in (1, unfinished):  # with her line's name and her take's number, but his own token
            with bob.wire(hers | {"token": bob.token, "begun": True, "take": take}) as wire:
                assert wire.until("outcome", "resume") == {"event": "outcome"}
        with bob.wire(hers | {"token": "guess"}) as wire, pytest.raises(ConnectionClosed, match="1008"):
            wire.until("resume")
        bob.call("DELETE", "seat")
        singing.send([*chunks(voice("C4 E4")), "finished"])
        assert singing.until("outcome")["done"]
    assert exported("trials", "participant", "correctness") == [("Ada", "1.0")] * 2

    eve = site.arrive("Eve")
    inside = ["participants", "now", "takes", "takes/1", "takes/1/recording", "takes/1/notes"]
    assert {eve.request("GET", f"experimenter/{path}").status_code for path in inside} == {401}
    assert eve.request("POST", "experimenter/participants/1/return-code").status_code == 401
    files = ["/audio/00001/000001.wav", "/study.sqlite", "/pages/../../store/schema.sql", "/pages/%2e%2e/server.py"]
    assert {eve.http.get(path).status_code for path in files} == {404}
    assert "Ada" not in str([eve.step(), eve.call("GET", "kiosk"), eve.call("GET", "seat")])


def test_a_lost_reply_to_an_arrival_can_be_asked_for_again_until_the_token_is_used(hall):
    site, ticket = hall(ASK), secrets.token_hex()
    person = Visitor(site.port)
    first, second = person.sign_in("p", ticket=ticket), person.sign_in("p", ticket=ticket)
    assert first["code"] == second["code"]
    person.call("PUT", "seat")
    assert Visitor(site.port).sign_in("p", ticket=ticket) == {"refusal": "code_needed"}


def test_conditions_stay_balanced_when_all_arrive_before_anyone_consents(hall, exported):
    site = hall(f'conditions = ["a", "b", "c"]\n{CONSENT}{ASK}')
    people = together(site.arrive, [f"p{number}" for number in range(18)])
    together(lambda person: person.answer(True), people)
    assert Counter(exported("participants", "condition")) == {("a",): 6, ("b",): 6, ("c",): 6}


def test_chains_stay_balanced_and_unforked_when_people_sing_together(hall, exported):
    seeds = '["C4 E4", "E4 C4", "D4 G4"]'
    site = hall(f'[[blocks]]\ntype = "chain"\ngenerations = 9\ntrials = 2\nmelodies = {seeds}')

    def take_part(person):
        for _ in range(2):
            while person.perform(voice("C4 D4")).get("wait"):
                site.host.rate_limits.requests_a_visit._full_at.clear()  # it asks far faster than a page does

    together(take_part, [site.arrive(f"p{number}") for number in range(6)])
    links = exported("chains", "chain", "generation", "participant", "entered")
    assert [entered for *_, entered in links] == ["true"] * 12
    assert len({link[:2] for link in links}) == len({(chain, who) for chain, _, who, _ in links}) == 12
    assert set(Counter(chain for chain, *_ in links).values()) <= {3, 4, 5}


def test_newcomers_wait_in_order_and_the_experimenter_sees_who_is_there(hall):
    site = hall(ASK, seats=2)
    first, _ = site.arrive("first"), site.arrive("second")
    tickets, visitor = {name: secrets.token_hex() for name in ("third", "fourth")}, Visitor(site.port)

    def place(name):
        return visitor.sign_in(name, ticket=tickets[name]).get("waiting", {}).get("place")

    assert [place("third"), place("fourth")] == [1, 2]
    now = site.experimenter().call("GET", "now")
    assert ([(each["label"], each["block"]) for each in now["people"]], now["waiting"]) == (
        [("first", "questions"), ("second", "questions")],
        2,
    )
    first.answer("done")
    assert [place("fourth"), place("third"), place("fourth")] == [2, None, 1]
    age(site, 61)
    assert place("fourth") is None


def test_only_someone_who_finished_gets_the_completion_code_and_gets_it_again(hall):
    ending = 'completion_code = "C0DE"\nredirect = "https://example.org/credit?code={id}&x=1"\n'
    site = hall(ending + CONSENT + ASK)
    person = site.arrive("a&b=c d")
    person.answer(True)
    assert "C0DE" not in str([person.step(), person.call("GET", "kiosk")])
    person.answer("done")
    person.sign_in("a&b=c d", code=person.code)
    assert person.step()["completion_code"] == "C0DE"
    assert person.step()["redirect"] == "https://example.org/credit?code=a%26b%3Dc%20d&x=1"
    assert len(site.experimenter().call("GET", "participants")["participants"]) == 1


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "http://example.org", "https://{id}.org", "https://a.org/{ID}"]
)
def test_a_redirect_must_be_https_to_a_fixed_name(write_study, address):
    with pytest.raises(InputError, match="redirect: give an address"):
        read_plan(write_study(f'redirect = "{address}"\n{ASK}'))


def test_a_second_session_needs_the_code_and_keeps_the_condition(hall, exported):
    site = hall(f'sessions = 2\nconditions = ["a", "b"]\n{ASK}')
    person = site.arrive("p")
    person.answer("once")
    assert person.step()["will_return"]
    person.sign_in("p", code=person.code)
    person.answer("twice")
    assert exported("answers", "condition", "session", "answer") == [("a", "1", "once"), ("a", "2", "twice")]


def test_someone_who_only_looked_leaves_nothing_and_frees_the_id(hall):
    site = hall(CONSENT + ASK)
    site.arrive("looks")
    assert Visitor(site.port).sign_in("looks") == {"refusal": "code_needed"}
    age(site, 61)
    site.arrive("looks")
    site.arrive("agrees").answer(True)
    age(site, 400)
    upkeep.clear_up(site.host)
    with site.host.folder.reading() as db:
        assert [label for (label,) in db.execute("SELECT label FROM participants")] == ["agrees"]


def test_a_released_folder_keeps_its_return_codes_recordings_and_chains(tmp_path, exported):
    shutil.copytree(RELEASED / "folder_v3", tmp_path, dirs_exist_ok=True)
    with hosting(tmp_path / "study.toml", tmp_path / "data", Capacity(5, 9, 10**9)) as (_, port):
        person = Visitor(port)
        person.sign_in("p1", code="CJAE-JADN-RWDP")
        assert person.step()["completion_code"] == "DONE"
    assert exported("trials", "stimulus", "delay", "correctness", "generation") == [
        ("model.flac", "0.5", "1.0", ""),
        ("", "0", "0.625", "1"),
    ]
    assert exported("chains", "entered") == [("true",)]
    assert exported("scales", "sum") == [("4",)]


def test_the_place_of_someone_who_consented_and_left_is_filled_again(hall, exported):
    site = hall(f'conditions = ["a", "b"]\n{CONSENT}{ASK}')
    for number in range(8):
        person = site.arrive(f"p{number}")
        person.answer(True)
        if number not in (1, 3):
            person.answer("done")
        age(site, 61)
    assert Counter(exported("answers", "condition")) == {("a",): 3, ("b",): 3}


def test_the_queue_outlives_the_server_and_someone_who_returns_joins_its_end(hall):
    site = hall(ASK, seats=1)
    away = site.arrive("away")
    age(site, 61)
    seated, tickets = site.arrive("seated"), {name: secrets.token_hex() for name in ("second", "third")}

    def place(name):
        return Visitor(site.port).sign_in(name, ticket=tickets[name]).get("waiting", {}).get("place")

    assert [place("second"), place("third")] == [1, 2]
    away.call("PUT", "seat")
    assert away.step()["waiting"]["place"] == 3
    age(site, 100)  # while the server is down
    site = hall(ASK, seats=1, port=site.port)
    assert [away.step()["waiting"]["place"], place("third"), place("second")] == [3, 2, 1]
    seated.answer("done")
    assert [place("third"), place("second")] == [2, None]


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_a_microphone_that_is_muted_in_mid_take_costs_no_trial(hall, exported, hiss):
    person = hall(SING.replace("C4 E4", "C4 D4 E4 F4 G4")).arrive("p")
    sung = voice("C4 D4 E4 F4 G4")
    muted = np.random.default_rng(0).normal(0, hiss, 2 * RATE)
    assert not person.perform(np.concatenate([sung[: round(1.1 * RATE)], muted]))["done"]
    assert person.step()["problem"] == "muted"
    assert person.perform(np.concatenate([sung[: round(2.7 * RATE)], muted]))["done"]  # it had all been sung
    assert exported("trials", "status", "correctness") == [("spoiled", ""), ("done", "1.0")]
