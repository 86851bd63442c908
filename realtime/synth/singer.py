"""A synthetic singer with exact labels, for the demo, the tests and training."""

from dataclasses import dataclass, replace

import numpy as np
import soxr
from numpy.typing import ArrayLike

from realtime.sound import Samples
from realtime.synth.phonemes import CONSONANTS, HUM, HUM_BREAK, Phoneme, Syllable, spell
from realtime.synth.vocal_tract import CONTROL_HOP, RATE, Gestures, voice_gestures
from scoring.notes import Contour, Floats, Notes, midi_to_hz

_STEP = CONTROL_HOP / RATE
_SILENT_DB = -160.0
_TAIL = 0.4


@dataclass(frozen=True)
class Voice:
    """Who sings, and how. Times are in seconds."""

    syllables: str = "da"
    """Spelt out ("da", "la", "doo", or "a" for a legato vowel), "hum", or "lyrics" for random words."""
    formant_scale: float = 1.1
    """About 1 for a man, 1.15 for a woman and 1.35 for a child."""
    tilt_db: float = -7
    breathiness_db: float = -28
    vibrato_cents: float = 15
    vibrato_hz: float = 5.5
    vibrato_delay: float = 0.2
    scoop_cents: float = 30
    scoop_seconds: float = 0.08
    glide_seconds: float = 0.07
    wander_cents: float = 4
    drift_cents: float = 0
    """How far each note's pitch moves from its start to its end."""
    fade_db: float = 2
    attack: float = 0.025
    release: float = 0.04
    consonant_length: float = 0.8
    breath_db: float = -38
    looseness: float = 0
    """From 0, a machine that does the same on every note, to 1, an amateur who never does."""
    level_db: float = -22


@dataclass(frozen=True)
class Performance:
    audio: Samples
    notes: Notes
    """The notes as asked for, except that one ends early where the next one's consonant needs the time."""
    contour: Contour


def sing(notes: ArrayLike, voice: Voice | None = None, *, rate: int = RATE, seed: int = 0) -> Samples:
    """Mono audio of the notes, on their own clock. Leave 0.3 s before the first for its consonant."""
    audio = perform(notes, voice or Voice(), seed=seed).audio
    return audio if rate == RATE else np.asarray(soxr.resample(audio, RATE, rate))


def perform(notes: ArrayLike, voice: Voice, *, seed: int = 0) -> Performance:
    """Sing at 16 kHz, and say exactly what was sung."""
    rng = np.random.default_rng(seed)
    sung = np.array(notes, dtype=float).reshape(-1, 3)
    time = np.arange(0, sung[:, 1].max(initial=0) + _TAIL, _STEP)
    if not len(sung):
        return Performance(np.zeros(len(time) * CONTROL_HOP, np.float32), sung, Contour(time, 0 * time))
    segments = _articulate(sung, voice, rng)
    gestures = _gestures(segments, time, intonation(sung, time, voice, rng), voice, rng)
    audio = voice_gestures(gestures, voice.tilt_db, voice.breathiness_db, rng) * 10 ** (voice.level_db / 20)
    return Performance(audio, sung, Contour(time, midi_to_hz(gestures.pitch) * (gestures.voice_db > -24)))


@dataclass(frozen=True)
class _Segment:
    start: float
    end: float
    sound: Phoneme
    fade_db: float = 0


def _vary(value: float, voice: Voice, rng: np.random.Generator, spread: float = 0.4) -> float:
    return float(value * np.exp(spread * voice.looseness * np.clip(rng.normal(), -2, 2)))


def _wobble(length: int, seconds: float, rng: np.random.Generator) -> Floats:
    """Noise of unit deviation that changes over about this long."""
    noise = _smooth(rng.standard_normal(length), seconds)
    return np.asarray(noise / noise.std())


def _smooth(values: Floats, seconds: float) -> Floats:
    half = max(1, round(seconds / _STEP / 2))
    window = np.hanning(2 * half + 3)[1:-1]
    return np.asarray(np.convolve(np.pad(values, half, mode="edge"), window / window.sum(), "valid"))


