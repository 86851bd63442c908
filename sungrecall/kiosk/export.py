"""A data folder as the tables that `batch` writes, with the recordings and a manifest that it can score again."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scoring.errors import InputError
from sungrecall import __version__
from sungrecall.batch.output import write_csv
from sungrecall.batch.tables import Tally, Trial, write_tables
from sungrecall.conditions import conditions_path
from sungrecall.formats.writers import write_notes
from sungrecall.kiosk import takes
from sungrecall.kiosk.folder import Database, DataFolder, now
from sungrecall.kiosk.plan import Plan, stored_plans
from sungrecall.kiosk.session_tables import WHO, write_session_tables
from sungrecall.kiosk.sessions import Session, all_sessions
from sungrecall.kiosk.takes import Take

COLUMNS = {
    **WHO,
    "block": "The block's name.",
    "block_type": "practice, long_notes, recall or sing_along. Practice is left out of participants.csv.",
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
}
FILES = {"target_file": "The melody before transposition.", "recall_file": "The recording."}
MARKER = "export.json"
OUR_FILES = re.compile(r"audio/\d+\.(wav|json)|targets/\d+\.csv|(study|profile)-\d+\.toml|manifest\.csv")


@dataclass(frozen=True)
class _Row:
    take: Take
    session: Session
    columns: dict[str, Any]


def export_folder(folder: DataFolder, out: Path, *, audio: bool = True) -> Tally:
    """Reads in short steps, so that a running kiosk is never kept waiting."""
    _clear(folder, out)
    with folder.reading() as db:
        sessions = all_sessions(db)
        plans = stored_plans(db)
        rows = list(_rows(db, sessions, plans))
        for number, plan in plans.items():
            (out / f"study-{number}.toml").write_text(plan.text, encoding="utf-8")
            (out / f"profile-{number}.toml").write_text(_toml(plan.profile.model_dump(mode="json")), encoding="utf-8")
        if audio:
            _copy_recordings(folder, rows, out)
        tally = write_tables((_trial(db, row) for row in rows), out, COLUMNS | (FILES if audio else {}))
        write_session_tables(db, sessions, plans, out)
    return tally


def _clear(folder: DataFolder, out: Path) -> None:
    """An earlier export goes first, since it may hold the voice of someone who has withdrawn since."""
    if out.resolve() == folder.path.resolve() or (out / folder.database.name).exists():
        raise InputError(f"{out} is a data folder. Export to a folder of its own.")
    ours = [
        path for path in [*out.glob("*"), *out.glob("*/*")] if OUR_FILES.fullmatch(path.relative_to(out).as_posix())
    ]
    if ours and not (out / MARKER).exists():
        raise InputError(f"{ours[0]} is not from an export, and would be replaced. Choose another folder.")
    for path in ours:
        path.unlink()
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).write_text(json.dumps({"format_version": 1, "version": __version__, "exported": now()}) + "\n")


def _rows(db: Database, sessions: list[Session], plans: dict[int, Plan]) -> Iterator[_Row]:
    for session in sessions:
        blocks = plans[session.study].study.blocks_for(session.condition, session.number)
        for (number,) in db.execute("SELECT id FROM takes WHERE session = ? ORDER BY id", [session.id]).fetchall():
            if take := takes.get_take(db, number):
                values = [
                    *(session.label, session.condition, session.number),
                    *(take.block, blocks[take.block].type, take.trial, take.attempt, take.id),
                    "done" if take.status == "done" else "spoiled",
                    None if take.version is None else "corrected" if take.version else "original",
                    *(take.melody, take.conditions.mode, take.conditions.transpose),
                    None if take.success is None else bool(take.success),
                    take.started,
                ]
                yield _Row(take, session, dict(zip(COLUMNS, values, strict=True)))


def _trial(db: Database, row: _Row) -> Trial:
    take = row.take
    played = take.target + np.array([0, 0, take.conditions.transpose])
    if take.version is None:
        error = "The take was cut off before anything was recorded."
        unfinished = "The take is still being recorded, or the kiosk was killed and has not been started again."
        return Trial(row.columns, None, played, unfinished if take.status == "recording" else error)
    result = takes.stored_result(db, take.id, take.version)
    return Trial(row.columns, result, played, summed=row.columns["block_type"] != "practice")


def _copy_recordings(folder: DataFolder, rows: list[_Row], out: Path) -> None:
    """Files are named by number alone, so that no ID or melody's name becomes a path."""
    for name in ("audio", "targets"):
        (out / name).mkdir(exist_ok=True)
    targets: dict[bytes, str] = {}
    manifest = []
    for row in rows:
        source, recall = folder.audio(row.session.participant, row.take.id), f"audio/{row.take.id:06d}.wav"
        if row.take.version is None:
            continue
        if not source.is_file():
            raise InputError(f"The recording {source} is missing. Restore it, or export the tables with --no-audio.")
        shutil.copyfile(source, out / recall)
        conditions_path(out / recall).write_text(row.take.conditions.model_dump_json(indent=2), encoding="utf-8")
        if (notes := row.take.target.tobytes()) not in targets:
            targets[notes] = f"targets/{len(targets) + 1:04d}.csv"
            write_notes(row.take.target, out / targets[notes])
        # `batch` hears the audio afresh, so its notes are never the corrected ones.
        described = [value for name, value in row.columns.items() if name != "transcription"]
        manifest.append([targets[notes], recall, f"profile-{row.session.study}.toml", *described])
        row.columns.update(target_file=targets[notes], recall_file=recall)
    header = ["target", "recall", "profile", *(name for name in COLUMNS if name != "transcription")]
    write_csv(out / "manifest.csv", header, manifest)


def _toml(table: dict[str, Any], separator: str = "\n") -> str:
    """JSON's strings, numbers and lists are TOML too."""
    pairs = []
    for name, value in table.items():
        if value is not None:
            text = f"{{ {_toml(value, ', ')} }}" if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)
            pairs.append(f"{name} = {text}")
    return separator.join(pairs)
