"""The rows of an export's trials.csv: a take each, with what says whose it is and how it was played."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sungrecall.analysis.table import KIND_OF_MODE
from sungrecall.study.blocks.base.sung import SungBlock
from sungrecall.study.export.session_tables import WHO
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.folder import Database
from sungrecall.study.store.imports import origin_of
from sungrecall.study.store.review import is_checked, remarks_on
from sungrecall.study.store.sessions import Session
from sungrecall.study.store.takes import StoredTake
from sungrecall.tables.trials import TrialRow
from sungrecall.trial.settings import SETTINGS
from sungrecall.trial.trial import Trial

COLUMNS = {
    **WHO,
    "block": "The block's name.",
    "block_type": "The block's type, such as recall. Practice is left out of the means.",
    "trial": "The melody's place in its block, from 1.",
    "attempt": "Which attempt at that melody, from 1.",
    "take": "The take's number in the data folder.",
    "status": "done, or spoiled by a technical fault and offered again. An attempt has one done take at most.",
    "transcription": "Which notes were scored: original, or corrected by the experimenter (see corrections.csv).",
    "melody": "The melody's name.",
    "mode": "recall, along or long_note.",
    "transpose": "Semitones by which the melody was moved into the singer's range.",
    "success": "Whether it counted as a success at the time, which steers an adaptive block.",
    "started": "When the take began, in UTC.",
    "checked": "Whether the experimenter has marked the take as checked.",
    "order": "How the block chose its melodies: fixed, shuffled or adaptive.",
    "stimulus": "The recording that was played, if one was. `provenance` has its hash, which names it in stimuli/.",
    "hearings": "Times that the melody was played before this attempt; 0 if it was sung from memory.",
    "delay": "Seconds from the end of the last hearing to the signal to sing.",
    "distractor": "What filled the delay: none, tones, noise or a recording.",
    "start_note": "Whether the first note was given.",
    "metronome": "Its beats a minute, or 0.",
    "must_match": "intervals, key or key_and_octave; empty if the profile decided.",
    "chain": "In iterated singing, the chain's seed. chains.csv has more.",
    "round": "The chain's round, from 1.",
    "generation": "The take's place in that round, from 1.",
    "exclusion_reason": "Why the experimenter excluded the take; empty if it counts. Means and analyses leave it out.",
    "comment": "The experimenter's.",
}
PLACE_IN_CHAIN = "SELECT chain, round, generation FROM links WHERE take = ?"
AS_THE_MANIFEST_SAID = ("condition", "session", "block_type", "order")
"""For an imported take. Its manifest's other columns come after ours."""


@dataclass(frozen=True)
class ExportedTake:
    take: StoredTake
    trial: Trial
    session: Session
    columns: dict[str, Any]


def exported_takes(db: Database, sessions: list[Session], plans: Mapping[int, StudyPlan]) -> Iterator[ExportedTake]:
    for session in sessions:
        blocks = plans[session.study].study.blocks_for(session.condition, session.number)
        for (number,) in db.execute("SELECT id FROM takes WHERE session = ? ORDER BY id", [session.id]).fetchall():
            if take := takes.get_take(db, number):
                block, trial, said = blocks.get(take.block), take.declared(plans[session.study]), remarks_on(db, number)
                values = [
                    *(session.label, session.condition, session.number),
                    *(take.block, block.type if block else KIND_OF_MODE.get(trial.mode, trial.mode)),
                    *(take.trial, take.attempt, take.id),
                    "done" if take.status == "done" else "spoiled",
                    None if take.version is None else "corrected" if take.version else "original",
                    *(take.melody, trial.mode, float(trial.transpose)),
                    None if take.success is None else bool(take.success),
                    take.started,
                    is_checked(db, take.id),
                    block.order_given if isinstance(block, SungBlock) else None,
                    *(trial.stimulus, trial.hearings, trial.delay or 0, trial.distractor),
                    *(trial.start_note, trial.metronome or 0, trial.must_match),
                    *(db.execute(PLACE_IN_CHAIN, [take.id]).fetchone() or [None] * 3),
                    *(said.exclusion, said.comment),
                ]
                columns = dict(zip(COLUMNS, values, strict=True))
                if origin := origin_of(db, number):
                    columns |= _of_an_import(origin.columns, trial)
                yield ExportedTake(take, trial, session, columns)


def _of_an_import(own: dict[str, str], trial: Trial) -> dict[str, Any]:
    """We don't know when it was sung, or how it was played, unless it was saved with that."""
    played = ("hearings", "delay", "distractor", "start_note", "metronome")
    unknown = {} if trial.started else dict.fromkeys(played)
    ours = {*COLUMNS, *SETTINGS, "target", "recall"}.difference(AS_THE_MANIFEST_SAID)
    theirs = {f"input_{name}" if name in ours else name: cell for name, cell in own.items()}
    return unknown | {"started": trial.started and trial.started.isoformat()} | theirs


def with_imported_columns(rows: list[ExportedTake]) -> dict[str, str]:
    """Each column's meaning."""
    return {name: COLUMNS.get(name, "From the manifest.") for row in rows for name in row.columns} or COLUMNS


def one_for_each_attempt(rows: list[ExportedTake]) -> list[ExportedTake]:
    """The take that counted or, if all were spoiled, the last."""
    by_merit = sorted(rows, key=lambda row: row.take.status == "done")
    kept = {(row.session.id, row.take.block, row.take.trial, row.take.attempt): row.take.id for row in by_merit}
    numbers = set(kept.values())
    return [row for row in rows if row.take.id in numbers]


def trial_row(db: Database, row: ExportedTake) -> TrialRow:
    take, played = row.take, row.trial.as_played
    if take.version is None:
        error = "The take was cut off before anything was recorded."
        unfinished = "The take is still being recorded, or the kiosk was killed and has not been started again."
        return TrialRow(row.columns, None, played, unfinished if take.status == "recording" else error)
    result = takes.stored_result(db, take.id, take.version)
    return TrialRow(row.columns, result, played)
