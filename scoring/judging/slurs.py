"""Was a note left out? A target note that no heard note stands for may lie within its neighbour, slurred into it.

Every frame of the neighbour is tried as the place where one note gives way to the other. Evidence is in log odds that
both were sung. The numbers are our own choices, made on the recordings that docs/judging.md names.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from scoring.judging.clues import FRAME, Clues, fold
from scoring.judging.fit import Fit
from scoring.judging.tones import Tone, chance
from scoring.notes import OFFSET, ONSET, PITCH, Floats, Notes
from scoring.robust import median

_QUICK_SECONDS, _ODDS_BY_LENGTH = (0.07, 0.16), (2.0, -1.5)  # a quicker note is more often run into its neighbour
_REPEAT = 0.5  # semitones, within which pitch can't tell two notes apart
_REPEAT_ODDS = 2.0
_LEAP = 9  # semitones
_FAINT_ONSET, _PER_LOG_ONSET = 0.03, 1.3
_AUDIBLE_ONSET = 0.1
_WORST_MISFIT, _PER_FRAME, _MOST_FOR_PITCH = 2.0, 0.5, 6.0  # a frame's misfit is its squared error in semitones
_LEAST_SHARE = 0.75  # of its written length, under which a note seems too short
_BLUR = 0.05  # seconds added to both lengths that are compared
_PER_SQUARED_LOG_LENGTH, _MOST_FOR_TOO_LONG = 5.0, 1.0
_LEAST_FRAMES = 2
_EDGE_FRAMES = 4  # the onset curve is high this near to the notes that were heard, which says nothing new


@dataclass(frozen=True)
class _Split:
    log_odds: float
    first: Tone
    second: Tone


def part_slurs(target: Notes, tones: list[Tone], clues: Clues, fit: Fit) -> tuple[list[Tone], dict[int, float]]:
    """The tones with each slur parted, and by target note that was looked for in vain, the chance that it is absent."""
    sung = {tone.target for tone in tones if tone.target is not None}
    listener = _Listener(target, clues, fit, sung)
    parted: list[Tone] = []
    waiting = tones[::-1]
    absent: dict[int, float] = {}
    while waiting:
        tone = waiting.pop()
        beside = () if tone.target is None else (tone.target - 1, tone.target + 1)
        unsung = [index for index in beside if 0 <= index < len(target) and index not in sung]
        for index in unsung:
            split = listener.best_split(tone, index)
            if split and split.log_odds > 0:
                sung.add(index)
                waiting += [split.second, split.first]  # either may hold another
                break
            absent[index] = min(absent.get(index, 1), chance(-split.log_odds) if split else 1)
        else:
            parted.append(tone)
    return parted, absent


class _Listener:
    def __init__(self, target: Notes, clues: Clues, fit: Fit, sung: set[int]) -> None:
        self._clues = clues
        self._pitches = target[:, PITCH] + fit.key
        self._lengths = (target[:, OFFSET] - target[:, ONSET]) * fit.tempo_ratio
        # Someone who sounds every other repeat anew has left this one out. Someone who hums them all as one has not.
        reached = range(min(sung), max(sung) + 1)
        repeats = [{i, j} <= sung for i, j in pairwise(reached) if abs(target[i, PITCH] - target[j, PITCH]) < _REPEAT]
        slurred, sounded = repeats.count(False), repeats.count(True)
        self._repeat_odds = _REPEAT_ODDS + math.log(max(slurred, 1) / (sounded + 1))

    def best_split(self, host: Tone, unsung: int) -> _Split | None:
        """The likeliest way for `host` to hold the target note beside its own as well. None if it is too short."""
        assert host.target is not None
        frames = self._clues.frames(host.onset, host.offset)
        pitch = self._clues.pitch[frames]
        if len(pitch) < 2 * _LEAST_FRAMES:
            return None
        after = unsung > host.target
        voiced = _either_side(~np.isnan(pitch), after)
        errors = [pitch - self._pitches[index] for index in (host.target, unsung)]
        if abs(self._pitches[host.target] - self._pitches[unsung]) < _LEAP:  # else a change of octave is the evidence
            errors = [fold(error) for error in errors]
        misfits = [np.minimum(error**2, _WORST_MISFIT) for error in errors]
        fits_better = _either_side(np.nan_to_num(misfits[0] - misfits[1]), after)[1]
        onset = self._clues.onset[frames].copy()
        onset[:_EDGE_FRAMES] = onset[-_EDGE_FRAMES:] = 0

        log_odds = self._prior(host.target, unsung) + _PER_LOG_ONSET * np.log1p(onset / _FAINT_ONSET)
        log_odds += _MOST_FOR_PITCH * np.tanh(_PER_FRAME * fits_better / _MOST_FOR_PITCH)
        log_odds -= _too_short(FRAME * voiced[0], self._lengths[host.target])
        log_odds -= _too_short(FRAME * voiced[1], self._lengths[unsung])
        log_odds -= _too_long(FRAME * voiced[0], self._lengths[host.target])
        log_odds[np.minimum(*voiced) < _LEAST_FRAMES] = -np.inf
        cut = int(log_odds.argmax())
        if (best := float(log_odds[cut])) == -np.inf:
            return None
        if onset[cut] < _AUDIBLE_ONSET and self._is_repeat(host.target, unsung):  # nothing marks the place
            off_the_beat = np.abs(voiced[0] - self._written_frames(host.target, unsung, voiced[0].max()))
            cut = int(np.where(log_odds > -np.inf, off_the_beat, np.inf).argmin())

        time, sure = self._clues.start + FRAME * (frames.start + cut), host.certainty * chance(best)
        first, second = sorted((host.target, unsung))
        return _Split(
            best,
            replace(host, offset=time, pitch=_centre(pitch[:cut]), target=first, certainty=sure),
            Tone(time, host.offset, _centre(pitch[cut:]), second, host.heard, float(onset[cut]), sure),
        )

    def _prior(self, host: int, unsung: int) -> float:
        by_length = float(np.interp(min(self._lengths[host], self._lengths[unsung]), _QUICK_SECONDS, _ODDS_BY_LENGTH))
        if abs(self._pitches[host] - self._pitches[unsung]) >= _LEAP:  # however quick, it can't pass unheard
            return min(_ODDS_BY_LENGTH)
        return max(by_length, self._repeat_odds - 1) if self._is_repeat(host, unsung) else by_length

    def _is_repeat(self, host: int, unsung: int) -> bool:
        return bool(abs(self._pitches[host] - self._pitches[unsung]) < _REPEAT)

    def _written_frames(self, host: int, unsung: int, frames: float) -> float:
        """The host's share of `frames`, but no more than its own length, as they may hold further repeats."""
        own, other = self._lengths[host], self._lengths[unsung]
        return float(min(own / FRAME, frames * own / max(own + other, FRAME)))


def _either_side(values: Floats, after: bool) -> tuple[Floats, Floats]:
    """For a cut before each frame, the sum of `values` that stays with the host, and the sum that goes to the other."""
    before = np.cumsum(values) - values
    rest = values.sum() - before
    return (before, rest) if after else (rest, before)


def _too_short(seconds: Floats, written: float) -> Floats:
    shortfall = np.minimum(np.log((seconds + _BLUR) / (_LEAST_SHARE * written + _BLUR)), 0)
    return np.asarray(_PER_SQUARED_LOG_LENGTH * shortfall**2)


def _too_long(seconds: Floats, written: float) -> Floats:
    excess = np.maximum(np.log((seconds + _BLUR) / (written + _BLUR)), 0)
    return np.asarray(_MOST_FOR_TOO_LONG * np.tanh(_PER_SQUARED_LOG_LENGTH * excess**2 / _MOST_FOR_TOO_LONG))


def _centre(pitch: Floats) -> float:
    """The median past the first quarter, where the voice is still on its way."""
    voiced = pitch[~np.isnan(pitch)]
    return median(voiced[len(voiced) // 4 :])
