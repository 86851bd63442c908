"""One take: samples in, events and a result out. It has no device, thread, file or clock but the sample count."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from realtime.audio.leak import LeakWatch
from realtime.hearing.trackers import DEFAULT_TRACKER, TrackerChoice
from realtime.hearing.transcription import Heard, SungNote
from realtime.live_scorer import LiveScorer, Update
from realtime.sound import Samples
from realtime.synth.stimuli import BEATS
from scoring.notes import Notes
from scoring.profile import Profile
from sungrecall.conditions import PLAIN_TAKE, Conditions, as_played, notes_asked_for, with_flags
from sungrecall.flags import explain
from sungrecall.judge import clock_is_known, judge
from sungrecall.live.ending import DEFAULT_SILENCE, OtherSounds, along_deadline, recall_deadline
from sungrecall.live.events import (
    BeatCounted,
    Event,
    FlagRaised,
    NoteHeard,
    NoteMissed,
    NoteWithdrawn,
    PhaseBegan,
    ScoreUpdated,
    SoundLeftOut,
    VerdictRevised,
)
from sungrecall.live.listener import Listener
from sungrecall.result import Result

NO_SIGNAL_AFTER = 4.0
"""Seconds of nothing but zeros before the singer is told: a Bluetooth headset takes a few to wake."""


class Take:
    """Call `feed` with each block as it comes, and `finish` once. Any block sizes give the same result.

    `target` is as written, and `conditions` says how it was played. In a sing-along, `ticks` are the times of the
    count-in and of the faint ticks after it, and `first_note` is when the melody begins. If the singer is there now,
    the take is `attended`: it warns of a dead microphone or a leaking speaker, and says when it `is_over`.
    """

    def __init__(
        self,
        target: Notes,
        rate: int,
        profile: Profile,
        conditions: Conditions = PLAIN_TAKE,
        *,
        tracker: TrackerChoice = DEFAULT_TRACKER,
        attended: bool = True,
        silence: float = DEFAULT_SILENCE,
        ticks: Sequence[float] = (),
        first_note: float = 0,
    ) -> None:
        self.conditions = conditions
        self.is_over = False
        """Whether there is no reason to listen any longer. More may still be fed."""
        self._target, self._profile = target, profile
        played, self._asked = as_played(target, conditions), notes_asked_for(target, conditions)
        self._played = played[self._asked.start : self._asked.stop]
        self._attended, self._silence, self._first_note = attended, silence, first_note
        self._along = conditions.mode == "along"
        self._events: list[Event] = []
        self._warned: set[str] = set()

        latency, clock_known = conditions.latency or 0, clock_is_known(conditions, conditions.flags)
        self._listener = Listener(rate, tracker, self._events.append, any_sound=conditions.any_sound)
        self._scorer = LiveScorer(
            played,
            profile,
            along=self._along,
            clock_known=clock_known,
            delay=conditions.lead_in + latency,
            asked=self._asked,
            clues_since=self._listener.transcriber.clues_since,
        )
        self._leak = LeakWatch(ticks, rate) if ticks else None
        self._cues = deque(_cues(ticks, first_note, latency))
        self._deadline = self._deadline_after(None)
        self._other_sounds = OtherSounds(silence)
        if self._along and not clock_known:
            self.warn("timing_unverified", "The timing is unverified: `sungrecall calibrate` measures the delay.")

    @property
    def seconds(self) -> float:
        """Of audio fed so far."""
        return self._listener.seconds

    def feed(self, block: Samples) -> list[Event]:
        """The path from the microphone to the verdicts. `block` is shaped (frames,) or (frames, channels)."""
        for piece, heard in self._listener.listen(block if block.ndim == 2 else block[:, None]):
            self._give_cues()
            self._judge(heard)
            if self._attended:
                self._watch(piece, heard)
        return self.new_events()

    def finish(self, flags: Iterable[str] = ()) -> Result:
        """Hear the last note out and judge the whole. `flags` are what only the source of the audio can know.

        Its closing events, in which the whole take's verdicts overrule the early ones, are left in `new_events`.
        """
        self._judge(self._listener.flush())
        if self._leak:
            self._leak.flush()
        leaked = ["speaker_leak"] if self._leak and self._leak.found else []
        self.conditions = with_flags(self.conditions, [*flags, *leaked])

        heard = self._listener.transcriber.transcription()
        heard = replace(heard, provenance=heard.provenance | {"audio_sha256": None})
        result = judge(self._target, heard, self._profile, self.conditions)
        if result.attempt.notes or result.missed:
            self._announce(self._scorer.adopt(result.attempt))
        self._events.append(PhaseBegan(self._listener.now, "done"))
        return result

    def warn(self, flag: str, message: str | None = None) -> None:
        """Add an event that tells of a flag, the first time only."""
        if flag not in self._warned:
            self._warned.add(flag)
            self._events.append(FlagRaised(self._listener.now, flag, message or explain(flag)))

    def new_events(self) -> list[Event]:
        """Those that have not been handed out yet."""
        events = self._events.copy()
        self._events.clear()
        return events

    def _give_cues(self) -> None:
        while self._cues and self.seconds >= self._cues[0].heard:
            self._events.append(replace(self._cues.popleft(), heard=self._listener.now))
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

    def _watch(self, piece: Samples, heard: Heard) -> None:
        if self._leak:
            self._leak.push(piece)
            if self._leak.found:
                self.warn("speaker_leak")
                self.is_over = True
        self._other_sounds.add(heard, self.seconds)
        if self.seconds >= self._end_time():
            self.is_over = True
        if not self._listener.any_signal and self.seconds > self._first_note + NO_SIGNAL_AFTER:
            self.warn("no_signal", "No signal: check the microphone's permission.")

    def _end_time(self) -> float:
        """Talk holds a take open only while there is more to sing, and the music of a sing-along waits for nobody."""
        if self._along or self._scorer.reached >= self._asked.stop:
            return self._deadline
        return self._other_sounds.put_off(self._deadline, begun=bool(self._scorer.notes))

    def _deadline_after(self, last_sung: float | None) -> float:
        if self._along:
            return along_deadline(self._played, self._silence, last_sung, self.conditions.lead_in)
        return recall_deadline(self._played, self._silence, last_sung, self._scorer.reached - self._asked.start)


def _cues(ticks: Sequence[float], first_note: float, latency: float) -> list[PhaseBegan]:
    """Each with the time at which it is due. What the speaker plays reaches the singer, and the recording, late."""
    if not ticks:
        return [PhaseBegan(first_note, "sing")]
    beats = [BeatCounted(time + latency, "count_in", beat, BEATS) for beat, time in enumerate(ticks[:BEATS], 1)]
    return [*beats, PhaseBegan(first_note + latency, "sing")]
