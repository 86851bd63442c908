"""The experimenter's work list: which takes need a look, which have been checked, and what was said of them."""

from typing import NamedTuple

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
_DOUBTFUL_CUT = "takes.id IN (SELECT take FROM imports WHERE json_extract(columns, '$.doubt') != '')"
FLAGGED = f"""(status = 'spoiled' OR {_worth_hearing("flags")} OR {_DOUBTFUL_CUT}
    OR (ifnull(takes.version, 0) > 0 AND {_FLAGGED_AS_HEARD}))"""
EXCLUDED = "takes.id IN (SELECT take FROM remarks WHERE exclusion != '')"
NEEDS_A_LOOK = f"({FLAGGED} AND takes.id NOT IN (SELECT take FROM checks) AND NOT {EXCLUDED})"


class Remarks(NamedTuple):
    comment: str = ""
    exclusion: str = ""
    """The reason why the take does not count."""


def remarks_on(db: Database, take: int) -> Remarks:
    return Remarks(*db.execute("SELECT comment, exclusion FROM remarks WHERE take = ?", [take]).fetchone() or ())


def set_remarks(db: Database, take: int, **changes: str) -> None:
    db.execute("REPLACE INTO remarks VALUES (?, ?, ?)", [take, *remarks_on(db, take)._replace(**changes)])


def reasons_so_far(db: Database) -> list[str]:
    """For exclusions, the commonest first, so that one reason gets one wording."""
    query = "SELECT exclusion FROM remarks WHERE exclusion != '' GROUP BY exclusion ORDER BY count(*) DESC LIMIT 30"
    return [reason for (reason,) in db.execute(query)]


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
