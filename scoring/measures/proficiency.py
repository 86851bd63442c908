"""The measures of Dalla Bella, Giguère and Peretz (2007), "Singing proficiency in the general population".

    interval_errors       how many intervals are over a semitone from the target's
    contour_errors        how many go up, go down or stay where the target's don't
    time_errors           how many notes are 25% or more longer or shorter than the note before predicts
    pitch_stability       the mean difference, in cents, between a phrase and its repeat: 0 is best
    mean_ioi              the mean time from one onset to the next, in seconds: their tempo, where notes are quarters
    temporal_variability  the coefficient of variation of those times, each over the target's

Intervals and times are between sung notes that are neighbours in the target, and a note lasts until the next begins.
So the first and the last note can't be time errors, and one long note may make two. The paper used one song that
repeats its opening. Here the phrase is the longest that recurs note for note.

The paper (JASA 121, 1182–1189) gives pitch stability and interval deviation in semitones, which are `pitch_stability`
and `interval_error` over 100. Its tempo is the length of a quarter note: `tempo_ratio` times the target's. We have not
checked the thresholds against its full text, nor our numbers against its own.
"""

import numpy as np

from scoring.judging.diagnosis import Diagnosis
from scoring.measures.contour_accuracy import directions
from scoring.notes import CENTS_PER_SEMITONE, ONSET, PITCH, Floats, Measures, Notes
from scoring.rounding import DECIMALS, tidy

INTERVAL_ERROR = 1
"""Semitones."""
TIME_ERROR = 0.25
SHORTEST_PHRASE = 4
"""Notes. Our choice."""


def proficiency_measures(target: Notes, diagnosis: Diagnosis) -> Measures:
    """Empty unless an interval of the target was sung.

    >>> import sungrecall
    >>> result = sungrecall.score("C4 D4 E4 F4 G4 A4", sungrecall.melody("C4 D4 E4 D4 G4:1.5 A4"))
    >>> result.interval_errors, result.contour_errors, result.time_errors
    (2, 1, 1)
    """
    sung = np.full_like(target, np.nan)
    sung[diagnosis.alignment.target] = diagnosis.paired
    was_sung = ~np.isnan(np.diff(sung[:, PITCH]))
    if not was_sung.any():
        return {}
    intervals_off = np.diff(sung[:, PITCH] - target[:, PITCH]).round(DECIMALS)
    wanted_gaps, sung_gaps = np.diff(target[:, ONSET]), np.diff(sung[:, ONSET])
    in_turn = np.minimum(wanted_gaps, sung_gaps).round(DECIMALS) > 0
    paces = np.divide(sung_gaps, wanted_gaps, out=np.full(len(sung_gaps), np.nan), where=in_turn)
    from_predicted, known = (paces[1:] / paces[:-1] - 1).round(DECIMALS), paces[~np.isnan(paces)]
    return {
        "interval_errors": int((np.abs(intervals_off) > INTERVAL_ERROR).sum()),
        "contour_errors": int((directions(sung[:, PITCH]) != directions(target[:, PITCH]))[was_sung].sum()),
        "time_errors": None if np.isnan(from_predicted).all() else int((np.abs(from_predicted) >= TIME_ERROR).sum()),
        "pitch_stability": _pitch_stability(target[:, PITCH], sung[:, PITCH]),
        "mean_ioi": tidy(sung_gaps[was_sung].mean()),
        "temporal_variability": tidy(known.std(ddof=1) / known.mean()) if len(known) > 1 else None,
    }


def _pitch_stability(wanted: Floats, sung: Floats) -> float | None:
    attempted = np.flatnonzero(~np.isnan(sung))
    wanted, sung = (pitches[attempted[0] : attempted[-1] + 1] for pitches in (wanted, sung))
    first, second, length = _longest_repeat(np.rint(wanted))
    differences = np.abs(sung[first : first + length] - sung[second : second + length])
    if length < SHORTEST_PHRASE or np.isnan(differences).all():
        return None
    return tidy(CENTS_PER_SEMITONE * np.nanmean(differences))


def _longest_repeat(pitches: Floats) -> tuple[int, int, int]:
    """Where a phrase begins, where it begins again, and its length. The two don't overlap."""
    best, places = (0, 0, 0), np.arange(len(pitches))
    for distance in range(SHORTEST_PHRASE, len(pitches)):
        same, ends = pitches[distance:] == pitches[:-distance], places[:-distance]
        runs = np.minimum(ends - np.maximum.accumulate(np.where(same, -1, ends)), distance)
        if (length := int(runs.max())) > best[-1]:
            first = int(runs.argmax()) + 1 - length
            best = first, first + distance, length
    return best
