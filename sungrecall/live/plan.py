"""What a take will play, and how long it may last, settled before anyone sings."""

from dataclasses import dataclass, replace

import numpy as np

from realtime.audio.round_trip import RoundTrip
from realtime.hearing.trackers import DEFAULT_TRACKER, TrackerChoice
from realtime.sound import Cue, Sound
from realtime.synth.stimuli import BEATS, Timbre, count_in, render
from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.live.ending import DEFAULT_SILENCE
from sungrecall.live.limits import LONGEST_TAKE, check_take
from sungrecall.live.presentation import AT_ONCE, Presentation, present
from sungrecall.live.recorded import LONGEST_STIMULUS, RecordedSound, trimmed
from sungrecall.trial.conditions import Conditions, Mode, MustMatch, as_played, notes_asked_for

SLOWEST_PACE, SPARE_SECONDS = 2.5, 30
"""The default time limit is the target's length times the first, plus the second."""
SHORTEST_LONG_NOTE = 2.0
"""Seconds for which a long note is played, at the least."""


@dataclass(frozen=True)
class Record:
    """What a saved take says of itself, beside its target and its time."""

    melody: str
    singer: str | None = None
    profile: str | None = None
    allow_partial: bool = False


@dataclass(frozen=True)
class TakeSettings:
    mode: Mode = "recall"
    transpose: float | None = None
    """By default none, or what was saved beside a replayed take."""
    stimulus: Timbre | Sound | None = "piano"
    """A timbre, a recording, or None to play no melody."""
    presentation: Presentation = AT_ONCE
    must_match: MustMatch | None = None
    tracker: TrackerChoice = DEFAULT_TRACKER
    any_sound: bool = False
    """Whether to keep every pitched sound. A replayed take that was saved so keeps them anyway."""
    silence: float = DEFAULT_SILENCE
    """Seconds without singing that end the take. A singer who has not reached the end gets twice as long."""
    time_limit: float | None = None
    """By default, enough to sing the target slowly."""
    latency: float | None = None
    """The round trip of a sing-along. By default, the one that was calibrated for the devices."""
    measured: RoundTrip | None = None
    """One that was measured in this session. It counts only if the devices are still the same."""
    flag_stop: bool = False
    """Whether stopping the take by hand flags it as `interrupted`."""
    from_note: int | None = None
    to_note: int | None = None
    """The first and last note to play and to await, counted from 1. By default all, or those of a replayed take."""
    record: Record | None = None
    """With it, a saved take needs no manifest."""


@dataclass(frozen=True, eq=False)
class TakePlan:
    target: Notes
    """The notes to be sung, as they are played."""
    settings: TakeSettings
    sound: Sound | None = None
    lead_in: float = 0
    """Where the whole target's time 0 lies in the recording: before its start, if enough notes are skipped."""
    ticks: tuple[float, ...] = ()
    """The times in the recording of ticks that are played during it, and that must not be heard in it."""
    first_note: float = 0
    """In a sing-along, the time in the recording at which the melody begins."""

    @property
    def along(self) -> bool:
        return self.settings.mode == "along"

    @property
    def time_limit(self) -> float:
        if self.settings.time_limit:
            return self.first_note + self.settings.time_limit
        return min(self.first_note + usual_time_limit(self.target), LONGEST_TAKE)


def usual_time_limit(target: Notes) -> float:
    return float(min(SLOWEST_PACE * (target[:, 1].max() - target[0, 0]) + SPARE_SECONDS, LONGEST_TAKE))


def notes_to_sing(target: Notes, conditions: Conditions) -> Notes:
    """Those that were asked for, transposed, and still on the whole target's clock."""
    asked = notes_asked_for(target, conditions)
    return as_played(target, conditions)[asked.start : asked.stop]


def plan_take(written: Notes, conditions: Conditions, settings: TakeSettings, *, audible: bool) -> TakePlan:
    """The settings must have passed `check_settings`."""
    target = notes_to_sing(written, conditions)
    if not audible:
        return TakePlan(target, settings)
    skipped = float(target[0, 0]) if conditions.from_note else 0.0  # seconds that nobody should have to sit through
    target = target - skipped * np.array([1, 1, 0])
    if target[:, 1].max() > LONGEST_STIMULUS:
        raise InputError(f"A target that is sung live can last {LONGEST_STIMULUS // 60} minutes at most.")
    stimulus = settings.stimulus
    if settings.mode == "along":
        counted = count_in(render(target, stimulus) if isinstance(stimulus, str) else stimulus, target)
        beats = (Cue(time, "beat", number) for number, time in enumerate(counted.ticks[:BEATS], 1))
        cued = replace(counted.sound, cues=(*beats, Cue(counted.first_note, "go")))
        return TakePlan(target, settings, cued, counted.lead_in - skipped, counted.ticks, counted.first_note)
    if not settings.presentation.hearings:
        stimulus = None
    if isinstance(stimulus, Sound):
        stimulus = trimmed(stimulus)
    elif isinstance(stimulus, str):
        notes = target - target[0, 0] * np.array([1, 1, 0])
        if settings.mode == "long_note":
            notes[0, 1] = max(notes[0, 1], SHORTEST_LONG_NOTE)
        stimulus = render(notes, stimulus)
    timbre = settings.stimulus if isinstance(settings.stimulus, str) else "piano"
    seconds_to_sing = settings.time_limit or usual_time_limit(target)
    sound, ticks = present(settings.presentation, stimulus, target, timbre, seconds_to_sing)
    return TakePlan(target, settings, sound, ticks=ticks)


def check_settings(target: Notes, settings: TakeSettings) -> None:
    check_take(target, settings.mode, silence=settings.silence, time_limit=settings.time_limit)
    if isinstance(settings.stimulus, RecordedSound) and (settings.transpose or 0) != settings.stimulus.transpose:
        raise InputError("A recorded stimulus can't be transposed. Record it in the new key, with a target to match.")
    if (settings.from_note or settings.to_note) and isinstance(settings.stimulus, Sound):
        raise InputError("A recorded stimulus can't be cut to a range of notes. Record them, with a target to match.")
    if settings.mode == "along" and settings.presentation.changes():
        raise InputError(
            f"A sing-along plays its melody once, so it can't have {', '.join(settings.presentation.changes())}."
        )
