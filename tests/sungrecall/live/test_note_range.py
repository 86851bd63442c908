"""`live` with `--from-note`, `--to-note` and `--partial`."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from sungrecall.live.plan import plan_take, seconds_to_sing
from sungrecall.live.replay import Replay
from sungrecall.trial.trial import Trial
from tests.sungrecall.live.takes import MELODY, TARGET, lines, take, voice, written

SKIPPED = 60.0
LONG = np.vstack([sungrecall.melody("G3 A3"), TARGET + np.array([SKIPPED, SKIPPED, 0]), [70, 71, 55]])
"""Its notes 3 to 6 are `TARGET`, a minute in."""
RANGE = {"from_note": 3, "to_note": 6}


@dataclass
class Rehearsed:
    """A microphone that hears a recording, whatever is played."""

    sung: Path

    plays_sound = True
    recording = None

    @contextmanager
    def open(self, sound, *, duplex):
        with Replay(self.sung, fast=True).open() as stream:
            stream.live = True
            yield stream


def planned(target, mode, **notes):
    return plan_take(Trial(target=target, mode=mode, **notes))


def live(*arguments):
    return CliRunner().invoke(app, ["live", *map(str, arguments), "--fast"], catch_exceptions=False)


@pytest.mark.parametrize("mode", ["recall", "along"])
def test_the_notes_are_played_as_if_they_were_the_whole_target(mode):
    part, alone = planned(LONG, mode, **RANGE), planned(TARGET, mode)
    np.testing.assert_allclose(part.sound.samples, alone.sound.samples, atol=1e-6)
    assert part.ticks == pytest.approx(alone.ticks)
    assert seconds_to_sing(Trial(target=LONG, **RANGE)) == pytest.approx(seconds_to_sing(Trial(target=TARGET)))


def test_one_note_of_a_melody_can_be_the_long_note():
    assert Trial(target=LONG, mode="long_note", from_note=4, to_note=4).notes_to_sing[:, 2].tolist() == [64]


@pytest.mark.parametrize("mode", ["recall", "along"])
def test_a_saved_take_of_a_range_gets_the_same_result_again(tmp_path, mode):
    wait = planned(TARGET, "along").first_note - 0.3 if mode == "along" else 0
    singer = Rehearsed(written(tmp_path / "sung.wav", voice(TARGET + np.array([wait, wait, 0]))))
    saved = tmp_path / "take.wav"
    result, events = take(singer, target=LONG, mode=mode, latency=0, save=saved, **RANGE)
    assert [(note["target_index"], note["verdict"]) for note in result.target_verdicts] == [
        (index, "hit") for index in range(2, 6)
    ]
    assert not [event for event in events if event["event"] == "missed"]
    assert sungrecall.score(LONG, saved).to_dict() == result.to_dict()
    assert take(Replay(saved, fast=True), target=LONG)[0].to_dict() == result.to_dict()


def test_partial_scores_what_was_sung(sung):
    result = lines(live(f"{MELODY} A4 B4 C5 A4", "--input", sung, "--partial", "--jsonl").stdout)[-1]
    assert (result["correctness"], result["attempted"]) == (1, 0.5)


def test_only_the_notes_to_be_sung_are_moved_into_the_vocal_range(sung):
    printed = live(f"{MELODY} C6", "--input", sung, "--to-note", 4, "--range", "C4-G4", "--jsonl").stdout
    assert lines(printed)[-1]["provenance"]["conditions"]["transpose"] == 0


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ({"from_note": 5}, "no note 5"),
        ({"from_note": 3, "to_note": 2}, "ends before it begins"),
        ({"to_note": 2, "stimulus": "any"}, "can't be cut"),
    ],
)
def test_a_bad_range_is_named_before_anything_is_saved(sung, tmp_path, notes, message):
    with pytest.raises(sungrecall.InputError, match=message):
        stimulus = {"stimulus": sung} if "stimulus" in notes else {}
        take(Replay(sung, fast=True), save=tmp_path / "take.wav", **notes | stimulus)
    assert not list(tmp_path.iterdir())
