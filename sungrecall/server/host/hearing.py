"""Hears takes in a process for each core. In one process, threads would spend half their time fighting for Python."""

import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from sungrecall.live.events import Event
from sungrecall.live.run import NewTake
from sungrecall.live.take import LiveTake
from sungrecall.report.viewable import ViewableResult
from sungrecall.server.host.transfer import PageGone
from sungrecall.trial.trial import Trial
from sungrecall.workers import start_worker

Job = Callable[[], Any]
Action = Callable[[LiveTake], Any]


class Reply(NamedTuple):
    """What an action on a take returned, and how it left the take."""

    value: Any
    events: list[Event]
    is_over: bool
    seconds: float


# In a worker.

_takes: dict[int, LiveTake] = {}


def _work(request: tuple[list[int], Job]) -> Any:
    """Forget those takes, and give what the job returns or raises."""
    finished, job = request
    for number in finished:
        _takes.pop(number, None)
    try:
        return job()
    except (Exception, PageGone) as error:
        return error


def _begin(number: int, new_take: Callable[[], LiveTake]) -> None:
    _takes[number] = new_take()


def _act(number: int, action: Action) -> Reply:
    if number not in _takes:  # this worker has replaced the one that had it
        raise PageGone
    take = _takes[number]
    return Reply(action(take), take.new_events(), take.is_over, take.seconds)


# In the server.


class Worker:
    def __init__(self) -> None:
        self.takes = weakref.WeakSet["TakeInWorker"]()
        self.to_forget = deque[int]()
        self._lock = threading.Lock()
        self._pipe, self._process = start_worker(_work)

    def run(self, job: Job) -> Any:
        """If the process has died it is replaced, and the pages that it was hearing send their takes again."""
        with self._lock:
            try:
                self._pipe.send(([self.to_forget.pop() for _ in range(len(self.to_forget))], job))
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


class TakeInWorker:
    """Does for a `LiveTake` that is in a worker."""

    _numbers = itertools.count()

    def __init__(self, workers: list[Worker], trial: Trial, rate: int, **plan: Any) -> None:
        self.is_over, self.seconds = False, 0.0
        self._worker, self._number = min(workers, key=lambda worker: len(worker.takes)), next(self._numbers)
        self._events: list[Event] = []
        self._worker.takes.add(self)
        weakref.finalize(self, self._worker.to_forget.append, self._number)
        self._worker.run(partial(_begin, self._number, partial(LiveTake, trial, rate, **plan)))

    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]:
        events: list[Event] = self._do(methodcaller("feed", samples, at=at))
        return events

    def conclude(self, flags: Sequence[str], audio_sha256: str | None) -> ViewableResult:
        result: ViewableResult = self._do(methodcaller("conclude", flags, audio_sha256))
        return result

    def warn(self, flag: str, message: str | None = None) -> None:
        self._do(methodcaller("warn", flag, message))

    def new_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _do(self, action: Action) -> Any:
        reply: Reply = self._worker.run(partial(_act, self._number, action))
        self.is_over, self.seconds = reply.is_over, reply.seconds
        self._events += reply.events
        return reply.value


@contextmanager
def hearing_in_processes(count: int) -> Iterator[NewTake]:
    """Each new take goes to the worker that has the fewest."""
    workers = [Worker() for _ in range(count)]
    try:
        yield partial(TakeInWorker, workers)
    finally:
        for worker in workers:
            worker.stop()
