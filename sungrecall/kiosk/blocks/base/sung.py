"""Blocks of trials: each plays a melody, and records and scores every attempt at it."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from scoring.errors import InputError
from sungrecall.conditions import Mode
from sungrecall.kiosk.blocks.base.block import BlockState, Json, Step, Trial, TrialSettings, either
from sungrecall.kiosk.blocks.base.microphone import MicrophoneBlock
from sungrecall.kiosk.melodies.generated import Melody
from sungrecall.live.vocal_range import VocalRange, transposition_into
from sungrecall.result import Result


def trial_item(trial: int, attempt: int) -> str:
    return f"trial:{trial}.{attempt}"


class SungBlock(MicrophoneBlock, TrialSettings):
    page = "trial"
    mode: ClassVar[Mode]

    @property
    @abstractmethod
    def order_given(self) -> str:
        """fixed, shuffled or adaptive."""

    @abstractmethod
    def trial_melodies(self, state: BlockState) -> list[Melody]:
        """One for each trial, in the order in which this session gets them."""

    def transposition(self, state: BlockState, melody: Melody) -> int:
        """Semitones by which the melody is moved before it is played."""
        if state.vocal_range and state.settings.fit_range:
            return transposition_into(melody.notes, VocalRange(*state.vocal_range))
        return 0

    def is_success(self, result: Result) -> bool:
        return bool(result.scores["passed"])

    def steps(self, state: BlockState) -> Iterator[Step]:
        melodies = self.trial_melodies(state)
        for number, melody in enumerate(melodies, 1):
            for attempt in range(1, state.settings.attempts + 1):
                item = trial_item(number, attempt)
                sung_or_skipped = (number, attempt) in state.successes or item in state.responses
                yield Step(self, state, item, sung_or_skipped, Trial(number, len(melodies), attempt, melody))

    def view(self, step: Step) -> Json:
        trial, settings = step.trial, step.state.settings
        assert trial
        view = super().view(step)
        view |= {"trial": trial.number, "trials": trial.of, "attempt": trial.attempt, "attempts": settings.attempts}
        if settings.feedback == "live":
            shift = np.array([0, 0, self.transposition(step.state, trial.melody)])
            view["target"] = (trial.melody.notes + shift).tolist()
        return view


def shuffled(melodies: list[Melody], state: BlockState, salt: str = "") -> list[Melody]:
    # random.shuffle may change between Pythons, and a resumed session must find the same order.
    def rank(index: int) -> bytes:
        return hashlib.sha256(f"{state.seed}/{state.name}/{salt}{index}".encode()).digest()

    return [melodies[index] for index in sorted(range(len(melodies)), key=rank)]


def check_time_limit(settings: list[TrialSettings], longest: str, seconds: float) -> None:
    for limit in (each.time_limit for each in settings):
        if limit is not None and limit < seconds:
            raise InputError(f"time_limit: {limit:g} s is too short for {longest}, which lasts {seconds:.1f} s")


def outline_settings(settings: list[TrialSettings], order: str) -> list[str]:
    phrases = [f"{what}: {either(getattr(each, what) for each in settings)}" for what in ("attempts", "feedback")]
    if any(each.any_sound for each in settings):
        phrases.append(f"hears: {either('any sound' if each.any_sound else 'singing' for each in settings)}")
    return phrases if order == "fixed" else [*phrases, order]
