"""`live --input`."""

import threading
import time
from unittest.mock import Mock

import numpy as np
import pytest
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from sungrecall.live.replay import Replay
from sungrecall.live.saving import save_trial
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.saved import saved_beside
from sungrecall.trial.trial import Trial
from tests.sungrecall.formats.recordings.encoding import encode
from tests.sungrecall.live.takes import MELODY, TARGET, lines, note, take, verdicts, voice, written


def live(*arguments):
    return CliRunner().invoke(app, ["live", *map(str, arguments)], catch_exceptions=False)


def test_real_singing_gets_live_verdicts_and_the_result_of_score(shared):
    target, audio = (shared / "data/vocadito" / name for name in ("vocadito_1.notes.csv", "vocadito_1.flac"))
    *events, result = lines(live(target, "--input", audio, "--fast", "--jsonl").stdout)
    assert result == {"event": "result", **sungrecall.score(target, audio).to_dict()}

    notes = [event for event in events if event["event"] == "note"]
    final = [event for event in notes if event["final"]]
    assert [[event[name] for name in ("onset", "offset", "pitch")] for event in final] == [
        [each[name] for name in ("onset", "offset", "pitch")] for each in result["notes"]
    ]
    assert all(event["heard"] <= final[event["index"]]["heard"] for event in notes if event["index"] < len(final))
    agree = [event["verdict"] == each["verdict"] for event, each in zip(final, result["notes"], strict=True)]
    assert np.mean(agree) > 0.8

    latest = {event["index"]: event["verdict"] for event in events if event["event"] in ("note", "verdict")}
    assert [latest[index] for index in range(len(final))] == [each["verdict"] for each in result["notes"]]
    assert {event["index"] for event in events if event["event"] == "missed"} >= set(result["missed"])
    assert np.diff([event["heard"] for event in events]).min() >= 0


def test_a_replay_is_heard_to_its_end_and_with_its_saved_conditions(tmp_path):
    notes = TARGET + np.outer([0, 0, 12, 12], [1, 1, 0]) + np.array([0, 0, 3])
    audio = written(tmp_path / "take.wav", voice(notes))
    save_trial(audio, Trial(mode="along", transpose=3, latency=0.1, lead_in=0.2, flags=("dropout",)))
    result, _ = take(Replay(audio, fast=True))
    assert len(result.notes) == 4
    assert verdicts(result)[:2] == ["hit", "hit"]
    assert result.to_dict() == sungrecall.score(MELODY, audio).to_dict()


@pytest.mark.parametrize(("option", "transpose"), [([], 3), (["--transpose", 0], 0), (["--range", "C4-G4"], 0)])
def test_a_transposition_of_zero_overrules_the_saved_one(tmp_path, option, transpose):
    audio = written(tmp_path / "take.wav", voice())
    save_trial(audio, Trial(transpose=3))
    result = lines(live(MELODY, "--input", audio, "--fast", "--jsonl", *option).stdout)[-1]
    assert result["provenance"]["conditions"]["transpose"] == transpose


@pytest.mark.parametrize(
    ("container", "codec", "alter", "flag"),
    [
        ("adts", "aac", list, "encoder_delay_unknown"),
        ("webm", "libopus", lambda packets: packets[:22] + packets[27:], "dropout"),
    ],
)
def test_a_replay_is_flagged_as_its_file_is(tmp_path, container, codec, alter, flag):
    audio = encode(tmp_path / "take", voice(), 16000, container, codec, alter=alter)
    save_trial(audio, Trial(mode="along", latency=0.3))
    result, _ = take(Replay(audio, fast=True))
    assert flag in result.flags
    assert result.to_dict() == sungrecall.score(MELODY, audio).to_dict()
    take(Replay(audio, fast=True), save=tmp_path / "copy.wav")
    assert sungrecall.score(MELODY, tmp_path / "copy.wav").flags == result.flags


def test_a_replay_keeps_its_natural_pace_and_can_be_stopped(sung):
    stop, began = threading.Event(), time.monotonic()
    result, events = take(Replay(sung), stop=stop, when={note(1): stop.set})
    assert time.monotonic() - began >= events[-1]["heard"]
    assert len(result.notes) == 2
    assert "interrupted" not in result.flags


def test_range_moves_the_target_and_the_result_says_so(tmp_path):
    audio = written(tmp_path / "low.wav", voice(TARGET - np.array([0, 0, 10])))
    result = lines(live(MELODY, "--input", audio, "--fast", "--jsonl", "--range", "a2 - d4").stdout)[-1]
    assert result["provenance"]["conditions"]["transpose"] == -10
    assert result["proportion_correct"] == 1


def test_a_long_note_is_told_how_flat_it_was(tmp_path):
    audio = written(tmp_path / "held.wav", voice(np.array([[0, 2, 56.7]])))
    assert "cents flat" in live("A3", "--long-note", "--input", audio, "--fast").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--long-note"], "one note"),
        (["--along", "--long-note"], "together"),
        (["--range", "low"], "A2-E4"),
        (["--silence", "0"], "greater than 0"),
        (["--time-limit", "nan"], "finite"),
        (["--transpose", "99"], "transpose"),
        (["--latency", "120"], "latency"),
        (["--save", "take.mp3"], "must end in .wav"),
        (["--save", "nowhere/take.wav"], "no folder"),
        (["--device", "USB"], "leave out"),
    ],
)
def test_a_mistake_is_named_before_the_take(sung, arguments, message):
    with pytest.raises(sungrecall.InputError, match=message):
        live(MELODY, "--input", sung, "--fast", *arguments)


@pytest.mark.parametrize("name", ["take.wav", "take.json"])
def test_saving_overwrites_nothing(sung, tmp_path, name):
    (tmp_path / name).write_text('{"precious": 1}')
    with pytest.raises(sungrecall.InputError, match="Choose another name"):
        take(Replay(sung, fast=True), save=tmp_path / "take.wav")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"precious": 1}']


@pytest.mark.parametrize(
    ("where", "failure", "flags"),
    [("listener.Listener.flush", KeyboardInterrupt, ("aborted",)), ("take.judge", sungrecall.InputError, ())],
)
def test_a_saved_take_stays_marked_as_cut_off_until_it_has_been_heard_out(
    sung, tmp_path, monkeypatch, where, failure, flags
):
    monkeypatch.setattr(f"sungrecall.live.{where}", Mock(side_effect=failure))
    with pytest.raises(failure):
        take(Replay(sung, fast=True), save=tmp_path / "take.wav")
    assert tuple(saved_beside(tmp_path / "take.wav")["flags"]) == flags


def test_a_recorded_stimulus_is_levelled_and_never_transposed(sung, tmp_path):
    loud, faint = (read_sound(written(tmp_path / f"{gain}.wav", gain * voice())) for gain in (2, 0.1))
    assert faint.samples.std() == pytest.approx(loud.samples.std(), rel=0.01)
    with pytest.raises(sungrecall.InputError, match="can't be transposed"):
        take(Replay(sung, fast=True), stimulus=tmp_path / "2.wav", transpose=2)
    with pytest.raises(sungrecall.InputError, match="silent"):
        read_sound(written(tmp_path / "silent.wav", np.zeros(1000)))
