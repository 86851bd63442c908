"""Tuning and key."""

import numpy as np
import pytest

from scoring.tonality import Key, find_key, shifted_keys, tuning_offset


@pytest.mark.parametrize(("pitches", "offset"), [([60.45, 62.55], 0.5), ([59.9, 62.1], 0), ([60.7, 64.7], -0.3)])
def test_tuning_is_a_circular_mean(pitches, offset):
    assert tuning_offset(np.array(pitches)) == pytest.approx(offset)


def test_key_ties_go_to_the_lowest_tonic():
    assert find_key(np.arange(12)) == Key(0, minor=False)
    augmented = np.array([60, 64, 68])
    assert shifted_keys(augmented, range(12)) == [find_key(augmented + shift) for shift in range(12)]
