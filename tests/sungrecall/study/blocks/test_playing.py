"""Recordings, delays, singing from memory and matching, each for a block or for one melody."""

import json

import numpy as np
import pytest
import soundfile

import sungrecall
from scoring.errors import InputError
from sungrecall.formats.digests import file_sha256
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.outline import outline
from sungrecall.study.file.plan import read_plan
from tests.speaker import silences, stretches
from tests.studies import batch, table
from tests.sungrecall.server.harness import RATE, voice

RECALL = '[[blocks]]\ntype = "recall"\n'
RANGE = '[[blocks]]\ntype = "range"\n'
TUNE = "C4 E4 D4 G4"


def with_range(kiosk, label, low, high):
    person = kiosk.arrive(label)
    assert kiosk.perform(person, voice(f"{low}:2 r:3 {high}:2"))["done"]
    return person


def exported(kiosk, tmp_path):
    export_folder(kiosk.folder, tmp_path / "out")
    return table(tmp_path / "out/trials.csv")


def pitches_of(sound):
    return np.asarray(sungrecall.transcribe(np.pad(sound.samples, 4000), sound.rate, any_sound=True))[:, 2]


@pytest.fixture
def models(tmp_path):
    """One tune as a woman and a man sing it. He is 30 cents flat of the octave."""
    (tmp_path / "models").mkdir()
    for name, shift in (("high", 0), ("low", -12.3)):
        soundfile.write(tmp_path / f"models/{name}.wav", voice(TUNE, shift), RATE)


@pytest.mark.parametrize(("shift", "correctness"), [(0, 1), (-12, 1), (5, 0)])
def test_a_match_counts_only_in_the_played_key_now_and_when_it_is_scored_again(lab, tmp_path, shift, correctness):
    kiosk = lab(f'[[blocks]]\ntype = "matching"\nmelodies = ["{TUNE}"]')
    kiosk.perform(kiosk.arrive("p"), voice(TUNE, shift))
    [row] = exported(kiosk, tmp_path)
    assert (float(row["correctness"]), row["passed"], row["must_match"]) == (correctness, json.dumps(shift != 5), "key")
    batch(tmp_path / "out/manifest.csv", "--out", tmp_path / "again", "--jobs", 1)
    [again] = table(tmp_path / "again/trials.csv")
    assert (again["correctness"], again["overall"]) == (row["correctness"], row["overall"])


def test_a_matching_block_moves_into_the_range_as_a_whole(lab):
    melodies = '["C4:2", "G4:2", { melody = "E4:2", must_match = "key_and_octave" }]'
    kiosk = lab(f'{RANGE}[[blocks]]\ntype = "matching"\nmelodies = {melodies}')
    person = with_range(kiosk, "p", "C3", "G3")
    marks = [kiosk.perform(person, voice(sung))["feedback"]["correctness"] for sung in ("C3:2", "G4:2", "E4:2")]
    assert [pitches_of(sound).round().tolist() for sound in kiosk.singer.played[1:]] == [[48], [55], [52]]
    assert marks == [100, 100, 0]


@pytest.mark.parametrize("notes", [f'melody = "{TUNE}", ', ""], ids=["given", "transcribed"])
def test_each_singer_hears_the_version_in_their_range_and_is_held_to_its_tuning(lab, tmp_path, models, notes):
    stimulus = '["models/high.wav", "models/low.wav"]'
    kiosk = lab(f'must_match = "key_and_octave"\n{RANGE}{RECALL}melodies = [{{ {notes}stimulus = {stimulus} }}]')
    digests = [file_sha256(tmp_path / f"models/{name}.wav") for name in ("high", "low")]
    (tmp_path / "models/low.wav").unlink()  # the data folder has its own copy
    kiosk.perform(with_range(kiosk, "she", "A3", "A4"), voice(TUNE))
    kiosk.perform(with_range(kiosk, "he", "A2", "A3"), voice(TUNE, -12.3))

    assert pitches_of(kiosk.singer.played[-1]) == pytest.approx(sungrecall.melody(TUNE)[:, 2] - 12.3, abs=0.1)
    rows = exported(kiosk, tmp_path)
    assert [(row["stimulus"], row["correctness"]) for row in rows] == [
        ("models/high.wav", "1.0"),
        ("models/low.wav", "1.0"),
    ]
    assert abs(float(rows[1]["note_bias"])) < 5
    assert [json.loads(row["provenance"])["conditions"]["stimulus_sha256"] for row in rows] == digests
    assert sorted(path.stem for path in (tmp_path / "out/stimuli").iterdir()) == sorted(digests)


