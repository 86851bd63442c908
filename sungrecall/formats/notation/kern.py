"""Humdrum's kern, in which the Essen folksongs are kept. It is written at sounding pitch.

`bars.py` lists what holds for any score. Besides that:

Followed: split spines; `*MM`; a list of sections, such as `*>[A,A,B]`; `**text` and `**silbe` as lyrics.

Left out: other kinds of spine.

Refused by name: `*+` and `*x`; several pieces in one file.
"""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_ABC_BYTES, MAX_PARTS, MAX_PLAYED, MAX_WRITTEN, check_file, check_limit
from sungrecall.formats.notation.bars import Bar, Placed, WrittenNote, WrittenRest, number_bars
from sungrecall.formats.notation.parts import Part
from sungrecall.formats.notation.score_parts import score_parts
from sungrecall.formats.notation.written import Clef, Signs, as_meter, as_syllable, as_tuplet, spelling_of
from sungrecall.formats.quoting import excerpt, printable
from sungrecall.formats.values import STEPS

KERN, WORDS = "**kern", ("**text", "**silbe")
DURATION = re.compile(r"(\d{1,5})(?:%(\d{1,5}))?")
PITCH = re.compile(r"([A-Ga-g])\1*")
METER = re.compile(r"\*M(\d{1,2})/(\d{1,2})")
TEMPO = re.compile(r"\*MM(\d{1,4}(?:\.\d+)?)")
CLEF = re.compile(r"\*clef([GFC])(v?)([1-5])")
PRINTED_WORDS = re.compile(r"!!?LO:TX:(?:.*:)?t=([^:]*)")
LONGEST_NAME = 100


@dataclass
class Spine:
    kind: str
    part: str
    voice: str = "1"
    position: float = 0
    signs: Signs = Signs()  # noqa: RUF009 (it is immutable)


