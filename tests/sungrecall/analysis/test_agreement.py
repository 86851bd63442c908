import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sungrecall.analysis.agreement import absolute_agreement, consistency

# Table 2 of Shrout & Fleiss (1979), with its ICCs of .29, .62 and .71. The intervals are those of R's psych::ICC.
SIX_BY_FOUR = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)


def test_the_published_example():
    single = absolute_agreement(SIX_BY_FOUR)
    assert single == pytest.approx((0.29, 0.019, 0.76), abs=0.005)
    assert single.of_the_mean(4) == pytest.approx((0.62, 0.071, 0.93), abs=0.005)
    assert consistency(SIX_BY_FOUR) == pytest.approx((0.71, 0.34, 0.95), abs=0.005)


def test_a_strict_rater_is_consistent_and_does_not_agree():
    ratings = np.arange(6.0)[:, None] + [0, 3]
    assert consistency(ratings) == (1, 1, 1) and absolute_agreement(ratings).estimate < 0.5


@given(arrays(float, st.tuples(st.integers(5, 9), st.integers(2, 4)), elements=st.sampled_from([1, 2, 3])))
def test_any_ratings_give_an_estimate_within_its_interval_or_none(ratings):
    for icc in filter(None, (absolute_agreement(ratings), consistency(ratings))):
        assert -1 <= icc.low <= icc.estimate + 1e-9 <= icc.high + 2e-9 <= 1 + 3e-9
