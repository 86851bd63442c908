"""Hears takes in a process for each core. In one process, threads would spend half their time fighting for Python."""

import itertools
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from realtime.hearing.trackers import DEFAULT_TRACKER
from sungrecall.conditions import Conditions
from sungrecall.kiosk.host.line import PageGone
from sungrecall.live.events import Event, OnEvent, ignore
from sungrecall.live.listener import warm_up
from sungrecall.live.take import PlannedTake
from sungrecall.result import Result
from sungrecall.workers import start_worker

Request = tuple[list[int], int, str, tuple[Any, ...], dict[str, Any]]
"""The takes to forget, and then a take's number, a method and its arguments."""

_takes: dict[int, PlannedTake] = {}  # in a worker


def _work(request: Request) -> Any:
    """The method's result or its error, with the take's events and state."""
    forgotten, number, method, arguments, options = request
    for each in forgotten:
        _takes.pop(each, None)
    if method == "warm_up":
        return warm_up(DEFAULT_TRACKER)
    if method == "begin":
        _takes[number], method, arguments, options = PlannedTake(*arguments, **options), "new_events", (), {}
    if number not in _takes:  # this worker has replaced the one that had it
        return PageGone()
    take, events = _takes[number], list[Event]()
    try:
        answer = take.finish(events.append) if method == "finish" else getattr(take, method)(*arguments, **options)
    except Exception as error:
        return error
    events += answer if isinstance(answer, list) else take.new_events()
    return answer if method == "finish" else None, events, take.is_over, take.seconds


class Worker:
    def __init__(self) -> None:
        self.takes = weakref.WeakSet["FarTake"]()
        self.forgotten = deque[int]()
        self._lock = threading.Lock()
        self._pipe, self._process = start_worker(_work)

    def ask(self, number: int, method: str, *arguments: Any, **options: Any) -> Any:
        """If the process has died it is replaced, and the pages that it was hearing send their takes again."""
        with self._lock:
            try:
                self._pipe.send(
                    ([self.forgotten.pop() for _ in range(len(self.forgotten))], number, method, arguments, options)
                )
                answer = self._pipe.recv()
            except (EOFError, OSError):
                self.stop()
                self._pipe, self._process = start_worker(_work)
                raise PageGone from None
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


class FarTake(PlannedTake):
    """Stands for a take that is in a worker."""

    _numbers = itertools.count()

    def __init__(self, worker: Worker, *arguments: Any, **plan: Any) -> None:
        self._worker, self._number, self._events, self._seconds = worker, next(self._numbers), [], 0.0
        self._conditions: Conditions = arguments[-1]
        worker.takes.add(self)
        weakref.finalize(self, worker.forgotten.append, self._number)
        self._ask("begin", *arguments, **plan)

    @property
    def seconds(self) -> float:
        return self._seconds

    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]:
        self._ask("feed", samples, at=at)
        return self.new_events()

    def finish(self, on_event: OnEvent = ignore) -> Result:
        result: Result = self._ask("finish")
        self._conditions = result.conditions
        for event in self.new_events():
            on_event(event)
        return result

    def add_flags(self, flags: Iterable[str]) -> None:
        if flags := list(flags):
            super().add_flags(flags)
            self._ask("add_flags", flags)

    def warn(self, flag: str, message: str | None = None) -> None:
        self._ask("warn", flag, message)

    def new_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _ask(self, method: str, *arguments: Any, **options: Any) -> Any:
        answer, events, self.is_over, self._seconds = self._worker.ask(self._number, method, *arguments, **options)
        self._events += events
        return answer


class Hearing:
    """Call it as `PlannedTake`. The worker that has the fewest takes gets the new one."""

    def __init__(self, workers: list[Worker]) -> None:
        self._workers = workers

    def __call__(self, *arguments: Any, **plan: Any) -> PlannedTake:
        return FarTake(min(self._workers, key=lambda worker: len(worker.takes)), *arguments, **plan)


@contextmanager
def hearing_in_processes(count: int) -> Iterator[Hearing]:
    workers = [Worker() for _ in range(count)]
    try:
        for worker in workers:
            worker.ask(0, "warm_up")
        yield Hearing(workers)
    finally:
        for worker in workers:
            worker.stop()
