"""The accuracy measures, where the reference files don't reach."""

from hypothesis import given
from hypothesis import strategies as st

from sungrecall import score
from tests.scoring.melodies import line, melodies


@given(melodies(), melodies(), st.integers(-2, 2))
def test_accuracy_ignores_order_and_octave(target, recall, octaves):
    moved = line(recall[::-1, 2] + 12 * octaves)
    plain, changed = score(target, recall).scores, score(target, moved).scores
    for name in ("hits", "misses", "false_alarms", "accuracy", "precision", "recall", "f1", "accuracy_adjusted"):
        assert changed[name] == plain[name]
