"""Devices that the virtual microphone can't imitate."""

import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import sungrecall
from realtime.hearing.transcriber import Transcriber
from sungrecall.live.microphone import Microphone
from sungrecall.trial.saved import read_saved
from tests.rooms import noise
from tests.sungrecall.live.takes import MELODY, TARGET, run, take, verdicts, voice

ALL_HIT = ["hit"] * len(TARGET)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_a_device_with_one_rate(fake_driver, rate):
    fake_driver(voice(rate=rate), rate=rate)
    result, _ = take(Microphone())
    assert verdicts(result) == ALL_HIT
    assert result.provenance["conditions"]["device"]["rate"] == rate


@pytest.mark.parametrize(("channels", "used"), [(2, 1), (8, 6)])
def test_a_voice_on_one_channel_gives_the_notes_of_mono(fake_driver, tmp_path, channels, used):
    mono = voice()
    audio = noise(channels * len(mono) / 16000, 16000, -70).reshape(-1, channels)
    audio[:, used] = mono
    fake_driver(audio)
    result, _ = take(Microphone(), save=tmp_path / "take.wav")
    assert result.heard.notes == pytest.approx(np.asarray(sungrecall.transcribe(mono, 16000)), abs=0.02)
    assert sungrecall.score(MELODY, tmp_path / "take.wav").to_dict() == result.to_dict()


def test_an_overflow_that_the_driver_reports(fake_driver):
    fake_driver(voice(), overflow_at=40)
    result, events = take(Microphone())
    assert {"dropout", "timing_unreliable"} <= set(result.flags)
    assert [event["code"] for event in events if event["event"] == "warning"] == ["dropout"]


def test_samples_that_are_not_numbers_count_as_lost(fake_driver):
    audio = voice()
    audio[1000:1010] = np.nan
    fake_driver(audio)
    result, _ = take(Microphone())
    assert "dropout" in result.flags
    assert verdicts(result) == ALL_HIT


def test_a_driver_that_crashes(fake_driver):
    fake_driver(voice(), crash_at=60)
    result, _ = take(Microphone())
    assert "aborted" in result.flags
    assert verdicts(result)[:2] == ["hit", "hit"]


def test_a_device_that_is_gone_lists_the_others(fake_driver):
    fake_driver(names=["Built-in", "Webcam"])
    done = run("live", MELODY, "--device", "Scarlett")
    assert (done.returncode, done.stdout) == (2, "")
    assert all(word in done.stderr for word in ("Scarlett", "Built-in", "Webcam"))


@pytest.mark.parametrize("command", [["live", MELODY, "--along"], ["calibrate"], ["kiosk", "battery", "--port", 0]])
def test_one_stream_across_two_host_apis_is_refused_with_what_to_choose(fake_driver, monkeypatch, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    fake_driver(names=["Built-in", "Scarlett"], host_apis=["MME", "ASIO"])
    done = run(*command, "--device", "Scarlett")
    assert (done.returncode, done.stdout) == (2, "")
    assert "'Scarlett' is under ASIO and 'Built-in' is under MME" in done.stderr
    assert "--output one of these:\n  Scarlett, ASIO\n" in done.stderr
    assert "--device one of these:\n  Built-in, MME\n" in done.stderr
    assert "other programs" not in done.stderr


@pytest.mark.parametrize(("claimed", "recorded"), [(1, 1), (2, 2), (32, 6)])
def test_the_pulseaudio_host_api_records_each_input_that_it_can(fake_driver, claimed, recorded):
    fake_driver(np.zeros((1, claimed)), host_apis=["PulseAudio"])
    with Microphone().open() as stream:
        assert stream.channels == recorded


def test_a_device_that_refuses_every_rate(fake_driver):
    fake_driver(rate=1)
    with pytest.raises(sungrecall.InputError, match=r"Can't open 'Built-in, Fake': Invalid sample rate"):
        take(Microphone())


def test_without_portaudio_the_demo_runs_and_the_microphone_says_what_to_install(fake_driver):
    fake_driver(missing=True)
    done = run("devices")
    assert done.returncode == 2
    assert "apt install libportaudio2" in done.stderr
    assert "Traceback" not in done.stderr

    done = run("demo", "--fast")
    assert "Note 5 was a semitone flat, and you left out note 10." in done.stdout
    assert "note 5: wrong pitch" in done.stderr


def test_a_slow_tracker_says_so_and_loses_nothing(fake_driver, monkeypatch, tmp_path):
    push = Transcriber.push

    def slow_push(self, block):
        time.sleep(1.2 * len(block) / 16000)
        return push(self, block)

    fake_driver(voice())
    with monkeypatch.context() as patch:
        patch.setattr(Transcriber, "push", slow_push)
        result, _ = take(Microphone(), save=tmp_path / "take.wav", time_limit=2.5)
    assert "tracker_slow" in result.flags
    assert verdicts(result) == ALL_HIT
    assert sungrecall.score(MELODY, tmp_path / "take.wav").to_dict() == result.to_dict()


def test_a_singer_who_pauses_half_way_is_waited_for(fake_driver):
    notes = TARGET + np.outer([0, 0, 1.5, 1.5], [1, 1, 0])
    fake_driver(voice(notes))
    result, _ = take(Microphone(), silence=1)
    assert len(result.notes) == len(TARGET)
    assert "time_limit" not in result.flags


def test_the_time_limit_is_exact_and_flagged(fake_driver):
    fake_driver(voice())
    result, _ = take(Microphone(), time_limit=1)
    assert result.heard.duration == 1
    assert "time_limit" in result.flags


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error_that_still_has_the_score(fake_driver, tmp_path):
    fake_driver(voice())
    (tmp_path / "take.wav").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space") as raised:
        take(Microphone(), save=tmp_path / "take.wav")
    assert verdicts(raised.value.result) == ALL_HIT
    assert "aborted" in read_saved(tmp_path / "take.json")["flags"]


def test_fifty_takes_leave_nothing_behind(fake_driver):
    def resources():
        me = psutil.Process()
        return len(me.children()), me.num_fds(), threading.active_count()

    audio, other = voice(TARGET[:1])[3200:], voice(TARGET + np.array([0, 0, 7]))[3200:]
    results = []
    for number in range(50):
        stop, early = threading.Event(), number % 3 == 1
        if early:  # another voice, a fault, and a stop in the middle of a note
            fake_driver(other, overflow_at=1, speed=20)
            take(Microphone(), stop=stop, when={lambda event: event["heard"] > 0.2: stop.set})
        else:
            fake_driver(audio, speed=100)
            results.append(take(Microphone(), time_limit=0.5)[0].to_dict())
        if number == 0:
            time.sleep(0.2)
            before = resources()
    assert len(results[0]["notes"]) == 1
    assert all(result == results[0] for result in results)
    time.sleep(0.2)
    assert all(now <= then for now, then in zip(resources(), before, strict=True))
