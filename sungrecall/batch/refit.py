"""Calibrate `overall` on a manifest of graded takes."""

import math
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tomli_w

from scoring.calibration import Calibration
from scoring.errors import InputError
from scoring.judging.jury_fitting import LEAST_OF_EACH, Agreement, Graded, agreement, fit_model, held_out_scores
from scoring.judging.mistakes import measure_mistakes
from sungrecall.batch.jobs import plan
from sungrecall.batch.manifest import Manifest, ManifestRow
from sungrecall.formats.values import parse_number
from sungrecall.messages import Progress
from sungrecall.trial.declare import Given
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.judge import judge, score_trial
from sungrecall.trial.result import Result

PASSES, FAILS = ("pass", "passed", "true", "yes", "1"), ("fail", "failed", "false", "no", "0")
PLANTED_SHARES = (1 / 6, 1 / 6, 1 / 4, 1 / 4)
"""Of a target's notes. Our choice: two or three in twelve."""
HEADER = "# Written by `sungrecall refit`. It is a profile, so other settings may be added above [calibration]."


@dataclass(frozen=True)
class GradedTake:
    result: Result
    passed: bool
    grade: float | None

    def graded(self) -> Graded:
        melody = tuple(np.diff(self.result.target[:, 2]).round(2).tolist())  # the same tune in any key
        return Graded(measure_mistakes(self.result.target, self.result.attempt), self.passed, self.grade, melody)

    def spoilt(self, wrong_notes: int, rng: np.random.Generator) -> Graded:
        """The same singing against a target in which some notes are a semitone away, taken for a fail."""
        result, target = self.result, self.result.trial.target.copy()
        moved = rng.choice(result.attempt.stretch, wrong_notes, replace=False)
        target[moved, 2] += rng.choice([-1, 1], wrong_notes)
        spoilt = judge(result.trial.changed(target=target), result.heard)
        mistakes = measure_mistakes(spoilt.target, spoilt.attempt)
        return replace(self.graded(), mistakes=mistakes, passed=False, grade=None, planted=True)


def planted_fails(takes: list[GradedTake]) -> list[Graded]:
    """The best passes with wrong notes planted, since a jury seldom hears a take with few faults but plain ones."""
    passes = [take for take in takes if take.passed]
    top_grade = max((take.grade for take in passes if take.grade is not None), default=None)
    best = [take for take in passes if take.grade == top_grade]
    rng = np.random.default_rng(0)
    return [
        take.spoilt(max(round(share * len(take.result.attempt.stretch)), 1), rng)
        for take in (best if len(best) >= LEAST_OF_EACH else passes)
        for share in PLANTED_SHARES
    ]


def read_takes(
    manifest: Manifest, verdict: str, grade: str | None, options: Given, progress: Progress
) -> list[GradedTake]:
    """The rows that have a verdict, some singing and no technical fault."""
    verdicts, grades = _column(manifest, verdict), grade and _column(manifest, grade)
    labels = [
        (_verdict(row, verdicts, number), _grade(row, grades, number) if grades else None)
        for number, row in enumerate(manifest.rows, 1)
    ]
    jobs = list(plan(manifest, options))
    for number, (job, (passed, _)) in enumerate(zip(jobs, labels, strict=True), 1):
        if isinstance(job, str) and passed is not None:
            raise InputError(f"Row {number}: {job}")
    takes = []
    for number, (job, (passed, mark)) in enumerate(zip(jobs, labels, strict=True), 1):
        if not isinstance(job, str) and passed is not None:
            result = score_trial(job.trial, job.recall or [])
            if result.sung_notes and not technical_faults(result.flags):
                takes.append(GradedTake(result, passed, mark))
        progress("Scoring", number, len(jobs))
    return takes


def calibrate(takes: list[GradedTake], source: str, strict: bool = False) -> tuple[Calibration, Agreement | None]:
    """The fit on all the takes, and its agreement on held-out melodies if there is more than one.

    With `strict`, takes with planted wrong notes teach the model too. Agreement is with the real verdicts alone.
    """
    if not _enough(takes):
        passes = sum(take.passed for take in takes)
        raise InputError(
            f"A fit needs at least {LEAST_OF_EACH} passes and {LEAST_OF_EACH} fails with singing in them. "
            f"There are {passes} and {len(takes) - passes}."
        )
    graded = [take.graded() for take in takes]
    planted = planted_fails(takes) if strict else []
    counts = [len(take.result.target) for take in takes]
    seconds = [round(float(np.ptp(take.result.target[:, :2])), 2) for take in takes]
    calibration = Calibration(
        format_version=3,
        source=source,
        takes=len(takes),
        target_notes=(min(counts), max(counts)),
        target_seconds=(min(seconds), max(seconds)),
        notes=fit_model(graded + planted),
    )
    if not _has_both_in_two_melodies(graded):
        return calibration, None
    return calibration, agreement(held_out_scores(graded, graded + planted), graded)


def as_toml(calibration: Calibration) -> str:
    return f"{HEADER}\n\n" + tomli_w.dumps({"calibration": calibration.model_dump(exclude_none=True)})


def holds_only_a_calibration(path: Path) -> bool:
    try:
        return set(tomllib.loads(path.read_text(encoding="utf-8-sig"))) <= {"calibration"}
    except ValueError:
        return False


def _enough(takes: list[GradedTake]) -> bool:
    return LEAST_OF_EACH <= sum(take.passed for take in takes) <= len(takes) - LEAST_OF_EACH


def _has_both_in_two_melodies(takes: list[Graded]) -> bool:
    return all(len({take.melody for take in takes if take.passed == passed}) > 1 for passed in (True, False))


def _column(manifest: Manifest, name: str) -> str:
    for column in manifest.columns:
        if "_".join(column.lower().split()) == "_".join(name.lower().split()):
            return column
    raise InputError(f"The manifest has no column '{name}'. Name yours with --verdict, and any grades with --grade.")


def _verdict(row: ManifestRow, column: str, number: int) -> bool | None:
    text = row.get(column)
    if text is not None and text.lower() not in PASSES + FAILS:
        raise InputError(f"Row {number}: the {column} '{text}' is neither pass nor fail.")
    return None if text is None else text.lower() in PASSES


def _grade(row: ManifestRow, column: str, number: int) -> float | None:
    text = row.get(column)
    try:
        if text is None or math.isfinite(parse_number(text)):
            return None if text is None else parse_number(text)
    except ValueError:
        pass
    raise InputError(f"Row {number}: the {column} '{text}' is not a number.")
