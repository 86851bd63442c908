import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sungrecall import score
from tests.scoring.melodies import TUNE, line, melodies, sung, with_wrong, without


@given(melodies(), melodies(), st.floats(0, 60), st.integers(-2, 2))
@example(line([55, 56, 55], [0.5, 0.375, 0.125]), line([59, 56, 55], [0.25, 0.375, 0.375]), 0.001, 0)
@example(line([74, 61], 0.25), line([58], 0.375), 41.47011891770667, -2)  # a missed note's middle on an offset
def test_start_and_octave_change_nothing_in_any_take(target, recall, start, octave):
    assert score(target, sung(recall, start, 1, 12 * octave)).overall == pytest.approx(score(target, recall).overall)


@given(melodies(), st.floats(0, 60), st.floats(0.7, 1.4), st.sampled_from([1, 0.9, 0.4]))
@example(line([55, 55, 57, 57, 56, 57, 56, 55, 57, 55, 56], np.array([1, 1, 2, 3, 2, 4, 1, 4, 1, 4, 3]) / 8), 0, 1, 0.4)
def test_tempo_changes_nothing_in_a_perfect_take(target, start, tempo, legato):
    target[:, 1] = target[:, 0] + legato * (target[:, 1] - target[:, 0])
    best = score(TUNE, TUNE).overall
    assert score(target, sung(target, start, tempo)).overall == pytest.approx(best, abs=1e-9)
    assert best > 0.98


@given(melodies(2), st.integers(0, 99), st.sampled_from([-5, -1, 0.6, 1, 2, 7]))
def test_any_mistake_lowers_a_perfect_take(target, place, semitones):
    index, best = place % len(target), score(target, target).overall
    added = np.insert(sung(target, tempo=4), index + 1, [*(4 * target[index, 1] - [0.25, 0]), 40], axis=0)
    added[index, 1] -= 0.25
    for recall in (with_wrong(target, index, semitones), without(target, index), added):
        assert score(target, recall).overall < best


@pytest.mark.parametrize(
    ("part", "recall"),
    [
        ("pitch", TUNE + np.outer([0, 1, 0, -2, 0, 0, 2, 0, -1, 0, 2, 0], [0, 0, 1])),
        ("rhythm", line(TUNE[:, 2], [0.25, 0.75, 0.75, 0.25, 0.25, 0.75, 0.5, 0.25, 0.75, 0.75, 0.25, 0.5])),
        ("completeness", TUNE[:6]),
    ],
)
def test_a_failed_take_names_the_part_that_failed(part, recall):
    result = score(TUNE, recall)
    parts = {name: result.scores[f"{name}_score"] for name in ("pitch", "rhythm", "completeness")}
    assert (result.passed, min(parts, key=parts.get)) == (False, part)
    assert result.overall == pytest.approx(np.prod(list(parts.values())))


def test_a_false_start_costs_little():
    assert 0.9 < score(TUNE, np.vstack([TUNE[:5], sung(TUNE, 4)])).overall < score(TUNE, TUNE).overall


@pytest.mark.parametrize(
    ("start", "shift", "passed"), [(0.04, -12.2, True), (0.3, 0, False), (2.3, 0, False), (0, 1, False)]
)
def test_a_sing_along_must_keep_the_targets_clock_and_key(start, shift, passed):
    assert score(TUNE, sung(TUNE, start, shift=shift), mode="along", latency=0).passed == passed


def test_a_profile_sets_the_threshold():
    recall = with_wrong(TUNE, 4, 2)
    overall = score(TUNE, recall).overall
    assert [score(TUNE, recall, pass_threshold=overall + step).passed for step in (0, 1e-6)] == [True, False]


@pytest.mark.parametrize(
    ("notes", "seconds", "far"), [(12, 0.35, False), (8, 0.5, False), (5, 0.8, True), (40, 0.12, True), (12, 1, True)]
)
def test_a_target_unlike_the_calibration_is_flagged(notes, seconds, far):
    target = line(60 + np.arange(notes) % 7, seconds)
    assert ("outside_calibration" in score(target, target).flags) == far
