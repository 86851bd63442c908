"""Takes that come over a WebSocket, and what becomes of them when the line breaks."""

import json
import threading
import time
from datetime import timedelta

import numpy as np
import psutil
import pytest
import soundfile
import soxr
from websockets.exceptions import ConnectionClosed

import sungrecall
from realtime.synth.stimuli import count_in
from sungrecall.live.take import LiveTake
from sungrecall.server.host import upkeep
from tests.rooms import through_room
from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host.harness import Visitor, chunks, port_in, quiet

TUNE = "bpm=150 C4 E4 D4 G4"
RECALL = f'[[blocks]]\ntype = "recall"\nmelodies = ["{TUNE}"]\n'
FROM_MEMORY = f'[[blocks]]\ntype = "recall"\nhearings = 0\nmelodies = [{{ melody = "{TUNE}", title = "t" }}]\n'
CHAIN = '[[blocks]]\ntype = "chain"\ngenerations = 9\nmelodies = ["C4 E4 D4"]'


def played(wire):
    return soxr.resample(np.frombuffer(wire.sound, "<i2") / np.float32(2**15), wire.until("begin")["rate"], RATE)


def saved(site, take=1):
    return soundfile.read(site.host.folder.audio(1, take), dtype="int16")[0].tobytes()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("delay", [0.05, 0.4], ids=["wired", "bluetooth"])
def test_a_stimulus_from_loudspeakers_is_not_taken_for_singing(hall, exported, tmp_path, delay):
    site = hall(f'feedback = "live"\ntimbre = "doo"\nsilence = 0.5\n{RECALL}')
    person = site.arrive("p")
    with person.wire(person.opening(latency=0.02)) as wire:
        wire.until("begin")
        heard = np.concatenate([through_room(played(wire), RATE, delay=delay), voice(TUNE, -12), quiet(3)])
        wire.send(chunks(heard + quiet(len(heard) / RATE)))
        assert wire.until("outcome")["feedback"]["correctness"] == 100
    final = [event for event in wire.events if event["event"] == "note" and event["final"]]
    assert [(round(event["pitch"]), event["verdict"]) for event in final] == [
        (each, "hit") for each in (48, 52, 50, 55)
    ]

    [row] = exported("trials")
    again = sungrecall.score(TUNE, tmp_path / "out" / row["recall_file"])
    assert (float(row["overall"]), json.loads(row["provenance"])) == (again.overall, again.provenance)


def test_without_live_feedback_the_page_is_told_no_verdicts(hall):
    person = hall(f'feedback = "none"\n{FROM_MEMORY}').arrive("p")
    with person.wire(person.opening()) as wire:
        wire.until("begin")
        wire.send([*chunks(voice(TUNE)), "finished"])
        assert wire.until("outcome") == {"event": "outcome", "done": True, "feedback": None}
    assert {event["event"] for event in wire.events} == {"resume", "begin", "phase", "outcome"}


def test_what_the_browser_granted_is_recorded_and_processing_is_flagged(hall, exported):
    site = hall(FROM_MEMORY)
    site.arrive("raw").perform(voice(TUNE), echo_cancellation=False, auto_gain_control=False)
    site.arrive("processed").perform(voice(TUNE), echo_cancellation=False, noise_suppression=True)
    raw, processed = exported("trials")
    assert ["browser_processing" in row["flags"] for row in (raw, processed)] == [False, True]
    device = json.loads(raw["provenance"])["conditions"]["device"]
    assert (device["echo_cancellation"], device["noise_suppression"]) == ("off", "unknown")


@pytest.mark.parametrize(
    ("signal", "problem"), [("hidden", "page_hidden"), ("lost", "aborted"), ("abandon", "aborted")]
)
def test_a_take_that_was_cut_off_is_spoiled_and_offered_again(hall, exported, signal, problem):
    person = hall(FROM_MEMORY).arrive("p")
    assert not person.perform(voice(TUNE)[:RATE], ending=signal)["done"]
    assert person.step()["problem"] == problem
    assert person.perform(voice(TUNE))["done"]
    assert exported("trials", "attempt", "status", "passed") == [("1", "spoiled", ""), ("1", "done", "true")]


def test_a_page_that_comes_back_sends_only_what_is_missing_and_can_ask_again_for_its_outcome(hall, exported):
    site = hall(FROM_MEMORY)
    person, sung = site.arrive("p"), chunks(voice(TUNE))
    with person.wire(opening := person.opening()) as wire:
        opening |= {"begun": True, "take": wire.until("begin")["take"]}
        wire.send(sung[:7])
        wait_until(lambda: site.host.transfers[1].received == 7)
    with person.wire(opening) as wire:
        assert wire.until("resume")["received"] == 7
        wire.send([*sung[7:], "finished"])
        outcome = wire.until("outcome")
    assert saved(site) == b"".join(sung)

    with person.wire(opening) as wire:
        assert wire.until("outcome") == outcome
    hall(FROM_MEMORY, port=site.port)
    with person.wire(opening) as wire:
        assert wire.until("outcome") == outcome
    assert exported("trials", "status", "correctness") == [("done", "1.0")]


