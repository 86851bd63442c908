import re

import numpy as np
import pytest
from hypothesis import given

import sungrecall
from scoring.notes import Contour, hz_to_midi
from sungrecall.formats.inline import as_inline
from sungrecall.formats.recalls import read_recall
from sungrecall.formats.writers import NOTE_FORMATS, contour_file, note_file
from tests.scoring.melodies import melodies

NOTES = np.array([[0.1 + 0.2, 2 / 3, 60.35], [2 / 3, 1.25, 58.51], [1.5, 2.0, 70.0]])


@pytest.mark.parametrize(
    ("format", "columns", "tolerance"),
    [("csv", None, 0), ("midi", None, 1e-3), ("audacity", None, 1e-6), ("tony", "tony", 1e-4)],
)
def test_written_notes_read_back(tmp_path, format, columns, tolerance):
    path = tmp_path / f"take{NOTE_FORMATS[format].suffix}"
    path.write_bytes(note_file(NOTES, format, confidence=np.ones(3)))
    np.testing.assert_allclose(read_recall(path, columns=columns), NOTES, rtol=0, atol=tolerance)


def test_a_textgrid_covers_the_take_without_gaps():
    text = note_file(NOTES, "textgrid", duration=3).decode()
    starts, ends, labels = zip(*re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', text), strict=True)
    assert labels == ("", "C4+35", "B3-49", "", "Bb4", "")
    assert "intervals: size = 6" in text
    assert starts[1:] == ends[:-1] and (float(starts[0]), float(ends[-1])) == (0, 3)


def test_tony_gets_each_note_as_a_level_stretch_of_pitch_track(tmp_path):
    (tmp_path / "a.csv").write_bytes(note_file(NOTES, "tony-track"))
    track = read_recall(tmp_path / "a.csv")
    hz = np.interp([0.5, 1, 1.75, 1.4], track.time, track.hz)
    np.testing.assert_allclose(hz_to_midi(hz[:3]), NOTES[:, 2], atol=1e-3)
    assert hz[3] == 0


@pytest.mark.parametrize("format", NOTE_FORMATS)
def test_each_format_is_known_by_how_it_begins(format):
    assert re.search(NOTE_FORMATS[format].opening, note_file(NOTES, format))
    nothing = note_file(np.empty((0, 3)), format)
    assert not nothing or re.search(NOTE_FORMATS[format].opening, nothing)


def test_a_pitch_track_reads_back(tmp_path):
    (tmp_path / "a.csv").write_bytes(contour_file(Contour(np.arange(3) * 0.016, np.array([0, 220.125, 0]))))
    assert read_recall(tmp_path / "a.csv").hz.tolist() == [0, 220.125, 0]


@given(melodies())
def test_a_melody_survives_being_written_as_typed_notes(notes):
    from_zero = notes - [notes[0, 0], notes[0, 0], 0]
    assert sungrecall.melody(as_inline(notes)) == pytest.approx(from_zero, abs=0.006)
