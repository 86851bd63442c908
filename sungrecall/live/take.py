"""One take: samples in, events and a result out. It has no device or thread, and its clock is the sample count."""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from realtime.audio.sources import PROMPT_PIECE
from realtime.hearing.transcriber import Transcriber
from realtime.hearing.transcription import Heard, SungNote, Transcription
from realtime.live_scorer import LiveScorer, Update
from realtime.sound import Samples
from realtime.synth.stimuli import BEATS
from scoring.errors import InputError
from scoring.judging.alignment import MAX_NOTES
from scoring.profile import Profile
from sungrecall.live.ending import OtherSounds, along_deadline, recall_deadline
from sungrecall.live.events import (
    BeatCounted,
    Event,
    FlagRaised,
    NoteHeard,
    NoteMissed,
    NoteWithdrawn,
    OnEvent,
    PhaseBegan,
    ScoreUpdated,
    SoundLeftOut,
    VerdictRevised,
    ignore,
)
from sungrecall.live.listener import Listener
from sungrecall.report.viewable import ViewableResult
from sungrecall.trial.channels import channel_of_the_singer
from sungrecall.trial.declare import Target, declare
from sungrecall.trial.flags import explain
from sungrecall.trial.hear import as_block, checked_rate
from sungrecall.trial.judge import judge
from sungrecall.trial.known_sounds import removers_for
from sungrecall.trial.settings import FED
from sungrecall.trial.trial import Trial

NO_SIGNAL_AFTER = 4.0
"""Seconds of nothing but zeros before the singer is told: a Bluetooth headset takes a few to wake."""


