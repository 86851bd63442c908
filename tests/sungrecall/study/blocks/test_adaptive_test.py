"""From a pilot's items.csv to an adaptive block, and the results on the experimenter's pages."""

import numpy as np
import pytest

import sungrecall
from benchmarks.simulated_studies import adaptive_errors
from sungrecall.analysis.model.adaptive import Bank, ItemParameters
from sungrecall.study.blocks.base.block import BlockState, FirstAttempt
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.plan import read_plan
from tests.sungrecall.analysis.trials import load, save
from tests.sungrecall.server.harness import RATE, voice

DIFFICULTIES = np.linspace(-1, 1, 30)
BLOCK = '[[blocks]]\ntype = "adaptive_test"\nbank = "items.csv"\n'


def tune(number):
    return f"bpm=200 C4 {62 + number % 6} {55 + number // 6} C4"


@pytest.fixture(scope="module")
def pilot():
    """The items are typed melodies, so their names are all that the bank needs."""
    chance = np.random.default_rng(0)
    scores = (chance.normal(0.6, 0.25, (40, 1)) - DIFFICULTIES + chance.normal(0, 0.15, (40, 30))).clip(0, 1)
    rows = [
        {"singer": who, "target": tune(item), "correctness": score} for (who, item), score in np.ndenumerate(scores)
    ]
    return sungrecall.analyse(rows)


def course(plan, ability, seed=0):
    """The true difficulties that a singer without luck is given, and the row that is exported."""
    [(name, block)] = plan.study.blocks_for(None, 1).items()
    state = BlockState(name, plan.study.settings_for(None, block), plan.melodies[name], seed, {}, {}, {}, None)
    given = []
    while trial := next((step.trial for step in block.steps(state) if not step.done), None):
        given.append(DIFFICULTIES[[tune(item) for item in range(30)].index(trial.melody.name)])
        score = float(np.clip(ability - given[-1], 0, 1))
        state.successes[trial.number, 1] = True
        state.scores[trial.number] = FirstAttempt(trial.melody.name, score, {"unrecorded": score})
    [(_, row)] = block.table_rows(state)
    return given, row[1:]


@pytest.mark.parametrize("ability", [0.1, 0.6, 1.1])
def test_melodies_follow_the_singer_until_the_error_is_small(pilot, write_study, tmp_path, ability):
    pilot.write(tmp_path)
    given, (estimate, error, used, ended_by, _) = course(
        read_plan(write_study(f"{BLOCK}trials = 20\nstandard_error = 0.06")), ability
    )
    assert len(set(given)) == len(given) == used < 10 and ended_by == "standard_error"
    assert np.mean(given[2:]) == pytest.approx(ability - 0.5, abs=0.2)
    assert 0.05 < error <= 0.06 and estimate == pytest.approx(ability, abs=0.06)
    given, (_, _, used, ended_by, _) = course(read_plan(write_study(f"{BLOCK}trials = 12")), ability)
    assert (len(set(given)), used, ended_by) == (12, 12, "trials")


def test_first_attempts_are_read_on_the_scale_of_a_pilot_that_had_more():
    banks = [Bank([ItemParameters(0, 0, 0.1, 0.6, 0.2, shift)] * 9) for shift in (0, -0.1)]
    plain, shifted = (
        bank.ability((place, score) for place in range(9)) for bank, score in zip(banks, (0.6, 0.5), strict=True)
    )
    assert shifted.value == pytest.approx(plain.value)


def test_fourteen_chosen_melodies_are_as_good_as_twenty_at_random():
    chance, difficulties = np.random.default_rng(0), np.linspace(-1.2, 1.2, 100)
    abilities = chance.normal(0.6, 0.25, 150)
    scores = (abilities[:, None] - difficulties + chance.normal(0, 0.17, (150, 100))).clip(0, 1)
    bank = Bank([ItemParameters(difficulty, 0, 0.17, 0.6, 0.25) for difficulty in difficulties])
    adapted, at_random = (adaptive_errors(chance, bank, scores, abilities, adapt=adapt) for adapt in (True, False))
    assert adapted[13] <= at_random[19]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"bounded": "false"}, "trials = 5", "analyse without --measure"),
        ({"difficulty": ""}, "trials = 5", "line 2: there is no difficulty"),
        ({"trial_sd": 0.3}, "trials = 5", "mixes rows of several analyses"),
        ({"item": tune(7)}, "trials = 5", "is listed twice"),
        ({"item": "first"}, "trials = 5", "give the notes or the file of first in the column `melody`"),
        ({}, "trials = 31", "the bank has only 30"),
    ],
)
def test_a_faulty_bank_is_refused(pilot, write_study, tmp_path, change, settings, message):
    save([pilot.items[0] | change, *pilot.items[1:]], tmp_path / "items.csv")
    with pytest.raises(sungrecall.InputError, match=message):
        read_plan(write_study(BLOCK + settings))


def test_an_error_that_is_out_of_reach_is_warned_of(pilot, write_study, tmp_path):
    pilot.write(tmp_path)
    [warning] = read_plan(write_study(f"{BLOCK}trials = 5\nstandard_error = 0.03")).warnings
    assert "trials at best, so all get 5" in warning


def test_on_the_kiosk_it_resumes_and_a_correction_changes_the_ability_but_not_the_course(pilot, lab, tmp_path):
    pilot.write(tmp_path)
    study = f'feedback = "live"\n{BLOCK}trials = 4'
    kiosk = lab(study)
    singer = kiosk.arrive("p")

    def sing_it():
        pitches = (f"{pitch:g}" for _, _, pitch in singer.step()["target"])
        kiosk.perform(singer, voice(f"bpm=200 {' '.join(pitches)}"))

    def exported():
        export_folder(kiosk.folder, tmp_path / "out", audio=False)
        return load(tmp_path / "out/adaptive_tests.csv")[0], load(tmp_path / "out/trials.csv")

    sing_it()
    assert (after_one := float(exported()[0]["ability"])) > 0.8
    kiosk.perform(singer, np.random.default_rng(0).normal(0, 1e-3, RATE).astype(np.float32))
    before, offered = exported()[0], singer.step()["target"]
    assert (before["trials_used"], before["ended_by"]) == ("2", "")
    assert float(before["ability"]) < after_one - 0.1  # silence counts
    experimenter = kiosk.experimenter()
    notes = experimenter.call("GET", "takes/1")["versions"][0]["notes"]
    experimenter.call("POST", "takes/1/corrections", {"change": "delete", "notes": notes[:2]})
    assert float(exported()[0]["ability"]) < float(before["ability"]) - 0.1

    save([row | {"difficulty": -row["difficulty"]} for row in pilot.items], tmp_path / "items.csv")
    kiosk = lab(study)
    singer = kiosk.arrive("p")
    assert singer.step()["target"] == offered
    sing_it()
    sing_it()
    assert singer.step()["type"] == "goodbye"
    after, trials = exported()
    assert (after["trials_used"], after["ended_by"]) == ("4", "trials")
    assert len({row["melody"] for row in trials}) == 4 and {row["order"] for row in trials} == {"adaptive"}
    assert f"<td>{float(after['ability']):.3f}</td>" in sungrecall.analyse(tmp_path / "out").html()
