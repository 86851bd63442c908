"""The inputs in ../shared/cases, each with its right result."""

import pytest

import sungrecall
from sungrecall import InputError
from tests.released.user import errors_of

SCALE = "C4 D4 E4 F4 G4"


@pytest.fixture
def cases(shared):
    return shared / "cases"


@pytest.mark.parametrize("name", ["joined_slices.wav", "short_utf16.PitchTier", "base64_response.txt"])
def test_a_recall_is_read_whole(cases, name):
    assert sungrecall.score(SCALE, cases / name).correct_notes == 5


@pytest.mark.parametrize(
    ("name", "setting"), [("singer_left_stimulus_right.flac", "channel"), ("two_audio_tracks.mp4", "audio_track")]
)
def test_two_tunes_in_one_file_need_a_choice(cases, name, setting):
    with pytest.raises(InputError, match=f"`{setting}`"):
        sungrecall.score(SCALE, cases / name)


@pytest.mark.filterwarnings("ignore:The melody")
@pytest.mark.parametrize(
    "name", ["small_note.musicxml", "short_second_voice.musicxml", "karaoke.kar", "scale.krn", "nan_rests.csv"]
)
def test_a_melody_is_the_scale(cases, name):
    assert sungrecall.melody(cases / name)[:, 2].tolist() == [60, 62, 64, 65, 67]
    assert sungrecall.score(cases / name, cases / "scale_right.csv").correctness > 0.99


@pytest.mark.parametrize("name", ["trials.xlsx", "unicode_text.txt", "qualtrics.csv", "r_write_table.txt"])
def test_a_table_has_its_18_rows(cases, tmp_path, name):
    [everyone] = sungrecall.analyse(cases / name, measure="rating").groups
    assert (everyone["trials"], round(everyone["trial_mean"], 3)) == (18, 0.556)
    if name != "r_write_table.txt":
        assert "18 of 18 rows scored" in errors_of("batch", cases / name, "--out", tmp_path, "--jobs", 1)


def test_psychopys_screens_are_no_trials(cases, tmp_path):
    assert "2 of 2 rows scored" in errors_of("batch", cases / "psychopy.csv", "--out", tmp_path, "--jobs", 1)


def test_missing_values(cases):
    model = sungrecall.analyse(cases / "null_in_condition.csv").model
    assert (len(model["comparisons"]), model["left_out"]) == (1, {"with no condition (#NULL!)": 15})
    with pytest.raises(InputError, match="--missing -99"):
        sungrecall.analyse(cases / "missing_codes.csv", measure="opti3")
    [everyone] = sungrecall.analyse(cases / "missing_codes.csv", measure="opti3", missing=-99).groups
    assert (everyone["trials"], round(everyone["trial_mean"], 3)) == (69, 0.504)


@pytest.mark.parametrize(
    ("name", "parts"),
    [("sessions_in_months.csv", ["6M", "12M", "18M"]), ("sessions_day_first.csv", ["/01/", "/03/", "/05/"])],
)
def test_sessions_are_in_order(cases, name, parts):
    visits = [row["visit"] for row in sungrecall.analyse(cases / name).groups[1:]]
    assert all(part in visit for part, visit in zip(parts, visits, strict=True))
