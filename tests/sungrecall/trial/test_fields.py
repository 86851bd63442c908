"""The docs and the code say the same."""

import re
from pathlib import Path

import numpy as np
import pytest

import sungrecall
from scoring.calibration import MISTAKES
from scoring.judging import mistakes
from sungrecall.trial.fields import FIELDS, LEFT_OUT_SECONDS, MELODY_FIELDS, NOTE_FIELDS, OTHER_FIELDS
from sungrecall.trial.flags import FLAGS
from tests.scoring.melodies import TIME, TUNE, held

DOCS = Path(__file__).parents[3] / "docs/reference"
PAGE = (DOCS / "fields.md").read_text(encoding="utf-8")


def documented(header):
    """Each name in the tables with that header, and the cell beside it. A row may hold several names."""
    tables = re.findall(rf"^\| {header} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    rows = [row.strip("| ").split(" | ") for table in tables for row in table.splitlines()]
    return sorted((name.strip("`"), beside) for names, beside, _meaning in rows for name in names.split(", "))


def test_the_page_defines_every_field_and_no_other():
    fields = [*FIELDS.values(), *OTHER_FIELDS.values(), *NOTE_FIELDS.values(), *MELODY_FIELDS.values()]
    fields.append(LEFT_OUT_SECONDS)
    assert documented("Field") == sorted((field.name, field.unit) for field in fields)


def test_the_page_explains_every_flag_and_fault():
    assert documented("Flag") == sorted((name, "yes" if flag.fault else "no") for name, flag in FLAGS.items())


def test_every_mistake_is_defined_where_it_is_measured():
    assert sorted(re.findall(r"^ *(\w+)  +", mistakes.__doc__, re.MULTILINE)) == sorted(MISTAKES)


def test_results_fill_exactly_those_fields_with_values_of_their_kind():
    results = [sungrecall.score(TUNE, TUNE).to_dict(), held(40 * np.sin(36 * TIME)).to_dict()]
    results.append(sungrecall.score("happy-birthday", sungrecall.melody("happy-birthday")).to_dict())
    for result in results:
        assert list(result) == [*FIELDS, *OTHER_FIELDS]
        assert list(result["notes"][0]) == list(NOTE_FIELDS)
    for name, field in FIELDS.items():
        kinds = {type(result[name]).__name__ for result in results if result[name] is not None}
        assert kinds == {field.kind}, name


def test_the_python_page_runs_and_names_everything_public():
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert [name for name in sungrecall.__all__ if not re.search(rf"[`.]{name}\b", page)] == []


def test_the_example_profile_loads(tmp_path):
    (tmp_path / "ours.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert sungrecall.load_profile(tmp_path / "ours.toml").pass_threshold == pytest.approx(0.7)
