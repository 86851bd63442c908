import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from scoring.notes import Contour
from sungrecall.formats.recalls import read_recall
from sungrecall.formats.tabular.note_tables import has_note_header
from sungrecall.formats.targets import read_target

NOTES = [[0.5, 1.0, 57], [1.25, 1.5, 69], [1.5, 2.75, 81]]
CLEAN = "onset,offset,pitch\n0.5,1.0,57\n1.25,1.5,69\n1.5,2.75,81\n"
BARE = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "notes.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recall(path, **options)

    return read


SAME_NOTES = {
    "bom": "\ufeff" + CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'onset,offset,pitch\n"0,5",1,57\n"1,25","1,5",69\n"1,5","2,75",81',
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Melody 3, take 2,,\n2024,11,5\n" + CLEAN,
    "title that names the columns": "Onset and pitch of each note\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title in another encoding": "Frère Jacques\n".encode("cp1252") + CLEAN.encode(),
    "comments": "# " + CLEAN + "# the end\n",
    "capitals and units": "Onset (s),OFFSET [s],MIDI Pitch\n" + BARE,
    "reordered, with others": "pitch,lyric,offset,onset\n57,la,1,0.5\n69,,1.5,1.25\n81,da,2.75,1.5",
    "row names from R": '"","onset","offset","pitch"\n"1",0.5,1,57\n"2",1.25,1.5,69\n"3",1.5,2.75,81',
    "note counter": "note,start,end,hz\n1,0.5,1,220\n2,1.25,1.5,440\n3,1.5,2.75,880",
    "duration and freq": "onset,duration,freq\n0.5,0.5,220\n1.25,0.25,440\n1.5,1.25,880",
    "milliseconds": "onset_ms,durationMs,Pitch (Hz)\n500,500,220\n1250,250,440\n1500,1250,880",
    "a row of units": "onset,duration,pitch\n(ms),[ms],Hz\n500,500,220\n1250,250,440\n1500,1250,880",
    "plain thousands": "start_ms;end_ms;midi\n500;1 000;57\n1.250,0;1\u00a0500;69\n1'500;２７５０;81",
    "names and clock times": "start,end,note\n0:00.5,0:01,A3\n0:01.25,0:01.5,a4\n0:01.5,0:02.75,A5",
    "out of order": "onset,offset,pitch\n1.5,2.75,81\n0.5,1.0,57\n1.25,1.5,69",
    "bare": BARE,
    "bare under a title": "Take 2\n" + BARE,
    "bare with semicolons": BARE.replace(",", ";").replace(".", ","),
    "bare with an empty first column": "," + BARE.replace("\n", "\n,"),
    "bare from MATLAB's save": "  5e-01  1.0e+00  5.7e+01\n  1.25e+00  1.5e+00  6.9e+01\n  1.5e+00  2.75e+00  8.1e+01",
    "placeholder names": "V1,V2,V3\n" + BARE,
    "bare with spaces under three words": "My sung notes\n" + BARE.replace(",", " "),
    "numpy's header": "# onset offset pitch velocity\n0.5 1 57 90\n1.25 1.5 69 90\n1.5 2.75 81 90",
    "units between spaces": "Onset (s)  Offset (s)  Pitch (Hz)\n0.5  1  220\n1.25  1.5  440\n1.5  2.75  880",
    "Octave's text": "# Created by Octave, 26 10:13:58 2026\n# name: n\n# rows: 3\n" + BARE.replace(",", " "),
    "bends and a trailing comma": "start_s,end_s,midi,pitch_bend,\n0.5,1,57,1,0,1,\n1.25,1.5,69,\n1.5,2.75,81,0,",
    "a row twice": CLEAN + "1.25,1.5,69\n",
    "empty alternatives": "onset,offset,dur,midi,hz\n0.5,,0.5,NA,220\n1.25,,0.25,NA,440\n1.5,,1.25,NA,880",
    "cents beside the pitch": "onset,offset,pitch,cents\n0.5,1,57,0\n1.25,1.5,69,0\n1.5,2.75,81,0",
    "one named take": "file_name,onset,dur,freq\na.wav,0.5,0.5,220\nNA,1.25,0.25,440\na.wav,1.5,1.25,880",
    "Sonic Visualiser in Hz": "TIME,VALUE,DURATION,LEVEL,LABEL\n0.5,220,0.5,1\n1.25,440,0.25,1,a\n1.5,880,1.25,1,3",
    "Sonic Visualiser in MIDI": "TIME,VALUE,DURATION,LEVEL,LABEL\n0.5,57,0.5,1\n1.25,69,0.25,1\n1.5,81,1.25,1",
}


