import random
from statistics import geometric_mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from sungrecall.study.blocks.base.threshold import LARGEST, SMALLEST, follow, threshold
from sungrecall.study.export.folder import export_folder
from tests.speaker import silences, stretches
from tests.studies import table


def cents_between(sound):
    """From the second tone's zero crossings and the first's."""

    def hz(start, end):
        tone = sound.samples[round((start + 0.05) * sound.rate) : round((end - 0.05) * sound.rate)]
        rising = np.flatnonzero((tone[:-1] < 0) & (tone[1:] >= 0))
        return sound.rate * (len(rising) - 1) / (rising[-1] - rising[0])

    first, second = (hz(*each) for each in stretches(sound.samples, sound.rate))
    return 1200 * np.log2(second / first)


def test_a_listener_who_hears_down_to_40_cents(lab, tmp_path):
    kiosk = lab('[[blocks]]\ntype = "discrimination"\nreversals = 4\nshow_correct = true')
    person, played = kiosk.arrive("p"), []
    person.answer("higher")  # before it has been played
    while (step := person.step())["type"] != "goodbye":
        assert not {"higher", "lower"} & {str(value) for value in step.values()}
        assert step["last_was_right"] == (played[-1] > 40 if played else None)
        assert person.sing()["played"]
        played.append(abs(cents := cents_between(kiosk.singer.played[-1])))
        person.answer("higher" if (cents > 0) == (played[-1] > 40) else "lower")

    # Two right answers halve it until it has turned twice. From then on the step is the root of two.
    expected = [200, 200, 100, 100, 50, 50, 25, 50, 50, 35.36, 50, 50]
    assert played == pytest.approx(expected, abs=0.5)
    assert silences(stretches(kiosk.singer.played[0].samples, 24000)) == pytest.approx([0.5], abs=0.02)
    export_folder(kiosk.folder, tmp_path / "out")
    rows = table(tmp_path / "out/discrimination.csv")
    assert [float(row["cents"]) for row in rows] == expected
    assert [int(row["trial"]) for row in rows if row["reversal"] == "true"] == [7, 9, 10, 12]
    [found] = table(tmp_path / "out/thresholds.csv")
    assert (found["threshold_cents"], found["threshold_kind"], found["trials"]) == ("42.04", "estimate", "12")


def run(chance_of_right, seed):
    chance, outcomes = random.Random(seed), []
    while len((track := follow(200, 2, 2, outcomes)).reversals) < 10 and len(outcomes) < 60:
        outcomes.append(chance.random() < chance_of_right(track.levels[-1]))
    return threshold(track)


@pytest.mark.parametrize("true_threshold", [8, 30, 120])
def test_it_finds_the_difference_that_is_heard_71_times_in_100(true_threshold):
    found = [run(lambda cents: norm.cdf(norm.ppf(0.5**0.5) * cents / true_threshold), seed) for seed in range(40)]
    assert geometric_mean(each.cents for each in found) == pytest.approx(true_threshold, rel=0.15)


def test_someone_who_is_always_right_or_always_wrong_gets_only_a_bound():
    assert [run(lambda _, p=p: p, 0).kind for p in (1, 0)] == ["at_most", "at_least"]


@given(st.lists(st.booleans(), max_size=80), st.integers(2, 4))
def test_the_track_stays_in_bounds_and_gets_harder_only_after_right_answers(outcomes, down):
    levels = follow(200, 2, down, outcomes).levels
    assert SMALLEST <= min(levels) <= max(levels) <= LARGEST
    for index, change in enumerate(np.diff(levels)):
        assert change == 0 or (all(outcomes[index + 1 - down : index + 1]) if change < 0 else not outcomes[index])
