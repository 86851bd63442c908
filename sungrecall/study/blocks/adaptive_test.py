"""Recalls from a calibrated bank, each chosen for the singer's ability as it is estimated so far."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from scoring.errors import InputError
from scoring.judging import JUDGING
from sungrecall.analysis.model.adaptive import Ability, Bank
from sungrecall.study.blocks.base.block import BlockSettings, BlockState, Columns
from sungrecall.study.blocks.base.sung import SungBlock, outline_settings, shuffled, trial_item
from sungrecall.study.melodies.bank import read_bank
from sungrecall.study.melodies.entries import from_home
from sungrecall.study.melodies.melody import StudyMelody

DECIMALS = 6


class AdaptiveTest(SungBlock):
    type: Literal["adaptive_test"]
    bank: str
    trials: int = Field(ge=1, le=200)
    """The most that are given."""
    standard_error: float | None = Field(default=None, gt=0, lt=1)

    mode = "recall"
    reads_scores = True
    tables: ClassVar[dict[str, Columns]] = {
        "adaptive_tests": {
            "block": ("text", "An adaptive_test block that was begun."),
            "ability": ("float", "On the scale of the pilot's abilities.csv, after any correction."),
            "ability_se": ("float", "Its standard error."),
            "trials_used": (
                "int",
                "The first attempts with a score under the bank's judging. With none, there is no ability.",
            ),
            "ended_by": ("text", "standard_error or trials; empty if the block is unfinished."),
            "judging": ("text", "The judging that the bank was fitted on."),
        }
    }

    @property
    def order_given(self) -> str:
        return "adaptive"

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        try:
            melodies = read_bank(from_home(home, self.bank))
        except (InputError, OSError) as error:
            raise InputError(f"bank: {error}") from None
        if self.trials > len(melodies):
            raise InputError(f"trials: {self.trials} are asked for, but the bank has only {len(melodies)} melodies")
        self.check_playable(melodies, settings)
        return melodies

    def warnings(self, home: Path) -> list[str]:
        bank, found = _bank(read_bank(from_home(home, self.bank))), []
        if bank.items[0].judging not in (JUDGING, ""):
            found.append(
                f"bank: it was fitted on another judging than today's ({JUDGING}), so new sessions get no ability. "
                "Run `sungrecall rescore` on the pilot's data folder, or `batch` again, and then `analyse`."
            )
        fewest = math.ceil(bank.fewest_trials(self.standard_error)) if self.standard_error else 0
        if fewest > self.trials:
            found.append(
                f"standard_error: {self.standard_error:g} takes {fewest} trials at best, so all get {self.trials}."
            )
        return found

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        ending = f" or until the standard error is {self.standard_error:g}" if self.standard_error else ""
        return [
            f"trials: {self.trials}{ending}",
            f"melodies in the bank: {len(melodies)}",
            *outline_settings(self, melodies, settings),
        ]

    def trial_melodies(self, state: BlockState) -> list[StudyMelody]:
        """Those that were sung are looked up, and never chosen again. Any after the next one only hold places."""
        bank, places = _bank(state.melodies), _places(state)
        given: list[int] = []
        for trial in range(1, self.trials + 1):
            if trial in state.scores:
                given.append(places[state.scores[trial].melody])
                continue
            earlier = [each for number, each in state.scores.items() if number < trial]
            scores = [(places[each.melody], each.at_the_time) for each in earlier if each.at_the_time is not None]
            ability = bank.ability(scores)
            if scores and self._is_precise(ability):
                break
            shortlist = [state.melodies[place] for place in bank.shortlist(ability, given)]
            given.append(places[shuffled(shortlist, state, salt=f"{trial}/")[0].name])
            if trial_item(trial, 1) not in state.responses:  # it was not skipped, so it is still to be sung
                given += given[-1:] * (self.trials - trial)
                break
        return [state.melodies[place] for place in given]

    def table_rows(self, state: BlockState) -> Iterator[tuple[str, list[Any]]]:
        if not state.scores:
            return
        bank, places = _bank(state.melodies), _places(state)
        judging, scores = bank.items[0].judging, []
        for each in state.scores.values():
            score = each.by_judging.get(judging) if judging else list(each.by_judging.values())[-1]
            scores += [] if score is None else [(places[each.melody], score)]
        ability = bank.ability(scores)
        estimate = [round(ability.value, DECIMALS), round(ability.se, DECIMALS)] if scores else [None, None]
        ended_by = None
        if all(step.done for step in self.steps(state)):
            ended_by = "trials" if len(self.trial_melodies(state)) == self.trials else "standard_error"
        yield "adaptive_tests", [state.name, *estimate, len(scores), ended_by, judging]

    def _is_precise(self, ability: Ability) -> bool:
        return self.standard_error is not None and ability.se <= self.standard_error


def _bank(melodies: list[StudyMelody]) -> Bank:
    return Bank([melody.calibration for melody in melodies if melody.calibration])


def _places(state: BlockState) -> dict[str, int]:
    return {melody.name: place for place, melody in enumerate(state.melodies)}
