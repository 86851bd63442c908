"""Contour accuracy, worked out by hand."""

from sungrecall import score
from tests.scoring.melodies import TUNE, with_wrong


def test_contour_accuracy():
    assert score(TUNE, with_wrong(TUNE, 1, -3)).contour_accuracy == 10 / 11
