"""From a target and what was heard to a result. Every command scores through `judge`."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.judging.diagnosis import Diagnosis, diagnose
from scoring.judging.overall import far_from_calibration, overall_measures
from scoring.measures.long_note import long_note_measures
from scoring.measures.singing import singing_measures, take_measures
from scoring.notes import Contour, Measures, Notes, in_order
from scoring.profile import Profile
from scoring.scores import fitted_measures, published_measures
from sungrecall import __version__
from sungrecall.conditions import Conditions
from sungrecall.fields import FIELDS
from sungrecall.flags import FLAGS

CHANCE_STRENGTH = 0.3
"""Of clips aligned to the wrong song, over nine in ten stay below this."""
PLAIN_TAKE = Conditions()


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One judged take. Each field of `to_dict()` is also an attribute: `result.overall`, `result.notes`."""

    target: Notes
    """As it was played: in onset order, and transposed."""
    heard: Transcription
    """On the recording's clock."""
    profile: Profile
    conditions: Conditions
    diagnosis: Diagnosis
    scores: Measures
    flags: list[str]

    @property
    def delay(self) -> float:
        """Seconds taken off the recording's times before scoring."""
        return _delay(self.heard, self.conditions)

    @property
    def placed_target(self) -> Notes:
        """The target where the verdicts expect it: on the recording's clock, and in the key that was allowed."""
        fit = self.diagnosis.fit
        timed = self.target if fit is None or self.conditions.mode == "along" else fit.place(self.target)
        return np.column_stack([timed[:, :2] + self.delay, self.target[:, 2] + self.diagnosis.reference])

    @property
    def notes(self) -> list[dict[str, Any]]:
        sure = [None] * len(self.heard) if self.heard.confidence is None else self.heard.confidence.tolist()
        return [
            {"onset": onset, "offset": offset, "pitch": pitch, "confidence": confidence, **vars(verdict)}
            for (onset, offset, pitch), confidence, verdict in zip(
                self.heard.notes.tolist(), sure, self.diagnosis.notes, strict=True
            )
        ]

    @property
    def missed(self) -> list[int]:
        return list(self.diagnosis.missed)

    @property
    def provenance(self) -> dict[str, Any]:
        settings = self.profile.model_dump(mode="json", exclude={"name", "format_version"})
        calibration = settings.pop("calibration")
        return {
            "version": __version__,
            "profile": self.profile.name,
            "settings": settings,
            "calibration": {"source": calibration["source"], "sha256": _digest(calibration)},
            "conditions": self.conditions.model_dump(mode="json", exclude={"format_version", "flags"}),
            "target_sha256": _digest(self.target.round(6).tolist()),
            **self.heard.provenance,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `score --json` prints. A value that is undefined is None."""
        other = {"flags": list(self.flags), "notes": self.notes, "missed": self.missed, "provenance": self.provenance}
        return {**self.scores, **other}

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
        return f"Result(overall={self.overall}, passed={self.passed}, notes={len(self.heard)}, flags={self.flags})"


def judge(target: Notes, heard: Transcription, profile: Profile, conditions: Conditions = PLAIN_TAKE) -> Result:
    """Score a take against the target as written, which `conditions.transpose` moves to where it was played."""
    if len(target) == 0:
        raise InputError("The target has no notes.")
    if conditions.mode == "long_note" and len(target) > 1:
        raise InputError(f"A long note needs a target of one note, and this one has {len(target)}.")
    target = in_order(target) + np.array([0, 0, conditions.transpose])
    flags = _recording_flags(heard, conditions)
    if any(FLAGS[flag].withholds_scores for flag in flags if flag in FLAGS):
        heard = replace(heard, notes=np.empty((0, 3)), confidence=None)
        nothing = diagnose(target, heard.notes, profile, partial=True)
        return Result(target, heard, profile, conditions, nothing, dict.fromkeys(FIELDS), flags)

    delay = _delay(heard, conditions)
    as_given = heard.notes - np.array([delay, delay, 0])  # `first-match` depends on the order given
    order = np.argsort(as_given[:, 0], kind="stable")
    recall, confidence = as_given[order], None if heard.confidence is None else heard.confidence[order]
    heard = replace(heard, notes=heard.notes[order], confidence=confidence)
    contour = heard.contour and Contour(heard.contour.time - delay, heard.contour.hz)

    clock_known = clock_is_known(conditions, flags)
    diagnosis = diagnose(target, recall, profile, along=conditions.mode == "along", clock_known=clock_known)
    scores = {
        **dict.fromkeys(FIELDS),
        **published_measures(target, as_given, profile),
        **fitted_measures(target, as_given, diagnosis.fit, profile),
        **take_measures(target, recall, diagnosis),
        **singing_measures(target, recall, diagnosis),
        **long_note_measures(target, recall, contour, diagnosis),
        **overall_measures(target, recall, contour, diagnosis, profile),
    }
    scores["passed"] = _passed(scores["overall"], profile, flags)
    return Result(target, heard, profile, conditions, diagnosis, scores, flags + _cautions(target, diagnosis, profile))


def clock_is_known(conditions: Conditions, flags: Collection[str]) -> bool:
    """Whether the delays of both the device and the file are known, so that sung times can be trusted as they are."""
    return conditions.clock_known and "encoder_delay_unknown" not in flags


def _delay(heard: Transcription, conditions: Conditions) -> float:
    """A lead-in counts from the start of the recording, even when only a later stretch was heard."""
    lead_in = conditions.lead_in and conditions.lead_in - heard.provenance.get("start", 0)
    return lead_in + (conditions.latency or 0)


def _recording_flags(heard: Transcription, conditions: Conditions) -> list[str]:
    flags = [*conditions.flags, *heard.flags]
    if "dropout" in flags:
        flags.append("timing_unreliable")
    if conditions.mode == "along" and not clock_is_known(conditions, flags):
        flags.append("timing_unverified")
    return list(dict.fromkeys(flags))


def _cautions(target: Notes, diagnosis: Diagnosis, profile: Profile) -> list[str]:
    if not diagnosis.notes:
        return ["no_singing"]
    in_tune = sum(note.verdict not in ("wrong_pitch", "extra") for note in diagnosis.notes)
    doubted = min(len(target), len(diagnosis.notes)) > 3 and in_tune < 0.75 * len(target)
    cautions = {
        "weak_alignment": doubted and diagnosis.alignment.strength < CHANCE_STRENGTH,
        "outside_calibration": far_from_calibration(target, profile.calibration),
    }
    return [flag for flag, raised in cautions.items() if raised]


def _passed(overall: float | None, profile: Profile, flags: list[str]) -> bool | None:
    """Nobody fails on a take of which part was lost."""
    if overall is None or (overall < profile.pass_threshold and {"aborted", "dropout"}.intersection(flags)):
        return None
    return overall >= profile.pass_threshold


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
