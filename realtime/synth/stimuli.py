"""The sounds that the singer hears: the target in three timbres, and the count-in."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from realtime.sound import Samples, Sound
from scoring.notes import Floats, Notes, midi_to_hz

Timbre = Literal["piano", "doo", "tone"]

RATE = 24000
LOUDNESS = 0.1
"""The RMS of every note in every timbre: −20 dBFS."""
CEILING = 0.9
BEATS = 4
TICK = 0.1
FAINT = 0.2


def render(notes: Notes, timbre: Timbre = "piano") -> Sound:
    """The notes on their own clock, or from a pickup before 0 s. Each partial is an exact multiple of its note."""
    notes = notes - _sound_start(notes) * np.array([1, 1, 0])
    samples = np.zeros(round(notes[:, 1].max() * RATE) + 1, dtype=np.float32)
    # Phases that no voice or other synthesiser shares, so that a leak can be told from a perfect singer.
    phases = np.random.default_rng(0)
    for onset, offset, pitch in notes:
        start, end = round(onset * RATE), round(offset * RATE)
        samples[start:end] += _note(float(midi_to_hz(pitch)), end - start, timbre, phases)
    return Sound(_limit(samples), RATE)


def match_loudness(sound: Sound) -> Sound:
    """A recorded stimulus, as loud as the rendered ones and with no click at either end."""
    size = sound.rate // 20
    power = np.pad(sound.samples, (0, -len(sound.samples) % size)).reshape(-1, size).var(axis=1)
    sounding = power[power >= power.max() / 100].mean()
    faded = sound.samples * _envelope(len(sound.samples), 0.01 * sound.rate, 0.01 * sound.rate)
    return Sound(_limit((faded * LOUDNESS / np.sqrt(sounding)).astype(np.float32)), sound.rate)


@dataclass(frozen=True, eq=False)
class CountedIn:
    sound: Sound
    lead_in: float
    """Where the target's time 0 lies in the sound."""
    first_note: float
    ticks: tuple[float, ...]
    """The first `BEATS` are the count-in."""


def count_in(stimulus: Sound | None, target: Notes) -> CountedIn:
    """Put four ticks, at the target's pace, before its first note, and faint ones on its notes to show up a leak."""
    onsets = np.unique(target[:, 0])
    beat = float(np.median(np.diff(onsets))) if len(onsets) > 1 else 0.6
    beat *= 2.0 ** -np.floor(np.log2(beat / 0.42))  # halved or doubled to a pace that can be felt
    rate = stimulus.rate if stimulus else RATE
    shift = max(round((0.4 + BEATS * beat - onsets[0]) * rate), 0)
    first_note = float(shift / rate + onsets[0])
    ticks = [float(first_note - beat * (BEATS - count)) for count in range(BEATS)]
    for onset in (shift / rate + onsets).tolist() if stimulus else ():
        if onset > ticks[-1] + 0.24:
            ticks.append(onset)

    melody = stimulus.samples if stimulus else np.zeros(0, dtype=np.float32)
    pickup = round(-_sound_start(target) * rate)
    samples = np.pad(melody, (shift - pickup, max(pickup + round((onsets[-1] + TICK) * rate) + 2 - len(melody), 0)))
    for seed, time in enumerate(ticks):
        burst = tick(rate, seed) * (1 if seed < BEATS else FAINT)
        samples[round(time * rate) :][: len(burst)] += burst
    return CountedIn(Sound(_limit(samples), rate), shift / rate, first_note, tuple(ticks))


def tick(rate: int, seed: int, seconds: float = TICK) -> Samples:
    """A shaker-like burst of noise, with no pitch to mislead the singer. The seed fixes its waveform at any rate."""
    size = round(seconds * rate)
    hz = np.fft.rfftfreq(size, 1 / rate)
    band = np.exp(-((np.log2(np.maximum(hz, 1) / 1600) / 1.1) ** 4))
    noise = np.fft.irfft(band * np.exp(2j * np.pi * np.random.default_rng(seed).random(len(hz))), size)
    burst = noise * _envelope(size, 0.003 * rate, size * 0.7)
    return np.asarray(burst * LOUDNESS / burst.std(), dtype=np.float32)


def _sound_start(notes: Notes) -> float:
    """The time on the target's clock at which its sound begins."""
    return min(float(notes[:, 0].min()), 0)


def _note(hz: float, size: int, timbre: Timbre, phases: np.random.Generator) -> Floats:
    time = np.arange(size) / RATE
    partials = 1 if timbre == "tone" else int(np.clip(4500 // hz, 1, 24))
    wave = np.zeros(size)
    for number in range(1, partials + 1):
        if number * hz < RATE / 2:
            strength = (
                _piano(number, hz, time) if timbre == "piano" else _doo(number, hz, time) if timbre == "doo" else 1
            )
            wave += strength * np.sin(2 * np.pi * (number * hz * time + phases.random()))
    attack, release = {"piano": (0.008, 0.05), "doo": (0.03, 0.06), "tone": (0.02, 0.04)}[timbre]
    wave *= _envelope(size, attack * RATE, release * RATE)
    return wave * LOUDNESS / np.sqrt(np.mean(wave**2)) if wave.any() else wave


def _piano(number: int, hz: float, time: Floats) -> Floats:
    """A string struck at an eighth of its length: a prompt sound, then a long one, the high partials dying first."""
    struck = abs(np.sin(np.pi * number / 8)) / number**1.9 / (1 + (number * hz / 2500) ** 2)
    damping = 1 + number * hz / 700
    return np.asarray(struck * (0.65 * np.exp(-2.5 * damping * time) + 0.35 / (1 + 0.35 * damping * time)))


def _doo(number: int, hz: float, time: Floats) -> Floats:
    """A soft voice whose formants glide from a "d" to an "oo"."""
    consonant = np.exp(-time / 0.03)
    formants = [(max(340, hz) - 120 * consonant, 130), (900 + 800 * consonant, 160), (2400 + 300 * consonant, 220)]
    strength = np.full(len(time), 1 / number**1.1)
    for centre, width in formants:
        strength *= centre**2 / np.hypot(centre**2 - (number * hz) ** 2, width * number * hz)
    return strength


def _envelope(size: int, attack: float, release: float) -> Floats:
    index = np.arange(size)
    rise, fall = np.minimum(index / attack, 1), np.minimum(index[::-1] / release, 1)
    return np.asarray((np.sin(rise * np.pi / 2) * np.sin(fall * np.pi / 2)) ** 2)


def _limit(samples: Samples) -> Samples:
    return samples * np.float32(CEILING / max(float(np.abs(samples).max()), CEILING))
