from pathlib import Path

import numpy as np
import pytest

import sungrecall
from sungrecall.output import Output
from sungrecall.tables.trials import TrialRow, is_our_table, write_tables
from tests.studies import table

TARGET = sungrecall.melody("twinkle")
RELEASED = Path(__file__).parents[2] / "released"
NAMES = ("trials", "notes", "participants")


def written(folder, result, **cells):
    cells = {"participant": "ann", **cells}
    with Output(folder, "batch", lambda path: False) as output:
        write_tables([TrialRow(cells, result, TARGET)], output, dict.fromkeys(cells, ""))
        output.publish()
    return [table(folder / f"{name}.csv") for name in NAMES]


def test_only_the_verdicts_that_count_are_pooled(tmp_path):
    """The second rendition is 20 cents sharp and lacks its fifth note. The first is 30 cents flat."""
    again = np.delete(TARGET, 4, axis=0) + np.array([9, 9, 0.2])
    result = sungrecall.score(TARGET, np.vstack([TARGET - np.array([0, 0, 0.3]), again]))
    _, notes, [ann] = written(tmp_path, result.to_dict())
    assert [(note["scored"], note["certainty"]) for note in notes] == [("false", "1.0")] * 14 + [("true", "1.0")] * 13
    assert next(name for name in ann if name.startswith("mean_")) == "mean_correctness"
    assert (float(ann["mean_correctness"]), float(ann["note_bias"])) == pytest.approx((13 / 14, 20))


def test_what_the_release_did_not_store_is_an_empty_cell(tmp_path):
    stored = sungrecall.score(TARGET, sungrecall.transpose(TARGET, 0.2)).to_dict()
    for name in ("correctness", "near_misses", "renditions", "target_verdicts"):
        del stored[name]
    for note in stored["notes"]:
        del note["certainty"], note["scored"]
    [trial], notes, [ann] = written(tmp_path, stored)
    new = trial["correctness"], trial["renditions"], notes[0]["certainty"], notes[0]["scored"], ann["mean_correctness"]
    assert set(new) == {""}
    assert (ann["trials_used"], float(ann["note_bias"])) == ("1", 20)


def test_a_user_s_column_gives_way_to_a_new_one_of_ours(tmp_path):
    [trial], [note, *_], _ = written(tmp_path, sungrecall.score(TARGET, TARGET).to_dict(), correctness="a", scored="b")
    assert (trial["input_correctness"], trial["correctness"], trial["scored"]) == ("a", "1.0", "b")
    assert (note["input_correctness"], note["input_scored"], note["scored"]) == ("a", "b", "true")


def test_someone_in_several_conditions_has_one_row_that_names_them_all(tmp_path):
    rows = [TrialRow({"participant": "ann", "Condition": name}) for name in ("quiet", "noise", "", "quiet")]
    with Output(tmp_path, "batch", lambda path: False) as output:
        write_tables(rows, output, {"participant": "", "Condition": ""})
        output.publish()
    assert [(row["condition"], row["trials"]) for row in table(tmp_path / "participants.csv")] == [("quiet;noise", "4")]


def test_old_and_new_tables_are_known_as_ours(tmp_path):
    written(tmp_path, sungrecall.score(TARGET, TARGET).to_dict())
    for folder in (tmp_path, RELEASED / "batch_v1/out", RELEASED / "export_v1"):
        assert all(is_our_table(folder / f"{name}.csv") for name in NAMES)
