"""Sound in, notes out: the one engine behind files and microphones.

    audio ─ VoiceInput ─┬─ TrackerStream ─────────────┬─ Segmenter ─ notes
                        └─ spectra ─ AudioFeatures ───┘

The upper path gives the notes their pitch, and the lower one their onsets and offsets. docs/transcription.md has the
method and its accuracy.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from realtime.hearing.features import PERIODIC, AudioFeatures, ContourFeatures
from realtime.hearing.frames import FRAME_SECONDS, HOP, Overlap
from realtime.hearing.network import LOOKAHEAD, weights_id
from realtime.hearing.regrid import regrid
from realtime.hearing.segmenter import LEAD_IN, Segmenter
from realtime.hearing.spectra import WINDOW, measure
from realtime.hearing.trackers import DEFAULT_TRACKER, TrackerChoice, load_tracker
from realtime.hearing.trackers.stream import TrackerStream
from realtime.hearing.transcription import Heard, SungNote, Transcription
from realtime.hearing.voice_input import VoiceInput
from realtime.sound import Samples
from scoring.notes import Contour, midi_to_hz

DOUBTFUL_BELOW = 0.78
"""A take is flagged when its notes' mean confidence is under this. docs/transcription.md counts how often that is."""

# These limits are our own choices.
_HEAVY_CLIPPING = 0.02  # a take is flagged when it was clipped for more than this share of the time sung
_LEAST_SUNG_SECONDS = 0.5  # the time sung counts as at least this, so that one click doesn't flag an empty take
_CLEARLY_PERIODIC = PERIODIC + 0.15  # a first estimate of pitch is displayed only above this periodicity
_CLOSING_FRAMES = LOOKAHEAD + 3  # silence after a take, so that the network reaches its end with a little to spare
_LEAST_FRAMES_AT_ONCE = 2  # the cost of a live call hardly depends on its length, so frames go in pairs at the least
_CONTOUR_FRAMES_AT_ONCE = 1024  # bounds the memory that a long pitch track takes

_RULES_VERSION = 1  # raise it when a change to the code, and not the weights, changes the notes
_SECONDS_AT_ONCE = 1.5  # larger arrays go back to the system when freed, and are slow to get again


def segmenter_id() -> str:
    """The version of the segmenter's rules and a hash of its weights, for a result's provenance."""
    return f"{_RULES_VERSION}-{weights_id()}"


