"""Small files that were once misread, refused or slow."""

from pathlib import Path

import numpy as np
import pytest

from scoring.errors import InputError
from sungrecall.formats.targets import read_target

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("name", "pitches", "onsets", "end"),
    [
        ("nrpn-after-rpn.mid", [60.25, 62.25], [0, 0.5], 1),
        ("bend-other-track.mid", [61, 63], [0, 0.5], 1),
        ("reset-controllers.mid", [61, 62], [0, 0.5], 1),
        ("coarse-tuning.mid", [62, 64], [0, 0.5], 1),
        ("smpte-2997.mid", [60], [0], 100.1),
        ("alien-chunk.mid", [60, 62], [0, 0.5], 1),
        ("begintext.abc", [60, 62, 64, 65], [0, 0.5, 1, 1.5], 2),
        ("propagate-not.abc", [66, 65, 67], [0, 0.5, 1], 2),
        ("invisible-bar-repeat.abc", [60, 62, 60, 62], [0, 1, 2, 3], 4),
        ("meter-change-c.abc", [60, 62], [0, 3.5], 5.5),
        ("file-header.abc", [60, 62, 64, 65], [0, 0.5, 1, 1.5], 2),
        ("key-hp.abc", [69, 73, 78, 79], [0, 0.5, 1, 1.5], 2),
        ("dc-text.abc", [60, 62, 64, 65, 60, 62], [0, 1, 2, 3, 4, 5], 6),
        ("dc-words.musicxml", [60, 62, 60, 62], [0, 1, 2, 3], 4),
        ("metronome-long.musicxml", [60, 62], [0, 0.75], 1.5),
    ],
)
def test_a_case_is_read(name, pitches, onsets, end):
    notes = read_target(CASES / name)
    assert notes[:, 2].tolist() == pitches
    np.testing.assert_allclose([*notes[:, 0], notes[-1, 1]], [*onsets, end])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tied_repeat.musicxml", "limit of 400,000 notes and bars once its repeats are played"),
        ("many.mxl", "limit of 200,000 notes, rests and bars"),
        ("escape_title.abc", "1: a.*RED; 2: b"),
    ],
)
def test_a_case_is_refused(name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}") as refusal:
        read_target(CASES / name)
    assert str(refusal.value).isprintable()
