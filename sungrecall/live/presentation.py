"""All that is played before a recall, as one sound, so that its gaps and delays are right to the sample.

    hearing ─ gap ─ hearing ─ delay, with any distractor ─ starting note ─ count ─ the singer, with any metronome

Times are in seconds, and the numbers are our own choices.
"""

import random
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np
import soxr

from realtime.audio.leak import LEAD_SILENCE
from realtime.sound import Cue, Samples, Sound
from realtime.synth.stimuli import BEATS, RATE, TICK, Timbre, match_loudness, render, tick
from scoring.errors import InputError
from scoring.notes import PITCH, Notes
from sungrecall.live.recorded import LONGEST_STIMULUS, RecordedSound, trimmed

MOST_HEARINGS = 20
LONGEST_GAP, LONGEST_DELAY = 30, 300
SLOWEST_BPM, FASTEST_BPM = 30, 240

DISTRACTOR_MARGIN = 0.5
"""The silence at each end of a filled delay."""
SHORTEST_FILLED_DELAY = 1.5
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
TICKS_EARLY = 0.75
"""A recording begins a little after the count, so its ticks are looked for from this much sooner."""

BuiltInDistractor = Literal["tones", "noise"]


@dataclass(frozen=True)
class Presentation:
    hearings: int = 1
    """With none, the melody is sung from memory."""
    gap: float = 1.0
    """From the end of one hearing to the start of the next."""
    delay: float = 0
    """From the end of the last hearing to the signal to sing."""
    distractor: BuiltInDistractor | RecordedSound | None = None
    start_note: bool = False
    metronome: float | None = None
    """In beats a minute."""
    seed: int = 0
    """Of a built-in distractor."""

    def __post_init__(self) -> None:
        if self.hearings not in range(MOST_HEARINGS + 1):
            raise InputError(f"`hearings` is a whole number from 0 to {MOST_HEARINGS}, not {self.hearings}.")
        for name, seconds, longest in (("gap", self.gap, LONGEST_GAP), ("delay", self.delay, LONGEST_DELAY)):
            if not 0 <= seconds <= longest:
                raise InputError(f"`{name}` is from 0 to {longest} seconds, not {seconds:g}.")
        if self.distractor and 0 < self.delay < SHORTEST_FILLED_DELAY:
            raise InputError(f"A `distractor` needs a `delay` of {SHORTEST_FILLED_DELAY} seconds or more.")
        if self.metronome is not None and not SLOWEST_BPM <= self.metronome <= FASTEST_BPM:
            raise InputError(f"`metronome` is from {SLOWEST_BPM} to {FASTEST_BPM} beats a minute.")

    def changes(self) -> list[str]:
        """The settings in which it differs from hearing a melody once and singing at once."""
        idle = {"seed", *(["gap"] if self.hearings < 2 else []), *([] if self.delay else ["distractor"])}
        changed = (each.name for each in fields(self) if getattr(self, each.name) != each.default)
        return [name for name in changed if name not in idle]


AT_ONCE = Presentation()


def described(how: Presentation, stimulus: Timbre | Sound | None) -> dict[str, str | bool | int | float]:
    """For a result's provenance. It is empty for one hearing of the synthesiser."""
    found = {name: getattr(how, name) for name in how.changes()}
    if "gap" not in found and how.hearings > 1:
        found["gap"] = how.gap
    if isinstance(distractor := found.get("distractor"), RecordedSound):
        found |= {"distractor": distractor.name, "distractor_sha256": distractor.sha256}
    elif distractor:
        found["distractor_seed"] = how.seed
    if isinstance(stimulus, RecordedSound) and how.hearings:
        found |= {"recording": stimulus.name, "recording_sha256": stimulus.sha256}
    elif isinstance(stimulus, str) and found:
        found["timbre"] = stimulus
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in found.items()}


def present(
    how: Presentation, melody: Sound | None, target: Notes, timbre: Timbre, seconds_to_sing: float
) -> tuple[Sound | None, tuple[float, ...]]:
    """The sound, if there is any, and the times in the recording from which to look for a metronome's ticks."""
    if melody and how.hearings * (melody.duration + how.gap) - how.gap > LONGEST_STIMULUS:
        raise InputError(f"The hearings of one melody can last {LONGEST_STIMULUS // 60} minutes at most.")
    recorded = [each.rate for each in (melody, how.distractor) if isinstance(each, Sound)]
    track = _Track(max(recorded, default=RATE))
    for hearing in range(1, int(how.hearings) + 1) if melody else ():
        assert melody
        track.wait(how.gap if hearing > 1 else 0)
        track.add(melody, "melody", hearing)
    if how.delay:
        _retain(track, how, target, timbre)
    if how.start_note:
        track.wait(AFTER_START_NOTE if melody and not how.delay else 0)
        track.add(render(np.array([[0, START_NOTE_SECONDS, target[0, PITCH]]]), timbre), "start_note")
    if how.metronome:
        track.wait(AFTER_START_NOTE if how.start_note or (melody and not how.delay) else 0)
        return _with_metronome(track, 60 / how.metronome, seconds_to_sing)
    if how.delay and not how.start_note:
        track.add(Sound(tick(track.rate, COUNT_SEED, GO_SECONDS), track.rate), "go")
    return track.sound() if track.cues else None, ()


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


def _retain(track: _Track, how: Presentation, target: Notes, timbre: Timbre) -> None:
    ends = track.now + how.delay
    track.cue("delay")
    if how.distractor:
        track.wait(DISTRACTOR_MARGIN)
        track.add(_distractor(how, how.delay - 2 * DISTRACTOR_MARGIN, target, timbre), "distractor")
    track.wait(ends - track.now)


def _distractor(how: Presentation, seconds: float, target: Notes, timbre: Timbre) -> Sound:
    """It lasts that long at most. A recording is cut or repeated to fill the time."""
    if isinstance(how.distractor, Sound):
        source = trimmed(how.distractor)
        return match_loudness(Sound(np.resize(source.samples, round(seconds * source.rate)), source.rate))
    if how.distractor == "noise":
        white = np.random.default_rng(how.seed).uniform(-1, 1, round(seconds * RATE))
        return match_loudness(Sound(white.astype(np.float32), RATE))
    # Pitches off the grid of semitones, so that no tone repeats a note of the melody or suggests a key.
    chance, pitches = random.Random(how.seed), target[:, PITCH]
    onsets = np.arange(0, seconds - TONE_SECONDS, TONE_EVERY)
    tones = [chance.uniform(pitches.min() - TONE_REACH, pitches.max() + TONE_REACH) for _ in onsets]
    return render(np.column_stack([onsets, onsets + TONE_SECONDS, tones]), timbre)


def _with_metronome(track: _Track, beat: float, seconds_to_sing: float) -> tuple[Sound, tuple[float, ...]]:
    first = track.now
    for count in range(BEATS):
        track.wait(first + count * beat - track.now)
        track.add(Sound(tick(track.rate, COUNT_SEED + count), track.rate), "beat", count + 1)
    counted, ticks = track.now, []
    for seed in range(int((seconds_to_sing + TICK) / beat) + 1):
        track.wait(first + (BEATS + seed) * beat - track.now)
        ticks.append(track.now - counted - TICKS_EARLY)
        track.add(Sound(tick(track.rate, seed), track.rate), None if seed else "go")
    return track.sound(listen_from=counted), tuple(ticks)
