"""One participant's takes, summed up."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from scoring.judging.verdicts import NoteVerdict
from scoring.measures.singing import PitchErrors, error_summary, pitch_errors
from scoring.notes import Notes
from sungrecall.trial.fields import FIELDS, Field
from sungrecall.trial.flags import technical_faults

AVERAGED = (
    *("correctness", "overall", "pitch_score", "rhythm_score", "completeness_score", "relative_note_error"),
    *("rhythm_error", "onset_f", "fitted_onset_f", "accuracy", "f1", "accuracy_adjusted", "opti3", "pmi"),
    "attempted",
)
GROUP = "Participant"
PARTICIPANT_FIELDS = [
    Field("participant", "text", "As in trials.csv.", GROUP),
    Field("trials", "count", "The participant's rows in trials.csv.", GROUP),
    Field("trials_used", "count", "Those summed up here: scored, with no fault, not practice, not excluded.", GROUP),
    Field("trials_passed", "count", "Trials used that passed.", GROUP),
    *(Field(f"mean_{name}", FIELDS[name].unit, f"Mean of {name} over the trials used.", GROUP) for name in AVERAGED),
    *(
        replace(FIELDS[name], meaning=f"{FIELDS[name].meaning} Over all notes of the trials used.", group=GROUP)
        for name in error_summary(PitchErrors())
    ),
]
CONDITION = Field("condition", "text", "As in trials.csv. Several are separated by semicolons.", GROUP)


@dataclass
class Participant:
    name: str
    conditions: list[str] = field(default_factory=list)
    trials: int = 0
    passed: int = 0
    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: PitchErrors = field(default_factory=PitchErrors)

    def join(self, condition: str | None) -> None:
        if condition and condition not in self.conditions:
            self.conditions.append(condition)

    def add(self, result: dict[str, Any] | None, target: Notes | None, *, counts: bool) -> None:
        self.trials += 1
        if not counts:
            return
        if result is None or target is None or result["overall"] is None or technical_faults(result["flags"]):
            return
        self.passed += bool(result["passed"])
        for name in AVERAGED:
            if result.get(name) is not None:  # data folders of schema 1 have no correctness
                self.scores[name].append(result[name])
        self.errors.add(pitch_errors(target, _counted_verdicts(result)))

    def cells(self) -> dict[str, Any]:
        """By the names of `PARTICIPANT_FIELDS` and `CONDITION`."""
        means = [round(fmean(self.scores[name]), 6) if self.scores[name] else None for name in AVERAGED]
        pooled = error_summary(self.errors).values()
        values = [self.name, self.trials, len(self.scores["overall"]), self.passed, *means, *pooled]
        names = (column.name for column in PARTICIPANT_FIELDS)
        return dict(zip(names, values, strict=True)) | {CONDITION.name: self.conditions}


def _counted_verdicts(result: dict[str, Any]) -> list[NoteVerdict]:
    """At most one for each target note. In a data folder of schema 1, that was true of `notes`."""
    return [
        NoteVerdict(note["verdict"], note["target_index"], note["cents"], note["cents_from_target"])
        for note in result.get("target_verdicts", result["notes"])
        if note["verdict"] != "missed"
    ]
