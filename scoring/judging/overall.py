"""`overall`: the chance that a jury passes the take, which it does only if pitch, rhythm and completeness all pass."""

import math

import numpy as np

from scoring.calibration import FIRST_PARTS, PARTS, Calibration, JuryModel
from scoring.judging.attempt import Attempt
from scoring.judging.first_mistakes import measure_first_mistakes
from scoring.judging.mistakes import measure_mistakes
from scoring.notes import Measures, Notes
from scoring.profile import Profile
from scoring.robust import median

FAR = 2
"""A target this many times longer or shorter than any in the calibration is flagged."""


def overall_measures(target: Notes, attempt: Attempt, profile: Profile) -> Measures:
    diagnosis, calibration = attempt.diagnosis, profile.calibration
    if diagnosis.fit is None:
        return dict.fromkeys(["overall", *(f"{part}_score" for part in PARTS)], 0.0)
    measure = measure_first_mistakes if calibration.parts is FIRST_PARTS else measure_mistakes
    parts = part_scores(measure(target, attempt), calibration.notes, calibration.parts)

    # Mistakes are measured in the singer's own key and time. Where those are not free, a fixed rule charges for them.
    parts["pitch"] *= _within(100 * (diagnosis.fit.key - diagnosis.reference), profile.pitch_tolerance)
    if diagnosis.along:
        lags = np.abs([note.timing_ms for note in diagnosis.verdicts if note.timing_ms is not None])
        parts["rhythm"] *= _within(median(lags) / 1000, profile.timing_tolerance)
    return {"overall": math.prod(parts.values()), **{f"{part}_score": score for part, score in parts.items()}}


def _within(error: float, tolerance: float) -> float:
    """1 with no error, a half at the tolerance, and soon 0 beyond it."""
    return 1 / (1 + (error / tolerance) ** 4)


def part_scores(
    mistakes: dict[str, float], model: JuryModel, parts: dict[str, tuple[str, ...]] = PARTS
) -> dict[str, float]:
    costs = {part: sum(model.weights[name] * mistakes[name] for name in names) for part, names in parts.items()}
    return {part: 1 / (1 + math.exp(min(cost - model.intercepts[part], 200))) for part, cost in costs.items()}


def far_from_calibration(target: Notes, calibration: Calibration) -> bool:
    sizes = ((len(target), calibration.target_notes), (np.ptp(target[:, :2]), calibration.target_seconds))
    return any(not low / FAR < size < high * FAR for size, (low, high) in sizes)
