"""The sortable page that leads to a study's reports."""

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from sungrecall.report.page import templates
from sungrecall.report.summary import shown_headlines
from sungrecall.tables.trials import Tally, TrialRow
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.flags import explain, technical_faults

HEADLINES = {"correctness": "Correctness", "overall": "Overall"}
SCORES = {
    "pitch_score": "Pitch",
    "rhythm_score": "Rhythm",
    "completeness_score": "Complete",
    "accuracy": "Accuracy",
    "opti3": "opti3",
}
ROUTINE = {"outside_calibration"}
"""Flags that say something of the target, and nothing of the take."""


def write_index(
    trials: Iterable[TrialRow], columns: list[str], reports: Mapping[int, str], tally: Tally, file: BinaryIO
) -> None:
    """Technical faults come first, then other flags, then rows that failed, then the rest."""
    others = [name for name in columns if name != "recall_file"]
    rows = sorted((_row(number, trial, others) for number, trial in enumerate(trials, 1)), key=lambda row: row["rank"])
    labels = {**HEADLINES, "passed": "Passed", **SCORES}
    scores = [(label, FIELDS[name].meaning) for name, label in labels.items()]
    page = templates().get_template("index.html")
    page.stream(rows=rows, reports=reports, columns=others, scores=scores, tally=tally).dump(file, "utf-8", "replace")


def _row(number: int, trial: TrialRow, columns: list[str]) -> dict[str, Any]:
    result = trial.result or {}
    flags = result.get("flags", [])
    faults = technical_faults(flags)
    return {
        "number": number,
        "rank": 0 if faults else 1 if set(flags) - ROUTINE else 2 if trial.error else 3,
        "recall": trial.columns["recall_file"],
        "cells": [trial.columns[name] for name in columns],
        "error": trial.error,
        "flags": [
            (flag, explain(flag), "fault" if flag in faults else "routine" if flag in ROUTINE else "") for flag in flags
        ],
        "headlines": [(result.get(name), shown) for name, shown in shown_headlines(result).items()],
        "passed": result.get("passed"),
        "scores": [result.get(name) for name in SCORES],
    }
