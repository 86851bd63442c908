import numpy as np
import pytest
from scipy.io import savemat

from scoring.errors import InputError
from sungrecall.trial.hear import hear
from sungrecall.trial.trial import Trial
from tests.sungrecall.formats.tabular.test_praat import grid, tier

ONLY_FOR_A_TARGET = "That works for a target only"
NOTES = np.array([[0, 1, 60], [1, 2, 62.0]])
WITH_TWO_MELODIES = {
    "take.abc": lambda path: path.write_text("X:1\nT:One\nK:C\nCDE\n\nX:2\nT:Two\nK:C\nEDC\n"),
    "take.TextGrid": lambda path: path.write_text(grid(tier("soprano", "C5", "D5"), tier("alto", "A3", "A4"))),
    "take.mat": lambda path: savemat(path, {"first": NOTES, "second": NOTES}),
}


@pytest.mark.parametrize("name", WITH_TWO_MELODIES)
def test_a_recall_with_two_melodies_is_told_that_track_is_for_targets(tmp_path, name):
    WITH_TWO_MELODIES[name](tmp_path / name)
    with pytest.raises(InputError, match=f"--track.*{ONLY_FOR_A_TARGET}"):
        hear(Trial(), tmp_path / name)


def test_a_file_s_name_does_not_change_the_advice(tmp_path):
    path = tmp_path / "p01--track.csv"
    path.write_text("onset,offset,pitch\n0,1,60\n1,2,loud\n")
    with pytest.raises(InputError, match="line 3") as refusal:
        hear(Trial(), path)
    assert ONLY_FOR_A_TARGET not in str(refusal.value)
