"""The room check and the range."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from realtime.synth.singer import Voice, sing
from sungrecall.cli.main import app
from sungrecall.live.microphone import Microphone
from sungrecall.live.replay import Replay
from sungrecall.live.room_check import check_room
from sungrecall.live.vocal_range import RangeError, VocalRange, find_range, parse_range, transposition_into
from tests.rooms import mixed, noise
from tests.sungrecall.live.takes import TARGET, written

STEADY = Voice(syllables="a", fade_db=0)


def held(db, onset=2.5):
    samples = sing([[onset, onset + 2.5, 57]], STEADY)
    return samples * 10 ** (db / 20) / samples[round((onset + 0.2) * 16000) :][:32000].std()


def checked(tmp_path, *tracks, **options):
    return check_room(Replay(written(tmp_path / "room.wav", np.clip(mixed(*tracks), -1, 1)), fast=True), **options)


@pytest.mark.parametrize(
    ("snr", "onset", "passed"), [(30, 2.5, True), (16, 2.5, True), (12, 2.5, False), (30, 0.3, True)]
)
def test_the_signal_to_noise_ratio_is_right_even_if_the_singer_starts_early(tmp_path, snr, onset, passed):
    room = checked(tmp_path, held(-20, onset), noise(5.5, 16000, -20 - snr))
    assert (room.voice_db, room.noise_db, room.snr_db) == pytest.approx((-20, -20 - snr, snr), abs=1)
    assert (room.passed, room.problems) == (passed, () if passed else ("noisy",))


def test_the_pass_mark_is_a_setting(tmp_path):
    assert not checked(tmp_path, held(-20), noise(5.5, 16000, -40), min_snr=25).passed


def test_mains_hum_is_noise_and_not_a_note(tmp_path):
    hum = 0.02 * np.sin(2 * np.pi * 120 * np.arange(88000) / 16000)
    assert checked(tmp_path, hum).problems == ("no_note",)
    assert checked(tmp_path, hum, held(-27)).snr_db == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("voice_db", "noise_db", "problems", "passed"),
    [(0, -60, ("clipping",), False), (-55, -85, ("too_quiet",), True), (-300, -50, ("no_note",), False)],
)
def test_each_problem_is_named(tmp_path, voice_db, noise_db, problems, passed):
    room = checked(tmp_path, held(voice_db), noise(5.5, 16000, noise_db))
    assert (room.problems, room.passed) == (problems, passed)


def test_a_dead_microphone_fails_the_command(tmp_path):
    done = CliRunner().invoke(app, ["check", "--input", str(written(tmp_path / "0.wav", np.zeros(9000))), "--fast"])
    assert done.exit_code == 1
    assert "No signal: check the microphone's permission" in done.stdout


def test_the_check_ends_by_itself_on_a_microphone(fake_driver):
    audio = mixed(held(-20), noise(6, 16000, -50))
    fake_driver(np.column_stack([0 * audio, audio]))
    events = []
    assert check_room(Microphone(), on_event=events.append).snr_db == pytest.approx(30, abs=1)
    assert [event.phase for event in events if event.kind == "phase"] == ["quiet", "sing", "done"]
    assert events[-1].heard < 14


def test_the_range_is_where_the_singer_settles(fake_driver):
    fake_driver(sing([[0.3, 0.7, 52], [0.7, 1.0, 48], [1.0, 2.4, 45], [3.6, 4.0, 60], [4.0, 5.2, 64]], STEADY))
    done = CliRunner().invoke(app, ["range", "--json"], catch_exceptions=False)
    assert json.loads(done.stdout) == {
        "low": pytest.approx(45, abs=0.2),
        "high": pytest.approx(64, abs=0.2),
        "range": "A2-E4",
    }
    assert "highest" in done.stderr


@pytest.mark.parametrize(
    ("notes", "code"),
    [([], "no_signal"), ([[0.3, 1.5, 50]], "no_note"), ([[0.3, 1.5, 50], [2.8, 4, 51]], "too_narrow")],
)
def test_a_range_that_was_not_sung_is_not_made_up(tmp_path, notes, code):
    with pytest.raises(RangeError) as raised:
        find_range(Replay(written(tmp_path / "range.wav", sing(notes, STEADY)), fast=True))
    assert raised.value.code == code


@pytest.mark.parametrize("text", ["Bb2-F#4", "bb2 f#4", " F#4 to Bb2", "A#2,Gb4"])
def test_a_range_as_people_type_it(text):
    assert parse_range(text) == VocalRange(46, 66)


@pytest.mark.parametrize("low", [36, 45.4, 60, 70])
def test_a_melody_is_moved_into_any_range_that_can_hold_it(low):
    moved = TARGET[:, 2] + transposition_into(TARGET, VocalRange(low, low + 8))
    assert low <= moved.min() and moved.max() <= low + 8
