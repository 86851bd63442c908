import numpy as np
import pytest

from scoring.errors import InputError
from sungrecall.formats.inline import builtin_melodies
from sungrecall.formats.targets import read_target


@pytest.mark.parametrize(
    "text", ["C4 D#4:0.5 r Bb3:2", "c4, E♭4:1/2, R, a#3:2", "60 63:0,5 | - 58:2", "bpm=60 C4:.5 D#4:1/4 r:1/2 Bb3"]
)
def test_typed_notes(text):
    assert read_target(text).tolist() == [[0, 0.5, 60], [0.5, 0.75, 63], [1.25, 2.25, 58]]


def test_a_typed_melody_may_be_longer_than_a_file_name():
    assert len(read_target("C4 D4:1/2 " * 300)) == 600


def test_the_vignette_s_melodies_are_built_in():
    scale, lick = read_target("five-note"), read_target("Lick")
    assert scale.tolist() == [[0, 0.25, 60], [0.25, 0.5, 62], [0.5, 0.75, 64], [0.75, 1, 65], [1, 1.5, 67]]
    assert lick[:, 2].tolist() == [67, 69, 70, 72, 69, 65, 67]
    assert lick[:, 1].tolist() == [0.25, 0.5, 0.75, 1, 1.5, 2, 3]


@pytest.mark.parametrize("name", builtin_melodies())
def test_built_in_melodies_can_be_sung(name):
    notes = read_target(name)
    assert len(notes) >= 5 and np.ptp(notes[:, 2]) <= 12


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("twinkel", "built-in melody. These are five-note, lick"),
        ("melody.csv", "melody.csv does not exist"),
        ("songs/melody", "does not exist"),
        ("C4 H4", "'H4' is not a note"),
        ("C D E", "'C' is not a note"),
        ("1 2 3", "'1' is not a note"),
        ("C4:0", "'C4:0' is not a note"),
        ("C4:1/0", "is not a note"),
        ("C4 440", "note 2: the pitch 440"),
        ("r r", "has no notes"),
        ("", "has no notes"),
        ([[0, 1]], r"not \(n, 3\)"),
        ([[0, 1, 60], [1, float("nan"), 62]], "row 2"),
    ],
)
def test_a_bad_target_gets_its_cause_named(spec, cause):
    with pytest.raises(InputError, match=cause):
        read_target(spec)


def test_singing_is_not_read_as_notes(tmp_path):
    (tmp_path / "take.wav").write_bytes(b"RIFF")
    (tmp_path / "take.csv").write_text("time,hz\n0,220\n0.01,220\n")
    for name in ("take.wav", "take.csv"):
        with pytest.raises(InputError, match="Give its notes"):
            read_target(tmp_path / name)
