"""What a take will play, and how long it may last, settled before anyone sings."""

from dataclasses import dataclass, replace

import numpy as np
import soxr

from realtime.audio.gate import LEAD_SILENCE
from realtime.sound import Cue, Sound
from realtime.synth.stimuli import BEATS, count_in, render, within_ceiling
from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.live.presentation import present
from sungrecall.trial.recorded import LONGEST_STIMULUS, read_sound, trimmed
from sungrecall.trial.settings import LONGEST_TAKE
from sungrecall.trial.trial import Trial

SLOWEST_PACE, SPARE_SECONDS = 2.5, 30
"""The default time limit is the target's length times the first, plus the second."""
SHORTEST_LONG_NOTE = 2.0
"""Seconds for which a long note is played, at the least."""
BACKING_GAIN = 0.7
"""Against the melody, which must stay clear above it."""
BEFORE_BACKING = 0.5
"""Seconds from the end of what is heard before a recall."""


@dataclass(frozen=True, eq=False)
class TakePlan:
    sound: Sound | None = None
    lead_in: float = 0
    """Where the whole target's time 0 lies in the recording: before its start, if enough notes are skipped."""
    ticks: tuple[float, ...] = ()
    """The times in the recording of a sing-along's ticks."""
    first_note: float = 0
    """In a sing-along, the time in the recording at which the melody begins."""


def seconds_to_sing(trial: Trial) -> float:
    notes = trial.notes_to_sing
    usual = SLOWEST_PACE * (notes[:, 1].max() - notes[0, 0]) + SPARE_SECONDS
    return trial.time_limit or float(min(usual, LONGEST_TAKE))


def plan_take(trial: Trial) -> TakePlan:
    target = trial.notes_to_sing
    skipped = float(target[0, 0]) if trial.from_note else 0.0  # seconds that nobody should have to sit through
    target = target - skipped * np.array([1, 1, 0])
    if target[:, 1].max() > LONGEST_STIMULUS:
        raise InputError(f"A target that is sung live can last {LONGEST_STIMULUS // 60} minutes at most.")
    melody = _melody(trial, target) if trial.hearings else None
    if trial.mode != "along":
        sound = present(trial, melody, target, seconds_to_sing(trial))
        return TakePlan(_backed(trial, sound, _signal_to_sing(sound), skipped) if trial.backing else sound)
    counted = count_in(melody, target)
    beats = (Cue(time, "beat", number) for number, time in enumerate(counted.ticks[:BEATS], 1))
    cued = replace(counted.sound, cues=(*beats, Cue(counted.first_note, "go")))
    if trial.backing:
        cued = replace(_backed(trial, cued, counted.lead_in, skipped), listen_from=None)
    return TakePlan(cued, counted.lead_in - skipped, counted.ticks, counted.first_note)


def _signal_to_sing(sound: Sound | None) -> float:
    if sound is None:
        return LEAD_SILENCE
    return sound.duration + BEFORE_BACKING if sound.listen_from is None else sound.cues[-1].time


def _backed(trial: Trial, sound: Sound | None, time_zero: float, skipped: float) -> Sound:
    """With the backing mixed in. It keeps the target's clock, which reads `skipped` at `time_zero` in the sound."""
    backing = read_sound(trial.recordings["backing"])
    sound = sound or Sound(np.zeros(0, np.float32), backing.rate)
    rate = max(sound.rate, backing.rate)
    heard = backing.samples[round(skipped * backing.rate) : round((skipped + seconds_to_sing(trial)) * backing.rate)]
    under = np.pad(BACKING_GAIN * soxr.resample(heard, backing.rate, rate), (round(time_zero * rate), 0))
    over = soxr.resample(sound.samples, sound.rate, rate)
    mixed = np.pad(under, (0, max(len(over) - len(under), 0)))
    mixed[: len(over)] += over
    return Sound(within_ceiling(mixed), rate, sound.cues, sound.listen_from or time_zero)


def _melody(trial: Trial, target: Notes) -> Sound:
    """A sing-along's is on the target's clock. Any other begins at once."""
    recorded = read_sound(trial.recordings["stimulus"]) if trial.stimulus else None
    if trial.mode == "along":
        return recorded or render(target, trial.timbre)
    if recorded:
        return trimmed(recorded)
    notes = target - target[0, 0] * np.array([1, 1, 0])
    if trial.mode == "long_note":
        notes[0, 1] = max(notes[0, 1], SHORTEST_LONG_NOTE)
    return render(notes, trial.timbre)
