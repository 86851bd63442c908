"""One participant's takes, summed up."""

from collections import defaultdict
from dataclasses import dataclass, field, fields, replace
from statistics import fmean
from typing import Any

from scoring.judging.diagnosis import NoteVerdict
from scoring.measures.singing import Errors, error_summary, pitch_errors
from scoring.notes import Notes
from sungrecall.fields import FIELDS, Field
from sungrecall.flags import technical_faults

AVERAGED = (
    *("overall", "pitch_score", "rhythm_score", "completeness_score", "relative_note_error", "rhythm_error"),
    *("onset_f", "fitted_onset_f", "accuracy", "f1", "accuracy_adjusted", "opti3", "pmi"),
)
GROUP = "Participant"
PARTICIPANT_FIELDS = [
    Field("participant", "text", "As in trials.csv.", GROUP),
    Field("trials", "count", "The participant's rows in trials.csv.", GROUP),
    Field("trials_used", "count", "Those summed up here: scored, with singing and no technical fault.", GROUP),
    Field("trials_passed", "count", "Trials used that passed.", GROUP),
    *(Field(f"mean_{name}", FIELDS[name].unit, f"Mean of {name} over the trials used.", GROUP) for name in AVERAGED),
    *(
        replace(FIELDS[name], meaning=f"{FIELDS[name].meaning} Over all notes of the trials used.", group=GROUP)
        for name in error_summary([], [])
    ),
]


@dataclass
class Participant:
    name: str
    trials: int = 0
    passed: int = 0
    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    notes: Errors = field(default_factory=list)
    intervals: Errors = field(default_factory=list)

    def add(self, result: dict[str, Any] | None, target: Notes | None) -> None:
        self.trials += 1
        if result is None or target is None or result["overall"] is None or technical_faults(result["flags"]):
            return
        self.passed += bool(result["passed"])
        for name in AVERAGED:
            if result[name] is not None:
                self.scores[name].append(result[name])
        verdicts = tuple(NoteVerdict(*(note[key.name] for key in fields(NoteVerdict))) for note in result["notes"])
        notes, intervals = pitch_errors(target, verdicts)
        self.notes += notes
        self.intervals += intervals

    def row(self) -> list[Any]:
        """In the order of `PARTICIPANT_FIELDS`."""
        means = [round(fmean(self.scores[name]), 6) if self.scores[name] else None for name in AVERAGED]
        pooled = error_summary(self.notes, self.intervals).values()
        return [self.name, self.trials, len(self.scores["overall"]), self.passed, *means, *pooled]
