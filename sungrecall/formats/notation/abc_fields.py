"""What ABC's fields and directives say about pitch and time. Anything malformed raises ValueError."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from sungrecall.formats.notation.written import FIFTHS, Clef, Signs, as_meter
from sungrecall.formats.quoting import excerpt

ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
ACCIDENTAL = r"\^\^?|__?|="
MODE_FIFTHS = {"maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
TONIC_FIFTHS = {"#": 7, "♯": 7, "b": -7, "♭": -7, "n": 0, "": 0}
KEY = re.compile(
    rf"""(?P<tonic>[A-Ga-g])(?P<sign>[#♯b♭n]?)\ ?
    (?i:(?P<mode>maj|min|ion|dor|phr|lyd|mix|aeo|loc|m(?![a-z]))[a-z]*\.?)?\ ?
    (?P<explicit>(?i:exp))?(?P<extra>(?:\ ?(?:{ACCIDENTAL})[A-Ga-g][,']*)*)(?:\ none)?""",
    re.VERBOSE,
)
BAGPIPE_KEY = re.compile(r"^H[Pp]")
CLEF = re.compile(
    r"(?:clef=\w+?|treble|bass|alto|tenor|baritone|soprano|mezzo(?:soprano)?|perc)\d?(?:([+-](?:8|15))|[_^]8)?(?:va)?",
    re.IGNORECASE,
)
CLEF_SEMITONES = {None: 0, "+8": 12, "-8": -12, "+15": 24, "-15": -24}
CLEFS = {
    **{"treble": Clef("G", 2), "bass": Clef("F", 4), "baritone": Clef("F", 3), "tenor": Clef("C", 4)},
    **{"alto": Clef("C", 3), "mezzo": Clef("C", 2), "soprano": Clef("C", 1)},
}
CLEF_NAME = re.compile(rf"(?:clef=)?({'|'.join(CLEFS)})[a-z]*([1-5])?")
SETTING = re.compile(r"([a-z][\w:-]*)=(.*)|[+-]8va")
SPACED_SETTING = re.compile(r"\b(clef|octave|transpose|middle|stafflines)(?: ?= ?| ?(?=[+-]?\d))")
METER = re.compile(r"(?<![\d+])([\d+]+)\)? ?/ ?(\d+)")
NAMED_METERS = {"C": (4, 4), "C|": (2, 2)}
METER_SYMBOLS = {"C": "common", "C|": "cut"}
QUOTED = re.compile(r'"[^"]*"')
UNFOLLOWED_DIRECTIVE = re.compile(
    r"abc-include|microscale|voicemap|temperament|transpose(?! 0$)"
    r"|MIDI (c(?! 60$)|pitchbend(?! 0 64$)|snt|tuningsystem|temperament(linear|equal)?|channel 10)\b"
)
LONGEST = 1e6
"""No length, count or transposition comes near this, and sums of such numbers stay finite."""


@dataclass
class Settings:
    """What is in force in one voice."""

    unit: float | None = None
    """The length of a bare letter, in quarter notes."""
    meter: tuple[int, int] | None = (4, 4)
    signature: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, int] = field(default_factory=dict)
    """Semitones, by what asked for them."""
    propagation: str = "pitch"
    """How far an accidental holds in its bar: `not` at all, in its `octave`, or at its `pitch` in every octave."""
    unfollowed: str = ""
    signs: Signs = field(default_factory=Signs)

    @property
    def unit_length(self) -> float:
        is_short_meter = self.meter is not None and self.meter[0] / self.meter[1] < 3 / 4
        return self.unit or (1 / 4 if is_short_meter else 1 / 2)

    def read_field(self, kind: str, text: str) -> None:
        """Dictionaries are replaced and never changed, so that voices can start from shallow copies."""
        if kind == "L":
            self.unit = 4 * length(text.replace(" ", ""))
        elif kind == "M":
            self.meter = _meter(text.replace(" + ", "+"))
            printed = self.meter and as_meter(*self.meter, METER_SYMBOLS.get(text.upper(), ""))
            self.signs = self.signs._replace(meter=printed)
        elif kind == "K":
            if key := " ".join(self._read_clef_and_shifts(text)):
                sharps, self.signature = _signature(key)
                self.signs = self.signs._replace(sharps=sharps)
        elif kind == "V":
            self._read_clef_and_shifts("".join(text.split(maxsplit=1)[1:]))
        elif kind == "I":
            self._read_directive(" ".join(text.replace("=", " ").split()))

    def _read_clef_and_shifts(self, text: str) -> list[str]:
        """Returns the words that are neither."""
        others = []
        for word in SPACED_SETTING.sub(r"\1=", " ".join(QUOTED.sub("", text).split())).split():
            if clef := CLEF.fullmatch(word):
                self._shift("clef", CLEF_SEMITONES[clef[1]])
                self.signs = self.signs._replace(clef=_clef(word, CLEF_SEMITONES[clef[1]] // 12))
                if "perc" in word:
                    self.unfollowed = "the percussion clef"
            elif not (setting := SETTING.fullmatch(word)):
                others.append(word)
            elif setting[1] in ("transpose", "t"):
                self._shift("transpose", int(setting[2]))
            elif setting[1] == "octave":
                self._shift("octave", 12 * int(setting[2]))
            elif setting[1] in ("shift", "sound", "instrument"):
                self.unfollowed = f"ABC 2.2's {setting[1]}="
        return others

    def _read_directive(self, text: str) -> None:
        match text.split():
            case ["propagate-accidentals", ("not" | "octave" | "pitch") as reach]:
                self.propagation = reach
            case ["MIDI", "nobarlines" | "barlines" as switch]:
                self.propagation = "not" if switch == "nobarlines" else "pitch"
            case ["MIDI", "transpose", semitones]:
                self._shift("MIDI", int(semitones))
            case ["MIDI", "rtranspose", semitones]:
                self._shift("MIDI", self.shifts.get("MIDI", 0) + int(semitones))
            case ["octave", octaves]:
                self._shift("octave", 12 * int(octaves))
            case ["propagate-accidentals", *_] | ["MIDI", "transpose" | "rtranspose", *_]:
                raise ValueError(text)
            case _ if UNFOLLOWED_DIRECTIVE.match(text):
                self.unfollowed = f"the directive '%%{excerpt(text)}'"

    def _shift(self, cause: str, semitones: int) -> None:
        if abs(semitones) > LONGEST:
            raise ValueError(semitones)
        self.shifts = self.shifts | {cause: semitones}


@lru_cache(maxsize=256)
def length(text: str) -> float:
    """`3/2`, `2`, `/` and `//` as multiples of the unit."""
    numerator, *rest = text.split("/")
    multiple: float = int(numerator or 1) / (int(rest[-1]) if rest and rest[-1] else 2 ** len(rest))
    if not 1 / LONGEST < multiple < LONGEST:
        raise ValueError(text)
    return multiple


def tempo(text: str, unit: float) -> float | None:
    """Quarter notes a minute from a Q: field, unless it has only words. `120` and `C3=40` count in units."""
    beats, _, rate = QUOTED.sub("", text).rpartition("=")
    if not rate.strip():
        return None
    if units := re.fullmatch(r"(?:[CL]([\d/]*))?", beats.strip()):
        return float(rate) * unit * length(units[1] or "")
    if fractions := re.findall(r"(?<!\d)\d+ ?/ ?\d+(?![\d.])", beats):
        return float(rate) * sum(4 * length(fraction) for fraction in fractions)
    raise ValueError(text)


def _meter(text: str) -> tuple[int, int] | None:
    """None for free meter."""
    if meter := METER.search(text):
        beats, beat_type = sum(map(int, meter[1].split("+"))), int(meter[2])
        if not (0 < beats < LONGEST and 0 < beat_type < LONGEST):
            raise ValueError(text)
        return beats, beat_type
    return NAMED_METERS.get(text.upper())


def _clef(word: str, octaves: int) -> Clef | None:
    if not (name := CLEF_NAME.match(word.lower())):
        return None
    shape, line, _ = CLEFS[name[1]]
    return Clef(shape, int(name[2] or line), octaves)


def _signature(text: str) -> tuple[int, dict[str, int]]:
    """The sharps of the key that is named, and each letter's alteration once any extra signs are added."""
    if text.lower() == "none":
        return 0, {}
    key = KEY.fullmatch(BAGPIPE_KEY.sub("Amix", text))
    if not key:
        raise ValueError(text)
    sharps = FIFTHS.index(key["tonic"].upper()) - 1 + TONIC_FIFTHS[key["sign"]]
    sharps = 0 if key["explicit"] else sharps + MODE_FIFTHS[(key["mode"] or "maj").lower()]
    signature = {letter: (sharps - place + 6) // 7 for place, letter in enumerate(FIFTHS)}
    extra = re.findall(rf"({ACCIDENTAL})([A-Ga-g])", key["extra"])
    return sharps, signature | {letter.upper(): ALTERATIONS[sign] for sign, letter in extra}
