import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.audio.clock import SampleClock

RATE, BLOCK = 48000, 960


def losses(arrivals):
    clock = SampleClock(RATE)
    return [frame / RATE for arrival in arrivals if (frame := clock.count(BLOCK, arrival)) is not None]


def busy_computer(seed, seconds=30, drift=0.0, burst=1):
    """Blocks that come in bursts, with jitter, and held up now and then for as long as three seconds."""
    rng = np.random.default_rng(seed)
    due = np.ceil(np.arange(1, seconds * RATE // BLOCK) / burst) * burst * BLOCK / RATE * (1 + drift)
    arrivals = due + rng.exponential(0.008, len(due))
    arrivals[rng.integers(0, len(due) - 400, 3)] += rng.uniform(0, 3, 3)
    return np.maximum.accumulate(arrivals)


@given(st.integers(0, 1000), st.floats(-0.001, 0.001), st.sampled_from([1, 5]))
def test_late_blocks_and_a_drifting_card_are_no_loss(seed, drift, burst):
    assert losses(busy_computer(seed, drift=drift, burst=burst)) == []


@given(st.integers(0, 1000), st.floats(0.045, 2), st.integers(300, 1300))
def test_a_loss_is_found_on_a_busy_computer(seed, lost, at):
    arrivals = busy_computer(seed)
    arrivals[at:] += lost
    assert losses(arrivals)


def test_a_loss_is_placed_even_late_in_a_long_take():
    arrivals = np.arange(1, 30000) * BLOCK / RATE
    arrivals[29000:] += 0.03
    assert losses(arrivals) == [pytest.approx(29001 * BLOCK / RATE)]


@pytest.mark.parametrize("lost", [0.005, 0.6])
def test_losses_that_keep_coming_are_found(lost):
    count = np.arange(1, 1000)
    assert losses(count * BLOCK / RATE + lost * (count // 25))
