"""The accuracy and precision of sung pitch, worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sungrecall import score, summarise_singer
from sungrecall.trial.fields import FIELDS
from tests.scoring.melodies import TUNE, line, melodies, sung, with_wrong, without


@given(melodies(), st.floats(0, 9), st.floats(0.5, 2), st.integers(-1, 1))
def test_a_perfect_copy_has_no_error(target, start, tempo, octave):
    scores = score(target, sung(target, start, tempo, 12 * octave)).scores
    for name, field in FIELDS.items():
        if field.group == "Singing" or name in ("drift", "tuning_offset"):
            assert scores[name] in (None, 1 if field.unit == "0 to 1" else 0), name


def test_a_worked_example():
    # Note errors are +20, -10, +40, +10 and -60 cents; interval errors -30, +50, -30 and -70.
    result = score(line([60, 64, 60, 64, 62]), line([48.2, 51.9, 48.4, 52.1, 49.4]))
    expected = {
        "note_bias": 0,
        "note_error": 28,
        "note_precision": 20 / np.sqrt(2),
        "within_50_cents": 0.8,
        "interval_bias": -20,
        "interval_stretch": (-30 - 50 - 30 + 70) / 4,
        "interval_error": 45,
        "interval_precision": 0,
        "contour_accuracy": 1,
    }
    assert {name: result.scores[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_another_key_shows_in_the_note_errors_but_not_the_relative_ones():
    result = score(TUNE, sung(TUNE, shift=-13.2))
    assert (result.note_bias, result.note_error, result.within_50_cents) == (-120, 120, 0)
    assert (result.relative_note_error, result.relative_within_50_cents, result.interval_error) == (0, 1, 0)


def test_no_interval_spans_a_missed_note():
    result = score(TUNE, without(with_wrong(TUNE, 4, 1), 5))
    assert result.interval_error == pytest.approx(100 / 9, abs=1e-3)


def test_precision_across_takes():
    target = line([60, 62, 64])
    takes = [score(target, sung(target, shift=shift), must_match="key") for shift in (-0.3, 0, 0.3)]
    assert takes[0].note_precision is None
    singer = summarise_singer([*takes, score(target, [])])
    assert (singer["note_bias"], singer["note_precision"], singer["interval_precision"]) == (0, 30, 0)


def test_a_class_of_two_intervals_counts_for_little_in_precision():
    steps = line([60, 62] * 20)
    wobbly = steps + np.outer(np.tile([0, 0.1, 0, -0.1], 10), [0, 0, 1])
    leaps = line([60, 67, 60, 67])
    takes = [score(steps, wobbly), score(leaps, with_wrong(leaps, 3, 2))]
    alone, pooled = (summarise_singer(some)["interval_precision"] for some in (takes[:1], takes))
    assert alone < pooled < 2 * alone  # an even mean of the three classes would be over five times as much
