"""A judged take, as plain data. `judge.py` makes one, and `report/` shows it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.judging import JUDGING
from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import Diagnosis
from scoring.judging.expected import expected_times
from scoring.judging.verdicts import NoteVerdict, note_weight
from scoring.notes import Measures, Notes
from scoring.profile import Profile
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.trial import Trial
from sungrecall.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One judged take. Each field of `to_dict()` is also an attribute: `result.overall`, `result.notes`.

    >>> import sungrecall
    >>> result = sungrecall.score("C4 D4 E4 G4", sungrecall.melody("C4 D4 Eb4 G4"))
    >>> result.correct_notes, result.notes[2]["verdict"], result.to_dict()["missed"]
    (3, 'wrong_pitch', [])
    """

    trial: Trial
    heard: Transcription
    """On the recording's clock."""
    attempt: Attempt
    scores: Measures
    flags: list[str]

    @cached_property
    def target(self) -> Notes:
        """As it was played: in onset order, and transposed."""
        return self.trial.as_played

    @cached_property
    def profile(self) -> Profile:
        """With the trial's changes to it."""
        return self.trial.rules

    @property
    def diagnosis(self) -> Diagnosis:
        return self.attempt.diagnosis

    @property
    def delay(self) -> float:
        """Seconds taken off the recording's times before scoring."""
        return self.trial.recording_delay(self.heard.start)

    @property
    def placed_target(self) -> Notes:
        """The target where the verdicts expect it: on the recording's clock, and in the key that was allowed."""
        times = expected_times(self.target, self.diagnosis)
        return np.column_stack([times + self.delay, self.target[:, 2] + self.diagnosis.keys(len(self.target))])

    @property
    def placed_tones(self) -> Notes:
        """The notes as the verdicts take them, joined or parted, on the recording's clock."""
        return np.asarray(self.diagnosis.tones + np.array([self.delay, self.delay, 0]))

    @property
    def notes(self) -> list[dict[str, Any]]:
        sure = [None] * len(self.heard) if self.heard.confidence is None else self.heard.confidence.tolist()
        return [
            {"onset": onset, "offset": offset, "pitch": pitch, "confidence": confidence}
            | vars(verdict)
            | {"scored": index in self.attempt.rendition}
            for index, ((onset, offset, pitch), confidence, verdict) in enumerate(
                zip(self.heard.notes.tolist(), sure, self.attempt.notes, strict=True)
            )
        ]

    @property
    def target_verdicts(self) -> list[dict[str, Any]]:
        sung = [vars(note) for note in self.diagnosis.verdicts if note.target_index is not None]
        seconds = self.target[:, 1] - self.target[:, 0]
        missed = [
            vars(NoteVerdict("extra", index, certainty=certainty, weight=note_weight(seconds[index])))
            | {"verdict": "missed"}
            for index, certainty in self.diagnosis.missed.items()
        ]
        return sorted(map(dict, sung + missed), key=lambda note: note["target_index"])

    @property
    def missed(self) -> list[int]:
        return list(self.diagnosis.missed)

    @property
    def left_out(self) -> list[dict[str, Any]]:
        return [asdict(stretch) for stretch in self.heard.left_out]

    @property
    def provenance(self) -> dict[str, Any]:
        settings = self.profile.model_dump(mode="json", exclude={"name", "format_version"})
        calibration = settings.pop("calibration")
        return {
            "version": __version__,
            "judging": JUDGING,
            "hearing": self.heard.provenance.get("segmenter"),
            "profile": self.profile.name,
            "settings": settings,
            "calibration": {"source": calibration["source"], "sha256": _digest(calibration)},
            "conditions": self.trial.conditions,
            "target_sha256": _digest(self.target.round(6).tolist()),
            **self.heard.provenance,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `score --json` prints. A value that is undefined is None."""
        return {
            **self.scores,
            "flags": list(self.flags),
            "notes": self.notes,
            "missed": self.missed,
            "target_verdicts": self.target_verdicts,
            "left_out": self.left_out,
            "provenance": self.provenance,
        }

    def __getattr__(self, name: str) -> Any:
        if name not in FIELDS:
            raise AttributeError(f"A result has no field '{name}'")
        return self.scores[name]

    def __repr__(self) -> str:
        return (
            f"Result(correctness={self.correctness}, overall={self.overall}, passed={self.passed}, "
            f"notes={len(self.heard)}, flags={self.flags})"
        )


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
