"""Blocks of trials whose melodies come from the study, in a fixed, shuffled or adaptive order."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from scoring.errors import InputError
from sungrecall.study.blocks.base.block import BlockSettings, BlockState, Columns
from sungrecall.study.blocks.base.staircase import estimate_span, lengths_given
from sungrecall.study.blocks.base.sung import SungBlock, outline_settings, shuffled
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.melodies.sources import MelodySource, read_melodies, table_warnings
from sungrecall.study.setting_types import MelodyLength, TomlTable
from sungrecall.trial.result import Result

ORDER_BLIND = ("accuracy", "f1", "recall", "proportion_correct")
"""These ask only which pitches were sung. Released studies use them, so they are warned of and not refused."""


class Success(TomlTable):
    """What sends an adaptive block one length up.

    `correctness` suits best: it heeds order, follows the profile on key, and means the same at every length. At 0.9 it
    forgives one missed note in ten, but less if the rest are a little out of tune. `overall` and `opti3` heed order
    too, but `overall` was not calibrated on very short or long melodies.
    """

    measure: Literal["correctness", "overall", "accuracy", "f1", "recall", "proportion_correct", "opti3"]
    at_least: float = Field(gt=0, le=1)


class MelodyBlock(MelodySource, SungBlock):
    order: Literal["fixed", "shuffled", "adaptive"] = "fixed"
    trials: int | None = Field(default=None, ge=1, le=1000)
    start_length: MelodyLength | None = None
    success: Success | None = None

    tables: ClassVar[dict[str, Columns]] = {
        "spans": {
            "block": ("text", "An adaptive block that was sung to its end."),
            "span": ("float", "The melody length, in notes, that is recalled half of the time."),
            "span_kind": ("text", "estimate, or at_least or at_most where the trials only bound it."),
        }
    }

    @model_validator(mode="after")
    def _suits_its_order(self) -> Self:
        if self.order == "adaptive" and self.trials is None:
            raise ValueError('order = "adaptive" needs `trials`, the number of melodies to give')
        if self.order != "adaptive" and (self.start_length or self.success):
            raise ValueError('`start_length` and `success` need order = "adaptive"')
        return self

    @property
    def order_given(self) -> str:
        return self.order

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        melodies = read_melodies(self, home, wanted=self.trials)
        lengths = _lengths(melodies)
        if self.order == "adaptive" and len(lengths) < 2:
            raise InputError("order: an adaptive block needs melodies of two or more lengths")
        if self.start_length and self.start_length not in lengths:
            raise InputError(f"start_length: no melody has {self.start_length} notes; the lengths are {lengths}")
        if self.order != "adaptive" and (self.trials or 0) > len(melodies):
            raise InputError(f"trials: {self.trials} are asked for, but there are only {len(melodies)} melodies")
        self.check_playable(melodies, settings)
        return melodies

    def warnings(self, home: Path) -> list[str]:
        found = table_warnings(self, home)
        if self.success and self.success.measure in ORDER_BLIND:
            found.append(
                f"success: `{self.success.measure}` ignores the order of the notes and needs the exact key, "
                'so the span will not measure memory. Use measure = "correctness".'
            )
        return found

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        shortest, *longer = _lengths(melodies)
        phrases = [f"trials: {self.trials or len(melodies)}"]
        phrases.append(f"notes: {shortest} to {longer[-1]}" if longer else f"notes: {shortest}")
        if not any(each.transpose or (after_range and each.fit_range) for each in settings):
            phrases.append("not transposed")
        return [*phrases, *outline_settings(self, melodies, settings)]

    def trial_melodies(self, state: BlockState) -> list[StudyMelody]:
        """In an adaptive block, they are right up to the first that has not been sung."""
        melodies = state.melodies if self.order == "fixed" else shuffled(state.melodies, state)
        if self.order == "adaptive":
            melodies = self._adapted(melodies, state)
        return melodies[: self.trials]

    def is_success(self, result: Result) -> bool:
        if self.order == "adaptive" and len(result.attempt.stretch) < len(result.target):
            return False  # with `allow_partial`, the opening alone would score as well as the whole melody
        if self.success:
            return (result.scores[self.success.measure] or 0) >= self.success.at_least
        return super().is_success(result)

    def table_rows(self, state: BlockState) -> Iterator[tuple[str, list[Any]]]:
        if self.order != "adaptive" or not all(step.done for step in self.steps(state)):
            return
        if span := estimate_span(_lengths(state.melodies), self.start_length, self._outcomes(state)):
            yield "spans", [state.name, span.notes, span.kind]

    def _outcomes(self, state: BlockState) -> list[bool | None]:
        """For each trial, whether any attempt at it was a success. None if it has not been sung."""
        outcomes: dict[int, bool] = {}
        for (trial, _), success in state.successes.items():
            outcomes[trial] = outcomes.get(trial, False) or success
        return [outcomes.get(trial) for trial in range(1, (self.trials or 0) + 1)]

    def _adapted(self, melodies: list[StudyMelody], state: BlockState) -> list[StudyMelody]:
        """No melody comes twice until all of its length have been used."""
        pools = {length: [each for each in melodies if len(each.notes) == length] for length in _lengths(melodies)}
        used = Counter[int]()
        chosen = []
        for length in lengths_given(list(pools), self.start_length, self._outcomes(state)):
            chosen.append(pools[length][used[length] % len(pools[length])])
            used[length] += 1
        return chosen


def _lengths(melodies: list[StudyMelody]) -> list[int]:
    """Each number of notes that a melody has, rising: the rungs of an adaptive block's ladder."""
    return sorted({len(melody.notes) for melody in melodies})
