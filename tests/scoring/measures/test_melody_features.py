"""The features of a target."""

from scoring.measures.melody_features import describe_melody
from sungrecall.trial.fields import MELODY_FIELDS
from tests.scoring.melodies import line


def test_a_melody_is_described():
    found = describe_melody(line([62, 66, 69, 74]))
    assert list(found) == list(MELODY_FIELDS)
    assert list(found.values())[:-1] == [4, 2, 12, 4, 5, "D major"]
    assert describe_melody(line(range(60, 72)))["target_tonal_clarity"] == 0 < found["target_tonal_clarity"]
