"""What `sungrecall.analyse` returns, and the files that it writes."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sungrecall.analysis import results
from sungrecall.analysis.columns import Choices
from sungrecall.analysis.groups import group_rows
from sungrecall.analysis.new_melodies import new_melody
from sungrecall.analysis.results import Row
from sungrecall.analysis.study import Findings, analyse_table, check_can_predict
from sungrecall.analysis.table import read_table, table_of
from sungrecall.formats.tabular.records import plain_name
from sungrecall.formats.targets import read_target
from sungrecall.output import Output, begins_like
from sungrecall.report.page import is_our_page
from sungrecall.tables.files import write_csv

PAGE, MODEL, FIGURES = "study.html", "model.json", "figures"
DIGITS = 8
ITEM_HEADER = ("item", "difficulty", "difficulty_se")
OPENINGS = {
    "abilities.csv": rb"ability_se\W+ability_low",
    "items.csv": rb"difficulty_se\W+difficulty_low",
    "singers.csv": rb"note_bias.+interval_compression",
    "item_notes.csv": rb"takes\W+right\W+wrong_pitch",
    "comparisons.csv": rb"factor\W+kind.+p_holm",
    "groups.csv": rb"participants\W+trials\W+mean\W+sd",
    MODEL: rb'"bounded": \w+,\s+"trials"',
}
"""What our own files have near the top, and a user's of the same name would not."""


class Analysis:
    """A study's results. Each table is a list of rows by column name, which `pandas.DataFrame` takes as it is."""

    def __init__(self, findings: Findings, title: str) -> None:
        self._findings, self._title = findings, title

    @cached_property
    def abilities(self) -> list[Row]:
        return results.ability_rows(self._findings)

    @cached_property
    def items(self) -> list[Row]:
        return results.item_rows(self._findings)

    @cached_property
    def singers(self) -> list[Row]:
        return results.singer_rows(self._findings)

    @cached_property
    def item_notes(self) -> list[Row]:
        return results.note_rows(self._findings)

    @cached_property
    def comparisons(self) -> list[Row]:
        return results.comparison_rows(self._findings)

    @cached_property
    def groups(self) -> list[Row]:
        return group_rows(self._findings.sample)

    @cached_property
    def model(self) -> Row:
        """What model.json holds."""
        return results.model_summary(self._findings)

    def predict(self, melody: str | Path | ArrayLike | Mapping[str, float]) -> tuple[float, float]:
        """The difficulty of a melody that nobody sang, and its standard error. Give any target, or its features."""
        model = check_can_predict(self._findings.model)
        if isinstance(melody, Mapping):
            notes, given = None, {plain_name(name): str(value) for name, value in melody.items()}
        else:
            notes, given = read_target(melody), {}
        return model.predicted_difficulty(new_melody("The melody", notes, given, model.melody_features).features)

    @cached_property
    def _page(self) -> tuple[str, dict[str, str]]:
        from sungrecall.analysis.page.page import study_page  # matplotlib is slow to load

        return study_page(self._findings, self._title, self.groups)

    def html(self) -> str:
        """What study.html holds."""
        return self._page[0]

    def write(self, folder: str | Path) -> None:
        """The tables, model.json, study.html and its figures. Of the tables with no rows, only items.csv is written."""
        page, figures = self._page
        tables = {"abilities": self.abilities, "items": self.items, "singers": self.singers}
        tables |= {"item_notes": self.item_notes, "comparisons": self.comparisons, "groups": self.groups}
        source = self._findings.table.path
        with Output(Path(folder), "analyse", _looks_ours, inputs=[source] if source else []) as output:
            output.check([PAGE, MODEL, *(f"{name}.csv" for name, rows in tables.items() if rows or name == "items")])
            with output.alone([FIGURES]):
                for name, rows in tables.items():
                    if rows or name == "items":
                        _write_table(output, name, rows)
                output.write(MODEL, json.dumps(self.model, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
                output.write(PAGE, page)
                for name, svg in figures.items():
                    output.write(f"{FIGURES}/{name}.svg", svg)
                for name in output.earlier_names():
                    if not output.has(name):
                        output.retire(name)
                output.publish()

    def __repr__(self) -> str:
        shown = ("measure", "trials", "participants", "items", "reliability")
        return f"Analysis({', '.join(f'{name}={self.model[name]!r}' for name in shown)})"


def analyse(
    trials: str | Path | Iterable[Mapping[str, Any]],
    *,
    measure: str | None = None,
    participant: str | None = None,
    item: str | None = None,
    condition: str | None = None,
    features: str | Sequence[str] = (),
    blocks: str | Sequence[str] = (),
    order: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    reliability: float | None = None,
    predict: str | Path | None = None,
    title: str = "Study results",
) -> Analysis:
    """Abilities, difficulties and reliability from one mixed model. The keywords are the options of the command.

    `trials` is a table's file, the folder that `batch` or `export` wrote, a data frame, or rows by column name.

    >>> import sungrecall
    >>> trials = [
    ...     {"participant": f"p{person}", "melody": f"m{tune}", "score": person - 2 * tune + (person * tune) % 3}
    ...     for person in range(8)
    ...     for tune in range(6)
    ... ]
    >>> analysis = sungrecall.analyse(trials, measure="score")
    >>> max(analysis.items, key=lambda row: row["difficulty"])["item"], round(analysis.model["reliability"], 2)
    ('m5', 0.99)
    """
    choices = Choices(
        measure,
        participant,
        item,
        condition,
        _names(features),
        _names(blocks),
        reliability,
        _names(order),
        _names(missing),
    )
    if isinstance(trials, str | os.PathLike):
        table = read_table(Path(trials), choices)
    else:
        table = table_of(trials.to_dict("records") if hasattr(trials, "to_dict") else trials, choices)
    return Analysis(analyse_table(table, choices, Path(predict) if predict else None), title)


def _names(given: str | float | Sequence[str | float]) -> tuple[str, ...]:
    names = str(given).split(",") if isinstance(given, str | int | float) else map(str, given)
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))


def _write_table(output: Output, name: str, rows: list[Row]) -> None:
    def cell(value: Any) -> Any:
        return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value

    header = list(rows[0] if rows else ITEM_HEADER)
    with output.open(f"{name}.csv") as file:
        write_csv(file, header, ([cell(row.get(column)) for column in header] for row in rows))


def _looks_ours(path: Path) -> bool:
    if path.suffix == ".svg":
        return begins_like(path, b"<desc>Drawn by sungrecall</desc>")
    return is_our_page(path) if path.name == PAGE else path.name in OPENINGS and begins_like(path, OPENINGS[path.name])
