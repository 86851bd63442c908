"""What an export has beside its trials: people's answers, and the outcomes of adaptive tests."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from sungrecall.formats.tabular.records import plain_name, read_records
from sungrecall.formats.values import parse_number
from sungrecall.tables.files import EXPORT_MARKER, unguard

OF_PEOPLE = (
    ("answers.csv", "question", "answer"),
    ("scales.csv", "scale", "sum"),
    ("thresholds.csv", "block", "threshold_cents"),
)


def answers_beside(trials: Path, questions: Collection[str]) -> dict[str, dict[str, str]]:
    """For each of those questions that was asked, each participant's first answer, by their ID as it is written."""
    wanted, answers = set(map(plain_name, questions)), defaultdict[str, dict[str, str]](dict)
    for name, participant, value in _about_people(trials) if wanted else ():
        if plain_name(name) in wanted and value:
            answers[name].setdefault(participant, value)
    return dict(answers)


def _about_people(trials: Path) -> Iterator[tuple[str, str, str]]:
    """A summed score counts as an answer to its scale's name, and a threshold to its block's."""
    for table, name, value in OF_PEOPLE:
        for cells in rows_beside(trials, table, ["participant", name, value]):
            yield cells[name], cells["participant"], cells[value]


def adaptive_tests_beside(trials: Path | None, people: Collection[str]) -> list[dict[str, Any]]:
    """Those of these people that gave an ability."""
    numbers = ["ability", "ability_se"]
    rows = rows_beside(trials, "adaptive_tests.csv", ["participant", "session", "block", *numbers]) if trials else []
    return [
        {name: parse_number(cell) if name in numbers else unguard(cell) for name, cell in cells.items()}
        for cells in rows
        if cells["ability"] and unguard(cells["participant"]) in people
    ]


def rows_beside(trials: Path, name: str, required: list[str]) -> list[dict[str, str]]:
    is_exported = trials.with_name(EXPORT_MARKER).is_file() and trials.with_name(name).is_file()
    return [cells for _, cells in read_records(trials.with_name(name), required)] if is_exported else []
