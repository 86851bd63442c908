"""The notes of a whole recall, whatever form it comes in: a recording, samples, a pitch track or notes."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from realtime.hearing.boundaries import SHORTEST_NOTE
from realtime.hearing.transcriber import transcribe_blocks, transcribe_contour
from realtime.hearing.transcription import LeftOut, Transcription
from realtime.sound import Samples
from scoring.errors import InputError
from scoring.notes import Contour, Notes, as_notes
from sungrecall.formats.digests import file_sha256
from sungrecall.formats.errors import TrackChoiceError
from sungrecall.formats.limits import MAX_CHANNELS, MAX_RATE, MIN_RATE
from sungrecall.formats.recalls import read_recall
from sungrecall.formats.recordings.audio import can_decode, check_span, open_audio
from sungrecall.trial.known_sounds import without_known_sounds
from sungrecall.trial.trial import Trial

BLOCK_FRAMES = 65_536
"""Samples are converted in blocks, so that a long array is never held twice."""

Recall = str | Path | ArrayLike | Transcription


@dataclass(frozen=True, eq=False)
class TranscribedTake(Transcription):
    """What `sungrecall.transcribe` gives: the notes, with all that their take was saved with."""

    saved: dict[str, Any] = field(default_factory=dict)


def hear(trial: Trial, recall: Recall) -> Transcription:
    """A file, a note matrix or an earlier transcription. Times count from the trial's `start`."""
    start, end = trial.start, trial.end
    if isinstance(recall, Transcription):
        if trial.any_sound and recall.left_out:
            raise InputError("This transcription has already left sounds out. Give any_sound=True to `transcribe`.")
        return _cut(replace(recall, notes=as_notes(recall.notes, "recall")), "The recall", start, end)
    if not isinstance(recall, str | os.PathLike):
        return _cut(Transcription(as_notes(recall, "recall")), "The recall", start, end)

    path = Path(recall)
    found = _read(path, trial.columns)
    digest = file_sha256(path)
    if isinstance(found, np.ndarray):
        return _cut(Transcription(found, provenance={"audio_sha256": digest}), path, start, end)
    if found is None:
        with open_audio(path, start=start, end=end) as audio:
            heard = _transcribed(trial, audio.blocks(), audio.rate)
        heard = replace(heard, flags=(*audio.flags, *heard.flags))
    else:
        check_span(path, start or 0, end, found.time[-1] if start else np.inf)
        heard = transcribe_contour(_cut_contour(found, start, end))
    return _with_origin(heard, start, end, audio_sha256=digest)


def hear_samples(trial: Trial, audio: ArrayLike, rate: int | None) -> Transcription:
    """Floats from -1 to 1, or signed integers at their full scale, shaped (frames,) or (frames, channels)."""
    rate, samples, start, end = checked_rate(rate), _checked_samples(audio), trial.start, trial.end
    check_span("The audio", start or 0, end, len(samples) / rate)
    cut = samples[round((start or 0) * rate) : None if end is None else round(end * rate)]
    blocks = (as_block(cut[first : first + BLOCK_FRAMES]) for first in range(0, len(cut), BLOCK_FRAMES))
    digest = hashlib.sha256(np.ascontiguousarray(samples).data).hexdigest()
    return _with_origin(_transcribed(trial, blocks, rate), start, end, audio_sha256=digest)


def _transcribed(trial: Trial, blocks: Iterable[Samples], rate: int) -> Transcription:
    singer = (singers_channel(trial, block) for block in without_known_sounds(trial, rate, blocks))
    return transcribe_blocks(singer, rate, trial.tracker_choice, any_sound=trial.any_sound)


def singers_channel(trial: Trial, block: Samples) -> Samples:
    """From a block shaped (frames, channels). Unless the trial names one, the engine chooses among them."""
    if trial.channel is None or not len(block):
        return block
    if trial.channel > block.shape[1]:
        raise InputError(f"There is no channel {trial.channel}: the audio has {block.shape[1]}.")
    return block[:, [trial.channel - 1]]


