"""A data folder as the tables that `batch` writes, with the recordings and a manifest that it can score again."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from scoring.errors import InputError
from sungrecall.formats.writers import note_file
from sungrecall.messages import Progress, tell
from sungrecall.output import Output
from sungrecall.study.blocks.base.sung import SungBlock
from sungrecall.study.export.earlier import EarlierExport
from sungrecall.study.export.session_tables import TABLES, WHO, dictionary_entries, write_session_tables
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.consent import admitted_sessions
from sungrecall.study.store.folder import Database, DataFolder, now
from sungrecall.study.store.plans import stored_plans
from sungrecall.study.store.rescoring import Rescorer, outdated_takes, scorers_in_use
from sungrecall.study.store.review import is_checked
from sungrecall.study.store.sessions import Session, all_sessions
from sungrecall.study.store.takes import StoredTake
from sungrecall.tables.files import EXPORT_MARKER, write_csv
from sungrecall.tables.trials import Tally, TrialRow, table_names, write_tables
from sungrecall.trial.saved import as_json
from sungrecall.trial.trial import Trial
from sungrecall.trial.versions import differences
from sungrecall.version import __version__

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
}
PLACE_IN_CHAIN = "SELECT chain, round, generation FROM links WHERE take = ?"
FILES = {"target_file": "The melody before transposition.", "recall_file": "The recording."}


@dataclass(frozen=True)
class _ExportedTake:
    take: StoredTake
    trial: Trial
    session: Session
    columns: dict[str, Any]


@dataclass(frozen=True)
class _Wanted:
    audio: bool
    by_attempt: bool
    participant: int | None


def export_folder(
    folder: DataFolder,
    out: Path,
    *,
    audio: bool = True,
    by_attempt: bool = False,
    participant: int | None = None,
    progress: Progress | None = None,
) -> Tally:
    """It may run beside a kiosk. If someone withdraws meanwhile, it starts again without them.

    Scores of two judgings are never written together. A caller that can show `progress` waits while the older takes are
    rescored for this export alone, and any other is refused.
    """
    if out.resolve() == folder.path.resolve() or (out / folder.database.name).exists():
        raise InputError(f"{out} is a data folder. Export to a folder of its own.")
    earlier = EarlierExport(out)
    with Output(out, "export", earlier.may_have_written) as output:
        output.check([EXPORT_MARKER, *(f"{table}.csv" for table in [*table_names(COLUMNS), *TABLES])])
        output.check(["manifest.csv"] if audio else [])
        try:
            with output.alone(["audio", "targets", "stimuli"]):
                while (
                    tally := _try_export(folder, output, earlier, _Wanted(audio, by_attempt, participant), progress)
                ) is None:
                    output.discard()
        except sqlite3.DatabaseError as error:
            raise InputError(f"{folder.database} can't be read, or copied to the temporary folder: {error}.") from None
    earlier.remind_of_tables_aside()
    return tally


def _try_export(
    folder: DataFolder, output: Output, earlier: EarlierExport, wanted: _Wanted, progress: Progress | None
) -> Tally | None:
    """None if a session was deleted before the end."""
    with folder.snapshot() as db:
        plans = stored_plans(db)
        sessions = [
            session for session in admitted_sessions(db, plans) if wanted.participant in (None, session.participant)
        ]

        def someone_withdrew() -> bool:
            with folder.reading() as present:
                return not {session.id for session in sessions} <= {session.id for session in all_sessions(present)}

        try:
            _bring_to_one_judging(folder, db, plans, wanted.participant, progress)
            tally = _draft(folder, db, sessions, plans, output, wanted)
        except (InputError, FileNotFoundError):
            if someone_withdrew():
                return None
            raise
        earlier.clear_away(folder, db, output)
    if someone_withdrew():
        return None
    output.publish()
    return None if someone_withdrew() else tally


def _bring_to_one_judging(
    folder: DataFolder, snapshot: Database, plans: dict[int, StudyPlan], only: int | None, progress: Progress | None
) -> None:
    outdated = outdated_takes(snapshot, only)
    mixture = outdated and differences(scorers_in_use(snapshot, only))
    if not mixture:
        return
    if progress is None:
        raise InputError(
            f"These takes were scored by {mixture}, and can't be pooled. Press Rescore under Participants."
        )
    tell(
        f"{folder.path} was scored by {mixture}, so {len(outdated):,} takes are rescored for this export. "
        f"To keep that work: sungrecall rescore {folder.path}"
    )
    for problem in Rescorer(folder, plans, lambda: snapshot).rescore_all(outdated, progress):
        tell(problem)


def _draft(
    folder: DataFolder,
    db: Database,
    sessions: list[Session],
    plans: dict[int, StudyPlan],
    output: Output,
    wanted: _Wanted,
) -> Tally:
    rows, audio = list(_rows(db, sessions, plans)), wanted.audio
    if wanted.by_attempt:
        rows = _one_for_each_attempt(rows)
    output.write(EXPORT_MARKER, json.dumps({"format_version": 1, "version": __version__, "exported": now()}) + "\n")
    for number, plan in plans.items():
        output.write(f"study-{number}.toml", plan.text)
        output.write(f"profile-{number}.toml", tomli_w.dumps(plan.profile.model_dump(exclude_none=True)))
    if audio:
        _copy_recordings(folder, [row for row in rows if row.take.version is not None], output)
        for copy in {recording.copy for plan in plans.values() for recording in plan.recordings.values()}:
            output.copy(folder.stimulus(copy), f"stimuli/{copy}")
    write_session_tables(db, sessions, plans, output)
    columns = COLUMNS | (FILES if audio else {})
    enrolled = {session.label: session.condition for session in sessions}
    trials = (_trial(db, row) for row in rows)
    return write_tables(trials, output, columns, enrolled=enrolled, more_entries=dictionary_entries())


def _rows(db: Database, sessions: list[Session], plans: dict[int, StudyPlan]) -> Iterator[_ExportedTake]:
    for session in sessions:
        blocks = plans[session.study].study.blocks_for(session.condition, session.number)
        for (number,) in db.execute("SELECT id FROM takes WHERE session = ? ORDER BY id", [session.id]).fetchall():
            if take := takes.get_take(db, number):
                block, trial = blocks[take.block], take.declared(plans[session.study])
                values = [
                    *(session.label, session.condition, session.number),
                    *(take.block, block.type, take.trial, take.attempt, take.id),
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
                ]
                yield _ExportedTake(take, trial, session, dict(zip(COLUMNS, values, strict=True)))


def _one_for_each_attempt(rows: list[_ExportedTake]) -> list[_ExportedTake]:
    """The take that counted or, if all were spoiled, the last."""
    by_merit = sorted(rows, key=lambda row: row.take.status == "done")
    kept = {(row.session.id, row.take.block, row.take.trial, row.take.attempt): row.take.id for row in by_merit}
    numbers = set(kept.values())
    return [row for row in rows if row.take.id in numbers]


def _trial(db: Database, row: _ExportedTake) -> TrialRow:
    take, played = row.take, row.trial.as_played
    if take.version is None:
        error = "The take was cut off before anything was recorded."
        unfinished = "The take is still being recorded, or the kiosk was killed and has not been started again."
        return TrialRow(row.columns, None, played, unfinished if take.status == "recording" else error)
    result = takes.stored_result(db, take.id, take.version)
    return TrialRow(row.columns, result, played)


def _copy_recordings(folder: DataFolder, rows: list[_ExportedTake], output: Output) -> None:
    """Files are named by number alone, so that no ID or melody's name becomes a path."""
    copies = [(folder.audio(row.session.participant, row.take.id), f"audio/{row.take.id:06d}.wav") for row in rows]
    for source, recall in copies:
        if not source.is_file():
            spare = output.folder / recall
            mend = f"Copy it back from {spare}" if spare.is_file() else "Restore it"
            raise InputError(
                f"The recording {source} is missing. {mend}, or export only the tables. That is --no-audio."
            )
    targets: dict[bytes, str] = {}
    manifest = []
    for row, (source, recall) in zip(rows, copies, strict=True):
        output.copy(source, recall)
        output.write(recall.replace(".wav", ".json"), as_json(row.trial))
        if (notes := row.take.target.tobytes()) not in targets:
            targets[notes] = f"targets/{len(targets) + 1:04d}.csv"
            output.write(targets[notes], note_file(row.take.target))
        # `batch` hears the audio afresh, so its notes are never the corrected ones.
        described = [value for name, value in row.columns.items() if name != "transcription"]
        manifest.append([targets[notes], recall, f"profile-{row.session.study}.toml", *described])
        row.columns.update(target_file=targets[notes], recall_file=recall)
    header = ["target", "recall", "profile", *(name for name in COLUMNS if name != "transcription")]
    with output.open("manifest.csv") as file:
        write_csv(file, header, manifest)