def kern_parts(path: Path) -> list[Part]:
    check_file(path, MAX_ABC_BYTES)
    reader = _Reader(path)
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        reader.where = f"{path}, line {number}"
        try:
            reader.read([token.strip() for token in line.split("\t") if token.strip()])
        except InputError:
            raise
        except (ValueError, ArithmeticError):
            raise InputError(f"{reader.where}: '{excerpt(line)}' can't be read as kern.") from None
    if reader.spines:
        raise InputError(f"{path} is truncated: kern ends with a line of *-.")
    number_bars(reader.bars)
    return score_parts(reader.in_playing_order(), reader.names, {}, path)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.where = str(path)
        self.spines: list[Spine] = []
        self.names: dict[str, str] = {}
        self.bars = [Bar()]
        self._path, self._written = path, 0
        self._sections: dict[str, int] = {}
        """The first bar of each."""
        self._order: list[str] = []

    def read(self, tokens: list[str]) -> None:
        if not tokens or tokens[0].startswith("!"):
            for words in filter(None, map(PRINTED_WORDS.match, tokens)):
                self.bars[-1].words.setdefault(words[1], Placed(self.where, self.bars[-1].length))
        elif not self.spines:
            self._begin(tokens)
        elif len(tokens) != len(self.spines):
            raise ValueError(tokens)
        elif tokens[0].startswith("*"):
            for spine, token in zip(self.spines, tokens, strict=True):
                self._interpret(spine, token)
            self._rearrange(tokens)
        elif tokens[0].startswith("="):
            self._end_bar(tokens[0])
        else:
            self._read_data(tokens)

    def in_playing_order(self) -> list[Bar]:
        """A list of sections, such as *>[A,A,B], overrules the repeat signs and the words."""
        if not self._order:
            return self.bars
        if unknown := set(self._order) - set(self._sections):
            raise InputError(
                f"{self._path} has no section '{excerpt(min(unknown))}', which its list of sections names."
            )
        stops = dict(zip(self._sections, [*list(self._sections.values())[1:], len(self.bars)], strict=True))
        opening = range(min(self._sections.values()))
        stretches = [opening, *(range(self._sections[name], stops[name]) for name in self._order)]
        sizes = [1 + len(bar.notes) for bar in self.bars]
        size = 0
        for stretch in stretches:
            size += sum(sizes[stretch.start : stretch.stop])
            check_limit(size, MAX_PLAYED, "notes and bars once its repeats are played", self._path)
        plain = [replace(bar, plays=1, opens_repeat=False, words={}) for bar in self.bars]
        return [plain[index] for stretch in stretches for index in stretch]

    def _begin(self, tokens: list[str]) -> None:
        if self.names:
            raise InputError(f"{self.where}: a second piece begins. Put each in a file of its own.")
        if KERN not in tokens:
            raise InputError(f"{self.where} should begin the music, with {KERN}.")
        check_limit(len(tokens), MAX_PARTS, "spines", self._path)
        self.spines = [Spine(kind, str(number)) for number, kind in enumerate(tokens)]
        self.names = {spine.part: "" for spine in self.spines if spine.kind == KERN}

    def _interpret(self, spine: Spine, token: str) -> None:
        if spine.kind != KERN:
            return
        if meter := METER.fullmatch(token):
            spine.signs = spine.signs._replace(meter=as_meter(int(meter[1]), int(meter[2])))
        elif tempo := TEMPO.fullmatch(token):
            self.bars[-1].tempos[spine.position] = float(tempo[1])
        elif clef := CLEF.fullmatch(token):
            spine.signs = spine.signs._replace(clef=Clef(clef[1], int(clef[3]), -len(clef[2])))
        elif token.startswith("*k["):
            spine.signs = spine.signs._replace(sharps=token.count("#") - token.count("-"))
        elif token.startswith('*I"') or (token in ("*Ivox", "*ICvox") and not self.names[spine.part]):
            self.names[spine.part] = printable(token[3:LONGEST_NAME]) if token[2] == '"' else "vox"
        elif token.startswith("*>["):
            self._order = [name.strip() for name in token[3:].rstrip("]").split(",")]
        elif token.startswith("*>") and "[" not in token and token[2:] not in self._sections:
            self._end_bar("=")
            self._sections[token[2:]] = len(self.bars) - 1
        elif token in ("*+", "*x"):
            raise InputError(f"{self.where} adds or exchanges spines ({token}), which sungrecall does not follow.")

    def _rearrange(self, tokens: list[str]) -> None:
        """Spines are split, joined and ended."""
        spines = []
        for token, run in groupby(zip(tokens, self.spines, strict=True), lambda pair: pair[0]):
            alike = [spine for _, spine in run]
            if token == "*v":
                spines.append(replace(alike[0], position=max(spine.position for spine in alike)))
            elif token == "*^":
                spines += [each for spine in alike for each in (spine, replace(spine, voice=f"{spine.voice}.2"))]
            elif token != "*-":
                spines += alike
        check_limit(len(spines), MAX_PARTS, "spines", self._path)
        self.spines = spines

    def _end_bar(self, sign: str) -> None:
        if self.bars[-1].length:
            self.bars.append(Bar())
            for spine in self.spines:
                spine.position = 0
        if re.search(r":[|!]", sign) and len(self.bars) > 1:
            self.bars[-2].plays = 2
        self.bars[-1].opens_repeat |= bool(re.search(r"[|!]:", sign))

    def _read_data(self, tokens: list[str]) -> None:
        """A spine of words belongs to the notes on its left."""
        struck: list[WrittenNote] = []
        verse = 0
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.kind == KERN:
                struck = [*(struck if spine.voice != "1" else []), *(self._add(spine, token) if token != "." else [])]
                verse = 0
            elif spine.kind in WORDS:
                verse += 1
                for note in struck if token not in (".", "|") else ():
                    note.lyrics = (note.lyrics or {}) | {verse: as_syllable(token.strip("-"), token.endswith("-"))}

    def _add(self, spine: Spine, token: str) -> list[WrittenNote]:
        """A note, a chord or a rest. A grace note takes no time, and is left out."""
        if "q" in token.lower():
            return []
        bar, voice, members = self.bars[-1], (spine.part, spine.voice), token.split()
        self._written += len(members)
        check_limit(self._written, MAX_WRITTEN, "notes and rests", self._path)
        length, division = _length(members[0])
        odd = division // (division & -division or 1)
        tuplet = as_tuplet(odd, 1 << (odd.bit_length() - 1), opens=False) if odd else None
        notes = []
        for member in members:
            if "r" in member:
                bar.rests.append(WrittenRest(voice, spine.position, length, spine.signs, tuplet))
            elif letters := PITCH.search(member):
                step, alteration = letters[1].upper(), member.count("#") - member.count("-")
                octave = 3 + len(letters[0]) if letters[1].islower() else 4 - len(letters[0])
                pitch, tied = 12 * (octave + 1) + STEPS[step] + alteration, "[" in member or "_" in member
                spelling = spelling_of(step, alteration)
                notes.append(WrittenNote(voice, spine.position, length, pitch, tied, spelling, 0, spine.signs, tuplet))
            else:
                raise ValueError(member)
        bar.notes += notes
        spine.position += length
        bar.length = max(bar.length, spine.position)
        return notes


def _length(token: str) -> tuple[float, int]:
    """In quarter notes, and the number as written. 0 is a breve, 00 a long, and 3%2 two thirds of a whole."""
    if not (written := DURATION.search(token)):
        raise ValueError(token)
    division = int(written[1])
    wholes = int(written[2] or 1) / division if division else 2 ** len(written[1])
    return 4 * wholes * (2 - 0.5 ** token.count(".")), division
