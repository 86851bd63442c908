"""A synthetic singer with exact labels, for the demo, the tests and training.

`perform` works in four steps. `_articulate` lays the consonants and vowels out in time, `intonation` draws the pitch,
`_gestures` turns both into the controls of a voice, and `vocal_tract.py` makes the sound.

The numbers are our own choices. The networks of hearing were trained on this singer, so a change to a number, or to the
order of the random draws, changes what the training recipe gives.
"""

from dataclasses import dataclass, replace

import numpy as np
import soxr
from numpy.typing import ArrayLike

from realtime.sound import Samples
from realtime.synth.phonemes import (
    CONSONANTS,
    HUM,
    HUM_BREAK,
    NEUTRAL_NOISE_HZ,
    NO_NOISE_DB,
    Phoneme,
    SungSyllable,
    spell,
)
from realtime.synth.vocal_tract import CONTROL_HOP, RATE, Gestures, voice_gestures
from scoring.notes import Contour, Floats, Notes, midi_to_hz

# Times are in seconds. Random amounts are given for a looseness of 1, and shrink with it. A "spread" is the standard
# deviation of a factor's natural logarithm, and a "share" is of the length of the note or sound.
_STEP = CONTROL_HOP / RATE
_SILENT_DB = -160.0
_VOICED_DB = -24  # the labelled contour has a pitch where the voice is louder than this
_TAIL = 0.4  # audio after the last note
_USUAL_SPREAD = 0.4
_MOST_DEVIATIONS = 2

# Consonants before a note.
_LEGATO_GAP = 0.04  # notes that are closer than this run on
_SAME_PITCH = 0.7  # semitones
_CONSONANT_LENGTH_SPREAD, _CONSONANT_LEVEL_SPREAD = 0.3, 0.35
_CONSONANT_LIFT_DB = 3  # the most by which a consonant is also made louder
_HUMMABLE_DB = -8  # a consonant that is louder than this can be hummed on
_HUM_AFTER_REST, _LONGEST_HUM = 0.2, 0.12  # after such a rest, people hum on the consonant to find the pitch
_MOST_BORROWED_SHARE = 0.4  # of the note before

# The vowel and what closes it.
_NOTE_LEVEL_DEVIATION_DB = 2.5
_FADE_SPREAD = 0.6
_FORMANT_SPREAD = 0.05
_CODA_LENGTH, _MOST_CODA_SHARE = 0.09, 0.35
_PITCHED_CODA_DB = -10  # a weaker coda is not part of the labelled note
_DIPHTHONG_TURNS = (0.5, 0.85)  # the range of shares at which the second vowel begins

# Levels, formants and noise.
_LEAST_REST = 1e-6  # any less is a rounding error
_ATTACK_BEFORE, _ATTACK_WITHIN = 0.25, 0.75  # the parts of a rise in level that lie before and within its sound
_RELEASE_WITHIN, _RELEASE_AFTER = 0.8, 0.2
_MOST_TRANSITION_SHARE = 0.45
_FORMANT_TRAVEL = 0.04
_BURST_LENGTH = 0.02
_NOISE_DEVIATION_DB = 4
_BREATH_NEEDS = 0.3  # the singer breathes in a rest longer than this
_BREATH_FROM, _BREATH_UNTIL = 0.45, 0.06  # before the next sound
_BREATH_DELAY = 0.08  # the least time after the last sound
_BREATH_FLOOR = 1e-3  # its amplitude at either end
_LEVEL_SMOOTHING, _FORMANT_SMOOTHING = 0.008, 0.02
_LEVEL_WOBBLES = ((1.2, 0.25), (0.3, 0.02))  # slow and fast: the deviation in dB, and the time over which it changes
_VIBRATO_DB_PER_SEMITONE = 2  # vibrato moves the level too
_VIBRATO_PERIOD = 0.2  # roughly; smoothing over this long damps it
_SAG_BELOW_GAIN = 0.6  # the pitch sags on a muffled sound that is weaker than this
_MOST_SAG, _SAG_SMOOTHING = 1.5, 0.05  # semitones for each unit of gain below that; seconds

