"""Blanks, marks and codes that stand for a missing value."""

import pytest

from sungrecall import InputError, analyse
from tests.sungrecall.analysis.trials import ROWS, changed, crossed, number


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


def test_one_blank_condition_costs_only_its_row_and_numbers_are_in_order():
    rows = changed(crossed(people=9), condition=lambda row: (120, 60, 90)[number(row) % 3])
    analysis = analyse([rows[0] | {"condition": ""}, *rows[1:]])
    assert analysis.model["left_out"] == {"with no condition": 1}
    assert [row["level"] for row in analysis.comparisons if row["kind"] == "mean"] == ["60", "90", "120"]
