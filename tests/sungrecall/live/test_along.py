"""Calibration and singing along, on the virtual device with its speaker looped into its microphone."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pytest

import sungrecall
from realtime.audio.round_trip import RoundTrip, measure_round_trip
from realtime.sound import Sound
from realtime.synth.stimuli import count_in, match_loudness
from sungrecall.live.microphone import Microphone
from sungrecall.live.plan import BACKING_GAIN
from sungrecall.live.round_trips import remember, remembered, round_trips_path
from tests.sungrecall.live.takes import MELODY, TARGET, run, take, verdicts, voice, written

looped = pytest.mark.parametrize("microphone", [{"looped": True}], indirect=True)


@dataclass
class Delayed:
    """The real stream, behind a delay line. With `singer`, a voice in time with the stimulus is played instead."""

    seconds: float
    singer: bool = False

    plays_sound = True
    recording = None

    @contextmanager
    def open(self, sound, *, duplex):
        if self.singer:
            lead_in = count_in(None, TARGET).lead_in
            sound = Sound(voice(TARGET + np.array([lead_in - 0.3, lead_in - 0.3, 0])), 16000)
        with Microphone().open(sound, duplex=duplex) as stream:
            blocks = stream.blocks

            def delayed(over):
                yield np.zeros((round(self.seconds * stream.rate), stream.channels), dtype=np.float32)
                yield from blocks(over)

            stream.blocks = delayed
            yield stream


@looped
@pytest.mark.alone  # on a busy machine PulseAudio's own timestamps are out by several ms
def test_calibration_finds_added_delays_and_a_perfect_singer_behind_them_is_on_time(microphone, tmp_path):
    plain = json.loads(run("calibrate", "--json").stdout)
    assert plain["spread"] <= 0.005
    assert remembered(plain["device"]).latency == plain["latency"]
    assert remembered(plain["device"] | {"output": "other headphones"}) is None

    for added in (0.02, 0.12, 0.3):
        trip = measure_round_trip(Delayed(added), runs=1)
        assert trip.latency - plain["latency"] == pytest.approx(added, abs=0.005)

    remember(trip)
    saved = tmp_path / "take.wav"
    result, _ = take(Delayed(added, singer=True), mode="along", timbre="piano", save=saved, silence=0.1)
    assert result.onset_f == 1
    assert verdicts(result) == ["hit"] * len(TARGET)
    assert not {"timing_unverified", "dropout"} & set(result.flags)
    assert result.trial.latency == trip.latency
    assert sungrecall.score(MELODY, saved).to_dict() == result.to_dict()


@looped
def test_without_a_calibration_the_timing_is_unverified_and_not_held_against_the_singer(microphone):
    result, events = take(Delayed(0.3, singer=True), mode="along", timbre="piano", silence=0.1)
    assert "timing_unverified" in result.flags
    assert verdicts(result) == ["hit"] * len(TARGET)
    phases = [event.get("beat", event["phase"]) for event in events if event["event"] == "phase"]
    assert phases == [1, 2, 3, 4, "sing", "done"]


@looped
def test_a_loudspeaker_is_not_the_singer_now_or_later(microphone, tmp_path):
    result, _ = take(Microphone(), mode="along", timbre="doo", save=tmp_path / "take.wav")
    assert (result.correctness, result.notes) == (0, [])
    assert sungrecall.score(MELODY, tmp_path / "take.wav").to_dict() == result.to_dict()


@looped
def test_singing_along_on_a_loudspeaker_with_a_backing_scores_as_the_singing_alone(microphone, shared, tmp_path):
    target = sungrecall.melody("bpm=120 C4 E4 D4 G4 F4 A4 G4 C4")
    sung = target + np.outer(np.arange(8) == 3, [0, 0, -2])
    singer = written(tmp_path / "singer.wav", match_loudness(Sound(voice(sung), 16000)).samples * BACKING_GAIN)
    backing = sorted((shared / "data/backing").glob("*.ogg"))[50]
    last_beat = {lambda event: event.get("beat") == 4: lambda: microphone.sing(singer)}
    result, _ = take(Microphone(), target=target, mode="along", timbre="piano", backing=backing, when=last_beat)
    alone = sungrecall.score(target, singer, mode="along")
    assert alone.correct_notes == result.correct_notes == 7
    assert result.correctness == pytest.approx(alone.correctness, abs=0.05)


def test_a_calibration_holds_only_for_the_devices_that_were_behind_the_default(microphone, monkeypatch):
    def device():
        with Microphone().open(Sound(np.zeros(1600, np.float32), 16000), duplex=True) as stream:
            return stream.device

    remember(RoundTrip(0.1, 0, first := device()))
    assert first["routing"] == "mic.monitor and spk" and remembered(device()).latency == 0.1
    microphone.plug_in("headset")
    monkeypatch.delenv("PULSE_SOURCE")
    microphone.run("pactl", "set-default-source", "headset").wait()
    assert remembered(second := device()) is None

    remember(RoundTrip(0.2, 0, {name: value for name, value in first.items() if name != "routing"} | {"rate": 1}))
    assert remembered(second | {"rate": 1}).latency == 0.2  # as an earlier release saved it
    assert remembered(first | {"rate": 1}) is None


def test_a_damaged_file_of_calibrations_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SUNGRECALL_HOME", str(tmp_path))
    round_trips_path().write_text("{")
    with pytest.raises(sungrecall.InputError, match=r"calibrations\.json is damaged"):
        remembered({})