def _articulate(sung: Notes, voice: Voice, rng: np.random.Generator) -> list[_Segment]:
    """Lay the consonants and vowels out in time, shortening the notes in `sung` to make room."""
    syllables: list[Syllable] = []
    leads: list[list[_Segment]] = []
    for index, (onset, _, pitch) in enumerate(sung):
        syllable = spell(voice.syllables, syllables[-1] if syllables else None, rng)
        before = sung[index - 1] if index else np.array([-1.0, -1.0, 0.0])
        lead = syllable.lead
        if not lead and onset - before[1] < 0.04 and abs(pitch - before[2]) < 0.7:
            lead = (HUM_BREAK if syllable.vowel is HUM else CONSONANTS["ʔ"],)  # or the repeat could not be heard
        lengths = np.array([_vary(sound.seconds * voice.consonant_length, voice, rng, 0.3) for sound in lead])
        if lead and lead[0].voice_db > -8 and onset - before[1] > 0.2:  # people lean on a hum to find the pitch
            lengths[0] += 0.12 * voice.looseness * rng.random()
        room = onset - before[1] + 0.4 * (before[1] - before[0])
        lengths *= min(1, room / max(lengths.sum(), 1e-9))
        edges = onset - np.append(np.cumsum(lengths[::-1])[::-1], 0)
        before[1] = min(before[1], edges[0])
        syllables.append(syllable)
        leads.append([_Segment(*part) for part in zip(edges, edges[1:], lead, strict=False)])

    segments: list[_Segment] = []
    for index, (note, syllable, lead_in) in enumerate(zip(sung, syllables, leads, strict=True)):
        for segment in lead_in:
            depth = _vary(segment.sound.voice_db, voice, rng, 0.35) + 3 * voice.looseness * rng.random()
            segments.append(replace(segment, sound=replace(segment.sound, voice_db=depth)))
        runs_on = index + 1 < len(sung) and not leads[index + 1] and sung[index + 1, 0] - note[1] < 0.04
        segments += _nucleus(note, replace(syllable, coda=None) if runs_on else syllable, voice, rng)
    return segments


def _nucleus(note: Floats, syllable: Syllable, voice: Voice, rng: np.random.Generator) -> list[_Segment]:
    """The vowel and what closes it. A hummed coda is part of the note; any other ends it."""
    onset, offset, _ = note
    level = 2.5 * voice.looseness * rng.normal()
    fade = _vary(voice.fade_db, voice, rng, 0.6)
    sounds, edges = [syllable.vowel], [onset]
    coda = min(_vary(0.09, voice, rng), 0.35 * (offset - onset)) if syllable.coda else 0
    if syllable.glide:
        sounds.append(syllable.glide)
        edges.append(onset + (offset - coda - onset) * rng.uniform(0.5, 0.85))
    if syllable.coda:
        sounds.append(syllable.coda)
        edges.append(offset - coda)
        if syllable.coda.voice_db < -10:
            note[1] = offset - coda
    edges.append(offset)
    segments = []
    for sound, start, end in zip(sounds, edges, edges[1:], strict=False):
        first, second, third = np.array(sound.formants) * np.exp(0.05 * voice.looseness * rng.normal(size=3))
        placed = replace(sound, voice_db=sound.voice_db + level, formants=(first, second, third))
        share = fade * (end - start) / (offset - onset)
        segments.append(_Segment(start, end, placed, share))
        level -= share
    return segments


def _gestures(
    segments: list[_Segment], time: Floats, pitch: Floats, voice: Voice, rng: np.random.Generator
) -> Gestures:
    levels: list[tuple[float, float, float]] = []
    postures: list[tuple[float, ...]] = []
    noise_db, noise_hz = np.full(len(time), -80.0), np.full(len(time), 1500.0)
    for index, segment in enumerate(segments):
        start, end, sound = segment.start, segment.end, segment.sound
        before = segments[index - 1] if index else None
        after = segments[index + 1] if index + 1 < len(segments) else None
        rest_before = start - (before.end if before else 0)
        rest_after = after.start - end if after else _TAIL
        rise = max(sound.transition, before.sound.transition) if before else 0
        fall = max(sound.transition, after.sound.transition) if after else 0
        if not before or rest_before > 1e-6:
            rise = _vary(voice.attack, voice, rng)
            levels.append((start - min(0.25 * rise, rest_before / 2), _SILENT_DB, sound.muffle))
        limit = 0.45 * (end - start)
        if rest_after > 1e-6:
            fall = _vary(voice.release, voice, rng)
        levels.append((start + min(0.75 * rise, limit), sound.voice_db, sound.muffle))
        levels.append((end - min(0.8 * fall, limit), sound.voice_db - segment.fade_db, sound.muffle))
        if rest_after > 1e-6:
            levels.append((end + min(0.2 * fall, rest_after / 2), _SILENT_DB, sound.muffle))
        travel = min(_vary(0.04, voice, rng), limit)
        postures += [(start + travel, *sound.formants), (end - travel, *sound.formants)]

        hiss = slice(*np.searchsorted(time, [max(start, end - _vary(0.02, voice, rng)) if sound.stop else start, end]))
        noise_db[hiss], noise_hz[hiss] = sound.noise_db + 4 * voice.looseness * rng.normal(), sound.noise_hz
        if rest_before > 0.3:
            breath = slice(*np.searchsorted(time, [start - min(0.45, rest_before - 0.08), start - 0.06]))
            noise_db[breath] = voice.breath_db + 20 * np.log10(np.hanning(len(time[breath])) + 1e-3)

    at, voice_db, muffle = np.array(levels).T
    shape = np.array(postures).T
    gain = _smooth(np.interp(time, at, 10 ** (voice_db / 20)), 0.008)
    unsteady = voice.looseness * (1.2 * _wobble(len(time), 0.25, rng) + 0.3 * _wobble(len(time), 0.02, rng))
    unsteady += 2 * voice.looseness * np.clip(pitch - _smooth(pitch, 0.2), -1, 1)  # vibrato moves the level too
    muffle = np.interp(time, at, muffle)
    return Gestures(
        pitch=pitch - voice.looseness * rng.uniform(0, 1.5) * _smooth(np.clip(0.6 - gain, 0, 1) * muffle, 0.05),
        formants=voice.formant_scale * np.stack([_smooth(np.interp(time, shape[0], f), 0.02) for f in shape[1:]], 1),
        voice_db=20 * np.log10(gain) + unsteady,
        muffle=muffle,
        noise_db=_smooth(noise_db, 0.008),
        noise_hz=noise_hz * np.sqrt(voice.formant_scale),
    )


