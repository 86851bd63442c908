"""Draws a view on the terminal, from its own thread, so that a slow terminal holds nothing up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import Segment
from rich.style import Style

from sungrecall.live.listener import Event, OnEvent

Line = list[tuple[str, str]]
"""Runs of text, each with its style."""

FRAMES_PER_SECOND = 10
ASCII = str.maketrans("█░●─━│┃▲✓✗«»·“”…", '#.o-=||^+x<>-"".')


class View(Protocol):
    def update(self, event: Event) -> str | None:
        """Take in an event. Return a line for it, if it deserves one where nothing can be drawn."""

    def draw(self, width: int, height: int) -> list[Line]: ...


class _Drawing:
    def __init__(self, view: View) -> None:
        self.view = view
        self.lock = threading.Lock()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        with self.lock:
            lines = self.view.draw(min(options.max_width, 110), options.size.height)
        for line in lines:
            for text, style in line:
                yield Segment(text.translate(ASCII) if options.ascii_only else text, Style.parse(style))
            yield Segment.line()


@contextmanager
def show(view: View, *, draw: bool = True) -> Iterator[OnEvent]:
    """Give the function that takes the events. Off a terminal it prints plain lines, to standard error either way."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not (draw and console.is_interactive):

        def log(event: Event) -> None:
            if line := view.update(event):
                console.print(line)

        yield log
        return

    drawing = _Drawing(view)

    def update(event: Event) -> None:
        with drawing.lock:
            view.update(event)

    with Live(drawing, console=console, refresh_per_second=FRAMES_PER_SECOND, redirect_stdout=False):
        yield update


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so the take ends in good order. A second one ends the program."""
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)
