"""`sungrecall.Microphone`, as a researcher's script uses it."""

import os
import re
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
import soundfile

import sungrecall
from realtime.sound import Sound
from sungrecall.trial.flags import technical_faults
from tests.folders import PROJECT
from tests.speaker import overhearing, silences, stretches_in
from tests.sungrecall.live.takes import MELODY, TARGET, voice, written

SCRIPT, FED_BY_HAND = re.findall(
    r"```python\n(.*?)```", (PROJECT / "docs/reference/experiments.md").read_text("utf-8"), re.S
)
looped = pytest.mark.parametrize("microphone", [{"looped": True}], indirect=True)


def on_sing(act):
    return lambda event: event.to_dict().get("phase") == "sing" and act()


def drivers():
    ours = (each for each in psutil.process_iter(["ppid", "cmdline"]) if each.info["ppid"] == os.getpid())
    return [each.pid for each in ours if "portaudio.py" in " ".join(each.info["cmdline"] or [])]


def test_the_script_in_the_docs_runs_five_trials_while_it_draws(microphone, tmp_path, monkeypatch):
    assert len(SCRIPT.splitlines()) <= 30
    answers = ["C3 E3", "G4 E4", "G4 Bb4", "E4 C4", "D4 B4"]  # an octave down, right, a fourth up, right, half right
    waiting = [written(tmp_path / f"{n}.wav", voice(sungrecall.melody(each))) for n, each in enumerate(answers)]
    monkeypatch.chdir(tmp_path)
    process, said, last = microphone.run(sys.executable, "-uc", SCRIPT, stdout=subprocess.PIPE), [], None
    for line in map(bytes.decode, process.stdout):
        if line == "sing\n" != last:
            microphone.sing(waiting.pop(0))
        said.append(last := line)
    assert process.wait() == 0

    trials = re.findall(r"correctness ([\d.]+), (\d+) frames", "".join(said))
    assert [float(score) for score, _ in trials] == [1, 1, 0, 1, pytest.approx(0.17, abs=0.05)]
    assert all(int(frames) > 60 for _, frames in trials)
    assert "".join(said).count("marker: melody") == 5
    assert sungrecall.score("D4 F4", tmp_path / "take-3.wav").correctness == 0


def test_the_take_in_the_docs_runs():
    exec(FED_BY_HAND, {})


def test_one_device_serves_many_trials_and_keeps_nothing_from_between_them(microphone, sung, tmp_path):
    with sungrecall.Microphone() as opened:
        first = drivers()
        microphone.sing(sung).wait()
        assert opened.trial(MELODY, hearings=0, time_limit=0.5).notes == []
        saved = tmp_path / "take.wav"
        result = opened.trial(MELODY, silence=0.5, save=saved, on_event=on_sing(lambda: microphone.sing(sung)))
        assert (drivers(), microphone.recorders()) == (first, 1)
    assert (result.correctness, technical_faults(result.flags)) == (1, [])
    assert sungrecall.score(MELODY, saved).to_dict() == result.to_dict()
    assert drivers() == []


def test_a_device_that_failed_between_trials_is_opened_afresh(microphone):
    with sungrecall.Microphone() as opened:
        microphone.kill()
        microphone.start()
        assert "aborted" not in opened.trial(MELODY, hearings=0, time_limit=0.3).flags


def test_a_background_trial_can_be_stopped_and_has_the_microphone_to_itself(microphone, sung):
    threads = threading.active_count()
    with sungrecall.Microphone() as opened:
        trial, events = opened.start(MELODY, hearings=0), []
        with pytest.raises(sungrecall.InputError, match="still in use"):
            opened.trial(MELODY)
        microphone.sing(sung)
        while not any(event.kind == "note" and event.index == 1 and event.final for event in events):
            events += trial.events()
            time.sleep(0.01)
        trial.stop()
        assert "interrupted" in trial.result(10).flags
        assert [note["verdict"] for note in trial.result().notes[:2]] == ["hit", "hit"]
        assert trial.events()[-1].phase == "done"
        left_running = opened.start(MELODY, delay=200)
    assert left_running.result(1).correctness is None
    time.sleep(0.2)
    assert threading.active_count() <= threads


def test_gaps_and_delays_are_right_at_the_speaker(microphone, tmp_path):
    events = []
    with sungrecall.Microphone() as opened, overhearing(microphone, tmp_path / "speaker.wav"):
        how = {"hearings": 2, "gap": 0.4, "delay": 1.6, "distractor": "noise", "time_limit": 0.3}
        opened.trial("C4 E4", **how, on_event=events.append)
    heard = stretches_in(tmp_path / "speaker.wav")
    assert silences(heard) == pytest.approx([0.4, 0.5, 0.5], abs=0.02)
    assert heard[3, 0] - heard[1, 1] == pytest.approx(1.6, abs=0.02)

    cues = [event for event in events if event.kind == "cue"]
    assert [cue.part for cue in cues] == ["melody", "melody", "delay", "distractor", "go"]
    sounding = np.array([cue.monotonic for cue in cues if cue.part != "delay"])
    assert sounding - sounding[0] == pytest.approx(heard[:, 0] - heard[0, 0], abs=0.02)


