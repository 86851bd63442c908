"""Vibrato, on pitch curves whose swing is known."""

import numpy as np
import pytest

from tests.scoring.melodies import TIME, held


@pytest.mark.parametrize(("rate", "extent"), [(4, 30), (5.5, 60), (6, 100), (7.5, 20)])
def test_vibrato_and_drift_are_told_from_unsteadiness(rate, extent):
    result = held(extent * np.sin(2 * np.pi * rate * TIME) - 20 * TIME)
    assert result.vibrato_rate == pytest.approx(rate, abs=0.05)
    assert result.vibrato_extent == pytest.approx(extent, rel=0.07)
    assert result.long_note_drift == pytest.approx(-20, abs=1)
    assert (result.long_note_steadiness < 2, result.long_note_settle_time) == (True, 0)


def test_slow_wandering_is_unsteadiness_and_noise_is_not_vibrato():
    result = held(30 * np.cos(2 * np.pi * TIME) + np.random.default_rng(0).normal(0, 8, len(TIME)))
    assert result.long_note_steadiness == pytest.approx(30 / np.sqrt(2), abs=2)
    assert result.vibrato_rate is None