# Pitch.
_NOTE_REACH = 0.2  # how far into the rests on either side a note's ornaments extend
_MOST_GLIDE_SHARE = 0.7
_LATE_GLIDE_GAP = 0.2  # across a shorter gap, a glide may be centred anywhere from the middle up to the onset
_GLIDE_SETTLES = 3  # this and the overshoot's place and width are in lengths of the glide, from its centre
_MOST_OVERSHOOT, _OVERSHOOT_AT, _OVERSHOOT_WIDTH = 0.2, 0.9, 0.6  # the first is a share of the interval
_INSTANT_GLIDE = 0.01  # a voice that glides no longer than this jumps, and its pitch is not smoothed
_PITCH_SMOOTHING = 0.016
_SCOOP_NEEDS = 0.02  # the gap before a note
_SCOOP_SPREAD = 0.7
_FROM_ABOVE_CHANCE, _FROM_ABOVE_SIZE = 0.25, 0.6  # some scoops come from above, and are smaller
_MOST_SCOOP_CENTS, _MOST_SCOOP_SHARE = 400, 0.45
_MOST_SCOOP_CURVE = 1.5  # added to an exponent of 1, which is a straight line
_FALL_NEEDS = 0.05  # the gap after a note
_FALL_CHANCE = 0.5
_FALL_LENGTHS, _MOST_FALL_SHARE = (0.04, 0.15), 0.3
_FALL_SEMITONES = (-0.5, 2.5)  # the range of its depth at the offset
_FALL_RUNS_ON = 1.3  # it levels off after this many times its length
_DRIFT_DEVIATION_CENTS, _FULL_DRIFT_LENGTH = 30, 0.5  # shorter notes drift less
_VIBRATO_RATE_DEVIATION, _VIBRATO_RATE_WOBBLE = 0.06, 0.6  # a share of the rate, and the time over which it changes
_VIBRATO_SMOOTHING = 0.05
_WANDER_WOBBLES = ((0.9, 0.2), (0.4, 0.03))  # slow and fast: the share of `wander_cents`, and its time


@dataclass(frozen=True)
class Voice:
    """Who sings, and how. Times are in seconds."""

    syllables: str = "da"
    """Spelt out ("da", "la", "doo", or "a" for a legato vowel), "hum", or "lyrics" for random words."""
    formant_scale: float = 1.1
    """About 1 for a man, 1.15 for a woman and 1.35 for a child."""
    tilt_db: float = -7
    """The slope of the source's spectrum, for each octave. Nearer to 0 is brighter."""
    breathiness_db: float = -28
    """Noise in the voice, relative to its harmonics."""
    vibrato_cents: float = 15
    """The swing to either side of the note."""
    vibrato_hz: float = 5.5
    vibrato_delay: float = 0.2
    """The time after the onset at which vibrato has reached half its depth."""
    scoop_cents: float = 30
    """How far below its pitch a note starts, after a consonant or a rest."""
    scoop_seconds: float = 0.08
    glide_seconds: float = 0.07
    """The time taken to move from one note's pitch to the next."""
    wander_cents: float = 4
    """The standard deviation of the pitch's random unsteadiness."""
    drift_cents: float = 0
    """How far each note's pitch moves from its start to its end."""
    fade_db: float = 2
    """How much each note's level falls from its start to its end."""
    attack: float = 0.025
    """The time that the level takes to rise after a rest, as `release` is the time to fall before one."""
    release: float = 0.04
    consonant_length: float = 0.8
    """A factor on each leading consonant's usual length."""
    breath_db: float = -38
    """The breaths in rests, relative to a full vowel."""
    looseness: float = 0
    """From 0, a machine that does the same on every note, to 1, an amateur who never does."""
    level_db: float = -22
    """The RMS of a full vowel, in dBFS."""


@dataclass(frozen=True)
class Performance:
    """Mono audio at 16 kHz, with the notes and the pitch contour that it truly holds."""

    audio: Samples
    notes: Notes
    """The notes as asked for, except that one ends early where the next one's consonant needs the time."""
    contour: Contour


