"""Drives a `Take` from a microphone or a replay: plays the stimulus, records, and saves. The kiosk uses it too."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import ArrayLike

from realtime.audio.capture import Capture
from realtime.audio.sources import Source, Stream
from realtime.sound import Samples
from scoring.errors import InputError
from scoring.notes import Notes
from scoring.profile import Profile
from sungrecall.formats.digests import file_sha256
from sungrecall.live.events import CueReached, DevicesOpened, Event, OnEvent, PhaseBegan, ignore
from sungrecall.live.listener import warm_up
from sungrecall.live.plan import TakePlan, TakeSettings, check_settings, notes_to_sing, plan_take
from sungrecall.live.presentation import described
from sungrecall.live.round_trips import remembered
from sungrecall.live.saving import begin_saving, check_free, with_record, write_conditions
from sungrecall.live.take import PlannedTake
from sungrecall.trial.conditions import Conditions, take_conditions, with_flags
from sungrecall.trial.result import Result

DEFAULTS = TakeSettings()
FALLEN_BEHIND = 1.5
"""Seconds of audio waiting to be heard, from which the singer would notice the display's lag."""
SOUND_POLL = 0.01
"""Seconds between looks at whether the sound has begun."""


class FedTake(Protocol):
    """What is needed here of a `PlannedTake`. A host keeps its takes in other processes."""

    is_over: bool

    @property
    def seconds(self) -> float: ...
    @property
    def conditions(self) -> Conditions: ...
    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]: ...
    def finish(self, on_event: OnEvent = ignore) -> Result: ...
    def add_flags(self, flags: Iterable[str]) -> None: ...
    def warn(self, flag: str, message: str | None = None) -> None: ...
    def new_events(self) -> list[Event]: ...


NewTake = Callable[..., FedTake]


class UnsavedTakeError(OSError):
    """The disk failed during a take. It can't be sung again, so it was heard to its end and judged all the same."""

    def __init__(self, errno: int | None, reason: str | None, path: Path | None, result: Result) -> None:
        super().__init__(errno, f"{reason}, so the take was not saved whole", path)
        self.result = result


def run_take(
    target: Notes,
    profile: Profile,
    source: Source,
    settings: TakeSettings = DEFAULTS,
    *,
    save: Path | None = None,
    on_event: OnEvent = ignore,
    stop: threading.Event | None = None,
    new_take: NewTake = PlannedTake,
) -> Result:
    """Play the target, listen until the singer has finished or `stop` is set, and judge what was sung.

    `on_event` is called in this thread, and may be slow. A fault during the take becomes a flag on the result.
    With `save`, the WAV file and the JSON beside it are on disk on return, and `score` gives them this same result.
    """
    conditions = check_before_singing(target, source, settings, save)
    settings = replace(settings, mode=conditions.mode)
    plan = plan_take(target, conditions, settings, audible=source.plays_sound)
    warm_up(settings.tracker)

    with source.open(plan.sound, duplex=plan.along) as stream:
        conditions = _with_stream(conditions, plan, stream)
        if save and settings.record:
            conditions = with_record(conditions, target, settings.record)
        if save:  # if this process dies, the file says so
            begin_saving(save, with_flags(conditions, ["aborted"]))
        take = new_take(target, stream.rate, profile, conditions, **_course(plan, stream))
        limit = plan.time_limit if stream.live else settings.time_limit or math.inf
        capture = Capture(stream, save=save, limit=limit, stop=stop)
        with capture.running() as blocks:
            _send([*_opening_events(plan, stream), *take.new_events()], on_event)
            _give_cues(plan, stream, capture, on_event)
            fell_behind = _follow(take, blocks, stream, capture, on_event)

    if stream.fault:
        take.warn("aborted", f"The sound device failed: {stream.fault}.")
    flags = {
        "aborted": stream.fault,
        "dropout": stream.dropped,
        "interrupted": capture.stopped and settings.flag_stop,
        "time_limit": capture.reached_limit,
        "tracker_slow": fell_behind,
    }
    closing_events: list[Event] = []
    try:
        take.add_flags([*stream.flags, *(flag for flag, raised in flags.items() if raised)])
        result = take.finish(closing_events.append)
    except InputError:  # a take with too many notes to judge is still whole
        if not capture.save_error:
            _complete_saving(save, take.conditions)
        raise
    failure = capture.save_error or _complete_saving(save, take.conditions)
    result = _with_audio_hash(result, source.recording if failure else save or source.recording)
    _send(closing_events, on_event)
    if failure:
        raise UnsavedTakeError(failure.errno, failure.strerror, save, result)
    return result


