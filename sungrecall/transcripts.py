"""Transcribes a list of recordings into a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from realtime.trackers import TrackerChoice, load_tracker
from realtime.transcription import Transcription
from scoring.errors import InputError
from sungrecall.api import hear
from sungrecall.batch.processes import run_in_processes, usable_cores
from sungrecall.flags import explain
from sungrecall.formats.writers import NOTE_FORMATS, write_contour, write_notes

_CONTOUR_SUFFIX = ".f0.csv"
_FILES_WORTH_A_PROCESS = 8


@dataclass(frozen=True)
class Transcripts:
    out: Path
    formats: tuple[str, ...]
    confidence: bool
    pitch_track: bool
    tracker: TrackerChoice

    def run(self, paths: list[Path], jobs: int | None) -> Iterator[tuple[bool, str]]:
        """For each file, whether it worked and a line that says so. A bad file stops no other."""
        paths = list(dict.fromkeys(paths))
        self._check(paths)
        if self.tracker.name == "crepe":
            load_tracker(self.tracker)  # one download and one message, not one for each file
        self.out.mkdir(parents=True, exist_ok=True)
        jobs = min(jobs or min(usable_cores(), 1 + len(paths) // _FILES_WORTH_A_PROCESS), len(paths))
        yield from map(self._write, paths) if jobs == 1 else run_in_processes(self._write, paths, _crashed, jobs)

    def _check(self, paths: list[Path]) -> None:
        """Nothing given and nothing written may be overwritten."""
        if unknown := set(self.formats) - set(NOTE_FORMATS):
            raise InputError(f"{unknown.pop()!r} is not a note format. Choose from {', '.join(NOTE_FORMATS)}.")
        suffixes = {NOTE_FORMATS[name] for name in self.formats} | ({_CONTOUR_SUFFIX} if self.pitch_track else set())
        inputs = {path.resolve() for path in paths}
        written: dict[str, Path] = {}
        for path in paths:
            for output in (self.out / (path.stem + suffix) for suffix in suffixes):
                if output.resolve() in inputs:
                    raise InputError(f"{output} would be overwritten by a transcription. Choose another --out.")
                if (other := written.setdefault(output.name.casefold(), path)) != path:
                    raise InputError(f"{other} and {path} would both be written to {output}. Transcribe them apart.")

    def _write(self, path: Path) -> tuple[bool, str]:
        try:
            heard = hear(path, tracker=self.tracker)
            self._save(heard, path)
        except InputError as error:
            return False, str(error)
        except OSError as error:
            return False, f"{error.filename or path}: {error.strerror}."
        count = f"{len(heard)} note{'s' * (len(heard) != 1)}"
        return True, " ".join([f"{path}: {count}.", *map(explain, heard.flags)])

    def _save(self, heard: Transcription, path: Path) -> None:
        confidence = heard.confidence if self.confidence else None
        for name in self.formats:
            write_notes(heard.notes, self.out / (path.stem + NOTE_FORMATS[name]), name, confidence, heard.duration)
        if self.pitch_track and heard.contour:
            write_contour(heard.contour, self.out / (path.stem + _CONTOUR_SUFFIX))


def _crashed(path: Path) -> tuple[bool, str]:
    return False, f"{path} crashed the process that was reading it."