@pytest.mark.parametrize("form", SAME_NOTES)
def test_a_file_as_people_save_it_equals_the_clean_one(read, form):
    np.testing.assert_allclose(read(SAME_NOTES[form]), NOTES)


@pytest.mark.parametrize(
    ("columns", "content"),
    [
        ("hz", "0.5,1,220\n1.25,1.5,440\n1.5,2.75,880"),
        ("tony", "0.5,220,0.5,0.8,\n1.25,440,0.25,0.8,\n1.5,880,1.25,0.8,"),
        ("tony", "0.5,220,0.5\n1.25,440,0.25,440\n1.5,880.0,1.25,3"),
        ("tony", "Zeit,Ton,Dauer\n0.5,220,0.5\n1.25,440,0.25\n1.5,880,1.25"),
        ("tony", "onset,freq,len\n0.5,220,0.5\n1.25,440,0.25\n1.5,880,1.25"),
        ("midi", "start,end,label\n0.5,1,A3\n1.25,1.5,A4\n1.5,2.75,A5"),
        ("midi-toolbox", "1,1,1,57,80,0.5,0.5\n2.5,0.5,1,69,80,1.25,0.25\n3,2.5,1,81,80,1.5,1.25"),
        ("sonic-annotator", "0.5,0.5,220\n1.25,0.25,440\n1.5,1.25,880"),
        ("skip,onset,duration,hz", '"a.wav",0.5,0.5,220\n,1.25,0.25,440\n,1.5,1.25,880'),
        ("onset,duration,midi", "0.5,0.5,57\n1.25,0.25,69\n1.5,1.25,81"),
    ],
)
def test_other_bare_orders_are_refused_until_named(read, columns, content):
    with pytest.raises(InputError, match=r"--columns hz.*--columns tony.*--columns sonic-annotator"):
        read(content)
    np.testing.assert_allclose(read(content, columns=columns), NOTES)


def test_a_bass_in_hz_is_not_taken_for_midi(read):
    bass = "0,1,82.4\n1,2,92.5\n2,3,98"
    with pytest.raises(InputError, match="bass's Hz"):
        read(bass)
    assert read(bass, columns="hz")[:, 2].round().tolist() == [40, 42, 43]
    assert read(bass, columns="midi")[:, 2].tolist() == [82.4, 92.5, 98]


