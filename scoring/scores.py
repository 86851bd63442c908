"""The measures of one recall, gathered in groups. Each is defined in `measures/`, and `overall` in `judging/`.

`target` and `recall` are note matrices of shapes (n, 3) and (m, 3). The recall may be empty, but not the target.
"""

import numpy as np

from scoring.judging.attempt import Attempt
from scoring.judging.correctness import correctness
from scoring.judging.fit import Fit
from scoring.measures.accuracy import accuracy_measures
from scoring.measures.key_and_tempo import key_and_tempo
from scoring.measures.matching import note_scores
from scoring.measures.note_counts import note_counts
from scoring.measures.similarity import similarity_measures
from scoring.notes import PITCH, TIMES, Measures, Notes, in_order
from scoring.profile import Profile


def published_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    """The ±50 ms rules, accuracy and similarity. They take the notes as given, and owe nothing to our alignment."""
    return {
        **_matching_measures(target, recall, profile),
        **accuracy_measures(target, recall, profile),
        **similarity_measures(in_order(target), in_order(recall), profile),
    }


def fitted_measures(target: Notes, recall: Notes, fit: Fit | None, profile: Profile) -> Measures:
    """The ±50 ms rules, with the target moved to the singer's clock and octave.

    This is our addition to the published rules. People who recall a melody start when they like, at their own tempo
    and in their own octave, so on the clock as given even good singers score near 0. Another key is not forgiven.
    """
    scores = _matching_measures(fit.place(target) if fit else target, recall, profile)
    return {f"fitted_{name}": value for name, value in scores.items()}


def take_measures(target: Notes, attempt: Attempt) -> Measures:
    """What the verdicts add up to, and the singer's key and tempo."""
    diagnosis = attempt.diagnosis
    return {"correctness": correctness(target, diagnosis), **note_counts(attempt), **key_and_tempo(target, diagnosis)}


def _matching_measures(target: Notes, recall: Notes, profile: Profile) -> dict[str, float]:
    if profile.matching == "first-match":  # it wants equal pitches, which no voice gives
        target, recall = _on_semitones(target), _on_semitones(recall)
    return note_scores(target, recall, profile).to_dict()


def _on_semitones(notes: Notes) -> Notes:
    return np.column_stack([notes[:, TIMES], np.rint(notes[:, PITCH])])
