"""An export for a public archive. It is built from lists of what may go out, so nothing new goes out by default."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.formats.writers import note_file
from sungrecall.messages import Progress
from sungrecall.output import Output
from sungrecall.study.export.folder import bring_to_one_judging
from sungrecall.study.export.rows import COLUMNS, ExportedTake, exported_takes, one_for_each_attempt, trial_row
from sungrecall.study.export.session_tables import TABLES, WHO, session_rows
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store import takes
from sungrecall.study.store.consent import admitted_sessions
from sungrecall.study.store.folder import Database, DataFolder
from sungrecall.study.store.plans import stored_plans
from sungrecall.study.store.sessions import ID_LETTERS, Session
from sungrecall.tables.files import EXPORT_MARKER, write_csv
from sungrecall.tables.trials import Tally, TrialRow, is_our_table, write_tables
from sungrecall.trial.flags import flags_of
from sungrecall.trial.profiles import BUILT_IN, load_profile
from sungrecall.trial.saved import NOTES_SUFFIX, as_json
from sungrecall.trial.settings import DISTRACTORS, Hearing, Playing, ProfileChanges, Request, names_in
from sungrecall.trial.trial import Trial
from sungrecall.version import __version__

OF_TAKES = (
    *("participant", "condition", "session", "block", "block_type", "trial", "attempt", "take", "status"),
    *("transcription", "melody", "mode", "transpose", "success", "checked", "order", "hearings", "delay"),
    *("distractor", "start_note", "metronome", "must_match", "round", "generation", "exclusion_reason"),
)
OF_SESSIONS = {
    "sessions": ("consented", "snr_db", "range_low", "range_high", "headphones"),
    "answers": ("question", "answer", "scored"),
    "scales": ("scale", "sum", "mean", "answered", "items"),
    "spans": ("block", "span", "span_kind"),
    "adaptive_tests": ("block", "ability", "ability_se", "trials_used", "ended_by", "judging"),
    "discrimination": ("block", "trial", "cents", "played", "answer", "correct", "reversal", "hearings"),
    "thresholds": ("block", "threshold_cents", "threshold_kind", "trials", "reversals"),
    "ratings": ("take", "rater", "rating", "lowest", "highest"),
}
OF_TRIALS = names_in(Request, ProfileChanges, Playing, Hearing) - {"distractor"} | {"mode", "lead_in"}
OF_PROVENANCE = ("version", "judging", "hearing", "segmenter", "tracker", "settings", "target_sha256", "corrected")
CHANGED = {
    "participant": "A new random ID. No key to it is kept.",
    "take": "A new number, which joins this table to the others.",
    "melody": "A new name. Its notes are in targets/.",
    "exclusion_reason": "If the experimenter excluded the take, a code for the reason: one code for one reason.",
    "rater": "A code for who rated it.",
    "answer": "A choice, a rating or a number. Questions that took free text are left out.",
}
ID_LENGTH = 6
OURS = "lab"
"""The name of a profile or a calibration that is the lab's own."""
README = "README.txt"


class _Codes:
    """New names, by kind, in the order in which they are first asked for."""

    def __init__(self) -> None:
        self._given: dict[str, dict[object, int]] = defaultdict(dict)

    def number(self, kind: str, old: object) -> int:
        return self._given[kind].setdefault(old, len(self._given[kind]) + 1)

    def name(self, kind: str, old: object) -> str:
        return f"{kind}{self.number(kind, old):03d}"


def export_for_archive(folder: DataFolder, out: Path, progress: Progress | None, *, by_attempt: bool = False) -> Tally:
    """`out` may hold nothing else, since the folder is meant to be uploaded whole."""
    with Output(out, "public-export", is_our_table) as output, folder.snapshot() as db:
        for path in sorted(out.rglob("*")):
            name = path.relative_to(out).as_posix()
            if path.is_file() and not name.startswith(".") and not output.is_unchanged(name):
                raise InputError(
                    f"{path} is no part of a public export, and could be shared with it. Use an empty folder."
                )
        plans, codes = stored_plans(db), _Codes()
        bring_to_one_judging(folder, db, plans, None, progress)
        sessions = _under_new_ids(admitted_sessions(db, plans))
        rows = list(exported_takes(db, sessions, plans))
        rows = [_public(row, codes) for row in (one_for_each_attempt(rows) if by_attempt else rows)]
        with output.alone(["notes", "targets"]):
            output.write(
                EXPORT_MARKER, json.dumps({"format_version": 1, "version": __version__, "public": True}) + "\n"
            )
            output.write(README, (files(__package__) / "public.txt").read_text("utf-8").format(version=__version__))
            _write_notes(db, rows, output)
            entries = list(_write_session_tables(db, sessions, plans, codes, output))
            meanings = {name: CHANGED.get(name, COLUMNS[name]) for name in OF_TAKES}
            enrolled = {session.label: session.condition for session in sessions}
            trials = (_trial_row(db, row) for row in rows)
            tally = write_tables(trials, output, meanings, enrolled=enrolled, more_entries=entries)
            for name in output.earlier_names():
                if not output.has(name):
                    output.retire(name)
            output.publish()
    return tally


