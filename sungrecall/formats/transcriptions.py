"""A transcription as the kiosk's database and batch's cache keep it. Stored kiosk folders hold this form."""

import json
from dataclasses import asdict

import numpy as np

from realtime.hearing.transcription import LeftOut, Transcription
from scoring.notes import Contour

FRAME_TYPE = "<f8"


def encode(heard: Transcription) -> tuple[str, bytes | None]:
    """JSON for all but the contour, and the contour as little-endian float64 pairs of seconds and Hz."""
    described = {
        "notes": heard.notes.tolist(),
        "confidence": None if heard.confidence is None else heard.confidence.tolist(),
        "duration": heard.duration,
        "flags": heard.flags,
        "provenance": heard.provenance,
        **({"start": heard.start} if heard.start else {}),
        **({"left_out": [asdict(stretch) for stretch in heard.left_out]} if heard.left_out else {}),
    }
    if heard.contour is None:
        return json.dumps(described), None
    return json.dumps(described), np.column_stack([heard.contour.time, heard.contour.hz]).astype(FRAME_TYPE).tobytes()


def decode(text: str, frames: bytes | None) -> Transcription:
    described = json.loads(text)
    return Transcription(
        notes=np.array(described["notes"], dtype=float).reshape(-1, 3),
        confidence=None if described["confidence"] is None else np.array(described["confidence"], dtype=float),
        contour=None if frames is None else Contour(*np.frombuffer(frames, FRAME_TYPE).reshape(-1, 2).T.copy()),
        duration=described["duration"],
        flags=tuple(described["flags"]),
        provenance=described["provenance"],
        start=described.get("start", 0),
        left_out=tuple(LeftOut(**stretch) for stretch in described.get("left_out", ())),
    )
