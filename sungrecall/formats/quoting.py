"""Text from a file, made safe to show."""

EXCERPT_LENGTH = 60


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).strip()


def excerpt(text: str) -> str:
    """Printable, and short enough for a message."""
    return printable(text[:EXCERPT_LENGTH]) + ("..." if len(text) > EXCERPT_LENGTH else "")
