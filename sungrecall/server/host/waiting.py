"""Those who wait for a seat, first come first served. Their pages ask again and again.

The order is in the database, so it outlives the server. When each is due to ask is not worth a write to the disk.
"""

import time

from sungrecall.server.host.limits import MOST_WAITING
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sign_ins import digest

# In seconds. Those far back ask less often, so that a long queue costs no more than a short one.
SOONEST, LATEST, LATER_A_PLACE = 1.5, 30.0, 0.2
LATE = 5.0
"""Someone who is this late in asking holds nobody up."""
GONE = 300.0
"""Until then they keep their place, as a browser slows down a tab that is hidden."""


class WaitingRoom:
    def __init__(self, db: Database) -> None:
        tickets = db.execute("SELECT ticket_sha256 FROM queue ORDER BY place")
        self._due = {ticket: time.monotonic() + _ask_in(ahead) for ahead, (ticket,) in enumerate(tickets)}

    def __len__(self) -> int:
        return sum(due + LATE > time.monotonic() for due in list(self._due.values()))

    def wait(self, db: Database, ticket: str, free_seats: int) -> dict[str, float] | None:
        """Within a write. None if it is this ticket's turn; if not, its place and when to ask again."""
        now, own = time.monotonic(), digest(ticket)
        self._remove(db, [each for each, due in self._due.items() if due + GONE < now])
        present = [each for each, due in self._due.items() if due + LATE > now or each == own]
        ahead = present.index(own) if own in self._due else len(present)
        if ahead < free_seats:
            self._remove(db, [own])
            return None
        if own in self._due or len(self._due) < MOST_WAITING:
            db.execute("INSERT OR IGNORE INTO queue (ticket_sha256) VALUES (?)", [own])
            self._due[own] = now + _ask_in(ahead)
        return {"place": ahead + 1, "ask_in": _ask_in(ahead)}

    def _remove(self, db: Database, tickets: list[str]) -> None:
        for ticket in tickets:
            db.execute("DELETE FROM queue WHERE ticket_sha256 = ?", [ticket])
            self._due.pop(ticket, None)


def _ask_in(ahead: int) -> float:
    return min(SOONEST + LATER_A_PLACE * ahead, LATEST)
