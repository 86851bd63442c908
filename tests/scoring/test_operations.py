import numpy as np
import pytest
from hypothesis import given

import sungrecall
from tests.scoring.measures.test_reference_values import rows
from tests.scoring.melodies import line, melodies

EXAMPLES = {
    "reversed": lambda notes: sungrecall.retrograde(notes, keep_rhythm=True),
    "transposed": lambda notes: sungrecall.transpose(notes, 1),
    "retrograde": lambda notes: sungrecall.retrograde(notes, keep_rhythm=True),
    "inversion": sungrecall.inversion,
    "retrograde inversion": lambda notes: sungrecall.retrograde_inversion(notes, keep_rhythm=True),
    "rhythm changed": lambda notes: sungrecall.change_rhythm(notes, [0.5, 0.5, 0.5, 0.5, 0.25, 0.25, 0.5]),
}


@pytest.mark.parametrize("row", rows("examples"), ids=lambda row: row["kind"])
def test_the_operations_make_the_vignettes_examples(row):
    assert EXAMPLES[row["kind"]](row["target"]).tolist() == row["recall"]


def test_a_true_retrograde_reverses_lengths_and_rests():
    assert sungrecall.retrograde([[1, 2, 60], [2.5, 3, 62]]).tolist() == [[1, 1.5, 62], [2, 3, 60]]


@given(melodies())
def test_twice_is_the_original_and_the_original_is_untouched(melody):
    kept = melody.copy()
    for operation in (sungrecall.retrograde, sungrecall.inversion):
        assert np.array_equal(operation(operation(melody)), kept)


@pytest.mark.parametrize("durations", [[1, 1], 0, [1, np.nan, 1]])
def test_a_rhythm_must_fit(durations):
    with pytest.raises(sungrecall.InputError, match="each of the 3 notes"):
        sungrecall.change_rhythm(line([60, 62, 64]), durations)