def _under_new_ids(sessions: list[Session]) -> list[Session]:
    """In the order of the new IDs, so that the order of the rows does not say who came first."""
    people, drawn = {session.participant for session in sessions}, set[str]()
    while len(drawn) < len(people):
        drawn.add("".join(secrets.choice(ID_LETTERS) for _ in range(ID_LENGTH)))
    ids = dict(zip(people, secrets.SystemRandom().sample(sorted(drawn), len(drawn)), strict=True))
    renamed = (replace(session, label=ids[session.participant]) for session in sessions)
    return sorted(renamed, key=lambda session: (session.label, session.number))


def _public(row: ExportedTake, codes: _Codes) -> ExportedTake:
    columns = {name: row.columns[name] for name in OF_TAKES}
    columns["session"], columns["take"] = row.session.number, codes.number("take", row.take.id)
    columns["melody"] = codes.name("melody", row.take.melody)
    columns["exclusion_reason"] = columns["exclusion_reason"] and codes.name("reason", columns["exclusion_reason"])
    columns["distractor"] = columns["distractor"] if columns["distractor"] in (*DISTRACTORS, None) else "recording"
    kept = {name: getattr(row.trial, name) for name in (*OF_TRIALS, "target", "flags")}
    return replace(row, columns=columns, trial=Trial().changed(**kept, profile=_nameless(row.trial.profile)))


def _nameless(profile: Profile) -> Profile:
    """A lab's own profile and calibration are named after their files."""
    is_shipped = profile.calibration.source == load_profile().calibration.source
    calibration = profile.calibration if is_shipped else profile.calibration.model_copy(update={"source": OURS})
    return profile.model_copy(
        update={"name": profile.name if profile.name in BUILT_IN else OURS, "calibration": calibration}
    )


def _trial_row(db: Database, row: ExportedTake) -> TrialRow:
    whole = trial_row(db, row)
    if whole.result is None:
        return whole
    provenance = {name: value for name, value in whole.result["provenance"].items() if name in OF_PROVENANCE}
    provenance |= {"profile": row.trial.profile.name, "conditions": row.trial.conditions}
    return replace(whole, result=whole.result | {"provenance": provenance})


def _write_notes(db: Database, rows: list[ExportedTake], output: Output) -> None:
    """The notes that were scored, each with its settings, and a manifest from which `batch` scores them again."""
    targets: dict[bytes, str] = {}
    manifest = []
    for row in rows:
        if row.take.version is None:
            continue
        heard, stem = takes.stored_transcription(db, row.take.id, row.take.version), f"notes/{row.columns['take']:06d}"
        output.write(f"{stem}.csv", note_file(heard.notes))
        output.write(stem + NOTES_SUFFIX, as_json(row.trial.with_flags(flags_of(heard))))
        if (notes := row.take.target.tobytes()) not in targets:
            targets[notes] = f"targets/{row.columns['melody']}-{len(targets) + 1}.csv"
            output.write(targets[notes], note_file(row.take.target))
        manifest.append([targets[notes], f"{stem}.csv", *row.columns.values()])
    with output.open("manifest.csv") as file:
        write_csv(file, ["target", "recall", *OF_TAKES], manifest)


def _write_session_tables(
    db: Database, sessions: list[Session], plans: dict[int, StudyPlan], codes: _Codes, output: Output
) -> Iterator[list[str]]:
    """Those that have rows. It yields their entries in the codebook."""
    tables = defaultdict(list)
    for session in sessions:
        plan = plans[session.study]
        closed = {name for block in plan.study.blocks for name in block.closed_questions()}
        for table, values in session_rows(db, session, plan):
            cells: dict[str, Any] = dict(zip(TABLES[table], values, strict=True))
            if table == "ratings":
                cells |= {"take": codes.number("take", cells["take"]), "rater": codes.name("rater", cells["rater"])}
            if table in OF_SESSIONS and (table != "answers" or cells["question"] in closed):
                tables[table].append(
                    [session.label, session.condition, session.number, *map(cells.get, OF_SESSIONS[table])]
                )
    for table, rows in tables.items():
        with output.open(f"{table}.csv") as file:
            write_csv(file, [*WHO, *OF_SESSIONS[table]], rows)
        columns = {name: ("text", WHO[name]) for name in WHO} | {
            name: TABLES[table][name] for name in OF_SESSIONS[table]
        }
        for name, (kind, meaning) in columns.items():
            is_changed = name in CHANGED and (name != "answer" or table == "answers")
            yield [table, name, kind, "", "Study", CHANGED[name] if is_changed else meaning]
