"""One ABC voice's music, read into bars."""

import re

from scoring.errors import InputError
from sungrecall.formats.notation.abc_book import MUSIC, Statement
from sungrecall.formats.notation.abc_fields import ACCIDENTAL, ALTERATIONS, Settings, length, tempo
from sungrecall.formats.notation.abc_lyrics import Underlay
from sungrecall.formats.notation.bars import Bar, Placed, WrittenNote, WrittenRest
from sungrecall.formats.notation.jumps import JUMP
from sungrecall.formats.notation.written import Tuplet, as_tuplet, spelling_of
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.values import STEPS

NOTE = re.compile(rf"({ACCIDENTAL})?([A-Ga-g])([,']*)(\d*/*\d*)(-?)")
WORDS = re.compile(r'"[^"]*"|![^!|]*!|\+[^+|]*\+')
GRACE_NOTES = re.compile(r"\{[^{}]*\}")
TOKEN = re.compile(
    rf"""[\s)`\\$.y]*+(?:
     (?P<note>{NOTE.pattern})
    |(?P<words>{WORDS.pattern})
    |(?P<ending>\[\d[\d,-]*)
    |(?P<barline>
        (?P<sign>:{{0,9}}\[\|\](?::+(?![:|\[]))? | :{{0,9}}\[?\|[|\]]*:* | ::)
        (?P<passes>\d[\d,-]*)?)
    |(?P<tuplet>\((?P<notes>[2-9])(?::(?P<time>\d*)(?::(?P<count>\d*))?)?)
    |(?P<chord>\[(?P<members>[^\]]+)\](?P<chord_length>\d*/*\d*))
    |(?P<rest>[zx](?P<rest_length>\d*/*\d*))
    |(?P<bars>[ZX]\d*)
    |(?P<broken>>{{1,3}}+(?![<>])|<{{1,3}}+(?![<>]))
    |(?P<tie>-+)
    |(?P<symbol>[~H-Wh-w])
    |(?P<microtone>[_^]{{1,2}}[\d/]+)
    |(?P<silent>{GRACE_NOTES.pattern}|[(!]|$)
    |(?P<unknown>.))""",
    re.VERBOSE,
)
NOTES_IN_DISGUISE = re.compile(r"(?!f+$)(?=.*[A-Ga-g])[A-Ga-gz\d\s^_=,'/<>()~-]+")
"""Old files put a chord between plus signs, and end a line of print with `!`. Loud dynamics look like notes too."""
OCTAVE_LINE = re.compile(r"(8v|15m)[ab]\(")
STANDARD_SYMBOLS = {"S": "!segno!", "O": "!coda!"}
LONGEST_MEANING = 100
LARGEST_CHORD = 32
LARGEST_COUNT = 99
"""Of the notes in a tuplet, or the passes of a repeat."""


