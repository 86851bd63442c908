"""ABC notation, version 2.1.

Verovio's importer is not used: it forgets an accidental within its bar, ignores triplets and drops an open last bar.
"""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.bars import Bar, WrittenNote, play
from sungrecall.formats.limits import MAX_ABC_BYTES, check_file
from sungrecall.formats.parts import Part
from sungrecall.formats.values import STEPS

FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
NOTE = re.compile(r"(\^\^?|__?|=)?([A-Ga-g])([,']*)(\d*/*\d*)(-?)")
TOKEN = re.compile(
    rf"""(?P<field>\[[A-Za-z]:[^\]]*\])
    |(?P<jump>[!+](?:D\.[CS]\.|dacapo)[^!+]*[!+])
    |(?P<silent>"[^"]*"|![^!|]*!|\+[^+|]*\+|\{{[^}}]*\}})
    |(?P<ending>\[\d[\d,-]*)
    |(?P<barline>(?P<sign>:*\[?\|[|\]]*:*|::)(?P<passes>\d[\d,-]*)?)
    |(?P<tuplet>\((?P<notes>[2-9])(?::(?P<time>\d*)(?::(?P<count>\d*))?)?)
    |(?P<chord>\[(?P<members>[^\]]+)\](?P<chord_length>\d*/*\d*))
    |(?P<note>{NOTE.pattern})
    |(?P<rest>[zx](?P<rest_length>\d*/*\d*))
    |(?P<bars>[ZX]\d*)
    |(?P<broken>>{{1,3}}|<{{1,3}})
    |(?P<tie>-)
    |(?P<mark>[\s()`\\$!.~yH-Wh-w])
    |(?P<unknown>.)""",
    re.VERBOSE,
)
KEY = re.compile(r"([A-G])([#b]?)\s*(maj|min|ion|dor|phr|lyd|mix|aeo|loc|m\b)?", re.IGNORECASE)
MODE_FIFTHS = {"maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
FIFTHS = "FCGDAEB"
ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}


def abc_parts(path: Path) -> list[Part]:
    """Every voice of every tune in the file."""
    check_file(path, MAX_ABC_BYTES)
    tunes: list[_Tune] = []
    for number, raw in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        line = re.sub(r"(?<!\\)%.*", "", raw).strip()
        header = FIELD.match(line)
        try:
            if header and (header[1] == "X" or not tunes):
                tunes.append(_Tune())
            if header:
                tunes[-1].read_field(header[1], header[2].strip())
            elif tunes and tunes[-1].has_key and not raw.strip():
                tunes[-1].ended = bool(tunes[-1].voice.last)
            elif tunes and tunes[-1].has_key:
                tunes[-1].read_music(line, f"{path}, line {number}")
        except InputError:
            raise
        except (ValueError, ArithmeticError):
            raise InputError(f"{path}, line {number}: '{line[:60]}' can't be read as ABC.") from None
    if not any(tune.has_key for tune in tunes):
        raise InputError(f"{path} is not ABC notation: it has no K: line, which ends a tune's header.")
    return [
        Part(voice.name if len(tunes) == 1 and voice.name else f"{tune.title} {voice.name}".strip(), notes)
        for tune in tunes
        for voice in tune.voices.values()
        for notes in play(voice.bars, path).values()
    ]


@dataclass
class _Voice:
    name: str = ""
    unit: Fraction | None = None
    """The length of a bare letter, in quarter notes."""
    meter: tuple[int, int] = (4, 4)
    signature: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, int] = field(default_factory=dict)
    bars: list[Bar] = field(default_factory=lambda: [Bar()])
    accidentals: dict[str, int] = field(default_factory=dict)
    """By letter: in ABC an accidental holds in every octave until the bar line."""
    last: list[WrittenNote] = field(default_factory=list)
    last_letters: dict[tuple[str, int], WrittenNote] = field(default_factory=dict)
    last_length: Fraction = Fraction(0)
    stretches: list[Fraction] = field(default_factory=list)
    """What a tuplet does to each of the coming notes."""
    broken: Fraction = Fraction(1)

    @property
    def unit_length(self) -> Fraction:
        return self.unit or Fraction(1, 4 if Fraction(*self.meter) < 0.75 else 2)

    def add(self, written: list[tuple[str, ...]], length: Fraction) -> None:
        """A note, a chord or, with nothing written, a rest."""
        bar = self.bars[-1]
        length *= self.unit_length * self.broken * (self.stretches.pop() if self.stretches else 1)
        letters = {}
        for accidental, letter, marks, _, tie in written:
            step, octave = letter.upper(), 5 + letter.islower() + marks.count("'") - marks.count(",")
            if accidental:
                self.accidentals[step] = ALTERATIONS[accidental]
            pitch: float = 12 * octave + STEPS[step] + self.accidentals.get(step, self.signature.get(step, 0))
            pitch += sum(self.shifts.values())
            before = self.last_letters.get((step, octave))
            if before and before.tied and not accidental:
                pitch = before.pitch  # a tie carries its accidental over the bar line
            letters[step, octave] = WrittenNote(("", ""), bar.length, length, pitch, bool(tie))
        self.last, self.last_letters, self.last_length = list(letters.values()), letters, length
        self.broken = Fraction(1)
        bar.notes += self.last
        bar.length += length

    def break_rhythm(self, sign: str) -> None:
        short = Fraction(1, 2 ** len(sign))
        before, self.broken = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
        self.bars[-1].length += self.last_length * (before - 1)
        for note in self.last:
            note.length *= before

    def end_bar(self, sign: str) -> None:
        self.accidentals = {}
        if self.bars[-1].length:
            self.bars.append(Bar(endings=self.bars[-1].endings))
        if sign != "|":
            self.bars[-1].endings = frozenset()
        if sign.startswith(":") and len(self.bars) > 1:
            self.bars[-2].plays = 2
        self.bars[-1].opens_repeat |= sign.endswith(":")

    def start_ending(self, passes: str) -> None:
        for first, last in re.findall(r"(\d)(?:-(\d))?", passes):
            self.bars[-1].endings |= set(range(int(first), int(last or first) + 1))

    def read_field(self, name: str, value: str) -> None:
        if name == "L":
            self.unit = 4 * _length(value.replace(" ", ""))
        elif name == "M" and (meter := re.search(r"([\d+]+)\)?\s*/\s*(\d+)", value)):
            self.meter = (sum(map(int, meter[1].split("+"))), int(meter[2]))
        elif name == "K":
            self.signature = _signature(value, self.signature)
        if name in "KV":
            for setting, amount in re.findall(r"\b(octave|transpose|treble|bass)=?([+-]?\d+)", value):
                octaves = {"octave": 12 * int(amount), "transpose": int(amount)}
                self.shifts[setting] = octaves.get(setting, {"-8": -12, "+8": 12}.get(amount, 0))


