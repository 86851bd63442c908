"""Calibrate `overall` on a manifest of graded takes."""

import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w

from scoring.calibration import Calibration
from scoring.errors import InputError
from scoring.judging.jury_fitting import LEAST_OF_EACH, Agreement, Graded, agreement, fit_model, held_out_scores
from scoring.judging.mistakes import measure_mistakes
from scoring.notes import Contour
from sungrecall.batch.jobs import Options, plan
from sungrecall.batch.manifest import Manifest, ManifestRow
from sungrecall.flags import technical_faults
from sungrecall.formats.values import parse_number
from sungrecall.judge import judge
from sungrecall.result import Result

PASSES, FAILS = ("pass", "passed", "true", "yes", "1"), ("fail", "failed", "false", "no", "0")
HEADER = "# Written by `sungrecall refit`. It is a profile, so other settings may be added above [calibration]."


@dataclass(frozen=True)
class GradedTake:
    result: Result
    passed: bool
    grade: float | None

    def graded(self, *, with_contour: bool) -> Graded:
        result, contour = self.result, self.result.heard.contour
        assert result.diagnosis.fit is not None
        recall = result.heard.notes - np.array([result.delay, result.delay, 0])
        curve = Contour(contour.time - result.delay, contour.hz) if contour and with_contour else None
        mistakes = measure_mistakes(result.target, recall, curve, result.diagnosis, result.diagnosis.fit)
        melody = tuple(np.diff(result.target[:, 2]).round(2).tolist())  # the same tune in any key
        return Graded(mistakes, self.passed, self.grade, melody)


def read_takes(
    manifest: Manifest, verdict: str, grade: str | None, options: Options, progress: Callable[[str, int, int], None]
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
            heard = job.hear()
            result = judge(job.target, heard, job.profile, job.conditions)
            if result.overall is not None and not technical_faults(result.flags):
                takes.append(GradedTake(result, passed, mark))
        progress("Scoring", number, len(jobs))
    return takes


def calibrate(takes: list[GradedTake], source: str) -> tuple[Calibration, dict[str, Agreement]]:
    """The fit on all the takes, and each model's agreement on held-out melodies if there is more than one."""
    if not _enough(takes):
        passes = sum(take.passed for take in takes)
        raise InputError(
            f"A fit needs at least {LEAST_OF_EACH} passes and {LEAST_OF_EACH} fails with singing in them. "
            f"There are {passes} and {len(takes) - passes}."
        )
    graded = {"notes": [take.graded(with_contour=False) for take in takes]}
    if _enough(recorded := [take for take in takes if take.result.heard.contour is not None]):
        graded["contour"] = [take.graded(with_contour=True) for take in recorded]
    counts = [len(take.result.target) for take in takes]
    seconds = [round(float(np.ptp(take.result.target[:, :2])), 2) for take in takes]
    calibration = Calibration(
        source=source,
        takes=len(takes),
        target_notes=(min(counts), max(counts)),
        target_seconds=(min(seconds), max(seconds)),
        notes=fit_model(graded["notes"]),
        contour=fit_model(graded["contour"]) if "contour" in graded else None,
    )
    checkable = {name: rows for name, rows in graded.items() if _has_both_in_two_melodies(rows)}
    return calibration, {name: agreement(held_out_scores(rows), rows) for name, rows in checkable.items()}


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
