"""The functions that `import sungrecall` offers."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from realtime.hearing.transcription import Transcription
from scoring.errors import InputError
from scoring.measures.matching import NoteScores, note_scores
from scoring.measures.singing import pitch_errors, singer_measures
from scoring.notes import Contour, Measures, Notes, as_notes
from scoring.profile import Profile, Rule
from sungrecall.conditions import Conditions, Mode, conditions_path, read_conditions
from sungrecall.formats.digests import file_sha256
from sungrecall.formats.limits import MAX_CHANNELS, MAX_RATE, MIN_RATE
from sungrecall.formats.recalls import AUDIO_SUFFIXES, read_recall
from sungrecall.formats.recordings.audio import can_decode, check_span, open_audio
from sungrecall.formats.targets import read_target
from sungrecall.profiles import load_profile
from sungrecall.result import Result, judge

if TYPE_CHECKING:
    from realtime.hearing.trackers import TrackerChoice

Source = str | Path | ArrayLike
Tracker: TypeAlias = "str | TrackerChoice"


def score(
    target: Source,
    recall: Source | Transcription,
    profile: str | Path | Profile = "standard",
    *,
    transpose: float | None = None,
    mode: Mode | None = None,
    latency: float | None = None,
    start: float | None = None,
    end: float | None = None,
    columns: str | None = None,
    track: int | str | None = None,
    tracker: Tracker = "swiftf0",
    **settings: Any,
) -> Result:
    """Score a recall against a target.

    `target` is a note, MIDI or notation file, a built-in name, inline notes or an (n, 3) matrix of onset, offset and
    MIDI pitch. `recall` is a recording, pitch track or note file, a matrix, or what `transcribe` returned.

    `transpose`, `mode` and `latency` overrule the JSON file beside a saved take. `start` and `end` pick a stretch of
    the recall, in seconds. `columns` gives the layout of files without a header, and `track` the target's MIDI track.
    Any other keyword changes that setting of the profile, as in `matching="first-match"` or `onset_tolerance=0.1`.
    """
    chosen = load_profile(profile, **settings)
    notes = read_target(target, columns=columns, track=track)
    conditions = take_conditions(recall, transpose=transpose, mode=mode, latency=latency)
    return judge(notes, hear(recall, tracker=tracker, start=start, end=end, columns=columns), chosen, conditions)


def transcribe(
    audio: Source,
    rate: int | None = None,
    *,
    tracker: Tracker = "swiftf0",
    start: float | None = None,
    end: float | None = None,
) -> Transcription:
    """The notes in a recording or pitch track. `np.asarray` of the result is an (n, 3) note matrix.

    `audio` is a path, or samples shaped (frames,) or (frames, channels) with their `rate` in Hz.
    """
    if isinstance(audio, str | os.PathLike):
        if rate is not None:
            raise InputError("A file has its own rate. Give `rate` only with samples.")
        return hear(audio, tracker=tracker, start=start, end=end)
    from realtime.hearing.transcriber import transcribe_blocks

    if rate is None or not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"Give the samples' rate, from {MIN_RATE:,} to {MAX_RATE:,} Hz: transcribe(samples, 44100).")
    samples = np.asarray(audio)
    if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2) or samples[:1].size > MAX_CHANNELS:
        raise InputError("Samples must be floats or signed integers, shaped (frames,) or (frames, channels).")
    if not np.isfinite(samples).all():
        raise InputError("The samples include NaN or infinity.")
    check_span("The audio", start or 0, end, len(samples) / rate)
    if samples.dtype == np.int64:
        raise InputError("The scale of 64-bit integer samples is unknown. Give floats from -1 to 1.")
    scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
    cut = samples[round((start or 0) * rate) : None if end is None else round(end * rate)]
    blocks = ((cut[first : first + 65536] / scale).astype(np.float32) for first in range(0, len(cut), 65536))
    digest = hashlib.sha256(np.ascontiguousarray(samples).data).hexdigest()
    return _stamped(transcribe_blocks(blocks, round(rate), _choice(tracker)), start, end, audio_sha256=digest)


def match_notes(target: ArrayLike, recall: ArrayLike, rule: Rule = "one-to-one", **tolerances: float) -> NoteScores:
    """The ±50 ms scores of two raw (n, 3) matrices, in any order and with any polyphony. Nothing is fitted or rounded.

    The tolerances are `onset_tolerance` and `offset_tolerance` (seconds), `offset_ratio` and `pitch_tolerance` (cents).
    """
    settings = load_profile("standard", matching=rule, **tolerances)
    wanted = as_notes(target, "target")
    if len(wanted) == 0:
        raise InputError("The target has no notes.")
    return note_scores(wanted, as_notes(recall, "recall"), settings)


def melody(source: Source, *, columns: str | None = None, track: int | str | None = None) -> Notes:
    """The (n, 3) note matrix of anything that can be a target: `melody("lick")`, `melody("C4 D4 E4:2")`, a file."""
    return read_target(source, columns=columns, track=track)


def summarise_singer(results: Iterable[Result]) -> Measures:
    """Note and interval accuracy and precision over all of one singer's takes."""
    return singer_measures(pitch_errors(result.target, result.diagnosis.notes) for result in results)


