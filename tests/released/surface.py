"""Records what the installed sungrecall offers and its user docs show, one fact a line.

python -m tests.released.surface CHECKOUT NEW_FOLDER
"""

import re
import sys
import tempfile
from pathlib import Path

from tests.released.outputs import built_in, live_events, printed_json, tables
from tests.released.signatures import commands, python_names

PARTS = (python_names, commands, printed_json, live_events, tables, built_in)
NAME_IN_FACT = re.compile(r": (?:has|takes) (?:\S*\.)?([\w-]+)")
WORD = re.compile(r"[\w-]+")


def documented_words(checkout):
    pages = [checkout / "README.md", *(checkout / "docs").rglob("*.md")]
    return {word for page in pages if page.name != "contributing.md" for word in WORD.findall(page.read_text("utf-8"))}


def is_documented(fact, words):
    """A study file may replace any text, so all those are stored with users."""
    named = NAME_IN_FACT.search(fact)
    return not named or named[1] in words or fact.startswith("texts: ")


def record(checkout, folder):
    folder.mkdir()  # a release's record is never made again
    words = documented_words(checkout)
    for part in PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            facts = sorted({fact for fact in part(Path(scratch)) if is_documented(fact, words)})
        (folder / f"{part.__name__}.txt").write_text("\n".join(facts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]), Path(sys.argv[2]))
