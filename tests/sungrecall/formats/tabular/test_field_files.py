"""Files as this field's tools write them. Each holds C4 D4 E4 F4 G4, a note every 0.55 s from 0.4 s."""

import re
from pathlib import Path

import numpy as np
import pytest

import sungrecall
from scoring.errors import InputError
from scoring.notes import midi_to_hz
from sungrecall.formats.recalls import read_recall

CASES = Path(__file__).parent / "cases"
SCALE = np.array([[0.4 + 0.55 * step, 0.85 + 0.55 * step, pitch] for step, pitch in enumerate([60, 62, 64, 65, 67])])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("basic_pitch.csv", None),
        ("tony_repeated_note.csv", "tony"),
        ("sonic_visualiser_notes.csv", None),
        ("sonic_visualiser_notes.csv", "tony"),
        ("mcsv_durs.csv", None),
        ("long_utf16.TextGrid", None),
        ("short_utf16.TextGrid", None),
        ("nmat.mat", None),
        ("nmat.mat", "tony"),
    ],
)
def test_note_files(name, columns):
    np.testing.assert_allclose(read_recall(CASES / name, columns=columns), SCALE, atol=0.001)


@pytest.mark.parametrize(
    "name",
    [
        "empty_confidence.csv",
        "tony_third_cell.csv",
        "tony_repeated_frame.csv",
        "r_pyin_track.csv",
        "take.PitchTier",
        "short.PitchTier",
        "spreadsheet.PitchTier",
        "headerless.PitchTier",
        "own.TextGrid",
    ],
)
def test_measured_files(name):
    np.testing.assert_allclose(sungrecall.transcribe(CASES / name).notes, SCALE, atol=0.05)


@pytest.mark.parametrize("rate", [16_000, 22_050, 24_000, 44_100])
def test_r_s_pyin_rounds_its_frames_to_hundredths(tmp_path, rate):
    rows = [
        f'"a.wav",{time:.2f},{midi_to_hz(pitch + 0.1 * np.sin(35 * time)):.2f}\n'
        for onset, offset, pitch in SCALE
        for time in np.arange(onset, offset, 256 / rate)
    ]
    (tmp_path / "a.csv").write_text('"file_name","onset","freq"\n' + "".join(rows))
    np.testing.assert_allclose(sungrecall.transcribe(tmp_path / "a.csv").notes, SCALE, atol=0.05)


def test_audacity_s_frequency_lines_are_passed_over():
    assert read_recall(CASES / "audacity-spectral.txt").tolist() == [[0.5, 1, 60], [1, 1.5, 62]]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("praat_semitones.txt", "the pitch is in semitones"),
        ("two_takes.csv", "line 7: the table holds more than one take"),
        ("ultrastar.txt", "an UltraStar song"),
        ("binary.TextGrid", "binary format"),
        ("chronological.TextGrid", "a chronological TextGrid"),
        ("before_zero.TextGrid", "times before 0 s"),
    ],
)
def test_what_is_not_read_is_named(name, cause):
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{cause}"):
        read_recall(CASES / name)


def test_a_pickup_keeps_its_clock_in_a_file_and_in_a_matrix():
    early = SCALE - [0.65, 0.65, 0]
    np.testing.assert_allclose(sungrecall.melody(CASES / "pickup.csv"), early)
    np.testing.assert_allclose(sungrecall.melody(early), early)
    assert sungrecall.score(CASES / "pickup.csv", SCALE).overall == sungrecall.score(SCALE, SCALE).overall
    assert sungrecall.score(early, CASES / "pickup.csv").scores == pytest.approx(sungrecall.score(SCALE, SCALE).scores)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ('"onset" "offset" "pitch"\n"1" 0.5 1 57\n"2" 1 2 69\n', None),
        ("onset\toffset\tpitch\n1\t0.5\t1\t57\n2\t1\t2\t69\n", None),
        ('"a.wav",0.5,0.5,220.0\n,1.0,1.0,440.0\n', "sonic-annotator"),
        ('"a.wav",0.5,0.5,220.0\n,1.0,1.0,440.0\n', "skip,onset,duration,hz"),
    ],
)
def test_a_first_column_of_row_or_file_names_is_passed_over(tmp_path, text, columns):
    (tmp_path / "a.txt").write_text(text)
    assert read_recall(tmp_path / "a.txt", columns=columns).tolist() == [[0.5, 1, 57], [1, 2, 69]]


@pytest.mark.parametrize(("name", "no", "yes"), [("periodicity", 0.01, 0.9), ("is_voiced", False, True), ("vuv", 0, 1)])
def test_a_tracker_s_own_word_for_voicing_is_heeded(tmp_path, name, no, yes):
    (tmp_path / "a.csv").write_text(f"time,f0,{name}\n0,200,{no}\n0.01,220,{yes}\n0.02,200,{no}\n")
    assert read_recall(tmp_path / "a.csv").hz.tolist() == [0, 220, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FRAME,VALUE,DURATION,LEVEL,LABEL\n17640,261.63,19845,0.8,\n", "FRAME.*not beats or samples"),
        ("onset_beat,duration_beat,onset_quarter,duration_quarter,pitch\n0,1,0,1,60\n", "not beats or samples"),
        ("rep,onset,offset,pitch\n1,0.4,0.8,60\n2,0.5,0.9,60\n", "more than one take"),
    ],
)
def test_a_table_in_other_units_or_of_several_takes_is_named(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_recall(tmp_path / "a.csv")
