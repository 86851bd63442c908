"""Features of a target that may make it hard to recall. They are plain descriptions, and follow no one paper."""

import numpy as np

from scoring.notes import PITCH, PITCH_CLASSES, TIMES, Notes, in_order
from scoring.rounding import tidy
from scoring.tonality import find_key, key_correlations, whole_pitches

DECIMALS = 6
"""Our choice, to keep float error out of tables."""


def describe_melody(notes: Notes) -> dict[str, float | str | None]:
    """The `target_*` columns of a table, for a melody of at least one note.

    The duration is in seconds, from the first onset to the last offset. The range and the intervals are in semitones,
    up or down alike, and a single note has no intervals. Tonal clarity is the correlation with the best key's profile.

    >>> features = describe_melody(np.array([[0, 1, 62], [1, 2, 66], [2, 3, 69], [3, 4, 74]]))
    >>> features["target_range"], features["target_mean_interval"], features["target_key"]
    (12.0, 4.0, 'D major')
    """
    notes = in_order(notes)
    pitches = whole_pitches(notes[:, PITCH], remove_tuning=True)
    interval_sizes = np.abs(np.diff(notes[:, PITCH]))
    key = find_key(pitches)
    return {
        "target_notes": len(notes),
        "target_duration": tidy(np.ptp(notes[:, TIMES]), DECIMALS),
        "target_range": tidy(np.ptp(notes[:, PITCH]), DECIMALS),
        "target_mean_interval": tidy(interval_sizes.mean(), DECIMALS) if len(interval_sizes) else None,
        "target_largest_interval": tidy(interval_sizes.max(), DECIMALS) if len(interval_sizes) else None,
        "target_key": f"{PITCH_CLASSES[key.tonic]} {'minor' if key.minor else 'major'}",
        "target_tonal_clarity": tidy(key_correlations(pitches).max(), DECIMALS),
    }
