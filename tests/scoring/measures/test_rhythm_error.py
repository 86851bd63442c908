"""Rhythm error, worked out by hand."""

from sungrecall import score
from tests.scoring.melodies import TUNE, sung


def test_rhythm_error():
    recall = sung(TUNE, 1, 1.3)
    recall[5, 0] += 0.11
    assert score(TUNE, recall).rhythm_error == 2 * 110 / 11
