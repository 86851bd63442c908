"""What the studio's page is shown: a task before it is sung, a take afterwards, and a pupil."""

import re
from dataclasses import asdict

from scoring.judging.causes import phrase_to_practise
from scoring.notes import OFFSET, ONSET
from sungrecall.report.note_names import NoteNames
from sungrecall.report.sheet import engrave_alone
from sungrecall.report.staves.score import complete_score
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.feedback import feedback_view, marks
from sungrecall.study.lessons import pupils
from sungrecall.study.lessons.repertoire import titles
from sungrecall.study.lessons.task import beats_a_minute
from sungrecall.study.lessons.troubles import find_troubles
from sungrecall.study.running import RunningStudy
from sungrecall.study.store import takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.review import EXCLUDED
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial

UNITS_A_PIXEL = 1.35
"""Of Verovio's, which makes a staff 53 pixels high: to be read from a step away."""
STYLES = re.compile(r"<style.*?</style>", re.DOTALL)
"""The page's own style sheet has them, as it allows no others."""
AROUND_A_FAULT = 2
RECENT_TAKES = 40
"""From which troubles are found, so that one which has been overcome goes away."""


def task_view(trial: Trial, names: NoteNames, width: int) -> Json:
    score = complete_score(trial.as_played, trial.notation)
    called = [names.of(note.spelling, note.key) for note in score.notes]
    lines = engrave_alone(score, trial.asked, called, round(UNITS_A_PIXEL * width))
    return {
        "notes": trial.as_played.tolist(),
        "names": called,
        "first": trial.asked[0] + 1,
        "last": trial.asked[-1] + 1,
        "transpose": trial.transpose,
        "starts_on": names.of_pitch(score.notes[trial.asked[0]].pitch),
        "bpm": round(beats_a_minute(trial.target, trial.notation, trial.asked[0])),
        "staff": [STYLES.sub("", line) for line in lines],
    }


def outcome_view(number: int, result: Result, language: str) -> Json:
    if faults := technical_faults(result.flags):
        return {"problem": faults[0]}
    if result.correctness is None:
        return {"problem": "no_signal" if "only_instrument" not in result.flags else "drowned"}
    return {"take": number, "feedback": feedback_view(result, {}, language), "passage": _worst_passage(result)}


def _worst_passage(result: Result) -> Json | None:
    """The phrase with most of the faults, or else the notes around the first. `seconds` are in the recording."""
    faults = [note["target_index"] for note in result.target_verdicts if note["verdict"] != "hit"]
    if not faults or not result.sung_notes:
        return None
    asked = result.trial.asked
    around = range(max(faults[0] - AROUND_A_FAULT, asked.start), min(faults[0] + AROUND_A_FAULT + 1, asked.stop))
    notes, placed = phrase_to_practise(result.target, result.attempt) or around, result.placed_target
    return {
        "first": notes[0] + 1,
        "last": notes[-1] + 1,
        "seconds": [placed[notes[0], ONSET], placed[notes[-1], OFFSET]],
    }


def pupil_view(running: RunningStudy, db: Database, pupil: int) -> Json:
    """A passage has its own row of progress, as it is easier than the whole."""
    query = f"""SELECT takes.id FROM takes JOIN sessions ON sessions.id = session
        WHERE participant = ? AND status = 'done' AND NOT {EXCLUDED} ORDER BY takes.id"""
    named, sung = titles(db), []
    series: dict[tuple[str, tuple[int, int] | None], list[Json]] = {}
    for take in filter(None, (takes.get_take(db, number) for (number,) in db.execute(query, [pupil]).fetchall())):
        result = takes.stored_result(db, take.id, take.version or 0)
        if result.get("correctness") is None:
            continue
        trial, _ = running.trial_and_audio(db, take)
        way = "along" if trial.mode == "along" else "back" if trial.hearings else "sight"
        passage = (trial.asked[0] + 1, trial.asked[-1] + 1) if len(trial.asked) < len(trial.target) else None
        shown = {"id": take.id, "started": take.started, "way": way, "score": marks(result["correctness"])}
        series[take.melody, passage] = [*series.pop((take.melody, passage), []), shown]  # the latest sung comes last
        sung.append((trial.as_played, result))
    vocal_range = pupils.range_of(db, pupil)
    melodies = [
        {"melody": name, "title": named.get(name, name), "is_there": name in named, "passage": passage, "takes": own}
        for (name, passage), own in reversed(series.items())
    ]
    return {
        "name": pupils.name_of(db, pupil),
        "range": vocal_range and [vocal_range.low, vocal_range.high],
        "melodies": melodies,
        "troubles": list(map(asdict, find_troubles(sung[-RECENT_TAKES:], vocal_range))),
    }
