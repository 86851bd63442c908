"""Sound in, notes out: the one engine behind files and microphones.

    audio ─ VoiceInput ─ analyse ─ track_pitch ─ audio_features ─┬─ Segmenter ─ SingingFilter ─ sung notes
                                                                 └─ SingingDetector ─┘

The segmenter cuts any pitched sound into notes, and the filter keeps those that the detector takes for singing.
docs/reference/transcription.md has the method and its accuracy.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from realtime.hearing.batch import Batch, Memory
from realtime.hearing.boundaries import DESIGN
from realtime.hearing.contour import mended
from realtime.hearing.features import VOICED, audio_features, contour_features
from realtime.hearing.frames import FRAME_SECONDS, HOP, Overlap, Table, frame_times
from realtime.hearing.pitch import track_pitch
from realtime.hearing.regrid import regrid
from realtime.hearing.segmenter import Segmenter, draw_curves
from realtime.hearing.singing import SOUNDS, SingingDetector
from realtime.hearing.singing_filter import SingingFilter
from realtime.hearing.spectra import WINDOW, analyse, frames_in
from realtime.hearing.trackers import DEFAULT_TRACKER, TrackerChoice, load_tracker
from realtime.hearing.trackers.stream import TrackerStream
from realtime.hearing.transcription import Heard, LeftOut, SungNote, Transcription
from realtime.hearing.voice_input import VoiceInput
from realtime.hearing.weights import weights_id
from realtime.sound import Samples
from scoring.notes import Contour, Floats, Notes, midi_to_hz

DOUBTFUL_BELOW = 0.78
"""A take is flagged when its notes' mean confidence is under this. `benchmarks/transcription.py` counts how often
that is, and measures how well confidence tells right onsets from wrong ones."""

# These limits are our own choices.
_HEAVY_CLIPPING = 0.02  # a take is flagged when it was clipped for more than this share of the time with a pitch
_LEAST_PITCHED_SECONDS = 0.5  # that time counts as at least this, so that one click doesn't flag an empty take
_CLOSING_FRAMES = DESIGN.lookahead + 3  # silence after a take, so that the network reaches its end with some to spare
_OPENING_FRAMES = 8  # silence before a pitch track, which starts on its first voiced frame
# The cost of a live call hardly depends on its length. Four frames would save little more, and delay verdicts by 37 ms.
_LEAST_FRAMES_AT_ONCE = 2
_LONGEST_WAIT = 0.052  # seconds; a frame that the resampler has held back this long goes alone
_CONTOUR_FRAMES_AT_ONCE = 1024  # bounds the memory that a long pitch track takes
_LEFT_OUT_MARGIN = 0.1  # seconds around a stretch in which the pitch track still belongs to it

_RULES_VERSION = 5  # raise it when a change to the code, and not the weights, changes the notes
_SECONDS_AT_ONCE = 1.5  # larger arrays go back to the system when freed, and are slow to get again


def segmenter_id() -> str:
    """The version of the engine's rules and a hash of its weights, for a result's provenance."""
    return f"{_RULES_VERSION}-{weights_id()}"


class Transcriber:
    """Transcribes one take: `push` each block, `flush` at the end, and then ask for the `transcription`.

    `rate` is the audio's sample rate in Hz. Any block sizes give the same final notes. With `live`, each block also
    reports provisional notes and first estimates of pitch. With `any_sound`, every pitched sound is kept, sung or not.
    """

    def __init__(
        self, rate: int, tracker: TrackerChoice = DEFAULT_TRACKER, *, live: bool = False, any_sound: bool = False
    ) -> None:
        self._choice, self._live = tracker, live
        self._input = VoiceInput(rate)
        self._windows = Overlap(WINDOW - HOP, np.zeros(WINDOW // 2, np.float32))
        self._memory: Memory = {}
        other = load_tracker(tracker)
        self._other_tracker = other and TrackerStream(other, live)
        self._segmenter = Segmenter(other_tracker=other is not None)
        self._detector = None if any_sound else SingingDetector()
        self._filter = SingingFilter(self._detector, self._segmenter.power_db)
        self._frames = self._frames_reported = 0
        self._pitches: list[tuple[float, float]] = []  # first estimates that have yet to be reported

    def push(self, block: Samples) -> Heard:
        """Hear the next block, shaped (samples,) or (samples, channels), and return what it added."""
        return self.push_together({self: block})[self]

    @classmethod
    def push_together(cls, blocks: Mapping["Transcriber", Samples]) -> dict["Transcriber", Heard]:
        """As `push` for each, at a fraction of the cost."""
        waiting = dict(blocks)
        while waiting := {each: block for each, block in waiting.items() if len(block)}:
            voices = {}
            for each, block in waiting.items():
                step = round(_SECONDS_AT_ONCE * each._input.rate)
                voices[each], waiting[each] = each._input.push(block[:step]), block[step:]
            cls._hear(voices)
        return {
            each: each._report(each._segmenter.quiet_until) if each._frames > each._frames_reported else Heard()
            for each in blocks
        }

    def flush(self) -> Heard:
        """End the take, and return what the stages were still holding back. Every note is final afterwards."""
        self._hear({self: np.pad(self._input.flush(), (0, _CLOSING_FRAMES * HOP + WINDOW))})
        if self._other_tracker:
            self._segmenter.push_tracked(self._other_tracker.flush())
        self._segmenter.close()
        if self._detector:
            self._detector.close()
        return self._report(np.inf)

    def transcription(self) -> Transcription:
        """The whole take, after `flush`."""
        seconds = self._input.seconds
        time = frame_times(math.ceil(seconds / FRAME_SECONDS))
        contour, skipped = self._contour(time), self._input.skipped
        silence = frame_times(round(skipped / FRAME_SECONDS))
        contour = Contour(np.append(silence, time + round(skipped, 3)), np.append(0 * silence, contour.hz))
        heard = _gathered(self._on_takes_clock(self._filter.notes), contour, skipped + seconds)
        tracker = self._choice.name + (f"-{self._choice.crepe_size}" if self._choice.name == "crepe" else "")
        made = {"tracker": tracker, "sample_rate": self._input.rate} | ({} if self._detector else {"any_sound": True})
        return replace(
            heard,
            flags=(*self._audio_flags(), *self._filter.flags(seconds), *heard.flags),
            provenance=made | heard.provenance,
            left_out=tuple(self._stretches_on_takes_clock(self._filter.left_out)),
        )

    def pitched_sounds(self) -> tuple[Notes, Floats]:
        """After `flush`: every note, sung or not, and its chance of being each of `singing.SOUNDS`."""
        assert self._detector
        pitched = self._filter.pitched
        notes = [(note.onset, note.offset, note.pitch) for note in self._on_takes_clock(pitched)]
        chances = [self._detector.chances(note.onset, note.offset) for note in pitched]
        return np.array(notes).reshape(-1, 3), np.array(chances).reshape(-1, len(SOUNDS))

    @staticmethod
    def _hear(voices: Mapping["Transcriber", Samples]) -> None:
        """Take each one's 16 kHz audio through every stage."""
        pieces = {each: piece for each, voice in voices.items() if (piece := each._whole_frames(voice)) is not None}
        if not pieces:
            return
        batch = Batch([each._memory for each in pieces], [frames_in(piece) for piece in pieces.values()])
        spectra = analyse(batch, list(pieces.values()))
        pitches = track_pitch(batch, spectra)
        features = audio_features(batch, spectra, pitches)
        curves = draw_curves(batch, features, pitches.pitch, pitches.confidence)
        SingingDetector.push_together([each._detector for each in pieces], batch.split(features))
        hz = midi_to_hz(pitches.pitch) * (pitches.confidence >= VOICED)
        for each, *own in zip(pieces, batch.split(spectra.power_db), batch.split(curves), batch.split(hz), strict=True):
            each._take_in(*own)

    def _whole_frames(self, voice: Samples) -> Samples | None:
        if self._other_tracker:
            self._segmenter.push_tracked(self._other_tracker.push(voice))
        behind = self._input.seconds - self._frames * FRAME_SECONDS
        return self._windows.push(voice, HOP, least=_LEAST_FRAMES_AT_ONCE if behind < _LONGEST_WAIT else 1)

    def _take_in(self, power_db: Table, curves: Table, hz: Table) -> None:
        self._segmenter.power_db.extend(power_db[:, None])
        self._segmenter.push(curves)
        if self._live:
            seconds, skipped = self._input.seconds, self._input.skipped
            timed = [(round(frame * FRAME_SECONDS, 3), value) for frame, value in enumerate(hz.tolist(), self._frames)]
            self._pitches += [(round(time + skipped, 3), round(value, 2)) for time, value in timed if time < seconds]
        self._frames += len(hz)

    def _report(self, quiet_until: float) -> Heard:
        pitches, self._pitches, self._frames_reported = self._pitches, [], self._frames
        final, left_out = self._filter.settle(self._segmenter.ended(self._input.seconds), quiet_until)
        provisional, withdrawn = self._filter.guess(self._segmenter.unfinished()) if self._live else ([], [])
        notes = self._on_takes_clock(final + provisional)
        return Heard(pitches, notes, withdrawn, self._stretches_on_takes_clock(left_out))

    def _on_takes_clock(self, notes: list[SungNote]) -> list[SungNote]:
        return [replace(note, onset=self._later(note.onset), offset=self._later(note.offset)) for note in notes]

    def _stretches_on_takes_clock(self, stretches: list[LeftOut]) -> list[LeftOut]:
        return [replace(each, start=self._later(each.start), end=self._later(each.end)) for each in stretches]

    def _later(self, seconds: float) -> float:
        return round(seconds + round(self._input.skipped, 4), 4)

    def _contour(self, time: Floats) -> Contour:
        """Another tracker's track is given as it is. Ours is mended, and the network says which frames are voiced."""
        pitch, voicing = self._segmenter.tracked.rows[: len(time)].T
        if not self._other_tracker and len(time):
            pitch, voicing = mended(pitch, voicing), self._segmenter.curves.rows[: len(time), 2]
        voiced = voicing >= VOICED
        onsets = [note.onset for note in self._filter.notes]
        for stretch in self._filter.left_out:
            following = np.searchsorted(onsets, stretch.end)
            after = self._filter.notes[following - 1].offset if following else 0
            before = onsets[following] if following < len(onsets) else np.inf
            edges = max(stretch.start - _LEFT_OUT_MARGIN, after), min(stretch.end + _LEFT_OUT_MARGIN, before)
            voiced[slice(*np.searchsorted(time, edges))] = False
        return Contour(time, midi_to_hz(pitch) * voiced)

    def _audio_flags(self) -> list[str]:
        pitched_seconds = sum(note.offset - note.onset for note in self._filter.notes)
        pitched_seconds += sum(stretch.end - stretch.start for stretch in self._filter.left_out)
        raised = {
            "no_signal": self._input.silent,
            "clipping": self._input.clipped_seconds > _HEAVY_CLIPPING * max(pitched_seconds, _LEAST_PITCHED_SECONDS),
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def transcribe_blocks(
    blocks: Iterable[Samples], rate: int, tracker: TrackerChoice = DEFAULT_TRACKER, *, any_sound: bool = False
) -> Transcription:
    """Notes from a whole recording, given as consecutive blocks at `rate` Hz."""
    transcriber = Transcriber(rate, tracker, any_sound=any_sound)
    for block in blocks:
        transcriber.push(block)
    transcriber.flush()
    return transcriber.transcription()


def transcribe_contour(contour: Contour) -> Transcription:
    """Notes from a pitch track with no audio, at any frame rate. All of it is taken for singing.

    Whether a frame is voiced, 0 or 1, stands in for the tracker's confidence.
    """
    start, *track = regrid(contour)
    pitch, voiced = (np.pad(values, (_OPENING_FRAMES, _CLOSING_FRAMES)).astype(np.float32) for values in track)
    segmenter, memory = Segmenter(), Memory()
    for first in range(0, len(pitch), _CONTOUR_FRAMES_AT_ONCE):
        part = slice(first, first + _CONTOUR_FRAMES_AT_ONCE)
        batch, frames = Batch([memory], [len(pitch[part])]), (pitch[part], voiced[part])
        segmenter.push(draw_curves(batch, contour_features(batch, *frames), *frames))
    segmenter.close()

    seconds = (len(pitch) - _CLOSING_FRAMES) * FRAME_SECONDS
    shift = start - _OPENING_FRAMES * FRAME_SECONDS
    notes = [
        replace(note, onset=max(note.onset + shift, start), offset=note.offset + shift)
        for note in segmenter.ended(seconds)
    ]
    heard = _gathered(notes, contour, float(contour.time[-1]) if len(contour.time) else 0.0)
    return replace(heard, provenance={"tracker": None} | heard.provenance)


def _gathered(notes: list[SungNote], contour: Contour, duration: float) -> Transcription:
    """The final notes as a transcription, flagged if they are doubtful."""
    matrix = np.array([(note.onset, note.offset, note.pitch) for note in notes]).reshape(-1, 3).round(4)
    confidence = np.array([note.confidence for note in notes])
    flags = ("doubtful_notes",) if notes and confidence.mean() < DOUBTFUL_BELOW else ()
    return Transcription(matrix, confidence, contour, duration, flags, {"segmenter": segmenter_id()})
