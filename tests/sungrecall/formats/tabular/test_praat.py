from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from scoring.notes import Contour
from sungrecall.formats.recalls import read_recall
from sungrecall.formats.writers import note_file

CASES = Path(__file__).parent / "cases"
NOTES = [[0, 1, 57], [2, 3, 69]]
POINT_TIER = '"TextTier"\n"marks"\n0\n3\n1\n0.5\n"C4"\n'


def header(kind):
    return f'File type = "ooTextFile"\nObject class = "{kind}"\n\n0\n3\n'


def tier(name, *labels):
    intervals = "".join(f'{start}\n{start + 1}\n"{label}"\n' for start, label in enumerate(labels))
    return f'"IntervalTier"\n"{name}"\n0\n{len(labels)}\n{len(labels)}\n{intervals}'


def grid(*tiers):
    return header("TextGrid") + f"<exists>\n{len(tiers)}\n" + "".join(tiers)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "take.txt").write_bytes(text.encode())
        return read_recall(tmp_path / "take.txt", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        grid(tier("x", "A3", "", "A4")),
        grid(tier("x", "57", "sil", "69")),
        grid(tier("x", "220 Hz", "r", "440hz")),
        grid(tier("x", "A3", "", "A4")).replace("\n", "\r\n").strip(),
        grid(tier("x", "A3", "", "A4")).replace("\n", "\r"),
        grid(tier("words", "la", "", "lä"), POINT_TIER, tier("count", "1", "", "2"), tier("x", "A3", "", "A4")),
        grid(tier("sections", "A1", "A2", "B1"), tier("Notes", "A3", "", "A4")),
        grid(tier("notes", "too quiet", "", ""), tier("x", "A3", "", "A4")),
    ],
)
def test_the_tier_of_pitches_is_read(read, text):
    np.testing.assert_allclose(read(text), NOTES)


@pytest.mark.parametrize("track", [2, "2", "Alto"])
def test_track_chooses_a_tier(read, track):
    assert read(grid(tier("soprano", "C5", "", "D5"), tier("alto", "A3", "", "A4")), track=track).tolist() == NOTES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (grid(tier("a", "C5"), tier("b", "A3")), "several tiers of notes.*1: 'a'.*2: 'b'"),
        (grid(tier("words", "la", "di")), "no tier of notes.*labels such as 'la'"),
        (grid(POINT_TIER), "a point tier"),
        (grid(tier("x", "C4", "H4", "D4")), "interval 2: 'H4' is not a pitch"),
        (grid(tier("sections", "A1", "A2", "B1"), tier("x", "C4", "H4", "D4")), "several tiers"),
        (grid(tier("x", "220", "440")), "261.6 Hz"),
        (grid(tier("x", "82", "98")), "MIDI or a bass's Hz"),
        (header("Pitch 1"), "Down to PitchTier"),
        (header("IntensityTier") + "2\n0\n100\n0.01\n100\n", "a Praat IntensityTier"),
        (header("PitchTier") + "2\n0\n220\n1\n440\n", "stylised"),
    ],
)
def test_what_can_t_be_followed_is_named(read, text, cause):
    with pytest.raises(InputError, match=rf"take\.txt.*{cause}"):
        read(text)


def test_a_silent_take_has_no_notes(read, tmp_path):
    assert not read(header("PitchTier") + "0\n").hz.any()
    (tmp_path / "a.TextGrid").write_bytes(note_file(np.empty((0, 3)), "textgrid"))
    assert read_recall(tmp_path / "a.TextGrid").shape == (0, 3)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(3600, 9600), min_size=1, max_size=8))
def test_our_own_textgrid_reads_back(tmp_path_factory, cents):
    notes = np.array([[0.7 * number, 0.7 * number + 0.6, pitch / 100] for number, pitch in enumerate(cents)])
    path = tmp_path_factory.getbasetemp() / "own.TextGrid"
    (path).write_bytes(note_file(notes, "textgrid"))
    np.testing.assert_allclose(read_recall(path), notes, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["own.TextGrid", "long_utf16.TextGrid", "short_utf16.TextGrid", *(p.name for p in CASES.glob("[st]*Tier"))]
)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    whole = (CASES / name).read_bytes()
    for length in np.linspace(30, len(whole) - 20, 40, dtype=int):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_recall(tmp_path / name)


def test_a_pitch_tier_s_gaps_are_silent():
    track = read_recall(CASES / "take.PitchTier")
    assert isinstance(track, Contour)
    assert np.interp([0.6, 0.9, 1.2], track.time, track.hz).round().tolist() == [262, 0, 294]


def test_a_tiny_time_is_read_as_praat_writes_it(read):
    text = note_file(np.array([[0.00005, 1, 57]]), "textgrid").decode().replace("0.000050", "5e-05")
    assert read(text).tolist() == [[0.00005, 1, 57]]
