"""Transcribes a list of recordings into a folder."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from realtime.hearing.trackers import load_tracker
from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from sungrecall.batch.processes import run_in_processes
from sungrecall.formats.writers import CONTOUR_OPENING, CONTOUR_SUFFIX, NOTE_FORMATS, contour_file, note_file
from sungrecall.messages import explain_failure
from sungrecall.output import PRIVATE, Output, begins_like
from sungrecall.report.left_out import explain_heard
from sungrecall.trial.declare import Given, declare
from sungrecall.trial.flags import flags_of
from sungrecall.trial.hear import hear
from sungrecall.trial.saved import NOTES_SUFFIX, as_json, as_saved
from sungrecall.trial.settings import TRANSCRIBED
from sungrecall.trial.trial import Trial
from sungrecall.workers import usable_cores

_FILES_WORTH_A_PROCESS = 40
_BYTES_WORTH_A_PROCESS = 40_000_000
"""About ten minutes of sound, which take ten times as long to hear as a process does to start."""


@dataclass(frozen=True)
class Transcript:
    worked: bool
    message: str
    files: dict[str, bytes] = field(default_factory=dict)
    json_name: str = ""
    """Of the file that says how its take was sung, whether or not there is anything to say."""


@dataclass(frozen=True)
class Transcripts:
    out: Path
    formats: tuple[str, ...]
    confidence: bool
    pitch_track: bool
    settings: Given

    def run(self, paths: list[Path], jobs: int | None) -> Iterator[Transcript]:
        """Each recording's transcript, once its files are written. A bad recording stops no other."""
        paths = list(dict.fromkeys(paths))
        with Output(self.out, "transcribe", _looks_ours, inputs=paths) as output:
            names = self._names(paths)
            with output.in_turn() if (self.out / PRIVATE).is_dir() else nullcontext():
                output.check(names)
            load_tracker(declare(None, self.settings, TRANSCRIBED).tracker_choice)  # one download, and one message
            with output.in_turn():
                output.delete_dead_drafts()
            jobs = min(jobs or min(usable_cores(), _processes_worth_starting(paths)), len(paths))
            made = map(self._make, paths) if jobs == 1 else run_in_processes(self._make, paths, _crashed, jobs)
            for transcript in made:
                yield _published(transcript, output)

    def _names(self, paths: list[Path]) -> list[str]:
        """Of all the files to be written. No two may share one, even on a disk that ignores letter case."""
        if unknown := set(self.formats) - set(NOTE_FORMATS):
            raise InputError(f"{unknown.pop()!r} is not a note format. Choose from {', '.join(NOTE_FORMATS)}.")
        suffixes = {NOTE_FORMATS[name].suffix for name in self.formats}
        suffixes |= {CONTOUR_SUFFIX} if self.pitch_track else set()
        names = [(path.stem + suffix, path) for path in paths for suffix in sorted(suffixes)]
        sources: dict[str, Path] = {}
        for name, path in names:
            if (other := sources.setdefault(name.casefold(), path)) != path:
                raise InputError(
                    f"{other} and {path} would both be written to {self.out / name}. Transcribe them apart."
                )
        return [name for name, _ in names]

    def _make(self, path: Path) -> Transcript:
        try:
            trial = declare(None, self.settings, TRANSCRIBED, path)
            heard = hear(trial, path)
        except InputError as error:
            return Transcript(False, str(error))
        except OSError as error:
            return Transcript(False, f"{error.filename or path}: {error.strerror}.")
        confidence = heard.confidence if self.confidence else None
        files = {
            path.stem + NOTE_FORMATS[name].suffix: note_file(heard.notes, name, confidence, heard.duration)
            for name in self.formats
        }
        if self.pitch_track and heard.contour:
            files[path.stem + CONTOUR_SUFFIX] = contour_file(heard.contour)
        if saved := _to_save_with_notes(trial, heard):
            files[path.stem + NOTES_SUFFIX] = saved.encode()
        count = f"{len(heard)} note{'s' * (len(heard) != 1)}"
        cautions = explain_heard(heard.flags, heard.left_out, sung=len(heard) > 0)
        return Transcript(True, " ".join([f"{path}: {count}.", *cautions]), files, path.stem + NOTES_SUFFIX)


def _processes_worth_starting(paths: list[Path]) -> int:
    size = sum(path.stat().st_size for path in paths if path.is_file())
    return 1 + max(size // _BYTES_WORTH_A_PROCESS, len(paths) // _FILES_WORTH_A_PROCESS)


def _to_save_with_notes(trial: Trial, heard: Transcription) -> str | None:
    """So that the notes are scored as their recording is. A plain take with no flags needs no such file."""
    of_notes = trial.with_flags(flags_of(heard)).changed(lead_in=trial.lead_in and trial.lead_in - heard.start)
    return None if as_saved(of_notes) == as_saved(Trial()) else as_json(of_notes)


def _published(transcript: Transcript, output: Output) -> Transcript:
    """A recording's files are all written, or none is."""
    try:
        with output.in_turn():
            for name, content in transcript.files.items():
                output.write(name, content)
            if transcript.json_name and not output.has(transcript.json_name):
                output.retire(transcript.json_name)
            output.publish()
    except OSError as error:
        return Transcript(False, explain_failure(error))
    return transcript


def _looks_ours(path: Path) -> bool:
    openings = {each.suffix: each.opening for each in NOTE_FORMATS.values()} | {CONTOUR_SUFFIX: CONTOUR_OPENING}
    openings[NOTES_SUFFIX] = rb'^\{\s+"format_version"'
    return any(path.name.endswith(suffix) and begins_like(path, opening) for suffix, opening in openings.items())


def _crashed(path: Path) -> Transcript:
    return Transcript(False, f"{path} crashed the process that was reading it.")