class LiveTake:
    """A trial that is heard while it is sung.

    In a sing-along, `ticks` are the times of the count-in, and `first_note` is when the melody begins. If the singer is
    there now, the take is `attended`: it warns of a dead microphone, and ends.
    """

    def __init__(
        self,
        trial: Trial,
        rate: int,
        *,
        attended: bool = True,
        ticks: Sequence[float] = (),
        first_note: float = 0,
        piece: float = PROMPT_PIECE,
    ) -> None:
        check_length(trial)
        self.is_over = False
        """Whether there is no reason to listen any longer. More may still be fed."""
        self._trial, self._asked, self._played = trial, trial.asked, trial.notes_to_sing
        self._attended, self._silence, self._first_note = attended, trial.silence, first_note
        self._along = trial.mode == "along"
        self._events: list[Event] = []
        self._warned: set[str] = set()
        self._channels: int | None = None
        self._rate, self._frames_fed, self._removers = rate, 0, removers_for(trial, rate)
        self._began: float | None = None  # the clock time of the first sample
        self._latest_time = -math.inf
        self._result: ViewableResult | None = None

        latency, clock_known = trial.latency or 0, trial.clock_is_known
        self._listener = Listener(rate, trial, self._events.append, piece)
        self._scorer = LiveScorer(
            trial.as_played,
            trial.rules,
            along=self._along,
            clock_known=clock_known,
            delay=trial.recording_delay(0),
            asked=self._asked,
        )
        self._phases = deque(_phases(ticks, first_note, latency))
        self._deadline = self._deadline_after(None)
        self._other_sounds = OtherSounds(trial.silence)
        if self._along and not clock_known:
            self.warn("timing_unverified", "The timing is unverified: `sungrecall calibrate` measures the delay.")

    @property
    def seconds(self) -> float:
        """Of audio fed so far."""
        return self._frames_fed / self._rate

    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]:
        """The path from the microphone to the verdicts. `samples` are shaped (frames,) or (frames, channels).

        `at` is the time of the last of them by `time.perf_counter`. With it, events give the times of their audio.
        """
        self._follow(self._admitted(samples))
        self._began = None if at is None else at - self._frames_fed / self._rate
        return self.new_events()

    @staticmethod
    def feed_together(samples: Mapping["LiveTake", ArrayLike]) -> None:
        """As `feed` for each, but the frames go through the networks together. The events wait in `new_events`."""
        waiting = {take: take._listener.pieces(take._admitted(own)) for take, own in samples.items()}
        while pieces := {take: rest.pop(0) for take, rest in waiting.items() if rest}:
            heard = Transcriber.push_together({take._listener.transcriber: piece for take, piece in pieces.items()})
            for (take, piece), its_own in zip(pieces.items(), heard.values(), strict=True):
                take._listener.report(piece, its_own)
                take._react(its_own)

    def _admitted(self, samples: ArrayLike) -> Samples:
        block = self._checked(samples)
        self._frames_fed += len(block)
        for remover in self._removers:
            block = remover.push(block) if len(block) else block
        return block

    def _follow(self, block: Samples) -> None:
        for _, heard in self._listener.listen(block):
            self._react(heard)

    def _react(self, heard: Heard) -> None:
        self._announce_phases()
        self._judge(heard)
        if self._attended:
            self._watch(heard)

    def finish(self, on_event: OnEvent = ignore) -> ViewableResult:
        """Hear the last note out and judge the whole. `on_event` gets the closing events, with the final verdicts."""
        result = self._result or self.conclude()
        for event in self.new_events():
            on_event(event)
        return result

    def conclude(self, flags: Sequence[str] = (), audio_sha256: str | None = None) -> ViewableResult:
        """With what only the source of the audio can know. The closing events wait in `new_events`."""
        held_back: list[Samples] = []
        for remover in self._removers:
            held_back = list(remover.clean(held_back))
        for block in held_back:
            self._follow(block)
        self._judge(self._listener.flush())
        heard = self._listener.transcriber.transcription()
        self._check_heard(heard)
        heard = replace(heard, provenance=heard.provenance | {"audio_sha256": audio_sha256})
        result = ViewableResult.of(judge(self._trial.with_flags(flags), heard))
        if result.attempt.notes or result.missed:
            self._announce(self._scorer.adopt(result.attempt))
        self._events.append(PhaseBegan(self._listener.now, "done"))
        self._result, self.is_over = result, True
        return result

    def _check_heard(self, heard: Transcription) -> None:
        """For a source that may have more than the singer on its channels."""

    def _checked(self, samples: ArrayLike) -> Samples:
        if self._result is not None:
            raise InputError("This take has been finished. Make a new one for more audio.")
        block = as_block(samples)
        if len(block):
            self._channels = self._channels or block.shape[1]
            if block.shape[1] != self._channels:
                raise InputError(
                    f"The take began with {self._channels} channels, and these samples have {block.shape[1]}."
                )
        return block

    def warn(self, flag: str, message: str | None = None) -> None:
        """Add an event that tells of a flag, the first time only."""
        if flag not in self._warned:
            self._warned.add(flag)
            self._events.append(FlagRaised(self._listener.now, flag, message or explain(flag)))

    def new_events(self) -> list[Event]:
        """Those that have not been handed out yet."""
        events = [self._timed(event) for event in self._events]
        self._events.clear()
        return events

    def _timed(self, event: Event) -> Event:
        """The clock never runs backwards, though the time of the first sample is learnt better as more come."""
        if self._began is None:
            return event
        self._latest_time = max(self._latest_time, self._began + event.heard)
        return replace(event, monotonic=self._latest_time)

    def _announce_phases(self) -> None:
        while self._phases and self._listener.seconds >= self._phases[0].heard:
            self._events.append(
                replace(self._phases.popleft(), heard=self._listener.now, monotonic=time.perf_counter())
            )
            self._report_score()

    def _judge(self, heard: Heard) -> None:
        update = self._scorer.push(heard)
        self._events += [NoteWithdrawn(self._listener.now, index) for index in heard.withdrawn]
        self._events += map(self._note_event, heard.notes)
        self._events += [SoundLeftOut(self._listener.now, **vars(stretch)) for stretch in heard.left_out]
        if update:
            self._announce(update)
        notes = self._scorer.notes
        if notes and not notes[-1].final:
            self._deadline = math.inf  # a note is still sounding
        elif update:
            self._deadline = self._deadline_after(notes[-1].offset if notes else None)

    def _note_event(self, note: SungNote) -> NoteHeard:
        onset, offset, pitch = (round(float(value), 4) for value in (note.onset, note.offset, note.pitch))
        judged = self._scorer.verdicts[note.index]
        verdict = judged.verdict, judged.target_index, judged.cents
        return NoteHeard(self._listener.now, note.index, note.final, onset, offset, pitch, *verdict)

    def _announce(self, update: Update) -> None:
        now = self._listener.now
        for index in update.revised:
            judged = self._scorer.verdicts[index]
            self._events.append(VerdictRevised(now, index, judged.verdict, judged.target_index, judged.cents))
        self._events += [NoteMissed(now, index) for index in update.missed]
        self._report_score()

    def _report_score(self) -> None:
        scorer = self._scorer
        score = ScoreUpdated(
            self._listener.now,
            hits=scorer.hits,
            sung=len(scorer.verdicts),
            missed=len(scorer.missed),
            total=len(self._played),
            start_offset=scorer.fit.start_offset,
            tempo_ratio=scorer.fit.tempo_ratio,
            shift=scorer.fit.key,
        )
        self._events.append(score)

    def _watch(self, heard: Heard) -> None:
        seconds = self._listener.seconds
        self._other_sounds.add(heard, seconds)
        if seconds >= min(self._end_time(), self._first_note + (self._trial.time_limit or math.inf)):
            self.is_over = True
        if not self._listener.any_signal and seconds > self._first_note + NO_SIGNAL_AFTER:
            self.warn("no_signal", "No signal: check the microphone's permission.")

    def _end_time(self) -> float:
        """Talk holds a take open only while there is more to sing, and the music of a sing-along waits for nobody."""
        if self._along or self._scorer.reached >= self._asked.stop:
            return self._deadline
        return self._other_sounds.put_off(self._deadline, begun=bool(self._scorer.notes))

    def _deadline_after(self, last_sung: float | None) -> float:
        if self._along:
            return along_deadline(self._played, self._silence, last_sung, self._trial.lead_in)
        return recall_deadline(self._played, self._silence, last_sung, self._scorer.reached - self._asked.start)


