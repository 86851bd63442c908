"""What a participant is shown of a take."""

from typing import Any

import numpy as np

from scoring.notes import hz_to_midi
from sungrecall.result import Result


def feedback_view(result: Result) -> dict[str, Any]:
    """The score, and the voice brought to the target's clock and key."""
    overall = result.scores["overall"]
    cents = result.scores["long_note_error"] if result.conditions.mode == "long_note" else None
    return {
        "score": None if overall is None else round(100 * overall),
        "cents": None if cents is None else round(cents),
        "in_tune": cents is not None and abs(cents) <= result.profile.pitch_tolerance,
        "target": result.target.tolist(),
        "hits": [note.target_index for note in result.diagnosis.notes if note.verdict == "hit"],
        "voice": _voice(result),
    }


def _voice(result: Result) -> list[tuple[float, float | None]]:
    contour, fit = result.heard.contour, result.diagnosis.fit
    if contour is None or fit is None:
        return []
    time = contour.time - result.delay
    if result.conditions.mode != "along":
        time = (time - fit.start_offset) / fit.tempo_ratio
    pitch = hz_to_midi(np.maximum(contour.hz, 1)) - result.diagnosis.reference
    return [
        (at, value if hz else None) for at, value, hz in np.column_stack([time, pitch, contour.hz]).round(3).tolist()
    ]
