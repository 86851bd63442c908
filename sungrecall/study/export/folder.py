"""A data folder as the tables that `batch` writes, with the recordings and a manifest that it can score again."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from scoring.errors import InputError
from sungrecall.formats.writers import note_file
from sungrecall.messages import Progress, tell
from sungrecall.output import Output
from sungrecall.study.export.earlier import EarlierExport
from sungrecall.study.export.rows import (
    COLUMNS,
    ExportedTake,
    exported_takes,
    one_for_each_attempt,
    trial_row,
    with_imported_columns,
)
from sungrecall.study.export.session_tables import TABLES, dictionary_entries, write_session_tables
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.consent import admitted_sessions
from sungrecall.study.store.folder import Database, DataFolder, now
from sungrecall.study.store.imports import has_audio
from sungrecall.study.store.plans import stored_plans
from sungrecall.study.store.rescoring import Rescorer, outdated_takes, scorers_in_use
from sungrecall.study.store.sessions import Session, all_sessions
from sungrecall.tables.files import EXPORT_MARKER, write_csv
from sungrecall.tables.trials import Tally, table_names, write_tables
from sungrecall.trial.saved import NOTES_SUFFIX, as_json
from sungrecall.trial.versions import differences
from sungrecall.version import __version__

FILES = {"target_file": "The melody before transposition.", "recall_file": "The recording."}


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
            bring_to_one_judging(folder, db, plans, wanted.participant, progress)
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


def bring_to_one_judging(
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
    rows, audio = list(exported_takes(db, sessions, plans)), wanted.audio
    if wanted.by_attempt:
        rows = one_for_each_attempt(rows)
    output.write(EXPORT_MARKER, json.dumps({"format_version": 1, "version": __version__, "exported": now()}) + "\n")
    for number, plan in plans.items():
        output.write(f"study-{number}.toml", plan.text)
        output.write(f"profile-{number}.toml", tomli_w.dumps(plan.profile.model_dump(exclude_none=True)))
    columns = with_imported_columns(rows)
    if audio:
        _copy_recordings(folder, db, [row for row in rows if row.take.version is not None], list(columns), output)
        for copy in {recording.copy for plan in plans.values() for recording in plan.recordings.values()}:
            output.copy(folder.stimulus(copy), f"stimuli/{copy}")
    write_session_tables(db, sessions, plans, output)
    columns = columns | (FILES if audio else {})
    enrolled = {session.label: session.condition for session in sessions}
    trials = (trial_row(db, row) for row in rows)
    return write_tables(trials, output, columns, enrolled=enrolled, more_entries=dictionary_entries())


def _copy_recordings(
    folder: DataFolder, db: Database, rows: list[ExportedTake], columns: list[str], output: Output
) -> None:
    """Files are named by number alone, so that no ID or melody's name becomes a path."""
    recorded = {row.take.id: row for row in rows if has_audio(db, row.take.id)}
    copies = {
        take: (folder.audio(row.session.participant, take), f"audio/{take:06d}.wav") for take, row in recorded.items()
    }
    for source, recall in copies.values():
        if not source.is_file():
            spare = output.folder / recall
            mend = f"Copy it back from {spare}" if spare.is_file() else "Restore it"
            raise InputError(
                f"The recording {source} is missing. {mend}, or export only the tables. That is --no-audio."
            )
    described = [name for name in columns if name != "transcription"]  # `batch` hears the audio afresh
    targets: dict[bytes, str] = {}
    manifest = []
    for row in rows:
        if row.take.id in copies:
            source, recall = copies[row.take.id]
            output.copy(source, recall)
            output.write(recall.replace(".wav", ".json"), as_json(row.trial))
        else:
            recall = f"audio/{row.take.id:06d}.csv"
            output.write(recall, note_file(takes.stored_transcription(db, row.take.id, 0).notes))
            output.write(recall.replace(".csv", NOTES_SUFFIX), as_json(row.trial))
        if (notes := row.take.target.tobytes()) not in targets:
            targets[notes] = f"targets/{len(targets) + 1:04d}.csv"
            output.write(targets[notes], note_file(row.take.target))
        manifest.append([targets[notes], recall, f"profile-{row.session.study}.toml", *map(row.columns.get, described)])
        row.columns.update(target_file=targets[notes], recall_file=recall)
    with output.open("manifest.csv") as file:
        write_csv(file, ["target", "recall", "profile", *described], manifest)
