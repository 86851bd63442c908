"""Blocks of trials: each plays a melody, and records and scores every attempt at it."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from realtime.hearing.trackers import load_tracker
from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH, Notes
from sungrecall.formats.inline import as_inline
from sungrecall.live.vocal_range import VocalRange, transposition_into
from sungrecall.study.blocks.base.block import BlockSettings, BlockState, Json, Step, TrialPosition, either
from sungrecall.study.blocks.base.microphone import MicrophoneBlock
from sungrecall.study.melodies.melody import StudyMelody, Version
from sungrecall.study.setting_types import MelodySettings
from sungrecall.trial.recorded import LONGEST_STIMULUS
from sungrecall.trial.result import Result
from sungrecall.trial.settings import SETTINGS, Mode, MustMatch
from sungrecall.trial.trial import SHORTEST_FILLED_DELAY, Trial, checked_trial

USUAL = MelodySettings()
SUCCESS = 0.8
"""The correctness from which a take is a success, unless its block says otherwise. Our choice."""
NOT_OUTLINED = ("timbre", "silence", "time_limit", "any_sound", "show_words")


def is_usual_success(result: Result) -> bool:
    return bool((result.correctness or 0) >= SUCCESS)


def trial_item(trial: int, attempt: int) -> str:
    return f"trial:{trial}.{attempt}"


class SungBlock(MicrophoneBlock, BlockSettings):
    page = "trial"
    mode: ClassVar[Mode]
    usual_match: ClassVar[MustMatch | None] = None
    passes_takes_on: ClassVar[bool] = False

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
            own = melody.own(state.settings)
            asked = melody.notes[(own.from_note or 1) - 1 : own.to_note]
            return transposition_into(asked, VocalRange(*state.vocal_range))
        return 0

    def own_settings(self, settings: BlockSettings, melody: StudyMelody) -> BlockSettings:
        """Those that hold for one melody."""
        own = melody.own(settings)
        return own if own.must_match else own.model_copy(update={"must_match": self.usual_match})

    def trial_for(self, state: BlockState, melody: StudyMelody) -> Trial:
        """One melody as one singer gets it. Its profile and the places of its recordings are the study's to add."""
        own = self.own_settings(state.settings, melody)
        if melody.versions:
            return self._trial(own, melody, _nearest(melody.versions, state.vocal_range if own.fit_range else None))
        gives_key = own.hearings or own.start_note  # if not, the only key is the one that they remember
        trial = self._trial(own, melody)
        if "transpose" in own.model_fields_set or not gives_key or own.backing:  # a backing can't be moved
            return trial
        return trial.changed(transpose=float(self.transposition(state, melody)))

    def _trial(self, own: BlockSettings, melody: StudyMelody, version: Version | None = None) -> Trial:
        values = own.model_dump(include=set(SETTINGS)) | {"mode": self.mode, "notation": melody.notation}
        if not own.delay:  # a study's distractor is for those of its melodies that have one
            del values["distractor"]
        return checked_trial(values | {"target": (version or melody).notes, "stimulus": version and version.path})

    def is_success(self, result: Result) -> bool:
        return is_usual_success(result)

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
        settings, view = self.own_settings(step.state.settings, trial.melody), super().view(step)
        view |= {"trial": trial.number, "trials": trial.of, "attempt": trial.attempt, "attempts": settings.attempts}
        view |= {"hearings": settings.hearings, "metronome": bool(settings.metronome)}
        if settings.show_words or not settings.hearings:
            view["words"] = trial.melody.words
        if settings.feedback == "live":
            view["target"] = self.trial_for(step.state, trial.melody).as_played.tolist()
        return view

    def check_playable(self, melodies: list[StudyMelody], settings: list[BlockSettings]) -> None:
        """Refuse now what would stop a session later. The longest melody is named first."""
        for melody in sorted(melodies, key=_seconds, reverse=True):
            for own in (self.own_settings(each, melody) for each in settings):
                _check_playable(melody, own)
                if (own.from_note or own.to_note) and (self.order_given == "adaptive" or self.passes_takes_on):
                    raise InputError("from_note and to_note: this block goes by the whole of each melody")
                load_tracker(self._trial(own, melody, next(iter(melody.versions), None)).tracker_choice)


def _nearest(versions: tuple[Version, ...], vocal_range: tuple[float, float] | None) -> Version:
    """The one whose compass is best centred in the range, or else the first."""
    if vocal_range is None:
        return versions[0]
    pitches = {version: version.notes[:, PITCH] for version in versions}
    return min(versions, key=lambda each: abs(sum(vocal_range) - pitches[each].min() - pitches[each].max()))


def _seconds(melody: StudyMelody) -> float:
    every = [melody.notes, *(version.notes for version in melody.versions)]
    return max(float(notes[-1, OFFSET] - notes[0, ONSET]) for notes in every)


def _check_playable(melody: StudyMelody, own: BlockSettings) -> None:
    seconds = _seconds(melody)
    if own.time_limit is not None and own.time_limit < seconds:
        raise InputError(
            f"time_limit: {own.time_limit:g} s is too short for {melody.name}, which lasts {seconds:.1f} s"
        )
    if own.hearings * (seconds + own.gap) > LONGEST_STIMULUS:
        raise InputError(f"hearings: those of {melody.name} would last over {LONGEST_STIMULUS // 60} minutes")
    if own.distractor != USUAL.distractor and 0 < own.delay < SHORTEST_FILLED_DELAY:
        raise InputError(f"delay: a `distractor` needs {SHORTEST_FILLED_DELAY} s or more, and it is {own.delay:g} s")
    if melody.versions and (own.transpose or own.from_note or own.to_note):
        raise InputError(f"{melody.name} is a recording, so it can have no `transpose`, `from_note` or `to_note`")
    if not own.hearings and not melody.words:
        raise InputError(f"hearings: {melody.name} is sung from memory, so it needs a `title` or `lyrics` to show")


def seeded_bytes(state: BlockState, salt: str) -> bytes:
    """`random` may change between Pythons, and a resumed session must make the same choices."""
    return hashlib.sha256(f"{state.seed}/{state.name}/{salt}".encode()).digest()


def shuffled(melodies: list[StudyMelody], state: BlockState, salt: str = "") -> list[StudyMelody]:
    order = sorted(range(len(melodies)), key=lambda index: seeded_bytes(state, f"{salt}{index}"))
    return [melodies[index] for index in order]


def outline_settings(block: SungBlock, melodies: list[StudyMelody], settings: list[BlockSettings]) -> list[str]:
    phrases = [f"{what}: {either(getattr(each, what) for each in settings)}" for what in ("attempts", "feedback")]
    if any(each.any_sound for each in settings):
        phrases.append(f"hears: {either('any sound' if each.any_sound else 'singing' for each in settings)}")
    own = [block.own_settings(each, melody) for each in settings for melody in melodies] or settings
    for what in (name for name in MelodySettings.model_fields if name not in NOT_OUTLINED):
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
