"""An ABC file cut into tunes and voices, with their music still unread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_ABC_BYTES, MAX_ABC_LINES, MAX_PARTS, check_file, check_limit
from sungrecall.formats.quoting import printable

MUSIC, BLANK, ERROR = "music", "blank", "error"
LONGEST_TITLE = 1_000
"""Every voice of a tune carries a copy."""
FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:]|X:\|)([A-Za-z+]):(.*)")
"""`A:|` is a note before a repeat sign."""
COMMENT = re.compile(r"(?<!\\)%.*")
TEXT_BLOCK = re.compile(r"(?:%%|I:)\s*begin(text|ps|svg|ml|js)\b")
INLINE_FIELD = re.compile(r'"[^"]*"|\[([A-Za-z]):([^\[\]]*)\]')
"""Quoted text is matched only so that it is passed over."""
VOICE_NAME = re.compile(r'\b(?:name|nm)="?([^"]*)')
PLAYBACK_DIRECTIVE = re.compile(r"propagate-accidentals|transpose|MIDI[\s=]+(r?transpose|nobarlines)")


class Statement(NamedTuple):
    line: int
    kind: str
    """A field's letter, MUSIC, BLANK or ERROR. A `%%` directive is an I: field."""
    text: str


@dataclass(slots=True)
class VoiceText:
    name: str
    statements: list[Statement] = field(default_factory=list)


@dataclass(slots=True)
class TuneText:
    file_header: list[Statement]
    strays: dict[str, Statement]
    """Settings that stand between earlier tunes, where programs disagree on whether they hold."""
    title: str = ""
    header: list[Statement] = field(default_factory=list)
    preamble: list[Statement] = field(default_factory=list)
    """Fields after the header but before any voice or music, which hold for every voice."""
    voices: dict[str, VoiceText] = field(default_factory=lambda: {"": VoiceText("")})
    voice: str = ""
    has_key: bool = False
    has_music: bool = False
    ended: bool = False
    error: Statement | None = None
    """Where the tune's layout goes wrong, and how."""

    def add(self, statement: Statement) -> None:
        _, kind, text = statement
        if kind == "T" and not self.title:
            self.title = printable(text[:LONGEST_TITLE])
        elif kind == "V":
            self.voice = "".join(text.split()[:1])
            if self.voice not in self.voices:
                name = VOICE_NAME.search(text)
                self.voices[self.voice] = VoiceText(printable(name[1] if name else self.voice))
            self.voices[self.voice].statements.append(statement)
        elif not self.has_key:
            self._add_to_header(statement)
        elif kind in "LMKI" and not self.has_music and not self.voice:
            self.preamble.append(statement)
        else:
            self.voices[self.voice].statements.append(statement)
            self.has_music |= kind == MUSIC

    def _add_to_header(self, statement: Statement) -> None:
        if statement.kind == "I" and self.voice and statement.text.startswith("MIDI"):
            self.voices[self.voice].statements.append(statement)  # it describes the voice just declared
        elif statement.kind != MUSIC:  # such a line continues a history or a note
            self.header.append(statement)
        if statement.kind == "K":
            self.has_key = True
            self.voice = next((voice for voice in self.voices if voice), "")


def read_book(path: Path) -> list[TuneText]:
    check_file(path, MAX_ABC_BYTES)
    tunes = [TuneText([], {})]  # the file's header, or a first tune that lacks its X: line
    file_header: list[Statement] = []
    strays: dict[str, Statement] = {}
    for statement in _statements(path):
        line, kind, text = statement
        tune = tunes[-1]
        if kind == "X":
            if len(tunes) == 1 and not tune.has_music:
                file_header = [setting for setting in tune.header + tune.preamble if setting.kind in "LMQIUm"]
            tunes.append(TuneText(file_header, strays))
        elif kind == BLANK:
            tune.ended = tune.has_music
        elif tune.ended and kind == MUSIC and "|" in text:
            cause = "music follows a blank line, which ends a tune. Remove the blank line"
            tune.error = tune.error or Statement(line, ERROR, cause)
            strays = tune.strays  # the fields before it were this tune's
        elif tune.ended:
            if kind in "LM" or (kind == "I" and PLAYBACK_DIRECTIVE.match(text)):
                strays = strays | {kind: statement}
        elif kind == ERROR:
            if tune.has_key:
                tune.error = tune.error or statement
        else:
            for piece in _split_at_fields(statement) if kind == MUSIC and tune.has_key else [statement]:
                tune.add(piece)
            check_limit(len(tune.voices), MAX_PARTS, "voices", path)
    if not any(tune.has_key for tune in tunes):
        raise InputError(f"{path} is not ABC notation: it has no K: line, which ends a tune's header.")
    return [tune for tune in tunes if tune.has_key]


def _statements(path: Path) -> list[Statement]:
    """One for each line that says anything, with `+:` continuations joined to their field."""
    statements: list[Statement] = []
    continuations: dict[int, list[str]] = {}
    last_field = None
    music_continues = False
    for number, raw in _lines_outside_text_blocks(path):
        line = COMMENT.sub("", f"I:{raw[2:]}" if raw.startswith("%%") else raw).strip()
        header = FIELD.match(line)
        if not raw:
            if statements and statements[-1].kind != BLANK:
                statements.append(Statement(number, BLANK, ""))
        elif header and header[1] == "+":
            if last_field is not None:
                continuations.setdefault(last_field, []).append(header[2].strip())
        elif header:
            last_field = last_field if raw.startswith("%%") else len(statements)
            statements.append(Statement(number, header[1], header[2].strip()))
        elif line:
            before = statements[-1] if statements else None
            if before and before.kind in "wWNHT" and before.text.endswith("\\") and not music_continues:
                cause = f"this may be music, or more of the {before.kind}: line above. Remove that line's backslash"
                statements.append(Statement(number, ERROR, cause))
            statements.append(Statement(number, MUSIC, line))
            music_continues = line.endswith("\\")
    for index, texts in continuations.items():
        statements[index] = statements[index]._replace(text=" ".join([statements[index].text, *texts]))
    return statements


def _lines_outside_text_blocks(path: Path) -> Iterator[tuple[int, str]]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    check_limit(len(lines), MAX_ABC_LINES, "lines", path)
    block, opened = "", 0
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if block:
            if line.startswith(("%%", "I:")) and line[2:].lstrip().startswith(f"end{block}"):
                block = ""
        elif opening := TEXT_BLOCK.match(line):
            block, opened = opening[1], number
        else:
            yield number, line
    if block:
        raise InputError(f"{path}, line {opened}: %%begin{block} has no %%end{block}.")


def _split_at_fields(music: Statement) -> Iterator[Statement]:
    start = 0
    for found in INLINE_FIELD.finditer(music.text):
        if found[1]:
            if before := music.text[start : found.start()].strip():
                yield Statement(music.line, MUSIC, before)
            yield Statement(music.line, found[1], found[2].strip())
            start = found.end()
    if rest := music.text[start:]:
        yield Statement(music.line, MUSIC, rest)
