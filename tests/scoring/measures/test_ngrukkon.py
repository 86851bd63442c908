"""ngrukkon on melodies too short for the reference files."""

import pytest

from sungrecall import score
from tests.scoring.melodies import line


@pytest.mark.parametrize(
    ("target", "recall", "expected"),
    [
        ([60], [67], 1),
        ([60], [60, 62], 0),
        ([60, 62], [60, 62, 64], 1 - 1 / 3),  # single intervals: {2} against {2, 2}
        ([60, 62, 64], [60, 62, 64, 65, 67], 1 - 2 / 4),  # pairs: one shared, two not
    ],
)
def test_short_melodies_use_shorter_runs(target, recall, expected):
    assert score(line(target), line(recall)).ngrukkon == expected
