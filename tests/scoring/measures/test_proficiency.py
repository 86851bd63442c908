"""Dalla Bella's measures, worked out by hand."""

import pytest

from sungrecall import score
from tests.scoring.melodies import TUNE, line, sung, with_wrong, without

PHRASE = [60, 64, 62, 67, 65]
TWICE = line([*PHRASE, 72, *PHRASE, 59])


def test_a_copy_in_another_key_and_tempo_has_no_errors():
    result = score(TWICE, sung(TWICE, 2, 1.3, -4.4))
    names = ("interval_errors", "contour_errors", "time_errors", "pitch_stability", "temporal_variability", "mean_ioi")
    assert [result.scores[name] for name in names] == [0, 0, 0, 0, 0, 0.65]


@pytest.mark.parametrize(("semitones", "intervals", "contours"), [(1, 0, 0), (1.1, 2, 0), (3, 2, 1)])
def test_a_wrong_note_spoils_the_intervals_on_both_sides(semitones, intervals, contours):
    result = score(TWICE, with_wrong(TWICE, 2, semitones))
    assert (result.interval_errors, result.contour_errors) == (intervals, contours)
    assert result.pitch_stability == pytest.approx(100 * semitones / 5)


@pytest.mark.parametrize(("seconds", "errors"), [(0.6, 0), (0.65, 1), (0.75, 2)])
def test_a_long_note_is_a_time_error_and_so_may_the_next_be(seconds, errors):
    assert score(TWICE, line(TWICE[:, 2], [0.5] * 4 + [seconds] + [0.5] * 7)).time_errors == errors


def test_a_missed_note_has_no_intervals_and_a_tune_with_no_repeat_no_stability():
    result = score(TUNE, without(TUNE, 4))
    assert (result.interval_errors, result.time_errors, result.pitch_stability) == (0, 0, None)
    assert score("C4", [[0, 1, 60]]).interval_errors is None
