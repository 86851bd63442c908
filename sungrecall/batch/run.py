"""A batch from end to end: plan the rows, do what is not yet done, and write everything out."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from realtime.hearing.trackers import load_tracker
from scoring.errors import InputError
from sungrecall.batch.jobs import Job, plan
from sungrecall.batch.manifest import Manifest
from sungrecall.batch.pages import INDEX, REPORTS, plan_titles, report_name
from sungrecall.batch.processes import run_in_processes
from sungrecall.batch.store import UNKNOWN, Store, open_store
from sungrecall.batch.work import Outcome, Task, crashed, work
from sungrecall.formats.writers import CONTOUR_OPENING, CONTOUR_SUFFIX, contour_file
from sungrecall.messages import Progress
from sungrecall.output import PRIVATE, Output, begins_like
from sungrecall.report.index import write_index
from sungrecall.report.page import is_our_page
from sungrecall.tables.files import EXPORT_MARKER, require_parquet
from sungrecall.tables.trials import Tally, TrialRow, is_our_table, table_names, write_tables
from sungrecall.trial.declare import Given, declare
from sungrecall.trial.settings import RECORDED
from sungrecall.workers import usable_cores

TRACKS = "tracks"


@dataclass(frozen=True)
class Options:
    settings: Given = field(default_factory=dict)
    """For every row."""
    reports: bool = False
    pitch_tracks: bool = False
    parquet: bool = False


@dataclass(frozen=True)
class Summary:
    tally: Tally
    errors: dict[int, str]
    """By row, counted from 1."""
    reused: int
    transcribed: int


def run_batch(
    manifest: Manifest,
    out: Path,
    options: Options,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Summary:
    if options.parquet:
        require_parquet()
    if scheduler and any(row.unpacked for row in manifest.rows):
        raise InputError("A cluster's workers can't see the recordings inside jsPsych's data. Leave out --scheduler.")
    planned: list[Job | str] = []
    for job in plan(manifest, options.settings):
        planned.append(job)
        progress("Checking", len(planned), len(manifest.rows))
    if not scheduler:  # missing weights or libraries: one error, and not one for each row
        load_tracker(declare(None, options.settings, RECORDED).tracker_choice)
    scorable = [job for job in planned if isinstance(job, Job)]
    inputs = [*manifest.inputs, *(job.recall for job in scorable if job.recall)]
    with Output(out, "batch", _looks_ours, inputs=inputs) as output:
        _refuse_an_export(output)
        output.check(_summary_names(manifest, options))
        output.check(map(report_name, scorable if options.reports else ()))
        output.check(map(_track_name, scorable if options.pitch_tracks else ()))
        with output.alone([REPORTS, TRACKS]), open_store(out / PRIVATE) as store:
            store.keep_only({job.recall_sha256 for job in scorable}, {job.result_key for job in scorable})
            batch = _Batch(manifest, planned, output, options, store)
            batch.score(jobs or usable_cores(), scheduler, progress)
            return batch.write()


def _looks_ours(path: Path) -> bool:
    if path.suffix == ".html":
        return is_our_page(path)
    return begins_like(path, CONTOUR_OPENING) if path.name.endswith(CONTOUR_SUFFIX) else is_our_table(path)


def _refuse_an_export(output: Output) -> None:
    """Its tables have our names and headers, but hold the experimenter's corrections and the spoiled takes."""
    if all((output.folder / name).is_file() for name in (EXPORT_MARKER, "sessions.csv", "trials.csv")):
        raise InputError(f"{output.folder} holds an export, whose tables would be lost. Choose another --out.")


def _summary_names(manifest: Manifest, options: Options) -> list[str]:
    """The files that every run writes anew."""
    tables = table_names(manifest.columns)
    names = [f"{table}.csv" for table in tables]
    if options.parquet:
        names += [f"{table}.parquet" for table in tables if table != "dictionary"]
    return [*names, INDEX] if options.reports else names


