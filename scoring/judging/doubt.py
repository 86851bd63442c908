"""Was a note wrong, or out of time? A heard note's errors are known only so well, and it gets the benefit of the doubt.

Pitch is in semitones and time in seconds. The numbers are our own choices, made on the recordings that docs/judging.md
names.
"""

import numpy as np

from scoring.judging.clues import Clues, fold
from scoring.judging.tones import Tone, chance
from scoring.notes import OCTAVE, Floats
from scoring.robust import median

_FOR_BREVITY = 0.0015  # over the squared length: 15 cents for 0.1 s, and under 1 cent for 0.4 s
_SHORTEST = 0.04
_FOR_WANDER = 0.5  # of how far the voice went towards the right pitch
_FOR_SCATTER = 0.7  # of the in-tune notes' median error, as a key is known no better than they agree on it
_IN_TUNE = 0.5
_MOST_DOUBT = 0.27  # for wander and scatter together, so that a semitone stays wrong
_VIBRATO_FRAMES = 11  # one cycle, over which the track is averaged
_SCOOP_SHARE = 0.2  # of a note, which is passed over
_FURTHEST_FRAME = 2.0

_NEAR_AN_OCTAVE = 1.0
_WRITTEN_LEAP = 9  # a note that falls short of such a leap by an octave was sung so
_FEWEST_NOTES_FOR_A_SLIP, _FEWEST_NOTES_FOR_MANY = 4, 7
OCTAVE_SLIP_CERTAINTY = 0.7

_FOR_SOFT_ONSET = 0.13  # seconds, for an onset with no strength at all


def octave_slips(errors: Floats, wanted: Floats) -> Floats:
    """The whole octaves to take off each error, in semitones: a creaking voice or a tracker slips by one unawares.

    In an interval, or in half of a short pattern, it is what was sung. A longer track can slip for a whole phrase.

    >>> octave_slips(np.array([0, -12.2, 0, -12, 0]), wanted=np.array([60, 62, 60, 72, 60])).tolist()
    [0.0, -12.0, 0.0, 0.0, 0.0]
    """
    octaves = OCTAVE * np.rint(errors / OCTAVE)
    around = np.concatenate([wanted[:1], wanted, wanted[-1:]])
    towards_error = np.sign(octaves) * (np.stack([around[:-2], around[2:]]) - wanted)
    leap_not_sung = towards_error.max(axis=0) >= _WRITTEN_LEAP
    slips = np.where((np.abs(errors - octaves) < _NEAR_AN_OCTAVE) & ~leap_not_sung, octaves + 0.0, 0)
    fewest = _FEWEST_NOTES_FOR_A_SLIP if 2 * np.count_nonzero(slips) < len(errors) else _FEWEST_NOTES_FOR_MANY
    return slips if len(errors) >= fewest else np.zeros(len(errors))


def pitch_doubts(tones: list[Tone], errors: Floats, clues: Clues, key_is_free: bool) -> Floats:
    """By how much each tone may be nearer to its target note than its error says."""
    sizes = np.abs(errors)
    in_tune = sizes[sizes < _IN_TUNE]
    scatter = median(in_tune) if key_is_free and len(in_tune) else 0
    wander = [_wander(tone, error, clues) for tone, error in zip(tones, errors.tolist(), strict=True)]
    seconds = np.maximum([tone.seconds for tone in tones], _SHORTEST)
    unsettled = np.minimum(_FOR_WANDER * np.array(wander) + _FOR_SCATTER * scatter, _MOST_DOUBT)
    return np.asarray(unsettled + _FOR_BREVITY / seconds**2)


def timing_doubts(tones: list[Tone]) -> Floats:
    return np.array([_FOR_SOFT_ONSET * (1 - tone.strength) for tone in tones])


def is_beyond(error: float, doubt: float, tolerance: float) -> float:
    """The chance that an error is over the tolerance. It is even where the error is over by just its doubt."""
    excess = abs(error) - doubt - tolerance
    return chance(excess / (0.05 * tolerance + 0.4 * doubt)) if doubt else float(excess > 0)


def _wander(tone: Tone, error: float, clues: Clues) -> float:
    """How far the voice went from the tone's pitch towards the right one, scoop and vibrato aside."""
    if abs(error) < _IN_TUNE / 2:
        return 0
    pitch = clues.pitch[clues.frames(tone.onset, tone.offset)]
    pitch = pitch[~np.isnan(pitch)]
    width = min(_VIBRATO_FRAMES, len(pitch) // 3)
    if not width:
        return _FURTHEST_FRAME
    towards = -np.sign(error) * fold(pitch[int(_SCOOP_SHARE * len(pitch)) :] - tone.pitch)
    smooth = np.convolve(towards.clip(-_FURTHEST_FRAME, _FURTHEST_FRAME), np.ones(width) / width, "valid")
    return max(float(smooth.max()), 0)
