"""One take, from the stimulus to the result. It has no display of its own: it sends events."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from realtime.audio.capture import Capture
from realtime.audio.leak import LeakWatch
from realtime.audio.sources import Source, Stream
from realtime.hearing.transcription import Heard
from realtime.live_scorer import LiveScorer, Update
from realtime.sound import Samples
from realtime.synth.stimuli import BEATS
from scoring.notes import Notes, in_order
from scoring.profile import Profile
from sungrecall.api import take_conditions
from sungrecall.conditions import Conditions
from sungrecall.flags import explain
from sungrecall.formats.digests import file_sha256
from sungrecall.live.listener import Listener, OnEvent, warm_up
from sungrecall.live.plan import TakePlan, TakeSettings, plan_take
from sungrecall.live.round_trips import remembered
from sungrecall.live.saving import begin_saving, check_free, write_conditions
from sungrecall.result import Result, clock_is_known, judge

__all__ = ["TakeSettings", "UnsavedTakeError", "run_take"]

DEFAULTS = TakeSettings()
FALLEN_BEHIND = 1.5
NO_SIGNAL_AFTER = 4.0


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
    on_event: OnEvent | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Play the target, listen until the singer has finished or `stop` is set, and judge what was sung.

    `on_event` is called in this thread, and may be slow. A fault during the take becomes a flag on the result.
    With `save`, the WAV file and the JSON beside it are on disk on return, and `score` gives them this same result.
    """
    recording = source.recording
    conditions = starting_conditions(source, settings)
    played = in_order(target) + np.array([0, 0, conditions.transpose])
    plan = plan_take(played, replace(settings, mode=conditions.mode), audible=source.plays_sound)
    if save:
        check_free(save)
    warm_up(settings.tracker)

    with source.open(plan.sound, duplex=plan.along) as stream:
        conditions = _flagged(conditions, stream.flags)
        if stream.live:
            conditions = _on_device(conditions, plan, stream)
        if save:  # if this process dies, the file says so
            begin_saving(save, _flagged(conditions, ["aborted"]))
        limit = plan.time_limit if stream.live else settings.time_limit or math.inf
        capture = Capture(stream, save=save, limit=limit, stop=stop)
        take = _Take(plan, profile, conditions, stream, capture, Listener(stream.rate, settings.tracker, on_event))
        with capture.running() as blocks:
            take.follow(blocks)

    conditions = _flagged(conditions, take.finish())
    failure = capture.save_error
    if save and not failure:
        try:
            write_conditions(save, conditions)
        except OSError as error:
            failure = error
    heard = take.listener.transcriber.transcription()
    audio = recording if failure else save or recording
    provenance = heard.provenance | {"audio_sha256": file_sha256(audio) if audio else None}
    result = judge(target, replace(heard, provenance=provenance), profile, conditions)
    take.conclude(result)
    if failure:
        raise UnsavedTakeError(failure.errno, failure.strerror, save, result)
    return result


def starting_conditions(source: Source, settings: TakeSettings) -> Conditions:
    """What the settings say and, where they leave it open, what was saved beside a replayed take."""
    return take_conditions(
        source.recording,
        mode=None if settings.mode == "recall" else settings.mode,
        transpose=settings.transpose,
        latency=settings.latency,
    )


def _on_device(conditions: Conditions, plan: TakePlan, stream: Stream) -> Conditions:
    conditions = conditions.model_copy(update={"device": stream.device, "lead_in": plan.lead_in})
    if not plan.along or conditions.latency is not None:
        return conditions
    if calibration := remembered(stream.device):
        device = stream.device | {"calibrated": calibration.measured.isoformat()}
        return conditions.model_copy(update={"latency": calibration.latency, "device": device})
    # The driver's claim can be far too short, but it is nearer the truth than no delay at all.
    return conditions.model_copy(update={"latency": round(stream.round_trip, 4), "flags": ("timing_unverified",)})


def _flagged(conditions: Conditions, flags: Iterable[str]) -> Conditions:
    return conditions.model_copy(update={"flags": tuple(dict.fromkeys([*conditions.flags, *flags]))})


