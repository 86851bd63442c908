import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.hearing.pitch import track_pitch
from realtime.hearing.spectra import analyse_whole
from tests.tones import HARMONICS, held, take


def track(audio):
    return track_pitch(*analyse_whole(audio))


@given(st.floats(36, 96), st.sampled_from(list(HARMONICS.values())))
def test_any_pitch_from_c2_to_c7_is_tracked_within_five_cents(pitch, harmonics):
    heard = track(take(held(pitch, 0.5, harmonics=harmonics), before=0.1, after=0))
    assert heard.pitch[12:30] == pytest.approx(pitch, abs=0.05)


def test_a_frame_owes_nothing_to_the_audio_after_its_window():
    audio = take(held(50, 0.4), held(62, 0.4))
    whole, start = track(audio), track(audio[:12000])
    np.testing.assert_allclose(start.confidence, whole.confidence[: len(start.pitch)], atol=1e-3)
    np.testing.assert_allclose(start.pitch[27:], whole.pitch[27 : len(start.pitch)], atol=1e-3)
