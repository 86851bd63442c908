"""A stored result as a `Result` again, so that it can be drawn and put in words. What was stored always wins."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from scoring.judging.alignment import Alignment
from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import Diagnosis, NoteVerdict
from scoring.judging.fit import Fit
from scoring.notes import CENTS_PER_SEMITONE, PITCH
from scoring.scores import take_measures
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.result import Result


def is_of_first_release(stored: dict[str, Any]) -> bool:
    return "correctness" not in stored


def as_stored(judged_again: Result, stored: dict[str, Any]) -> Result:
    """Where version 0.1 stored no count or `correctness`, it is worked out from the verdicts that it did store."""
    attempt, scores = judged_again.attempt, dict.fromkeys(FIELDS)
    if is_of_first_release(stored) and stored["notes"]:
        attempt = _first_release_attempt(judged_again, stored)
        scores |= take_measures(judged_again.target, attempt)
    scores |= {name: stored[name] for name in FIELDS if name in stored}
    judged_again = replace(judged_again, has_certainty=not is_of_first_release(stored))
    return replace(judged_again, diagnosis=attempt.diagnosis, scores=scores, flags=stored["flags"], chosen=attempt)


def _first_release_attempt(result: Result, stored: dict[str, Any]) -> Attempt:
    """Version 0.1 took each heard note for one tone, and scored them all against the whole target."""
    names = [field.name for field in fields(NoteVerdict)]
    verdicts = tuple(NoteVerdict(**{name: note[name] for name in names if name in note}) for note in stored["notes"])
    tones = result.heard.notes - np.array([result.delay, result.delay, 0])
    pairs = [(note.target_index, index) for index, note in enumerate(verdicts) if note.target_index is not None]
    wanted, sung = np.array(pairs, np.intp).T
    shift = tones[sung[0], PITCH] - result.target[wanted[0], PITCH]
    key = stored["transposition"] + stored["tuning_offset"] / CENTS_PER_SEMITONE
    diagnosis = Diagnosis(
        held=tuple((verdict,) for verdict in verdicts),
        tones=tones,
        verdicts=verdicts,
        missed=dict.fromkeys(stored["missed"], 1.0),
        fit=Fit(stored["start_offset"], stored["tempo_ratio"], key),
        reference=float(shift - (verdicts[sung[0]].cents or 0) / CENTS_PER_SEMITONE),
        alignment=Alignment(wanted, sung, stored["alignment_strength"]),
        along=result.conditions.mode == "along",
        pitch_doubts=np.zeros(len(pairs)),
    )
    return Attempt.whole(diagnosis, len(result.target))
