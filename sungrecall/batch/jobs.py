"""What one row asks for, and the keys under which its transcription and its result are kept."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from realtime.hearing.trackers import DEFAULT_TRACKER, TrackerChoice
from realtime.hearing.trackers.names import choose_tracker
from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.notes import Notes
from scoring.profile import Profile
from sungrecall.batch.manifest import Manifest, ManifestRow
from sungrecall.batch.program import program_digest
from sungrecall.formats.digests import file_sha256
from sungrecall.formats.limits import MAX_AUDIO_BYTES, check_file
from sungrecall.formats.notation.written import Melody, Notation
from sungrecall.formats.tabular.columns import given_layout
from sungrecall.formats.targets import names_file, read_melody
from sungrecall.formats.values import parse_flag, parse_number, parse_seconds
from sungrecall.trial.conditions import ABOUT_THE_TAKE, Conditions, notes_asked_for, take_conditions
from sungrecall.trial.hear import hear
from sungrecall.trial.profiles import BUILT_IN, load_profile


@dataclass(frozen=True)
class Options:
    """The settings of a whole run. Each that is given overrules the manifest's column, except `track`."""

    profile: str | None = None
    matching: str | None = None
    tracker: str | None = None
    crepe: TrackerChoice = field(default_factory=lambda: TrackerChoice("crepe"))
    """The size and weights to use wherever the tracker is CREPE."""
    columns: str | None = None
    track: str | None = None
    reports: bool = False
    pitch_tracks: bool = False
    parquet: bool = False
    any_sound: bool = False
    partial: bool = False
    from_note: int | None = None
    to_note: int | None = None

    def tracker_called(self, name: str) -> TrackerChoice:
        return choose_tracker(name, self.crepe.crepe_size, self.crepe.crepe_weights)


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    name: str
    """Unique in the study, and safe as a file name."""
    target_name: str
    recall: Path
    recall_sha256: str
    start: float | None
    end: float | None
    columns: str | None
    tracker: TrackerChoice
    target: Notes
    notation: Notation | None
    profile: Profile
    conditions: Conditions
    heard_key: str = ""
    result_key: str = ""

    def report_key(self, page: object) -> str:
        """`page` is what the report says of the study around it."""
        return _key(program_digest("reporting"), self.result_key, repr(self.notation), repr(page))

    def hear(self) -> Transcription:
        any_sound = self.conditions.any_sound
        return hear(
            self.recall, tracker=self.tracker, any_sound=any_sound, start=self.start, end=self.end, columns=self.columns
        )


def plan(manifest: Manifest, options: Options) -> Iterator[Job | str]:
    """For each row, its job or the reason why it has none. A bad option raises instead, as it would spoil them all."""

    @cache
    def target_of(spec: str | Path, track: str | None) -> Melody:
        return read_melody(spec, columns=options.columns, track=track)

    @cache
    def profile_of(name: str | Path, allow_partial: bool | None = None) -> tuple[Profile, str]:
        profile = load_profile(name, matching=options.matching, allow_partial=allow_partial)
        return profile, _key(profile.model_dump(mode="json"))

    def job_for(number: int, row: ManifestRow) -> Job:
        target, recall = manifest.target or row.get("target_file"), row.get("recall_file")
        if row.problem or not target or not recall:
            raise InputError(row.problem or f"The row names no {'recall' if target else 'target'}.")
        path = manifest.locate(recall)
        check_file(path, MAX_AUDIO_BYTES)
        in_study = not manifest.target and names_file(target, manifest.folder)
        named = row.get("profile") or "standard"
        profile, profile_key = profile_of(
            options.profile or (named if named.lower() in BUILT_IN else manifest.locate(named)),
            options.partial or _yes_or_no(row, "allow_partial"),
        )
        mode = row.get("mode")
        if row.target is None:
            spec = manifest.locate(target) if in_study else target
            melody = target_of(spec, row.get("target_track") or options.track)
            target_name = manifest.locate(target).name if names_file(target) else target
        else:
            melody, target_name = Melody(row.target), row.get("melody") or target
        job = Job(
            name=f"{number:05d}-{re.sub(r'[^A-Za-z0-9_-]+', '_', path.stem)[:80]}",
            target_name=target_name,
            recall=path,
            recall_sha256=file_sha256(path),
            start=_number(row, "start"),
            end=_number(row, "end"),
            columns=options.columns,
            tracker=options.tracker_called(options.tracker or (row.get("tracker") or DEFAULT_TRACKER.name).lower()),
            target=melody.notes,
            notation=melody.notation,
            profile=profile,
            conditions=take_conditions(
                path,
                transpose=_number(row, "transpose"),
                latency=_number(row, "latency"),
                mode=mode and re.sub(r"[ -]", "_", mode.lower()),
                any_sound=options.any_sound or _yes_or_no(row, "any_sound"),
                from_note=options.from_note or _note_number(row, "from_note"),
                to_note=options.to_note or _note_number(row, "to_note"),
            ),
        )
        notes_asked_for(job.target, job.conditions)  # a bad range is not worth a transcription
        recording = [job.recall_sha256, path.suffix, job.start, job.end, job.columns]
        heard = _key(program_digest("hearing"), *recording, repr(job.tracker), job.conditions.any_sound)
        conditions = job.conditions.model_dump(exclude=ABOUT_THE_TAKE)
        scored = _key(program_digest("scoring"), heard, job.target.tolist(), profile_key, conditions)
        return replace(job, heard_key=heard, result_key=scored)

    profile_of(options.profile or "standard")
    options.tracker_called(options.tracker or DEFAULT_TRACKER.name)
    _check_range(options)
    if options.columns:
        given_layout(options.columns)
    if manifest.target:
        target_of(manifest.target, options.track)
    for number, row in enumerate(manifest.rows, 1):
        try:
            yield job_for(number, row)
        except (InputError, OSError) as error:
            yield str(error)


def _check_range(options: Options) -> None:
    """For what no target could put right."""
    asked = take_conditions(None, from_note=options.from_note, to_note=options.to_note)
    if asked.from_note and asked.to_note and asked.to_note < asked.from_note:
        raise InputError(f"--to-note {asked.to_note} comes before --from-note {asked.from_note}.")


def _note_number(row: ManifestRow, name: str) -> int | None:
    number = _number(row, name)
    if number is not None and not (number.is_integer() and number >= 1):
        raise InputError(f"The {name} '{row.get(name)}' is not the number of a note. Notes are counted from 1.")
    return None if number is None else int(number)


def _number(row: ManifestRow, name: str) -> float | None:
    text = row.get(name)
    try:
        return None if text is None else (parse_seconds if name in ("start", "end") else parse_number)(text)
    except ValueError:
        raise InputError(f"The {name} '{text}' is not a number.") from None


def _yes_or_no(row: ManifestRow, name: str) -> bool | None:
    text = row.get(name)
    try:
        return None if text is None else {0.0: False, 1.0: True}[parse_flag(text)]
    except (ValueError, KeyError):
        raise InputError(f"The {name} '{text}' is neither true nor false.") from None


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
