"""Melodies made from a seed, and any melody in even notes."""

import random
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from scoring.notes import Notes
from sungrecall.formats.notation.written import without_rhythm
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.setting_types import MelodyLength, TomlTable

SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "pentatonic": (0, 2, 4, 7, 9),
    "chromatic": tuple(range(12)),
}
# A seed gives the same melodies in every release, so none of these may change.
TONIC = 60
BEATS, BEAT_WEIGHTS, LAST_BEATS = (1, 1.5, 2), (6, 1, 2), 2
"""A note lasts so many times `note_seconds`, with these odds. The last is always long."""
TRIES_FOR_A_NEW_FORM = 20
SOUNDING = 0.9
"""The share of its time for which a made note sounds, so that repeated notes are heard as two."""


class Generate(TomlTable):
    seed: int
    length: list[MelodyLength] = Field(min_length=2, max_length=2)
    """The shortest and the longest. A single number stands for both."""
    count: int | None = Field(default=None, ge=1, le=500)
    """Melodies of each length."""
    largest_leap: int = Field(default=5, ge=1, le=12)
    scale: Literal["major", "minor", "pentatonic", "chromatic"] = "major"
    note_seconds: float = Field(default=0.5, ge=0.15, le=3)

    @field_validator("length", mode="before")
    @classmethod
    def _one_length(cls, length: Any) -> Any:
        if isinstance(length, str):
            raise ValueError("give a number of notes, or [shortest, longest], without quotes")
        return [length, length] if isinstance(length, int) else length

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.length[0] > self.length[1]:
            raise ValueError("`length` is [shortest, longest]")
        steps = SCALES[self.scale]
        widest = max(high - low for low, high in zip(steps, (*steps[1:], 12), strict=True))
        if self.largest_leap < widest:
            raise ValueError(f"`largest_leap` must be {widest} or more, the widest step of the {self.scale} scale")
        return self


def in_sequence(pitches: list[float], seconds: list[float]) -> Notes:
    """Notes one after another from time 0, each given that many seconds."""
    onsets = np.cumsum([0, *seconds[:-1]])
    return np.column_stack([onsets, onsets + SOUNDING * np.array(seconds), pitches]).round(6)


def in_even_notes(melody: StudyMelody, note_seconds: float) -> StudyMelody:
    """A score keeps its key, spelling and lyrics, but not its bars."""
    notes = in_sequence(melody.notes[:, 2].tolist(), [note_seconds] * len(melody.notes))
    return replace(melody, notes=notes, notation=melody.notation and without_rhythm(melody.notation))


def generate_melodies(recipe: Generate, count: int) -> list[StudyMelody]:
    """`count` melodies of each length. Asking for more, or for other lengths, leaves the earlier ones as they were."""
    melodies = []
    for length in range(recipe.length[0], recipe.length[1] + 1):
        chance = random.Random(f"{recipe.seed}/{length}")
        seen = set()
        for number in range(1, count + 1):
            # Short melodies can run out of new forms, and then have to repeat one.
            for _ in range(TRIES_FOR_A_NEW_FORM):
                pitches = _walk(recipe, length, chance)
                if tuple(np.diff(pitches)) not in seen:
                    break
            seen.add(tuple(np.diff(pitches)))
            beats = [*chance.choices(BEATS, weights=BEAT_WEIGHTS, k=length - 1), LAST_BEATS]
            notes = in_sequence(pitches, [beat * recipe.note_seconds for beat in beats])
            melodies.append(StudyMelody(f"seed{recipe.seed}-length{length}-{number}", notes))
    return melodies


def _walk(recipe: Generate, length: int, chance: random.Random) -> list[float]:
    """A walk within one octave of the scale, which like real melodies prefers small intervals.

    No note follows itself.
    """
    scale = [TONIC + step for step in (*SCALES[recipe.scale], 12)]
    walk = chance.choices(scale)
    while len(walk) < length:
        reachable = [pitch for pitch in scale if 0 < abs(pitch - walk[-1]) <= recipe.largest_leap]
        walk += chance.choices(reachable, weights=[1 / abs(pitch - walk[-1]) for pitch in reachable])
    return [float(pitch) for pitch in walk]
