"""Runs a page's sound step on a thread of its own, from its start or once more from the page's copy of the audio."""

import threading
from datetime import datetime

from sungrecall.server.host.arrivals import wait_for_seat
from sungrecall.server.host.browser_source import Browser, BrowserSource
from sungrecall.server.host.limits import MOST_FAULTS, MOST_RESENDINGS
from sungrecall.server.host.state import Host
from sungrecall.server.host.transfer import AudioTransfer, PageGone
from sungrecall.study.blocks.base.block import Json
from sungrecall.study.feedback import feedback_view
from sungrecall.study.microphone_steps import in_turn, run_step
from sungrecall.study.store import takes
from sungrecall.study.store.corrections import current_result
from sungrecall.study.store.sessions import Session, responses_and_faults
from sungrecall.study.store.takes import StoredTake
from sungrecall.study.sung_steps import BegunTake, recover_takes, resume_take, sing


def start(host: Host, session: Session, key: str, transfer: AudioTransfer, browser: Browser) -> None:
    """The outcome comes through the transfer."""

    def step() -> Json:
        source = BrowserSource(transfer, browser)
        try:
            return (
                _resend(host, session, transfer, source)
                if transfer.is_resent
                else _begin(host, session, key, transfer, source)
            )
        finally:
            host.disk_use.count(session.participant)

    def run() -> None:
        try:
            transfer.end(in_turn(host, session, key, step))
        except PageGone:
            transfer.end(None)

    threading.Thread(target=run, name="step", daemon=True).start()


def _begin(host: Host, session: Session, key: str, transfer: AudioTransfer, source: BrowserSource) -> Json:
    if wait_for_seat(host, session):
        return {}
    recover_takes(host, session)
    with host.folder.reading() as db:
        _, faults = responses_and_faults(db, session)
    if sum(len(codes) for block in faults.values() for codes in block.values()) >= MOST_FAULTS:
        return {"refusal": "too_many_faults"}
    if host.folder.room_problem() or host.disk_use.total >= host.capacity.disk_bytes:
        return {"refusal": "write_failed"}

    def expect(take: BegunTake) -> None:
        transfer.take = take.id
        transfer.expect(take.longest)

    return run_step(host, session, key, source, transfer.control, on_take=expect)


def _resend(host: Host, session: Session, transfer: AudioTransfer, source: BrowserSource) -> Json:
    """The take keeps its row, and its recording is written anew."""
    stored = _own_take(host, session, transfer.take)
    if stored is None or stored.status != "recording":
        return _stored_outcome(host, session, stored) if stored else {}
    host.resendings[stored.id] = host.resendings.get(stored.id, 0) + 1
    take = resume_take(host, session, stored) if host.resendings[stored.id] <= MOST_RESENDINGS else None
    if take is None:
        recover_takes(host, session)
        return {"done": False}
    transfer.expect(take.longest, since=datetime.fromisoformat(stored.started).timestamp())
    transfer.ask_again()
    host.folder.delete_audio(session.participant, stored.id)
    return sing(host, session, take, source, transfer.control)


def _own_take(host: Host, session: Session, number: int | None) -> StoredTake | None:
    with host.folder.reading() as db:
        take = takes.get_take(db, number or 0)
    return take if take and take.session == session.id else None


def _stored_outcome(host: Host, session: Session, take: StoredTake) -> Json:
    """For a take that was stored just before its page lost its connection."""
    plan = host.plans[session.study]
    block = plan.study.blocks_for(session.condition, session.number)[take.block]
    settings = plan.study.settings_for(session.condition, block)
    if take.status != "done" or settings.feedback == "none":
        return {"done": take.status == "done"}
    with host.folder.reading() as db:
        return {
            "done": True,
            "feedback": feedback_view(current_result(db, take, plan), settings.texts, plan.study.language),
        }
