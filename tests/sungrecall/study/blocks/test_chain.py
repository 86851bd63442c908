import json

import numpy as np
import pytest

import sungrecall
from scoring.errors import InputError
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.plan import read_plan
from tests.studies import table
from tests.sungrecall.server.harness import RATE, voice

CHAIN = '[[blocks]]\ntype = "chain"\n'
ONE = f'{CHAIN}melodies = [{{ name = "a", melody = "C4 E4 D4" }}]\n'


def heard_last(kiosk):
    sound = kiosk.singer.played[-1]
    return np.asarray(sungrecall.transcribe(np.pad(sound.samples, 4000), sound.rate, any_sound=True))[:, 2]


def links(kiosk, tmp_path, *columns):
    export_folder(kiosk.folder, tmp_path / "out", audio=False)
    return [tuple(row[name] for name in columns) for row in table(tmp_path / "out/chains.csv")]


def withdraw(kiosk, label):
    experimenter = kiosk.experimenter()
    [person] = (each for each in experimenter.call("GET", "participants")["participants"] if each["label"] == label)
    experimenter.call("DELETE", f"participants/{person['id']}")


def test_the_next_person_hears_what_was_sung_between_the_semitones_and_in_the_seeds_key(lab, tmp_path):
    kiosk = lab(f"{ONE}generations = 2")
    kiosk.perform(kiosk.arrive("man"), voice("48 53.5 48.5"))
    assert kiosk.perform(kiosk.arrive("woman"), voice("60 65.5 60.5"))["feedback"]["correctness"] == 100
    assert heard_last(kiosk) == pytest.approx([60, 65.5, 60.5], abs=0.1)
    kiosk.perform(kiosk.arrive("latecomer"), voice("C4 E4 D4"))
    assert heard_last(kiosk) == pytest.approx([60, 64, 62], abs=0.1)

    rows = links(kiosk, tmp_path, "round", "generation", "stimulus", "passed_on")
    assert [row[:2] for row in rows] == [("1", "1"), ("1", "2"), ("2", "1")]
    assert rows[0][3] == rows[1][2]


def test_a_spoiled_silent_or_short_take_never_enters(lab, tmp_path):
    kiosk = lab(f"{ONE}generations = 5")
    first = kiosk.arrive("clips")
    assert not kiosk.perform(first, np.clip(40 * voice("G4 G3 G4"), -1, 1))["done"]
    kiosk.perform(first, voice("C4 F4 D4"))
    room = np.random.default_rng(0).normal(0, 1e-3, RATE).astype(np.float32)
    for label, sung in (("silent", room), ("short", voice("C4 G4")), ("last", voice("C4 F4 D4"))):
        assert kiosk.perform(kiosk.arrive(label), sung)["done"]
        assert heard_last(kiosk) == pytest.approx([60, 65, 62], abs=0.1)
    assert links(kiosk, tmp_path, "generation", "entered") == [
        ("1", "false"),
        ("1", "true"),
        ("2", "false"),
        ("2", "false"),
        ("2", "true"),
    ]


def test_a_chain_goes_on_whoever_withdraws(lab, tmp_path):
    kiosk = lab(f"{ONE}generations = 9")
    for label, sung in (("first", "C4 F4 D4"), ("second", "B3 F4 D4"), ("third", "B3 G4 C4")):
        kiosk.perform(kiosk.arrive(label), voice(sung))
    withdraw(kiosk, "first")
    withdraw(kiosk, "third")
    kiosk.perform(kiosk.arrive("fourth"), voice("B3 F4 D4"))
    assert heard_last(kiosk) == pytest.approx([59, 65, 62], abs=0.1)
    assert links(kiosk, tmp_path, "participant", "generation") == [("second", "2"), ("fourth", "3")]


def test_people_get_the_shortest_chain_of_their_own_condition(lab, tmp_path):
    seeds = 'melodies = [{ name = "a", melody = "C4 E4" }, { name = "b", melody = "E4 C4" }]'
    kiosk = lab(f'conditions = ["x", "y"]\n{CHAIN}{seeds}\ngenerations = 9\ntrials = 1')
    for person in range(8):
        kiosk.perform(kiosk.arrive(f"p{person}"), voice("C4 D4"))
    found = links(kiosk, tmp_path, "condition", "chain", "generation")
    assert sorted(found) == [
        (condition, chain, generation) for condition in "xy" for chain in "ab" for generation in "12"
    ]


def test_one_person_can_sing_every_generation_and_pass_on_only_the_pitches(lab, tmp_path):
    kiosk = lab(f'{ONE}generations = 3\npasses_to = "same_person"\nrhythm = "even"\nsame_length = false')
    person = kiosk.arrive("p")
    for sung in ("C4:3 E4 D4 F4:2", "C4 E4"):
        kiosk.perform(person, voice(sung))
    assert person.step()["trial"] == person.step()["trials"] == 3
    kiosk.perform(kiosk.arrive("other"), voice("C4 E4 D4"))
    assert heard_last(kiosk) == pytest.approx([60, 64, 62], abs=0.1)
    passed_on = np.array(json.loads(links(kiosk, tmp_path, "passed_on")[0][0]))
    assert passed_on[:, 0].tolist() == [0, 0.5, 1, 1.5]


@pytest.mark.parametrize("setting", ["attempts = 2", 'feedback = "live"', "trials = 2", "hearings = 0"])
def test_settings_that_would_spoil_a_chain_are_refused(write_study, setting):
    with pytest.raises(InputError, match=f", {setting.split()[0]}: "):
        read_plan(write_study(f"{ONE}generations = 2\n{setting}"))


def test_an_edited_seed_begins_a_new_round(lab, tmp_path):
    kiosk = lab(f"{ONE}generations = 9")
    kiosk.perform(kiosk.arrive("pilot"), voice("C4 F4 D4"))
    kiosk = lab(f"{ONE.replace('C4 E4 D4', 'A4 F4')}generations = 9")
    kiosk.perform(kiosk.arrive("first"), voice("A4 F4"))
    assert heard_last(kiosk) == pytest.approx([69, 65], abs=0.1)
    assert links(kiosk, tmp_path, "round", "generation", "entered") == [("1", "1", "true"), ("2", "1", "true")]


def test_nobody_enters_one_round_twice_and_no_forgiven_octave_is_passed_on(lab, tmp_path):
    kiosk = lab(f'{CHAIN}melodies = ["C4 E4 D4 G4 F4"]\ngenerations = 9')
    for label, sung in (("ann", "D4"), ("ann", "D4"), ("bob", "D3"), ("cy", "D4")):
        person = kiosk.arrive(label)
        assert kiosk.perform(person, voice(f"C4 E4 {sung} G4 F4"))["feedback"]["correctness"] == 100
        person.leave()
    assert links(kiosk, tmp_path, "participant", "entered") == [
        ("ann", "true"),
        ("ann", "false"),
        ("bob", "false"),
        ("cy", "true"),
    ]
    assert [row["generation"] for row in table(tmp_path / "out/trials.csv")] == ["1", "2", "2", "2"]
