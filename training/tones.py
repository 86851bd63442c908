"""Harmonic tones with no words: whistles, hums, and the plain signals that people test a program with.

All of them count as singing. They differ from an instrument in that no note is struck and then dies away.
"""

import math
from dataclasses import replace

import numpy as np
import soxr

from realtime.hearing.frames import RATE
from realtime.synth import stimuli
from realtime.synth.singer import Voice, intonation, perform
from scoring.notes import Contour, Floats, Notes, midi_to_hz
from training.clips import Clip, log_uniform
from training.singers import VIBRATO_HZ, random_melody, random_voice

_HIGHEST = 96.4  # C7
_CONTROL_STEP = 0.002
_WHISTLED_CHANCE, _MACHINE_CHANCE, _SLURRED_CHANCE = 0.2, 0.55, 0.6
_SWITCHED_ON, _SWITCHED_CHANCE = 0.001, 0.2  # the attack of a tone with no envelope, in seconds
_FASTEST_FADE = 16  # dB a second
_DOO_CHANCE = 0.7
_SAME_PITCH = 0.7  # semitones
_TOP_HZ = 7600


def plain_tone(seconds: float, rng: np.random.Generator) -> Clip:
    whistled = rng.random() < _WHISTLED_CHANCE
    centre = rng.uniform(74, 95) if whistled else rng.choice([rng.uniform(33, 85), rng.uniform(43, 72)])
    notes, voice = random_melody(seconds, centre, rng, _HIGHEST), random_voice("tone", centre, rng)
    control = np.arange(0, notes[-1, 1] + rng.uniform(0.1, 0.6), _CONTROL_STEP)
    if rng.random() < _MACHINE_CHANCE:
        attack = _SWITCHED_ON if rng.random() < _SWITCHED_CHANCE else log_uniform(0.008, 0.1, rng)
        voice = replace(voice, looseness=0, attack=attack, fade_db=rng.choice([0, 0, rng.uniform(0, 30)]))
        pitch = _ruled_pitch(notes, control, rng)
    else:
        pitch = intonation(notes, control, voice, rng)
    envelope = _envelope(notes, control, voice, rng.random() < _SLURRED_CHANCE, rng)
    return _sounded(notes, Contour(control, midi_to_hz(pitch)), envelope, whistled, rng)


def fading_tone(seconds: float, rng: np.random.Generator) -> Clip:
    """A few long, level notes that fade. Unlike a string's, their harmonics all fade alike."""
    lengths = rng.uniform(0.6, 4, math.ceil(seconds / 4))
    offsets = np.cumsum(lengths + rng.uniform(0.1, 0.6, len(lengths)))
    centre = rng.uniform(43, 80)
    notes = np.column_stack([offsets - lengths, offsets, centre + rng.integers(-3, 4, len(lengths))])
    control = np.arange(0, offsets[-1] + 0.4, _CONTROL_STEP)
    voice = random_voice("tone", centre, rng)
    voice = replace(voice, looseness=0, attack=log_uniform(0.015, 0.1, rng), fade_db=rng.uniform(5, 30))
    drift = rng.choice([0, rng.uniform(-0.8, 0.5)]) * np.array([0, 1])
    pitch = np.interp(control, notes[:, :2].ravel(), (notes[:, 2:] + drift).ravel())
    return _sounded(
        notes, Contour(control, midi_to_hz(pitch)), _envelope(notes, control, voice, False, rng), False, rng
    )


def own_stimulus(seconds: float, rng: np.random.Generator) -> Clip:
    """The two timbres of ours that stand in for a voice."""
    notes = random_melody(seconds, rng.uniform(43, 76), rng)
    sound = stimuli.render(notes, "doo" if rng.random() < _DOO_CHANCE else "tone")
    return Clip(soxr.resample(sound.samples, sound.rate, RATE), "singing", notes)


def slow_slides(seconds: float, rng: np.random.Generator) -> Clip:
    """Small steps, each taken slowly. They are rare in the recordings, and easily heard as one note that drifts."""
    onsets = rng.uniform(0.1, 0.6) + np.cumsum([0, *rng.uniform(0.4, 1.1, math.ceil(seconds))])
    centre, steps = rng.uniform(41, 76), rng.choice([-2, -1, -1, -1, 1, 1, 1, 2, -4, 5], len(onsets) - 1)
    notes = np.column_stack([onsets[:-1], onsets[1:], centre + np.cumsum(steps)])
    voice = random_voice(rng.choice(["a", "o", "u", "hum"]), centre, rng)
    voice = replace(voice, glide_seconds=rng.uniform(0.12, 0.34), vibrato_cents=min(voice.vibrato_cents, 30))
    if rng.random() > _MACHINE_CHANCE:
        sung = perform(notes, voice, seed=int(rng.integers(2**32)))
        return Clip(sung.audio, "singing", sung.notes, sung.contour)
    control, half_glide = np.arange(0, onsets[-1] + 0.4, _CONTROL_STEP), rng.uniform(0.05, 0.14)
    pitch = np.interp(control, (notes[:, :2] + np.array([half_glide, -half_glide])).ravel(), notes[:, 2].repeat(2))
    envelope = _envelope(notes, control, replace(voice, looseness=0, fade_db=0), True, rng)
    return _sounded(notes, Contour(control, midi_to_hz(pitch)), envelope, False, rng)


