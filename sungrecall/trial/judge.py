"""From a target and what was heard to a result. Every command scores through `judge`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.judging.attempt import Attempt, judge_attempt
from scoring.judging.clues import Clues, clues_from_track, gather_clues
from scoring.judging.diagnosis import diagnose
from scoring.judging.overall import far_from_calibration, overall_measures
from scoring.measures.long_note import long_note_measures
from scoring.measures.singing import singing_measures
from scoring.notes import Contour, Notes
from scoring.profile import Profile
from scoring.scores import fitted_measures, published_measures, take_measures
from sungrecall.formats.notation.written import Notation
from sungrecall.trial.conditions import PLAIN_TAKE, Conditions, as_played, notes_asked_for, recording_delay, rules_for
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.flags import withhold_scores
from sungrecall.trial.result import Result


def judge(
    target: Notes,
    heard: Transcription,
    profile: Profile,
    conditions: Conditions = PLAIN_TAKE,
    notation: Notation | None = None,
) -> Result:
    """Score a take against the target as written, which `conditions.transpose` moves to where it was played."""
    if len(target) == 0:
        raise InputError("The target has no notes.")
    asked = notes_asked_for(target, conditions)
    if conditions.mode == "long_note" and len(asked) > 1:
        raise InputError(f"A long note needs a target of one note, and this one has {len(asked)}.")
    target, profile = as_played(target, conditions), rules_for(profile, conditions)
    flags = _recording_flags(heard, conditions)
    if withhold_scores(flags):
        return _unscored(target, heard, profile, conditions, flags, notation)
    if heard.left_out and not len(heard):  # a piano or a talker is not a singer who got every note wrong
        return _unscored(target, heard, profile, conditions, [*flags, "no_singing"], notation)

    delay = recording_delay(conditions, heard.start)
    as_given = heard.notes - np.array([delay, delay, 0])  # `first-match` depends on the order given
    order = np.argsort(as_given[:, 0], kind="stable")
    recall, confidence = as_given[order], None if heard.confidence is None else heard.confidence[order]
    heard = replace(heard, notes=heard.notes[order], confidence=confidence)
    contour = heard.contour and Contour(heard.contour.time - delay, heard.contour.hz)
    clues = clues_in(heard)
    clues = clues and clues.earlier_by(delay)

    along, clock_known = conditions.mode == "along", clock_is_known(conditions, flags)
    attempt = judge_attempt(target, asked, recall, profile, clues, along=along, clock_known=clock_known)
    diagnosis, stretch = attempt.diagnosis, target[attempt.stretch.start : attempt.stretch.stop]
    rendition = as_given[np.sort(order[attempt.rendition.start : attempt.rendition.stop])]
    scores = {
        **dict.fromkeys(FIELDS),
        **published_measures(stretch, rendition if profile.allow_partial else as_given, profile),
        **fitted_measures(stretch, rendition, diagnosis.fit, profile),
        **take_measures(target, attempt),
        **singing_measures(target, diagnosis),
        **long_note_measures(stretch if len(asked) == 1 else target, contour, diagnosis),
        **overall_measures(target, attempt, clues, profile),
    }
    scores["passed"] = _passed(scores["overall"], profile, flags)
    flags += _cautions(stretch, attempt, profile)
    return Result(target, heard, profile, conditions, diagnosis, scores, flags, attempt, notation)


def clues_in(heard: Transcription) -> Clues | None:
    """On the recording's clock. Notes that were given or corrected have none."""
    if heard.contour is None or not len(heard.contour.time) or heard.provenance.get("corrected"):
        return None
    if heard.evidence:
        return gather_clues(heard.contour, heard.evidence.start, heard.evidence.onset)
    return clues_from_track(heard.contour, heard.notes[:, 0])


def clock_is_known(conditions: Conditions, flags: Collection[str]) -> bool:
    """Whether the delays of both the device and the file are known, so that sung times can be trusted as they are."""
    return conditions.clock_known and "encoder_delay_unknown" not in flags


def _unscored(
    target: Notes,
    heard: Transcription,
    profile: Profile,
    conditions: Conditions,
    flags: list[str],
    notation: Notation | None,
) -> Result:
    heard = replace(heard, notes=np.empty((0, 3)), confidence=None)
    asked = notes_asked_for(target, conditions)
    nothing = Attempt(diagnose(target, heard.notes, profile, unfinished=True), (), asked, asked, range(0), 0)
    return Result(
        target, heard, profile, conditions, nothing.diagnosis, dict.fromkeys(FIELDS), flags, nothing, notation
    )


def _recording_flags(heard: Transcription, conditions: Conditions) -> list[str]:
    flags = [*conditions.flags, *heard.flags]
    if "dropout" in flags:
        flags.append("timing_unreliable")
    if conditions.mode == "along" and not clock_is_known(conditions, flags):
        flags.append("timing_unverified")
    return list(dict.fromkeys(flags))


def _cautions(stretch: Notes, attempt: Attempt, profile: Profile) -> list[str]:
    if not attempt.notes:
        return ["no_singing"]
    cautions = {
        "weak_alignment": attempt.is_another_tune,
        "outside_calibration": far_from_calibration(stretch, profile.calibration),
    }
    return [flag for flag, raised in cautions.items() if raised]


def _passed(overall: float | None, profile: Profile, flags: list[str]) -> bool | None:
    """Nobody fails on a take of which part was lost."""
    if overall is None or (overall < profile.pass_threshold and {"aborted", "dropout"}.intersection(flags)):
        return None
    return overall >= profile.pass_threshold
