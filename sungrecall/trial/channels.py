"""Which of a recording's channels, or of its audio tracks, has the singer. The numbers are our own choices."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from realtime.hearing.frames import Overlap
from realtime.hearing.transcription import Transcription
from realtime.sound import Samples
from scoring.errors import InputError
from scoring.notes import OFFSET, ONSET, PITCH, Contour, Floats, hz_to_midi
from sungrecall.messages import first_few

WINDOW_SECONDS = 0.128
HIGHEST_HZ = 4000
ALIKE = 0.97
"""The cosine between two spectrograms, above which a second hearing could show nothing new."""
DEAD = 1e-5
"""In RMS: -100 dBFS, the dither of 16 bits."""

SAME_PITCH, SAME_VOICE = 0.5, 0.1
"""Semitones: for a frame, and for the median. Nobody follows a model as closely as a second microphone does."""
MOSTLY = 0.7
"""The share of the singing on which two microphones must agree. The further one hears longer notes."""
STRAY_SECONDS = 0.3
"""So little singing, beside much more elsewhere, is a stray sound."""
PLACES_NAMED = 8


class ChannelLikeness:
    """Watches a stream for channels that may hold different things."""

    def __init__(self, rate: int) -> None:
        self._size = 1 << round(np.log2(WINDOW_SECONDS * rate))
        self._bins = slice(1, round(HIGHEST_HZ * self._size / rate))
        self._pending: Overlap | None = None
        self._products = np.zeros((1, 1))
        self._frames = 0

    def push(self, block: Samples) -> Samples:
        """From a block shaped (frames, channels), which it returns."""
        if block.shape[1] > 1:
            self._pending = self._pending or Overlap(0, block[:0])
            if (piece := self._pending.push(block, self._size)) is not None:
                windows = piece.T.reshape(block.shape[1], -1, self._size) * np.hanning(self._size).astype(np.float32)
                spectra = np.abs(np.fft.rfft(windows, norm="ortho")[..., self._bins]).reshape(block.shape[1], -1)
                self._products, self._frames = self._products + spectra @ spectra.T, self._frames + len(piece)
        return block

    def rivals(self) -> list[int]:
        """The channels that sound, counted from 1, unless they all hold one sound."""
        levels = np.sqrt(np.diag(self._products))
        live = np.flatnonzero(levels > DEAD * np.sqrt(self._frames)).tolist()
        differ = any(self._products[a, b] < ALIKE * levels[a] * levels[b] for a, b in combinations(live, 2))
        return [channel + 1 for channel in live] if differ else []


def channel_of_the_singer(heard: Mapping[int, Transcription], loudest: Transcription, source: object) -> int | None:
    """None if following the `loudest` channel at each moment has heard all the singing that there is."""
    singing = places_of_the_singer(heard, "channel", source) if heard else []
    return None if not singing or is_same_singing(heard[singing[0]], loudest) else singing[0]


def places_of_the_singer(heard: Mapping[int, Transcription], setting: str, source: object) -> list[int]:
    """Those that have singing, if it is the same singing. `setting` is what the numbers are of."""
    seconds = {place: float((each.notes[:, OFFSET] - each.notes[:, ONSET]).sum()) for place, each in heard.items()}
    fullest = max(seconds, key=seconds.__getitem__)
    singing = [place for place in heard if seconds[place] > min(STRAY_SECONDS, seconds[fullest] / 2)]
    if all(is_same_singing(heard[fullest], heard[place]) for place in singing):
        return singing
    raise InputError(
        f"{source} has different singing on {setting.replace('_', ' ')}s {first_few(singing, PLACES_NAMED)}. "
        f"Say which has the singer with `{setting}`, as in --{setting.replace('_', '-')} {singing[0]}."
    )


def is_same_singing(one: Transcription, other: Transcription) -> bool:
    first, second = _sung_pitches(one), _sung_pitches(other)
    frames = min(len(first), len(second))
    apart = np.abs(first[:frames] - second[:frames])
    most_sung = max(np.isfinite(first).sum(), np.isfinite(second).sum())
    if not most_sung:
        return True
    return bool((apart < SAME_PITCH).sum() > MOSTLY * most_sung and np.nanmedian(apart) < SAME_VOICE)


def _sung_pitches(heard: Transcription) -> Floats:
    """For each frame, and NaN outside the notes."""
    contour = heard.contour or Contour(np.zeros(0), np.zeros(0))
    pitches = np.full(len(contour.time), np.nan)
    for note in heard.notes:
        frames = slice(*np.searchsorted(contour.time, note[[ONSET, OFFSET]]))
        pitches[frames] = np.where(contour.hz[frames] > 0, hz_to_midi(contour.hz[frames].clip(1)), note[PITCH])
    return pitches
