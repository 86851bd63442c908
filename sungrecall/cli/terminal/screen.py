"""Draws a view on the terminal, from its own thread, so that a slow terminal holds nothing up."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Protocol

from rich.console import Console
from rich.style import Style

from sungrecall.live.events import Event, OnEvent

Line = list[tuple[str, str]]
"""Runs of text, each with its style."""

FRAMES_PER_SECOND = 10
WIDEST = 110
ERASE_LINE, ERASE_BELOW, NO_WRAP, WRAP = "\x1b[2K", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
ASCII = str.maketrans("█░●─━│┃▲✓✗«»…", "#.o-=||^*x<>.")


class View(Protocol):
    def update(self, event: Event) -> str | None:
        """Take in an event. Return a line for it, if it deserves one where nothing can be drawn."""

    def draw(self, width: int, height: int) -> list[Line]: ...


class _Painter:
    """Redraws the lines that have changed. Rich's own `Live` lays every frame out anew, at three times the CPU."""

    def __init__(self, view: View, console: Console) -> None:
        self._view, self._console = view, console
        self._lock = threading.Lock()
        self._shown: list[Line] = []
        self.finished = threading.Event()

    def update(self, event: Event) -> None:
        with self._lock:
            self._view.update(event)

    def run(self) -> None:
        while not self.finished.wait(1 / FRAMES_PER_SECOND):
            self._paint()
        self._paint()

    def _paint(self) -> None:
        width, height = self._console.size
        with self._lock:
            lines = self._view.draw(min(width, WIDEST), height)[: height - 1]
        output = [f"\r\x1b[{len(self._shown)}A"] if self._shown else []
        for line, before in zip(lines, chain(self._shown, repeat(None)), strict=False):
            if line != before:
                output.append(ERASE_LINE + "".join(self._styled(*run) for run in line))
            output.append("\r\n")
        self._shown = lines
        text = f"{NO_WRAP}{''.join(output)}{ERASE_BELOW}{WRAP}"
        self._console.file.write(text if self._console.encoding.startswith("utf") else text.translate(ASCII))
        self._console.file.flush()

    def _styled(self, text: str, style: str) -> str:
        chosen = Style.parse(style)
        return (chosen.without_color if self._console.no_color else chosen).render(text)


@contextmanager
def show(view: View, *, draw: bool = True) -> Iterator[OnEvent]:
    """Give the function that takes the events. Off a terminal it prints plain lines, to standard error either way."""
    console = Console(stderr=True)
    if not (draw and console.is_interactive) or console.legacy_windows:

        def log(event: Event) -> None:
            if line := view.update(event):
                print(line, file=sys.stderr, flush=True)

        yield log
        return

    painter = _Painter(view, console)
    thread = threading.Thread(target=painter.run, name="display", daemon=True)

    def update(event: Event) -> None:
        painter.update(event)
        if not thread.ident:  # nothing is drawn above an error that comes before the first event
            console.show_cursor(False)
            thread.start()

    try:
        yield update
    finally:
        if thread.ident:
            painter.finished.set()
            thread.join()
            console.show_cursor(True)


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so the take ends in good order. A second one ends the program."""
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
