"""What every picture of a result shows: the stretch of the target that matters, and each note's mark."""

from dataclasses import dataclass

from scoring.judging.diagnosis import NoteVerdict
from sungrecall.result import Result

CONTEXT = 4
"""Target notes shown on either side of a recall that covers only part of a long melody."""
SHOWN_WHOLE = 32


@dataclass(frozen=True)
class Look:
    name: str
    colour: str


LOOKS = {
    "hit": Look("Right", "#13795b"),
    "wrong_pitch": Look("Wrong pitch", "#c9342b"),
    "early": Look("Early", "#b86a00"),
    "late": Look("Late", "#b86a00"),
    "extra": Look("Extra", "#7a4cc2"),
    "missed": Look("Missed", "#566173"),
}


def shown_target(result: Result) -> range:
    """The indices of the target notes to draw."""
    count, sung = len(result.target), result.diagnosis.alignment.target
    if count <= SHOWN_WHOLE or not len(sung):
        return range(min(count, SHOWN_WHOLE))
    return range(max(0, int(sung[0]) - CONTEXT), min(count, int(sung[-1]) + 1 + CONTEXT))


def symbol(note: NoteVerdict) -> str:
    """The verdict, with a wrong pitch told apart as sharp or flat."""
    if note.verdict == "wrong_pitch":
        return "sharp" if (note.cents or 0) > 0 else "flat"
    return note.verdict


def mistake_label(note: NoteVerdict) -> str:
    """A word or two to print beside a note; nothing for a right one."""
    match note.verdict:
        case "wrong_pitch":
            return f"{abs(note.cents or 0):.0f}¢ {symbol(note)}"
        case "early" | "late":
            return f"{abs(note.timing_ms or 0):.0f} ms {note.verdict}"
    return "extra" if note.verdict == "extra" else ""
