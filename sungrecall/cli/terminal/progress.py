"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

from sungrecall import messages

LOG_SECONDS = 30


@contextmanager
def progress_bar() -> Iterator[messages.Progress]:
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    stages: dict[str, TaskID] = {}
    logged = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bar:

        def update(stage: str, done: int, total: int) -> None:
            nonlocal logged
            if stage not in stages:
                stages[stage] = bar.add_task(stage, total=total)
            bar.update(stages[stage], completed=done)
            if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
                logged, left = time.monotonic(), bar.tasks[-1].time_remaining
                console.print(f"{stage} {done}/{total}" + (f", {timedelta(seconds=left)} left" if left else ""))

        yield update
