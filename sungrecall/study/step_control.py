"""What a page has of a step that is running: its events, and ways to end it."""

import threading
from collections.abc import Callable

from sungrecall.live.events import CueReached, Event, LevelMeasured, PhaseBegan
from sungrecall.study.blocks.base.block import Json


class StepControl:
    def __init__(self, send: Callable[[Json], object]) -> None:
        self.send = send
        self._phase = ""
        self.live = False
        self.abandoned = False
        self.stop = threading.Event()

    def show(self, event: Event) -> None:
        if isinstance(event, PhaseBegan):
            self._phase = event.phase
        if self.live or isinstance(event, PhaseBegan | CueReached | LevelMeasured):
            self.send({name: value for name, value in event.to_dict().items() if name != "monotonic"})

    def finish_singing(self) -> None:
        if self._phase == "sing":
            self.stop.set()

    def abandon(self) -> None:
        """A step that had already ended is none the worse for this."""
        if self._phase != "done" and not self.stop.is_set():
            self.abandoned = True
        self.stop.set()
