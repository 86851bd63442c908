"""`overall`: the chance that a jury passes the take."""

import math

import numpy as np

from scoring.diagnosis import Diagnosis
from scoring.notes import Contour, Measures, Notes
from scoring.profile import Calibration

FAR = 1.75


def overall_measures(
    target: Notes, recall: Notes, contour: Contour | None, diagnosis: Diagnosis, calibration: Calibration
) -> Measures:
    if diagnosis.fit is None:
        return {}
    paired = [note for note in diagnosis.notes if note.cents is not None]
    faults = {
        "pitch": np.mean([min(abs(note.cents or 0), 200) / 100 for note in paired]),
        "rhythm": np.mean([min(abs(note.timing_ms or 0), 300) / 1000 for note in paired]) / diagnosis.fit.tempo_ratio,
        "completeness": (len(diagnosis.missed) + (len(recall) - len(paired)) / 2) / len(target),
    }
    model = calibration.notes
    costs = {f"{part}_score": model.weights[part] * float(value) for part, value in faults.items()}
    costs["overall"] = sum(costs.values())
    return {name: 1 / (1 + math.exp(min(cost - model.intercept, 700))) for name, cost in costs.items()}


def far_from_calibration(target: Notes, calibration: Calibration) -> bool:
    sizes = ((len(target), calibration.target_notes), (np.ptp(target[:, :2]), calibration.target_seconds))
    return any(not low / FAR <= size <= high * FAR for size, (low, high) in sizes)
