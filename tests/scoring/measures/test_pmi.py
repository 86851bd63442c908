"""PMI, where the reference files don't reach."""

import pytest

from sungrecall import score
from tests.scoring.melodies import line


@pytest.mark.parametrize(("profile", "expected"), [("standard", 2 / 3), ("musicassessr", 0)])
def test_pmi_of_one_pitch(profile, expected):
    assert score(line([60] * 4), line([60] * 2), profile).pmi == expected
