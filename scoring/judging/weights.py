"""How likely each thing is that a singer or a transcriber does, as log odds unless a unit is given.

They were found by a search on real singing with planted faults, and rounded. docs/reference/judging.md names the
recordings.
"""

from dataclasses import dataclass

# What a path through the alignment pays for
EXTRA_NOTE = 2.15
MISSED_NOTE = 1.7
LATE_START, EARLY_STOP = 3.0, 2.0  # about the most that the notes before and after the attempt can cost
JUMP, JUMP_PER_NOTE = 3.0, 0.5
TEMPO_CHANGE = 0.8

# How many times likelier than by chance a sung pitch is, by what explains it
IN_KEY = 6.0
RIGHT_INTERVAL = 1.5  # from the note before, which was out of key
OCTAVE_OFF = 0.5
ANY_PITCH = 0.22
PITCH_WIDTH = 0.55  # semitones off, at which each of these has fallen to a quarter
WRITTEN_KEY = 0.6  # the gain for starting in the key that was played

# The share of a note's error by which a path's key follows it
FOLLOWS_IN_KEY, FOLLOWS_INTERVAL = 0.45, 0.85

# What a step gains for its length
RIGHT_LENGTH, ANY_LENGTH = 1.0, -2.0
ANY_LENGTH_ACROSS_A_FAULT = -0.5  # a singer may or may not keep the beat across a missed or extra note
LENGTH_WIDTH = 0.37  # the log of the ratio of lengths at which the gain is half way between those


@dataclass(frozen=True)
class JoinWeights:
    """For a note's being one with its neighbour."""

    base: float
    per_log_length: float
    per_semitone: float
    most_semitones: float
    per_second_of_silence: float
    same_pitch: float
    most_forgiven: float
    """The share of the cost of an unpaired note that the alignment lets off for it."""


PIECE = JoinWeights(0.5, -1.5, -0.55, 3, -19, same_pitch=2.5, most_forgiven=0.8)
"""A heard note that is a scoop, a scrap or the rest of its neighbour."""
SLUR = JoinWeights(0.5, -3.8, -0.15, 12, -5, same_pitch=7, most_forgiven=0.7)
"""A target note that was sung, but heard as one with its neighbour."""
LEADS_IN = 10.0
"""For a piece, per second by which it brings the next note's onset nearer to where that was due."""
BETWEEN_PITCHES = 3.0
"""For a slur, per semitone by which the heard note is nearer to the mean of its target notes than to its own."""

# The singer's key. Its costs are in wrong notes.
SLIP = 1.4
SLIP_PER_WRONG_INTERVALS = 6.0  # for their share, as among many wrong notes a slip is no explanation
WRONG_AT = 0.85  # semitones off at which a note costs in full
DRIFT_NOTES = 3  # the standard deviation, in notes, of the window over which the key drifts