def test_a_session_finishes_with_the_recording_that_it_began_with(lab, tmp_path, models):
    study = f'{RECALL}melodies = ["models/high.wav"]'
    lab(study).arrive("early")
    soundfile.write(tmp_path / "models/high.wav", voice("A3 B3"), RATE)
    kiosk = lab(study)
    for label in ("early", "late"):
        kiosk.perform(kiosk.arrive(label), voice(TUNE))
    assert [len(pitches_of(sound)) for sound in kiosk.singer.played] == [4, 2]


def test_the_check_shows_what_was_heard_and_warns_of_a_recording_of_another_tune(write_study, models):
    entries = '"models/high.wav", { melody = "C5 C4 B4 C#4 A4 D4", stimulus = "models/low.wav" }'
    lines = outline(read_plan(write_study(f"{RECALL}melodies = [{entries}]")))
    heard = sungrecall.melody(lines[2].strip().removeprefix("models/high.wav: "))
    assert heard[:, 2] == pytest.approx(sungrecall.melody(TUNE)[:, 2], abs=0.1)
    assert "was not recognised in models/low.wav" in lines[-1]


TABLES = {
    "clean": (
        "name,melody,hearings,gap,delay,distractor,start_note\n"
        "a,C4 E4,2,0.5,,,\nb,C4 G4,,,2.5,hum.wav,\nc,D4,,,0,,true\n"
    ),
    "from a spreadsheet": (
        "My tunes\n\nName;Melody;Hearings;GAP;Delay;Distractor;Start note\r\n"
        "a;C4 E4;2,0;0,5;;;no\r\n\r\nb;C4 G4;;;2,5;hum.wav;\r\nc;D4;;;0;Tones;Yes\r\n"
    ),
    "from R": (
        '"name","melody","hearings","gap","delay","distractor","start_note"\n'
        '"a","C4 E4",2,0.5,NA,NA,FALSE\n"b","C4 G4",NA,NA,2.5,"hum.wav",NA\n"c","D4",NA,NA,0,NA,TRUE\n'
    ),
}


@pytest.mark.parametrize("saved", TABLES)
def test_each_melody_of_a_table_has_its_own_settings(lab, tmp_path, saved):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/tunes.csv").write_text(TABLES[saved], newline="")
    soundfile.write(tmp_path / "lists/hum.wav", 0.1 * np.sin(np.arange(4000) / 5), 8000)
    kiosk = lab(f'delay = 1\n{RECALL}table = "lists/tunes.csv"')
    person = kiosk.arrive("p")
    for _ in range(3):
        kiosk.perform(person, voice("C4"))
    gaps = [silences(stretches(sound.samples, sound.rate)) for sound in kiosk.singer.played]
    assert gaps == [pytest.approx(each, abs=0.02) for each in ([0.5, 1], [0.5, 0.5], [0.5])]
    columns = [
        [row[name] for name in ("hearings", "delay", "distractor", "start_note")] for row in exported(kiosk, tmp_path)
    ]
    assert columns == [
        ["2", "1.0", "none", "false"],
        ["1", "2.5", "lists/hum.wav", "false"],
        ["1", "0", "none", "true"],
    ]


def test_distracting_tones_differ_between_trials_and_fill_only_the_delay(lab):
    kiosk = lab(f'{RECALL}melodies = ["C4 E4"]\nattempts = 2\ndelay = 2.2\ndistractor = "tones"')
    person = kiosk.arrive("p")
    for _ in range(2):
        kiosk.perform(person, voice("C4"))
    first, second = (pitches_of(sound)[2:] for sound in kiosk.singer.played)
    assert len(first) == len(second) == 4
    assert not np.allclose(first, second, atol=0.1)
    assert 57 <= min(*first, *second) <= max(*first, *second) <= 67


