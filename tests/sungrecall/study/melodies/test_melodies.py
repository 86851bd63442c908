import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sungrecall.study.blocks.base.staircase import MemorySpan, estimate_span, lengths_given
from sungrecall.study.melodies.generated import SCALES, Generate, generate_melodies


@given(st.integers(), st.integers(2, 40), st.integers(3, 12), st.sampled_from(list(SCALES)))
def test_a_made_melody_keeps_to_its_recipe(seed, length, leap, scale):
    for melody in generate_melodies(Generate(seed=seed, length=length, largest_leap=leap, scale=scale), 2):
        onset, offset, pitch = melody.notes.T
        assert len(pitch) == length
        assert np.abs(np.diff(pitch)).max() <= leap
        assert set(pitch % 12) <= set(SCALES[scale])
        assert np.ptp(pitch) <= 12
        assert (onset < offset).all() and (offset[:-1] < onset[1:]).all()


def test_a_seed_gives_the_same_melodies_in_every_release():
    few = generate_melodies(Generate(seed=7, length=6), 2)
    more = generate_melodies(Generate(seed=7, length=[5, 6]), 3)
    assert [melody.notes.tolist() for melody in few] == [melody.notes.tolist() for melody in more[3:5]]
    assert few[0].notes[:, 2].tolist() == [69, 72, 69, 67, 72, 71]
    assert few[0].notes[:, 0].tolist() == [0.0, 0.5, 1.0, 1.75, 2.25, 3.25]


def test_the_length_follows_success_and_stops_at_the_ends():
    assert lengths_given([2, 4, 5], 4, [True, True, False, None, False, False]) == [4, 5, 5, 4, 4, 2, 2]


@pytest.mark.parametrize(
    ("outcomes", "span"),
    [
        ([True, True, False, True, False], MemorySpan(4.5, "estimate")),  # lengths 3 4 | 5 4 5, and 4 next
        ([True, None, True], MemorySpan(4, "at_least")),
        ([False, False, False], MemorySpan(2, "at_most")),
        ([False, True, False, False, False, False], MemorySpan(2.17, "at_most")),
        ([None], None),
    ],
)
def test_span(outcomes, span):
    assert estimate_span([2, 3, 4, 5, 6], 3, outcomes) == span


@pytest.mark.parametrize("true_span", [4.5, 7, 10])
def test_the_span_of_simulated_singers_is_recovered(true_span):
    chance, ladder, found = random.Random(1), range(2, 17), []
    for _ in range(200):
        outcomes = []
        for _ in range(20):
            length = lengths_given(ladder, 3, outcomes)[-1]
            outcomes.append(chance.random() < 1 / (1 + np.exp(1.5 * (length - true_span))))
        found.append(estimate_span(ladder, 3, outcomes).notes)
    assert np.mean(found) == pytest.approx(true_span, abs=0.25)
    assert np.std(found) < 0.6
