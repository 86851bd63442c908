"""Takes through real sounddevice and PortAudio, on the virtual microphone."""

import json
import signal
import subprocess
import threading
import time

import numpy as np
import psutil
import pytest
import soundfile

import sungrecall
from sungrecall.live.microphone import Microphone
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.saved import saved_beside
from tests.sungrecall.live.takes import (
    COMMAND,
    MELODY,
    TARGET,
    note,
    run,
    singing_time,
    take,
    verdicts,
    voice,
    written,
)

ALL_HIT = ["hit"] * len(TARGET)


def live_until(microphone, sung, test, *arguments):
    """Start the command, sing when it says so, and return it once an event passes the test."""
    command = [*COMMAND, "live", MELODY, "--jsonl", "--no-play", *map(str, arguments)]
    process = microphone.run(*command, stdout=subprocess.PIPE)
    for line in process.stdout:
        if singing_time(event := json.loads(line)):
            microphone.sing(sung)
        if test(event):
            return process
    raise AssertionError("the event never came")


def test_a_take_gets_the_right_score_and_the_same_one_later(microphone, tmp_path):
    notes = TARGET + np.array([0, 0, -5])
    notes[2, 2] += 1
    sung, saved = written(tmp_path / "sung.wav", voice(notes)), tmp_path / "take.wav"
    result, events = take(Microphone(), save=saved, transpose=-5, when={singing_time: lambda: microphone.sing(sung)})

    assert verdicts(result) == ["hit", "hit", "wrong_pitch", "hit"]
    assert not technical_faults(result.flags)
    assert "time_limit" not in result.flags
    assert result.provenance["conditions"]["transpose"] == -5
    assert result.provenance["conditions"]["device"]["rate"] == soundfile.info(saved).samplerate
    assert sungrecall.score(MELODY, saved).to_dict() == result.to_dict()
    assert [event["verdict"] for event in events if event["event"] == "note" and event["final"]] == verdicts(result)


def test_the_stimulus_comes_out_of_the_speaker(microphone, tmp_path):
    recorder, stop = microphone.overhear(tmp_path / "speaker.wav"), threading.Event()
    take(Microphone(), timbre="piano", transpose=2, stop=stop, when={lambda event: event["heard"] > 0.6: stop.set})
    recorder.terminate()
    recorder.wait()
    heard = np.asarray(sungrecall.transcribe(tmp_path / "speaker.wav", any_sound=True))
    assert heard[:, 2] == pytest.approx(TARGET[:, 2] + 2, abs=0.15)
    assert np.diff(heard[:, 0]) == pytest.approx(np.diff(TARGET[:, 0]), abs=0.05)


@pytest.mark.parametrize("microphone", [{"looped": True}], indirect=True)
def test_a_stimulus_that_the_microphone_hears_is_not_scored(microphone, tmp_path):
    sung = written(tmp_path / "sung.wav", voice(TARGET - np.array([0, 0, 12])))
    result, _ = take(Microphone(), timbre="doo", when={singing_time: lambda: microphone.sing(sung)})
    assert result.heard.notes[:, 2] == pytest.approx(TARGET[:, 2] - 12, abs=0.3)


def test_only_zeros_get_no_score(microphone):
    result, _ = take(Microphone(), time_limit=0.5)
    assert "no_signal" in result.flags
    assert result.overall is None
    assert result.accuracy is None
    assert "No signal: check the microphone's permission" in result.summary()


@pytest.mark.parametrize("fault", ["kill", "freeze", "unplug", "mute"])
def test_a_device_that_fails_aborts_the_take_and_spares_the_next(microphone, sung, tmp_path, fault):
    saved, times = tmp_path / "take.wav", []

    def fail():
        getattr(microphone, fault)()
        times.append(time.monotonic())

    when = {
        singing_time: lambda: microphone.sing(sung),
        note(1, final=True): fail,
        lambda event: event.get("code") == "aborted": lambda: times.append(time.monotonic()),
    }
    result, _ = take(Microphone(), save=saved, when=when)
    assert times[1] - times[0] < 1
    assert "aborted" in result.flags
    assert result.passed is not False
    assert verdicts(result)[:2] == ["hit", "hit"]
    assert sungrecall.score(MELODY, saved).to_dict() == result.to_dict()

    microphone.kill()
    microphone.start()
    result, _ = take(Microphone(), time_limit=0.2)
    assert not {"aborted", "dropout"} & set(result.flags)


