"""Where each row's report stands in its study: its name and its title."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from sungrecall.batch.jobs import Job
from sungrecall.batch.manifest import Manifest
from sungrecall.report.titles import take_title

REPORTS, INDEX = "reports", "index.html"


def report_name(job: Job) -> str:
    return f"{REPORTS}/{job.name}.html"


def plan_titles(jobs: Mapping[int, Job], manifest: Manifest) -> dict[int, str]:
    """Rows that would share a title get their numbers too."""
    titles = {row: _title(job, manifest, row) for row, job in jobs.items()}
    uses = Counter(titles.values())
    return {row: title if uses[title] == 1 else f"{title} (row {row})" for row, title in titles.items()}


def _title(job: Job, manifest: Manifest, row: int) -> str:
    recall = job.recall or Path("no answer")
    recall = recall.relative_to(manifest.folder) if recall.is_relative_to(manifest.folder) else recall
    title = take_title(
        Path(*recall.parts[-2:]) if recall.is_absolute() else recall, job.target_name, job.trial.start, job.trial.end
    )
    participant = manifest.rows[row - 1].get("participant")
    return f"{participant}: {title}" if participant else title
