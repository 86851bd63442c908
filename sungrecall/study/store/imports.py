"""Where each imported take came from."""

import json
from typing import NamedTuple

from sungrecall.study.store.folder import Database


class Origin(NamedTuple):
    """A row of `imports`, which schema.sql explains."""

    identity: str
    manifest: str
    recording: str | None
    cut_start: float | None
    cut_end: float | None
    columns: dict[str, str]

    def overlaps(self, other: "Origin") -> bool:
        """Whether both are cuts, and share some of one recording."""
        if self.cut_start is None or other.cut_start is None or self.recording != other.recording:
            return False
        return self.cut_start < (other.cut_end or float("inf")) and other.cut_start < (self.cut_end or float("inf"))


def origin_of(db: Database, take: int) -> Origin | None:
    row = db.execute(f"SELECT {', '.join(Origin._fields)} FROM imports WHERE take = ?", [take]).fetchone()
    return row and Origin._make([*row[:-1], json.loads(row["columns"])])


def set_origin(db: Database, take: int, origin: Origin) -> None:
    db.execute("REPLACE INTO imports VALUES (?, ?, ?, ?, ?, ?, ?)", [take, *origin[:-1], json.dumps(origin.columns)])


def imported_takes(db: Database, session: int) -> dict[int, Origin]:
    numbers = db.execute("SELECT id FROM takes WHERE session = ? ORDER BY id", [session]).fetchall()
    return {take: origin for (take,) in numbers if (origin := origin_of(db, take))}


def has_audio(db: Database, take: int) -> bool:
    """Of a take that has notes. One that was imported as notes, or as no answer, has none."""
    origin = origin_of(db, take)
    return origin is None or origin.recording is not None
