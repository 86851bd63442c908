"""Hears takes in a process for each core. In one process, threads would spend half their time fighting for Python."""

import itertools
import logging
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from realtime.sound import Samples
from sungrecall.live.events import Event
from sungrecall.live.run import NewTake
from sungrecall.live.take import LiveTake
from sungrecall.report.viewable import ViewableResult
from sungrecall.server.host.transfer import PageGone
from sungrecall.trial.trial import Trial
from sungrecall.workers import start_worker

log = logging.getLogger("sungrecall")
Action = Callable[[LiveTake], Any]


class Request(NamedTuple):
    take: int
    what: NewTake | Samples | Action
    """How to begin the take, its next samples, or what else to do with it."""


class Reply(NamedTuple):
    """What an action on a take returned, and how it left the take."""

    value: Any
    events: list[Event]
    is_over: bool
    seconds: float


# In a worker.

_takes: dict[int, LiveTake] = {}


def _work(requests: tuple[list[int], list[Request]]) -> list[Reply | BaseException]:
    """Forget the takes that are finished, and answer each request. No two are for one take."""
    finished, waiting = requests
    for number in finished:
        _takes.pop(number, None)
    sung = {_takes[take]: what for take, what in waiting if take in _takes and isinstance(what, np.ndarray)}
    try:
        LiveTake.feed_together(sung)
    except Exception:  # it can't be told whose take did that, so their pages send them all again
        log.exception("Hearing failed.")
        for number in [number for number, take in _takes.items() if take in sung]:
            del _takes[number]
    return [_answer(request) for request in waiting]


def _answer(request: Request) -> Reply | BaseException:
    value = None
    try:
        if isinstance(request.what, partial):
            _takes[request.take] = request.what()
        elif request.take not in _takes:  # this worker has replaced the one that had it
            return PageGone()
        elif callable(request.what):
            value = request.what(_takes[request.take])
    except Exception as error:
        return error
    take = _takes[request.take]
    return Reply(value, take.new_events(), take.is_over, take.seconds)


# In the server.


class Worker:
    """Requests that come while its process is busy go to it together. So the more singers, the less each costs."""

    def __init__(self) -> None:
        self.takes = weakref.WeakSet["TakeInWorker"]()
        self.to_forget = deque[int]()
        self._waiting = SimpleQueue[tuple[Request, SimpleQueue[Reply | BaseException]] | None]()
        self._pipe, self._process = start_worker(_work)
        self._thread = threading.Thread(target=self._pass_on, name="hearing", daemon=True)
        self._thread.start()

    def ask(self, request: Request) -> Reply:
        answers = SimpleQueue[Reply | BaseException]()
        self._waiting.put((request, answers))
        if isinstance(answer := answers.get(), BaseException):
            raise answer
        return answer

    def stop(self) -> None:
        self._waiting.put(None)
        self._thread.join()
        self._end_process()

    def _pass_on(self) -> None:
        while all(waiting := [self._waiting.get() for _ in range(max(self._waiting.qsize(), 1))]):
            requests, queues = zip(*filter(None, waiting), strict=True)
            for queue, answer in zip(queues, self._exchange(list(requests)), strict=True):
                queue.put(answer)

    def _exchange(self, requests: list[Request]) -> list[Reply | BaseException]:
        """If the process has died it is replaced, and the pages that it was hearing send their takes again."""
        try:
            self._pipe.send(([self.to_forget.pop() for _ in range(len(self.to_forget))], requests))
            return list(self._pipe.recv())
        except (EOFError, OSError):
            self._end_process()
            self._pipe, self._process = start_worker(_work)
            return [PageGone() for _ in requests]

    def _end_process(self) -> None:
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
        self._do(partial(LiveTake, trial, rate, **plan))

    def feed(self, samples: ArrayLike, *, at: float | None = None) -> list[Event]:
        """A browser's samples come with no clock time, so `at` is not used."""
        self._do(np.asarray(samples))
        return self.new_events()

    def conclude(self, flags: Sequence[str], audio_sha256: str | None) -> ViewableResult:
        result: ViewableResult = self._do(methodcaller("conclude", flags, audio_sha256))
        return result

    def warn(self, flag: str, message: str | None = None) -> None:
        self._do(methodcaller("warn", flag, message))

    def new_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _do(self, what: NewTake | Samples | Action) -> Any:
        reply = self._worker.ask(Request(self._number, what))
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
