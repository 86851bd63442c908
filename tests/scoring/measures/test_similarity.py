"""The similarity measures together, where the reference files don't reach."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sungrecall import score
from tests.scoring.melodies import line, melodies, sung

SIMILARITY = ("opti3", "ngrukkon", "rhythfuzz", "harmcore", "pmi")


@given(melodies(), melodies(), st.integers(-14, 14), st.floats(-0.45, 0.45))
def test_similarity_ignores_key_and_steady_tuning(target, recall, semitones, tuning):
    plain, moved = score(target, recall).scores, score(target, sung(recall, shift=semitones + tuning)).scores
    assert [moved[name] for name in SIMILARITY] == [plain[name] for name in SIMILARITY]


def test_short_melodies_under_the_r_profiles():
    short = line([60, 62, 64])
    vignette, package = score(short, short, "vignette"), score(short, short, "musicassessr")
    assert (vignette.ngrukkon, vignette.opti3, package.ngrukkon) == (None, None, None)
    assert package.opti3 == pytest.approx(0.417 + 0.24 - 0.146)