class _Tune:
    def __init__(self) -> None:
        self.title = ""
        self.has_key = self.ended = False
        self.header: list[tuple[str, str]] = []
        self.voice = _Voice()
        self.voices = {"": self.voice}

    def read_field(self, name: str, value: str) -> None:
        if name == "T":
            self.title = self.title or value
        elif name == "V":
            self._switch_voice(value)
        elif name in "LMKQ" and self.has_key:
            self._apply(self.voice, [(name, value)])
        elif name in "LMKQ":
            self.header.append((name, value))
            if name == "K":
                self.has_key = True
                for voice in self.voices.values():
                    self._apply(voice, self.header)
                self.voice = list(self.voices.values())[min(1, len(self.voices) - 1)]

    def _switch_voice(self, value: str) -> None:
        key = "".join(value.split()[:1])
        if key not in self.voices:
            name = re.search(r'\b(?:name|nm)="?([^"]*)', value)
            self.voices[key] = _Voice(name[1] if name else key)
            if self.has_key:
                self._apply(self.voices[key], self.header)
        self.voice = self.voices[key]
        self.voice.read_field("V", value)

    @staticmethod
    def _apply(voice: _Voice, fields: list[tuple[str, str]]) -> None:
        for name, value in fields:
            voice.read_field(name, value)
        voice.unit = voice.unit_length  # a later change of meter leaves it alone
        for name, value in fields:
            beats, _, rate = re.sub(r'"[^"]*"', "", value).rpartition("=")
            if name == "Q" and rate.strip():
                beat = sum(4 * _length(part) for part in re.findall(r"\d+/\d+", beats)) or voice.unit
                voice.bars[-1].tempos[voice.bars[-1].length] = float(rate) * float(beat)

    def read_music(self, line: str, where: str) -> None:
        for token in TOKEN.finditer(line):
            if self.ended:
                if "|" in line:
                    raise InputError(f"{where}: music follows a blank line, which ends a tune. Remove the blank line.")
                return
            voice, text = self.voice, token[0]
            match token.lastgroup:
                case "field":
                    self.read_field(text[1], text[3:-1].strip())
                case "note" | "chord":
                    written = NOTE.findall(token["members"] or text)
                    if not written:
                        raise ValueError(text)
                    voice.add(written, _length(written[0][3]) * _length(token["chord_length"] or ""))
                case "rest":
                    voice.add([], _length(token["rest_length"]))
                case "bars":
                    voice.add([], int(text[1:] or 1) * 4 * Fraction(*voice.meter) / voice.unit_length)
                case "tie":
                    for note in voice.last:
                        note.tied = True
                case "broken":
                    voice.break_rhythm(text)
                case "tuplet":
                    notes, compound = int(token["notes"]), voice.meter[0] in (6, 9, 12)
                    time = int(token["time"] or (3 if notes in (2, 4, 8) or (compound and notes % 3) else 2))
                    voice.stretches = [Fraction(time, notes)] * min(99, int(token["count"] or notes))
                case "barline":
                    voice.end_bar(token["sign"])
                    voice.start_ending(token["passes"] or "")
                case "ending":
                    voice.end_bar("||")
                    voice.start_ending(text)
                case "jump":
                    raise InputError(f"{where} has a da capo or dal segno. Write the repeat out.")
                case "unknown":
                    raise InputError(f"{where}: '{text}' is not ABC that sungrecall reads.")


def _length(text: str) -> Fraction:
    """`3/2`, `2`, `/` and `//` as multiples of the unit."""
    numerator, *rest = text.split("/")
    length = Fraction(int(numerator or 1), int(rest[-1]) if rest and rest[-1] else 2 ** len(rest))
    if length <= 0:
        raise ValueError(text)
    return length


def _signature(value: str, current: dict[str, int]) -> dict[str, int]:
    words = [word for word in value.split() if not re.match(r"\w+=|treble|bass|alto|tenor", word)]
    if words in ([], ["none"]):
        return {} if words else current
    key = KEY.match(" ".join(words))
    if not key:
        raise ValueError(value)
    fifths = FIFTHS.index(key[1].upper()) - 1 + 7 * {"#": 1, "b": -1}.get(key[2], 0)
    fifths = 0 if "exp" in words else fifths + MODE_FIFTHS[(key[3] or "maj").lower()]
    signature = {letter: (fifths - place + 6) // 7 for place, letter in enumerate(FIFTHS)}
    extra = re.findall(r"(\^\^?|__?|=)([A-Ga-g])", " ".join(words))
    return signature | {letter.upper(): ALTERATIONS[sign] for sign, letter in extra}