def test_a_page_that_was_away_for_long_sends_its_take_again_but_cannot_enter_a_chain_that_went_on(
    hall, exported, monkeypatch
):
    monkeypatch.setattr("sungrecall.server.host.transfer.PATIENCE", 0.3)
    site = hall(CHAIN)
    slow, quick = site.arrive("slow"), site.arrive("quick")
    with slow.wire(opening := slow.opening()) as wire:
        begin = wire.until("begin")
        sung = chunks(np.concatenate([quiet(begin["sings_from"]), voice("C4 G4 D4")]))
        wire.send(sung[:25])
    wait_until(lambda: not site.host.running_transfers())
    monkeypatch.setattr("sungrecall.server.host.transfer.PATIENCE", 30)
    assert quick.perform(voice("C4 F4 D4"))["wait"] == "take_turns"

    with site.host.folder.writing() as db:
        db.execute("UPDATE links SET held_until = 0")
    assert quick.perform(voice("C4 F4 D4"))["done"]
    with slow.wire(opening | {"begun": True, "take": begin["take"]}) as wire:
        assert wire.until("resume")["received"] == 0
        wire.send([*sung, "finished"])
        assert wire.until("outcome")["feedback"]["hits"] == [0, 2]
    assert wire.sound is None
    assert exported("chains", "participant", "generation", "entered") == [
        ("slow", "1", "false"),
        ("quick", "1", "true"),
    ]


def test_a_reload_in_a_take_spoils_it_and_one_that_is_never_sent_is_kept_in_the_end(hall, exported, monkeypatch):
    site = hall(FROM_MEMORY)
    for label in ("reloads", "vanishes"):
        person = site.arrive(label)
        with person.wire(person.opening()) as wire:
            wire.until("begin")
            wire.send(chunks(voice(TUNE))[:10])
            wire.until("phase")
            monkeypatch.setattr("sungrecall.server.host.transfer.PATIENCE", 30 if label == "reloads" else 0.2)
            wire.send(chunks(quiet(0.1)))
        if label == "reloads":
            assert person.perform(voice(TUNE))["done"]
    wait_until(lambda: not site.host.running_transfers())
    upkeep.clear_up(site.host)
    assert [take["status"] for take in site.experimenter().takes()] == ["spoiled", "done", "recording"]
    monkeypatch.setattr(upkeep, "WAIT_FOR_A_TAKE", timedelta(seconds=-5))
    upkeep.clear_up(site.host)
    assert exported("trials", "status", "transcription")[2] == ("spoiled", "original")


def through_loop(person, delay, gain=1.0, **browser):
    """A step in which the microphone hears the speaker."""
    with person.wire(person.opening(**browser)) as wire:
        wire.until("begin")
        heard = np.pad(gain * played(wire), (round(delay * RATE), 2 * RATE))
        wire.send(chunks(heard + quiet(len(heard) / RATE)))
        return wire.until("outcome")


def test_a_sing_along_has_the_round_trip_of_this_opening_of_the_microphone_or_asks_for_it_again(hall, exported):
    along = f'[[blocks]]\ntype = "sing_along"\nattempts = 2\nmelodies = ["{TUNE}"]'
    person = hall(f'[[blocks]]\ntype = "round_trip"\n{along}').arrive("p")
    assert not through_loop(person, 0.2, gain=0, opened="first")["done"]
    assert person.step()["problem"] == "no_round_trip"
    assert through_loop(person, 0.2, opened="first")["done"]
    on_time = voice(TUNE, after=count_in(None, sungrecall.melody(TUNE)).lead_in + 0.2)
    person.perform(on_time, opened="first")
    assert float(exported("sessions", "round_trip")[0][0]) == pytest.approx(0.2, abs=0.002)
    assert not person.perform(on_time, opened="other devices")["done"]
    assert (person.step()["type"], person.step()["problem"]) == ("round_trip", "devices_changed")
    assert through_loop(person, 0.2, opened="other devices")["done"]
    person.perform(on_time, opened="other devices")
    assert [(take["onset_f"], "timing_unverified" in take["flags"]) for take in exported("trials")] == [
        ("1.0", False)
    ] * 2


def test_the_headphone_check_fails_with_loudspeakers_and_says_nothing_if_the_browser_cancels_echo(hall, exported):
    site = hall('[[blocks]]\ntype = "headphone_check"\n')
    person = site.arrive("p")
    assert not through_loop(person, 0.15, gain=0.05)["done"]
    assert person.step()["problem"] == "no_headphones"
    assert through_loop(person, 0.15, gain=0)["done"]
    assert through_loop(site.arrive("q"), 0.15, gain=0, echo_cancellation=True)["done"]
    assert exported("sessions", "headphones") == [("true",), ("",)]


