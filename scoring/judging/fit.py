"""The singer's start, tempo and key, fitted robustly to the aligned notes.

The method is our own, and every number in it is our choice. Times are in seconds and pitches in semitones. Arrays of
onsets come in pairs of shape (k,): the target's onset `target[i]` was sung at `recall[i]`. A gap is the time from one
onset to the next, and its slip is how much longer it was sung than the tempo around it would have it.
"""

from dataclasses import dataclass, field

import numpy as np

from scoring.notes import OCTAVE, ONSET, PITCH, TIMES, Floats, Notes
from scoring.robust import SAME_X, median, median_slope, running_median, slope
from scoring.rounding import tidy

# The key
AGREEMENT_WIDTH = 0.4
"""Semitones. Each note votes for the shifts near its own, by a bell curve with this standard deviation."""
WRITTEN_KEY_VOTE, WRITTEN_KEY_REACH = 0.6, 0.5
"""A shift this near to the key that was played, in any octave, gets this much of an extra vote."""
IN_KEY = 0.751
"""Notes nearer than this to the winning shift set the tuning: 75 cents, with a margin for float error."""
ONE_NOTE_REACH = 8.5
"""Semitones. A single note that is nearer than this was meant for the octave played: a fifth too high is high."""

# The tempo
SLOWEST, FASTEST = 2.5, 0.4
"""The limits of the tempo ratio."""
NEAR_LINE = 4.5
"""Onsets within this many median misfits of the rough line are fitted: 3 standard deviations, if errors are normal."""
TEMPO_WINDOW = 7
"""The tempo around a gap is the median over this many gaps."""
SHORTEST_GAP = 1e-3
"""A shorter gap in the target counts as this long, so that notes which start together divide nothing by 0."""

# Breaks, where the singer paused or skipped ahead
PAUSE = 0.4
"""Seconds of delay beyond which the singer is taken to have stopped and gone on."""
LEAST_BREAK, BREAK_IN_SLIPS = 0.11, 6
"""For a steady singer less is a break: a slip of over `LEAST_BREAK` seconds plus this many times the median slip."""
MADE_UP = 0.5
"""If a gap beside it takes back over this share of a slip, one note was out of place and the beat went on."""
MIN_NOTES_FOR_BREAKS = 4
NOTES_PER_BREAK = 16
"""One break is closed up, and one more for every so many notes. More than that is another rhythm."""

# The beat
MIN_NOTES_FOR_BEAT = 3
BEAT_WINDOW = 5
"""The beat at a note is the median over this many notes."""

# Guards against float error
DECIMALS, RATIO_DECIMALS, VOTE_DECIMALS = 9, 12, 6
FLOAT_ERROR = 1e-9


@dataclass(frozen=True)
class Fit:
    """Sung time = `start_offset` + `tempo_ratio` × target time, and sung pitch = target pitch + `key`."""

    start_offset: float
    """Seconds."""
    tempo_ratio: float
    """Above 1 is slower than the target."""
    key: float
    """Fractional semitones, octaves included."""
    one_note: bool = field(default=False, repr=False)

    @property
    def octave_shift(self) -> int:
        """The key to the nearest octave. A tritone goes to the octave below."""
        if self.one_note and abs(self.key) < ONE_NOTE_REACH:
            return 0
        return int(np.ceil(self.key / OCTAVE - 0.5))

    @property
    def transposition(self) -> int:
        """The key to the nearest semitone."""
        return round(self.key)

    def place(self, target: Notes) -> Notes:
        """The target on the singer's clock and in the singer's octave."""
        times = self.start_offset + self.tempo_ratio * target[:, TIMES]
        return np.column_stack([times, target[:, PITCH] + OCTAVE * self.octave_shift])


def fit_pairs(target: Notes, recall: Notes) -> Fit:
    """Row k of `recall` was sung for row k of `target`. There must be at least one.

    >>> target = np.array([[0.0, 1, 60], [1, 2, 62], [2, 3, 64]])
    >>> fit_pairs(target, np.array([[5.0, 7, 48], [7, 9, 50], [9, 11, 55]]))  # the last note is wrong
    Fit(start_offset=5.0, tempo_ratio=2.0, key=-12.0)
    """
    start, ratio = _line(target[:, ONSET], _without_breaks(target[:, ONSET], recall[:, ONSET]))
    key = steady_key(recall[:, PITCH] - target[:, PITCH])
    return Fit(tidy(start, DECIMALS), tidy(ratio, RATIO_DECIMALS), tidy(key, DECIMALS), one_note=len(target) == 1)


