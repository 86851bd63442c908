"""Two tones, and a choice: was the second higher or lower? A staircase sets how far apart they are."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from realtime.audio.gate import LEAD_SILENCE
from realtime.sound import Sound
from realtime.synth import Timbre
from realtime.synth.stimuli import render
from scoring.notes import CENTS_PER_SEMITONE, hz_to_midi
from sungrecall.study.blocks.base.block import BlockSettings, BlockState, Columns, Json, NotAnAnswer, Step
from sungrecall.study.blocks.base.microphone import ListeningBlock, hearings_of
from sungrecall.study.blocks.base.sung import seeded_bytes
from sungrecall.study.blocks.base.threshold import COARSE_REVERSALS, LARGEST, SMALLEST, Track, follow, threshold
from sungrecall.study.melodies.melody import StudyMelody

CHOICES = ("higher", "lower")
DECIMALS = 2


class Discrimination(ListeningBlock):
    type: Literal["discrimination"]
    hz: float = Field(default=500, ge=80, le=4000)
    timbre: Timbre = "tone"
    seconds: float = Field(default=0.5, ge=0.1, le=3)
    gap: float = Field(default=0.5, ge=0, le=30)
    start_cents: float = Field(default=200.0, ge=SMALLEST, le=LARGEST)
    factor: float = Field(default=2, gt=1, le=10)
    down: int = Field(default=2, ge=2, le=5)
    """Two converge on 71% right, and three on 79%. With one, someone who guesses would stay where they began."""
    reversals: int = Field(default=10, ge=COARSE_REVERSALS + 2, le=50)
    trials: int = Field(default=60, ge=1, le=500)
    """The most that are given."""
    show_correct: bool = False

    page = "discrimination"
    tables: ClassVar[dict[str, Columns]] = {
        "discrimination": {
            "block": ("text", "A discrimination block."),
            "trial": ("int", "From 1."),
            "cents": ("float", "How far the second tone was from the first."),
            "played": ("text", "Whether it was higher or lower."),
            "answer": ("text", "higher or lower."),
            "correct": ("bool", "Whether the two agree."),
            "reversal": ("bool", "Whether the staircase turned here."),
            "hearings": ("int", "Times that the pair was begun. It is played again if the trial was interrupted."),
        },
        "thresholds": {
            "block": ("text", "A discrimination block that was done to its end."),
            "threshold_cents": ("float", "The geometric mean of the reversals after the second; empty with too few."),
            "threshold_kind": ("text", "estimate, or at_least or at_most where the staircase met its bounds."),
            "trials": ("int", "How many it took."),
            "reversals": ("int", "How many it had."),
        },
    }

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        return [
            f"{self.hz:g} Hz, from {self.start_cents:g} cents",
            f"reversals: {self.reversals}, in {self.trials} trials at most",
        ]

    def steps(self, state: BlockState) -> Iterator[Step]:
        """Those after the next only hold places, for the progress bar."""
        answered = len(self._outcomes(state))
        for trial in range(1, (answered if self._is_over(state) else self.trials) + 1):
            yield Step(self, state, _item(trial), done=trial <= answered)

    def sound(self, step: Step) -> Sound:
        trial, cents = len(self._outcomes(step.state)) + 1, self._track(step.state).levels[-1]
        semitones = cents / CENTS_PER_SEMITONE * (1 if _played(step.state, trial) == "higher" else -1)
        onsets = LEAD_SILENCE + np.array([0, self.seconds + self.gap])
        pitches = hz_to_midi(np.array([self.hz])) + np.array([0, semitones])
        return render(np.column_stack([onsets, onsets + self.seconds, pitches]), self.timbre)

    def view(self, step: Step) -> Json:
        outcomes = self._outcomes(step.state)
        return super().view(step) | {
            "last_was_right": outcomes[-1] if self.show_correct and outcomes else None,
            "second_tone": LEAD_SILENCE + self.seconds + self.gap,
        }

    def accept(self, step: Step, answer: bool | str) -> str:
        if answer not in CHOICES or not hearings_of(step.state, step.item):
            raise NotAnAnswer
        return str(answer)

    def table_rows(self, state: BlockState) -> Iterator[tuple[str, list[Any]]]:
        outcomes, track = self._outcomes(state), self._track(state)
        for index, right in enumerate(outcomes):
            trial, item = index + 1, _item(index + 1)
            asked = [trial, round(track.levels[index], DECIMALS), _played(state, trial)]
            answered = [state.responses[item], right, index in track.reversals, hearings_of(state, item)]
            yield "discrimination", [state.name, *asked, *answered]
        if self._is_over(state):
            found = threshold(track)
            estimate = [round(found.cents, DECIMALS), found.kind] if found else [None, None]
            yield "thresholds", [state.name, *estimate, len(outcomes), len(track.reversals)]

    def _outcomes(self, state: BlockState) -> list[bool]:
        answered = (trial for trial in range(1, self.trials + 1) if _item(trial) in state.responses)
        return [state.responses[_item(trial)] == _played(state, trial) for trial in answered]

    def _track(self, state: BlockState) -> Track:
        return follow(self.start_cents, self.factor, self.down, self._outcomes(state))

    def _is_over(self, state: BlockState) -> bool:
        track = self._track(state)
        return len(track.levels) > self.trials or len(track.reversals) >= self.reversals


def _item(trial: int) -> str:
    return f"pair:{trial}"


def _played(state: BlockState, trial: int) -> str:
    return CHOICES[seeded_bytes(state, _item(trial))[0] % len(CHOICES)]
