"""Cuts a stream of frames into notes, and gives each a pitch and a confidence."""

import numpy as np

from realtime.hearing.boundaries import SHORTEST_NOTE, Boundaries, NoteSpan
from realtime.hearing.features import PERIODIC, Features
from realtime.hearing.frames import FRAME_SECONDS, FrameLog
from realtime.hearing.network import LOOKAHEAD, SPAN, Network
from realtime.hearing.note_pitch import centre_pitch, fold, right_octave, sharpen
from realtime.hearing.slides import Slides, is_passing
from realtime.hearing.transcription import SungNote
from scoring.notes import Contour, Floats, midi_to_hz

LEAD_IN = SPAN - LOOKAHEAD
"""Frames of silence to hear before the take, so that its start is like any other moment."""
_LOWEST_PITCH = 35.6  # just over 60 Hz: anything lower is the mains
_GUESS_FRAMES = 120


class Segmenter:
    """The network places the boundaries. A note is final once the tracker, which runs later, has covered it."""

    def __init__(self) -> None:
        self.notes: list[SungNote] = []
        self._network = Network()
        self._slides = Slides()
        self._boundaries = Boundaries()
        self._settled = 0
        self._unheard = SPAN
        self._quick = FrameLog(2, skip=LEAD_IN)
        self._tracked = FrameLog(2)
        self._sounding = FrameLog(1)
        self._sent: list[SungNote] = []
        self._refined: list[tuple[slice, Floats]] = []  # each final note's frames, and their (pitch, confidence) rows

    def push_features(self, features: Features, pitch: Floats, periodicity: Floats) -> None:
        self._quick.extend(np.column_stack([pitch, periodicity]))
        curves = self._network.push(features)[self._unheard :]
        slides = self._slides.push(pitch, periodicity)[self._unheard :]
        self._unheard -= len(features) - len(curves)
        self._sounding.extend(curves[:, 1:])
        for (onset, sounding), slide in zip(curves.tolist(), slides.tolist(), strict=True):
            self._boundaries.step(onset, sounding, slide)

    def push_tracked(self, rows: Floats) -> None:
        self._tracked.extend(rows)

    def close(self) -> None:
        self._boundaries.close(self._boundaries.now)

    def settle(self, heard: float) -> list[SungNote]:
        """The notes that have just become final. None ends after the `heard` seconds."""
        known = len(self.notes)
        for span in self._boundaries.spans[self._settled :]:
            if span.offset is None or _frames(span.onset, min(span.offset, heard)).stop > len(self._tracked.rows):
                break
            self._settled += 1
            if note := self._final_note(span, min(span.offset, heard)):
                self.notes.append(note)
        return self.notes[known:]

    def guess(self) -> tuple[list[SungNote], list[int]]:
        """The provisional notes that are new or have changed, and the indices of those withdrawn."""
        sent = {note.index: note for note in self._sent if note.index >= len(self.notes)}
        self._sent, changed = [], []
        for span in self._boundaries.spans[self._settled :]:
            if note := self._provisional_note(span, len(self.notes) + len(self._sent)):
                old = sent.pop(note.index, None)
                if old and abs(note.pitch - old.pitch) < 0.1 and note.offset - old.offset < 0.12:
                    note = old
                else:
                    changed.append(note)
                self._sent.append(note)
        return changed, sorted(sent, reverse=True)

    def contour(self, seconds: float) -> Contour:
        """The first `seconds` of the tracker's pitch, sharpened and in the note's octave within each final note."""
        rows = self._tracked.rows.copy()
        for frames, refined in self._refined:
            rows[frames] = refined
        pitch, confidence = rows[: int(np.ceil(seconds / FRAME_SECONDS))].T
        return Contour(np.arange(len(pitch), dtype=float) * FRAME_SECONDS, midi_to_hz(pitch) * (confidence >= 0.5))

    def _provisional_note(self, span: NoteSpan, index: int) -> SungNote | None:
        offset = self._boundaries.now if span.offset is None else span.offset
        if span.offset is not None and offset - span.onset < SHORTEST_NOTE:
            return None
        # The first estimates run ahead of the network, so a note that has only just begun has some already.
        offset = offset if span.offset else max(offset, span.onset + 0.14)
        pitch, periodicity = self._quick.rows[_frames(span.onset, offset)][-_GUESS_FRAMES:].T
        if not (periodicity > PERIODIC).any():
            return None
        centre = centre_pitch(pitch, periodicity**4 * (periodicity > PERIODIC))
        return SungNote(
            index, round(span.onset, 4), round(offset, 4), round(centre, 3), round(span.strength, 3), final=False
        )

    def _final_note(self, span: NoteSpan, offset: float) -> SungNote | None:
        frames = _frames(span.onset, offset)
        tracked, confidence = self._tracked.rows[frames].T
        quick, periodicity = self._quick.rows[frames].T
        sounding = self._sounding.rows[frames, 0]
        if offset - span.onset < SHORTEST_NOTE or is_passing(quick):
            return None
        pitch, confidence = sharpen(tracked, confidence, quick, periodicity)
        weights = np.clip(2 * confidence - 0.6, 0, 1)
        if weights.mean() < 0.2:  # the tracker is deaf to this voice, so only a clear first estimate will do
            pitch, weights = quick, np.clip(5 * periodicity - 4, 0, 1)
            if weights.mean() < 0.4:
                return None
        centre = right_octave(centre_pitch(pitch, weights * sounding + 1e-9), quick, periodicity)
        if centre < _LOWEST_PITCH:
            return None
        folded = fold(pitch, centre)
        steady = np.abs(folded - centre) < 1.3
        in_octave = np.where(np.abs(folded - centre) < 3, folded, pitch)
        self._refined.append((frames, np.column_stack([in_octave, confidence])))
        clarity = np.mean(steady * np.sqrt(weights) * sounding)
        trust = float(np.sqrt(clarity * np.clip(span.strength / 0.9, 0.2, 1)))
        return SungNote(
            len(self.notes), round(span.onset, 4), round(offset, 4), round(centre, 3), round(trust, 3), True
        )


def _frames(onset: float, offset: float) -> slice:
    return slice(int(np.ceil(onset / FRAME_SECONDS)), int(np.ceil(offset / FRAME_SECONDS)))
