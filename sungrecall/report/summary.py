"""A result in plain words. Notes are numbered from 1 here, as people count them."""

import math
from collections.abc import Sequence
from itertools import groupby

from scoring.calibration import PARTS
from scoring.judging.diagnosis import NoteVerdict
from scoring.notes import midi_to_name
from sungrecall.flags import withhold_scores
from sungrecall.report.left_out import explain_heard
from sungrecall.result import Result

NAMED = 4
"""The most mistakes of one kind that are described one by one."""
HEADLINE_SCORES = {
    "pitch_score": "Chance that a jury accepts the pitch",
    "rhythm_score": "Chance that it accepts the rhythm",
    "completeness_score": "Chance that it forgives the notes left out or added",
    "onset_f": "Right pitch within 50 ms, on the target's clock",
    "fitted_onset_f": "Right pitch within 50 ms, at the singer's tempo",
    "accuracy": "Pitches from the melody, in any order",
    "opti3": "Melodic similarity, in any key",
    "pmi": "Share of pitches identical, in order",
}
"""Each is short enough for a terminal of 80 columns."""


def summarise(result: Result) -> list[str]:
    """The verdict first, then what went wrong, then the key and tempo, then any cautions."""
    if result.overall is None:
        return cautions(result)
    if len(result.target) == 1:
        return [_headline(result), *_long_note(result), *cautions(result)]
    if "weak_alignment" in result.flags:
        return [_headline(result), *cautions(result)]
    return [_headline(result), *_mistakes(result), *_manner(result), *cautions(result)]


def cautions(result: Result) -> list[str]:
    """What was left out, and what the flags mean."""
    # The piano that leaks from a speaker is the fault itself, and advice on keeping it would mislead.
    left_out = () if withhold_scores(result.flags) else result.heard.left_out
    return explain_heard(result.flags, left_out, sung=len(result.heard) > 0)


def headline_scores(result: Result) -> list[str]:
    """A small table of the scores that are most often wanted, after an empty line; nothing if there are none."""
    if result.overall is None:
        return []
    other_clock = "fitted_onset_f" if result.conditions.mode == "along" else "onset_f"
    shown = [name for name in HEADLINE_SCORES if name != other_clock and result.scores[name] is not None]
    return ["", *(f"  {name:<20}{result.scores[name]:.2f}  {HEADLINE_SCORES[name]}" for name in shown)]


def _headline(result: Result) -> str:
    outcome = {True: "passed", False: "not passed", None: "no verdict, as part of the take was lost"}[result.passed]
    shown = math.floor(100 * result.overall + 1e-9) / 100  # rounded down, so that a fail never shows the pass mark
    right = f" {result.correct_notes} of {len(result.target)} notes were right." if len(result.target) > 1 else ""
    weakest = min(PARTS, key=lambda part: result.scores[f"{part}_score"] or 0)
    reason = f" The weakest part was {weakest}." if result.passed is False else ""
    return f"Overall {shown:.2f}: {outcome}.{right}{reason}"


def _mistakes(result: Result) -> list[str]:
    notes = result.diagnosis.notes
    wrong = {note.target_index or 0: _pitch(note.cents or 0) for note in notes if note.verdict == "wrong_pitch"}
    mistimed = {
        note.target_index or 0: f"{abs(note.timing_ms or 0):.0f} ms {note.verdict}"
        for note in notes
        if note.verdict in ("early", "late")
    }
    clauses = [*_each(wrong, "off pitch"), *_each(mistimed, "out of time"), *_omissions(result), *_additions(notes)]
    groups = [clauses] if len(clauses) <= 3 else [[clause] for clause in clauses]
    return [_sentence(group) for group in groups if group]


def _each(mistakes: dict[int, str], in_general: str) -> list[str]:
    if len(mistakes) > NAMED:
        return [f"{_numbered(list(mistakes))} were {in_general}"]
    return [f"note {index + 1} was {mistake}" for index, mistake in mistakes.items()]


