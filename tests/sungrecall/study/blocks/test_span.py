"""The shipped battery's memory span, for singers whose span is known."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import sungrecall
from realtime.synth.singer import sing
from sungrecall.study.blocks.base.block import BlockState
from sungrecall.study.file.plan import find_study, read_plan
from tests.sungrecall.server.harness import RATE

BATTERY = read_plan(find_study("battery"))
SPAN = BATTERY.study.blocks_for(None, 1)["span"]


def first_five(notes, chance):
    return notes[:5]


def scrambled(notes, chance):
    pitches = notes[:, 2]
    while np.array_equal(pitches, notes[:, 2]):
        pitches = chance.permutation(pitches)
    return np.column_stack([notes[:, :2], pitches])


def a_semitone_low(notes, chance):
    return sungrecall.transpose(notes, -1)


def span_of(singer, seed, block=SPAN, profile=BATTERY.profile, perform=lambda notes: notes):
    settings, chance = BATTERY.study.settings_for(None, block), np.random.default_rng(seed)
    state = BlockState("span", settings, BATTERY.melodies["span"], seed, {}, {}, {}, None)
    while trial := next((step.trial for step in block.steps(state) if not step.done), None):
        result = sungrecall.score(trial.melody.notes, perform(singer(trial.melody.notes, chance)), profile)
        state = replace(state, successes=state.successes | {(trial.number, 1): block.is_success(result)})
    [(_, (_, notes, kind))] = block.table_rows(state)
    return notes, kind


SINGERS = pytest.mark.parametrize(
    ("singer", "span"),
    [(first_five, (5.5, "estimate")), (scrambled, (2, "at_most")), (a_semitone_low, (16, "at_least"))],
)


@SINGERS
@pytest.mark.parametrize("seed", range(5))
def test_the_span_measures_memory(singer, span, seed):
    assert span_of(singer, seed) == span


@SINGERS
def test_it_does_so_through_audio(singer, span, tmp_path):
    def record(notes):
        soundfile.write(tmp_path / "take.wav", sing(notes + np.array([0.3, 0.3, 0])), RATE)
        return tmp_path / "take.wav"

    assert span_of(singer, 0, perform=record) == span


def test_a_profile_for_partial_recalls_does_not_lengthen_it():
    partial = BATTERY.profile.model_copy(update={"allow_partial": True})
    assert span_of(first_five, 0, profile=partial) == (5.5, "estimate")
