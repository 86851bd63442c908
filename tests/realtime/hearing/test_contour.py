import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from realtime.hearing.contour import mended


def test_a_doubtful_slip_is_mended_and_a_confident_leap_is_kept():
    pitch, confidence = np.full(40, 57.0), np.ones(40)
    pitch[10:12], confidence[10:12] = 45, 0.5
    pitch[25:27] = 69
    assert mended(pitch, confidence).tolist() == [57] * 25 + [69] * 2 + [57] * 13


@given(st.lists(st.tuples(st.floats(34, 98), st.floats(0.01, 1)), min_size=1, max_size=60))
def test_mending_invents_no_pitch(frames):
    pitch, confidence = np.array(frames).T
    assert set(mended(pitch, confidence)) <= set(pitch)
