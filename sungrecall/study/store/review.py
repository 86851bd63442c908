"""The experimenter's work list: which takes need a look, and which have been checked."""

from sungrecall.study.store.folder import Database, now
from sungrecall.trial.flags import WORTH_A_LISTEN

ON_WORK_LIST = (*WORTH_A_LISTEN, "no_singing")
"""Other flags, such as an uncalibrated delay or a word that was left out, are so common that they would bury these."""


def _worth_hearing(flags: str) -> str:
    return " OR ".join(f"instr({flags}, '{flag}')" for flag in ON_WORK_LIST)


# Conditions on a row of `takes`. A correction can take a flag away, as when it adds notes where no singing was found,
# but only a check takes the take off the list.
_FLAGGED_AS_HEARD = f"""EXISTS (SELECT 1 FROM transcriptions AS first WHERE take = takes.id AND first.version = 0
    AND ({_worth_hearing("json_extract(result, '$.flags')")}))"""
FLAGGED = f"(status = 'spoiled' OR {_worth_hearing('flags')} OR (ifnull(takes.version, 0) > 0 AND {_FLAGGED_AS_HEARD}))"
NEEDS_A_LOOK = f"({FLAGGED} AND takes.id NOT IN (SELECT take FROM checks))"


def set_checked(db: Database, take: int, checked: bool) -> None:
    if checked:
        db.execute("INSERT OR IGNORE INTO checks VALUES (?, ?)", [take, now()])
    else:
        db.execute("DELETE FROM checks WHERE take = ?", [take])


def is_checked(db: Database, take: int) -> bool:
    return bool(db.execute("SELECT 1 FROM checks WHERE take = ?", [take]).fetchall())


def next_flagged(db: Database, take: int) -> int | None:
    """Another take that needs a look and has a recording: the next older, and after the oldest the newest."""
    query = f"""SELECT id FROM takes WHERE id != :take AND version IS NOT NULL AND {NEEDS_A_LOOK}
        ORDER BY id > :take, id DESC LIMIT 1"""
    row = db.execute(query, {"take": take}).fetchone()
    return row and int(row["id"])
