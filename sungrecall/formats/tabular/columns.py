"""What the columns of a note file or pitch track mean, from its header or from `--columns`."""

import re
from dataclasses import dataclass

from scoring.errors import InputError

ROLES = {
    "onset": "onset onsets start starts begin on tmin xmin",
    "offset": "offset offsets end ends stop off tmax xmax",
    "duration": "duration durations dur durs length",
    "time": "time times t timestamp",
    "hz": "hz hertz freq frequency frequencies f0",
    "midi": "midi",
    "pitch": "pitch pitches note notes",
    "confidence": "confidence conf periodicity",
    "voiced": "voiced voicing vuv",
}
WORDS = {word: role for role, words in ROLES.items() for word in words.split()}
START_ROLES = ("onset", "time")
END_ROLES = ("offset", "duration")
PITCH_ROLES = ("midi", "pitch", "hz", "note", "value")
"""In order of preference. `note` is often a counter, and `value`, Sonic Visualiser's name, could be anything."""
UNITS = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0) | dict.fromkeys(
    ("ms", "msec", "millis", "milliseconds"), 0.001
)
OTHER_PITCH_UNITS = {
    **dict.fromkeys(("st", "semitone", "semitones"), "semitones"),
    **dict.fromkeys(("cent", "cents"), "cents"),
    **dict.fromkeys(("mel", "mels"), "mel"),
    **dict.fromkeys(("log", "log2", "log10", "loghz"), "log Hz"),
    "erb": "ERB",
    "bark": "Bark",
}
FILLERS = {"in", "is", "number", "num", "name", "value", "flag"}
ORDERS = {
    "midi": "onset,offset,midi",
    "hz": "onset,offset,hz",
    "tony": "onset,hz,duration",
    "sonic-annotator": "onset,duration,hz",
    "midi-toolbox": "skip,skip,skip,midi,skip,onset,duration",
}
ADVICE = (
    "Say what the columns are: --columns hz (onset, offset, Hz), --columns tony (onset, Hz, duration), "
    "--columns sonic-annotator (onset, duration, Hz), --columns midi (onset, offset, MIDI), "
    "or any order, such as --columns onset,duration,midi."
)


@dataclass(frozen=True)
class Column:
    index: int
    role: str
    scale: float = 1.0


Layout = dict[str, Column]
"""The columns to read, by role. Notes have an `offset` or a `duration`, and a pitch track has neither."""


def holds_notes(layout: Layout) -> bool:
    return any(role in layout for role in END_ROLES)


def pitch_column(layout: Layout) -> Column:
    return next(layout[role] for role in PITCH_ROLES if role in layout)


def columns_needed(layout: Layout) -> int:
    return max(column.index for column in layout.values()) + 1


def words_of(name: str) -> list[str]:
    """`Pitch (Hz)`, `pitch_hz` and `pitchHz` are all pitch and hz."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def name_columns(header: list[str]) -> list[Column]:
    """The columns whose names are understood: `Onset`, `start_ms`, `Pitch (Hz)`, `midiNote`."""
    columns = []
    for index, name in enumerate(header):
        words = words_of(name)
        if role := _role(words):
            columns.append(Column(index, role, min(UNITS.get(word, 1.0) for word in words)))
    return columns


def _role(words: list[str]) -> str | None:
    if not words or not all(word in WORDS or word in UNITS or word in FILLERS for word in words):
        return None
    if words == ["value"]:
        return "value"
    named = {WORDS.get(word) for word in words}
    role = next((role for role in ROLES if role in named), "time" if words[0] in UNITS else None)
    return "note" if role == "pitch" and not words[0].startswith("pitch") else role


def other_pitch_unit(header: list[str]) -> str | None:
    """The unit of a column that gives pitch in neither Hz nor MIDI, as Praat's `F0_st__100_` and `F0_mel` do."""
    for words in map(words_of, header):
        is_pitch = len(words) == 1 or any(WORDS.get(word) in PITCH_ROLES for word in words)
        if is_pitch and (units := [OTHER_PITCH_UNITS[word] for word in words if word in OTHER_PITCH_UNITS]):
            return units[0]
    return None


def choose_layout(columns: list[Column], source: object) -> Layout:
    """One column each for a note's start, end and pitch, or for a frame's time, pitch and confidence."""

    def first(*roles: str) -> Layout:
        for role in roles:
            found = [column for column in columns if column.role == role]
            if len(found) > 1:
                places = " and ".join(str(column.index + 1) for column in found)
                raise InputError(f"{source}: columns {places} each give the {role}. Keep one of them.")
            if found:
                return {"pitch" if role == "note" else role: found[0]}
        return {}

    start, end, pitch = first(*START_ROLES), first(*END_ROLES), first(*PITCH_ROLES)
    if not start or not pitch:
        raise InputError(
            f"{source} has no {'pitch' if start else 'onset'} column. "
            "A note file has the header onset,offset,pitch and a pitch track has time,hz."
        )
    (start_column,) = start.values()
    if end:
        return {"onset": start_column} | end | pitch
    return {"time": start_column} | first("hz", *PITCH_ROLES) | first("confidence") | first("voiced")


def given_layout(order: str) -> Layout:
    """The layout that `--columns` names. `skip` stands for a column to ignore."""
    names = [name.strip() for name in ORDERS.get(order.strip().lower(), order).split(",")]
    columns = name_columns(names)
    if len(columns) + names.count("skip") != len(names):
        raise InputError(f"--columns {order} is not understood. {ADVICE}")
    return choose_layout(columns, f"--columns {order}")
