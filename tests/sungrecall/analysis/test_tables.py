"""What goes into an analysis, what is refused, and what comes out."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sungrecall import InputError, analyse
from tests.sungrecall.analysis.trials import ROWS, changed, crossed, load, number, save


def test_the_files_hold_what_a_program_gets(tmp_path):
    analysis = analyse(save(ROWS, tmp_path / "trials.csv"), features="length", reliability=0.999)
    analysis.write(tmp_path / "out")
    abilities, items = load(tmp_path / "out/abilities.csv"), load(tmp_path / "out/items.csv")
    assert list(abilities[0])[:3] == ["participant", "ability", "ability_se"]
    assert list(items[0])[:3] == ["item", "difficulty", "difficulty_se"]
    assert [float(row["ability"]) for row in abilities] == pytest.approx([row["ability"] for row in analysis.abilities])
    model = json.loads((tmp_path / "out/model.json").read_text())
    assert model == analysis.model and list(model["trials_needed"]) == ["0.7", "0.8", "0.9", "0.999"]
    assert model["fixed"] == pytest.approx({"intercept": 0.83, "length": -0.05}, abs=0.03)
    figures = sorted(path.stem for path in (tmp_path / "out/figures").iterdir())
    assert figures == ["abilities", "melodies", "residuals"]


def test_a_score_is_ability_less_difficulty():
    analysis = analyse(ROWS)
    ability = {row["participant"]: row["ability"] for row in analysis.abilities}
    difficulty = {row["item"]: row["difficulty"] for row in analysis.items}
    errors = [row["correctness"] - ability[row["participant"]] + difficulty[row["melody"]] for row in ROWS]
    assert abs(np.mean(errors)) < 1e-9 and np.std(errors) < 0.04
    assert sum(difficulty.values()) == pytest.approx(0, abs=1e-9)
    assert difficulty["m5"] > difficulty["m0"] and ability["p7"] > ability["p0"]


def test_each_reason_for_leaving_out_is_counted_and_changes_nothing():
    base = crossed(block_type="recall", status="done", flags="", error="", provenance="")
    odd = [
        {"block_type": "practice"},
        {"block_type": "practice", "status": "spoiled"},
        {"status": "spoiled", "flags": "clipping"},
        {"error": "The file is empty.", "correctness": ""},
        {"flags": "outside_calibration;dropout"},
        {"block_type": "sing_along"},
        {"flags": "no_singing", "correctness": ""},
        {"correctness": "NA"},
        {"participant": ""},
        {"melody": ""},
        {"participant": "stray", "melody": "own"},
    ]
    analysis = analyse([base[0] | {"correctness": 0.01} | change for change in odd] + base)
    assert analysis.model["left_out"] == {
        "for practice": 2,
        **dict.fromkeys(
            ["marked as spoiled", "that could not be scored", "with a technical fault", "of another kind (sing_along)"],
            1,
        ),
        **dict.fromkeys(["with no singing", "with no correctness (NA)", "with no participant", "with no melody"], 1),
        "with no melody in common with the rest": 1,
    }
    assert analysis.abilities == analyse(base).abilities
    assert "Of 59 trials, we left out 2 for practice, 1 marked as spoiled," in analysis.html()


def test_kinds_of_block_are_pooled_only_on_request():
    along = changed(
        crossed(seed=1, block="together", block_type="sing_along"), correctness=lambda row: row["correctness"] + 0.1
    )
    rows = crossed(block="first", block_type="recall") + along
    assert "only the recall trials are analysed" in analyse(rows).model["cautions"][0]
    assert analyse(rows, blocks="Together").abilities == analyse(along).abilities
    [difference] = analyse(rows, blocks="first,sing_along").model["comparisons"]
    assert difference["factor"] == "kind" and difference["low"] < 0.1 < difference["high"]
    with pytest.raises(InputError, match=r"no block called 'span'\. It has first, recall, sing_along, together"):
        analyse(rows, blocks="span")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (crossed(people=4), {}, "at least 5 participants with a usable trial, and there are 4"),
        (crossed(melodies=1), {}, "Each participant has one trial"),
        (crossed(melodies=2), {}, "16 trials are too few"),
        (changed(correctness=lambda row: 1), {}, "Every score is 1"),
        (changed(correctness=lambda row: round(row["correctness"])), {}, "Only 0 of the 48 scores lie between"),
        (changed(melody=lambda row: row["participant"] + row["melody"]), {}, "No melody was sung by more than one"),
        (changed(melody=lambda row: number(row) % 2), {}, "No participant sang more than one melody"),
        (changed(melody=lambda row: f"{number(row) % 2}{row['melody']}"), {}, "2 groups that have no melody in common"),
        (ROWS + ROWS, {}, "Are rows repeated"),
        (ROWS, {"measure": "length"}, "The scores have no noise"),
        (crossed(tempo=90), {"features": "tempo"}, "tempo is 90 in every trial"),
        (changed(beats=lambda row: 2 * row["length"]), {"features": "length,beats"}, "already those of length"),
        (crossed(people=20, melodies=3), {"features": "length", "item": "length"}, "two roles"),
        (ROWS, {"features": "lenght"}, r"no column 'lenght'\. Did you mean length\?"),
        (crossed(key="C major"), {"features": "key"}, "line 1: key is 'C major', which is not a number"),
        (changed(correctness=lambda row: "inf"), {}, "not a number"),
        (changed(correctness=lambda row: ""), {}, "No trial of The table can be used: 48 with no correctness"),
        ([{"who": "a", "correctness": 1}], {}, "no column 'participant'. Name one with --participant. It has who"),
        ([{"participant": "a", "overall": 1}], {}, "rescore the takes, or choose the measure overall"),
        ([ROWS[0] | {"correctness": -99}, *ROWS], {"missing": "none"}, "A correctness is -99, but it runs from 0 to 1"),
        (
            changed(crossed(started="2026-03-01"), session=lambda row: "ab"[(number(row) + number(row, "melody")) % 2]),
            {},
            "different orders",
        ),
        (ROWS, {"reliability": 90}, "between 0 and 1"),
        (ROWS, {"predict": "."}, "needs a column that names the melodies, and features"),
        ([], {}, "has no rows"),
    ],
)
def test_what_can_give_no_honest_number_gets_a_plain_message(rows, options, message):
    with pytest.raises(InputError, match=message):
        analyse(rows, **options)


def test_people_who_do_not_differ_are_not_given_tight_intervals():
    chance = np.random.default_rng(0)
    shuffled = {person: chance.permutation([0.3, 0.4, 0.5, 0.5, 0.6, 0.7]) for person in range(8)}
    analysis = analyse(changed(correctness=lambda row: shuffled[number(row)][number(row, "melody")]))
    assert analysis.model["participant_sd"] == analysis.model["reliability"] == 0
    assert set(analysis.model["trials_needed"].values()) == {None}
    assert min(row["ability_se"] for row in analysis.abilities) > 0.02
    assert "can't be ranked" in analysis.model["cautions"][0]


@pytest.mark.parametrize(
    ("makers", "caution"),
    [
        ({"condition": lambda row: "ab"[row["participant"] == "p0"]}, "condition b has only one participant"),
        (
            {"condition": lambda row: number(row, "melody") % 2, "session": lambda row: number(row, "melody") % 2},
            "visits are not compared, as the same differences are already those of condition",
        ),
        ({"correctness": lambda row: 100 * row["correctness"]}, "no floor or ceiling is allowed for"),
        ({"condition": lambda row: ("quiet", "Quiet")[number(row) % 2]}, "conditions 'Quiet' and 'quiet' differ only"),
        ({"block": lambda row: ("hum", "sing")[number(row, "melody") > 2]}, "The blocks hum, sing are pooled"),
        ({"participant": lambda row: row["participant"].replace("p1", "P0")}, "differ only in letter case"),
    ],
)
def test_a_doubtful_design_is_named(makers, caution):
    assert any(caution in each for each in analyse(changed(**makers)).model["cautions"])


def test_a_condition_between_people_is_part_of_their_ability():
    rows = changed(condition=lambda row: "ab"[number(row) > 3])
    abilities = analyse(rows).abilities
    assert [row["condition"] for row in abilities] == list("aaaabbbb")
    assert [row["ability"] for row in abilities] == pytest.approx([row["mean_score"] for row in abilities], abs=0.02)
    assert analyse(rows, condition="none").comparisons == []


def test_each_group_has_its_plain_figures_and_each_difference_its_size():
    rows = changed(crossed(people=12), condition=lambda row: "ab"[number(row) > 5])
    analysis = analyse(rows[1:])
    scores = [[row["correctness"] for row in rows[1:] if number(row) == person] for person in range(6)]
    means, trials = list(map(np.mean, scores)), np.concatenate(scores)
    assert analysis.groups[1] == pytest.approx(
        {"condition": "a", "participants": 6, "trials": 35, "mean": np.mean(means), "sd": np.std(means, ddof=1)}
        | {"trial_mean": trials.mean(), "trial_sd": trials.std(ddof=1)}
    )
    [difference], spread = analysis.model["comparisons"], np.linalg.norm(list(analysis.model["random_sd"].values()))
    assert difference["d"] == pytest.approx(difference["estimate"] / spread)
    assert 0 < difference["d_low"] < difference["low"] / spread < difference["high"] / spread < difference["d_high"]


def test_a_line_break_in_a_columns_name_hides_no_other(tmp_path):
    rows = [{"How sure\nwere you?": 3, **row} for row in ROWS]
    assert analyse(save(rows, tmp_path / "a.csv")).abilities == analyse(ROWS).abilities


def test_too_many_rows_are_refused_before_one_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("participant,correctness\n" + "p,no number\n" * 500_001)
    with pytest.raises(InputError, match="limit of 500,000 trials"):
        analyse(tmp_path / "a.csv")


def test_a_skewed_measure_is_pointed_out():
    rows = changed(crossed(people=30), cents=lambda row: np.exp(8 * row["correctness"]))
    assert "skewed" in analyse(rows, measure="cents").model["cautions"][-1]
    assert not any("skewed" in each for each in analyse(rows, measure="correctness").model["cautions"])


def test_an_exports_answers_can_be_features_or_conditions(tmp_path):
    save(ROWS, tmp_path / "trials.csv")
    (tmp_path / "export.json").write_text("{}")
    answers = [{"participant": f"p{person}", "question": "age", "answer": 20 + person} for person in range(8)]
    answers += [{"participant": f"p{person}", "question": "choir", "answer": "yn"[person % 2]} for person in range(8)]
    save(answers, tmp_path / "answers.csv")
    model = analyse(tmp_path, features="Age", condition="choir").model
    assert model["fixed"]["Age"] == pytest.approx(0.3 / 8, abs=0.005) and "condition=y" in model["fixed"]


def test_features_predict_new_melodies(tmp_path):
    rows = changed(crossed(people=12, melodies=10), target_notes=lambda row: row["length"])
    (tmp_path / "new.csv").write_text("Name;Melody\nshort;C4 D4 E4\n\nm3;lick\nlong;twinkle\n")
    analysis = analyse(rows, features=["target_notes"], predict=tmp_path / "new.csv")
    short, long = analysis.items[10:]
    assert (short["item"], short["trials"], short["melody"]) == ("short", 0, "bpm=60 C4:0.5 D4:0.5 E4:0.5")
    assert short["difficulty"] == pytest.approx(0.03 * (3 - 8.5), abs=0.02)
    assert (long["difficulty"], long["difficulty_se"]) == analysis.predict("twinkle")
    assert analysis.predict({"target_notes": 8.5})[0] == pytest.approx(0, abs=1e-9)
    assert analysis.predict({"target_notes": 30})[1] > analysis.predict({"target_notes": 8})[1]
    with pytest.raises(InputError, match="has no length"):
        analyse(rows, features="length").predict("twinkle")


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same(tmp_path):
    rows = [
        {
            "Singer": row["participant"],
            "MELODY ": row["melody"],
            "Correctness": str(row["correctness"]).replace(".", ","),
        }
        for row in ROWS
    ]
    text = save(rows, tmp_path / "a.csv", ";").read_text()
    (tmp_path / "a.csv").write_text(f"\ufeffCorrectness;;\n;;\n{text}\n;;\n", encoding="utf-8")
    assert analyse(tmp_path / "a.csv").abilities == analyse(ROWS).abilities


def test_a_second_run_replaces_only_its_own_files(tmp_path):
    analyse(changed(condition=lambda row: number(row) % 2)).write(tmp_path)
    (tmp_path / "figures/mine.svg").write_text("<svg/>")
    analyse(ROWS).write(tmp_path)
    assert not (tmp_path / "comparisons.csv").exists()
    assert sorted(path.stem for path in (tmp_path / "figures").iterdir()) == [
        "abilities",
        "melodies",
        "mine",
        "residuals",
    ]
    (tmp_path / "own").mkdir()
    (tmp_path / "own/items.csv").write_text("item,price\n")
    with pytest.raises(InputError, match="would be lost"):
        analyse(ROWS).write(tmp_path / "own")
    assert [path.name for path in (tmp_path / "own").iterdir()] == ["items.csv"]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 4), st.integers(1, 3), st.integers(0, 4)), min_size=25, max_size=60
    )
)
def test_any_small_table_gives_finite_numbers_or_a_message(cells):
    rows = [
        {"participant": person, "melody": melody, "attempt": attempt, "condition": person % 2, "correctness": score / 4}
        for person, melody, attempt, score in cells
    ]
    try:
        analysis = analyse(rows)
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        json.dumps([analysis.model, analysis.items, analysis.comparisons], allow_nan=False)
        assert all(0 < row["ability_se"] < 10 for row in analysis.abilities)
        assert "nan" not in analysis.html().lower().split()
