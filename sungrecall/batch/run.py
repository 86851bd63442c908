"""A batch from end to end: plan the rows, do what is not yet done, and write everything out."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from realtime.trackers import load_tracker
from scoring.errors import InputError
from sungrecall.batch.jobs import Job, Options, plan
from sungrecall.batch.manifest import Study
from sungrecall.batch.output import replacing, require_parquet
from sungrecall.batch.processes import run_in_processes, usable_cores
from sungrecall.batch.store import Store
from sungrecall.batch.tables import Tally, Trial, is_our_table, table_names, write_tables
from sungrecall.batch.work import Outcome, Task, crashed, work
from sungrecall.formats.writers import write_contour

CACHE = ".sungrecall"
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, its rows done and its rows in all."""


@dataclass(frozen=True)
class Summary:
    tally: Tally
    errors: dict[int, str]
    """By row, counted from 1."""
    reused: int
    transcribed: int


def run_batch(
    study: Study,
    out: Path,
    options: Options,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Summary:
    if options.parquet:
        require_parquet()
    planned: list[Job | str] = []
    for job in plan(study, options):
        planned.append(job)
        progress("Checking", len(planned), len(study.rows))
    if options.tracker == "crepe" and not scheduler:
        load_tracker(options.crepe)  # missing weights are one mistake, not one a row
    _protect_inputs(study, out)
    (out / CACHE).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / CACHE / "lock", timeout=0), closing(Store(out / CACHE)) as store:
            batch = _Batch(study, planned, out, options, store)
            batch.score(jobs or usable_cores(), scheduler, progress)
            return batch.write()
    except Timeout:
        raise InputError(f"Another batch is writing to {out}. Wait for it, or choose another --out.") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{out / CACHE} can't be used: {error}. If it is damaged, delete it and run again.") from None


def _protect_inputs(study: Study, out: Path) -> None:
    """A study's own participants.csv, or a manifest called trials.csv, must not be written over."""
    for name in table_names(study.columns):
        path = out / f"{name}.csv"
        if path.is_file() and not is_our_table(path):
            raise InputError(f"{path} is not a table that sungrecall wrote, and would be lost. Choose another --out.")


class _Batch:
    def __init__(self, study: Study, planned: list[Job | str], out: Path, options: Options, store: Store) -> None:
        self.study, self.out, self.options, self.store = study, out, options, store
        self.jobs = {row: job for row, job in enumerate(planned, 1) if isinstance(job, Job)}
        self.errors = {row: error for row, error in enumerate(planned, 1) if isinstance(error, str)}
        self.earlier_files = store.files()
        self.reused = self.transcribed = 0

    def score(self, jobs: int, scheduler: str | None, progress: Progress) -> None:
        due = {row: job for row, job in self.jobs.items() if not self._is_done(job)}
        self.reused = len(self.jobs) - len(due)
        tasks = (Task(row, job, self.store.heard(job.heard_key), self.options.reports) for row, job in due.items())
        if scheduler and due:
            from sungrecall.batch.cluster import run_on_cluster

            outcomes = run_on_cluster(tasks, scheduler)
        else:
            outcomes = run_in_processes(work, tasks, crashed, jobs)
        progress("Scoring", 0, len(due))
        with closing(outcomes):
            for done, outcome in enumerate(outcomes, 1):
                self._keep(due[outcome.row], outcome)
                progress("Scoring", done, len(due))

    def write(self) -> Summary:
        out, options = self.out, self.options
        tables = table_names(self.study.columns)
        current = {f"{name}{suffix}" for name in tables for suffix in [".csv", *[".parquet"] * options.parquet]}
        current |= {"index.html"} if options.reports else set()
        for name in current:
            self.store.note_file(name, "")
        tally = write_tables(self._trials(), out, self.study.columns, parquet=options.parquet)
        scored = {row: job for row, job in self.jobs.items() if row not in self.errors}
        if options.reports:
            from sungrecall.report.index import write_index

            reports = {row: _report_name(job) for row, job in scored.items()}
            with replacing(out / "index.html") as draft:
                write_index(self._trials(), list(self.study.columns), reports, tally, draft)
        for job in scored.values():
            if options.pitch_tracks and not self._is_written(_track_name(job), job.heard_key):
                self._write_track(job)

        # What an earlier run wrote may stay only while it is still true.
        keys = {_report_name(job): job.report_key for job in scored.values()}
        keys |= {_track_name(job): job.heard_key for job in scored.values()}
        for name, key in self.store.files().items():
            if name not in current and keys.get(name) != key and (out / name).resolve().is_relative_to(out.resolve()):
                (out / name).unlink(missing_ok=True)
                self.store.forget_file(name)
        return Summary(tally, dict(sorted(self.errors.items())), self.reused, self.transcribed)

    def _is_done(self, job: Job) -> bool:
        has_report = not self.options.reports or self._is_written(_report_name(job), job.report_key)
        return has_report and self.store.has_result(job.result_key)

    def _is_written(self, name: str, key: str) -> bool:
        return self.earlier_files.get(name) == key and (self.out / name).is_file()

    def _keep(self, job: Job, outcome: Outcome) -> None:
        if outcome.heard is not None:
            self.store.keep_heard(job.heard_key, outcome.heard)
            self.transcribed += 1
        if outcome.result is None:
            self.errors[outcome.row] = outcome.error
            return
        self.store.keep_result(job.result_key, outcome.result)
        if report := outcome.report:
            self._write_file(
                _report_name(job), job.report_key, lambda path: path.write_text(report, "utf-8", "replace")
            )

    def _write_track(self, job: Job) -> None:
        heard = self.store.heard(job.heard_key)
        if heard is not None and (contour := heard.contour):
            self._write_file(_track_name(job), job.heard_key, lambda path: write_contour(contour, path))

    def _write_file(self, name: str, key: str, write: Callable[[Path], object]) -> None:
        self.store.note_file(name, "")  # if we are killed now, the file is of unknown content
        with replacing(self.out / name) as draft:
            write(draft)
        self.store.note_file(name, key)

    def _trials(self) -> Iterator[Trial]:
        for number, row in enumerate(self.study.rows, 1):
            if number in self.errors:
                yield Trial(row.cells, error=self.errors[number])
            else:
                job = self.jobs[number]
                played = job.target + np.array([0, 0, job.conditions.transpose])
                yield Trial(row.cells, self.store.result(job.result_key), played)


def _report_name(job: Job) -> str:
    return f"reports/{job.name}.html"


def _track_name(job: Job) -> str:
    return f"tracks/{job.name}.f0.csv"
