"""Iterated singing: the notes of a take are the next stimulus, for the same person or for the next one."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from scoring.errors import InputError
from scoring.notes import OCTAVE, OFFSET, ONSET, PITCH, Notes
from sungrecall.study.blocks.base.block import BlockSettings, BlockState, Link, Step, TrialPosition
from sungrecall.study.blocks.base.sung import SungBlock, outline_settings, shuffled
from sungrecall.study.melodies.generated import in_even_notes
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.melodies.sources import MelodySource, check_melodies, read_melodies, table_warnings
from sungrecall.trial.result import Result

UNSURE = {"second_voice", "unsure_of_singing", "time_limit"}
"""The notes of such a take may not be the singer's, or not all of them."""
FEWEST_NOTES = 2
DECIMALS = 4
DIGEST_DIGITS = 16


class Chain(MelodySource, SungBlock):
    """Each of its melodies is the seed of a chain."""

    type: Literal["chain"]
    passes_to: Literal["next_person", "same_person"] = "next_person"
    generations: int = Field(ge=1, le=1000)
    trials: int | None = Field(default=None, ge=1, le=1000)
    """How many of the chains each person sings in."""
    same_length: bool = True

    mode = "recall"
    passes_takes_on = True

    @property
    def order_given(self) -> str:
        return "shuffled"

    def chain_pool(self, name: str, condition: str | None, session: int) -> list[str | int | None]:
        return [name, session] if self.passes_to == "same_person" else [name, condition]

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        seeds = read_melodies(self, home, wanted=self.trials)
        if len({seed.name for seed in seeds}) < len(seeds):
            raise InputError("melodies: each begins a chain of its own, so no two may have one name")
        if (self.trials or 0) > len(seeds):
            raise InputError(f"trials: {self.trials} are asked for, but there are only {len(seeds)} chains")
        if any(each.attempts > 1 for each in settings):
            raise InputError("attempts: a chain takes one, so set attempts = 1 in this block. It may have `hearings`")
        if any(each.feedback == "live" for each in settings):
            raise InputError('feedback: "live" would show the melody. Set "none" or "after" in this block')
        if not all(seed.own(each).hearings for seed in seeds for each in settings):
            raise InputError("hearings: a chain's melodies must be heard")
        self.check_playable(seeds, settings)
        return seeds

    def warnings(self, home: Path) -> list[str]:
        return table_warnings(self, home)

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        course = f"chains: {len(melodies)}, generations: {self.generations}, passes to: {self.passes_to}"
        return [course, f"trials: {self._trial_count(melodies)}", *outline_settings(self, melodies, settings)]

    def trial_melodies(self, state: BlockState) -> list[StudyMelody]:
        """The seeds. Along people, only that of the next trial is settled, and the rest hold places.

        The next is the shortest chain, but one that is free comes before one in which someone is singing. Last come
        those whose round this person has entered already, as nobody passes on two takes in one round.
        """
        seeds = shuffled(state.melodies, state)
        if self.passes_to == "same_person":
            return seeds[: self.trials] * self.generations
        by_name = {seed.name: seed for seed in seeds}
        begun = {trial: by_name[chain] for trial, chain in state.chains.own.items()}
        others = [seed for seed in seeds if seed.name not in state.chains.own.values()]
        links = {seed: self._next_link(state, seed) for seed in others}
        others.sort(key=lambda seed: (_is_in(state, links[seed]), seed.name in state.chains.held, links[seed]))
        return [begun.get(trial) or others[0] for trial in range(1, self._trial_count(seeds) + 1)]

    def steps(self, state: BlockState) -> Iterator[Step]:
        for step in super().steps(state):
            yield step if step.done or not step.trial else replace(step, trial=self._in_chain(state, step.trial))

    def passed_on(self, result: Result, state: BlockState, trial: TrialPosition) -> Notes | None:
        """As they were heard, with no regard to the target. Only their key is brought back near the seed's."""
        notes = result.heard.notes
        fewest = min(FEWEST_NOTES, len(result.target))
        if len(notes) < fewest or UNSURE & set(result.flags) or (self.same_length and len(notes) != len(result.target)):
            return None
        assert trial.link
        if _is_in(state, trial.link) or _has_octave_slip(result):
            return None
        seed = next(each for each in state.melodies if each.name == trial.link.chain)
        shift = round(float(notes[:, PITCH].mean() - seed.notes[:, PITCH].mean()))
        melody = StudyMelody(
            seed.name, notes - np.array([notes[0, ONSET], notes[0, ONSET], shift]), settings=seed.settings
        )
        if self.rhythm == "even":
            melody = in_even_notes(melody, self.note_seconds)
        try:
            check_melodies([melody])
            self.check_playable([melody], [state.settings])
        except InputError:
            return None
        return melody.notes.round(DECIMALS)

    def _trial_count(self, seeds: list[StudyMelody]) -> int:
        return (self.trials or len(seeds)) * (self.generations if self.passes_to == "same_person" else 1)

    def _next_link(self, state: BlockState, seed: StudyMelody) -> Link:
        """A complete chain begins again, so that latecomers have the same task. So does one whose seed was edited."""
        digest = hashlib.sha256(json.dumps(seed.notes.round(DECIMALS).tolist()).encode()).hexdigest()[:DIGEST_DIGITS]
        if seed.name not in state.chains.heads:
            return Link(1, 1, seed.name, digest)
        head, _ = state.chains.heads[seed.name]
        if head.generation >= self.generations or head.seed != digest:
            return Link(head.round + 1, 1, seed.name, digest)
        return replace(head, generation=head.generation + 1)

    def _in_chain(self, state: BlockState, trial: TrialPosition) -> TrialPosition:
        seed, link = trial.melody, self._next_link(state, trial.melody)
        melody = replace(seed, name=f"{seed.name}/{link.round}/{link.generation}")
        if link.generation > 1:
            melody = replace(melody, notes=state.chains.heads[seed.name][1], versions=())
        return replace(trial, melody=melody, link=link, must_wait=seed.name in state.chains.held)


def _is_in(state: BlockState, link: Link) -> bool:
    """Whether this person is in that round already, from another session."""
    return (link.chain, link.round) in state.chains.earlier


def _has_octave_slip(result: Result) -> bool:
    """The score forgave it as a slip of the voice or the tracker, so it must not become the next person's melody."""
    heard, judged = result.heard.notes, result.placed_tones
    longest_part = [
        np.argmax(np.minimum(heard[:, OFFSET], offset) - np.maximum(heard[:, ONSET], onset))
        for onset, offset, _ in judged
    ]
    return bool((np.abs(judged[:, PITCH] - heard[longest_part, PITCH]) > OCTAVE / 2).any())
