"""What every picture of a result shows: the stretch of the target that matters, and each note's mark."""

from dataclasses import dataclass

from scoring.judging.verdicts import NoteVerdict
from sungrecall.trial.result import Result

CONTEXT = 4
"""Target notes shown on either side of the part that was scored or, if that is long, of the part that was sung."""
SHOWN_WHOLE = 32
"""The most notes in a scored stretch that is drawn from end to end, however little of it was sung."""


@dataclass(frozen=True)
class Look:
    name: str
    colour: str
    on_dark: str


LOOKS = {
    "hit": Look("Right", "#13795b", "#4fcf9f"),
    "wrong_pitch": Look("Wrong pitch", "#c9342b", "#ff8a80"),
    "early": Look("Early", "#b86a00", "#f2b04e"),
    "late": Look("Late", "#b86a00", "#f2b04e"),
    "extra": Look("Extra", "#7a4cc2", "#c3a2f7"),
    "missed": Look("Missed", "#566173", "#a3adbd"),
}
NOT_SCORED = "not_scored"
QUIET = Look("Not scored", "#9aa3b2", "#737e90")
"""For another rendition than the one that was judged, and for target notes outside the scored stretch."""


@dataclass(frozen=True)
class Layout:
    """A width at which a page's pictures are set. Its stylesheet shows one of them, and scales it to fit."""

    name: str
    width: int
    prefix: str
    """Keeps the IDs of its elements apart from the other's."""


LAYOUTS = (Layout("wide", 900, ""), Layout("narrow", 340, "narrow-"))


@dataclass(frozen=True)
class Sung:
    """A note as it is drawn, on the recording's clock."""

    onset: float
    offset: float
    pitch: float
    judged: NoteVerdict | None
    """None if it was not scored."""

    @property
    def note(self) -> list[float]:
        return [self.onset, self.offset, self.pitch]

    @property
    def target_index(self) -> int | None:
        return self.judged.target_index if self.judged else None


def drawn_notes(result: Result) -> list[Sung]:
    """In order: the tones, whose verdicts are what is counted, among the heard notes of any other rendition."""
    others = [Sung(onset, offset, pitch, None) for onset, offset, pitch in result.heard.notes.tolist()]
    judged = zip(result.placed_tones.tolist(), result.diagnosis.verdicts, strict=True)
    tones = [Sung(onset, offset, pitch, verdict) for (onset, offset, pitch), verdict in judged]
    rendition = result.attempt.rendition
    return [*others[: rendition.start], *tones, *others[rendition.stop :]]


def shown_target(result: Result) -> range:
    """The indices of the target notes to draw."""
    stretch, sung = result.attempt.stretch, result.diagnosis.alignment.target
    if not len(sung):
        return stretch[:SHOWN_WHOLE]
    first, last = (stretch[0], stretch[-1]) if len(stretch) <= SHOWN_WHOLE else (int(sung[0]), int(sung[-1]))
    return range(max(0, first - CONTEXT), min(len(result.target), last + 1 + CONTEXT))


def shown_and_scored(result: Result) -> range:
    """The target notes that are drawn in full, and played."""
    shown, stretch = shown_target(result), result.attempt.stretch
    return range(max(shown.start, stretch.start), min(shown.stop, stretch.stop))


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
