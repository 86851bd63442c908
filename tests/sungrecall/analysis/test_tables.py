"""What goes into an analysis, what is refused, and what comes out."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sungrecall import InputError, analyse
from tests.sungrecall.analysis.trials import crossed, load, save

ROWS = crossed()


def changed(rows=ROWS, **makers):
    return [row | {name: make(row) for name, make in makers.items()} for row in rows]


def number(row, column="participant"):
    return int(row[column][1:])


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


def test_attempts_are_in_numerical_order_and_the_last_few_are_pooled():
    rows = [
        row | {"attempt": attempt, "correctness": 0.6 * row["correctness"] + 0.02 * attempt}
        for attempt in (10, 2, 1, 11)
        for row in crossed(seed=attempt)
        if attempt < 11 or row["participant"] == "p0"
    ]
    differences = analyse(rows).model["comparisons"]
    assert [(row["level"], row["against"]) for row in differences] == [("2", "1"), ("10+", "1")]
    assert [row["estimate"] for row in differences] == pytest.approx([0.02, 0.18], abs=0.01)


def visits(labels, gains=(0, 0.1, 0.2)):
    """`labels` gives a person's labels, with None for a visit that they missed."""
    return [
        row | {"session": label, "correctness": 0.7 * row["correctness"] + gains[visit]}
        for person in range(8)
        for visit, label in enumerate(labels(person))
        for row in crossed(seed=visit)
        if label is not None and number(row) == person
    ]


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        (lambda person: ["pre" if person else None, "post", "Follow-up"], ["post", "Follow-up"]),
        (lambda person: ["baseline", "6M", "1 year" if person else None], ["6M", "1 year"]),
        (lambda person: ["T2", "T9", "T10"], ["T9", "T10"]),
        (lambda person: ["20/01/2025", "14/03/2025", "02/05/2025"], ["14/03/2025", "02/05/2025"]),
        (lambda person: ["12/30/24", "1/4/25", "2/1/25"], ["1/4/25", "2/1/25"]),
        (lambda person: ["03.01.2025", "02.02.2025", "01.03.2025"], ["02.02.2025", "01.03.2025"]),
        (lambda person: ["9 Dec 2024", "1 Feb 2025", "3 Apr 2025"], ["1 Feb 2025", "3 Apr 2025"]),
        (lambda person: ["2026-03-01" if person else None, "2026-04-01", "2026-05-01"], ["2026-04-01", "2026-05-01"]),
        (lambda person: [20260301, 20260302, 20260303], ["20260302", "20260303"]),
        (lambda person: [f"2026-03-{10 + person % 3 + 2 * visit}" for visit in range(3)], ["2", "3"]),
        (lambda person: [f"p{person}_s{visit}" for visit in (8, 9, 10)], ["2", "3"]),
        (lambda person: [1, 2 if person else 1.5, 3], ["1.5 to 2", "3"]),
    ],
)
def test_visits_are_put_in_order_however_they_are_named(labels, levels):
    analysis = analyse(visits(labels)[::-1])
    assert [row["level"] for row in analysis.model["comparisons"]] == levels
    assert [row["estimate"] for row in analysis.model["comparisons"]] == pytest.approx([0.1, 0.2], abs=0.015)
    assert "participant:visit" in analysis.model["random_sd"]


@pytest.mark.parametrize("labels", [["spring", "summer", "autumn"], ["03/01/2025", "02/02/2025", "01/03/2025"]])
def test_an_order_that_is_not_in_the_data_is_asked_for(labels):
    rows = visits(lambda _: labels)[::-1]
    with pytest.raises(InputError, match=r"Nothing says in which order the visits .* --order"):
        analyse(rows)
    with pytest.raises(InputError, match=f"--order leaves out {labels[2]}"):
        analyse(rows, order=labels[:2])
    timed = changed(rows, started=lambda row: f"2026-03-0{1 + labels.index(row['session'])}")
    for analysis in (analyse(rows, order=",".join(labels)), analyse(timed)):
        assert [row["estimate"] for row in analysis.model["comparisons"]] == pytest.approx([0.1, 0.2], abs=0.015)


@pytest.mark.parametrize("more", [{}, {"started": "2026-03-01"}])
def test_a_pupils_progress_follows_her_attempts_and_is_not_guessed(more):
    rows = [{"participant": "Ada", "melody": "aria", "attempt": n, "correctness": n / 20, **more} for n in (10, 1, 2)]
    assert "0.05 → 0.50" in analyse(rows).html()
    with pytest.raises(InputError, match="Nothing says in which order Ada sang the takes of aria"):
        analyse(changed(rows, attempt=lambda row: 1))