def test_the_checks_and_a_pair_of_tones(hall, exported):
    blocks = "".join(f'[[blocks]]\ntype = "{name}"\n' for name in ("microphone_check", "range", "discrimination"))
    person = hall(f"{blocks}trials = 1").arrive("p")
    assert person.perform(np.concatenate([quiet(2), voice("A3:4"), quiet(1)]))["done"]
    assert person.perform(np.concatenate([voice("C3:2 r:3 C4:2"), quiet(2)]))["done"]
    for ending, was_played in (("hidden", False), ("played", True)):
        with person.wire(person.opening()) as wire:
            assert wire.until("begin")["sings_from"] is None
            wire.send([ending])
            assert wire.until("outcome")["played"] == was_played
    person.answer("higher")
    assert [round(float(cell)) for cell in exported("sessions", "range_low", "range_high")[0]] == [48, 60]
    assert exported("discrimination", "hearings") == [("2",)]


def test_when_every_seat_is_singing_another_waits_before_anything_is_played(hall):
    site = hall(RECALL, seats=1)
    first = site.arrive("first")
    with first.wire(first.opening()) as wire:
        wire.until("begin")
        with site.host.folder.writing() as db:
            db.execute("UPDATE visits SET last_seen = last_seen - 100")  # so that their seat is given away
        assert site.arrive("second").perform(voice(TUNE)) == {"event": "outcome", "done": False, "wait": "busy"}
    assert len(site.experimenter().takes()) == 1


def test_a_take_whose_worker_dies_is_asked_for_again(command, write_study, exported):
    server, said = command(write_study(FROM_MEMORY), "--seats", 1)
    person, sung = Visitor(port_in(said)), chunks(voice("bpm=240 C4 E4", after=0.1))[:9]
    person.sign_in("p")
    with person.wire(opening := person.opening()) as wire, pytest.raises(ConnectionClosed, match="1013"):
        opening |= {"begun": True, "take": wire.until("begin")["take"]}
        wire.send(sung[:2])
        wire.until("phase")
        [worker] = (child for child in psutil.Process(server.pid).children() if "spawn_main" in str(child.cmdline()))
        worker.kill()
        wire.send([*sung[2:], "finished"])
        wire.until("outcome")
    with person.wire(opening) as wire:
        assert wire.until("resume")["received"] == 0
        wire.send([*sung, "finished"])
        assert wire.until("outcome")["done"]
    assert exported("trials", "status", "correct_notes") == [("done", "2")]


def test_a_resending_that_breaks_off_leaves_what_had_been_saved(hall, monkeypatch):
    site = hall(FROM_MEMORY)
    person, sung = site.arrive("p"), chunks(voice(TUNE))[:17]
    with person.wire(opening := person.opening()) as wire:
        opening |= {"begun": True, "take": wire.until("begin")["take"], "backlog": len(sung)}
        wire.send(sung)
        wait_until(lambda: site.host.transfers[1].received == len(sung))
    monkeypatch.setattr("sungrecall.server.host.transfer.PATIENCE", 0.3)
    site = hall(FROM_MEMORY, port=site.port)
    before = saved(site)
    with person.wire(opening) as wire:
        wire.until("resume")
        wire.send(sung[:2])
    wait_until(lambda: not site.host.running_transfers())
    assert saved(site) == before
    assert len(before) > len(b"".join(sung[:12]))


def test_a_slow_page_and_a_long_pair_of_tones_are_waited_for(hall, monkeypatch):
    for name, seconds in (("PATIENCE", 0.5), ("SPARE", 0)):
        monkeypatch.setattr(f"sungrecall.server.host.transfer.{name}", seconds)
    monkeypatch.setattr("sungrecall.study.sung_steps.LONGEST_COUNT", 0)
    study = f'time_limit = 1\n{FROM_MEMORY.replace(TUNE, "C4")}[[blocks]]\ntype = "discrimination"\ngap = 5'
    person = hall(study).arrive("p")
    with person.wire(person.opening()) as wire:
        wire.until("begin")
        for chunk in chunks(voice("C4:2"))[:10]:
            time.sleep(0.2)
            wire.send([chunk])
        wire.send(["finished"])
        assert wire.until("outcome")["done"]
    with person.wire(person.opening()) as wire:
        wire.until("begin")
        time.sleep(1)
        wire.send(["played"])
        assert wire.until("outcome")["played"]


def test_a_reload_does_not_spoil_a_whole_take_that_a_busy_server_has_yet_to_hear(hall, exported, monkeypatch):
    feed, has_time = LiveTake.feed, threading.Event()
    monkeypatch.setattr(LiveTake, "feed", lambda *given, **named: has_time.wait(20) and feed(*given, **named))
    site = hall(FROM_MEMORY)
    person, sent = site.arrive("p"), [*chunks(voice(TUNE)), "finished"]
    with person.wire(person.opening()) as wire:
        wire.until("begin")
        wire.send(sent)
        wait_until(lambda: site.host.transfers[1].received == len(sent))
    with person.wire(person.opening()) as wire:
        wire.until("resume")
        has_time.set()
        assert wire.until("outcome", "begin") == {"event": "outcome"}
    assert exported("trials", "status", "correctness") == [("done", "1.0")]