class Transcriber:
    """Transcribes one take: `push` each block, `flush` at the end, and then ask for the `transcription`.

    `rate` is the audio's sample rate in Hz. Any block sizes give the same final notes. With `live`, each block also
    reports provisional notes and first estimates of pitch. With `any_sound`, every pitched sound is kept, sung or not.
    """

    def __init__(
        self, rate: int, tracker: TrackerChoice = DEFAULT_TRACKER, *, live: bool = False, any_sound: bool = False
    ) -> None:
        self._choice, self._live, self._any_sound = tracker, live, any_sound
        self._input = VoiceInput(rate)
        self._tracker = TrackerStream(load_tracker(tracker), live)
        self._windows = Overlap(WINDOW - HOP, np.zeros(LEAD_IN * HOP + WINDOW // 2, np.float32))
        self._features = AudioFeatures()
        self._segmenter = Segmenter()
        self._next_frame = -LEAD_IN  # the next frame to be measured; those before 0 are the silent lead-in

    def push(self, block: Samples) -> Heard:
        """Hear the next block, shaped (samples,) or (samples, channels), and return what it added."""
        pitches, step = [], round(_SECONDS_AT_ONCE * self._input.rate)
        for start in range(0, len(block), step):
            voice = self._input.push(block[start : start + step])
            self._segmenter.push_tracked(self._tracker.push(voice))
            pitches += self._measure(voice)
        return self._report(pitches)

    def flush(self) -> Heard:
        """End the take, and return what the stages were still holding back. Every note is final afterwards."""
        voice = self._input.flush()
        self._segmenter.push_tracked(self._tracker.push(voice))
        self._segmenter.push_tracked(self._tracker.flush())
        pitches = self._measure(np.pad(voice, (0, _CLOSING_FRAMES * HOP + WINDOW)))
        self._segmenter.close()
        return self._report(pitches)

    def transcription(self) -> Transcription:
        """The whole take, after `flush`."""
        seconds = self._input.seconds
        tracker = self._choice.name + (f"-{self._choice.crepe_size}" if self._choice.name == "crepe" else "")
        provenance = {"tracker": tracker, "sample_rate": self._input.rate}
        contour = self._segmenter.contour(seconds)
        return _transcription(self._segmenter.notes, contour, seconds, self._audio_flags(), provenance)

    def _audio_flags(self) -> list[str]:
        flags = []
        if self._input.silent:
            flags.append("no_signal")
        sung_seconds = sum(note.offset - note.onset for note in self._segmenter.notes)
        if self._input.clipped_seconds > _HEAVY_CLIPPING * max(sung_seconds, _LEAST_SUNG_SECONDS):
            flags.append("clipping")
        return flags

    def _measure(self, voice: Samples) -> list[tuple[float, float]]:
        """Give the segmenter the features of each whole frame. If live, return first estimates as (seconds, Hz)."""
        piece = self._windows.push(voice, HOP, least=_LEAST_FRAMES_AT_ONCE)
        if piece is None:
            return []
        spectra = measure(piece)
        self._segmenter.push_features(self._features.push(spectra), spectra.pitch, spectra.periodicity)
        first, self._next_frame = self._next_frame, self._next_frame + len(spectra.pitch)
        if not self._live:
            return []
        hz = midi_to_hz(spectra.pitch) * (spectra.periodicity > _CLEARLY_PERIODIC)
        pitches = [(round(frame * FRAME_SECONDS, 3), round(value, 2)) for frame, value in enumerate(hz.tolist(), first)]
        return [(time, value) for time, value in pitches if 0 <= time < self._input.seconds]

    def _report(self, pitches: list[tuple[float, float]]) -> Heard:
        final = self._segmenter.settle(self._input.seconds)
        provisional, withdrawn = self._segmenter.guess() if self._live else ([], [])
        return Heard(pitches, final + provisional, withdrawn)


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
    """Notes from a pitch track with no audio, at any frame rate.

    The track stands in for both the tracker and the first estimates. Whether a frame is voiced, 0 or 1, stands in for
    both the tracker's confidence and the periodicity.
    """
    start, pitch, voiced = regrid(contour)
    end = len(pitch) * FRAME_SECONDS
    pitch, voiced = (np.pad(values, (LEAD_IN, _CLOSING_FRAMES)) for values in (pitch, voiced))
    segmenter, features = Segmenter(), ContourFeatures()
    segmenter.push_tracked(np.column_stack([pitch, voiced])[LEAD_IN:])
    for first in range(0, len(pitch), _CONTOUR_FRAMES_AT_ONCE):
        part = slice(first, first + _CONTOUR_FRAMES_AT_ONCE)
        segmenter.push_features(features.push(pitch[part], voiced[part]), pitch[part], voiced[part])
    segmenter.close()
    duration = float(contour.time[-1]) if len(contour.time) else 0.0
    return _transcription(segmenter.settle(end), contour, duration, [], {"tracker": None}, start)


def _transcription(
    notes: list[SungNote],
    contour: Contour,
    duration: float,
    flags: list[str],
    provenance: dict[str, Any],
    start: float = 0,
) -> Transcription:
    """Gather the final notes, moved `start` seconds later, and flag them if they are doubtful."""
    matrix = np.array([(note.onset + start, note.offset + start, note.pitch) for note in notes]).reshape(-1, 3).round(4)
    confidence = np.array([note.confidence for note in notes])
    if notes and confidence.mean() < DOUBTFUL_BELOW:
        flags = [*flags, "doubtful_notes"]
    return Transcription(
        matrix, confidence, contour, duration, tuple(flags), provenance | {"segmenter": segmenter_id()}
    )
