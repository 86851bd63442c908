import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from realtime.synth.singer import Voice, perform, sing
from scoring.notes import hz_to_midi
from training.singers import synthetic_singer

MELODY = np.array([[0.4, 0.9, 50], [0.9, 1.4, 57.5], [2.0, 2.6, 69]])


@pytest.mark.needs("swift_f0")
@pytest.mark.parametrize("syllables", ["da", "doo", "a", "hum", "lyrics"])
def test_the_labels_are_what_another_tracker_hears(syllables):
    from swift_f0 import SwiftF0

    sung = perform(MELODY, Voice(syllables))
    heard = SwiftF0(threads=1).detect(sung.audio, 16000)
    np.testing.assert_array_equal(sung.notes[:, [0, 2]], MELODY[:, [0, 2]])
    for onset, offset, pitch in sung.notes:
        inside = (heard.timestamps > onset) & (heard.timestamps < offset)
        assert np.median(hz_to_midi(heard.pitch_hz[inside])) == pytest.approx(pitch, abs=0.15)
    assert np.abs(sung.audio[int(1.45 * 16000) : int(1.53 * 16000)]).max() < 0.001


def test_a_seed_repeats_a_take():
    voice = Voice("lyrics", looseness=1)
    np.testing.assert_array_equal(sing(MELODY, voice, seed=3), sing(MELODY, voice, seed=3))
    assert not np.array_equal(sing(MELODY, voice, seed=3), sing(MELODY, voice, seed=4))


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_any_training_singer_gives_sound_and_ordered_labels(seed):
    sung = synthetic_singer(3, np.random.default_rng(seed))
    assert np.isfinite(sung.audio).all()
    assert (np.diff(sung.notes[:, :2].ravel()) >= -1e-9).all()
    assert all(sung.audio[int(onset * 16000) : int(offset * 16000)].std() > 1e-3 for onset, offset, _ in sung.notes)