def sing(notes: ArrayLike, voice: Voice | None = None, *, rate: int = RATE, seed: int = 0) -> Samples:
    """Sing notes, shaped (n, 3) as onset, offset and MIDI pitch, and return mono audio at `rate` Hz.

    The audio starts at the notes' time 0. Leave 0.3 s before the first note for its consonant.
    """
    audio = perform(notes, voice or Voice(), seed=seed).audio
    return audio if rate == RATE else np.asarray(soxr.resample(audio, RATE, rate))


def perform(notes: ArrayLike, voice: Voice, *, seed: int = 0) -> Performance:
    """Sing as `sing` does, at 16 kHz, and return the audio with its labels. The same seed gives the same samples."""
    rng = np.random.default_rng(seed)
    sung = np.array(notes, dtype=float).reshape(-1, 3)
    time = np.arange(0, sung[:, 1].max(initial=0) + _TAIL, _STEP)
    if not len(sung):
        return Performance(np.zeros(len(time) * CONTROL_HOP, np.float32), sung, Contour(time, 0 * time))
    segments = _articulate(sung, voice, rng)
    gestures = _gestures(segments, time, intonation(sung, time, voice, rng), voice, rng)
    audio = voice_gestures(gestures, voice.tilt_db, voice.breathiness_db, rng) * 10 ** (voice.level_db / 20)
    return Performance(audio, sung, Contour(time, midi_to_hz(gestures.pitch) * (gestures.voice_db > _VOICED_DB)))


@dataclass(frozen=True)
class _Segment:
    """One consonant or vowel, placed in time. Its level falls by `fade_db` along the way."""

    start: float
    end: float
    sound: Phoneme
    fade_db: float = 0


