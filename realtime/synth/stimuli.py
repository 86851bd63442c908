"""The sounds that the singer hears: the target in three timbres, and the count-in.

Times are in seconds unless they are said to be in samples. The numbers are our own choices.
"""

from dataclasses import dataclass

import numpy as np

from realtime.sound import Samples, Sound
from realtime.synth import Timbre
from scoring.notes import Floats, Notes, midi_to_hz

RATE = 24000
LOUDNESS = 0.1
"""The RMS of every note in every timbre: −20 dBFS."""
CEILING = 0.9
"""A sound whose peak would pass this share of full scale is turned down as a whole."""
BEATS = 4
"""The ticks in a count-in."""
TICK = 0.1
"""The length of a tick."""
FAINT = 0.2
"""The amplitude of the ticks on the target's notes, as a share of the count-in's."""

# A recorded stimulus.
_SLICES_A_SECOND = 20
_PAUSE_POWER_RATIO = 100  # a slice that is this much (20 dB) weaker than the loudest is a pause
_FADE = 0.01

# The count-in.
_LONE_NOTE_BEAT = 0.6  # for a target with a single onset, which has no pace
_SHORTEST_BEAT = 0.42  # the beat is halved or doubled until it lies between this and twice this, where it can be felt
_BEFORE_COUNT_IN = 0.4  # the least silence before the first tick
_CLOSEST_TICKS = 0.24  # a note that comes sooner after a tick gets none
_ROUNDING_SAMPLES = 2  # room at the end, since a tick's start and length are rounded apart

# A tick.
_TICK_BAND_HZ = (70, 4200)  # all of a voice's range, so that a count-in shows what the room does to any note
_TICK_KNEE_HZ = 500  # above this it falls as pink noise does
_TICK_ATTACK = 0.003
_TICK_RELEASE_SHARE = 0.7

# The timbres.
_HIGHEST_PARTIAL_HZ = 4500
_MOST_PARTIALS = 24
_ATTACK_AND_RELEASE = {"piano": (0.008, 0.05), "doo": (0.03, 0.06), "tone": (0.02, 0.04)}

_STRUCK_AT = 8  # the hammer meets the string at an eighth of its length, which silences every eighth partial
_PIANO_ROLL_OFF = 1.9  # a partial's amplitude falls as its number to this power
_HAMMER_CUTOFF_HZ = 2500
_DAMPING_HZ = 700  # a partial at this frequency dies twice as fast as the very lowest
_PROMPT_SHARE, _PROMPT_DECAY = 0.65, 2.5  # the decays are rates, in 1/s
_AFTERSOUND_SHARE, _AFTERSOUND_DECAY = 0.35, 0.35

_DOO_ROLL_OFF = 1.1
_DOO_GLIDE = 0.03  # the time constant with which the "d" gives way to the "oo"
_OO_FORMANTS_HZ = (340, 900, 2400)
_D_SHIFTS_HZ = (-120, 800, 300)  # how far from those each formant starts
_DOO_BANDWIDTHS_HZ = (130, 160, 220)


def render(notes: Notes, timbre: Timbre = "piano") -> Sound:
    """Synthesise notes, shaped (n, 3), in exact tune: each partial is a whole multiple of its note's frequency.

    The sound starts at the notes' time 0, or at the first onset if there is a pickup before that.
    """
    notes = notes - _sound_start(notes) * np.array([1, 1, 0])
    samples = np.zeros(round(notes[:, 1].max() * RATE) + 1, dtype=np.float32)
    # Phases that no voice or other synthesiser shares, so that a leak can be told from a perfect singer.
    phases = np.random.default_rng(0)
    for onset, offset, pitch in notes:
        start, end = round(onset * RATE), round(offset * RATE)
        samples[start:end] += _note(float(midi_to_hz(pitch)), end - start, timbre, phases)
    return Sound(within_ceiling(samples), RATE)


def match_loudness(sound: Sound) -> Sound:
    """Make a recorded stimulus as loud as the rendered ones, pauses aside, and fade its ends to avoid clicks."""
    size = sound.rate // _SLICES_A_SECOND
    power = np.pad(sound.samples, (0, -len(sound.samples) % size)).reshape(-1, size).var(axis=1)
    sounding = power[power >= power.max() / _PAUSE_POWER_RATIO].mean()
    faded = sound.samples * _envelope(len(sound.samples), _FADE * sound.rate, _FADE * sound.rate)
    return Sound(within_ceiling((faded * LOUDNESS / np.sqrt(sounding)).astype(np.float32)), sound.rate)


@dataclass(frozen=True, eq=False)
class CountedIn:
    """A sound that starts with a count-in. Times are in seconds from its start."""

    sound: Sound
    lead_in: float
    """Where the target's time 0 lies."""
    first_note: float
    """Where the target's first onset lies."""
    ticks: tuple[float, ...]
    """Where each tick starts. The first `BEATS` are the count-in, and each one's index is its seed."""