def hear(
    recall: Source | Transcription,
    *,
    tracker: Tracker = "swiftf0",
    start: float | None = None,
    end: float | None = None,
    columns: str | None = None,
    track: int | str | None = None,
) -> Transcription:
    """The notes of any recall. Times count from `start`."""
    if isinstance(recall, Transcription):
        return _cut(replace(recall, notes=as_notes(recall.notes, "recall")), "The recall", start, end)
    if not isinstance(recall, str | os.PathLike):
        return _cut(Transcription(as_notes(recall, "recall")), "The recall", start, end)

    path = Path(recall)
    try:
        found = read_recall(path, columns=columns, track=track)
    except InputError as error:
        if "--track" in str(error) and track is None:
            raise InputError(f"{error} That works for a target only: save a recall's part by itself.") from None
        if not can_decode(path):  # a recording may be named like a table, or begin like text
            raise
        found = None
    digest = file_sha256(path)
    if isinstance(found, np.ndarray):
        return _cut(Transcription(found, provenance={"audio_sha256": digest}), path, start, end)

    from realtime.hearing.transcriber import transcribe_blocks, transcribe_contour

    if found is None:
        with open_audio(path, start=start, end=end) as audio:
            heard = transcribe_blocks(audio.blocks(), audio.rate, _choice(tracker))
        heard = replace(heard, flags=(*audio.flags, *heard.flags))
    else:
        check_span(path, start or 0, end, found.time[-1] if start else np.inf)
        heard = transcribe_contour(_cut_contour(found, start, end))
    return _stamped(heard, start, end, audio_sha256=digest)


def take_conditions(recall: object, **overrides: Any) -> Conditions:
    """The conditions saved beside a recording, if any, with each override that is not None put in their place."""
    saved = Conditions()
    if isinstance(recall, str | os.PathLike) and _may_have_conditions(Path(recall)):
        saved = read_conditions(Path(recall))
    changes = {name: value for name, value in overrides.items() if value is not None}
    if "latency" in changes:
        changes["flags"] = [flag for flag in saved.flags if flag != "timing_unverified"]
    try:
        return Conditions.model_validate(saved.model_dump() | changes) if changes else saved
    except ValidationError as error:
        invalid = error.errors()[0]
        raise InputError(f"{invalid['loc'][0]}: {invalid['msg']}, not {invalid['input']}.") from None


def _may_have_conditions(recall: Path) -> bool:
    """Only a recording has them. Opening the file tells, but is slow, so that comes last."""
    if recall.suffix.lower() in AUDIO_SUFFIXES:
        return True
    return recall.is_file() and conditions_path(recall).is_file() and can_decode(recall)


def _choice(tracker: Tracker) -> "TrackerChoice":
    from realtime.hearing.trackers import TrackerChoice

    if isinstance(tracker, TrackerChoice):
        return tracker
    name, _, size = tracker.partition("-")
    if name != "crepe":
        return TrackerChoice(tracker)
    weights = os.environ.get("SUNGRECALL_CREPE_WEIGHTS")
    return TrackerChoice(name, size or "tiny", Path(weights) if weights else None)


def _stamped(heard: Transcription, start: float | None, end: float | None, **provenance: str) -> Transcription:
    span = {name: value for name, value in (("start", start), ("end", end)) if value is not None}
    return replace(heard, provenance={"tracker": None, "audio_sha256": None} | heard.provenance | provenance | span)


def _cut(heard: Transcription, source: object, start: float | None, end: float | None) -> Transcription:
    """The notes that begin within the stretch."""
    if start is not None or end is not None:
        first, last = start or 0, np.inf if end is None else end
        check_span(source, first, end, heard.notes[:, 1].max() if start and len(heard) else np.inf)
        kept = (heard.notes[:, 0] >= (start or -np.inf)) & (heard.notes[:, 0] < last)  # a pickup lies before 0 s
        heard = replace(
            heard,
            notes=np.minimum(heard.notes[kept], [last, last, np.inf]) - np.array([first, first, 0]),
            confidence=None if heard.confidence is None else heard.confidence[kept],
            contour=heard.contour and _cut_contour(heard.contour, start, end),
            duration=None if heard.duration is None else min(heard.duration, last) - first,
        )
    return _stamped(heard, start, end)


def _cut_contour(contour: Contour, start: float | None, end: float | None) -> Contour:
    kept = (contour.time >= (start or 0)) & (contour.time < (np.inf if end is None else end))
    return Contour(contour.time[kept] - (start or 0), contour.hz[kept])