def _sounded(notes: Notes, contour: Contour, envelope: Floats, whistled: bool, rng: np.random.Generator) -> Clip:
    """A random waveform that follows `contour` and `envelope`, which share their times."""
    control, hz = contour.time, contour.hz
    time = np.arange(int(control[-1] * RATE)) / RATE
    cycle = np.linspace(0, 1, 4096, endpoint=False)
    gains = _harmonics(whistled, float(np.median(hz)), int(_TOP_HZ / hz.max()), rng)
    wave = gains @ np.sin(2 * np.pi * np.arange(1, len(gains) + 1)[:, None] * cycle)
    audio = np.interp(np.cumsum(np.interp(time, control, hz)) / RATE, cycle, wave, period=1)
    breath = rng.choice([0, 0, 10 ** rng.uniform(-2.3, -0.8)]) * wave.std()
    audio = (audio + breath * rng.standard_normal(len(audio))) * np.interp(time, control, envelope)
    return Clip(audio.astype(np.float32), "singing", notes, Contour(control, hz * (envelope > 0.03)))


def _harmonics(whistled: bool, hz: float, most: int, rng: np.random.Generator) -> Floats:
    count = rng.choice([1, 1, 2, 3]) if whistled else rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 20, 40])
    numbers = np.arange(1, 1 + max(1, min(count, most)))
    gains = rng.lognormal(0, rng.choice([0, 0.6]), len(numbers)) / numbers ** rng.uniform(0.3, 2.2 + 2 * whistled)
    if count > 6 and rng.random() < 0.5:  # a vowel's formants
        formants = rng.uniform((300, 800, 2300), (850, 2200, 3000))
        gains *= 0.1 + (1 / (1 + ((numbers[:, None] * hz - formants) / rng.uniform(60, 200)) ** 2)).sum(axis=1)
    if len(numbers) > 2 and not whistled and rng.random() < 0.3:  # a weak fundamental
        gains[0] = gains[1] * rng.uniform(0.1, 0.7)
        gains[2::2] *= rng.uniform(0.3, 1)
    return np.asarray(gains)


def _ruled_pitch(notes: Notes, control: Floats, rng: np.random.Generator) -> Floats:
    """Dead level notes joined by straight lines, at times with a scoop, a drift or a regular vibrato."""
    glide = rng.choice([0.002, rng.uniform(0.02, 0.12), rng.uniform(0.12, 0.3)])
    scoop, drift = (rng.choice([0, 0, 0, size]) for size in (rng.uniform(0.5, 2.5), rng.uniform(-0.8, 0.5)))
    points = []
    for index, (onset, offset, pitch) in enumerate(notes):
        half_glide = min(glide / 2, 0.25 * (offset - onset))
        if index and onset - notes[index - 1, 1] < 1e-6:
            points.append((onset + half_glide, pitch))
        else:
            points += [
                (onset - 0.004, pitch - scoop),
                (onset + min(rng.uniform(0.06, 0.13), 0.4 * (offset - onset)), pitch),
            ]
        joined = index + 1 < len(notes) and notes[index + 1, 0] - offset < 1e-6
        points.append((offset - joined * half_glide, pitch + drift * min((offset - onset) / 2, 1)))
    vibrato = rng.choice([0, 0, rng.uniform(0.05, 0.4), rng.uniform(0.4, 1.4)])
    return np.asarray(
        np.interp(control, *np.transpose(points)) + vibrato * np.sin(2 * np.pi * rng.uniform(*VIBRATO_HZ) * control)
    )


def _envelope(notes: Notes, control: Floats, voice: Voice, slurred: bool, rng: np.random.Generator) -> Floats:
    """The tone's gain at each `control` time. Notes that are parted get earlier offsets in `notes`."""
    parting = rng.uniform(0.01, 0.06)
    repeats = np.abs(np.diff(notes[:, 2])) < _SAME_PITCH
    parted = np.flatnonzero(repeats if slurred or rng.random() < 0.5 else np.ones_like(repeats))
    notes[parted, 1] = np.minimum(notes[parted, 1], notes[parted + 1, 0] - parting)
    envelope = np.zeros(len(control))
    for onset, offset, _ in notes:
        edges = np.clip(np.minimum(control - onset, offset - control) / (0.6 * voice.attack), 0, 1)
        fade_db = min(voice.fade_db, _FASTEST_FADE * (offset - onset))
        envelope += edges * 10 ** (-fade_db / 20 * np.clip((control - onset) / (offset - onset), 0, 1))
    if slurred:
        dip = 10 ** rng.uniform(-2, -0.7)
        for ended, began in zip(notes[:-1, 1], notes[1:, 0], strict=True):
            if began - ended < 0.07:
                near = (control > ended - 0.6 * voice.attack) & (control < began + 0.6 * voice.attack)
                bridge = np.interp(control[near], control[~near], envelope[~near])
                envelope[near] = np.maximum(envelope[near], bridge * (1 if began - ended < 1e-6 else dip))
    knots = np.arange(0, control[-1] + 1, 0.15)
    wobble_db = 1.5 * voice.looseness * np.interp(control, knots, rng.normal(size=len(knots)))
    return np.asarray(envelope * 10 ** (wobble_db / 20))
