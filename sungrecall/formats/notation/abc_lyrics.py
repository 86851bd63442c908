"""The syllables of ABC's w: lines, set under their notes. No lyric is ever an error."""

import html
import re
import unicodedata

from sungrecall.formats.notation.bars import WrittenNote
from sungrecall.formats.notation.written import Syllable, as_syllable

PIECE = re.compile(r"(?P<text>(?:\\.|[^\s\-_*|\\])++)(?P<hyphen>-?)|[-_*|]")
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(ss|ae|AE|oe|OE|aa|AA|/[oO])|([`'^~\"cuvH])([A-Za-z])|(.))")
ACCENTS = dict(zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True))
LETTERS = dict(zip(("ss", "ae", "AE", "oe", "OE", "aa", "AA", "/o", "/O"), "ßæÆœŒåÅøØ", strict=True))
LONGEST_PIECE = 200
"""Characters of a syllable, with its escapes."""
MOST_VERSES = 16


class Underlay:
    """One voice's notes, as they wait for their words."""

    def __init__(self) -> None:
        self._chords: list[tuple[int, list[WrittenNote]]] = []
        """Each note or chord, with the index of its bar."""
        self._last_line = self._line_start = 0
        self._first = self._end = 0
        """The chords that the latest verses lie under."""
        self._verse = 0

    def add(self, notes: list[WrittenNote], bar: int, line: int) -> None:
        if line != self._last_line:
            self._last_line, self._line_start = line, len(self._chords)
        self._chords.append((bar, notes))

    def read(self, text: str) -> None:
        """A verse goes under the line above it. If it is too long for that, it starts where the last one ended."""
        pieces = list(PIECE.finditer(text))
        if self._end < len(self._chords):
            fits = sum(piece[0] != "|" for piece in pieces) <= len(self._chords) - self._line_start
            self._first, self._end, self._verse = self._line_start if fits else self._end, len(self._chords), 0
        self._verse += 1
        if self._verse > MOST_VERSES:
            return
        at, bar_start = self._first, self._first
        for piece in pieces:
            if piece[0] == "|":
                bar_start = at = self._next_bar(max(bar_start, at - 1)) if at < self._end else at
            elif at < self._end:
                if piece[0] != "*":
                    self._set(at, as_syllable(_plain(piece["text"] or ""), bool(piece["hyphen"]) or piece[0] == "-"))
                at += 1

    def _next_bar(self, at: int) -> int:
        bar = self._chords[at][0]
        while at < self._end and self._chords[at][0] == bar:
            at += 1
        return at

    def _set(self, at: int, syllable: Syllable) -> None:
        for note in self._chords[at][1]:
            note.lyrics = (note.lyrics or {}) | {self._verse: syllable}


def _plain(text: str) -> str:
    r"""
    >>> _plain(r"Fr\`ere~gr\"u\sse&amp;\u00e9\-")
    'Frère grüße&é-'
    """

    def character(escape: re.Match[str]) -> str:
        code, letter, accent, base, itself = escape.groups()
        return chr(int(code, 16)) if code else LETTERS.get(letter) or itself or base + ACCENTS[accent]

    spaced = re.sub(r"(?<!\\)~", " ", text[:LONGEST_PIECE])
    return unicodedata.normalize("NFC", html.unescape(ESCAPE.sub(character, spaced)))
