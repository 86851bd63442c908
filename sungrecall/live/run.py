"""Drives a take from a microphone, a browser or a replay: plays the stimulus, records, and saves."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from numpy.typing import ArrayLike

from realtime.audio.capture import Capture, check_channel
from realtime.audio.devices import DeviceError
from realtime.audio.echo import LONGEST_DELAY
from realtime.audio.round_trip import RoundTrip
from realtime.audio.sources import Source, Stream
from realtime.playback.remover import Remover
from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.digests import file_sha256
from sungrecall.live.events import CueReached, DevicesOpened, Event, OnEvent, PhaseBegan, ignore
from sungrecall.live.listener import warm_up
from sungrecall.live.plan import TakePlan, plan_take, seconds_to_sing
from sungrecall.live.round_trips import remembered
from sungrecall.live.saving import begin_saving, check_free, save_trial
from sungrecall.live.take import LiveTake, check_length
from sungrecall.report.viewable import ViewableResult
from sungrecall.trial.judge import judge
from sungrecall.trial.known_sounds import without_known_sounds
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial

FALLEN_BEHIND = 1.5
"""Seconds of audio waiting to be heard, from which the singer would notice the display's lag."""
EARLIEST_ECHO = 0.2
"""Seconds. A sound server may start the recording a little after the sound."""
SOUND_POLL = 0.01
"""Seconds between looks at whether the sound has begun."""


class FedTake(Protocol):
    """What is needed here of a `LiveTake`. A host keeps its takes in other processes."""

    is_over: bool

    @property
    def seconds(self) -> float: ...
    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]: ...
    def conclude(self, flags: Sequence[str], audio_sha256: str | None) -> ViewableResult: ...
    def warn(self, flag: str, message: str | None = None) -> None: ...
    def new_events(self) -> list[Event]: ...


NewTake = Callable[..., FedTake]


class DevicesChangedError(DeviceError):
    """They are no longer those whose round trip was measured."""


class UnsavedTakeError(OSError):
    """The disk failed during a take. It can't be sung again, so it was heard to its end and judged all the same."""

    def __init__(self, errno: int | None, reason: str | None, path: Path | None, result: Result) -> None:
        super().__init__(errno, f"{reason}, so the take was not saved whole", path)
        self.result = result


def run_take(
    trial: Trial,
    source: Source,
    *,
    save: Path | None = None,
    on_event: OnEvent = ignore,
    stop: threading.Event | None = None,
    stop_flag: Callable[[], str | None] = lambda: "interrupted",
    measured: RoundTrip | None = None,
    new_take: NewTake = LiveTake,
) -> ViewableResult:
    """Play the target, listen until the singer has finished or `stop` is set, and judge what was sung.

    `on_event` is called in this thread, and may be slow. A fault during the take becomes a flag on the result, and so
    does being stopped. A sing-along with a round trip `measured` for other devices raises `DevicesChangedError`.
    With `save`, the WAV file and the JSON beside it are on disk on return, and `score` gives them this same result.
    """
    check_before_singing(trial, save)
    plan, along = plan_take(trial) if source.plays_sound else TakePlan(), trial.mode == "along"
    warm_up(trial.tracker_choice)

    with source.open(plan.sound, duplex=along) as stream:
        check_channel(stream, trial.channel)
        trial = _with_stream(trial, plan, stream, measured)
        if save:
            trial = trial.changed(started=trial.started or datetime.now().astimezone().replace(microsecond=0))
            begin_saving(save, trial)
        how = {"attended": stream.live, "ticks": plan.ticks, "first_note": plan.first_note, "piece": stream.piece}
        take = new_take(trial.changed(recordings={}), stream.rate, **how)
        limit = plan.first_note + seconds_to_sing(trial) if stream.live else trial.time_limit or math.inf
        capture = Capture(stream, save=save, limit=limit, stop=stop, clean=_cleaning(trial, plan, source, stream.rate))
        with capture.running() as blocks:
            _send([*_opening_events(plan, stream, along), *take.new_events()], on_event)
            if not along:  # the take counts a sing-along in
                _give_cues(plan, stream, capture, on_event)
            fell_behind = _follow(take, blocks, stream, capture, on_event)

    if stream.fault:
        take.warn("aborted", f"The sound device failed: {stream.fault}.")
    raised = {
        stop_flag(): capture.stopped,
        "dropout": stream.dropped,
        "time_limit": capture.reached_limit,
        "tracker_slow": fell_behind,
    }
    flags = [*stream.flags, *(["aborted"] if stream.fault else []), *(flag for flag in raised if flag and raised[flag])]
    audio = save if save and not capture.save_error else source.recording
    try:
        result = take.conclude(flags, file_sha256(audio) if audio else None)
    except InputError:  # a take with too many notes to judge is still whole
        if not capture.save_error:
            _complete_saving(save, trial.with_flags(flags))
        raise
    if stream.was_muted and _may_lack_singing(result):
        result = ViewableResult.of(judge(result.trial.with_flags(["muted"]), result.heard))
    failure = capture.save_error or _complete_saving(save, result.trial)
    _send(take.new_events(), on_event)
    if failure:
        raise UnsavedTakeError(failure.errno, failure.strerror, save, result)
    return result


