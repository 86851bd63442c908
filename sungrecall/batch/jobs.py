"""What one row asks for, and the keys under which its transcription and its result are kept.

A row is transcribed again if its recording's content, its stretch, a setting of how it is heard, or our hearing has
changed. If only its target, another setting or our judging has, it is scored again from the kept transcription. No key
holds the recording's path or the row's number, so a study may be moved or reordered.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.batch.manifest import RECORDINGS, Manifest, ManifestRow
from sungrecall.batch.program import program_digest
from sungrecall.formats.digests import file_sha256
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.limits import MAX_AUDIO_BYTES, check_file
from sungrecall.formats.tabular.columns import given_layout
from sungrecall.formats.targets import names_file
from sungrecall.trial.declare import Given, declare, saved_with
from sungrecall.trial.model import read_any_target
from sungrecall.trial.profiles import BUILT_IN
from sungrecall.trial.settings import RECORDED, TRANSCRIBED
from sungrecall.trial.trial import WHO_AND_WHEN, Trial

NO_ANSWER = "no_answer"


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    name: str
    """Unique in the study, and safe as a file name."""
    target_name: str
    recall: Path | None
    """None for a trial that got no answer."""
    recall_sha256: str
    trial: Trial
    heard_key: str
    """The recording's hash, a space, and a hash of how it is heard."""
    result_key: str

    def report_key(self, title: str) -> str:
        return _key(program_digest("reporting"), self.result_key, repr(self.trial.notation), title)


def plan(manifest: Manifest, options: Given) -> Iterator[Job | str]:
    """For each row, its job or the reason why it has none. A bad option raises instead, as it would spoil them all."""
    read_once = cache(read_any_target)
    trials: dict[str, Trial] = {}  # most rows share theirs with many others

    def trial_for(row: ManifestRow, target: str | None, recall: Path | None) -> Trial:
        settings = _settings(manifest, row, options)
        same = _key(target, settings, saved_with(recall), recall and is_recording(recall))
        if same not in trials:
            is_in_study = target and not manifest.target and names_file(target, manifest.folder)
            source = manifest.locate(target) if target and is_in_study else target
            melody = source and read_once(source, columns=settings.get("columns"), track=settings.get("target_track"))
            trials[same] = declare(melody or None, settings, RECORDED, recall)
        return trials[same]

    def job_for(number: int, row: ManifestRow) -> Job:
        target, recall = manifest.target or row.get("target_file"), row.get("recall_file")
        if row.problem or not target or not (recall or row.has_no_answer):
            raise InputError(row.problem or f"The row names no {'recall' if target else 'target'}.")
        path = row.unpacked or manifest.locate(recall) if recall else None
        if path:
            check_file(path, MAX_AUDIO_BYTES)
        trial = trial_for(row, None if row.has_saved_target else target, path)
        digest, named = (file_sha256(path), path) if path else (NO_ANSWER, Path(NO_ANSWER))
        how_heard = {name: getattr(trial, name) for name in TRANSCRIBED}
        if trial.recordings:
            how_heard["taken_out"] = sorted(trial.recordings), trial.stimulus_sha256, trial.backing_sha256, trial.mode
        heard_key = f"{digest} {_key(program_digest('hearing'), named.suffix, how_heard, trial.tracker_choice)}"
        result_key = _key(program_digest("scoring"), heard_key, trial.model_dump(exclude=set(WHO_AND_WHEN)))
        target_name = manifest.locate(target).name if names_file(target) else target
        name = f"{number:05d}-{re.sub(r'[^A-Za-z0-9_-]+', '_', named.stem)[:80]}"
        own_name = trial.melody if row.has_saved_target else None
        return Job(name, own_name or target_name, path, digest, trial, heard_key, result_key)

    declare(None, options, RECORDED)
    if columns := options.get("columns"):
        given_layout(columns)
    if manifest.target:
        read_once(manifest.target, columns=columns, track=options.get("target_track"))
    for number, row in enumerate(manifest.rows, 1):
        try:
            yield job_for(number, row)
        except (InputError, OSError) as error:
            yield str(error)


def _settings(manifest: Manifest, row: ManifestRow, options: Given) -> dict[str, Any]:
    """An option overrules its column. Only a target's track is the row's to say, as the target is."""
    own = row.settings()
    for role in own.keys() & RECORDINGS:
        own[role] = manifest.locate(own[role])
    if own.get("profile", "standard").lower() not in BUILT_IN:
        own["profile"] = manifest.locate(own["profile"])
    return {**own, **options} | {name: own[name] for name in own.keys() & {"target_track"}}


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]
