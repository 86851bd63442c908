"""The work on one row, in any process: its own recording is written, and then heard as a rescoring would hear it."""

import errno
from dataclasses import dataclass
from pathlib import Path

import soundfile

from scoring.errors import InputError
from sungrecall.batch.jobs import Job
from sungrecall.formats.recordings.audio import audio_tracks, open_audio
from sungrecall.trial.hear import hear
from sungrecall.trial.judge import score_trial
from sungrecall.trial.known_sounds import without_known_sounds
from sungrecall.trial.result import Result
from sungrecall.trial.trial import Trial


@dataclass(frozen=True)
class Task:
    row: int
    job: Job
    draft: Path | None
    """Where its audio goes, if it has any."""


Outcome = tuple[int, Result | str]
"""A row's result, or why it has none."""


def work(task: Task) -> Outcome:
    job = task.job
    try:
        if job.recall and task.draft:
            return task.row, score_trial(_cut_out(job.trial, job.recall, task.draft), task.draft)
        return task.row, score_trial(job.trial, job.recall or [])
    except (InputError, OSError) as error:
        return task.row, str(error).replace(str(task.draft), str(job.recall)) if task.draft else str(error)


def crashed(task: Task) -> Outcome:
    return task.row, f"The process that was reading {task.job.recall} died, perhaps for want of memory."


def _cut_out(trial: Trial, recording: Path, draft: Path) -> Trial:
    """It is written as floats, without what was played, like any take that we save. This gives that take's trial."""
    tracks = [trial.audio_track] if trial.audio_track else audio_tracks(recording)
    track = tracks[0] if len(tracks) == 1 else hear(trial, recording).provenance["audio_track"]
    with open_audio(recording, start=trial.start, end=trial.end, track=track) as audio:
        try:
            with soundfile.SoundFile(draft, "w", audio.rate, audio.decoder.channels, "FLOAT", format="WAV") as file:
                for block in without_known_sounds(trial, audio.rate, audio.blocks()):
                    file.write(block)
        except (soundfile.LibsndfileError, AssertionError):  # soundfile asserts that a write was whole
            raise OSError(errno.EIO, "Its copy could not be written. Is the disk full?") from None
    lead_in = trial.lead_in and trial.lead_in - audio.start
    return trial.with_flags(audio.flags).changed(start=None, end=None, audio_track=None, recordings={}, lead_in=lead_in)