def test_the_command_does_not_hang_on_a_frozen_server(microphone, sung):
    process = live_until(microphone, sung, note(1))
    microphone.freeze()
    assert "aborted" in json.loads(process.communicate(timeout=20)[0].splitlines()[-1])["flags"]


@pytest.mark.parametrize("stop_at_once", [False, True])
def test_samples_lost_without_a_status_flag_are_noticed(microphone, sung, stop_at_once):
    stop = threading.Event()

    def lose():
        microphone.lose(0.06)
        if stop_at_once:
            stop.set()

    result, _ = take(Microphone(), stop=stop, when={singing_time: lambda: microphone.sing(sung), note(1): lose})
    assert {"dropout", "timing_unreliable"} <= set(result.flags)


def test_a_stalled_computer_and_a_slow_display_lose_nothing(microphone, sung, tmp_path):
    saved, on_disk = tmp_path / "take.wav", []

    def stall_driver():
        (driver,) = (child for child in psutil.Process().children() if "portaudio.py" in " ".join(child.cmdline()))
        driver.suspend()
        time.sleep(0.3)
        driver.resume()

    def stall_display():
        time.sleep(1.5)
        on_disk.append(soundfile.info(saved).duration)

    when = {singing_time: lambda: microphone.sing(sung), note(0): stall_driver, note(1): stall_display}
    result, events = take(Microphone(), save=saved, when=when)
    assert verdicts(result) == ALL_HIT
    assert np.diff(result.heard.notes[:, 0]) == pytest.approx(np.diff(TARGET[:, 0]), abs=0.03)
    assert not {"dropout", "aborted", "tracker_slow"} & set(result.flags)
    assert on_disk[0] > next(filter(note(1), events))["heard"] + 1


@pytest.mark.parametrize("microphone", [{"channels": 8}], indirect=True)
def test_a_voice_on_the_last_of_a_sound_servers_eight_inputs(microphone, tmp_path):
    sung = written(tmp_path / "sung.wav", voice()[:, None] * np.eye(8)[7])
    result, _ = take(
        Microphone(), when={singing_time: lambda: microphone.run("paplay", "--device=mic", "--no-remap", sung)}
    )
    assert verdicts(result) == ALL_HIT


def test_ctrl_c_scores_what_was_sung(microphone, sung, tmp_path):
    process = live_until(microphone, sung, note(1), "--save", tmp_path / "take.wav")
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate(timeout=20)[0].splitlines()[-1])
    assert process.returncode == 0
    assert "interrupted" in result["flags"]
    assert [each["verdict"] for each in result["notes"]][:2] == ["hit", "hit"]
    assert {"event": "result", **sungrecall.score(MELODY, tmp_path / "take.wav").to_dict()} == result


def test_a_crash_leaves_a_playable_file_that_says_so_and_frees_the_microphone(microphone, sung, tmp_path):
    saved = tmp_path / "take.wav"
    process = live_until(microphone, sung, note(1, final=True), "--save", saved)
    assert microphone.recorders() == 1
    process.kill()
    assert soundfile.info(saved).duration > 1
    assert "aborted" in tuple(saved_beside(saved)["flags"])
    assert verdicts(sungrecall.score(MELODY, saved))[:2] == ["hit", "hit"]
    deadline = time.monotonic() + 10
    while microphone.recorders():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_attempts_are_saved_apart_and_compared(microphone, sung, tmp_path):
    poor = written(tmp_path / "poor.wav", voice(TARGET + np.outer([0, 1, 0, -2], [0, 0, 1])))
    arguments = ["live", MELODY, "--no-play", "--attempts", "2", "--silence", "0.5", "--save", tmp_path / "take.wav"]
    process = microphone.run(*COMMAND, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    recordings = [poor, sung]
    for line in process.stderr:
        if line.strip() == b"Sing":
            microphone.sing(recordings.pop(0))
    first, second = (sungrecall.score(MELODY, tmp_path / f"take-{number}.wav").correctness for number in (1, 2))
    assert second > first
    assert f"From {first:.2f} to {second:.2f}" in process.stdout.read().decode()


def test_devices_lists_the_default(microphone):
    listed = run("devices").stdout
    assert listed.count('"default, ALSA"') == 2
    assert "the default" in listed
