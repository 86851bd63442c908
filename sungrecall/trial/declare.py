"""From what a user gives, by any route, to a `Trial`."""

import os
import secrets
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.notes import Contour
from scoring.profile import Profile
from sungrecall.formats.digests import file_sha256
from sungrecall.formats.kinds import is_recording
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.recalls import SCORE_SUFFIXES
from sungrecall.formats.targets import names_file
from sungrecall.messages import did_you_mean
from sungrecall.trial.hear import Recall, TranscribedTake
from sungrecall.trial.model import read_any_target
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.saved import Saved, saved_beside
from sungrecall.trial.settings import DISTRACTORS, NO_DISTRACTOR, SETTINGS, Route, nearest_setting
from sungrecall.trial.stimulus import find_key
from sungrecall.trial.trial import Trial, checked_trial

Target = str | Path | ArrayLike | Melody
Given = Mapping[str, Any]
"""Settings by name. One that is None has not been given."""
ONLY_FOR_AUDIO = ("channel", "audio_track", "backing")
NOT_TRANSPOSABLE = "A recorded stimulus can't be transposed. Record it in the new key."


def declare(target: Target | None, given: Given, route: Route, recall: Recall | None = None) -> Trial:
    """What is `given` overrules what was saved with the `recall`, and that overrules the defaults.

    `route` says which settings the caller can honour. With no `target`, it is the saved one, if there is any.
    """
    given, saved = _honoured(given, route), saved_with(recall)
    for name in ONLY_FOR_AUDIO:
        if not _is_as_saved(name, given, saved) and _is_past_hearing(recall):
            raise InputError(f"`{name}` needs a recording, and this recall is already notes or a pitch track.")
    values = {**saved, **given}
    if "latency" in given:
        values["flags"] = [flag for flag in saved.get("flags", ()) if flag != "timing_unverified"]
    profile_only = {name: values.pop(name) for name in given if name not in SETTINGS}
    try:
        values["profile"] = load_profile(values.get("profile", "standard"), **profile_only)
    except InputError as error:
        if "profile" in given or "profile" not in saved:
            raise
        problem = f"The JSON file beside {recall!s} names a profile that can't be read. {error}"
        if "profile" in route:
            raise InputError(f"{problem} Give one with --profile.") from None
        warnings.warn(f"{problem} Its notes are saved without it.", stacklevel=3)
        del values["profile"]
    if target is not None:
        reading = {"columns": values.get("columns"), "track": values.get("target_track")}
        _check_order(target, recall)
        melody = target if isinstance(target, Melody) else read_any_target(target, **reading)
        values["target"], values["notation"] = melody
    trial = checked_trial(values)
    if "distractor" in given:
        trial = _with_distractor(trial)
    if trial.backing and not _is_past_hearing(recall):
        trial = _with_backing(trial, saved)
    elif trial.backing:
        trial = trial.changed(backing=saved["backing"])
    if not trial.stimulus:
        return trial
    if not len(trial.target):  # its key is found when there is a target, so its place is kept until then
        if trial.stimulus_sha256:
            return trial
        path = Path(trial.stimulus).absolute()
        return trial.changed(stimulus=str(path), recordings=trial.recordings | {"stimulus": path})
    if "stimulus" in saved and trial.stimulus_sha256 and _is_saved(trial.stimulus, saved, "stimulus"):
        if round(trial.transpose - saved.get("transpose", 0)):
            raise InputError(NOT_TRANSPOSABLE)
        return trial.changed(stimulus=saved["stimulus"])
    return _in_key_of_stimulus(trial, Path(trial.stimulus), given.get("transpose"))


def saved_with(recall: Recall | None) -> Saved:
    if isinstance(recall, TranscribedTake):
        return recall.saved
    return saved_beside(Path(recall)) if isinstance(recall, str | os.PathLike) else {}


def _honoured(given: Given, route: Route) -> dict[str, Any]:
    """As plain values. Python may also change any other setting of a profile."""
    of_a_profile = set(Profile.model_fields) if "profile" in route else set()
    values = {}
    for typed, value in given.items():
        name = "target_track" if typed == "track" else typed
        if name not in SETTINGS and name not in of_a_profile:
            hint = did_you_mean(nearest_setting(name) or name, [*SETTINGS, *of_a_profile])
            raise InputError(f"There is no setting called `{name}`.{hint}")
        if value is None:
            continue
        if name not in route and name not in of_a_profile:
            raise InputError(f"`{name}` would have no effect here, so leave it out. ({SETTINGS[name].description})")
        if isinstance(value, os.PathLike) and name != "profile":
            value = os.fspath(value)
        values[name] = value.item() if isinstance(value, np.generic) else value
    return values


def _check_order(target: Target, recall: Recall | None) -> None:
    """A recording may be the target, but before a written melody it is far more likely in the wrong place."""
    if not isinstance(target, str | os.PathLike) or not isinstance(recall, str | os.PathLike):
        return
    is_written = not names_file(str(recall)) or Path(recall).suffix.lower() in SCORE_SUFFIXES
    if is_written and names_file(str(target)) and is_recording(Path(target)):
        raise InputError(f"{target} is a recording and {recall} is not, but the target comes before the recall.")


def _is_past_hearing(recall: Recall | None) -> bool:
    if isinstance(recall, str | os.PathLike):
        return Path(recall).is_file() and not is_recording(Path(recall))
    return isinstance(recall, Transcription | Contour | np.ndarray | list | tuple)


def _with_distractor(trial: Trial) -> Trial:
    if trial.distractor in DISTRACTORS:
        return trial if trial.distractor == NO_DISTRACTOR else trial.changed(distractor_seed=secrets.randbelow(2**31))
    path = Path(trial.distractor)
    if not path.is_file():
        raise InputError(f'A `distractor` is "tones", "noise" or a recording, and there is no file {path}.')
    return trial.changed(distractor=path.name, distractor_sha256=file_sha256(path), recordings={"distractor": path})


def _is_as_saved(name: str, given: Given, saved: Saved) -> bool:
    if name == "backing" and name in given:
        return _is_saved(given[name], saved, name)
    return bool(given.get(name, saved.get(name)) == saved.get(name))


def _is_saved(typed: str, saved: Saved, role: str) -> bool:
    """A take that we saved has had its recordings taken out, and is scored the same wherever they have gone."""
    path = Path(typed)
    if role not in saved or f"{role}_sha256" not in saved:
        return False
    if typed == saved[role] or not path.is_file():
        return path.name == Path(saved[role]).name
    return bool(file_sha256(path) == saved[f"{role}_sha256"])


def _with_backing(trial: Trial, saved: Saved) -> Trial:
    path = Path(trial.backing or "")
    if _is_saved(str(trial.backing), saved, "backing"):
        return trial.changed(backing=saved["backing"])
    if not path.is_file():
        raise InputError(f"A `backing` is a recording, and there is no file {path}.")
    recordings = trial.recordings | {"backing": path}
    return trial.changed(backing=path.name, backing_sha256=file_sha256(path), recordings=recordings)


def _in_key_of_stimulus(trial: Trial, path: Path, given_transpose: float | None) -> Trial:
    key = find_key(path, trial.target)
    if key is None:
        warnings.warn(f"The target was not recognised in {path}, so that is taken to be in its key.", stacklevel=4)
    semitones = key.semitones if key else 0
    if given_transpose and round(given_transpose - semitones):
        raise InputError(NOT_TRANSPOSABLE)
    recordings = trial.recordings | {"stimulus": path}
    return trial.changed(
        stimulus=path.name, stimulus_sha256=file_sha256(path), transpose=semitones, recordings=recordings
    )
