"""`overall`: the chance that a jury passes the take, which it does only if pitch, rhythm and completeness all pass."""

import math

import numpy as np

from scoring.calibration import PARTS, Calibration, Model
from scoring.diagnosis import Diagnosis
from scoring.faults import measure_faults
from scoring.notes import Contour, Measures, Notes
from scoring.profile import Profile

FAR = 2
"""A target this many times longer or shorter than any in the calibration is flagged."""


def overall_measures(
    target: Notes, recall: Notes, contour: Contour | None, diagnosis: Diagnosis, profile: Profile
) -> Measures:
    if diagnosis.fit is None:
        return {}
    model = profile.calibration.contour
    if contour is None or model is None:
        contour, model = None, profile.calibration.notes
    parts = part_scores(measure_faults(target, recall, contour, diagnosis, diagnosis.fit), model)

    # The faults are measured in the singer's own key. Where that key is itself a fault, this rule charges for it.
    cents = 100 * abs(diagnosis.fit.key - diagnosis.reference)
    parts["pitch"] /= 1 + (cents / profile.pitch_tolerance) ** 4
    return {"overall": math.prod(parts.values())} | {f"{part}_score": score for part, score in parts.items()}


def part_scores(faults: dict[str, float], model: Model) -> dict[str, float]:
    costs = {part: sum(model.weights[name] * faults[name] for name in names) for part, names in PARTS.items()}
    return {part: 1 / (1 + math.exp(min(cost - model.intercepts[part], 200))) for part, cost in costs.items()}


def far_from_calibration(target: Notes, calibration: Calibration) -> bool:
    sizes = ((len(target), calibration.target_notes), (np.ptp(target[:, :2]), calibration.target_seconds))
    return any(not low / FAR < size < high * FAR for size, (low, high) in sizes)
