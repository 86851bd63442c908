"""What makes a melody hard to recall."""

import numpy as np

from scoring.notes import PITCH_CLASSES, Notes, in_order
from scoring.tonality import find_key, key_correlations, whole_pitches


def describe_melody(notes: Notes) -> dict[str, float | str | None]:
    """The `target_*` columns of a table. `sungrecall.fields.MELODY_FIELDS` defines them."""
    notes = in_order(notes)
    pitches = whole_pitches(notes[:, 2], remove_tuning=True)
    steps = np.abs(np.diff(notes[:, 2]))
    key = find_key(pitches)
    return {
        "target_notes": len(notes),
        "target_duration": round(float(np.ptp(notes[:, :2])), 6),
        "target_range": round(float(np.ptp(notes[:, 2])), 6),
        "target_mean_interval": round(float(steps.mean()), 6) if len(steps) else None,
        "target_largest_interval": round(float(steps.max()), 6) if len(steps) else None,
        "target_key": f"{PITCH_CLASSES[key.tonic]} {'minor' if key.minor else 'major'}",
        "target_tonal_clarity": round(float(key_correlations(pitches).max()), 6),
    }
