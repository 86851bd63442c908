"""The same tasks on a Dask cluster, whose workers see the recordings at the same paths.

Workers need no access to the output folder. A run waits while the cluster has no workers.
"""

from collections.abc import Generator, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.batch.program import program_digest
from sungrecall.batch.work import Outcome, Task, crashed, work

CONNECT_SECONDS = 10
TASKS_A_THREAD = 3


def run_on_cluster(tasks: Iterable[Task], address: str) -> Generator[Outcome, None, None]:
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. Install sungrecall with its "dask" extra.') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None

    waiting = iter(tasks)
    under_way: dict[Any, Task] = {}
    with client:
        finished = dask.as_completed(loop=client.loop)

        def top_up() -> None:
            room = TASKS_A_THREAD * max(1, sum(client.nthreads().values())) - len(under_way)
            for task in islice(waiting, max(0, room)):
                future = client.submit(_work_afar, task, Path.cwd(), program_digest("reporting"), pure=False)
                under_way[future] = task
                finished.add(future)

        try:
            top_up()
            for future in finished:
                task = under_way.pop(future)
                try:
                    yield future.result()
                except dask.KilledWorker:
                    yield crashed(task)
                top_up()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The cluster at {address} failed: {error!r}. Finished rows are kept.") from None


def _work_afar(task: Task, folder: Path, program: str) -> Outcome:
    if program != program_digest("reporting"):
        raise InputError("A worker has another build of sungrecall, which could score differently. Install this one.")
    if task.job.recall is None:
        return work(task)
    outcome = work(replace(task, job=replace(task.job, recall=folder / task.job.recall)))
    return replace(outcome, error=outcome.error.replace(str(folder / task.job.recall), str(task.job.recall)))
