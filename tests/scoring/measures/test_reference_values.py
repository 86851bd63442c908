"""Agreement with the vignette's table, the R package, the MATLAB function and mir_eval."""

import json
from pathlib import Path

import pytest

import sungrecall


def rows(name):
    return [json.loads(line) for line in (Path(__file__).parent / "data" / f"{name}.jsonl").read_text().splitlines()]


def disagreements(row, found, expected, tolerance):
    return [
        (row["id"], name, found[name], value)
        for name, value in expected.items()
        if found[name] != pytest.approx(value, abs=tolerance)
    ]


@pytest.mark.parametrize("profile", ["vignette", "standard"])
def test_the_six_examples(profile):
    cells = 0
    for row in rows("examples"):
        found = sungrecall.score(row["target"], row["recall"], profile).to_dict()
        assert {name: round(found[name], 2) for name in row[profile]} == row[profile], row["id"]
        cells += len(row[profile])
    assert cells == 54


@pytest.mark.parametrize("profile", ["vignette", "musicassessr"])
def test_every_row_from_the_r_package(profile):
    wrong = []
    for row in rows(profile):
        found = sungrecall.score(row["target"], row["recall"], profile).to_dict()
        wrong += disagreements(row, found, row["expected"], 1e-8)
    assert wrong == []


@pytest.mark.parametrize("rule", ["one-to-one", "first-match"])
def test_every_row_from_mir_eval_and_matlab(rule):
    wrong = []
    for row in rows("matching"):
        found = sungrecall.match_notes(row["target"], row["recall"], rule).to_dict()
        wrong += disagreements(row, found, {name: value or 0 for name, value in row[rule].items()}, 1e-8)
    assert wrong == []
