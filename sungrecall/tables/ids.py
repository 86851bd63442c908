"""IDs and other labels that may be meant as one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def lookalike_ids(labels: Iterable[str], noun: str = "participants") -> list[str]:
    """Some services issue IDs in which case matters, so these are pointed out and not merged."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for label in set(labels):
        visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
        spellings[visible.replace(" ", "").casefold()].add(label)
    return [
        f"{noun} {' and '.join(map(repr, alike))} differ only in letter case or spacing. "
        "They are counted apart. If they are one, spell it in one way."
        for alike in sorted(map(sorted, spellings.values()))
        if len(alike) > 1
    ]
