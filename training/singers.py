"""Random melodies in random synthetic voices."""

import numpy as np

from realtime.hearing.frames import RATE
from realtime.synth.singer import Performance, Voice, intonation, perform
from scoring.notes import Contour, Notes, midi_to_hz

_STYLES = {"lyrics": 0.44, "hum": 0.12, "vowel": 0.13, "syllable": 0.13, "tone": 0.18}
_SYLLABLES = ["da", "la", "na", "du", "ta", "ma", "di", "lu", "ba", "ja", "ha", "nu", "pa", "ɾa", "wa", "li"]


def random_melody(seconds: float, centre: float, rng: np.random.Generator) -> Notes:
    beat = np.exp(rng.uniform(np.log(0.17), np.log(0.6)))
    detached, mistuning = rng.choice([0, 0, 0.15, 0.9]), rng.choice([0.03, 0.15, 0.25])
    time, degree = rng.choice([0, rng.uniform(0.2, 1), rng.uniform(0.2, 2.5)]), 0
    notes = []
    while time < seconds:
        length = max(0.11, beat * rng.choice([0.5, 1, 1.5, 2, 3, 7], p=[0.13, 0.51, 0.08, 0.18, 0.06, 0.04]))
        length *= rng.lognormal(0, 0.1)
        sung = max(0.1, length * rng.uniform(0.55, 0.95)) if rng.random() < detached else length
        notes.append([time, time + min(sung, length), np.clip(centre + degree, 37, 86) + rng.normal(0, mistuning)])
        time += length + (rng.uniform(0.2, 1.2) if rng.random() < 0.12 else 0)
        step = rng.choice([0, 1, 2, 3, 4, 5, 7, 9, 12], p=[0.22, 0.18, 0.28, 0.09, 0.06, 0.06, 0.04, 0.02, 0.05])
        degree += step * (1 if rng.random() < 0.5 - degree / 16 else -1)
    return np.array(notes)


def random_voice(syllables: str, centre: float, rng: np.random.Generator) -> Voice:
    exact = rng.random() < (0.7 if syllables == "tone" else 0.12)
    looseness = 0 if exact else min(1, rng.uniform(0.2, 2))
    return Voice(
        syllables=syllables,
        formant_scale=float(np.interp(centre + rng.normal(0, 4), [42, 55, 62, 72], [0.9, 1.05, 1.2, 1.4])),
        tilt_db=rng.uniform(-13, -3),
        breathiness_db=rng.uniform(-36, -10),
        vibrato_cents=rng.choice([0, rng.uniform(5, 40), rng.uniform(40, 125)], p=[0.35, 0.42, 0.23]),
        vibrato_hz=rng.uniform(4.5, 7.2),
        vibrato_delay=rng.choice([0, rng.uniform(0.1, 0.4)]),
        scoop_cents=0 if exact and rng.random() < 0.5 else rng.choice([rng.uniform(0, 120), rng.uniform(60, 260)]),
        scoop_seconds=rng.uniform(0.05, 0.14),
        glide_seconds=rng.choice([0.001, rng.uniform(0.02, 0.12)]) if exact else rng.uniform(0.04, 0.16),
        wander_cents=max(0, rng.uniform(-6, 6) + rng.uniform(5, 20) * looseness),
        drift_cents=rng.choice([0, rng.normal(-15, 35)]),
        fade_db=rng.choice([0, rng.uniform(-3, 5), rng.uniform(5, 12)], p=[0.2, 0.6, 0.2]) * (2 - looseness),
        attack=rng.uniform(0.01, 0.06),
        release=rng.uniform(0.02, 0.12),
        consonant_length=rng.uniform(0.55, 1.5),
        breath_db=rng.uniform(-50, -15),
        looseness=looseness,
    )


def random_performance(seconds: float, rng: np.random.Generator) -> Performance:
    centre = rng.choice([rng.uniform(40, 82), rng.uniform(46, 70)])
    style = rng.choice(list(_STYLES), p=list(_STYLES.values()))
    syllables = {"vowel": rng.choice(list("aaoueiə")), "syllable": rng.choice(_SYLLABLES)}.get(style, style)
    notes, voice = random_melody(seconds, centre, rng), random_voice(syllables, centre, rng)
    return _play(notes, voice, rng) if style == "tone" else perform(notes, voice, seed=int(rng.integers(2**32)))


def _play(notes: Notes, voice: Voice, rng: np.random.Generator) -> Performance:
    """A plain harmonic tone, as from a whistle or a signal generator."""
    repeats = np.flatnonzero(np.abs(np.diff(notes[:, 2])) < 0.7)
    notes[repeats, 1] = np.minimum(notes[repeats, 1], notes[repeats + 1, 0] - rng.uniform(0.01, 0.06))
    control = np.arange(0, notes[-1, 1] + 0.4, 0.004)
    envelope = np.zeros(len(control))
    for onset, offset, _ in notes:
        edges = np.clip(np.minimum(control - onset, offset - control) / (0.5 * voice.attack), 0, 1)
        envelope += edges * 10 ** (-voice.fade_db / 20 * np.clip((control - onset) / (offset - onset), 0, 1))
    if rng.random() < 0.5:  # slurred
        for join in notes[1:, 0][notes[1:, 0] - notes[:-1, 1] < 1e-6]:
            near = np.abs(control - join) < 0.035
            envelope[near] = np.interp(control[near], control[~near], envelope[~near])
    hz = midi_to_hz(intonation(notes, control, voice, rng))
    time = np.arange(int(control[-1] * RATE)) / RATE
    cycle = np.linspace(0, 1, 2048, endpoint=False)
    harmonics = np.arange(1, 1 + max(1, min(rng.choice([1, 2, 4, 6, 12, 30]), int(7500 / hz.max()))))
    gains = rng.lognormal(0, 0.6, len(harmonics)) / harmonics ** rng.uniform(0.5, 2)
    gains[0] *= rng.choice([1, 1, 1, 0.2]) if len(gains) > 2 else 1
    wave = gains @ np.sin(2 * np.pi * harmonics[:, None] * cycle)
    audio = np.interp(np.cumsum(np.interp(time, control, hz)) / RATE, cycle, wave, period=1)
    audio *= np.interp(time, control, envelope)
    return Performance(audio.astype(np.float32), notes, Contour(control, hz * (envelope > 0.05)))
