"""The data that jsPsych saves, as CSV or JSON, with each recording inside it as base64."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_BASE64_BYTES, check_file
from sungrecall.formats.recordings.encoded import is_base64
from sungrecall.formats.tabular.delimited import LONGEST_LINE, SEPARATORS, open_text
from sungrecall.formats.tabular.unread import unread_table
from sungrecall.formats.tabular.workbooks import is_workbook

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
RESPONSE, KIND = "response", "trial_type"
Cells = dict[str, str]


def is_jspsych_export(path: Path) -> bool:
    if not path.is_file() or is_workbook(path):
        return False
    with open_text(path, "replace") as file:
        opening = file.readline(LONGEST_LINE)
    names = set(re.findall(r"\w+", opening))
    is_json = path.suffix.lower() in JSON_SUFFIXES or opening.lstrip().startswith("[{")
    return is_json or ({RESPONSE, KIND} <= names and "recall" not in map(str.lower, names))


def sung_trials(path: Path) -> Iterator[tuple[int, Cells, str]]:
    """Each trial that was to record: its number among all the trials, its other cells, and its response."""
    check_file(path, MAX_BASE64_BYTES)
    for number, trial in enumerate(_trials(path), 1):
        cells = {name: _text(value) for name, value in trial.items() if name is not None}
        response = cells.pop(RESPONSE, "")
        if is_base64(response) or cells.get(KIND, "").endswith("audio-response"):
            yield number, cells, response


def _trials(path: Path) -> Iterator[dict[Any, Any]]:
    try:
        with open_text(path) as file:
            opening = file.readline(LONGEST_LINE)
            file.seek(0)
            if opening.lstrip().startswith(("[", "{")):
                yield from _in_json(file.read())
            else:
                csv.field_size_limit(MAX_BASE64_BYTES)
                yield from csv.DictReader(file, delimiter=max(SEPARATORS, key=opening.count))
    except UnicodeError:
        raise unread_table(path) from None
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{path} can't be read as jsPsych's data: {error}.") from None


def _in_json(text: str) -> Iterator[dict[Any, Any]]:
    """JATOS puts one person's list of trials after another's."""
    decoder, end, between = json.JSONDecoder(), 0, re.compile(r"\S")
    while following := between.search(text, end):
        found, end = decoder.raw_decode(text, following.start())
        trials = found.get("trials", [found]) if isinstance(found, dict) else found
        if not isinstance(trials, list) or not all(isinstance(trial, dict) for trial in trials):
            raise ValueError("it is not a list of trials")
        yield from trials


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value)
