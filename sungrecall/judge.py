"""From a target and what was heard to a result. Every command scores through `judge`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.judging.diagnosis import Diagnosis, diagnose
from scoring.judging.overall import far_from_calibration, overall_measures
from scoring.measures.long_note import long_note_measures
from scoring.measures.singing import singing_measures
from scoring.notes import Contour, Notes
from scoring.profile import Profile
from scoring.scores import fitted_measures, published_measures, take_measures
from sungrecall.conditions import PLAIN_TAKE, Conditions, as_played, recording_delay
from sungrecall.fields import FIELDS
from sungrecall.flags import withhold_scores
from sungrecall.result import Result

CHANCE_STRENGTH = 0.3
"""Of clips aligned to the wrong song, over nine in ten stay below this."""
TOO_FEW_TO_DOUBT = 3
"""With no more notes than this, no alignment is much stronger than chance."""
PLAINLY_THE_TUNE = 0.75
"""With this share of the target sung in tune, the alignment is not doubted, however odd the rhythm."""


def judge(target: Notes, heard: Transcription, profile: Profile, conditions: Conditions = PLAIN_TAKE) -> Result:
    """Score a take against the target as written, which `conditions.transpose` moves to where it was played."""
    if len(target) == 0:
        raise InputError("The target has no notes.")
    if conditions.mode == "long_note" and len(target) > 1:
        raise InputError(f"A long note needs a target of one note, and this one has {len(target)}.")
    target = as_played(target, conditions)
    flags = _recording_flags(heard, conditions)
    if withhold_scores(flags):
        return _unscored(target, heard, profile, conditions, flags)
    if heard.left_out and not len(heard):  # a piano or a talker is not a singer who got every note wrong
        return _unscored(target, heard, profile, conditions, [*flags, "no_singing"])

    delay = recording_delay(conditions, heard.start)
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


def _unscored(
    target: Notes, heard: Transcription, profile: Profile, conditions: Conditions, flags: list[str]
) -> Result:
    heard = replace(heard, notes=np.empty((0, 3)), confidence=None)
    nothing = diagnose(target, heard.notes, profile, partial=True)
    return Result(target, heard, profile, conditions, nothing, dict.fromkeys(FIELDS), flags)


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
    doubted = min(len(target), len(diagnosis.notes)) > TOO_FEW_TO_DOUBT and in_tune < PLAINLY_THE_TUNE * len(target)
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