def steady_key(shifts: Floats) -> float:
    """The shift, sung less target pitch, that most notes agree on.

    A close call goes to the key that was played, then to the earlier notes.
    """
    disagreement = (shifts[:, None] - shifts) / AGREEMENT_WIDTH
    votes = np.exp(-0.5 * disagreement**2).sum(axis=1)
    from_written_key = np.abs((shifts + OCTAVE / 2) % OCTAVE - OCTAVE / 2)
    votes += WRITTEN_KEY_VOTE * (from_written_key < WRITTEN_KEY_REACH)
    winner = shifts[np.round(votes, VOTE_DECIMALS).argmax()]
    return median(shifts[np.abs(shifts - winner) < IN_KEY])


def _line(target: Floats, recall: Floats) -> tuple[float, float]:
    """The start offset and the tempo ratio: a robust line, then least squares on the onsets near it."""
    rough_ratio = median_slope(target, recall)
    if rough_ratio is None:
        return median(recall - target), 1.0
    ratio = min(max(rough_ratio, FASTEST), SLOWEST)
    implied_starts = recall - ratio * target
    misfit = np.abs(implied_starts - median(implied_starts))
    near = misfit <= NEAR_LINE * median(misfit) + FLOAT_ERROR
    target, recall = target[near], recall[near]
    if target[-1] - target[0] > SAME_X:
        ratio = min(max(slope(target, recall), FASTEST), SLOWEST)
    return float((recall - ratio * target).mean()), ratio


def _without_breaks(target: Floats, recall: Floats) -> Floats:
    """The sung onsets with every pause or skip closed up, around the longest stretch that has none.

    One line through both sides of a pause would report a tempo that was never sung, and fit neither side.
    """
    if len(target) < MIN_NOTES_FOR_BREAKS:
        return recall
    slips, before, after = _slips(target, recall)
    sizes, directions = np.abs(slips), np.sign(slips)
    taken_back = -np.minimum(before * directions, after * directions)
    lasting = taken_back <= MADE_UP * sizes
    breaks = lasting & (sizes > min(PAUSE, LEAST_BREAK + BREAK_IN_SLIPS * median(sizes)))
    if breaks.sum() > 1 + len(target) // NOTES_PER_BREAK:  # closing up another rhythm would fit it by chance
        return recall

    stretch_of_note = np.concatenate([[0], np.cumsum(breaks)])
    time_lost = np.concatenate([[0], np.cumsum(slips * breaks)])
    first_of_longest_stretch = np.bincount(stretch_of_note)[stretch_of_note].argmax()
    return np.asarray(recall - time_lost + time_lost[first_of_longest_stretch])


def _slips(target: Floats, recall: Floats) -> tuple[Floats, Floats, Floats]:
    """Each gap's slip, that of the gap before it and that of the gap after it. Each has shape (k − 1,)."""
    wanted_gaps, sung_gaps = np.diff(target), np.diff(recall)
    local_tempo = running_median(sung_gaps / np.maximum(wanted_gaps, SHORTEST_GAP), TEMPO_WINDOW)
    slips = (sung_gaps - wanted_gaps * local_tempo).round(DECIMALS)
    padded = np.concatenate([[0], slips, [0]])
    return slips, padded[:-2], padded[2:]


def off_beat(target: Floats, recall: Floats, tolerance: float) -> Floats:
    """Seconds by which each paired onset is late, against the beat that the notes around it keep.

    The beat follows a drifting tempo. A pause, or a jump of the beat by over `tolerance` seconds, is charged once, to
    the note that follows it:

    >>> off_beat(np.array([0.0, 1, 2, 3, 4, 5]), np.array([0, 1, 2, 3.5, 4.5, 5.5]), tolerance=0.1).tolist()
    [0.0, 0.0, 0.0, 0.5, 0.0, 0.0]
    """
    if len(target) < MIN_NOTES_FOR_BEAT:
        return np.zeros(len(target))
    slips, before, after = _slips(target, recall)
    made_up = -np.minimum(before, after) > MADE_UP * slips
    pauses = np.concatenate([[0], np.where((slips > PAUSE) & ~made_up, slips, 0)])

    note_lag = np.cumsum(np.append(0, slips) - pauses)
    beat_lag = running_median(note_lag, BEAT_WINDOW)
    beat_moves = np.concatenate([[0], beat_lag[1:] - beat_lag[:-1]])
    beat_jumps = np.where(np.abs(beat_moves) > tolerance, beat_moves, 0)
    return np.asarray(pauses + note_lag - beat_lag + beat_jumps)