class _Take:
    def __init__(
        self,
        plan: TakePlan,
        profile: Profile,
        conditions: Conditions,
        stream: Stream,
        capture: Capture,
        listener: Listener,
    ) -> None:
        self._plan, self._stream, self._capture, self.listener = plan, stream, capture, listener
        self._known = clock_is_known(conditions, conditions.flags)
        self._latency = conditions.latency or 0
        delay = conditions.lead_in + self._latency
        self._scorer = LiveScorer(plan.target, profile, along=plan.along, clock_known=self._known, delay=delay)
        self._leak = LeakWatch(plan.ticks, stream.rate) if plan.ticks else None
        self._cues: list[tuple[float, dict[str, object]]] = [
            *((time, {"phase": "count_in", "beat": k, "beats": BEATS}) for k, time in enumerate(plan.ticks[:BEATS], 1)),
            (plan.first_note, {"phase": "sing"}),
        ]
        self._deadline = plan.deadline(None, 0)
        self._warned: set[str] = set()

    def follow(self, blocks: Iterator[Samples]) -> None:
        """The path from the microphone to the verdicts."""
        if self._stream.device:
            self.listener.emit("device", **self._stream.device)
        if self._plan.sound and not self._plan.along:
            self.listener.emit("phase", phase="listen")
        if self._plan.along and not self._known:
            self._warn("timing_unverified", "The timing is unverified: `sungrecall calibrate` measures the delay.")
        for block, heard in self.listener.listen(blocks):
            self._cue()
            self._judge(heard)
            if self._stream.live:
                self._watch(block)

    def finish(self) -> list[str]:
        """Hear the last note out, and return the faults that the audio alone would not show."""
        self._judge(self.listener.flush())
        if self._leak:
            self._leak.flush()
        if self._stream.fault:
            self._warn("aborted", f"The sound device failed: {self._stream.fault}.")
        faults = {
            "aborted": self._stream.fault,
            "dropout": self._stream.dropped,
            "speaker_leak": self._leak and self._leak.found,
            "interrupted": self._capture.stopped and self._plan.settings.flag_stop,
            "time_limit": self._capture.reached_limit,
            "tracker_slow": "tracker_slow" in self._warned,
        }
        return [flag for flag, raised in faults.items() if raised]

    def conclude(self, result: Result) -> None:
        if result.diagnosis.notes or result.missed:
            self._announce(self._scorer.adopt(result.diagnosis))
        self.listener.emit("phase", phase="done")

    def _cue(self) -> None:
        while self._cues and self.listener.heard >= self._cues[0][0] + (self._latency if self._plan.ticks else 0):
            self.listener.emit("phase", **self._cues.pop(0)[1])
            self._report_progress()

    def _judge(self, heard: Heard) -> None:
        update = self._scorer.push(heard)
        for index in heard.withdrawn:
            self.listener.emit("withdrawn", index=index)
        for note in heard.notes:
            values = {name: round(float(getattr(note, name)), 4) for name in ("onset", "offset", "pitch")}
            self.listener.emit("note", index=note.index, final=note.final, **values, **self._verdict(note.index))
        if update:
            self._announce(update)
        notes = self._scorer.notes
        if notes and not notes[-1].final:
            self._deadline = math.inf
        elif update:
            self._deadline = self._plan.deadline(notes[-1].offset if notes else None, self._scorer.reached)

    def _verdict(self, index: int) -> dict[str, object]:
        verdict = self._scorer.verdicts[index]
        return {"verdict": verdict.verdict, "target": verdict.target_index, "cents": verdict.cents}

    def _announce(self, update: Update) -> None:
        for index in update.revised:
            self.listener.emit("verdict", index=index, **self._verdict(index))
        for index in update.missed:
            self.listener.emit("missed", index=index)
        self._report_progress()

    def _report_progress(self) -> None:
        scorer, fit = self._scorer, self._scorer.fit
        self.listener.emit(
            "progress",
            hits=sum(verdict.verdict == "hit" for verdict in scorer.verdicts),
            sung=len(scorer.verdicts),
            missed=len(scorer.missed),
            total=len(self._plan.target),
            start_offset=fit.start_offset,
            tempo_ratio=fit.tempo_ratio,
            shift=fit.key,
        )

    def _watch(self, block: Samples) -> None:
        listener = self.listener
        if self._leak:
            self._leak.push(block)
            if self._leak.found:
                self._warn("speaker_leak")
                self._capture.end.set()
        if listener.heard >= self._deadline:
            self._capture.end.set()
        if self._stream.dropped:
            self._warn("dropout")
        if not listener.any_signal and listener.heard > self._plan.first_note + NO_SIGNAL_AFTER:
            self._warn("no_signal", "No signal: check the microphone's permission.")
        if listener.busy > listener.heard and self._capture.seconds > listener.heard + FALLEN_BEHIND:
            self._warn("tracker_slow")

    def _warn(self, code: str, message: str | None = None) -> None:
        if code not in self._warned:
            self._warned.add(code)
            self.listener.emit("warning", code=code, message=message or explain(code))