def check_before_singing(trial: Trial, save: Path | None) -> None:
    check_length(trial)
    if "stimulus" in trial.recordings and (trial.from_note or trial.to_note):
        raise InputError("A recorded stimulus can't be cut to a range of notes. Record just those.")
    if save:
        check_free(save)


def _may_lack_singing(result: Result) -> bool:
    """A microphone that is switched off once the whole melody has been sung costs nothing."""
    return result.trial.mode == "long_note" or len(result.diagnosis.paired) < len(result.attempt.asked)


def _cleaning(
    trial: Trial, plan: TakePlan, source: Source, rate: int
) -> Callable[[Iterator[Samples]], Iterator[Samples]]:
    """What takes the played sound out of the stream. Before a recall, the source's own gate has done that."""
    if not source.plays_sound:
        return partial(without_known_sounds, trial, rate)
    if plan.sound and trial.mode == "along":
        return Remover(plan.sound, rate, begins=(-EARLIEST_ECHO, LONGEST_DELAY), sung_over=True).clean
    return iter


def _with_stream(trial: Trial, plan: TakePlan, stream: Stream, measured: RoundTrip | None) -> Trial:
    """With the devices that were opened and, for a sing-along, their round trip."""
    trial = trial.with_flags(stream.flags)
    if not stream.live:
        return trial
    trial = trial.changed(device=stream.device, lead_in=float(plan.lead_in))
    if trial.mode != "along" or trial.latency is not None:
        return trial
    if measured and measured.device != stream.device:
        raise DevicesChangedError("The microphone or the speaker has changed since its delay was measured.")
    if measured:
        return trial.changed(latency=measured.latency)
    if round_trip := remembered(stream.device):
        device = stream.device | {"calibrated": round_trip.measured.isoformat()}
        return trial.changed(latency=round_trip.latency, device=device)
    # The driver's claim can be far too short, but it is nearer the truth than no delay at all.
    return trial.changed(latency=round(stream.round_trip, 4)).with_flags(["timing_unverified"])


def _opening_events(plan: TakePlan, stream: Stream, along: bool) -> Iterator[Event]:
    if stream.device:
        yield DevicesOpened(0.0, stream.device)
    if plan.sound and not along:
        yield PhaseBegan(0.0, "listen")


def _give_cues(plan: TakePlan, stream: Stream, capture: Capture, on_event: OnEvent) -> None:
    """Send each cue as its sound reaches the speaker. Audio that comes meanwhile is saved, and waits to be heard."""
    if plan.sound is None or not plan.sound.cues or stream.can_wait:  # a page gives its own cues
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


def _complete_saving(save: Path | None, trial: Trial) -> OSError | None:
    """Put the true JSON in the place of the one that said the take was cut off. Return why that failed."""
    try:
        if save:
            save_trial(save, trial)
    except OSError as error:
        return error
    return None
