"""Newcomers who wait for a seat, first come first served. Their pages ask again and again."""

import threading
import time

from sungrecall.server.host.limits import MOST_WAITING

# In seconds. Those far back ask less often, so that a long queue costs no more than a short one.
SOONEST, LATEST, LATER_A_PLACE = 1.5, 30.0, 0.2
LATE = 5.0
"""Someone who is this late in asking holds nobody up."""
GONE = 300.0
"""Until then they keep their place, as a browser slows down a tab that is hidden."""


class WaitingRoom:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._due: dict[str, float] = {}

    def __len__(self) -> int:
        with self._lock:
            return sum(due + LATE > time.monotonic() for due in self._due.values())

    def wait(self, ticket: str, free_seats: int) -> dict[str, float] | None:
        """None if it is this ticket's turn. If not, its place and when to ask again."""
        with self._lock:
            now = time.monotonic()
            self._due = {each: due for each, due in self._due.items() if due + GONE > now}
            present = [each for each, due in self._due.items() if due + LATE > now or each == ticket]
            ahead = present.index(ticket) if ticket in self._due else len(present)
            if ahead < free_seats:
                self._due.pop(ticket, None)
                return None
            seconds = min(SOONEST + LATER_A_PLACE * ahead, LATEST)
            if ticket in self._due or len(self._due) < MOST_WAITING:
                self._due[ticket] = now + seconds
            return {"place": ahead + 1, "ask_in": seconds}
