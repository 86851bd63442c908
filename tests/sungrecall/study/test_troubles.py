"""What a pupil's page says keeps going wrong."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import sungrecall
from sungrecall.live.vocal_range import VocalRange
from sungrecall.study.lessons.troubles import find_troubles

SIXTHS = sungrecall.melody("C4 D4 C4 A4 G4 F4 E4 D4 B4 A4 G4 C5 B4 A4 G4")
RANGE = VocalRange(55, 79)


def sung(target, errors):
    recall = target.copy()
    recall[list(errors), 2] += list(errors.values())
    return target, sungrecall.score(target, recall).to_dict()


def test_a_fault_is_named_only_once_it_keeps_happening():
    flat_sixths = sung(SIXTHS, {3: -1, 8: -1})
    assert find_troubles([flat_sixths, sung(SIXTHS, {})], RANGE) == []
    [trouble] = find_troubles([flat_sixths] * 2, RANGE)
    assert (trouble.kind, trouble.wrong, trouble.tried) == ("rising_sixths", 4, 4)
    assert np.diff(sungrecall.melody(trouble.exercise)[-2:, 2]) == 9


def test_the_top_of_the_range_and_singing_flat():
    scale = sungrecall.melody("C4 D4 E4 F4 G4 A4 B4 C5 B4 A4 G4 F4 E4 D4 C4")
    troubles = find_troubles([sung(scale, {7: -0.8, 8: -0.8})] * 3, None)
    assert [trouble.kind for trouble in troubles] == ["top", "flat"]
    assert sungrecall.melody(troubles[0].exercise)[:, 2].max() == 72


@given(st.dictionaries(st.integers(0, len(SIXTHS) - 1), st.sampled_from([-2, -1, 1]), max_size=4))
def test_every_exercise_is_short_and_within_the_range(errors):
    for trouble in find_troubles([sung(SIXTHS, errors)] * 3, RANGE):
        notes = sungrecall.melody(trouble.exercise)
        assert len(notes) <= 12 and RANGE.low <= notes[:, 2].min() <= notes[:, 2].max() <= RANGE.high
