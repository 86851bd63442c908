"""The notes of a whole recall, whatever form it comes in: a recording, samples, a pitch track or notes."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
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
from sungrecall.formats.recordings.audio import audio_tracks, can_decode, check_span, open_audio
from sungrecall.trial.channels import ChannelLikeness, channel_of_the_singer, places_of_the_singer
from sungrecall.trial.known_sounds import without_known_sounds
from sungrecall.trial.trial import Trial

BLOCK_FRAMES = 65_536
"""Samples are converted in blocks, so that a long array is never held twice."""

Recall = str | Path | ArrayLike | Contour | Transcription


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
    if isinstance(recall, Contour):
        return _with_origin(_hear_contour(recall, "The recall", start, end), start, end)
    if not isinstance(recall, str | os.PathLike):
        return _cut(Transcription(as_notes(recall, "recall")), "The recall", start, end)

    path = Path(recall)
    found = _read(path, trial.columns)
    digest = file_sha256(path)
    if isinstance(found, np.ndarray):
        return _cut(Transcription(found, provenance={"audio_sha256": digest}), path, start, end)
    heard = _hear_recording(trial, path) if found is None else _hear_contour(found, path, start, end)
    return _with_origin(heard, start, end, audio_sha256=digest)


def hear_samples(trial: Trial, audio: ArrayLike, rate: int | None) -> Transcription:
    """Floats from -1 to 1, or signed integers at their full scale, shaped (frames,) or (frames, channels)."""
    rate, samples, start, end = checked_rate(rate), _checked_samples(audio), trial.start, trial.end
    check_span("The audio", start or 0, end, len(samples) / rate)
    cut = samples[round((start or 0) * rate) : None if end is None else round(end * rate)]

    def blocks() -> Iterator[Samples]:
        return (as_block(cut[first : first + BLOCK_FRAMES]) for first in range(0, len(cut), BLOCK_FRAMES))

    digest = hashlib.sha256(np.ascontiguousarray(samples).data).hexdigest()
    return _with_origin(_hear_singer(trial, blocks, rate, "The audio"), start, end, audio_sha256=digest)


def _hear_contour(contour: Contour, source: object, start: float | None, end: float | None) -> Transcription:
    check_span(source, start or 0, end, contour.time[-1] if start else np.inf)
    return transcribe_contour(_cut_contour(contour, start, end))


def _hear_recording(trial: Trial, path: Path) -> Transcription:
    tracks = [trial.audio_track] if trial.audio_track else audio_tracks(path)
    heard = {track: _hear_track(trial, path, track) for track in tracks}
    if tracks in ([1], [trial.audio_track]):
        return heard[tracks[0]]
    track = [*places_of_the_singer(heard, "audio_track", path), *tracks][0]
    return replace(heard[track], provenance=heard[track].provenance | {"audio_track": track})


def _hear_track(trial: Trial, path: Path, track: int) -> Transcription:
    reopen = partial(open_audio, path, start=trial.start, end=trial.end, track=track)

    def again() -> Iterator[Samples]:
        with reopen() as audio:
            yield from audio.blocks()

    with reopen() as audio:
        readings = chain([audio.blocks()], iter(again, None))  # the first one finds the file's flags
        heard = _hear_singer(trial, partial(next, readings), audio.rate, path)
    return replace(heard, flags=(*audio.flags, *heard.flags))


def _hear_singer(trial: Trial, read: Callable[[], Iterator[Samples]], rate: int, source: object) -> Transcription:
    """If the channels differ, each is `read` and heard by itself. A take from a device was sung to the loudest."""

    def transcribed(choose: Callable[[Samples], Samples]) -> Transcription:
        blocks = map(choose, without_known_sounds(trial, rate, read()))
        return transcribe_blocks(blocks, rate, trial.tracker_choice, any_sound=trial.any_sound)

    if trial.channel or trial.device:
        return transcribed(partial(singers_channel, trial))
    likeness = ChannelLikeness(rate)
    loudest = transcribed(likeness.push)
    heard = {each: transcribed(partial(singers_channel, trial.changed(channel=each))) for each in likeness.rivals()}
    if channel := channel_of_the_singer(heard, loudest, source):
        return replace(heard[channel], provenance=heard[channel].provenance | {"channel": channel})
    return loudest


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