@pytest.mark.parametrize("mark", ["#NULL!", "#N/A", "#DIV/0!", "NaN", ".", "-99"])
def test_a_mark_for_a_missing_condition_is_no_level(mark):
    rows = changed(condition=lambda row: "ab"[number(row) % 2])
    model = analyse([row | {"condition": mark} for row in rows[::7]] + rows, missing=-99).model
    assert model["left_out"] == {f"with no condition ({mark})": 7}
    assert model["comparisons"] == analyse(rows).model["comparisons"]


@pytest.mark.parametrize(
    ("column", "code"), [("rating", -99), ("rating", 999), ("rating", 9), ("rating", -1), ("age", 999), ("session", 99)]
)
def test_a_code_is_never_averaged_in(column, code):
    rows = changed(rating=lambda row: row["correctness"], age=lambda row: 20 + number(row), session=lambda row: 1)
    coded, options = [rows[0] | {column: code}, *rows[1:]], {"measure": "rating", "features": "age"}
    with pytest.raises(InputError, match=f"{column} has {code}, .* --missing {code}"):
        analyse(coded, **options)
    assert analyse(coded, missing=code, **options).abilities == analyse(rows[1:], **options).abilities
    assert analyse(coded, missing="none", **options).model["trials"] == len(rows)


def test_a_real_99_among_percentages_is_a_score():
    rows = changed(percent=lambda row: min(round(135 * row["correctness"]), 99))
    assert any(row["percent"] == 99 for row in rows) and analyse(rows, measure="percent").model["trials"] == 48


def test_na_is_a_person_unless_those_rows_are_unlike_one():
    rows = changed(participant=lambda row: row["participant"].replace("p3", "NA"))
    assert analyse(rows).abilities[0] == analyse(ROWS).abilities[3] | {"participant": "NA"}
    for unnamed in (ROWS[:1], ROWS[:12]):
        rows = [row | {"participant": "NA"} for row in unnamed] + ROWS[len(unnamed) :]
        with pytest.raises(InputError, match="--missing NA"):
            analyse(rows)
        assert analyse(rows, missing="NA").model["left_out"] == {"with no participant (NA)": len(unnamed)}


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


def test_no_mean_is_given_for_attempts_that_a_visit_never_had():
    steps = [(1, 1, 0), (1, 2, 0.2), (1, 3, 0.3), (2, 1, 0.15)]
    rows = [
        row | {"session": visit, "attempt": attempt, "correctness": 0.7 * row["correctness"] + gain}
        for seed, (visit, attempt, gain) in enumerate(steps)
        for row in crossed(seed=seed)
    ]
    analysis = analyse(rows)
    means = {(row["factor"], row["level"]): row for row in analysis.comparisons if row["kind"] == "mean"}
    for name, visit, attempt in ((("visit", "2"), 2, 1), (("attempt", "3"), 1, 3)):
        seen = np.mean([row["correctness"] for row in rows if (row["session"], row["attempt"]) == (visit, attempt)])
        assert means[name]["estimate"] == pytest.approx(seen)
    assert means["visit", "2"]["held_at"] == "attempt 1" and "Visits were compared at attempt 1." in analysis.html()
    first = np.mean([row["correctness"] for row in rows[:48]])
    assert analysis.items[0]["ability_mean"] + analysis.items[0]["first_attempt_shift"] == pytest.approx(first)


def test_a_level_that_is_all_at_the_ceiling_gets_no_number():
    analysis = analyse(
        [row | {"correctness": min(1, row["correctness"])} for row in visits(lambda _: "123", (0, 0.1, 1))]
    )
    assert [row["level"] for row in analysis.model["comparisons"]] == ["2"]
    assert analysis.model["cautions"][0] == "Every score of visit 3 is 1, so it can't be modelled."
    assert sum(analysis.model["left_out"].values()) == 48


def test_one_blank_condition_costs_only_its_row_and_numbers_are_in_order():
    rows = changed(crossed(people=9), condition=lambda row: (120, 60, 90)[number(row) % 3])
    analysis = analyse([rows[0] | {"condition": ""}, *rows[1:]])
    assert analysis.model["left_out"] == {"with no condition": 1}
    assert [row["level"] for row in analysis.comparisons if row["kind"] == "mean"] == ["60", "90", "120"]


def test_a_skewed_measure_is_pointed_out():
    rows = changed(crossed(people=30), cents=lambda row: np.exp(8 * row["correctness"]))
    assert "skewed" in analyse(rows, measure="cents").model["cautions"][-1]
    assert not any("skewed" in each for each in analyse(rows, measure="correctness").model["cautions"])


def test_a_pupil_with_her_own_melodies_still_has_her_progress_shown():
    own = [
        {"participant": "solo", "melody": "aria", "correctness": score, "trial": round(4 * score)}
        for score in (0.75, 0.25)
    ]
    analysis = analyse([{"started": "2026-03-01T10:00", "trial": 1} | row for row in ROWS + own])
    assert len(analysis.abilities) == 8 and "0.25 → 0.75" in analysis.html()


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
