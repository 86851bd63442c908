import numpy as np
import pytest

from realtime.hearing.features import ContourFeatures
from realtime.hearing.frames import FRAME_SECONDS
from realtime.hearing.segmenter import LEAD_IN, Segmenter


def test_the_contour_takes_a_notes_octave_once_the_note_is_final():
    voiced = np.pad(np.ones(60), (LEAD_IN + 20, 40))
    pitch = np.full(len(voiced), 69.0)
    seconds = (len(voiced) - LEAD_IN) * FRAME_SECONDS
    segmenter = Segmenter()
    segmenter.push_tracked(np.column_stack([pitch - 12, voiced])[LEAD_IN:])  # a tracker that is an octave low
    segmenter.push_features(ContourFeatures().push(pitch, voiced), pitch, voiced)
    segmenter.close()

    assert segmenter.contour(seconds).hz[50] == pytest.approx(220)
    assert [note.pitch for note in segmenter.settle(seconds)] == [69]
    assert segmenter.contour(seconds).hz[50] == pytest.approx(440)