class Take(LiveTake):
    """One recall, heard while it is sung: `feed` it each block of samples as it comes, and `finish` it once.

    Any block sizes give the result that `sungrecall.score` gives the whole recording, with the same `settings`.
    `rate` is in Hz. After `silence` seconds without singing, the take `is_over`.

    >>> import sungrecall
    >>> take = sungrecall.Take("C4 E4 G4", rate=16_000, any_sound=True)
    >>> events = take.feed(sungrecall.synthesise("r C4 E4 A4", rate=16_000))
    >>> [event.verdict for event in events if event.kind == "note" and event.final]
    ['hit', 'hit']
    >>> take.finish().notes[2]["verdict"]
    'wrong_pitch'
    """

    def __init__(self, target: Target, rate: int, profile: str | Path | Profile | None = None, **settings: Any) -> None:
        super().__init__(declare(target, {"profile": profile, **settings}, FED), checked_rate(rate))
        self._each_channel: dict[int, Transcriber] = {}

    def _follow(self, block: Samples) -> None:
        if block.shape[1] > 1 and not self._trial.channel:
            for channel, samples in enumerate(block.T, 1):
                if channel not in self._each_channel:
                    self._each_channel[channel] = Transcriber(self._rate, any_sound=self._trial.any_sound)
                self._each_channel[channel].push(samples)
        super()._follow(block)

    def _check_heard(self, heard: Transcription) -> None:
        """The verdicts followed the loudest channel, and can't be given again for another."""
        for transcriber in self._each_channel.values():
            transcriber.flush()
        each = {channel: transcriber.transcription() for channel, transcriber in self._each_channel.items()}
        if channel := channel_of_the_singer(each, heard, "The audio"):
            raise InputError(f"The singer is on channel {channel}, and another is louder. Give channel={channel}.")


def check_length(trial: Trial) -> None:
    if len(trial.asked) > MAX_NOTES:
        raise InputError(f"A target needs 1 to {MAX_NOTES:,} notes, and this one has {len(trial.asked):,}.")


def _phases(ticks: Sequence[float], first_note: float, latency: float) -> list[PhaseBegan]:
    """Each with the time at which it is due. What the speaker plays reaches the singer, and the recording, late."""
    if not ticks:
        return [PhaseBegan(first_note, "sing")]
    beats = [BeatCounted(tick + latency, "count_in", beat, BEATS) for beat, tick in enumerate(ticks[:BEATS], 1)]
    return [*beats, PhaseBegan(first_note + latency, "sing")]