def _vary(value: float, voice: Voice, rng: np.random.Generator, spread: float = _USUAL_SPREAD) -> float:
    """Multiply `value` by a random factor around 1, which strays further the looser the voice is."""
    deviations = np.clip(rng.normal(), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return float(value * np.exp(spread * voice.looseness * deviations))


def _wobble(length: int, seconds: float, rng: np.random.Generator) -> Floats:
    """A random control of `length` values, with a standard deviation of 1, that changes over about `seconds`."""
    noise = _smooth(rng.standard_normal(length), seconds)
    return np.asarray(noise / noise.std())


def _wobbles(length: int, parts: tuple[tuple[float, float], ...], rng: np.random.Generator) -> Floats:
    """The sum of a slow and a fast wobble, each given as (standard deviation, seconds)."""
    slow, fast = (deviation * _wobble(length, seconds, rng) for deviation, seconds in parts)
    return slow + fast


def _smooth(values: Floats, seconds: float) -> Floats:
    """A control's moving average, under a Hann window about `seconds` long."""
    half = max(1, round(seconds / _STEP / 2))
    window = np.hanning(2 * half + 3)[1:-1]
    return np.asarray(np.convolve(np.pad(values, half, mode="edge"), window / window.sum(), "valid"))


def _articulate(sung: Notes, voice: Voice, rng: np.random.Generator) -> list[_Segment]:
    """Lay the consonants and vowels out in time, shortening the notes in `sung` to make room."""
    syllables: list[SungSyllable] = []
    leads: list[list[_Segment]] = []
    for index, (onset, _, pitch) in enumerate(sung):
        syllable = spell(voice.syllables, syllables[-1] if syllables else None, rng)
        before = sung[index - 1] if index else np.array([-1.0, -1.0, 0.0])  # the first note follows a long rest
        began, ended, previous_pitch = before
        gap = onset - ended
        lead = syllable.lead
        if not lead and gap < _LEGATO_GAP and abs(pitch - previous_pitch) < _SAME_PITCH:
            lead = (HUM_BREAK if syllable.vowel is HUM else CONSONANTS["ʔ"],)  # or the repeat could not be heard
        usual_lengths = [sound.seconds * voice.consonant_length for sound in lead]
        lengths = np.array([_vary(usual, voice, rng, _CONSONANT_LENGTH_SPREAD) for usual in usual_lengths])
        if lead and lead[0].voice_db > _HUMMABLE_DB and gap > _HUM_AFTER_REST:
            lengths[0] += _LONGEST_HUM * voice.looseness * rng.random()
        room = gap + _MOST_BORROWED_SHARE * (ended - began)
        lengths *= min(1, room / max(lengths.sum(), 1e-9))
        edges = onset - np.append(np.cumsum(lengths[::-1])[::-1], 0)  # each consonant's start, and then the onset
        before[1] = min(ended, edges[0])
        syllables.append(syllable)
        leads.append([_Segment(*part) for part in zip(edges, edges[1:], lead, strict=False)])

    segments: list[_Segment] = []
    for index, (note, syllable, lead_in) in enumerate(zip(sung, syllables, leads, strict=True)):
        for segment in lead_in:
            level = _vary(segment.sound.voice_db, voice, rng, _CONSONANT_LEVEL_SPREAD)
            level += _CONSONANT_LIFT_DB * voice.looseness * rng.random()
            segments.append(replace(segment, sound=replace(segment.sound, voice_db=level)))
        runs_on = index + 1 < len(sung) and not leads[index + 1] and sung[index + 1, 0] - note[1] < _LEGATO_GAP
        segments += _vowel_and_coda(note, replace(syllable, coda=None) if runs_on else syllable, voice, rng)
    return segments


def _vowel_and_coda(note: Floats, syllable: SungSyllable, voice: Voice, rng: np.random.Generator) -> list[_Segment]:
    """The sounds from a note's onset to its offset. If the coda has no clear pitch, `note` is cut short before it."""
    onset, offset, _ = note
    level = _NOTE_LEVEL_DEVIATION_DB * voice.looseness * rng.normal()
    fade = _vary(voice.fade_db, voice, rng, _FADE_SPREAD)
    sounds, edges = [syllable.vowel], [onset]
    coda = min(_vary(_CODA_LENGTH, voice, rng), _MOST_CODA_SHARE * (offset - onset)) if syllable.coda else 0
    if syllable.glide:
        sounds.append(syllable.glide)
        edges.append(onset + (offset - coda - onset) * rng.uniform(*_DIPHTHONG_TURNS))
    if syllable.coda:
        sounds.append(syllable.coda)
        edges.append(offset - coda)
        if syllable.coda.voice_db < _PITCHED_CODA_DB:
            note[1] = offset - coda
    edges.append(offset)
    segments = []
    for sound, start, end in zip(sounds, edges, edges[1:], strict=False):
        mistuning = np.exp(_FORMANT_SPREAD * voice.looseness * rng.normal(size=3))
        first, second, third = np.array(sound.formants) * mistuning
        placed = replace(sound, voice_db=sound.voice_db + level, formants=(first, second, third))
        faded = fade * (end - start) / (offset - onset)
        segments.append(_Segment(start, end, placed, faded))
        level -= faded
    return segments


def _gestures(
    segments: list[_Segment], time: Floats, pitch: Floats, voice: Voice, rng: np.random.Generator
) -> Gestures:
    """The voice's controls at each `time`. Each sound sets a few points, and the controls move smoothly between."""
    levels: list[tuple[float, float, float]] = []  # time, voice_db, muffle
    postures: list[tuple[float, ...]] = []  # time, and the three formants
    noise_db, noise_hz = np.full(len(time), NO_NOISE_DB, float), np.full(len(time), NEUTRAL_NOISE_HZ, float)
    for index, segment in enumerate(segments):
        start, end, sound = segment.start, segment.end, segment.sound
        before = segments[index - 1] if index else None
        after = segments[index + 1] if index + 1 < len(segments) else None
        rest_before = start - (before.end if before else 0)
        rest_after = after.start - end if after else _TAIL
        rise = max(sound.transition, before.sound.transition) if before else 0
        fall = max(sound.transition, after.sound.transition) if after else 0
        if not before or rest_before > _LEAST_REST:
            rise = _vary(voice.attack, voice, rng)
            levels.append((start - min(_ATTACK_BEFORE * rise, rest_before / 2), _SILENT_DB, sound.muffle))
        longest = _MOST_TRANSITION_SHARE * (end - start)
        if rest_after > _LEAST_REST:
            fall = _vary(voice.release, voice, rng)
        levels.append((start + min(_ATTACK_WITHIN * rise, longest), sound.voice_db, sound.muffle))
        levels.append((end - min(_RELEASE_WITHIN * fall, longest), sound.voice_db - segment.fade_db, sound.muffle))
        if rest_after > _LEAST_REST:
            levels.append((end + min(_RELEASE_AFTER * fall, rest_after / 2), _SILENT_DB, sound.muffle))
        travel = min(_vary(_FORMANT_TRAVEL, voice, rng), longest)
        postures += [(start + travel, *sound.formants), (end - travel, *sound.formants)]

        hiss_start = max(start, end - _vary(_BURST_LENGTH, voice, rng)) if sound.stop else start
        hiss = _between(time, hiss_start, end)
        noise_db[hiss] = sound.noise_db + _NOISE_DEVIATION_DB * voice.looseness * rng.normal()
        noise_hz[hiss] = sound.noise_hz
        if rest_before > _BREATH_NEEDS:
            breath = _between(time, start - min(_BREATH_FROM, rest_before - _BREATH_DELAY), start - _BREATH_UNTIL)
            noise_db[breath] = voice.breath_db + 20 * np.log10(np.hanning(len(time[breath])) + _BREATH_FLOOR)

    level_times, voice_db, muffle = np.array(levels).T
    gain = _smooth(np.interp(time, level_times, 10 ** (voice_db / 20)), _LEVEL_SMOOTHING)
    muffle = np.interp(time, level_times, muffle)
    posture_times, *formant_points = np.array(postures).T
    formants = [_smooth(np.interp(time, posture_times, points), _FORMANT_SMOOTHING) for points in formant_points]

    unsteady = voice.looseness * _wobbles(len(time), _LEVEL_WOBBLES, rng)
    swing = np.clip(pitch - _smooth(pitch, _VIBRATO_PERIOD), -1, 1)
    unsteady += _VIBRATO_DB_PER_SEMITONE * voice.looseness * swing
    closure = _smooth(np.clip(_SAG_BELOW_GAIN - gain, 0, 1) * muffle, _SAG_SMOOTHING)
    return Gestures(
        pitch=pitch - voice.looseness * rng.uniform(0, _MOST_SAG) * closure,
        formants=voice.formant_scale * np.stack(formants, 1),
        voice_db=20 * np.log10(gain) + unsteady,
        muffle=muffle,
        noise_db=_smooth(noise_db, _LEVEL_SMOOTHING),
        noise_hz=noise_hz * np.sqrt(voice.formant_scale),
    )


def intonation(sung: Notes, time: Floats, voice: Voice, rng: np.random.Generator) -> Floats:
    """The MIDI pitch at each evenly spaced `time`: the notes, with glides, scoops, falls, drift, vibrato and wander."""
    pitch = np.full(len(time), sung[0, 2])
    vibrato_depth = np.zeros(len(time))
    for index, (onset, offset, goal) in enumerate(sung):
        _, ended, previous = sung[index - 1] if index else (0, -1, goal)
        following = sung[index + 1, 0] if index + 1 < len(sung) else np.inf
        length, gap, gap_after = offset - onset, onset - ended, following - offset
        note = _between(time, onset - min(gap / 2, _NOTE_REACH), offset + min(gap_after / 2, _NOTE_REACH))
        since = time[note] - onset

        gliding, progress = _glide(time, onset, length, gap, voice, rng)
        pitch[gliding] += (goal - previous) * progress
        pitch[gliding.stop :] += goal - previous
        if gap > _SCOOP_NEEDS:
            pitch[note] -= _scoop(since, length, gap, voice, rng)
        if gap_after > _FALL_NEEDS and rng.random() < _FALL_CHANCE * voice.looseness:
            pitch[note] -= _fall(since, length, rng)
        pitch[note] += _drift(since, length, voice, rng)
        vibrato_depth[note] = np.clip(since / voice.vibrato_delay - 0.5, 0, 1) if voice.vibrato_delay else 1

    if voice.glide_seconds > _INSTANT_GLIDE:
        pitch = _smooth(pitch, _PITCH_SMOOTHING)
    vibrato_cents = _vibrato(time, vibrato_depth, voice, rng)
    wander_cents = voice.wander_cents * _wobbles(len(time), _WANDER_WOBBLES, rng)
    return np.asarray(pitch + (vibrato_cents + wander_cents) / 100)


def _glide(
    time: Floats, onset: float, length: float, gap: float, voice: Voice, rng: np.random.Generator
) -> tuple[slice, Floats]:
    """The stretch of `time` in which the pitch moves to a note, and the share of the interval covered at each step."""
    seconds = min(_vary(voice.glide_seconds, voice, rng), _MOST_GLIDE_SHARE * length)
    lateness = 0.5 * voice.looseness * rng.random() * (gap < _LATE_GLIDE_GAP)
    centre = onset - gap * (0.5 - lateness)
    gliding = _between(time, centre - seconds, centre + _GLIDE_SETTLES * seconds)
    phase = (time[gliding] - centre) / seconds
    s_curve = 0.5 + 0.5 * np.sin(np.pi * np.clip(phase, -0.5, 0.5))
    bump = np.exp(-(((phase - _OVERSHOOT_AT) / _OVERSHOOT_WIDTH) ** 2))
    return gliding, s_curve + _MOST_OVERSHOOT * voice.looseness * rng.random() * bump


def _scoop(since: Floats, length: float, gap: float, voice: Voice, rng: np.random.Generator) -> Floats:
    """Semitones below the note, at each time `since` its onset, as the singer slides up into it."""
    cents = _vary(voice.scoop_cents, voice, rng, _SCOOP_SPREAD)
    if rng.random() < _FROM_ABOVE_CHANCE * voice.looseness:
        cents *= -_FROM_ABOVE_SIZE
    seconds = min(_vary(voice.scoop_seconds, voice, rng), _MOST_SCOOP_SHARE * length)
    remaining = np.clip(1 - since / seconds, 0, 1)
    curve = 1 + _MOST_SCOOP_CURVE * voice.looseness * rng.random()
    eased_in = np.clip(1 + since / min(gap / 2, _NOTE_REACH), 0, 1)  # rises to 1 in the gap before the onset
    return np.asarray(min(cents, _MOST_SCOOP_CENTS) / 100 * remaining**curve * eased_in)


def _fall(since: Floats, length: float, rng: np.random.Generator) -> Floats:
    """Semitones below the note, at each time `since` its onset, as the singer lets go of it before a gap."""
    seconds = min(rng.uniform(*_FALL_LENGTHS), _MOST_FALL_SHARE * length)
    progress = np.clip(1 + (since - length) / seconds, 0, _FALL_RUNS_ON)
    return np.asarray(rng.uniform(*_FALL_SEMITONES) * progress**2)


def _drift(since: Floats, length: float, voice: Voice, rng: np.random.Generator) -> Floats:
    """Semitones above the note, at each time `since` its onset: a straight line that is in tune at the middle."""
    random_cents = _DRIFT_DEVIATION_CENTS * voice.looseness * rng.normal() * min(1, length / _FULL_DRIFT_LENGTH)
    return np.asarray((voice.drift_cents + random_cents) / 100 * (np.clip(since / length, 0, 1) - 0.5))


def _vibrato(time: Floats, depth: Floats, voice: Voice, rng: np.random.Generator) -> Floats:
    """The swing in cents at each `time`, given its `depth` there from 0 to 1."""
    unsteadiness = _VIBRATO_RATE_DEVIATION * voice.looseness * _wobble(len(time), _VIBRATO_RATE_WOBBLE, rng)
    hz = voice.vibrato_hz * (1 + unsteadiness)
    phase = 2 * np.pi * np.cumsum(hz) * (time[1] - time[0])
    return np.asarray(voice.vibrato_cents * _smooth(depth, _VIBRATO_SMOOTHING) * np.sin(phase))


def _between(time: Floats, start: float, end: float) -> slice:
    return slice(*np.searchsorted(time, [start, end]))