def test_columns_never_turn_midi_into_hz(read):
    np.testing.assert_allclose(read(CLEAN, columns="tony"), NOTES)
    with pytest.raises(InputError, match="MIDI numbers, not Hz"):
        read(BARE, columns="hz")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Dear colleague,\nhere it is.", "no table of notes"),
        (CLEAN + "3,2.9,60", "line 5: the offset 2.9 is not after"),
        ("onset,offset,pitch\n0,1,\n1,2,", "no pitches"),
        (CLEAN + "3,inf,60", "line 5: a value is missing"),
        (CLEAN + "3,4", "line 5: a value is missing"),
        (CLEAN + "-1,4,60", "line 5: the onset -1 is negative"),
        (CLEAN + "3,4,sixty", "line 5: 'sixty'"),
        (CLEAN + "3,4,0", "line 5: a note has no pitch"),
        (CLEAN + "1.5,2,60", "lines 4 and 5: two notes start together"),
        (CLEAN + "3,5,4,0,60", "line 5 has 5 values"),
        (CLEAN + '"1,003",1004.5,60', "mixes decimal marks"),
        (CLEAN + "11000,11001,60", "limit of 3 hours"),
        (CLEAN + "#DIV/0!,4,60", "line 5: '#DIV/0!'"),
        (CLEAN + "#N/A,4,60", "line 5: a value is missing"),
        (CLEAN + "0," * 60_000, "a line of 100,000 characters"),
        ("onset_ms;offset_ms;pitch\n0;500;60\n1.000;1.500;62", "two ways"),
        (",1,57\n1.25,1.5,69", "line 1: a value is missing"),
        ("\t1\tC4\n1\t2\tD4\n2\t3\tE4", "line 1: a value is missing"),
        ("0.5\t\tC4\n1\t2\tD4\n2\t3\tE4", "line 1: a value is missing"),
        ("0.5x,1,57\n1.25,1.5,69\n1.5,2.75,81", "line 1"),
        ("onset,offset,pitch\n0,1,220\n1,2,247", "look like Hz"),
        ("onset,offset,pitch\n0,500,60\n500,1000,62", "onset_ms"),
        ("onset,pitch\n0,60", "no offset or duration"),
        ("onset,offset,pitch,pitch\n0,1,60,62", "columns 3 and 4"),
        ("Anfang,Dauer,Ton\n0,1,60\n1,2,62", "not understood"),
        ("onset_beats,duration_beats,pitch\n0,1,60\n1,2,62", "not understood"),
        ("time,hz\n1,220\n1.01,220\n0.01,220", "line 4: the time goes back.*more than one take"),
        ("time,hz\n" + "".join(f"0.0{n},220\n0.0{n},330\n" for n in range(6)), "line 2: each time has two pitches"),
        ("time,hz,confidence\n0,220,0.9\n0.01,220,", "line 3: a pitch has no confidence"),
        ("time,hz,confidence\n0,220,90\n0.01,700,12", "line 3: the confidence column must run from 0 to 1"),
        ("time,hz,voiced\n0,220,WAHR\n0.01,220,WAHR", "line 2: 'WAHR'"),
        ("time,hz\n0,01,220\n0,02,220", "line 2 has 3 values"),
        ("0.00,220,0.9\n0.01,700,0.1\n0.02,220,0.9", "no header"),
        ("0.00,220,True\n0.01,700,False\n0.02,220,True", "line 1: 'True'"),
        ("Time_s   F0_st__100_\n0   13.6\n0.01   13.6", "in semitones"),
        ("Time_s   F0_mel\n0   185\n0.01   185", "in mel"),
        ("Time_s   F0_ERB\n0   6.2\n0.01   6.2", "in ERB"),
        ("Time_s   F0_logHz\n0   2.3\n0.01   2.3", "in log Hz"),
        ("time,cents\n0,5700\n0.01,5700", "in cents"),
        ("Time\tF0\n0\t13.6\n0.01\t13.6", "below any voice"),
        ("Time_s   Intensity_dB\n0   92\n0.01   93", "not understood"),
        ("# onset_beats offset_beats pitch\n0 1 60\n1 2 62", "not understood"),
        ("onset,freq\n0,220\n0.1,247\n0.2,262", "no offset or duration"),
        ("TIME,VALUE,DURATION\n0,82.4,1\n1,98,1", "MIDI or a bass's Hz"),
        ("onset,offset,pitch\n1,0.5,1.0,57", "line 2 has 4 values"),
        ("onset,offset,pitch\n0.5,1.0,57,5", "line 2 has 4 values"),
        (CLEAN + "1.5,2.5,81", "lines 4 and 5: two notes start together"),
        (CLEAN + "0.6,1.1,57\n1.3,1.6,69\n1.7,2.9,81", "line 5: the time starts again.*more than one take"),
        (CLEAN + "onset,offset,pitch\n5,6,60", "line 5: a second header"),
        ("Trial ID,onset,offset,pitch\n1,0,1,60\n2,5,6,60", "line 3: .*more than one take, '1' and '2'"),
        ("source,onset,offset,pitch\na.wav,0,1,60\n,1,2,60\nb.wav,5,6,60", "line 4: .*'a.wav' and 'b.wav'"),
        ("# name: a\n0 1 60\n# name: b\n2 3 60", "line 3: a second Octave variable"),
        ("onset,offset,pitch\n-20000,1,60", "limit of 3 hours"),
        ('{"response": "data:audio/webm;codecs=opus;base64,GkXf"}', "base64"),
        ('<?xml version="1.0"?>\n<!DOCTYPE sonic-visualiser>\n<sv>', "Export that layer as CSV"),
        ("time,hz\n0,220\n10,220\n20,220", "time_ms"),
        ("time,pitch\n0,60\n0.01,60", "could be MIDI or Hz"),
        ("time,hz\n", "no frames"),
        ("onset,offset,pitch\n" + "0,1,60\n" * 20_001, "limit of 20,000 notes"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_table_gets_its_file_and_cause_named(read, content, cause):
    with pytest.raises(InputError, match=rf"notes\.csv.*{cause}"):
        read(content)


def test_no_notes_is_a_recall_but_not_a_target(read, tmp_path):
    assert read("onset,offset,pitch\n").shape == (0, 3)
    with pytest.raises(InputError, match="has no notes"):
        read_target(tmp_path / "notes.csv")


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(65_000_000)
    with pytest.raises(InputError, match="limit for such a file is 64 MB"):
        read_recall(tmp_path / "big.csv")


@pytest.mark.parametrize(
    "content",
    [
        "time,hz\n0,0\n0.01,220\n0.02,440\n0.03,0",
        "0 -220\n0.01 220\n0.02 440\n0.03 -440",
        "Time_s   F0_Hz\n0   --undefined--\n0.01   220\n0.02   440\n0.03   --undefined--",
        "time,frequency,confidence\n0,625,0.18\n0.01,220,0.9\n0.02,440,0.8\n0.03,95,0.3",
        "time_ms;midi\n0;NA\n10;57\n20;69\n30;",
        "timestamp,pitch_hz,confidence,voiced\n0,90,0.6,False\n0.01,220,0.9,True\n0.02,440,0.9,True\n0.03,90,0.1,False",
        "0,\n0.01,220\n0.02,440\n0.03,NaN",
        "time,hz,voiced\n0,90,no\n0.01,220,yes\n0.02,440,T\n0.03,90,",
        "time,hz,confidence,voiced\n0,0,0,\n0.01,220,,\n0.02,440,,\n0.03,0,0,",
        "time,hz,midi\n0,,\n0.01,,57\n0.02,,69\n0.03,,",
        "TIME,VALUE,LABEL\n0,0\n0.01,220,220\n0.02,440\n0.03,0",
    ],
)
def test_every_tool_s_way_of_saying_unvoiced(read, content):
    contour = read(content)
    np.testing.assert_allclose([contour.time, contour.hz], [[0, 0.01, 0.02, 0.03], [0, 220, 440, 0]])


@pytest.mark.parametrize("columns", [None, "tony"])
@pytest.mark.parametrize(
    "content",
    [
        "0.00,220,220\n0.01,220,220\n0.02,440,440",
        "0.00,220\n0.01,220,231.5\n0.02,440,880",
        "0.00,220,corrected\n0.01,220\n0.02,440",
        "0.00,220\n0.02,440\n0.01,220",
        "0.00,220\n0.01,0\n0.01,220\n0.02,440\n0.02,220",
    ],
)
def test_a_track_that_was_corrected_in_tony(read, content, columns):
    contour = read(content, columns=columns)
    assert [contour.time.tolist(), contour.hz.tolist()] == [[0, 0.01, 0.02], [220, 220, 440]]


def test_columns_settle_what_a_header_leaves_open(read):
    assert read("TIME,VALUE,DURATION\n0,82.4,1\n1,98,1", columns="tony")[:, 2].round().tolist() == [40, 43]
    assert read("time,hz,len\n0,220,0.5\n1,440,0.5", columns="tony").tolist() == [[0, 0.5, 57], [1, 1.5, 69]]
    assert read("onset,freq\n0,220\n0.1,220", columns="time,hz").hz.tolist() == [220, 220]
    assert read("time,semitones\n0,57\n0.01,69", columns="time,midi").hz.tolist() == [220, 440]
    with pytest.raises(InputError, match="in mel"):
        read("Time_s F0_mel\n0 185\n0.01 185", columns="time,hz")
    with pytest.raises(InputError, match="MIDI numbers, not Hz"):
        read("TIME,VALUE,DURATION\n0,60,1\n1,62,1", columns="tony")


def test_high_note_names_are_not_taken_for_hz(read):
    assert read("0\t1\tA5\n1\t2\tC6")[:, 2].tolist() == [81, 84]


def test_a_row_of_na_from_r_is_a_silent_take(read):
    assert read("onset,dur,freq,note,file_name\nNA,NA,NA,NA,a.wav").shape == (0, 3)
    assert not read("onset,freq,file_name\nNA,NA,a.wav").hz.any()


@pytest.mark.parametrize(("header", "expected"), [("TIME,VALUE,DURATION", True), ("time,value", False)])
def test_a_log_of_values_is_no_take(tmp_path, header, expected):
    (tmp_path / "a.csv").write_text(header)
    assert has_note_header(tmp_path / "a.csv") is expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(40, 79), min_size=1, max_size=12), st.randoms(use_true_random=False))
