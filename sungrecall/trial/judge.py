"""From a trial and its recall to a result. Every route scores through here."""

from dataclasses import replace

import numpy as np

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.judging.attempt import Attempt, judge_attempt
from scoring.judging.diagnosis import diagnose
from scoring.judging.overall import far_from_calibration, overall_measures
from scoring.measures.long_note import long_note_measures
from scoring.measures.proficiency import proficiency_measures
from scoring.measures.singing import singing_measures
from scoring.notes import Contour, Notes
from scoring.profile import Profile
from scoring.scores import fitted_measures, published_measures, take_measures
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.flags import MAY_HIDE_SINGING, flags_of, technical_faults, withhold_scores
from sungrecall.trial.hear import Recall, hear
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial


def score_trial(trial: Trial, recall: Recall) -> Result:
    return judge(trial, hear(trial, recall))


def judge(trial: Trial, heard: Transcription) -> Result:
    """The second half of `score_trial`, for a route that has heard the recall as it came, or has kept what it heard."""
    if len(trial.target) == 0:
        raise InputError("The target has no notes.")
    target, asked, profile = trial.as_played, trial.asked, trial.rules
    along, clock_known = trial.mode == "along", trial.with_flags(heard.flags).clock_is_known
    flags = _recording_flags(trial, heard, clock_known)
    if withhold_scores(flags):
        return _unscored(trial, heard, flags)
    if not len(heard) and (technical_faults(flags) or set(MAY_HIDE_SINGING).intersection(flags)):
        return _unscored(trial, heard, [*flags, "no_singing"])

    delay = trial.recording_delay(heard.start)
    as_given = heard.notes - np.array([delay, delay, 0])  # `first-match` depends on the order given
    order = np.argsort(as_given[:, 0], kind="stable")
    recall, confidence = as_given[order], None if heard.confidence is None else heard.confidence[order]
    heard = replace(heard, notes=heard.notes[order], confidence=confidence)
    contour = heard.contour and Contour(heard.contour.time - delay, heard.contour.hz)

    attempt = judge_attempt(target, asked, recall, profile, along=along, clock_known=clock_known)
    diagnosis, stretch = attempt.diagnosis, target[attempt.stretch.start : attempt.stretch.stop]
    rendition = as_given[np.sort(order[attempt.rendition.start : attempt.rendition.stop])]
    scores = {
        **dict.fromkeys(FIELDS),
        **published_measures(stretch, rendition, profile),
        **fitted_measures(stretch, rendition, diagnosis.fit, profile),
        **take_measures(target, attempt),
        **singing_measures(target, diagnosis),
        **proficiency_measures(target, diagnosis),
        **long_note_measures(stretch if len(asked) == 1 else target, contour, diagnosis),
        **overall_measures(target, attempt, profile),
    }
    scores["passed"] = _passed(scores["overall"], profile, flags)
    flags += _cautions(stretch, attempt, profile)
    return Result(trial, heard, attempt, scores, flags)


def _unscored(trial: Trial, heard: Transcription, flags: list[str]) -> Result:
    heard = replace(heard, notes=np.empty((0, 3)), confidence=None)
    nothing = diagnose(trial.as_played, heard.notes, trial.rules, unfinished=True)
    return Result(
        trial, heard, Attempt(nothing, (), trial.asked, trial.asked, range(0), 0), dict.fromkeys(FIELDS), flags
    )


def _recording_flags(trial: Trial, heard: Transcription, clock_known: bool) -> list[str]:
    flags = [*trial.flags, *flags_of(heard)]
    if "dropout" in flags:
        flags.append("timing_unreliable")
    if trial.mode == "along" and not clock_known:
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