class _Batch:
    def __init__(
        self, manifest: Manifest, planned: list[Job | str], output: Output, options: Options, store: Store
    ) -> None:
        self.manifest, self.output, self.options, self.store = manifest, output, options, store
        self.jobs = {row: job for row, job in enumerate(planned, 1) if isinstance(job, Job)}
        self.errors = {row: error for row, error in enumerate(planned, 1) if isinstance(error, str)}
        self.titles = plan_titles(self.jobs, manifest)
        self.files = store.files()
        """The key of each file that is in place."""
        self.waiting: dict[str, str] = {}
        """The key of each draft that will replace a file of the last run."""
        self.reused = self.transcribed = 0

    def score(self, jobs: int, scheduler: str | None, progress: Progress) -> None:
        due = {row: job for row, job in self.jobs.items() if self._is_due(row, job)}
        self.reused = len(self.jobs) - len(due)
        if not due:
            return
        titles = self.titles if self.options.reports else {}
        tasks = (Task(row, job, self.store.heard(job.heard_key), titles.get(row)) for row, job in due.items())
        if scheduler:
            from sungrecall.batch.cluster import run_on_cluster

            outcomes = run_on_cluster(tasks, scheduler)
        else:
            outcomes = run_in_processes(work, tasks, crashed, jobs)
        progress("Scoring", 0, len(due))
        with closing(outcomes):
            for count, outcome in enumerate(outcomes, 1):
                self._keep(due[outcome.row], outcome)
                progress("Scoring", count, len(due))

    def write(self) -> Summary:
        output, options = self.output, self.options
        scored = self._sound_jobs()
        tally = write_tables(self._trials(), output, self.manifest.columns, parquet=options.parquet)
        if options.reports:
            reports = {row: report_name(job) for row, job in scored.items()}
            with output.open(INDEX) as file:
                write_index(self._trials(), list(self.manifest.columns), reports, tally, file)
        for job in scored.values():
            if options.pitch_tracks and not self._is_written(_track_name(job), job.heard_key):
                self._write_track(job)

        # What an earlier run wrote may stay only while it is still true.
        true_keys = {report_name(job): self._report_key(row) for row, job in scored.items()}
        true_keys |= {_track_name(job): job.heard_key for job in scored.values()}
        earlier = dict.fromkeys(output.earlier_names(), UNKNOWN) | self.store.files()  # either may have been deleted
        stale = [name for name, key in earlier.items() if not output.has(name) and true_keys.get(name) != key]
        for name in stale:
            output.retire(name)
        for name in [*_summary_names(self.manifest, options), *self.waiting]:
            self.store.note_file(name, UNKNOWN)
        output.publish()
        for name, key in self.waiting.items():
            self.store.note_file(name, key)
        for name in stale:
            self.store.forget_file(name)
        return Summary(tally, dict(sorted(self.errors.items())), self.reused, self.transcribed)

    def _is_due(self, row: int, job: Job) -> bool:
        lacks_report = self.options.reports and not self._is_written(report_name(job), self._report_key(row))
        return lacks_report or not self.store.has_result(job.result_key)

    def _sound_jobs(self) -> dict[int, Job]:
        return {row: job for row, job in self.jobs.items() if row not in self.errors}

    def _report_key(self, row: int) -> str:
        return self.jobs[row].report_key(self.titles[row])

    def _is_written(self, name: str, key: str) -> bool:
        if name in self.waiting:
            return self.waiting[name] == key
        return self.files.get(name) == key and (self.output.folder / name).is_file()

    def _keep(self, job: Job, outcome: Outcome) -> None:
        if outcome.heard is not None:
            self.store.keep_heard(job.heard_key, outcome.heard)
            self.transcribed += 1
        if outcome.result is None:
            self.errors[outcome.row] = outcome.error
            return
        self.store.keep_result(job.result_key, outcome.result)
        if outcome.report:
            self._write_file(report_name(job), self._report_key(outcome.row), outcome.report)

    def _write_track(self, job: Job) -> None:
        heard = self.store.heard(job.heard_key)
        if heard is not None and heard.contour:
            self._write_file(_track_name(job), job.heard_key, contour_file(heard.contour))

    def _write_file(self, name: str, key: str, content: str | bytes) -> None:
        """A new file appears at once, so that a stopped run need not make it again."""
        self.output.write(name, content)
        if name not in self.files:
            self.store.note_file(name, UNKNOWN)
        if self.output.publish_if_new(name):
            self.store.note_file(name, key)
            self.files[name] = key
        else:
            self.waiting[name] = key

    def _trials(self) -> Iterator[TrialRow]:
        for number, row in enumerate(self.manifest.rows, 1):
            if number in self.errors:
                yield TrialRow(row.cells, error=self.errors[number])
            else:
                job = self.jobs[number]
                yield TrialRow(row.cells, self.store.result(job.result_key), job.trial.as_played)


def _track_name(job: Job) -> str:
    return f"{TRACKS}/{job.name}{CONTOUR_SUFFIX}"
