"""What the columns of a note file or pitch track mean, from its header or from `--columns`."""

import re
from dataclasses import dataclass

from scoring.errors import InputError

ROLES = {
    "onset": "onset onsets start starts begin on tmin xmin",
    "offset": "offset offsets end ends stop off tmax xmax",
    "duration": "duration durations dur length",
    "time": "time times t timestamp",
    "hz": "hz hertz freq frequency frequencies f0",
    "midi": "midi",
    "pitch": "pitch pitches note notes",
    "confidence": "confidence conf",
    "voiced": "voiced voicing",
}
WORDS = {word: role for role, words in ROLES.items() for word in words.split()}
UNITS = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0) | dict.fromkeys(
    ("ms", "msec", "millis", "milliseconds"), 0.001
)
FILLERS = {"in", "number", "num", "name", "value", "flag"}
ORDERS = {
    "midi": "onset,offset,midi",
    "hz": "onset,offset,hz",
    "tony": "onset,hz,duration",
    "sonic-annotator": "onset,duration,hz",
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
"""The columns to read, by role."""


def name_columns(header: list[str]) -> list[Column]:
    """The columns whose names are understood: `Onset`, `start_ms`, `Pitch (Hz)`, `midiNote`."""
    columns = []
    for index, cell in enumerate(header):
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())
        if all(word in WORDS or word in UNITS or word in FILLERS for word in words):
            roles = {WORDS.get(word) for word in words}
            role = next((role for role in ROLES if role in roles), "time" if words and words[0] in UNITS else None)
            if role == "pitch" and not words[0].startswith("pitch"):
                role = "note"  # often a counter or a comment, so any other pitch column comes first
            if role:
                columns.append(Column(index, role, min(UNITS.get(word, 1.0) for word in words)))
    return columns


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

    start, end, pitch = first("onset", "time"), first("offset", "duration"), first("midi", "pitch", "hz", "note")
    if start and end and pitch:
        return {"onset": next(iter(start.values()))} | end | pitch
    if "time" in start and pitch:
        return start | first("hz", "midi", "pitch", "note") | first("confidence") | first("voiced")
    lacks = "onset" if not start else "offset or duration" if pitch else "pitch"
    raise InputError(
        f"{source} has no {lacks} column. A note file has the header onset,offset,pitch and a pitch track has time,hz."
    )


def given_layout(order: str) -> Layout:
    """The layout that `--columns` names. `skip` stands for a column to ignore."""
    names = [name.strip() for name in ORDERS.get(order.strip().lower(), order).split(",")]
    columns = name_columns(names)
    if len(columns) + names.count("skip") != len(names):
        raise InputError(f"--columns {order} is not understood. {ADVICE}")
    return choose_layout(columns, f"--columns {order}")
