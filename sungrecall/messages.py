"""Words for the person at the terminal, which may quote any file's name or content."""

import difflib
import re
import sys
from collections.abc import Callable, Iterable, Sequence

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""What a terminal would obey and not show, the marks that reorder a line, and a name's bytes that are not UTF-8."""
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and how much there is in all."""


def without_controls(text: str) -> str:
    return CONTROL.sub("?", text)


def first_few(items: Sequence[object], most: int) -> str:
    """A list that stays short enough for a message.

    >>> first_few(["a.wav", "b.wav", "c.wav"], 2)
    'a.wav, b.wav and 1 more'
    """
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, or nothing.

    >>> did_you_mean("Must-Mach", ["mode", "must_match"])
    ' Did you mean `must_match`?'
    """
    close = difflib.get_close_matches(name.lower(), list(known), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def tell(message: str) -> None:
    """Print to standard error."""
    print(without_controls(message), file=sys.stderr, flush=True)


def explain_failure(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def for_a_page(message: str) -> str:
    """Without the sentences that are advice for the command line, which someone at a page can't follow.

    >>> for_a_page("There is no such block. Choose one with --blocks.")
    'There is no such block.'
    """
    sentences = re.split(r"(?<=[.?])\s+(?=[A-Z])", message)
    return " ".join(sentence for sentence in sentences if not re.search(r"(?<!\S)--[a-z]|`sungrecall ", sentence))
