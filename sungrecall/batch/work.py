"""The work on one row, wherever it runs. A worker reads the recall and writes nothing."""

from dataclasses import dataclass
from typing import Any

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from sungrecall.batch.jobs import Job
from sungrecall.batch.pages import INDEX
from sungrecall.report.page import report_html
from sungrecall.trial.hear import hear
from sungrecall.trial.judge import judge


@dataclass(frozen=True)
class Task:
    row: int
    job: Job
    heard: Transcription | None
    """From an earlier run, if there was one."""
    title: str | None
    """Of its report, or None if none is wanted."""


@dataclass(frozen=True)
class Outcome:
    row: int
    error: str = ""
    heard: Transcription | None = None
    """Only if it is new."""
    result: dict[str, Any] | None = None
    report: str | None = None


def work(task: Task) -> Outcome:
    job, fresh = task.job, None
    try:
        heard = task.heard
        if heard is None:
            heard = hear(job.trial, job.recall or [])
            if job.recall and heard.provenance["audio_sha256"] != job.recall_sha256:
                raise InputError(f"{job.recall} changed while it was being scored. Run the command again.")
            fresh = heard
        result = judge(job.trial, heard)
        report = task.title and report_html(result, audio=job.recall, title=task.title, index=f"../{INDEX}")
        return Outcome(task.row, "", fresh, result.to_dict(), report)
    except (InputError, OSError) as error:
        return Outcome(task.row, str(error), fresh)
    except Exception as error:  # a bug of ours must not cost the other rows either
        return Outcome(task.row, f"sungrecall failed on {job.recall}: {type(error).__name__}: {error}", fresh)


def crashed(task: Task) -> Outcome:
    return Outcome(task.row, f"The process that was scoring {task.job.recall} died, perhaps for want of memory.")