class VoiceReader:
    """Malformed music raises ValueError, and a feature that is not followed raises InputError."""

    def __init__(self, voice: str, settings: Settings, symbols: dict[str, str], source: object) -> None:
        self.settings = settings
        self.bars = [Bar()]
        self._voice = (voice, "")
        self._symbols = STANDARD_SYMBOLS | symbols
        self._source = source
        self._where, self._line = "", 0
        self._underlay = Underlay()
        self._accidentals: dict[tuple[str, int | None], int] = {}
        self._last: dict[tuple[str, int], WrittenNote] = {}
        """The latest note or chord, by letter and octave."""
        self._last_span = (0.0, 0.0)
        """Its position and length, or a rest's."""
        self._last_rest: WrittenRest | None = None
        self._stretches: list[tuple[float, Tuplet | None]] = []
        """What a tuplet does to each of the coming notes, the next one last."""
        self._broken = 1.0
        self._opening_dots = 1

    def read(self, statement: Statement) -> None:
        line, kind, text = statement
        self._where, self._line = f"{self._source}, line {line}", line
        bar = self.bars[-1]
        if kind == MUSIC:
            for token in TOKEN.finditer(text):
                self._read_token(token)
        elif kind == "Q":
            if (rate := tempo(text, self.settings.unit_length)) is not None:
                bar.tempos[bar.length] = rate
        elif kind == "w":
            self._underlay.read(text)
        elif kind == "U":
            self._symbols |= symbol_definition(text)
        elif kind == "s":  # a line of decorations for the music above it
            for words in WORDS.findall(text):
                self._read_words(words, is_placed=False)
        elif kind == "P":
            bar.words.setdefault(text, Placed(self._where, bar.length))
        elif kind == "I" and text.startswith(("text ", "center ")):
            if JUMP.match(printed := text.partition(" ")[2].strip()):  # further in, it may be "Washington, D.C."
                bar.words.setdefault(printed, Placed(self._where, bar.length))
        else:
            signature = self.settings.signature
            self.settings.read_field(kind, text)
            if self.settings.signature is not signature:
                self._accidentals.clear()

    def _read_token(self, token: re.Match[str]) -> None:
        kind = token.lastgroup or ""
        text = token[kind]
        match kind:
            case "note":
                written = NOTE.findall(text)
                self._add(written, length(written[0][3]))
            case "barline":
                is_doubtful = token["sign"].endswith("|:") and token.string.startswith("|", token.end())
                if is_doubtful and self.bars[-1].length and not text.startswith(":"):
                    raise InputError(f"{self._where}: '|:|' may open a repeat or close one. Write '|:' or ':|'.")
                self._end_bar(token["sign"].replace("[|]", "|"))
                self._start_ending(token["passes"] or "")
            case "ending":
                self._end_bar("||")
                self._start_ending(text)
            case "chord":
                written = self._chord_notes(token["members"])
                self._add(written, length(written[0][3]) * length(token["chord_length"]))
            case "rest":
                self._add([], length(token["rest_length"]))
            case "bars":
                if not self.settings.meter:
                    raise InputError(f"{self._where}: '{excerpt(text)}' rests for whole bars, but there is no meter.")
                beats, beat_type = self.settings.meter
                self._add([], length(text[1:]) * 4 * beats / beat_type / self.settings.unit_length)
            case "tie":
                for note in self._last.values():
                    note.tied = True
            case "broken":
                self._break_rhythm(text)
            case "tuplet":
                self._start_tuplet(int(token["notes"]), token["time"], token["count"])
            case "words":
                self._read_words(text)
            case "symbol" if text in self._symbols:
                self._read_words(self._symbols[text])
            case "microtone":
                raise InputError(f"{self._where}: '{excerpt(text)}' is a microtone, which sungrecall does not follow.")
            case "unknown":
                shown = text if text.isprintable() else f"U+{ord(text):04X}"
                raise InputError(f"{self._where}: '{shown}' is not ABC that sungrecall reads.")

    def _read_words(self, marked: str, *, is_placed: bool = True) -> None:
        """A decoration, an annotation or a chord symbol, with the marks around it."""
        text = marked[1:-1]
        if marked[0] == '"':
            text = text.lstrip("^_<>@")
        elif OCTAVE_LINE.match(text):  # programs disagree on whether the notes under it are already moved
            self.settings.unfollowed = f"the octave line {excerpt(marked)}"
        elif NOTES_IN_DISGUISE.fullmatch(text) and not JUMP.search(text):
            raise InputError(
                f"{self._where}: '{excerpt(marked)}' may be a decoration, or notes in an old dialect of ABC. "
                "Write chords as [CEG], and remove any '!' that ends a line of print."
            )
        bar = self.bars[-1]
        bar.words.setdefault(text, Placed(self._where, bar.length if is_placed else None))

    def _chord_notes(self, members: str) -> list[tuple[str, ...]]:
        written = []
        for token in TOKEN.finditer(members):
            if token.lastgroup == "note":
                written += NOTE.findall(token["note"])
            elif token.lastgroup == "tie" and written:
                written[-1] = (*written[-1][:-1], "-")
            elif token.lastgroup in ("words", "symbol", "silent", "microtone", "unknown"):
                self._read_token(token)
            elif token.lastgroup != "rest" or not written:
                raise ValueError(members)
        if not 0 < len(written) <= LARGEST_CHORD:
            raise ValueError(members)
        return written

    def _add(self, written: list[tuple[str, ...]], units: float) -> None:
        """A note, a chord or, with nothing written, a rest."""
        bar, settings = self.bars[-1], self.settings
        stretch, tuplet = self._stretches.pop() if self._stretches else (1, None)
        quarters = units * settings.unit_length * self._broken * stretch
        notes = {}
        for accidental, letter, marks, _, tie in written:
            step, octave = letter.upper(), 5 + letter.islower() + marks.count("'") - marks.count(",")
            reach = (step, octave if settings.propagation == "octave" else None)
            if not accidental:
                alteration = self._accidentals.get(reach, settings.signature.get(step, 0))
            else:
                alteration = ALTERATIONS[accidental]
                if settings.propagation != "not":
                    self._accidentals[reach] = alteration
            pitch: float = 12 * octave + STEPS[step] + alteration + sum(settings.shifts.values())
            spelling, shift = spelling_of(step, alteration), sum(settings.shifts.values())
            before = self._last.get((step, octave))
            if before and before.tied and not accidental:  # a tie carries its accidental over the bar line
                pitch, spelling, shift = before.pitch, before.spelling, int(before.shift)
            notes[step, octave] = WrittenNote(
                self._voice, bar.length, quarters, pitch, bool(tie), spelling, shift, settings.signs, tuplet
            )
        self._last_rest = None if notes else WrittenRest(self._voice, bar.length, quarters, settings.signs, tuplet)
        if self._last_rest:
            bar.rests.append(self._last_rest)
        else:
            self._underlay.add(list(notes.values()), len(self.bars), self._line)
        self._last, self._last_span, self._broken = notes, (bar.length, quarters), 1.0
        bar.notes += notes.values()
        bar.length += quarters

    def _break_rhythm(self, sign: str) -> None:
        if self._broken != 1:
            raise ValueError(sign)
        short = 1 / 2 ** len(sign)
        before, self._broken = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
        position, quarters = self._last_span
        bar = self.bars[-1] if self.bars[-1].length or len(self.bars) == 1 else self.bars[-2]
        bar.length = position + quarters * before
        for note in self._last.values():
            note.length *= before
        if self._last_rest:
            self._last_rest.length *= before

    def _start_tuplet(self, notes: int, time: str | None, count: str | None) -> None:
        if self._stretches:
            raise InputError(f"{self._where}: a tuplet starts within a tuplet, which sungrecall does not follow.")
        is_compound = self.settings.meter is not None and self.settings.meter[0] in (6, 9, 12)
        usual_time = 3 if notes in (2, 4, 8) or (is_compound and notes in (5, 7, 9)) else 2
        in_time_of = length(time or str(usual_time))
        places = reversed(range(min(LARGEST_COUNT, int(count or notes))))
        self._stretches = [(in_time_of / notes, as_tuplet(notes, int(in_time_of), not place)) for place in places]

    def _end_bar(self, sign: str) -> None:
        self._accidentals.clear()
        if self.bars[-1].length:
            self.bars.append(Bar(endings=self.bars[-1].endings))
        if sign != "|":
            self.bars[-1].endings = frozenset()
        sign = ":|:" if sign == "::" else sign
        closing_dots, opening_dots = len(sign) - len(sign.lstrip(":")), len(sign) - len(sign.rstrip(":"))
        if closing_dots and len(self.bars) > 1:
            # Each pair of dots is one more pass, but `::|` is also written for the sign between two repeats.
            if closing_dots != self._opening_dots:
                raise InputError(f"{self._where}: '{excerpt(sign)}' does not match the sign that opens its repeat.")
            self.bars[-2].plays = 1 + closing_dots
            self._opening_dots = 1
        if opening_dots:
            self.bars[-1].opens_repeat, self._opening_dots = True, opening_dots

    def _start_ending(self, passes: str) -> None:
        if passes:
            self.bars[-1].endings = frozenset()
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", passes):
            if int(last or first) > LARGEST_COUNT:
                raise ValueError(passes)
            self.bars[-1].endings |= set(range(int(first), int(last or first) + 1))


def symbol_definition(text: str) -> dict[str, str]:
    """A U: field, as in `T = !trill!`."""
    symbol, _, meaning = (half.strip() for half in text.partition("="))
    if len(symbol) != 1 or not symbol.isascii() or len(meaning) > LONGEST_MEANING:
        raise ValueError(text)
    return {symbol: meaning if WORDS.fullmatch(meaning) else f"!{meaning}!"}