def test_order_and_repeats_of_rows_make_no_difference(tmp_path_factory, pitches, random):
    notes = [[number / 2 - 0.25, number / 2 + 0.28125, pitch] for number, pitch in enumerate(pitches)]  # legato
    rows = notes + random.choices(notes, k=3)
    random.shuffle(rows)
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    path.write_text("onset,offset,pitch\n" + "".join("{},{},{}\n".format(*row) for row in rows))
    assert read_recall(path).tolist() == notes


def test_frames_left_out_are_silence(read):
    contour = read("0.00,220\n0.01,220\n0.02,220\n0.50,220\n0.51,220")
    assert np.interp([0.01, 0.03, 0.25, 0.49, 0.5], contour.time, contour.hz).round().tolist() == [220, 0, 0, 0, 220]


@given(st.lists(st.sampled_from([*'0159,,;.-e \n\n\t"#:', "onset", "offset", "time", "hz", "pitch", "60", "nan"])))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    for header in ("", "onset,offset,pitch\n", "time,hz\n"):
        path.write_text(header + "".join(pieces))
        try:
            found = read_recall(path)
        except InputError as error:
            assert "any.csv" in str(error)
        else:
            assert np.isfinite([found.time, found.hz] if isinstance(found, Contour) else found).all()


@pytest.mark.parametrize("first_row", ["0.1,,", ",0.4,", ",,60", ",,C4", ",NA,C4", "NA,NA,60", "0.1,,60"])
def test_a_first_note_with_gaps_is_not_passed_over_as_a_title(read, first_row):
    with pytest.raises(InputError, match="line 1: a value is missing"):
        read(f"{first_row}\n{BARE}")


def test_a_first_frame_without_a_time_is_told_from_the_header_of_a_pandas_series(read):
    frames = "".join(f"{frame / 100},220\n" for frame in range(1, 31))
    assert read(",0\n" + frames).hz.tolist() == [220] * 30
    with pytest.raises(InputError, match="line 1: the time is missing"):
        read(",220\n" + frames)
