"""Partial recalls and ranges of notes."""

import numpy as np
import pytest

import sungrecall
from scoring.errors import InputError
from tests.studies import assert_row_is, batch, sung, table

HEADER = "target,recall,from_note,to_note,allow_partial,profile\n"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("half.csv", sung("twinkle")[:7], delimiter=",", header="onset,offset,pitch", comments="")
    (tmp_path / "lenient.toml").write_text("allow_partial = true\n")


def scored(folder, rows, *options):
    (folder / "m.csv").write_text(HEADER + "".join(f"twinkle,half.csv,{row}\n" for row in rows))
    _, messages = batch("m.csv", "--out", "out", "--jobs", 1, *options)
    return table(folder / "out/trials.csv"), messages


def test_each_row_may_have_its_own_part(tmp_path):
    rows, _ = scored(tmp_path, [",,,", ",7.0,,", "3,7,,", ",,yes,", ",,,lenient.toml", ",,false,lenient.toml"])
    assert [row["missed_notes"] for row in rows] == ["7", "0", "0", "0", "0", "7"]
    assert_row_is(rows[2], sungrecall.score("twinkle", "half.csv", from_note=3, to_note=7))
    assert_row_is(rows[3], sungrecall.score("twinkle", "half.csv", allow_partial=True))


def test_an_option_overrules_the_manifest_and_only_the_scoring_is_redone(tmp_path):
    for options, correctness in [([], "0.5"), (["--partial"], "1.0"), (["--to-note", 8], "0.875")]:
        [row], messages = scored(tmp_path, [",14,false,"], *options)
        assert row["correctness"] == correctness
        assert f"({0 if options else 1} transcribed now, 0 already done)" in messages


def test_a_bad_range_costs_its_own_row(tmp_path):
    causes = {
        "0,,,": "`from_note` should be greater than or equal to 1",
        "2.5,,,": "valid integer",
        "first,,,": "integer, not 'first'",
        ",15,,": "no note 15",
        "5,2,,": "ends before it begins",
        ",,maybe,": "boolean, not 'maybe'",
    }
    (*failed, last), _ = scored(tmp_path, [*causes, "1,7,,"])
    assert all(cause in row["error"] for cause, row in zip(causes.values(), failed, strict=True))
    assert last["correctness"] == "1.0"


@pytest.mark.parametrize("options", [["--from-note", 0], ["--from-note", 5, "--to-note", 2]])
def test_a_range_that_fits_no_target_stops_the_run(tmp_path, options):
    with pytest.raises(InputError, match=r"from.note"):
        scored(tmp_path, [",,,"], *options)
