"""Cuts a stream of frames into notes, and gives each a pitch and a confidence. `singing_filter.py` numbers them."""

from dataclasses import replace

import numpy as np

from realtime.hearing.batch import Batch
from realtime.hearing.boundaries import DESIGN, SHORTEST_NOTE, Boundaries, NoteSpan
from realtime.hearing.chops import LONGEST_HOLE, Chops
from realtime.hearing.features import VOICED
from realtime.hearing.frames import FRAME_SECONDS, FrameLog, Table
from realtime.hearing.network import run_network
from realtime.hearing.note_pitch import centre_pitch, fold
from realtime.hearing.transcription import SungNote
from realtime.hearing.weights import sigmoid
from scoring.notes import Floats

# These are our own choices.
_LOWEST_PITCH = 32.0  # 52 Hz, a semitone under A1
_MAINS_PITCH, _MAINS_REACH = 34.51, 0.1
_LEAST_PITCHED = 0.25  # a span over which the tracker's mean confidence is lower is no note
_LEAST_CUT_OFF = 0.12  # seconds; of a note that the recording cuts off sooner, only the scoop was heard
_STEADY = 1.3  # semitones from the note's pitch
_FULL_ONSET = 0.9  # a stronger onset adds nothing to a note's confidence
_FADED_IN_TRUST = 0.2
_EARLY_THRESHOLD = 0.3  # lower than the final one, as a guess that comes late is worse than one that is withdrawn
_GUESS_SECONDS = 2
_UNNUMBERED = -1


def draw_curves(batch: Batch, features: Table, pitch: Table, confidence: Table) -> Table:
    """What `Segmenter.push` takes. Its columns are the pitch, the confidence, two early chances and three final."""
    early, final = run_network(DESIGN, batch, features)
    return np.column_stack([pitch, confidence, sigmoid(early[:, :2]), sigmoid(final[:, :3])])


