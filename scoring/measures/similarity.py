"""The five similarity measures of one recall, as a profile sets them up. Each is defined in the file of its name."""

from scoring.measures.harmcore import harmcore_by_shift, hinted_shifts, phrase_keys
from scoring.measures.ngrukkon import ngrukkon
from scoring.measures.opti3 import opti3
from scoring.measures.pmi import pmi
from scoring.measures.rhythfuzz import onset_gaps, rhythfuzz
from scoring.notes import OCTAVE, ONSET, PITCH, Measures, Notes
from scoring.profile import Profile
from scoring.tonality import find_key, whole_pitches


def similarity_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    """Both melodies must be in onset order. Each measure is from 0 to 1, and all are None for an empty recall."""
    if len(recall) == 0:
        return dict.fromkeys(("opti3", "ngrukkon", "rhythfuzz", "harmcore", "pmi"))
    wanted = whole_pitches(target[:, PITCH], remove_tuning=profile.remove_tuning)
    sung = whole_pitches(recall[:, PITCH], remove_tuning=profile.remove_tuning)
    target_gaps = onset_gaps(target[:, ONSET], profile.target_gaps)
    recall_gaps = onset_gaps(recall[:, ONSET], profile.recall_gaps)

    shorter_runs = profile.short_melodies == "shorter-runs"
    intervals = ngrukkon(wanted, sung, shorter_runs=shorter_runs, denominator=profile.ngram_denominator)
    opti3_undefined = intervals is None and profile.short_melodies == "null"
    rhythm = rhythfuzz(target_gaps, recall_gaps)

    target_keys = [find_key(wanted)] if profile.target_keys == "whole" else phrase_keys(wanted, target_gaps)
    shifts = range(OCTAVE) if profile.harmcore_shifts == "all" else hinted_shifts(wanted, sung)
    harmonies = harmcore_by_shift(target_keys, sung, shifts)
    if profile.harmcore_shifts == "all" or opti3_undefined:
        harmony = max(harmonies)
    else:  # R picks the shift by opti3, so where that is held at 0 or 1 for every shift, the lowest shift wins
        harmony = max(harmonies, key=lambda value: opti3(intervals or 0, rhythm, value))

    return {
        "opti3": None if opti3_undefined else opti3(intervals or 0, rhythm, harmony),
        "ngrukkon": intervals,
        "rhythfuzz": rhythm,
        "harmcore": harmony,
        "pmi": pmi(wanted, sung, all_shifts=profile.pmi_shifts == "all"),
    }
