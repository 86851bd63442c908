"""Accuracy measures, which ignore order (Silas and Müllensiefen, 2023)."""

import math

from scoring.notes import Measures, Notes
from scoring.profile import Profile


def accuracy_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    """Precision and recall have their usual sense, which the vignette's equations 2 and 3 exchange."""
    wanted = {round(pitch) for pitch in target[:, 2].tolist()}
    sung = [round(pitch) for pitch in recall[:, 2].tolist()]
    wanted_classes = {pitch % 12 for pitch in wanted}

    hits = sum(pitch % 12 in wanted_classes for pitch in sung)
    false_alarms = len(sung) - hits
    misses = len(wanted_classes - {pitch % 12 for pitch in sung})
    accuracy = hits / (hits + false_alarms + misses)
    proportion_correct = sum(pitch in wanted for pitch in sung) / len(sung) if sung else None
    length_weight = math.exp(-(math.log(len(sung) / len(target)) ** 2)) if sung else 0.0
    adjusted = accuracy if profile.length_adjusts == "accuracy" else proportion_correct or 0.0
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "accuracy": accuracy,
        "precision": hits / len(sung) if sung else None,
        "recall": hits / (hits + misses),
        "f1": 2 * hits / (2 * hits + false_alarms + misses),
        "accuracy_adjusted": adjusted * length_weight,
        "proportion_correct": proportion_correct,
        "target_pitches_found": len(wanted.intersection(sung)) / len(wanted),
    }