def check_before_singing(target: Notes, source: Source, settings: TakeSettings, save: Path | None) -> Conditions:
    """Refuse all that could spoil the take, and give its starting conditions."""
    conditions = starting_conditions(source, settings)
    check_settings(notes_to_sing(target, conditions), replace(settings, mode=conditions.mode))
    if save:
        check_free(save)
    return conditions


def starting_conditions(source: Source, settings: TakeSettings) -> Conditions:
    """What the settings say and, where they leave it open, what was saved beside a replayed take."""
    return take_conditions(
        source.recording,
        must_match=settings.must_match,
        stimulus=described(settings.presentation, settings.stimulus) if source.plays_sound else None,
        mode=None if settings.mode == "recall" else settings.mode,
        transpose=settings.transpose,
        latency=settings.latency,
        any_sound=settings.any_sound or None,
        from_note=settings.from_note,
        to_note=settings.to_note,
    )


def _with_stream(conditions: Conditions, plan: TakePlan, stream: Stream) -> Conditions:
    """With the devices that were opened and, for a sing-along, their round trip."""
    conditions = with_flags(conditions, stream.flags)
    if not stream.live:
        return conditions
    conditions = conditions.model_copy(update={"device": stream.device, "lead_in": plan.lead_in})
    if not plan.along or conditions.latency is not None:
        return conditions
    if (measured := plan.settings.measured) and measured.device == stream.device:
        return conditions.model_copy(update={"latency": measured.latency})
    if round_trip := remembered(stream.device):
        device = stream.device | {"calibrated": round_trip.measured.isoformat()}
        return conditions.model_copy(update={"latency": round_trip.latency, "device": device})
    # The driver's claim can be far too short, but it is nearer the truth than no delay at all.
    return with_flags(conditions.model_copy(update={"latency": round(stream.round_trip, 4)}), ["timing_unverified"])


def _course(plan: TakePlan, stream: Stream) -> dict[str, Any]:
    listening = {"tracker": plan.settings.tracker, "piece": stream.piece, "attended": stream.live}
    return listening | {"silence": plan.settings.silence, "ticks": plan.ticks, "first_note": plan.first_note}


def _opening_events(plan: TakePlan, stream: Stream) -> Iterator[Event]:
    if stream.device:
        yield DevicesOpened(0.0, stream.device)
    if plan.sound and not plan.along:
        yield PhaseBegan(0.0, "listen")


def _give_cues(plan: TakePlan, stream: Stream, capture: Capture, on_event: OnEvent) -> None:
    """Send each cue as its sound reaches the speaker. Audio that comes meanwhile is saved, and waits to be heard."""
    is_cued_elsewhere = plan.along or stream.can_wait  # the take counts a sing-along in, and a page gives its own cues
    if plan.sound is None or not plan.sound.cues or is_cued_elsewhere:
        return
    while stream.sound_began is None:
        if capture.end.wait(SOUND_POLL):
            return
    for cue in plan.sound.cues:
        due = stream.sound_began + cue.time
        if capture.end.wait(max(due - time.perf_counter(), 0)):
            return
        on_event(CueReached(0.0, cue.part, cue.number, monotonic=due))


def _follow(take: FedTake, blocks: Iterator[Samples], stream: Stream, capture: Capture, on_event: OnEvent) -> bool:
    """Feed the take until the audio ends. Return whether hearing it ever fell behind the singer."""
    working_seconds, fell_behind = 0.0, False
    for block in blocks:
        began = time.perf_counter()
        events = take.feed(block, at=stream.began and stream.began + take.seconds + len(block) / stream.rate)
        working_seconds += time.perf_counter() - began
        if take.is_over:
            capture.end.set()
        if stream.live and stream.dropped:
            take.warn("dropout")
        # A slow display holds up audio too, but it is not the tracker's doing.
        if stream.live and working_seconds > take.seconds and capture.seconds > take.seconds + FALLEN_BEHIND:
            take.warn("tracker_slow")
            fell_behind = True
        _send([*events, *take.new_events()], on_event)
    return fell_behind


def _send(events: Iterable[Event], on_event: OnEvent) -> None:
    for event in events:
        on_event(event)


def _complete_saving(save: Path | None, conditions: Conditions) -> OSError | None:
    """Put the true conditions in the place of those that said the take was cut off. Return why that failed."""
    try:
        if save:
            write_conditions(save, conditions)
    except OSError as error:
        return error
    return None


def _with_audio_hash(result: Result, audio: Path | None) -> Result:
    provenance = result.heard.provenance | {"audio_sha256": file_sha256(audio) if audio else None}
    return replace(result, heard=replace(result.heard, provenance=provenance))
