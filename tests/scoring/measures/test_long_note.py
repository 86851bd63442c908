"""The measures of a long note, worked out by hand."""

import numpy as np
import pytest

from sungrecall import score
from tests.scoring.melodies import TIME, held


def test_a_perfect_long_note():
    result = held(0 * TIME)
    assert (result.long_note_error, result.long_note_steadiness, result.long_note_drift) == (0, 0, 0)
    assert (result.long_note_settle_time, result.vibrato_rate, result.vibrato_extent) == (0, None, 0)
    assert result.long_note_duration == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("notes", [None, [[0.5, 0.8, 55.7], [0.8, 3.5, 57]]])
def test_time_to_settle_counts_a_scoop_even_if_it_was_heard_as_a_note(notes):
    result = held(np.minimum(0, -200 + 400 * TIME), notes)
    assert result.long_note_settle_time == pytest.approx(150 / 400, abs=0.02)


def test_without_a_contour_only_the_error_is_known():
    result = score([[0, 3, 69]], [[0, 3, 68.65]])
    assert (result.long_note_error, result.long_note_steadiness, result.vibrato_extent) == (-35, None, None)
