"""Melodies made from a seed, and the forms in which any melody is given."""

import random
from dataclasses import dataclass

import numpy as np

from scoring.notes import Notes
from sungrecall.kiosk.study.definition import SCALES, Generate

TONIC = 60
SOUNDING = 0.9
"""The share of its time for which a made note sounds, so that repeated notes are heard as two."""


@dataclass(frozen=True, eq=False)
class Melody:
    name: str
    notes: Notes


def in_sequence(pitches: list[float], seconds: list[float]) -> Notes:
    """Notes one after another from time 0, each given that many seconds."""
    onsets = np.cumsum([0, *seconds[:-1]])
    return np.column_stack([onsets, onsets + SOUNDING * np.array(seconds), pitches]).round(6)


def in_even_notes(melody: Melody, note_seconds: float) -> Melody:
    return Melody(melody.name, in_sequence(melody.notes[:, 2].tolist(), [note_seconds] * len(melody.notes)))


def generate_melodies(recipe: Generate, count: int) -> list[Melody]:
    """`count` melodies of each length. Asking for more, or for other lengths, leaves the earlier ones as they were."""
    melodies = []
    for length in range(recipe.length[0], recipe.length[1] + 1):
        chance = random.Random(f"{recipe.seed}/{length}")
        seen = set()
        for number in range(1, count + 1):
            # Short melodies can run out of new forms, and then have to repeat one.
            for _ in range(20):
                pitches = _walk(recipe, length, chance)
                if tuple(np.diff(pitches)) not in seen:
                    break
            seen.add(tuple(np.diff(pitches)))
            beats = [*chance.choices([1, 1.5, 2], weights=[6, 1, 2], k=length - 1), 2]
            notes = in_sequence(pitches, [beat * recipe.note_seconds for beat in beats])
            melodies.append(Melody(f"seed{recipe.seed}-length{length}-{number}", notes))
    return melodies


def _walk(recipe: Generate, length: int, chance: random.Random) -> list[float]:
    """A walk within one octave of the scale, which like real melodies prefers small intervals."""
    scale = [TONIC + step for step in (*SCALES[recipe.scale], 12)]
    walk = chance.choices(scale)
    while len(walk) < length:
        reachable = [pitch for pitch in scale if 0 < abs(pitch - walk[-1]) <= recipe.largest_leap]
        walk += chance.choices(reachable, weights=[1 / abs(pitch - walk[-1]) for pitch in reachable])
    return [float(pitch) for pitch in walk]
