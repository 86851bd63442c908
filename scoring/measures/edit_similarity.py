"""Edit similarity, on which rhythfuzz and harmcore are built."""

from collections.abc import Hashable, Sequence

from rapidfuzz.distance import Levenshtein


def edit_similarity(a: Sequence[Hashable], b: Sequence[Hashable]) -> float:
    """1 − (the fewest insertions, deletions and substitutions that turn `a` into `b`) / (the longer length).

    >>> edit_similarity([1, 2, 3, 4], [1, 3, 4])
    0.75
    """
    return 1 - Levenshtein.distance(a, b) / max(len(a), len(b))
