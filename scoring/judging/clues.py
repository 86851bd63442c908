"""What a listener has besides the notes: the pitch track, and how much each moment sounded like the start of a note.

Notes that were typed or corrected come with no clues, and are taken at their word.
"""

from dataclasses import dataclass, replace

import numpy as np

from scoring.notes import OCTAVE, Contour, Floats, hz_to_midi

FRAME = 0.016
"""Seconds from one clue to the next."""
_MOST_FRAMES = 1_000_000  # over four hours
_FURTHEST_SAMPLE = 0.05  # seconds; a pitch track may have no rows where there is no voice


@dataclass(frozen=True, eq=False)
class Clues:
    """Two arrays of shape (frames,), on the notes' clock."""

    start: float
    """The first frame's time, in seconds."""
    pitch: Floats
    """MIDI numbers, and NaN where there is no voice."""
    onset: Floats
    """The chance that a note starts here."""

    def frames(self, onset: float, offset: float) -> slice:
        first, stop = (min(max(round((time - self.start) / FRAME), 0), len(self.pitch)) for time in (onset, offset))
        return slice(first, stop)

    def earlier_by(self, seconds: float) -> "Clues":
        return replace(self, start=self.start - seconds)

    def onset_strength(self, time: float) -> float:
        return float(self.onset[self.frames(time - FRAME, time + 2 * FRAME)].max(initial=0))


def gather_clues(contour: Contour, start: float, onset: Floats) -> Clues:
    """The pitch track, at any frame rate, read at the frames of the onset curve that begins at `start`."""
    time = start + FRAME * np.arange(len(onset))
    nearest = np.searchsorted((contour.time[1:] + contour.time[:-1]) / 2, time)
    voiced = (contour.hz[nearest] > 0) & (np.abs(contour.time[nearest] - time) < _FURTHEST_SAMPLE)
    return Clues(start, hz_to_midi(np.where(voiced, contour.hz[nearest], np.nan)), onset)


def clues_from_track(contour: Contour, onsets: Floats) -> Clues:
    """For notes that came with a pitch track but no onset curve. Each of their `onsets` is taken to be plain."""
    start = float(contour.time[0])
    curve = np.zeros(min(round((contour.time[-1] - start) / FRAME) + 1, _MOST_FRAMES))
    curve[np.rint((onsets - start) / FRAME).astype(np.intp).clip(0, len(curve) - 1)] = 1
    return gather_clues(contour, start, curve)


def fold(semitones: Floats) -> Floats:
    """Each interval less its nearest whole number of octaves."""
    return np.asarray(semitones - OCTAVE * np.rint(semitones / OCTAVE))