def count_in(stimulus: Sound | None, target: Notes) -> CountedIn:
    """Put `BEATS` ticks, at the target's pace, before its first note. With no stimulus, they are all that is heard.

    The stimulus also gets faint ticks on its notes, by which it can be found in the microphone.
    """
    onsets = np.unique(target[:, 0])
    beat = float(np.median(np.diff(onsets))) if len(onsets) > 1 else _LONE_NOTE_BEAT
    doublings = -np.floor(np.log2(beat / _SHORTEST_BEAT))
    beat *= 2.0**doublings
    rate = stimulus.rate if stimulus else RATE
    shift = max(round((_BEFORE_COUNT_IN + BEATS * beat - onsets[0]) * rate), 0)  # samples before the target's time 0
    first_note = float(shift / rate + onsets[0])
    ticks = [float(first_note - beat * (BEATS - count)) for count in range(BEATS)]
    for onset in (shift / rate + onsets).tolist() if stimulus else ():
        if onset > ticks[-1] + _CLOSEST_TICKS:
            ticks.append(onset)

    melody = stimulus.samples if stimulus else np.zeros(0, dtype=np.float32)
    pickup = round(-_sound_start(target) * rate)
    last_tick_end = pickup + round((onsets[-1] + TICK) * rate) + _ROUNDING_SAMPLES
    samples = np.pad(melody, (shift - pickup, max(last_tick_end - len(melody), 0)))
    for seed, time in enumerate(ticks):
        burst = tick(rate, seed) * (1 if seed < BEATS else FAINT)
        samples[round(time * rate) :][: len(burst)] += burst
    return CountedIn(Sound(within_ceiling(samples), rate), shift / rate, first_note, tuple(ticks))


def tick(rate: int, seed: int, seconds: float = TICK) -> Samples:
    """A brush-like burst of noise, with no pitch to mislead the singer. The seed fixes its waveform at any rate."""
    size = round(seconds * rate)
    hz = np.fft.rfftfreq(size, 1 / rate)
    low_cut, high_cut = (_TICK_BAND_HZ[0] / np.maximum(hz, 1)) ** 4, (hz / _TICK_BAND_HZ[1]) ** 8
    band = 1 / np.sqrt(1 + hz / _TICK_KNEE_HZ) / (1 + low_cut) / (1 + high_cut)
    random_phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(len(hz)))
    noise = np.fft.irfft(band * random_phases, size)
    burst = noise * _envelope(size, _TICK_ATTACK * rate, size * _TICK_RELEASE_SHARE)
    return np.asarray(burst * LOUDNESS / burst.std(), dtype=np.float32)


def _sound_start(notes: Notes) -> float:
    """The time on the target's clock at which its sound begins."""
    return min(float(notes[:, 0].min()), 0)


def _note(hz: float, size: int, timbre: Timbre, phases: np.random.Generator) -> Floats:
    """One note of `size` samples, as a sum of partials with an RMS of `LOUDNESS`."""
    # Single precision is several times as fast, and is exact enough once the whole cycles have been taken off.
    time = np.arange(size) / RATE
    rough_time = time.astype(np.float32)
    partials = 1 if timbre == "tone" else int(np.clip(_HIGHEST_PARTIAL_HZ // hz, 1, _MOST_PARTIALS))
    wave = np.zeros(size)
    for number in range(1, partials + 1):
        if number * hz < RATE / 2:
            cycles = number * hz * time + phases.random()
            angle = 2 * np.pi * (cycles - np.floor(cycles)).astype(np.float32)
            wave += _partial_amplitude(timbre, number, hz, rough_time) * np.sin(angle)
    attack, release = _ATTACK_AND_RELEASE[timbre]
    wave *= _envelope(size, attack * RATE, release * RATE)
    return wave * LOUDNESS / np.sqrt(np.mean(wave**2)) if wave.any() else wave


def _partial_amplitude(timbre: Timbre, number: int, hz: float, time: Samples) -> Samples | float:
    """The amplitude of partial `number` of a note at `hz`, at each `time` since its onset."""
    if timbre == "piano":
        return _piano(number, hz, time)
    if timbre == "doo":
        return _doo(number, hz, time)
    return 1


def _piano(number: int, hz: float, time: Samples) -> Samples:
    """A struck string: a prompt sound that dies quickly and an aftersound that lingers. High partials die first."""
    strike_position = abs(float(np.sin(np.pi * number / _STRUCK_AT)))
    struck = strike_position / number**_PIANO_ROLL_OFF / (1 + (number * hz / _HAMMER_CUTOFF_HZ) ** 2)
    damping = 1 + number * hz / _DAMPING_HZ
    prompt = _PROMPT_SHARE * np.exp(-_PROMPT_DECAY * damping * time)
    aftersound = _AFTERSOUND_SHARE / (1 + _AFTERSOUND_DECAY * damping * time)
    return np.asarray(struck * (prompt + aftersound))


def _doo(number: int, hz: float, time: Samples) -> Samples:
    """A soft voice whose formants glide from a "d" to an "oo". On a high note, the first rises to meet the pitch."""
    consonant = np.exp(-time / _DOO_GLIDE)
    first, *upper = _OO_FORMANTS_HZ
    strength = np.full_like(time, 1 / number**_DOO_ROLL_OFF)
    for vowel, shift, width in zip((max(first, hz), *upper), _D_SHIFTS_HZ, _DOO_BANDWIDTHS_HZ, strict=True):
        centre = vowel + shift * consonant
        detuning, damping = centre**2 - (number * hz) ** 2, width * number * hz
        strength *= centre**2 / np.sqrt(detuning**2 + damping**2)  # a two-pole resonance
    return strength


def _envelope(size: int, attack: float, release: float) -> Floats:
    """A gain for each of `size` samples, which rises smoothly over `attack` samples and falls over `release`."""
    index = np.arange(size)
    rise, fall = np.minimum(index / attack, 1), np.minimum(index[::-1] / release, 1)
    return np.asarray((np.sin(rise * np.pi / 2) * np.sin(fall * np.pi / 2)) ** 2)


def within_ceiling(samples: Samples) -> Samples:
    """Scale the whole sound down, if need be, so that its peak is at most `CEILING`."""
    return samples * np.float32(CEILING / max(float(np.abs(samples).max()), CEILING))
