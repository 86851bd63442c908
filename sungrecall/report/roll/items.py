"""What the roll shows, whatever its width: each target note with the note sung for it, and the figures of both."""

from dataclasses import dataclass

from scoring.judging.verdicts import NoteVerdict
from scoring.notes import OCTAVE
from sungrecall.report.places import Places
from sungrecall.report.scene import LOOKS, NOT_SCORED, Sung, drawn_notes, shown_target
from sungrecall.report.staves.score import complete_score
from sungrecall.report.staves.spelling import KeySignature, fifths_moved, names, pitch_name, spell
from sungrecall.trial.result import Result


@dataclass(frozen=True)
class Item:
    """A target note, a sung note, or one of each."""

    verdict: str
    figures: str
    number: int | None = None
    """The target note's, counted from 1."""
    wanted: list[float] | None = None
    """Where the verdicts expected it."""
    sung: Sung | None = None
    sung_index: int | None = None

    @property
    def notes(self) -> list[list[float]]:
        return [note for note in (self.wanted, self.sung and self.sung.note) if note]

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("hit", NOT_SCORED)


class PitchNames:
    """As the target spells them, both in the key that was played and in the one that it was judged in."""

    def __init__(self, result: Result) -> None:
        self._notes = complete_score(result.target, result.trial.notation).notes
        shown, shift = shown_target(result), round(result.diagnosis.reference)
        key = self._notes[shown.start].key
        moved = fifths_moved(key.sharps, shift)
        self._key = KeySignature(key.sharps + moved, key.minor)
        self._spellings = {(self._notes[i].pitch + shift) % OCTAVE: self._notes[i].spelling + moved for i in shown}

    def played(self, index: int) -> str:
        return pitch_name(self._notes[index].pitch, self._notes[index].spelling)

    def sung(self, pitch: float) -> str:
        whole = round(pitch)
        spelling = self._spellings.get(whole % OCTAVE)
        return pitch_name(
            whole, spelling if spelling is not None and names(spelling, whole) else spell(whole, self._key)
        )


def roll_items(result: Result, pitch_names: PitchNames) -> list[Item]:
    placed, places, missed = result.placed_target.tolist(), Places(result.trial.notation), result.diagnosis.missed

    def target(index: int) -> str:
        return f"Target {places.name([index])}, {pitch_names.played(index)} as played"

    items = []
    for index, sung in enumerate(drawn_notes(result)):
        what = f"Sung {pitch_names.sung(sung.pitch)} (MIDI {sung.pitch:.2f}), {sung.onset:.2f} to {sung.offset:.2f} s"
        if (judged := sung.judged) is None:
            items.append(Item(NOT_SCORED, f"{what}: not scored.", sung=sung, sung_index=index))
        elif (wanted := judged.target_index) is None:
            items.append(
                Item("extra", f"{what}: extra. Certainty {judged.certainty:.2f}.", sung=sung, sung_index=index)
            )
        else:
            figures = f"{target(wanted)}: {_judgement(judged, result.profile.pitch_tolerance)} {what}."
            items.append(Item(judged.verdict, figures, wanted + 1, placed[wanted], sung, index))
    for index in sorted(set(shown_target(result)) - set(result.diagnosis.alignment.target.tolist())):
        if index in missed:
            items.append(
                Item("missed", f"{target(index)}: missed. Certainty {missed[index]:.2f}.", index + 1, placed[index])
            )
        else:
            items.append(Item(NOT_SCORED, f"{target(index)}: not scored.", index + 1, placed[index]))
    return items


def _judgement(note: NoteVerdict, tolerance: float) -> str:
    words = f"{LOOKS[note.verdict].name.lower()}, {note.cents:+z.0f} cents, {note.timing_ms:+z.0f} ms."
    if note.verdict != "wrong_pitch" and abs(note.cents or 0) > tolerance:
        limit = tolerance + (note.allowance or 0)
        words += f" Up to {limit:.0f} cents pass here, as a short note or an unsteady key is hard to measure."
    return f"{words} Credit {note.credit:.2f}, certainty {note.certainty:.2f}."
