"""A recording as the target: the notes of a model that a teacher sang or played."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH
from sungrecall.formats.errors import NotNotesError
from sungrecall.formats.inline import as_inline
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.targets import read_melody
from sungrecall.messages import tell
from sungrecall.trial.flags import explain
from sungrecall.trial.hear import hear
from sungrecall.trial.trial import Trial

# Our own choices
FAINT = 0.8
"""Of confidence. Half of the pieces of held notes begin more faintly, and a tenth of true repeats."""
LONG_HOLD, FAINT_AFTER_LONG_HOLD = 1.5, 0.9
"""Seconds, and confidence. In so long a note, a turn of the vowel is likelier than in a short one."""
TOUCHING, SAME_PITCH = 0.05, 0.75
"""Seconds and semitones."""
SCRAP_SECONDS = 0.15


def read_any_target(spec: str | Path | ArrayLike, *, columns: str | None, track: int | str | None) -> Melody:
    """As `read_melody`, but it also hears a recording or a pitch track, and says what it heard."""
    try:
        return read_melody(spec, columns=columns, track=track)
    except NotNotesError:
        model = hear_model(Path(str(spec)), columns)
    tell(" ".join([f"The target is what was heard in {spec!s}: {as_inline(model.notes.round(2))}.", *doubts(model)]))
    return Melody(model.notes)


def hear_model(path: Path, columns: str | None = None) -> Transcription:
    """With its held notes whole, and no faint scraps, as each would be one more note for every pupil to miss."""
    heard = hear(Trial(columns=columns), path)
    if not len(heard):  # a model may be played on an instrument
        heard = hear(Trial(columns=columns, any_sound=True), path)
    if not len(heard) or heard.confidence is None:
        raise InputError(f"No notes were heard in {path}, so it can't be the target.")
    notes: list[list[float]] = []
    sure: list[float] = []
    for note, confidence in zip(heard.notes.tolist(), heard.confidence.tolist(), strict=True):
        if notes and confidence < _faint_after(notes[-1]) and _may_go_on(notes[-1], note):
            held = notes[-1]
            held[PITCH] += (note[PITCH] - held[PITCH]) * (note[OFFSET] - note[ONSET]) / (note[OFFSET] - held[ONSET])
            held[OFFSET] = note[OFFSET]
        else:
            notes.append(note)
            sure.append(confidence)
    whole = np.array(notes).round(4)
    lengths = whole[:, OFFSET] - whole[:, ONSET]
    is_scrap = (np.array(sure) < FAINT) & (lengths < min(SCRAP_SECONDS, np.median(lengths) / 2))
    return Transcription(whole[~is_scrap], flags=heard.flags)


def doubts(model: Transcription) -> list[str]:
    """Reasons to check its notes."""
    notes = model.notes.tolist()
    unsure = [
        str(index + 1)
        for index, note in enumerate(notes)
        if note[OFFSET] - note[ONSET] < SCRAP_SECONDS or (index and _may_go_on(notes[index - 1], note))
    ]
    of_notes = [f"Note {' or '.join(unsure[:3])} may be a scoop, or a piece of another."] if unsure else []
    return of_notes + [explain(flag) for flag in model.flags if flag != "encoder_delay_unknown"]


def _faint_after(held: list[float]) -> float:
    return FAINT_AFTER_LONG_HOLD if held[OFFSET] - held[ONSET] > LONG_HOLD else FAINT


def _may_go_on(held: list[float], note: list[float]) -> bool:
    return note[ONSET] - held[OFFSET] < TOUCHING and abs(note[PITCH] - held[PITCH]) < SAME_PITCH
