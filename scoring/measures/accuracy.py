"""Accuracy: whether the right pitches were sung, in any order and at any time.

From Silas and Müllensiefen (2023) and the musicassessr vignette "Accuracy vs. melodic similarity". Pitches are rounded
to semitones. For a target of n notes and a recall of m:

    hits, H               sung notes, repeats included, whose pitch class is in the target
    false_alarms, FA      the other sung notes
    misses, M             different pitch classes of the target that were never sung
    accuracy              H / (H + FA + M)
    precision             H / (H + FA)
    recall                H / (H + M)
    f1                    2H / (2H + FA + M)
    accuracy_adjusted     accuracy × exp(−ln²(m/n)); the R package weights proportion_correct instead
    proportion_correct    the share of sung notes whose exact pitch, octave included, is in the target
    target_pitches_found  the share of the target's different exact pitches that were sung

The vignette's equations 2 and 3 exchange the names precision and recall. Its own code does not, and nor do we.
"""

import math

from scoring.notes import OCTAVE, PITCH, Measures, Notes
from scoring.profile import Profile


def accuracy_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    """For an empty recall, `precision` and `proportion_correct` are None and the other ratios 0.

    >>> import sungrecall
    >>> result = sungrecall.score("C4 E4 G4", sungrecall.melody("E4 C5 C4 F4"))
    >>> result.hits, result.false_alarms, result.misses, result.accuracy, result.proportion_correct
    (3, 1, 1, 0.6, 0.5)
    """
    wanted = {round(pitch) for pitch in target[:, PITCH].tolist()}
    sung = [round(pitch) for pitch in recall[:, PITCH].tolist()]
    wanted_classes = {pitch % OCTAVE for pitch in wanted}

    hits = sum(pitch % OCTAVE in wanted_classes for pitch in sung)
    false_alarms = len(sung) - hits
    misses = len(wanted_classes - {pitch % OCTAVE for pitch in sung})
    accuracy = hits / (hits + false_alarms + misses)
    proportion_correct = sum(pitch in wanted for pitch in sung) / len(sung) if sung else None
    length_weight = math.exp(-(math.log(len(sung) / len(target)) ** 2)) if sung else 0.0
    unadjusted = accuracy if profile.length_adjusts == "accuracy" else proportion_correct or 0.0
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "accuracy": accuracy,
        "precision": hits / len(sung) if sung else None,
        "recall": hits / (hits + misses),
        "f1": 2 * hits / (2 * hits + false_alarms + misses),
        "accuracy_adjusted": unadjusted * length_weight,
        "proportion_correct": proportion_correct,
        "target_pitches_found": len(wanted.intersection(sung)) / len(wanted),
    }
