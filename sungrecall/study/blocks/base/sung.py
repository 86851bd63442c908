"""Blocks of trials: each plays a melody, and records and scores every attempt at it."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH, Notes
from sungrecall.formats.inline import as_inline
from sungrecall.live.presentation import SHORTEST_FILLED_DELAY
from sungrecall.live.recorded import LONGEST_STIMULUS
from sungrecall.live.vocal_range import VocalRange, transposition_into
from sungrecall.study.blocks.base.block import BlockState, Json, Step, TrialPosition, TrialSettings, either
from sungrecall.study.blocks.base.microphone import MicrophoneBlock
from sungrecall.study.melodies.melody import StudyMelody, Version
from sungrecall.study.playing import PRESENTED, Playing
from sungrecall.trial.conditions import Mode, MustMatch
from sungrecall.trial.result import Result

USUAL = Playing()


def trial_item(trial: int, attempt: int) -> str:
    return f"trial:{trial}.{attempt}"


@dataclass(frozen=True, eq=False)
class Staging:
    """One melody as one singer gets it."""

    settings: TrialSettings
    notes: Notes
    transpose: int
    recording: str | None
    """The version that is played, by its path from the study's folder."""


class SungBlock(MicrophoneBlock, TrialSettings):
    page = "trial"
    mode: ClassVar[Mode]
    usual_match: ClassVar[MustMatch | None] = None

    @property
    @abstractmethod
    def order_given(self) -> str:
        """fixed, shuffled or adaptive."""

    @abstractmethod
    def trial_melodies(self, state: BlockState) -> list[StudyMelody]:
        """One for each trial, in the order in which this session gets them."""

    def transposition(self, state: BlockState, melody: StudyMelody) -> int:
        """Semitones by which the melody is moved before it is played."""
        if state.vocal_range and state.settings.fit_range:
            return transposition_into(melody.notes, VocalRange(*state.vocal_range))
        return 0

    def own_settings(self, settings: TrialSettings, melody: StudyMelody) -> TrialSettings:
        """Those that hold for one melody."""
        own = melody.own(settings)
        return own if own.must_match else own.model_copy(update={"must_match": self.usual_match})

    def staging(self, state: BlockState, melody: StudyMelody) -> Staging:
        settings = self.own_settings(state.settings, melody)
        if melody.versions:
            version = _nearest(melody.versions, state.vocal_range if settings.fit_range else None)
            return Staging(settings, version.notes, 0, version.path)
        gives_key = settings.hearings or settings.start_note  # if not, the only key is the one that they remember
        return Staging(settings, melody.notes, self.transposition(state, melody) if gives_key else 0, None)

    def is_success(self, result: Result) -> bool:
        return bool(result.scores["passed"])

    def passed_on(self, result: Result, state: BlockState, trial: TrialPosition) -> Notes | None:
        """The notes with which a finished take enters its trial's chain, if it does."""
        return None

    def steps(self, state: BlockState) -> Iterator[Step]:
        melodies = self.trial_melodies(state)
        for number, melody in enumerate(melodies, 1):
            for attempt in range(1, state.settings.attempts + 1):
                item = trial_item(number, attempt)
                sung_or_skipped = (number, attempt) in state.successes or item in state.responses
                yield Step(self, state, item, sung_or_skipped, TrialPosition(number, len(melodies), attempt, melody))

    def view(self, step: Step) -> Json:
        trial = step.trial
        assert trial
        staged = self.staging(step.state, trial.melody)
        settings, view = staged.settings, super().view(step)
        view |= {"trial": trial.number, "trials": trial.of, "attempt": trial.attempt, "attempts": settings.attempts}
        view |= {"hearings": settings.hearings, "metronome": bool(settings.metronome)}
        if settings.show_words or not settings.hearings:
            view["words"] = trial.melody.words
        if settings.feedback == "live":
            view["target"] = (staged.notes + np.array([0, 0, staged.transpose])).tolist()
        return view

    def check_playable(self, melodies: list[StudyMelody], settings: list[TrialSettings]) -> None:
        """Refuse now what would stop a session later. The longest melody is named first."""
        for melody in sorted(melodies, key=_seconds, reverse=True):
            for own in (self.own_settings(each, melody) for each in settings):
                _check_playable(melody, own)


def _nearest(versions: tuple[Version, ...], vocal_range: tuple[float, float] | None) -> Version:
    """The one whose compass is best centred in the range, or else the first."""
    if vocal_range is None:
        return versions[0]
    pitches = {version: version.notes[:, PITCH] for version in versions}
    return min(versions, key=lambda each: abs(sum(vocal_range) - pitches[each].min() - pitches[each].max()))


def _seconds(melody: StudyMelody) -> float:
    every = [melody.notes, *(version.notes for version in melody.versions)]
    return max(float(notes[-1, OFFSET] - notes[0, ONSET]) for notes in every)


def _check_playable(melody: StudyMelody, own: TrialSettings) -> None:
    seconds = _seconds(melody)
    if own.time_limit is not None and own.time_limit < seconds:
        raise InputError(
            f"time_limit: {own.time_limit:g} s is too short for {melody.name}, which lasts {seconds:.1f} s"
        )
    if own.hearings * (seconds + own.gap) > LONGEST_STIMULUS:
        raise InputError(f"hearings: those of {melody.name} would last over {LONGEST_STIMULUS // 60} minutes")
    if own.distractor != USUAL.distractor and 0 < own.delay < SHORTEST_FILLED_DELAY:
        raise InputError(f"delay: a `distractor` needs {SHORTEST_FILLED_DELAY} s or more, and it is {own.delay:g} s")
    if not own.hearings and not melody.words:
        raise InputError(f"hearings: {melody.name} is sung from memory, so it needs a `title` or `lyrics` to show")


def seeded_bytes(state: BlockState, salt: str) -> bytes:
    """`random` may change between Pythons, and a resumed session must make the same choices."""
    return hashlib.sha256(f"{state.seed}/{state.name}/{salt}".encode()).digest()


def shuffled(melodies: list[StudyMelody], state: BlockState, salt: str = "") -> list[StudyMelody]:
    order = sorted(range(len(melodies)), key=lambda index: seeded_bytes(state, f"{salt}{index}"))
    return [melodies[index] for index in order]


def outline_settings(block: SungBlock, melodies: list[StudyMelody], settings: list[TrialSettings]) -> list[str]:
    phrases = [f"{what}: {either(getattr(each, what) for each in settings)}" for what in ("attempts", "feedback")]
    if any(each.any_sound for each in settings):
        phrases.append(f"hears: {either('any sound' if each.any_sound else 'singing' for each in settings)}")
    own = [block.own_settings(each, melody) for each in settings for melody in melodies] or settings
    for what in (*PRESENTED, "must_match"):
        values = [getattr(each, what) for each in own]
        if any(value != getattr(USUAL, what) for value in values):
            phrases.append(f"{what}: {either(f'{value:g}' if type(value) is float else value for value in values)}")
    if block.order_given != "fixed":
        phrases.append(block.order_given)
    return phrases


def outline_recordings(melodies: list[StudyMelody]) -> list[str]:
    """The notes that each recording is scored against, for the experimenter to check."""
    versions = (version for melody in melodies for version in melody.versions)
    return [f"{version.path}: {as_inline(version.notes.round(2))}" for version in versions]
