"""A pool of processes in which a crash costs one task. The standard pool loses every task under way."""

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

from sungrecall.workers import start_worker

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def run_in_processes(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], crashed: Callable[[Task], Outcome], jobs: int
) -> Generator[Outcome, None, None]:
    """Outcomes as they finish, from up to `jobs` processes of one thread each. Tasks are drawn as they are needed."""
    waiting = iter(tasks)
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, Task] = {}

    def give_next(pipe: Connection | None) -> None:
        task = next(waiting, None)
        if task is None:
            return
        if pipe is None:
            pipe, process = start_worker(work)
            processes[pipe] = process
        busy[pipe] = task
        with suppress(OSError):  # if the worker has died, reading its answer will show it
            pipe.send(task)

    try:
        for _ in range(jobs):
            give_next(None)
        while busy:
            for pipe in cast(list[Connection], wait(list(busy))):
                task = busy.pop(pipe)
                try:
                    outcome = pipe.recv()
                except (EOFError, OSError):
                    outcome = crashed(task)
                    processes.pop(pipe).join()
                    pipe.close()
                give_next(None if pipe.closed else pipe)
                yield outcome
    finally:
        for pipe, process in processes.items():
            process.kill()
            process.join()
            pipe.close()