def checked_rate(rate: float | None) -> int:
    if rate is None or not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"Give the samples' rate, from {MIN_RATE:,} to {MAX_RATE:,} Hz, as in rate=44100.")
    return round(rate)


def as_block(audio: ArrayLike) -> Samples:
    """A copy of a user's samples, as floats shaped (frames, channels)."""
    samples = _checked_samples(audio)
    scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
    block: Samples = (samples / scale).astype(np.float32, copy=False)
    return block if block.ndim == 2 else block[:, None]


def _checked_samples(audio: ArrayLike) -> NDArray[Any]:
    samples = np.asarray(audio)
    if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2) or samples[:1].size > MAX_CHANNELS:
        raise InputError("Samples must be floats or signed integers, shaped (frames,) or (frames, channels).")
    if not np.isfinite(samples).all():
        raise InputError("The samples include NaN or infinity.")
    if samples.dtype == np.int64:
        raise InputError("The scale of 64-bit integer samples is unknown. Give floats from -1 to 1.")
    return samples


def _read(path: Path, columns: str | None) -> Notes | Contour | None:
    """None for a recording."""
    try:
        return read_recall(path, columns=columns)
    except TrackChoiceError as error:
        raise InputError(f"{error} That works for a target only: save a recall's part by itself.") from None
    except InputError:
        if can_decode(path):  # a recording may be named like a table, or begin like text
            return None
        raise


def _with_origin(heard: Transcription, start: float | None, end: float | None, **provenance: str) -> Transcription:
    """Marked with the file and the stretch of it that it came from."""
    span = {name: value for name, value in (("start", start), ("end", end)) if value is not None}
    described = {"tracker": None, "audio_sha256": None} | heard.provenance | provenance | span
    return replace(heard, provenance=described, start=heard.start + (start or 0))


def _cut(heard: Transcription, source: object, start: float | None, end: float | None) -> Transcription:
    if start is not None or end is not None:
        first, last = start or 0, np.inf if end is None else end
        length = heard.duration or (heard.notes[:, 1].max() if len(heard) else np.inf)
        check_span(source, first, end, length if start else np.inf)
        earliest = start or -np.inf  # a pickup lies before 0 s
        kept = _within(heard, earliest, last)
        notes = heard.notes[kept].clip([earliest, earliest, -np.inf], [last, last, np.inf])
        left_out = _cut_left_out(heard.left_out, first, last)
        heard = replace(
            heard,
            notes=notes - np.array([first, first, 0]),
            confidence=None if heard.confidence is None else heard.confidence[kept],
            contour=heard.contour and _cut_contour(heard.contour, start, end),
            duration=None if heard.duration is None else min(heard.duration, last) - first,
            flags=tuple(flag for flag in heard.flags if left_out or flag != "sounds_left_out"),
            left_out=left_out,
        )
    return _with_origin(heard, start, end)


def _within(heard: Transcription, first: float, last: float) -> NDArray[np.bool_]:
    """Which notes begin in the stretch. A heard onset is not exact, so one just outside either end goes by its note."""
    onset, offset, _ = heard.notes.T
    if heard.contour is None:
        return np.asarray((onset >= first) & (onset < last))
    return np.asarray(((onset + offset) / 2 >= first) & (onset < last - SHORTEST_NOTE))


def _cut_left_out(stretches: tuple[LeftOut, ...], first: float, last: float) -> tuple[LeftOut, ...]:
    """The parts that lie between two times, counted from the first."""
    return tuple(
        replace(stretch, start=max(stretch.start, first) - first, end=min(stretch.end, last) - first)
        for stretch in stretches
        if stretch.end > first and stretch.start < last
    )


def _cut_contour(contour: Contour, start: float | None, end: float | None) -> Contour:
    kept = (contour.time >= (start or 0)) & (contour.time < (np.inf if end is None else end))
    return Contour(contour.time[kept] - (start or 0), contour.hz[kept])
