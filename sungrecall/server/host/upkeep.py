"""Clears up after people who never came back."""

import logging
import threading
import time
from datetime import UTC, datetime, timedelta

from sungrecall.server.host.arrivals import forget_empty_visits
from sungrecall.server.host.state import Host
from sungrecall.study.store import visits
from sungrecall.study.store.sessions import get_session
from sungrecall.study.sung_steps import recover_takes

log = logging.getLogger("sungrecall")
EVERY_SECONDS = 60
KEEP_OUTCOME_SECONDS = 120
WAIT_FOR_A_TAKE = timedelta(hours=1)
"""After this, what came of an unfinished take is kept as spoiled."""


def keep_up(host: Host, stop: threading.Event) -> None:
    while not stop.wait(EVERY_SECONDS):
        try:
            clear_up(host)
        except Exception:
            log.exception("Clearing up failed. It will be tried again.")


def clear_up(host: Host) -> None:
    for number, transfer in list(host.transfers.items()):
        if (
            transfer.ended
            and time.monotonic() > transfer.ended + KEEP_OUTCOME_SECONDS
            and host.transfers[number] is transfer
        ):
            del host.transfers[number]
    with host.folder.writing() as db:
        visits.forget_lapsed_tokens(db)
        forget_empty_visits(host, db)
        host.disk_use.keep_only({each for (each,) in db.execute("SELECT id FROM participants")})
        long_ago = (datetime.now(UTC) - WAIT_FOR_A_TAKE).isoformat()
        query = "SELECT session FROM takes WHERE status = 'recording' AND started < ?"
        left = [get_session(db, session) for (session,) in db.execute(query, [long_ago]).fetchall()]
    for session in left:
        microphone = host.microphone_of(session.participant)
        if microphone.acquire(blocking=False):
            try:
                recover_takes(host, session)
            finally:
                microphone.release()