def intonation(sung: Notes, time: Floats, voice: Voice, rng: np.random.Generator) -> Floats:
    """MIDI pitch at evenly spaced times: glides between the notes, with scoops, vibrato and wander."""
    pitch = np.full(len(time), sung[0, 2])
    depth = np.zeros(len(time))
    for index, (onset, offset, goal) in enumerate(sung):
        _, ended, previous = sung[index - 1] if index else (0, -1, goal)
        following = sung[index + 1, 0] if index + 1 < len(sung) else np.inf
        length, gap = offset - onset, onset - ended
        first, last = np.searchsorted(time, [onset - min(gap / 2, 0.2), offset + min((following - offset) / 2, 0.2)])
        since = time[first:last] - onset

        glide = min(_vary(voice.glide_seconds, voice, rng), 0.7 * length)
        centre = onset - gap * (0.5 - 0.5 * voice.looseness * rng.random() * (gap < 0.2))
        near = slice(*np.searchsorted(time, [centre - glide, centre + 3 * glide]))
        phase = (time[near] - centre) / glide
        overshoot = 0.2 * voice.looseness * rng.random() * np.exp(-(((phase - 0.9) / 0.6) ** 2))
        pitch[near] += (goal - previous) * (0.5 + 0.5 * np.sin(np.pi * np.clip(phase, -0.5, 0.5)) + overshoot)
        pitch[near.stop :] += goal - previous

        if gap > 0.02:
            scoop = _vary(voice.scoop_cents, voice, rng, 0.7) * (-0.6 if rng.random() < 0.25 * voice.looseness else 1)
            left = np.clip(1 - since / min(_vary(voice.scoop_seconds, voice, rng), 0.45 * length), 0, 1)
            entering = np.clip(1 + 2 * since / min(gap, 0.4), 0, 1)
            pitch[first:last] -= min(scoop, 400) / 100 * left ** (1 + 1.5 * voice.looseness * rng.random()) * entering
        if following - offset > 0.05 and rng.random() < 0.5 * voice.looseness:
            falling = np.clip(1 + (since - length) / min(rng.uniform(0.04, 0.15), 0.3 * length), 0, 1.3)
            pitch[first:last] -= rng.uniform(-0.5, 2.5) * falling**2
        drift = voice.drift_cents + 30 * voice.looseness * rng.normal() * min(1, 2 * length)
        pitch[first:last] += drift / 100 * (np.clip(since / length, 0, 1) - 0.5)
        depth[first:last] = np.clip(since / voice.vibrato_delay - 0.5, 0, 1) if voice.vibrato_delay else 1

    speed = voice.vibrato_hz * (1 + 0.06 * voice.looseness * _wobble(len(time), 0.6, rng))
    vibrato = voice.vibrato_cents * _smooth(depth, 0.05) * np.sin(2 * np.pi * np.cumsum(speed) * (time[1] - time[0]))
    wander = voice.wander_cents * (0.9 * _wobble(len(time), 0.2, rng) + 0.4 * _wobble(len(time), 0.03, rng))
    return np.asarray((_smooth(pitch, 0.016) if voice.glide_seconds > 0.01 else pitch) + (vibrato + wander) / 100)
