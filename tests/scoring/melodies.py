"""Melodies for the tests, and ways to get them wrong."""

import numpy as np
from hypothesis import strategies as st

from scoring.notes import Contour, midi_to_hz
from sungrecall import Transcription, score

PITCHES = [60, 62, 64, 65, 67, 64, 69, 67, 65, 62, 59, 60]
SECONDS = [0.5, 0.25, 0.25, 0.5, 0.5, 0.25, 0.25, 0.5, 0.25, 0.25, 0.5, 1]


def line(pitches, seconds=0.5, start=0.0):
    lengths = np.broadcast_to(seconds, len(pitches))
    ends = start + np.cumsum(lengths)
    return np.column_stack([ends - lengths, ends, pitches]).astype(float)


TUNE = line(PITCHES, SECONDS)


def sung(notes, start=0.0, tempo=1.0, shift=0.0):
    return notes * [tempo, tempo, 1] + [start, start, shift]


def without(notes, *indices):
    return np.delete(notes, indices, axis=0)


def with_wrong(notes, index, semitones):
    notes = notes.copy()
    notes[index, 2] += semitones
    return notes


def with_extra(notes, index, semitones):
    """The second half of a note becomes another note."""
    onset, offset, pitch = notes[index]
    middle = (onset + offset) / 2
    return np.vstack([notes[:index], [onset, middle, pitch], [middle, offset, pitch + semitones], notes[index + 1 :]])


def tracked(notes):
    """The notes with the pitch track of a machine that sings them."""
    time = np.arange(0, notes[-1, 1] + 0.3, 0.005)
    index = np.searchsorted(notes[:, 0], time, "right") - 1
    sounding = (index >= 0) & (time < notes[index, 1])
    return Transcription(notes, contour=Contour(time, midi_to_hz(notes[index, 2]) * sounding))


TIME = np.arange(0, 3, 0.016)


def held(cents, notes=None):
    """The result for a long note sung an octave down, this many cents sharp at each `TIME`."""
    contour = Contour(TIME + 0.5, midi_to_hz(57 + cents / 100))
    notes = [[0.5, 3.5, 57 + np.median(cents) / 100]] if notes is None else notes
    return score([[0, 3, 69]], Transcription(np.array(notes), contour=contour), mode="long_note")


def melodies(least=1, most=24):
    notes = st.tuples(st.integers(55, 74), st.sampled_from([0.125, 0.25, 0.375, 0.5, 1.0]))
    return st.lists(notes, min_size=least, max_size=most).map(lambda rows: line(*zip(*rows, strict=True)))


@st.composite
def wild_notes(draw, least=0):
    """Any order, overlaps, chords, fractional pitches and notes of no length."""
    rows = st.tuples(st.floats(0, 8), st.floats(0.001, 3), st.floats(20, 110))
    notes = draw(st.lists(rows, min_size=least, max_size=16))
    return np.array([(onset, onset + length, pitch) for onset, length, pitch in notes]).reshape(-1, 3)
