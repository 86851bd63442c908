"""What a manifest's row comes to in a data folder: whose take it is, where it stands, and what it is known by."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from scoring.errors import InputError
from sungrecall.batch.jobs import Job, plan
from sungrecall.batch.manifest import FILES, Manifest, ManifestRow
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.records import plain_name
from sungrecall.study.store.imports import Origin
from sungrecall.study.store.sessions import LONGEST_ID, tidy_id
from sungrecall.study.texts import Refusal
from sungrecall.tables.files import unguard
from sungrecall.trial.declare import Given
from sungrecall.trial.trial import WHO_AND_WHEN

UNNAMED, USUAL_BLOCK = "unnamed", "recordings"
PLACES = ("participant", "block", "trial", "attempt", "melody")
"""The columns that a data folder has a place for."""
UNDERSTOOD = (*PLACES, "session", "condition", "block_type", "doubt")
NO_PART_OF_IDENTITY = {*WHO_AND_WHEN, "stimulus", "backing", "target"}
"""Recordings go by their hashes, and the target is added apart."""
COUNT = re.compile(r"(\d{1,9})(\.0*)?")


@dataclass(frozen=True, eq=False)
class Incoming:
    row: int
    job: Job
    participant: str
    block: str
    melody: str
    trial: int | None
    attempt: int | None
    origin: Origin

    @property
    def session(self) -> str:
        """As the manifest calls it, or empty."""
        return self.origin.columns.get("session", "")


def incoming_takes(manifest: Manifest, settings: Given) -> Iterator[Incoming | str]:
    """For each row, its take or the reason why it has none."""
    place = _digest(str((manifest.inputs or [manifest.folder])[0].resolve()))
    seen, spellings = Counter[str](), dict[str, str]()
    for number, (row, job) in enumerate(zip(manifest.rows, plan(manifest, settings), strict=True), 1):
        if isinstance(job, str):
            yield job
            continue
        names = {plain_name(name): name for name in row.cells}
        cells = {name: row.get(names.get(name, "")) or "" for name in UNDERSTOOD}
        cells["participant"] = unguard(row.cells.get(names.get("participant", ""), ""))  # NA may be initials
        try:
            participant = _participant(cells["participant"] or job.trial.singer, "participant" in names)
        except InputError as error:
            yield str(error)
            continue
        if (other := spellings.setdefault(participant.casefold(), participant)) != participant:
            raise InputError(
                f"The IDs {other} and {participant} would be one person here. Make them the same, or more different."
            )
        block, trial, attempt = cells["block"] or USUAL_BLOCK, _count(cells["trial"]), _count(cells["attempt"])
        asked = job.trial.model_dump(mode="json", exclude=NO_PART_OF_IDENTITY, exclude_defaults=True)
        asked["target"] = job.trial.target.tolist()
        same = _digest(participant.casefold(), cells["session"], job.recall_sha256, asked)
        seen[same] += 1  # two trials of one melody that got no answer are still two
        is_audio = job.recall is not None and is_recording(job.recall)
        is_cut = is_audio and (job.trial.start, job.trial.end) != (None, None)
        start, end = (job.trial.start or 0, job.trial.end) if is_cut else (None, None)
        recording = job.recall_sha256 if is_audio else None
        origin = Origin(f"{same}/{seen[same]}", place, recording, start, end, _own_columns(row, cells))
        yield Incoming(number, job, participant, block, cells["melody"] or job.target_name, trial, attempt, origin)


def _participant(typed: str | None, has_column: bool) -> str:
    try:
        return tidy_id(typed or ("" if has_column else UNNAMED))
    except Refusal:
        raise InputError(
            f"'{excerpt(typed or '')}' is no ID. One has 1 to {LONGEST_ID} printable characters."
        ) from None


def _count(cell: str) -> int | None:
    found = COUNT.fullmatch(cell)
    return int(found[1]) if found else None


def _own_columns(row: ManifestRow, understood: dict[str, str]) -> dict[str, str]:
    """With a trial or an attempt that is no number, and the names of its files."""
    settings = row.settings().keys() - {"start", "end"}
    own = {name: unguard(cell) for name, cell in row.cells.items() if plain_name(name) not in UNDERSTOOD}
    own = {f"input_{name}" if name in FILES else name: cell for name, cell in own.items() if name not in settings}
    own |= {name: understood[name] for name in UNDERSTOOD if name not in PLACES}
    own |= {name: understood[name] for name in ("trial", "attempt") if _count(understood[name]) is None}
    return {name: cell for name, cell in own.items() if cell}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
