import numpy as np
import pytest

from sungrecall import score
from tests.scoring.melodies import TIME, TUNE, held, line, sung, with_extra, with_wrong, without

PARTIAL = "To score only the part that was sung, use --partial."


@pytest.mark.parametrize(
    ("recall", "sentences"),
    [
        (TUNE, []),
        (
            without(with_wrong(TUNE, 4, -1), 7),
            ["Note 5 was a semitone flat, and you left out note 8.", "The phrase to practise is notes 5 to 8."],
        ),
        (
            with_extra(with_wrong(TUNE, 0, 0.65), 3, 3),
            ["Note 1 was 65 cents sharp, and you added a note after note 4."],
        ),
        (TUNE + np.outer(np.arange(12) == 7, [0.15, 0, 0]), ["Note 8 was 150 ms late."]),
        (TUNE[3:8], ["You began at note 4, and you stopped after note 8.", PARTIAL]),
        (
            without(TUNE, 0, 4, 5, 6, 11),
            ["You left out notes 1, 5 to 7 and 12.", "The phrase to practise is notes 5 to 8."],
        ),
        (np.vstack([TUNE[:3], sung(TUNE, 3)]), ["You added 3 notes before starting."]),
        (
            sung(TUNE, 1, 1.25, -11.7),
            ["You sang an octave lower, your tuning was 30 cents sharp, and your tempo was 80% of the target's."],
        ),
    ],
)
def test_what_went_wrong_in_words(recall, sentences):
    assert score(TUNE, recall).summary().splitlines()[1:] == sentences


def test_the_headline():
    assert score(TUNE, TUNE).summary() == "Correctness 1.00: 12 of 12 notes were right. Overall 0.99: passed."
    failed = "Correctness 0.33: 4 of 12 notes were right. Overall 0.00: not passed. The weakest part was completeness."
    assert score(TUNE, TUNE[:4]).summary().splitlines()[0] == failed


def test_silence_and_another_tune_are_not_diagnosed_note_by_note():
    assert score(TUNE, []).summary() == "Correctness 0.00: nothing was sung.\nNo singing was found."
    other = score(TUNE, line([70, 58, 71, 71, 55, 66, 73, 54, 63], [0.9, 0.1, 0.4] * 3)).summary().splitlines()
    assert len(other) == 3
    assert "notes were right" not in other[0]
    assert other[1] == "That sounded like a different tune."
    assert "chance" in other[2]


def test_a_key_that_is_a_fault_is_named_once():
    lines = score(TUNE, sung(TUNE, shift=2), allow_other_key=False).summary().splitlines()
    assert lines[1:] == ["Notes 1 to 12 were off pitch.", "You sang 2 semitones higher."]


def test_a_long_note():
    lines = held(40 * np.sin(2 * np.pi * 6 * TIME) - 30).summary().splitlines()
    assert lines[1] == "Your A3 was 30 cents flat."
    assert lines[3].endswith("cents at 6.0 Hz.")
