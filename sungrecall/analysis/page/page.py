"""study.html: one offline page with the findings, their figures and the methods."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

import numpy as np
from jinja2 import ChoiceLoader, PackageLoader

from scoring.notes import OCTAVE
from sungrecall.analysis import results
from sungrecall.analysis.model.comparisons import POOLED, Comparison
from sungrecall.analysis.model.sample import CONDITION, IN_TIME
from sungrecall.analysis.page.intervals import MOST_NAMED, Point, curves, in_rows, ranked
from sungrecall.analysis.page.methods import methods, references
from sungrecall.analysis.page.progress import ScoredTake, progress_figures
from sungrecall.analysis.page.raters import raters_figure
from sungrecall.analysis.page.residuals import residual_figure
from sungrecall.analysis.page.wrong_notes import notes_shown, wrong_note_figures
from sungrecall.analysis.progress import Series
from sungrecall.analysis.selection import USUAL_KIND
from sungrecall.analysis.study import Findings
from sungrecall.formats.recalls import TARGET_SUFFIXES
from sungrecall.report.page import templates
from sungrecall.trial.fields import FIELDS

MOST_ROWS = 100
"""Of a table on the page. The CSV files have them all."""
MOST_CONTOURS, MOST_PUPILS = 48, 30
HIGHER_IS_WORSE = (
    "_error",
    "_precision",
    "_steadiness",
    "wrong_notes",
    "missed_notes",
    "extra_notes",
    "mistimed_notes",
)
MOST_DECIMALS = 3


@dataclass
class Figures:
    """Each SVG by the name of its file, and which of them belong to each part of the page."""

    svgs: dict[str, str] = field(default_factory=dict)
    parts: dict[str, list[str]] = field(default_factory=dict)

    def add(self, part: str, svgs: Iterable[str]) -> None:
        drawn = list(svgs)
        names = [part] if len(drawn) == 1 else [f"{part}-{number}" for number in range(1, len(drawn) + 1)]
        self.svgs |= zip(names, drawn, strict=True)
        self.parts[part] = names


def study_page(findings: Findings, title: str, groups: list[results.Row]) -> tuple[str, dict[str, str]]:
    """The page, and its figures by name."""
    abilities, items = results.ability_rows(findings), results.item_rows(findings)
    short = short_names([row["item"] for row in items])
    model, figures = findings.model, Figures()
    if model:
        figures.add("abilities", [_ability_figure(findings, abilities)])
        figures.add("residuals", [residual_figure(model, _scale(findings))])
        if sung := [row for row in items if row["trials"]]:
            figures.add("melodies", [_difficulty_figure(findings, sung, short)])
    contours = _contours(findings, items)
    if contours:
        figures.add("notes", wrong_note_figures({short[item]: findings.notes.melodies[item] for item in contours}))
    for comparison in findings.comparisons:
        figures.add(f"{comparison.factor}s", [_comparison_figure(findings, comparison)])
    if findings.agreement:
        figures.add("raters", [raters_figure(findings.agreement, _quantity(findings))])
    pupils = _pupils(findings)
    for number, takes in enumerate(list(pupils.values())[:MOST_PUPILS], 1):
        figures.add(f"progress-{number}", progress_figures(takes, _quantity(findings)))

    paragraph = methods(findings)
    loader = ChoiceLoader([PackageLoader("sungrecall.analysis.page"), PackageLoader("sungrecall.report")])
    environment = templates().overlay(loader=loader)
    environment.filters = environment.filters | {
        "fixed": _fixed,
        "places": _places,
        "p_value": _p_value,
        "count": "{:,}".format,
    }
    page = environment.get_template("study.html").render(
        title=title,
        findings=findings,
        model=model,
        sample=findings.sample,
        measure=findings.measure,
        decimals=min(MOST_DECIMALS, _places(float(findings.sample.scores.std())) + 1),
        factor_columns=[column.name for column in model.fixed.columns if column.levels] if model else [],
        is_latent=_is_latent(findings),
        higher_is_worse=_higher_is_worse(findings.measure),
        figures=figures,
        groups=groups,
        abilities=abilities,
        items=items,
        short=short,
        contours=len(contours),
        singers=results.singer_rows(findings),
        other_keys=sum(bool((trial.key_shift or 0) % OCTAVE) for trial in findings.selection.kept),
        pupils=list(pupils),
        most={"rows": MOST_ROWS, "named": MOST_NAMED, "pupils": MOST_PUPILS},
        methods=paragraph,
        references=references(paragraph),
    )
    return page, figures.svgs


def short_names(items: list[str]) -> dict[str, str]:
    """Files lose their common folder and their suffix, if that leaves them distinct.

    >>> list(short_names(["tunes/a.mid", "tunes/b.mid"]).values())
    ['a', 'b']
    """
    paths = [PurePosixPath(item) for item in items]
    folder = len(os.path.commonprefix(items).rpartition("/")[0])  # noqa: RUF071 (of text, which may be no path)
    names = [
        item[folder:].lstrip("/").removesuffix(path.suffix) if path.suffix.lower() in TARGET_SUFFIXES else item
        for item, path in zip(items, paths, strict=True)
    ]
    return dict(zip(items, names if len(set(names)) == len(items) else items, strict=True))


def _quantity(findings: Findings) -> str:
    return "Correctness" if findings.measure == "correctness" else findings.measure


def _is_latent(findings: Findings) -> bool:
    return bool(findings.model and findings.model.fit.reading_noise.any())


def _scale(findings: Findings) -> str:
    return f"{'latent ' * _is_latent(findings)}{findings.measure}"


def _higher_is_worse(measure: str) -> bool:
    return measure in FIELDS and FIELDS[measure].unit != "0 to 1" and measure.endswith(HIGHER_IS_WORSE)


def _ability_figure(findings: Findings, rows: list[results.Row]) -> str:
    conditions = findings.sample.factors.get(CONDITION)
    points = [
        Point(
            row["participant"] + (f" ({row['condition']})" if "condition" in row else ""),
            *(row["ability"], row["ability_low"], row["ability_high"], row["mean_score"]),
            series=conditions.levels.index(row["condition"]) if conditions and "condition" in row else 0,
            group=row.get("condition", ""),
        )
        for row in rows
    ]
    average = float(np.mean([point.value for point in points]))
    return ranked(points, f"Ability ({_scale(findings)})", "participant", average)


def _difficulty_figure(findings: Findings, rows: list[results.Row], short: dict[str, str]) -> str:
    points = [
        Point(short[row["item"]], row["difficulty"], row["difficulty_low"], row["difficulty_high"]) for row in rows
    ]
    return ranked(points, f"Difficulty ({_scale(findings)})", "melody", 0)


def _comparison_figure(findings: Findings, comparison: Comparison) -> str:
    quantity = f"Mean {_scale(findings)}"
    if comparison.factor in IN_TIME:
        return curves(comparison, quantity)
    means = enumerate(zip(comparison.levels, comparison.means[POOLED], strict=True))
    points = [Point(level, mean.estimate, mean.low, mean.high, series=place) for place, (level, mean) in means]
    return in_rows(points, quantity, comparison.factor)


def _contours(findings: Findings, items: list[results.Row]) -> list[str]:
    """The melodies that were sung most, hardest first."""
    melodies = findings.notes.melodies
    shown = [row for row in items if row["item"] in melodies and notes_shown(melodies[row["item"]])]
    most_sung = sorted(shown, key=lambda row: -row["trials"])[:MOST_CONTOURS]
    most_sung.sort(key=lambda row: -row["difficulty"] if findings.model else row["mean_score"])
    return [row["item"] for row in most_sung]


def _pupils(findings: Findings) -> dict[str, list[ScoredTake]]:
    """Where there is a model, only the people who sang a melody again."""
    sung = findings.selection.sung
    short, kinds = short_names(sorted({trial.item for trial in sung} - {""})), {trial.kind for trial in sung}
    by_person: dict[str, list[Series]] = defaultdict(list)
    for series in findings.progress:
        by_person[series[0].participant].append(series)

    def takes(own: list[Series]) -> Iterator[ScoredTake]:
        conditions = {series[0].condition for series in own}
        for trial in chain.from_iterable(own):
            kind = trial.kind if len(kinds) > 1 and trial.kind != USUAL_KIND else ""
            apart = ", ".join(filter(None, (kind, trial.condition if len(conditions) > 1 else "")))
            melody = short.get(trial.item, "All takes") + (f" ({apart})" if apart else "")
            yield ScoredTake(melody, trial.score or 0, trial.started)

    return {
        name: list(takes(own))
        for name, own in sorted(by_person.items())
        if not findings.model or (short and max(map(len, own)) > 1)
    }


def _places(spread: float) -> int:
    """The decimals that give a spread two significant digits."""
    return max(0, 1 - math.floor(math.log10(spread))) if spread else 1


def _fixed(value: float | None, decimals: int) -> str:
    return "–" if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def _p_value(p: float) -> str:
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")
