"""A judged take, as plain data. `judge.py` makes one, and `report/` shows it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import Diagnosis, NoteVerdict
from scoring.judging.expected import expected_times
from scoring.notes import Measures, Notes
from scoring.profile import Profile
from sungrecall import __version__
from sungrecall.formats.notation.written import Notation
from sungrecall.trial.conditions import ABOUT_THE_TAKE, Conditions, recording_delay
from sungrecall.trial.fields import FIELDS


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One judged take. Each field of `to_dict()` is also an attribute: `result.overall`, `result.notes`.

    >>> import sungrecall
    >>> result = sungrecall.score("C4 D4 E4 G4", sungrecall.melody("C4 D4 Eb4 G4"))
    >>> result.correct_notes, result.notes[2]["verdict"], result.to_dict()["missed"]
    (3, 'wrong_pitch', [])
    """

    target: Notes
    """As it was played: in onset order, and transposed."""
    heard: Transcription
    """On the recording's clock."""
    profile: Profile
    conditions: Conditions
    diagnosis: Diagnosis
    scores: Measures
    flags: list[str]
    chosen: Attempt | None = None
    """The notes that `diagnosis` is of. None stands for the whole recall against the whole target."""
    notation: Notation | None = None
    """How the target was written, if it came from a score or was typed."""
    has_certainty: bool = True
    """False for verdicts that were stored without one."""

    @property
    def attempt(self) -> Attempt:
        return self.chosen or Attempt.whole(self.diagnosis, len(self.target))

    @property
    def delay(self) -> float:
        """Seconds taken off the recording's times before scoring."""
        return recording_delay(self.conditions, self.heard.start)

    @property
    def placed_target(self) -> Notes:
        """The target where the verdicts expect it: on the recording's clock, and in the key that was allowed."""
        times = expected_times(self.target, self.diagnosis)
        return np.column_stack([times + self.delay, self.target[:, 2] + self.diagnosis.reference])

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
        missed = [
            vars(NoteVerdict("extra", index, certainty=certainty)) | {"verdict": "missed"}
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
            "profile": self.profile.name,
            "settings": settings,
            "calibration": {"source": calibration["source"], "sha256": _digest(calibration)},
            "conditions": self.conditions.model_dump(mode="json", exclude={"format_version", "flags", *ABOUT_THE_TAKE}),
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

    # These three are conveniences, and the only imports that point up from here.

    def summary(self) -> str:
        """The result in plain words."""
        from sungrecall.report.summary import summarise

        return "\n".join(summarise(self))

    def plot(self, ax: Any = None) -> Any:
        """Draw the piano roll with matplotlib."""
        from sungrecall.report.plot import plot_result

        return plot_result(self, ax)

    def _repr_html_(self) -> str:
        from sungrecall.report.page import notebook_html

        return notebook_html(self)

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
