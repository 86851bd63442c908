"""All that is played before a recall, as one sound, so that its gaps and delays are right to the sample.

    hearing ─ gap ─ hearing ─ delay, with any distractor ─ starting note ─ count ─ the singer, with any metronome

Times are in seconds, and the numbers are our own choices.
"""

import random

import numpy as np
import soxr

from realtime.audio.gate import LEAD_SILENCE
from realtime.sound import Cue, Samples, Sound
from realtime.synth.stimuli import BEATS, RATE, TICK, match_loudness, render, tick
from scoring.errors import InputError
from scoring.notes import PITCH, Notes
from sungrecall.trial.recorded import LONGEST_STIMULUS, read_sound, trimmed
from sungrecall.trial.settings import NO_DISTRACTOR, SLOWEST_BPM
from sungrecall.trial.trial import Trial

DISTRACTOR_MARGIN = 0.5
"""The silence at each end of a filled delay."""
TONE_EVERY, TONE_SECONDS = 0.3, 0.2
TONE_REACH = 3
"""Semitones by which distracting tones go beyond the melody's lowest and highest note."""
START_NOTE_SECONDS, AFTER_START_NOTE = 1.0, 0.5
LONGEST_COUNT = START_NOTE_SECONDS + 2 * AFTER_START_NOTE + BEATS * 60 / SLOWEST_BPM
"""With a starting note before it."""
GO_SECONDS = 0.05
"""The length of the tick that ends a delay. It has no pitch, so it adds no interference of its own."""
COUNT_SEED = 10_000
"""Far from the seeds of the ticks that go on under the singing, each of which must be unlike any other."""


def present(how: Trial, melody: Sound | None, target: Notes, seconds_to_sing: float) -> Sound | None:
    """None if nothing is played."""
    if melody and how.hearings * (melody.duration + how.gap) - how.gap > LONGEST_STIMULUS:
        raise InputError(f"The hearings of one melody can last {LONGEST_STIMULUS // 60} minutes at most.")
    distractor = read_sound(how.recordings["distractor"]) if "distractor" in how.recordings else None
    track = _Track(max((each.rate for each in (melody, distractor) if each), default=RATE))
    for hearing in range(1, how.hearings + 1) if melody else ():
        assert melody
        track.wait(how.gap if hearing > 1 else 0)
        track.add(melody, "melody", hearing)
    if how.delay:
        _retain(track, how, target, distractor)
    if how.start_note:
        track.wait(AFTER_START_NOTE if melody and not how.delay else 0)
        track.add(render(np.array([[0, START_NOTE_SECONDS, target[0, PITCH]]]), how.timbre), "start_note")
    if how.metronome:
        track.wait(AFTER_START_NOTE if how.start_note or (melody and not how.delay) else 0)
        return _with_metronome(track, 60 / how.metronome, seconds_to_sing)
    if how.delay and not how.start_note:
        track.add(Sound(tick(track.rate, COUNT_SEED, GO_SECONDS), track.rate), "go")
    return track.sound() if track.cues else None


class _Track:
    """Sounds and silences, one after another."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.cues: list[Cue] = []
        self._parts: list[Samples] = []
        self._frames = 0
        self.wait(LEAD_SILENCE)

    @property
    def now(self) -> float:
        return self._frames / self.rate

    def cue(self, part: str, number: int = 1) -> None:
        self.cues.append(Cue(self.now, part, number))

    def wait(self, seconds: float) -> None:
        self._append(np.zeros(round(seconds * self.rate), np.float32))

    def add(self, sound: Sound, part: str | None = None, number: int = 1) -> None:
        if part:
            self.cue(part, number)
        self._append(sound.samples if sound.rate == self.rate else soxr.resample(sound.samples, sound.rate, self.rate))

    def sound(self, listen_from: float | None = None) -> Sound:
        return Sound(np.concatenate(self._parts), self.rate, tuple(self.cues), listen_from)

    def _append(self, samples: Samples) -> None:
        self._parts.append(samples)
        self._frames += len(samples)


def _retain(track: _Track, how: Trial, target: Notes, recorded: Sound | None) -> None:
    ends = track.now + how.delay
    track.cue("delay")
    if how.distractor != NO_DISTRACTOR:
        track.wait(DISTRACTOR_MARGIN)
        track.add(_distractor(how, how.delay - 2 * DISTRACTOR_MARGIN, target, recorded), "distractor")
    track.wait(ends - track.now)


def _distractor(how: Trial, seconds: float, target: Notes, recorded: Sound | None) -> Sound:
    """It lasts that long at most. A recording is cut or repeated to fill the time."""
    if recorded:
        source = trimmed(recorded)
        return match_loudness(Sound(np.resize(source.samples, round(seconds * source.rate)), source.rate))
    if how.distractor == "noise":
        white = np.random.default_rng(how.distractor_seed).uniform(-1, 1, round(seconds * RATE))
        return match_loudness(Sound(white.astype(np.float32), RATE))
    # Pitches off the grid of semitones, so that no tone repeats a note of the melody or suggests a key.
    chance, pitches = random.Random(how.distractor_seed), target[:, PITCH]
    onsets = np.arange(0, seconds - TONE_SECONDS, TONE_EVERY)
    tones = [chance.uniform(pitches.min() - TONE_REACH, pitches.max() + TONE_REACH) for _ in onsets]
    return render(np.column_stack([onsets, onsets + TONE_SECONDS, tones]), how.timbre)


def _with_metronome(track: _Track, beat: float, seconds_to_sing: float) -> Sound:
    first = track.now
    for count in range(BEATS):
        track.wait(first + count * beat - track.now)
        track.add(Sound(tick(track.rate, COUNT_SEED + count), track.rate), "beat", count + 1)
    counted = track.now
    for seed in range(int((seconds_to_sing + TICK) / beat) + 1):
        track.wait(first + (BEATS + seed) * beat - track.now)
        track.add(Sound(tick(track.rate, seed), track.rate), None if seed else "go")
    return track.sound(listen_from=counted)
