"""Being killed, by a job scheduler or a shutdown."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

KILLED = 128 + signal.SIGTERM


@contextmanager
def tidily_stopped() -> Iterator[None]:
    """Within it, SIGTERM unwinds the program as Ctrl-C does, so that drafts and temporary files are deleted."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(KILLED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
