"""A result in plain words. Notes are numbered from 1 here, as people count them."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from scoring.calibration import PARTS
from scoring.judging.causes import Cause, counts_would_mislead, find_cause, phrase_to_practise
from scoring.judging.verdicts import NoteVerdict
from scoring.notes import midi_to_name
from sungrecall.report.left_out import explain_heard
from sungrecall.report.places import Places, listed
from sungrecall.trial.flags import withhold_scores
from sungrecall.trial.result import Result

NAMED = 4
"""The most mistakes of one kind that are described one by one."""
UNTRIED_NOTES, UNTRIED_SHARE = 2, 0.25
"""More notes than this, unsung at either end, were not attempted. More than this share gets the hint of --partial."""
CAUSES = {
    "one_pitch": "You stayed on one note.",
    "another_tune": "That sounded like a different tune.",
    "partly_like": "Only some of that was like the tune.",
    "minor": "You sang it in the minor, and it is in the major.",
    "major": "You sang it in the major, and it is in the minor.",
    "narrow": "Your intervals were too narrow: the tune goes further up and down.",
    "wide": "Your intervals were too wide: the tune does not go so far up and down.",
    "many_added": "You added many notes that are not in the tune.",
}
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
    """The scores first, then the cause, what went wrong, the key and tempo, any advice, and any cautions."""
    if result.overall is None:
        return cautions(result)
    if not result.sung_notes:
        return ["Correctness 0.00: nothing was sung.", *cautions(result)]
    if len(result.attempt.asked) == 1:
        return [_headline(result), *_long_note(result), *cautions(result)]
    cause = find_cause(result.target, result.attempt)
    headline = _headline(result, "" if counts_would_mislead(result.attempt, cause) else _tally(result))
    places = Places(result.trial.notation)
    opening = [headline, *_what_was_scored(result, places), *([_cause(cause, places)] if cause else [])]
    if result.attempt.is_another_tune or cause == Cause("one_pitch"):
        return [*opening, *cautions(result)]
    details = [*_mistakes(result, cause, places), *_manner(result, cause), *_advice(result, cause, places)]
    return [*opening, *details, *cautions(result)]


def shown_correctness(correctness: float) -> float:
    """To two places, and 1 only for a take with no fault."""
    return min(round(correctness, 2), 0.99) if correctness < 1 else 1


def shown_overall(overall: float, pass_mark: float) -> float:
    """To two places, and on its own side of the pass mark.

    >>> shown_overall(0.876, pass_mark=0.5), shown_overall(0.497, pass_mark=0.5)
    (0.88, 0.49)
    """
    shown = round(overall, 2)
    if (shown >= pass_mark) == (overall >= pass_mark):
        return shown
    return round(shown + math.copysign(0.01, overall - shown), 2)


def shown_headlines(scores: Mapping[str, Any], pass_mark: float | None = None) -> dict[str, float | None]:
    """Both. A stored result brings its own pass mark, and one of schema 1 has no `correctness`."""
    correctness, overall = scores.get("correctness"), scores.get("overall")
    if overall is not None:
        own_mark = scores["provenance"]["settings"]["pass_threshold"] if pass_mark is None else pass_mark
        overall = shown_overall(overall, own_mark)
    return {"correctness": None if correctness is None else shown_correctness(correctness), "overall": overall}


def cautions(result: Result) -> list[str]:
    """What was left out, and what the flags mean."""
    # The piano that leaks from a speaker is the fault itself, and advice on keeping it would mislead.
    left_out = () if withhold_scores(result.flags) else result.heard.left_out
    return explain_heard(result.flags, left_out, sung=len(result.heard) > 0)


def headline_scores(result: Result) -> list[str]:
    """A small table of the scores that are most often wanted, after an empty line; nothing if there are none."""
    if not result.sung_notes:
        return []
    other_clock = "fitted_onset_f" if result.trial.mode == "along" else "onset_f"
    shown = [name for name in HEADLINE_SCORES if name != other_clock and result.scores[name] is not None]
    return ["", *(f"  {name:<20}{result.scores[name]:.2f}  {HEADLINE_SCORES[name]}" for name in shown)]


def _headline(result: Result, tally: str = "") -> str:
    outcome = {True: "passed", False: "not passed", None: "no verdict, as part of the take was lost"}[result.passed]
    weakest = min(PARTS, key=lambda part: result.scores[f"{part}_score"] or 0)
    reason = f" The weakest part was {weakest}." if result.passed is False else ""
    overall = f"Overall {shown_overall(result.overall, result.profile.pass_threshold):.2f}: {outcome}.{reason}"
    return f"Correctness {shown_correctness(result.correctness):.2f}{tally}. {overall}"


def _tally(result: Result) -> str:
    added = f", with {result.extra_notes} added" if result.extra_notes else ""
    return f": {result.correct_notes} of {len(result.attempt.stretch)} notes were right{added}"


def _what_was_scored(result: Result, places: Places) -> list[str]:
    stretch, times = result.attempt.stretch, result.attempt.renditions
    lines = []
    if times > 1:
        lines.append(
            f"You sang the melody {'twice' if times == 2 else f'{times} times'}. The last rendition was scored."
        )
    if len(stretch) < len(result.target):
        lines.append(f"The score is for {places.name(stretch)}, of {len(result.target)}.")
    return lines


def _cause(cause: Cause, places: Places) -> str:
    semitones = cause.semitones or 0
    match cause.name:
        case "slip":
            size = _interval(round(semitones))
            return f"You slipped into another key at {places.name([cause.note or 0])}, {size} {_way(semitones)}."
        case "drift":
            return f"You drifted {_pitch(100 * semitones)}, little by little."
    return CAUSES[cause.name]


def _advice(result: Result, cause: Cause | None, places: Places) -> list[str]:
    stretch, pairs = result.attempt.stretch, result.diagnosis.alignment
    lines = []
    if cause is None and (phrase := phrase_to_practise(result.target, result.attempt)):
        lines.append(f"The phrase to practise is {places.name(phrase)}.")
    untried = len(stretch) - (pairs.target[-1] - pairs.target[0] + 1)
    if untried > max(UNTRIED_NOTES, UNTRIED_SHARE * len(stretch)):
        lines.append("To score only the part that was sung, use --partial.")
    return lines


def _mistakes(result: Result, cause: Cause | None, places: Places) -> list[str]:
    """Notes whose fault the cause explains are not told one by one."""
    notes = result.diagnosis.verdicts
    wrong = {note.target_index or 0: _pitch(note.cents or 0) for note in notes if note.verdict == "wrong_pitch"}
    mistimed = {
        note.target_index or 0: f"{abs(note.timing_ms or 0):.0f} ms {note.verdict}"
        for note in notes
        if note.verdict in ("early", "late")
    }
    many_added = cause is not None and cause.name == "many_added"
    clauses = [
        *_each(wrong, "off pitch", places, together=cause is not None and not many_added),
        *_each(mistimed, "out of time", places),
        *_omissions(result, places),
        *([] if many_added else _additions(notes, places)),
    ]
    groups = [clauses] if len(clauses) <= 3 else [[clause] for clause in clauses]
    return [_sentence(group) for group in groups if group]


def _each(mistakes: dict[int, str], in_general: str, places: Places, together: bool = False) -> list[str]:
    if len(mistakes) > (1 if together else NAMED):
        return [f"{places.name(list(mistakes))} were {in_general}"]
    return [f"{places.name([index])} was {mistake}" for index, mistake in mistakes.items()]


def _omissions(result: Result, places: Places) -> list[str]:
    first, reached = int(result.diagnosis.alignment.target[0]), result.diagnosis.reached
    stretch, missed, clauses = result.attempt.stretch, result.missed, []
    if first - stretch.start > UNTRIED_NOTES:
        clauses.append(f"you began at {places.name([first])}")
        missed = missed[first - stretch.start :]
    stopped = stretch.stop - reached > UNTRIED_NOTES
    if left_out := [index for index in missed if index < reached or not stopped]:
        clauses.append(f"you left out {places.name(left_out)}")
    return [*clauses, f"you stopped after {places.name([reached - 1])}"] if stopped else clauses


def _additions(notes: Sequence[NoteVerdict], places: Places) -> list[str]:
    afters: list[str] = []
    last = None
    for note in notes:
        if note.target_index is not None:
            last = note.target_index
        else:
            afters.append("before starting" if last is None else f"after {places.name([last])}")
    runs = [(place, len(list(run))) for place, run in groupby(afters)]
    if len(runs) > NAMED:
        return [f"you added {len(afters)} notes"]
    added = [f"{'a note' if count == 1 else f'{count} notes'} {place}" for place, count in runs]
    return [f"you added {listed(added)}"] if added else []


def _manner(result: Result, cause: Cause | None) -> list[str]:
    clauses = []
    if result.transposition:
        clauses.append(f"you sang {_interval(result.transposition)} {_way(result.transposition)}")
    if abs(result.tuning_offset) >= 20:
        clauses.append(f"your tuning was {_pitch(result.tuning_offset)}")
    if abs(result.drift or 0) >= 50 and cause is None and result.wrong_notes < 2:  # wrong notes can tilt the line
        clauses.append(f"you drifted {_pitch(result.drift)}")
    if abs(math.log(result.tempo_ratio)) >= 0.1:
        clauses.append(f"your tempo was {1 / result.tempo_ratio:.0%} of the target's")
    return [_sentence(clauses)] if clauses else []


def _long_note(result: Result) -> list[str]:
    error = result.long_note_error
    name = midi_to_name(
        result.target[result.attempt.asked.start, 2] + 12 * result.octave_shift * result.profile.allow_other_octave
    )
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


def _way(semitones: float) -> str:
    return "higher" if semitones > 0 else "lower"


def _sentence(clauses: list[str]) -> str:
    text = listed(clauses, ", and ")
    return f"{text[0].upper()}{text[1:]}."