def test_from_memory_only_the_words_are_given_and_the_key_only_with_a_starting_note(lab):
    song = f'melody = "{TUNE}", title = "A <b>song", lyrics = "La la"'
    melodies = f"[{{ {song} }}, {{ {song}, start_note = true }}, {{ {song}, hearings = 1 }}]"
    kiosk = lab(f"{RANGE}{RECALL}hearings = 0\nmelodies = {melodies}")
    person, shown = with_range(kiosk, "p", "C3", "G3"), []
    for _ in range(3):
        shown.append(person.step().get("words"))
        assert kiosk.perform(person, voice(TUNE, -5))["feedback"]["correctness"] == 100
    assert shown == [{"title": "A <b>song", "lyrics": "La la"}] * 2 + [None]
    assert kiosk.singer.played[1] is None
    assert pitches_of(kiosk.singer.played[2]) == pytest.approx([48], abs=0.1)


def test_a_generated_melody_may_have_64_notes(write_study):
    plan = read_plan(write_study(f"{RECALL}generate = {{ seed = 1, length = 64 }}"))
    assert [len(melody.notes) for melody in plan.melodies["recall"]] == [64]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ('melodies = ["C4"]\nhearings = 0', "needs a `title` or `lyrics`"),
        ('melodies = ["C4"]\ndelay = 1\ndistractor = "tones"', "needs 1.5 s or more"),
        ('melodies = ["C4"]\ndelay = 3\ndistractor = "tonse"', "or a recording, and not 'tonse'"),
        ('melodies = ["C4"]\ndelay = 3\ndistractor = "gone.wav"', "distractor: .*gone.wav"),
        ('melodies = [{ melody = "C4", dealy = 2 }]', "Did you mean `delay`"),
        ("melodies = [{ delay = 2 }]", "give a `melody`, a `stimulus`"),
        ('melodies = ["gone.wav"]', "gone.wav"),
        ('melodies = ["models/low.wav"]\nrhythm = "even"', "is a recording"),
        ('folder = "models"', "only recordings"),
        ('melodies = ["C4"]\nmetronome = 5', "30 to 240 beats"),
        ('table = "mixed.csv"', "line 3: delay: should be a valid number, not 'long'"),
    ],
)
def test_what_would_stop_a_session_is_refused_at_the_start(write_study, tmp_path, models, block, message):
    (tmp_path / "mixed.csv").write_text("melody,delay\nC4,2\nD4,long\n")
    with pytest.raises(InputError, match=message):
        read_plan(write_study(RECALL + block))


def test_a_sing_along_takes_no_delay_from_its_study_and_no_notes_that_are_off_its_recordings_clock(
    lab, write_study, models
):
    along = '[[blocks]]\ntype = "sing_along"\n'
    kiosk = lab(f'delay = 5\n{along}melodies = ["models/high.wav"]')
    assert kiosk.perform(kiosk.arrive("p"), voice(TUNE))["done"]
    with pytest.raises(InputError, match="must be on its recording's clock"):
        read_plan(write_study(f'{along}melodies = [{{ melody = "{TUNE}", stimulus = "models/high.wav" }}]'))


@pytest.mark.parametrize(
    ("asked", "sung"), [("C4:2 G4:2", "C4:2 G3:2"), ("A4:2 D4:2", "A3:2 D4:2"), ("C4 G4 C4 G4", "C4 G3 C4 G3")]
)
def test_an_interval_that_is_sung_the_other_way_round_is_no_octave_slip(asked, sung):
    result = sungrecall.score(asked, sungrecall.transcribe(voice(sung), RATE), must_match="key")
    assert result.correctness <= 0.5
    assert (result.contour_accuracy, round(result.interval_error, -2)) == (0, 1200)


def test_a_model_that_scoops_or_strays_is_warned_of_and_a_held_note_keeps_its_pitch(write_study, tmp_path):
    for name, sung in (("scoop", "A3:0.25 B3:3"), ("strays", "C3 E3 A3 E3 C3")):
        soundfile.write(tmp_path / f"{name}.wav", voice(sung), RATE)
    entries = [
        '"scoop.wav"',
        '{ melody = "C4:3", stimulus = "scoop.wav" }',
        '{ melody = "C4 E4 G4 E4 C4", stimulus = "strays.wav" }',
    ]
    plan = read_plan(write_study(f'{RECALL}distractor = "tones"\nmelodies = [{", ".join(entries)}]'))
    assert plan.melodies["recall"][1].versions[0].notes[:, 2] == pytest.approx([59], abs=0.1)
    scoops, strays, idle = plan.warnings
    assert "Note 1 may be a scoop" in scoops
    assert "an exact copy of it would score 0.80" in strays
    assert "no `delay` to fill" in idle
