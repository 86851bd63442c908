"""Finds every playing of some known sounds in a long recording. The numbers are our own choices."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from realtime.playback.finder import RATE, SURE, agreement, excerpt, has_one_lag, phases_only, whitened
from realtime.sound import Samples, Sound

_SOUGHT = 6 * RATE  # of each sound's opening; over more, two devices' clocks would drift apart
_TRANSFORM = 2**17
_STEP = _TRANSFORM - _SOUGHT
_WORTH_A_LOOK = 7  # standard deviations of the correlation
_MOST_LOOKS = 8  # in one step, for one sound
_AROUND = 2 * RATE  # lags on each side of a playing
_OVERLAP = 0.25  # the share of a playing that may seem to lie under a surer one


class Playing(NamedTuple):
    sound: int
    start: float
    """Seconds, as is `end`."""
    end: float
    agreement: float


def find_playings(sounds: Sequence[Sound], narrow: Samples) -> list[Playing]:
    """`narrow` is the recording at `RATE`. Sounds that begin alike are told apart by the whole of each."""
    played = [whitened(sound) for sound in sounds]
    openings = [fft.rfft(each[:_SOUGHT], _TRANSFORM).conj() for each in played]
    found = []
    for first in range(-RATE, len(narrow), _STEP):
        heard = fft.rfft(phases_only(excerpt(narrow, first, first + _TRANSFORM)))
        for index, (opening, own) in enumerate(zip(openings, played, strict=True)):
            for place in _peaks(np.abs(fft.irfft(heard * opening)[:_STEP]), len(own) // 2):
                start = first + place
                sure = agreement(excerpt(narrow, start, start + len(own)), own)
                if sure >= SURE and _stands_out(narrow, own[:_SOUGHT], start):
                    found.append(Playing(index, start / RATE, start / RATE + sounds[index].duration, sure))
    return _without_overlaps(found)


def _peaks(correlation: Samples, apart: int) -> Iterator[int]:
    least = _WORTH_A_LOOK * float(np.sqrt(np.mean(np.square(correlation))))
    for _ in range(_MOST_LOOKS):
        if correlation[place := int(correlation.argmax())] <= least:
            return
        correlation[max(place - apart, 0) : place + apart] = 0
        yield place


def _stands_out(narrow: Samples, played: Samples, start: int) -> bool:
    heard = phases_only(excerpt(narrow, start - _AROUND, start + len(played) + _AROUND))
    found, own = (np.abs(signal.correlate(each, played, "valid", "fft")) for each in (heard, np.pad(played, _AROUND)))
    return has_one_lag(found, own, _AROUND)


def _without_overlaps(found: list[Playing]) -> list[Playing]:
    kept: list[Playing] = []
    for new in sorted(found, key=lambda playing: -playing.agreement):
        if all(min(new.end, old.end) - max(new.start, old.start) < _OVERLAP * (new.end - new.start) for old in kept):
            kept.append(new)
    return sorted(kept, key=lambda playing: playing.start)