@looped
def test_a_cue_and_the_recording_agree_on_when_a_sound_was_played(microphone, tmp_path, monkeypatch):
    monkeypatch.setattr("realtime.playback.finder.Finder.find", lambda *_: None)  # so that the ticks stay in it
    events = []
    with sungrecall.Microphone() as opened:
        how = {"hearings": 0, "metronome": 100, "silence": 0.5}
        result = opened.trial(MELODY, **how, save=tmp_path / "take.wav", on_event=events.append)
    go = next(event for event in events if event.kind == "cue" and event.part == "go")
    began = events[-1].monotonic - events[-1].heard
    assert began + stretches_in(tmp_path / "take.wav")[0, 0] == pytest.approx(go.monotonic, abs=0.05)
    assert result.correctness == 0


def test_a_metronome_goes_on_in_the_headphones_while_they_sing(microphone, sung, tmp_path):
    with sungrecall.Microphone() as opened, overhearing(microphone, tmp_path / "speaker.wav"):
        how = {"hearings": 0, "start_note": True, "metronome": 150, "silence": 0.5}
        result = opened.trial(MELODY, **how, on_event=on_sing(lambda: microphone.sing(sung)))
    assert (result.correctness, technical_faults(result.flags)) == (1, [])
    assert result.provenance["conditions"].items() >= {"hearings": 0, "start_note": True, "metronome": 150}.items()
    ticks = stretches_in(tmp_path / "speaker.wav")[1:, 0]
    assert len(ticks) > 4 + len(TARGET)
    assert np.diff(ticks) == pytest.approx(0.4, abs=0.02)


def test_a_sound_can_be_played_without_the_microphone(microphone, tmp_path):
    samples = np.pad(sungrecall.synthesise("C4", "tone", 8000), (2400, 0))
    with overhearing(microphone, tmp_path / "speaker.wav"):
        sungrecall.Microphone().play(Sound(samples, 8000), threading.Event())
        time.sleep(0.2)
    assert np.diff(stretches_in(tmp_path / "speaker.wav")).ravel() == pytest.approx([0.5], abs=0.02)


def test_the_room_and_the_range(fake_driver):
    notes = np.array([[2.2, 4.0, 48], [5.0, 6.2, 60]])
    fake_driver(voice(notes) + np.random.default_rng(0).normal(0, 1e-4, len(voice(notes))), speed=10)
    assert sungrecall.Microphone().check_room().passed
    found = sungrecall.Microphone().find_range()
    assert (found.low, found.high) == pytest.approx((48, 60), abs=0.3)
    assert found.transposition("C5 E5") == -20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dealy": 2}, "dealy"),
        ({"delay": -1}, "`delay` should be greater than or equal to 0"),
        ({"distractor": "tones"}, "needs a `delay`"),
        ({"distractor": "tonse", "delay": 3}, "there is no file tonse"),
        ({"timbre": "flute"}, "`timbre` should be 'piano'"),
        ({"must_match": "pitch"}, "must_match"),
        ({"mode": "along", "hearings": 2}, "no more hearings"),
        ({"save": "take.mp3"}, r"must end in \.wav"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_played(options, message):
    with pytest.raises(sungrecall.InputError, match=message):
        sungrecall.Microphone().start(MELODY, **options)
    assert drivers() == []


def test_silence_at_the_ends_of_a_recording_does_not_lengthen_its_delay(microphone, tmp_path):
    soundfile.write(tmp_path / "model.wav", np.pad(voice(TARGET[:2]), 8000), 16000)
    with overhearing(microphone, tmp_path / "speaker.wav"):
        result = sungrecall.Microphone().trial(TARGET[:2], stimulus=tmp_path / "model.wav", delay=0.7, time_limit=0.3)
    assert silences(stretches_in(tmp_path / "speaker.wav")) == pytest.approx([0.7], abs=0.02)
    assert result.provenance["conditions"]["stimulus"] == "model.wav"


def test_a_recording_sets_the_key_and_options_may_come_from_a_data_frame(microphone, tmp_path):
    in_a = written(tmp_path / "model.wav", voice(TARGET - np.array([0, 0, 3])))
    row = {
        "hearings": np.float64(1),
        "delay": np.int64(0),
        "start_note": np.False_,
        "metronome": 0,
        "distractor": "none",
    }
    how = {"stimulus": in_a, "must_match": "key", "silence": 0.4, "save": tmp_path / "take.wav"}
    result = sungrecall.Microphone().trial(MELODY, **row, **how, on_event=on_sing(lambda: microphone.sing(in_a)))
    assert (result.correctness, round(result.provenance["conditions"]["transpose"])) == (1, -3)
    assert sungrecall.score(MELODY, tmp_path / "take.wav").to_dict() == result.to_dict()
