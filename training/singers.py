"""Random melodies in random synthetic voices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from realtime.synth.singer import Voice, perform
from scoring.notes import Notes
from training.clips import Clip, log_uniform

Choice = TypeVar("Choice")

_STYLES = {"lyrics": 0.5, "hum": 0.15, "vowel": 0.16, "syllable": 0.19}
_SYLLABLES = ["da", "la", "na", "du", "ta", "ma", "di", "lu", "ba", "ja", "ha", "nu", "pa", "ɾa", "wa", "li"]
_STEPS = {0: 0.22, 1: 0.18, 2: 0.27, 3: 0.09, 4: 0.06, 5: 0.06, 7: 0.04, 9: 0.02, 12: 0.06}
_BEATS = {0.5: 0.13, 1: 0.51, 1.5: 0.08, 2: 0.18, 3: 0.06, 7: 0.04}
_LOWEST = 32.8  # A1
VIBRATO_HZ = (3.7, 7.4)
_MONOTONE_CHANCE = 0.07
_SLOW_CHANCE = 0.15
_MACHINE_CHANCE = 0.1  # a voice that is dead steady is still a voice


def pick(chances: Mapping[Choice, float], rng: np.random.Generator) -> Choice:
    """One of the keys, each as often as its value says."""
    return list(chances)[rng.choice(len(chances), p=np.divide(list(chances.values()), sum(chances.values())))]


def random_melody(seconds: float, centre: float, rng: np.random.Generator, highest: float = 86) -> Notes:
    beat = log_uniform(0.6, 1.6, rng) if rng.random() < _SLOW_CHANCE else log_uniform(0.17, 0.6, rng)
    detached, mistuning = rng.choice([0, 0, 0.15, 0.9]), rng.choice([0, 0.03, 0.15, 0.25])
    time, degree = rng.choice([0, rng.uniform(0.2, 1), rng.uniform(0.2, 1.5)]), 0
    moving = rng.random() > _MONOTONE_CHANCE
    notes: list[list[float]] = []
    while time < seconds or not notes:
        length = np.clip(beat * pick(_BEATS, rng), 0.11, 4.5) * rng.lognormal(0, 0.1)
        sung = max(0.1, length * rng.uniform(0.55, 0.95)) if rng.random() < detached else length
        pitch = np.clip(centre + degree, _LOWEST, highest) + rng.normal(0, mistuning)
        notes.append([time, time + min(sung, length), pitch])
        time += length + (rng.uniform(0.2, 1.2) if rng.random() < 0.12 else 0)
        degree += moving * pick(_STEPS, rng) * (1 if rng.random() < 0.5 - degree / 16 else -1)
    return np.array(notes)


def random_voice(syllables: str, centre: float, rng: np.random.Generator) -> Voice:
    exact = rng.random() < (0.7 if syllables == "tone" else 0.15)
    looseness = 0 if exact else min(1, rng.uniform(0.2, 2))
    quick_glide = rng.choice([0.001, rng.uniform(0.02, 0.12)]) if exact else rng.uniform(0.04, 0.16)
    return Voice(
        syllables=syllables,
        formant_scale=float(np.interp(centre + rng.normal(0, 4), [42, 55, 62, 72], [0.9, 1.05, 1.2, 1.4])),
        tilt_db=rng.uniform(-13, -3),
        breathiness_db=rng.uniform(-36, -10),
        vibrato_cents=rng.choice([0, rng.uniform(5, 40), rng.uniform(40, 150)], p=[0.36, 0.38, 0.26]),
        vibrato_hz=rng.uniform(*VIBRATO_HZ),
        vibrato_delay=rng.choice([0, rng.uniform(0.1, 0.4)]),
        scoop_cents=0 if exact and rng.random() < 0.6 else rng.choice([rng.uniform(0, 120), rng.uniform(60, 260)]),
        scoop_seconds=rng.uniform(0.05, 0.14),
        glide_seconds=rng.uniform(0.16, 0.36) if rng.random() < (0.25 if exact else 0.05) else quick_glide,
        wander_cents=max(0, rng.uniform(-8, 6) + rng.uniform(5, 20) * looseness),
        drift_cents=rng.choice([0, rng.normal(-15, 35)]),
        fade_db=rng.choice([0, rng.uniform(-3, 5), rng.uniform(5, 12)], p=[0.3, 0.5, 0.2]) * (2 - looseness),
        attack=rng.uniform(0.01, 0.06),
        release=rng.uniform(0.02, 0.12),
        consonant_length=rng.uniform(0.55, 1.5),
        breath_db=rng.uniform(-50, -15),
        looseness=looseness,
    )


def synthetic_singer(seconds: float, rng: np.random.Generator) -> Clip:
    """Basses to children, on lyrics, syllables, one vowel or a hum."""
    centre = rng.choice([rng.uniform(34, 83), rng.uniform(46, 70)])
    style = pick(_STYLES, rng)
    syllables = {"vowel": rng.choice(list("aaoueiə")), "syllable": rng.choice(_SYLLABLES)}.get(style, style)
    notes, voice = random_melody(seconds, centre, rng), random_voice(syllables, centre, rng)
    if rng.random() < _MACHINE_CHANCE:
        voice = replace(voice, looseness=0, wander_cents=0, vibrato_cents=0, scoop_cents=0, drift_cents=0, fade_db=0)
    sung = perform(notes, voice, seed=int(rng.integers(2**32)))
    return Clip(sung.audio, "singing", sung.notes, sung.contour)
