"""What holds for all the measures at once."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sungrecall import InputError, match_notes, score
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.profiles import BUILT_IN
from tests.scoring.melodies import TUNE, melodies, wild_notes

SIMILARITY = ("opti3", "ngrukkon", "rhythfuzz", "harmcore", "pmi")
PUBLISHED = [name for name, field in FIELDS.items() if field.group.startswith(("±50", "Accuracy", "Similarity"))]
RATIOS = [name for name in PUBLISHED if FIELDS[name].unit == "0 to 1"]


@given(melodies(), st.lists(st.floats(-0.5, 0.5), min_size=24, max_size=24), st.booleans())
def test_a_melody_against_itself_scores_1(target, detuning, detuned):
    target[:, 2] += np.multiply(detuning[: len(target)], detuned)
    scores = score(target, target).scores
    assert {name: scores[name] for name in RATIOS} == dict.fromkeys(RATIOS, 1)


@pytest.mark.parametrize("profile", BUILT_IN)
@given(wild_notes(1), wild_notes(), st.sampled_from(["recall", "along"]))
def test_every_measure_stays_in_its_range(profile, target, recall, mode):
    for name, value in score(target, recall, profile, mode=mode).scores.items():
        assert value is None or math.isfinite(value), name
        assert value is None or FIELDS[name].unit != "0 to 1" or 0 <= value <= 1, name


@pytest.mark.parametrize("profile", BUILT_IN)
def test_an_empty_recall(profile):
    result = score(TUNE, [], profile)
    null = {"precision", "proportion_correct", *SIMILARITY}
    assert {name: result.scores[name] for name in RATIOS} == {name: None if name in null else 0 for name in RATIOS}
    assert (result.correctness, result.overall, result.passed) == (0, 0, False)
    assert (result.tempo_ratio, result.flags) == (None, ["no_singing"])
    assert (result.misses, result.missed) == (7, list(range(12)))


@pytest.mark.parametrize("function", [score, match_notes])
def test_an_empty_target_is_an_error(function):
    with pytest.raises(InputError, match="no notes"):
        function([], TUNE)
