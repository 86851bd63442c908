"""A split from end to end: each recording is heard and cut, and all their trials go into one manifest."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from realtime.disk import blaming
from scoring.errors import InputError
from sungrecall.batch.folder import files_under
from sungrecall.batch.split.cuts import Cut, trials_of
from sungrecall.batch.split.finding import as_it_sounded, find_cuts
from sungrecall.batch.split.labels import AUDACITY, TEXTGRID, label_files, read_labels
from sungrecall.batch.split.materials import Materials
from sungrecall.batch.split.page import LISTENING_COPY, session_page
from sungrecall.batch.split.sound import SessionSound
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.limits import MAX_AUDIO_BYTES, check_file
from sungrecall.messages import Progress
from sungrecall.output import PRIVATE, Output, begins_like
from sungrecall.report.page import is_our_page
from sungrecall.tables.files import write_csv

MANIFEST, PAGE = "manifest.csv", ".html"
LABELS = (AUDACITY, TEXTGRID)
OPENINGS = {
    MANIFEST: rb"^\W*participant\W+trial\W+attempt\W+melody\W+target\W+recall\W+start\W+end",
    AUDACITY: rb"^[\d.]+\t[\d.]+\t(model|answer|unplaced)",
    TEXTGRID: rb'name = "trials"',
    LISTENING_COPY: rb"(?s)^RIFF.{4}WAVE",
}


@dataclass(frozen=True)
class Session:
    name: str
    recording: Path
    cuts: list[Cut]
    corrected_in: Path | None
    """The labels that the cuts were read from, if we did not find them."""


@dataclass(frozen=True)
class Splitter:
    materials: Materials
    out: Path
    labels: Path | None = None
    """A file of corrected labels, or a folder of them."""
    audio_track: int | None = None

    def run(self, source: Path, progress: Progress) -> tuple[list[Session], list[str]]:
        """The sessions, and why any other recording of a folder could not be split."""
        recordings = self._recordings(source)
        given = self._given_labels(list(recordings))
        sessions, problems = [], []
        inputs = [*recordings.values(), *self.materials.paths.values()]
        with Output(self.out, "split", _looks_ours, inputs=inputs) as output:
            output.check([MANIFEST, *(name + end for name in recordings for end in (*LABELS, PAGE, LISTENING_COPY))])
            with output.alone([PRIVATE]):
                for name, recording in recordings.items():
                    labels = given.get(name) or _corrected_in_place(name, output)
                    try:
                        sessions.append(self._split(name, recording, labels, output, progress))
                    except InputError as error:
                        if len(recordings) == 1 or labels:
                            raise
                        problems.append(str(error))
                if not sessions:
                    raise InputError(problems[0])
                self._write_manifest(sessions, output)
                output.publish()
        return sessions, problems

    def _split(self, name: str, recording: Path, labels: Path | None, output: Output, progress: Progress) -> Session:
        materials = self.materials
        with tempfile.TemporaryDirectory(prefix="sungrecall-") as scratch:
            with blaming(self.out / (name + LISTENING_COPY)):
                sound = SessionSound(recording, self.audio_track or 1, Path(scratch, "session.wav"))
            drawn = read_labels(labels, materials.names, sound.seconds) if labels else None
            phrases = sound.phrases([stimulus.sound for stimulus in materials.stimuli], progress)
            cuts = find_cuts(phrases, materials, sound.read, sound.seconds) if drawn is None else drawn
            with sound.wav.open("rb") as decoded, output.open(name + LISTENING_COPY) as copy:
                shutil.copyfileobj(decoded, copy)
            output.write(name + PAGE, session_page(name, cuts, materials, sound))
        for suffix, content in label_files(cuts, sound.seconds).items():
            output.write(name + suffix, content)
        if labels:
            output.write(_mark_of_correction(name), "corrected\n")
        return Session(name, recording, [as_it_sounded(cut, phrases, materials) for cut in cuts], labels)

    def _recordings(self, source: Path) -> dict[str, Path]:
        """By participant: a file's name, after those of any folders that it lies in."""
        if not source.is_dir():
            check_file(source, MAX_AUDIO_BYTES)
            return {source.stem: source}
        models = [*self.materials.paths.values(), *(stimulus.path for stimulus in self.materials.stimuli)]
        not_sessions, found = {path.resolve() for path in models}, dict[str, Path]()
        for path in files_under(source, self.out):
            if path.resolve() in not_sessions or path.name.endswith(LISTENING_COPY) or not is_recording(path):
                continue
            name = "-".join(path.relative_to(source).with_suffix("").parts)
            if same := next((found[other] for other in found if other.casefold() == name.casefold()), None):
                raise InputError(f"{same} and {path} would both be the participant {name}. Rename one.")
            found[name] = path
        if not found:
            raise InputError(f"{source} holds no recordings.")
        return found

    def _given_labels(self, names: list[str]) -> dict[str, Path]:
        if self.labels is None:
            return {}
        if len(names) == 1 and not self.labels.is_dir():
            return {names[0]: self.labels}
        files = sorted(self.labels.iterdir()) if self.labels.is_dir() else [self.labels]
        given: dict[str, Path] = {}
        for path in files:
            is_labels = path.stem in names and path.suffix.lower() in map(str.lower, LABELS)
            if is_labels and (other := given.setdefault(path.stem, path)) != path:
                raise InputError(f"{other} and {path} are both labels for {path.stem}. Keep one of them there.")
        if not given:
            raise InputError(f"{self.labels} has no labels that are named after a recording, such as {names[0]}.txt.")
        return given

    def _write_manifest(self, sessions: list[Session], output: Output) -> None:
        header = ["participant", "trial", "attempt", "melody", "target", "recall", "start", "end", "transpose"]
        header += ["stimulus"] * bool(self.materials.stimuli) + ["audio_track"] * bool(self.audio_track) + ["doubt"]
        rows = ([row.get(column) for column in header] for session in sessions for row in self._rows(session))
        with output.open(MANIFEST) as file:
            write_csv(file, header, rows)

    def _rows(self, session: Session) -> Iterator[dict[str, Any]]:
        for number, trial in enumerate(trials_of(session.cuts), 1):
            row: dict[str, Any] = {"participant": session.name, "trial": number, "melody": trial.target}
            row["target"] = self._from_out(self.materials.paths[trial.target])
            for model in trial.models[-1:]:
                if model.stimulus is None:
                    row["transpose"] = model.transpose
                else:
                    row["stimulus"] = self._from_out(self.materials.stimuli[model.stimulus].path)
            doubts = [model.doubt for model in trial.models]
            if not trial.answers:
                yield row | {"attempt": 1, "doubt": " ".join(doubts).strip()}
            for attempt, answer in enumerate(trial.answers, 1):
                cut = {"recall": self._from_out(session.recording), "start": answer.start, "end": answer.end}
                doubt = " ".join([*doubts, answer.doubt]).strip()
                yield row | cut | {"attempt": attempt, "audio_track": self.audio_track, "doubt": doubt}

    def _from_out(self, path: Path) -> str:
        """So that the folders can be moved together. On Windows there is no way from one drive to another."""
        whole, out = path.parent.resolve() / path.name, self.out.resolve()
        return Path(os.path.relpath(whole, out) if whole.drive == out.drive else whole).as_posix()


def _corrected_in_place(name: str, output: Output) -> Path | None:
    """Labels that someone has changed since we wrote them, or that we wrote from their earlier corrections."""
    ours = [name + suffix for suffix in LABELS if output.once_wrote(name + suffix)]
    there = [each for each in ours if (output.folder / each).is_file()]
    changed = [each for each in there if not output.is_unchanged(each)]
    if len(changed) > 1:
        raise InputError(f"Both {' and '.join(changed)} in {output.folder} were changed. Name one with --labels.")
    were_corrected = (output.folder / _mark_of_correction(name)).is_file()
    return next((output.folder / each for each in changed or (there if were_corrected else [])), None)


def _mark_of_correction(name: str) -> str:
    return f"{PRIVATE}/{name}.corrected"


def _looks_ours(path: Path) -> bool:
    if path.suffix == PAGE:
        return is_our_page(path)
    return any(path.name.endswith(end) and begins_like(path, opening) for end, opening in OPENINGS.items())
