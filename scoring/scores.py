"""Every published measure of one recall."""

import numpy as np

from scoring.judging.fit import Fit
from scoring.measures.accuracy import accuracy_measures
from scoring.measures.matching import note_scores
from scoring.measures.similarity import similarity_measures
from scoring.notes import Measures, Notes, in_order
from scoring.profile import Profile


def published_measures(target: Notes, recall: Notes, profile: Profile) -> Measures:
    return {
        **_matched(target, recall, profile),
        **accuracy_measures(target, recall, profile),
        **similarity_measures(in_order(target), in_order(recall), profile),
    }


def fitted_measures(target: Notes, recall: Notes, fit: Fit | None, profile: Profile) -> Measures:
    """The ±50 ms rules on the singer's clock and in the singer's octave."""
    scores = _matched(fit.place(target) if fit else target, recall, profile)
    return {f"fitted_{name}": value for name, value in scores.items()}


def _matched(target: Notes, recall: Notes, profile: Profile) -> dict[str, float]:
    if profile.matching == "first-match":  # it wants equal pitches, which no voice gives
        target, recall = (np.column_stack([notes[:, :2], np.rint(notes[:, 2])]) for notes in (target, recall))
    return note_scores(target, recall, profile).to_dict()
