"""The singing measures and those of a long note, worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.notes import Contour, midi_to_hz
from sungrecall import Transcription, score, summarise_singer
from sungrecall.fields import FIELDS
from tests.scoring.melodies import TUNE, line, melodies, sung, with_wrong, without

TIME = np.arange(0, 3, 0.016)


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


def test_contour_accuracy():
    assert score(TUNE, with_wrong(TUNE, 1, -3)).contour_accuracy == 10 / 11


def test_rhythm_error():
    recall = sung(TUNE, 1, 1.3)
    recall[5, 0] += 0.11
    assert score(TUNE, recall).rhythm_error == 2 * 110 / 11


def test_precision_across_takes():
    target = line([60, 62, 64])
    takes = [score(target, sung(target, shift=shift)) for shift in (-0.3, 0, 0.3)]
    assert takes[0].note_precision is None
    singer = summarise_singer([*takes, score(target, [])])
    assert (singer["note_bias"], singer["note_precision"], singer["interval_precision"]) == (0, 30, 0)


def held(cents, notes=None):
    contour = Contour(TIME + 0.5, midi_to_hz(57 + cents / 100))
    notes = [[0.5, 3.5, 57 + np.median(cents) / 100]] if notes is None else notes
    return score([[0, 3, 69]], Transcription(np.array(notes), contour=contour), mode="long_note")


def test_a_perfect_long_note():
    result = held(0 * TIME)
    assert (result.long_note_error, result.long_note_steadiness, result.long_note_drift) == (0, 0, 0)
    assert (result.long_note_settle_time, result.vibrato_rate, result.vibrato_extent) == (0, None, 0)
    assert result.long_note_duration == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(("rate", "extent"), [(4, 30), (5.5, 60), (6, 100), (7.5, 20)])
def test_vibrato_and_drift_are_told_from_unsteadiness(rate, extent):
    result = held(extent * np.sin(2 * np.pi * rate * TIME) - 20 * TIME)
    assert result.vibrato_rate == pytest.approx(rate, abs=0.05)
    assert result.vibrato_extent == pytest.approx(extent, rel=0.07)
    assert result.long_note_drift == pytest.approx(-20, abs=1)
    assert (result.long_note_steadiness < 2, result.long_note_settle_time) == (True, 0)


def test_slow_wandering_is_unsteadiness_and_noise_is_not_vibrato():
    result = held(30 * np.cos(2 * np.pi * TIME) + np.random.default_rng(0).normal(0, 8, len(TIME)))
    assert result.long_note_steadiness == pytest.approx(30 / np.sqrt(2), abs=2)
    assert result.vibrato_rate is None


@pytest.mark.parametrize("notes", [None, [[0.5, 0.8, 55.7], [0.8, 3.5, 57]]])
def test_time_to_settle_counts_a_scoop_even_if_it_was_heard_as_a_note(notes):
    result = held(np.minimum(0, -200 + 400 * TIME), notes)
    assert result.long_note_settle_time == pytest.approx(150 / 400, abs=0.02)


def test_without_a_contour_only_the_error_is_known():
    result = score([[0, 3, 69]], [[0, 3, 68.65]])
    assert (result.long_note_error, result.long_note_steadiness, result.vibrato_extent) == (-35, None, None)
