"""Sound in, notes out: the one engine behind files and microphones."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from realtime.hearing.features import PERIODIC, AudioFeatures, ContourFeatures
from realtime.hearing.frames import FRAME_SECONDS, HOP, Overlap
from realtime.hearing.network import LOOKAHEAD, weights_id
from realtime.hearing.regrid import regrid
from realtime.hearing.segmenter import LEAD_IN, Segmenter
from realtime.hearing.spectra import WINDOW, measure
from realtime.hearing.trackers import TrackerChoice, load_tracker
from realtime.hearing.trackers.stream import TrackerStream
from realtime.hearing.transcription import Heard, SungNote, Transcription
from realtime.hearing.voice_input import VoiceInput
from realtime.sound import Samples
from scoring.notes import Contour, midi_to_hz

DOUBTFUL_BELOW = 0.78
"""A take is flagged when its notes' mean confidence is under this."""
_HEAVY_CLIPPING = 0.02
_DEFAULT_TRACKER = TrackerChoice()
_RULES_VERSION = 1  # raise it when a change to the code, and not the weights, changes the notes
_SECONDS_AT_ONCE = 1.5  # larger arrays go back to the system when freed, and are slow to get again


def segmenter_id() -> str:
    return f"{_RULES_VERSION}-{weights_id()}"


class Transcriber:
    """Hears one take. Any block sizes give the same final notes; `live` adds provisional ones and pitches."""

    def __init__(self, rate: int, tracker: TrackerChoice = _DEFAULT_TRACKER, *, live: bool = False) -> None:
        self._choice, self._live = tracker, live
        self._intake = VoiceInput(rate)
        self._tracker = TrackerStream(load_tracker(tracker), live)
        self._windows = Overlap(WINDOW - HOP, np.zeros(LEAD_IN * HOP + WINDOW // 2, np.float32))
        self._features = AudioFeatures()
        self._segmenter = Segmenter()
        self._frames = -LEAD_IN

    def push(self, block: Samples) -> Heard:
        pitches, step = [], round(_SECONDS_AT_ONCE * self._intake.rate)
        for start in range(0, len(block), step):
            voice = self._intake.push(block[start : start + step])
            self._segmenter.push_tracked(self._tracker.push(voice))
            pitches += self._measure(voice)
        return self._report(pitches)

    def flush(self) -> Heard:
        voice = self._intake.flush()
        self._segmenter.push_tracked(self._tracker.push(voice))
        self._segmenter.push_tracked(self._tracker.flush())
        pitches = self._measure(np.pad(voice, (0, (LOOKAHEAD + 3) * HOP + WINDOW)))
        self._segmenter.close()
        return self._report(pitches)

    def transcription(self) -> Transcription:
        """The whole take, after `flush`."""
        notes, intake = self._segmenter.notes, self._intake
        flags = []
        if intake.silent:
            flags.append("no_signal")
        if intake.clipped_seconds > _HEAVY_CLIPPING * max(sum(note.offset - note.onset for note in notes), 0.5):
            flags.append("clipping")
        tracker = self._choice.name + (f"-{self._choice.crepe_size}" if self._choice.name == "crepe" else "")
        provenance = {"tracker": tracker, "sample_rate": intake.rate}
        return _transcription(notes, self._segmenter.contour(intake.seconds), intake.seconds, flags, provenance)

    def _measure(self, voice: Samples) -> list[tuple[float, float]]:
        # Frames go in pairs at the least, as the cost of a live call hardly depends on its length.
        piece = self._windows.push(voice, HOP, least=2)
        if piece is None:
            return []
        spectra = measure(piece)
        self._segmenter.push_features(self._features.push(spectra), spectra.pitch, spectra.periodicity)
        first, self._frames = self._frames, self._frames + len(spectra.pitch)
        if not self._live:
            return []
        hz = midi_to_hz(spectra.pitch) * (spectra.periodicity > PERIODIC + 0.15)
        pitches = [(round(frame * FRAME_SECONDS, 3), round(value, 2)) for frame, value in enumerate(hz.tolist(), first)]
        return [pitch for pitch in pitches if 0 <= pitch[0] < self._intake.seconds]

    def _report(self, pitches: list[tuple[float, float]]) -> Heard:
        final = self._segmenter.settle(self._intake.seconds)
        provisional, withdrawn = self._segmenter.guess() if self._live else ([], [])
        return Heard(pitches, final + provisional, withdrawn)


def transcribe_blocks(blocks: Iterable[Samples], rate: int, tracker: TrackerChoice = _DEFAULT_TRACKER) -> Transcription:
    transcriber = Transcriber(rate, tracker)
    for block in blocks:
        transcriber.push(block)
    transcriber.flush()
    return transcriber.transcription()


def transcribe_contour(contour: Contour) -> Transcription:
    """Notes from a bare pitch track, at any frame rate."""
    start, pitch, voiced = regrid(contour)
    end = len(pitch) * FRAME_SECONDS
    pitch, voiced = (np.pad(values, (LEAD_IN, LOOKAHEAD + 3)) for values in (pitch, voiced))
    segmenter, features = Segmenter(), ContourFeatures()
    segmenter.push_tracked(np.column_stack([pitch, voiced])[LEAD_IN:])
    for first in range(0, len(pitch), 1024):
        part = pitch[first : first + 1024], voiced[first : first + 1024]
        segmenter.push_features(features.push(*part), *part)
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
    matrix = np.array([(note.onset + start, note.offset + start, note.pitch) for note in notes]).reshape(-1, 3).round(4)
    confidence = np.array([note.confidence for note in notes])
    if notes and confidence.mean() < DOUBTFUL_BELOW:
        flags = [*flags, "doubtful_notes"]
    return Transcription(
        matrix, confidence, contour, duration, tuple(flags), provenance | {"segmenter": segmenter_id()}
    )