class Segmenter:
    """The network places the boundaries, and a tracker gives the pitch between them.

    That is our own tracker, unless `other_tracker` is set. Then a note waits until `push_tracked` has covered it.
    """

    def __init__(self, other_tracker: bool = False) -> None:
        self._boundaries = Boundaries()
        self._settled = 0
        self._is_closed = False
        self.power_db = FrameLog(1)
        """Each frame's level. A pitch track has none."""
        self._chops = Chops(self.power_db)
        self._own = FrameLog(2)
        self.tracked = FrameLog(2) if other_tracker else self._own
        """Each frame's MIDI pitch and the tracker's confidence."""
        self.curves = FrameLog(3, skip=DESIGN.lookahead)
        """Each frame's chances of an onset, of a sounding note and of being voiced."""
        self._early_curves: list[list[float]] = []  # of the frames that have no final answer yet

    @property
    def quiet_until(self) -> float:
        """No note that has yet to end starts before this time."""
        unsettled = self._boundaries.spans[self._settled :]
        return unsettled[0].onset if unsettled else self._boundaries.earliest_onset

    def push(self, frames: Table) -> None:
        tracked, early, final = frames[:, :2], frames[:, 2:4], frames[:, 4:]
        self._own.extend(tracked)
        self.curves.extend(final)
        for onset, sounding in self.curves.rows[self._boundaries.frames :, :2].tolist():
            self._boundaries.step(onset, sounding)
        ahead = max(len(self._own.rows) - DESIGN.early_lookahead - self._boundaries.frames, 0)
        self._early_curves = (self._early_curves + early[-ahead:].tolist())[-ahead:] if ahead else []

    def push_tracked(self, rows: Floats) -> None:
        self.tracked.extend(rows)

    def close(self) -> None:
        self._boundaries.close(self._boundaries.now)
        self._early_curves, self._is_closed = [], True

    def ended(self, heard: float) -> list[SungNote]:
        """The notes that have ended since the last call. None ends after the `heard` seconds."""
        notes = []
        while self._settled < len(self._boundaries.spans) and self._is_whole():
            span = self._boundaries.spans[self._settled]
            if span.offset is None or _frames(span.onset, min(span.offset, heard)).stop > len(self.tracked.rows):
                break
            self._settled += 1
            if span.offset < heard - FRAME_SECONDS or heard - span.onset >= _LEAST_CUT_OFF:
                notes.append(self._final_note(span, min(span.offset, heard)))
        return [note for note in notes if note]

    def _is_whole(self) -> bool:
        """Join the next note to any pieces that a noise gate cut from it. False if more must be heard first."""
        spans, index = self._boundaries.spans, self._settled
        while (offset := spans[index].offset) is not None and self._chops.hole_after(offset, spans[0].onset):
            following = spans[index + 1].onset if index + 1 < len(spans) else np.inf
            if self._boundaries.earliest_onset < min(following, offset + LONGEST_HOLE) and not self._is_closed:
                return False
            if following == np.inf or not self._chops.goes_on(offset, following, spans[0].onset, self._own.rows[:, 0]):
                break
            spans[index] = replace(spans[index], offset=spans.pop(index + 1).offset)
        return True

    def unfinished(self) -> list[SungNote]:
        """Guesses at the notes after those, which go on from the final curves with the early ones."""
        guesses = self._boundaries.branch(self._settled, _EARLY_THRESHOLD)
        for onset, sounding in self._early_curves:
            guesses.step(onset, sounding)
        return [note for span in guesses.spans if (note := self._guessed_note(span))]

    def _guessed_note(self, span: NoteSpan) -> SungNote | None:
        # The tracker runs ahead of the network, so a note that has only just begun has a pitch already.
        offset = (len(self._own.rows) - 1) * FRAME_SECONDS if span.offset is None else span.offset
        recent = max(span.onset, offset - _GUESS_SECONDS)
        frames = _frames(recent, offset)
        pitch, confidence = self._own.rows[frames].T
        if offset - span.onset < SHORTEST_NOTE or confidence.max() < VOICED:
            return None
        centre = centre_pitch(pitch, _weights(confidence), _since(recent, frames)[: len(pitch)], offset - recent)
        return _note(span.onset, offset, centre, span.strength, final=False)

    def _final_note(self, span: NoteSpan, offset: float) -> SungNote | None:
        frames = _frames(span.onset, offset)
        pitch, confidence = self.tracked.rows[frames].T
        if offset - span.onset < SHORTEST_NOTE or confidence.mean() < _LEAST_PITCHED:
            return None
        sounding = self.curves.rows[frames, 1]
        weights = _weights(confidence) * sounding
        centre = centre_pitch(pitch, weights, _since(span.onset, frames), offset - span.onset)
        if centre < _LOWEST_PITCH or _is_mains_hum(pitch):
            return None
        clarity = np.mean((np.abs(fold(pitch, centre) - centre) < _STEADY) * confidence * sounding)
        trust = np.sqrt(clarity * np.clip(span.strength / _FULL_ONSET, _FADED_IN_TRUST, 1))
        return _note(span.onset, offset, centre, float(trust), final=True)


def _is_mains_hum(pitch: Floats) -> bool:
    """No bass stays as close to 60 Hz."""
    return bool(np.median(np.abs(pitch - _MAINS_PITCH)) < _MAINS_REACH)


def _weights(confidence: Floats) -> Floats:
    """Voiced frames count alike, or a vibrato would be pulled towards the side that is heard best."""
    return np.asarray(np.minimum(confidence / VOICED, 1) ** 2 + 1e-9)


def _note(onset: float, offset: float, pitch: float, confidence: float, final: bool) -> SungNote:
    return SungNote(_UNNUMBERED, round(onset, 4), round(offset, 4), round(pitch, 3), round(confidence, 3), final)


def _since(onset: float, frames: slice) -> Floats:
    return np.arange(frames.start, frames.stop) * FRAME_SECONDS - onset


def _frames(onset: float, offset: float) -> slice:
    return slice(int(np.ceil(onset / FRAME_SECONDS)), int(np.ceil(offset / FRAME_SECONDS)))