def _omissions(result: Result) -> list[str]:
    first, reached = int(result.diagnosis.alignment.target[0]), result.diagnosis.reached
    missed, clauses = result.missed, []
    if first > 2:
        clauses.append(f"you began at note {first + 1}")
        missed = missed[first:]
    stopped = len(result.target) - reached > 2
    if left_out := [index for index in missed if index < reached or not stopped]:
        clauses.append(f"you left out {_numbered(left_out)}")
    return [*clauses, f"you stopped after note {reached}"] if stopped else clauses


def _additions(notes: Sequence[NoteVerdict]) -> list[str]:
    places: list[str] = []
    last = None
    for note in notes:
        if note.target_index is not None:
            last = note.target_index
        else:
            places.append("before starting" if last is None else f"after note {last + 1}")
    runs = [(place, len(list(run))) for place, run in groupby(places)]
    if len(runs) > NAMED:
        return [f"you added {len(places)} notes"]
    added = [f"{'a note' if count == 1 else f'{count} notes'} {place}" for place, count in runs]
    return [f"you added {_listed(added)}"] if added else []


def _manner(result: Result) -> list[str]:
    clauses = []
    if result.transposition:
        clauses.append(
            f"you sang {_interval(result.transposition)} {'higher' if result.transposition > 0 else 'lower'}"
        )
    if abs(result.tuning_offset) >= 20:
        clauses.append(f"your tuning was {_pitch(result.tuning_offset)}")
    if abs(result.drift or 0) >= 50:
        clauses.append(f"you drifted {_pitch(result.drift)}")
    if abs(math.log(result.tempo_ratio)) >= 0.1:
        clauses.append(f"your tempo was {1 / result.tempo_ratio:.0%} of the target's")
    return [_sentence(clauses)] if clauses else []


def _long_note(result: Result) -> list[str]:
    error = result.long_note_error
    name = midi_to_name(result.target[0, 2] + 12 * result.octave_shift * result.profile.allow_other_octave)
    lines = [f"Your {name} was {_pitch(error) if abs(error) >= 5 else 'in tune'}."]
    if result.long_note_duration is not None:
        held = [f"you held it for {result.long_note_duration:.1f} s, steady to {result.long_note_steadiness:.1f} cents"]
        if result.long_note_settle_time is None:
            held.append("it never settled")
        elif result.long_note_settle_time >= 0.1:
            held.append(f"it settled after {result.long_note_settle_time:.1f} s")
        if abs(drift := result.long_note_drift * result.long_note_duration) >= 20:
            held.append(f"it drifted {_pitch(drift)}")
        lines.append(_sentence(held))
    if result.vibrato_rate is not None:
        lines.append(f"Your vibrato was ±{result.vibrato_extent:.0f} cents at {result.vibrato_rate:.1f} Hz.")
    return lines


def _pitch(cents: float) -> str:
    semitones = round(cents / 100)
    size = _interval(semitones) if semitones and abs(cents - 100 * semitones) <= 20 else f"{abs(cents):.0f} cents"
    return f"{size} {'sharp' if cents > 0 else 'flat'}"


def _interval(semitones: int) -> str:
    size = abs(semitones)
    return {1: "a semitone", 12: "an octave", 24: "two octaves"}.get(size, f"{size} semitones")


def _numbered(indices: list[int]) -> str:
    """As in "note 3" or "notes 1, 2 and 5 to 9"."""
    items: list[str] = []
    for _, group in groupby(enumerate(indices), lambda item: item[1] - item[0]):
        run = [str(index + 1) for _, index in group]
        items += run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    if len(items) > 3 * NAMED:
        return f"{len(indices)} notes"
    return f"{'note' if len(indices) == 1 else 'notes'} {_listed(items)}"


def _listed(items: list[str], last: str = " and ") -> str:
    return last.join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def _sentence(clauses: list[str]) -> str:
    text = _listed(clauses, ", and ")
    return f"{text[0].upper()}{text[1:]}."
