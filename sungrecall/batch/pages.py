"""Where each row's report stands in its study: its name, its title and its neighbours."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sungrecall.batch.jobs import Job
from sungrecall.batch.manifest import Manifest
from sungrecall.report.titles import Links, take_title

REPORTS, INDEX = "reports", "index.html"


@dataclass(frozen=True)
class Page:
    title: str
    links: Links


def report_name(job: Job) -> str:
    return f"{REPORTS}/{job.name}.html"


def plan_pages(jobs: Mapping[int, Job], manifest: Manifest) -> dict[int, Page]:
    """`jobs` are the rows that have or will have a report. Rows that would share a title get their numbers too."""
    titles = {row: _title(job, manifest, row) for row, job in jobs.items()}
    uses = Counter(titles.values())
    files = [None, *(Path(report_name(job)).name for job in jobs.values()), None]
    return {
        row: Page(title if uses[title] == 1 else f"{title} (row {row})", Links(f"../{INDEX}", previous, following))
        for (row, title), previous, following in zip(titles.items(), files, files[2:], strict=False)
    }


def _title(job: Job, manifest: Manifest, row: int) -> str:
    is_inside = job.recall.is_relative_to(manifest.folder)
    recall = job.recall.relative_to(manifest.folder) if is_inside else job.recall
    title = take_title(
        Path(*recall.parts[-2:]) if recall.is_absolute() else recall, job.target_name, job.trial.start, job.trial.end
    )
    participant = manifest.rows[row - 1].get("participant")
    return f"{participant}: {title}" if participant else title
