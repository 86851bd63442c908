"""Participants' IDs that may be one person's."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def lookalike_ids(labels: Iterable[str]) -> list[str]:
    """Some services issue IDs in which case matters, so these are pointed out and not merged."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for label in set(labels):
        visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
        spellings[visible.replace(" ", "").casefold()].add(label)
    return [
        f"participants {' and '.join(map(repr, alike))} differ only in letter case or spacing. "
        "They are counted as different people. If they are one, spell the ID in one way."
        for alike in sorted(map(sorted, spellings.values()))
        if len(alike) > 1
    ]
