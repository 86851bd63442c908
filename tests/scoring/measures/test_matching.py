"""The ±50 ms rules, where the reference files don't reach."""

import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.notes import midi_to_hz
from sungrecall import match_notes, score
from tests.scoring.melodies import TUNE, line, sung


@given(st.integers(0, 10_000))
def test_one_to_one_equals_mir_eval_on_crowded_notes(seed):
    random = np.random.default_rng(seed)
    target, recall = (
        np.column_stack([onsets, onsets + random.uniform(0.1, 0.3, 30), random.uniform(60, 61.5, 30)])
        for onsets in random.uniform(0, 0.6, (2, 30))
    )
    theirs = mir_eval.transcription.evaluate(
        target[:, :2], midi_to_hz(target[:, 2]), recall[:, :2], midi_to_hz(recall[:, 2])
    )
    ours = match_notes(target, recall)
    assert (ours.onset_f, ours.offset_f) == pytest.approx((theirs["F-measure_no_offset"], theirs["F-measure"]))


def test_first_match_can_exceed_1():
    found = match_notes([[0, 1, 60], [0.04, 1, 60]], [[0.02, 1, 60]], "first-match")
    assert (found.onset_precision, found.onset_recall, found.onset_accuracy) == (2, 1, 2)


def test_score_rounds_pitch_for_first_match_and_match_notes_does_not():
    assert score(TUNE, sung(TUNE, shift=0.3), matching="first-match").onset_f == 1
    assert match_notes(TUNE, sung(TUNE, shift=0.3), "first-match").onset_f == 0


@pytest.mark.parametrize(("shift", "expected"), [(0.5, 1), (-0.5, 1), (0.51, 0)])
def test_50_cents_is_inclusive(shift, expected):
    assert match_notes(TUNE, sung(TUNE, shift=shift)).onset_f == expected


def test_tolerances_are_settings():
    assert match_notes(TUNE, sung(TUNE, 0.08)).onset_f == 0
    found = match_notes(TUNE, sung(TUNE, 0.08, shift=0.7), onset_tolerance=0.1, pitch_tolerance=80)
    assert (found.onset_f, found.offset_f) == (1, 0.5)  # only the notes of 0.5 s or more allow 80 ms at the offset


def test_matching_takes_a_long_piece():
    target = line(np.arange(100_000) % 30 + 50, 0.1)
    assert match_notes(target, target[::2]).onset_recall == 0.5
