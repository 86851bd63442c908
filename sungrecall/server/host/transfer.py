"""One sound step between a page and its thread. It outlives any one connection, so that a page can come back to it.

The page numbers what it sends by its order, and keeps it all until the outcome. On a new connection it is told how many
messages have come, and sends the rest. If the transfer is gone too, as after a kill, it sends everything again.
"""

import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Literal, get_args

from sungrecall.study.blocks.base.block import Json
from sungrecall.study.step_control import StepControl

Signal = Literal["finished", "played", "hidden", "left", "lost", "wrong_speed", "dropout", "abandon"]
"""What a page says between its blocks of audio. `lost` is its microphone."""
SAMPLE_BYTES = 2
CHUNK_SECONDS = 0.1
"""The length of each block that a page sends, but for its last."""

# Times are in seconds, and these are our own choices.
PATIENCE = 30.0
"""How long a transfer waits for a page that has gone quiet. A take can still be sent again after that."""
LONGEST_CHECK = 60.0
AHEAD, CLOCKS_DIFFER = 1.0, 1.02
"""Audio may run ahead of the clock by so much, and so many times as fast."""
SPARE = 10.0
"""Audio beyond the longest that a step can last, for the echo of its stimulus and the page's delays."""
MOST_ODD_MESSAGES = 20
"""Signals and short blocks."""
POLL, BRIEF = 0.25, 0.01
"""Between looks at whether to give up, and at something that is about to happen."""


class ProtocolViolation(Exception):
    """No page of ours sends this."""


class PageGone(BaseException):
    """It passes every handler of faults, and so leaves the take as it is for the page to send again."""


class AudioTransfer:
    def __init__(
        self, name: str, rate: int, *, take: int | None = None, backlog: int = 0, chunk: float = CHUNK_SECONDS
    ) -> None:
        """With a `take`, the page has heard its stimulus already, and has `backlog` messages to send again."""
        self.name, self.rate, self.take, self.is_resent = name, rate, take, take is not None
        self._chunk = chunk
        self.control = StepControl(self.tell)
        self.received, self._backlog, self._last_heard = 0, backlog, time.monotonic()
        self.outcome: Json | None = None
        self.ended: float | None = None
        self._lock = threading.Lock()
        self._inbox = SimpleQueue[bytes | Signal]()
        self._outbox: list[Json | bytes] = []
        self._wake: Callable[[], object] | None = None
        self._last_phase: Json | None = None
        self._frames = self._odd_messages = 0
        self._is_ready, self._is_let_go = take is None, False
        self._has_come_whole = False
        self.expect(LONGEST_CHECK)

    def expect(self, seconds: float, *, since: float | None = None) -> None:
        """Audio of this length at most, which began at Unix time `since`, or begins now."""
        self.longest, self._began = seconds + SPARE, time.monotonic() - (time.time() - since if since else 0)

    def abandon(self) -> None:
        """The page has moved on. A take that has come whole is still heard out, however far behind the server is."""
        if not self._has_come_whole:
            self.control.abandon()

    def let_go(self) -> None:
        """Hear what has come, and wait for no more."""
        self._is_let_go = True

    # For the connection.

    def attach(self, wake: Callable[[], object]) -> None:
        """`wake` is called when there is something to `collect`. An earlier connection is woken, to find it is over."""
        with self._lock:
            earlier, self._wake = self._wake, wake
            self._outbox = [self._resume()] if self._is_ready else []
            self._outbox += [self._last_phase] if self._last_phase else []
        if earlier:
            earlier()

    def detach(self, wake: Callable[[], object]) -> None:
        with self._lock:
            if self._wake is wake:
                self._wake, self._outbox = None, []

    def is_attached(self, wake: Callable[[], object]) -> bool:
        return self._wake is wake

    def collect(self) -> list[Json | bytes]:
        with self._lock:
            waiting, self._outbox = self._outbox, []
        return waiting

    def _resume(self) -> Json:
        return {"event": "resume", "received": self.received}

    def deliver(self, message: bytes | str) -> None:
        if isinstance(message, str):
            if message not in get_args(Signal):
                raise ProtocolViolation("an unknown message")
        elif len(message) % SAMPLE_BYTES:
            raise ProtocolViolation("half a sample")
        frames = 0 if isinstance(message, str) else len(message) // SAMPLE_BYTES
        self._frames += frames
        self._odd_messages += frames < int(self._chunk * self.rate)
        if self._odd_messages > MOST_ODD_MESSAGES:
            raise ProtocolViolation("too many messages")
        if self._frames > self.rate * (AHEAD + CLOCKS_DIFFER * min(time.monotonic() - self._began, self.longest)):
            raise ProtocolViolation("more audio than there has been time for")
        self.received, self._last_heard = self.received + 1, time.monotonic()
        self._has_come_whole |= message == "finished"
        if self.ended is None:
            self._inbox.put(message)  # type: ignore[arg-type]  # checked above

    # For the step's thread.

    def tell(self, message: Json | bytes) -> None:
        """Events are dropped while no page is there, except the phase that it will need."""
        if isinstance(message, dict) and message["event"] == "level":  # the page has its own meter
            return
        with self._lock:
            if isinstance(message, dict) and message["event"] == "phase":
                self._last_phase = message
            if self._wake:
                self._outbox.append(message)
                if len(self._outbox) == 1:
                    self._wake()

    def ask_again(self) -> None:
        """For a take that is resent: ask for it, and wait until there is as much as can have come the first time."""
        with self._lock:
            self._is_ready = True
        self.tell(self._resume())
        while self.received < max(self._backlog, 1):
            if self.control.stop.wait(BRIEF) or self._is_let_go or time.monotonic() > self._last_heard + PATIENCE:
                raise PageGone

    @property
    def has_waiting(self) -> bool:
        return not self._inbox.empty()

    def next_message(self, after: float = 0) -> bytes | Signal:
        """None is expected for `after` seconds. A slow page is waited for, as long as it keeps sending."""
        quiet_until = time.monotonic() + after + PATIENCE
        while not self.control.abandoned:
            if (self._is_let_go or time.monotonic() > quiet_until) and not self.has_waiting:
                raise PageGone
            try:
                return self._inbox.get(timeout=POLL)
            except Empty:
                continue
        return "abandon"

    def end(self, outcome: Json | None) -> None:
        """With no outcome, the page is to send its take again."""
        with self._lock:
            self.outcome, self.ended, self._inbox = outcome, time.monotonic(), SimpleQueue()
            if self._wake:
                self._wake()
