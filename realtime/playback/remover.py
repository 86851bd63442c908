"""Takes a known sound out of a stream, wherever it is heard. Until it is, the audio passes untouched.

    Finder: where is it? ─ Room: what reaches the microphone? ─ subtract ─ Mute what is left, unless someone sings

The numbers are our own choices.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from realtime.playback.finder import Finder
from realtime.playback.mute import Mute, step_size
from realtime.playback.room import Room, block_size
from realtime.sound import Samples, Sound

ANY_TIME = (-math.inf, math.inf)
HINDSIGHT = 2.0
"""Seconds. Audio that is held back this long is cleaned from the sound's first note on."""

# These are in blocks.
_SEARCHED = 16
_SEARCH_EVERY = 5
_SEARCH_EVERY_WHILE_HELPING = 30
_BACKING_HEARD = 6
_RINGS_ON = 20  # after the end of the response that is learnt, what is left of an echo is still muted
_REVIEWED_AFTER = (8, 16, 28)  # since the sound was first heard, or a band joined a lone melody
_REMEMBERED = max(_REVIEWED_AFTER) + 1

_WORKING = 0.8  # while less than this share of the power is left, the sound is where it was thought to be
_HELPING = 0.97  # under a loud singer little can be taken out, and it is most likely there too
_HARMFUL = 1.05  # with more left than there was, the room is learnt afresh
_HEAD_ROOM = 0.012  # seconds of the room's response before the direct sound
_FULL_SCALE = 0.99


class Remover:
    """`push` each block, shaped (frames, channels), and `flush` at the end. Any block sizes give the same samples.

    The sound `begins` between those two times of the stream, if it is heard at all. Until the time `held_until`, the
    audio is held back by `HINDSIGHT`. After it, the audio waits 8 ms at most, as the echo is known before it comes.
    `sung_over` says whether someone is meant to be singing with it.
    """

    def __init__(
        self, sound: Sound, rate: int, *, begins: tuple[float, float] = ANY_TIME, held_until: float = 0, sung_over: bool
    ) -> None:
        self.begins, self.held_until = begins, held_until
        self._finder, self._sung_over = Finder(sound), sung_over
        self._sound = np.asarray(soxr.resample(sound.samples, sound.rate, rate), np.float32)
        self._rate, self._size = rate, block_size(rate)
        self._backing_begins = math.inf if sound.listen_from is None else sound.listen_from * rate
        self._heard: deque[Samples] = deque(maxlen=_REMEMBERED)  # the last whole blocks
        self._blocks = 0  # how many there have been
        self._waiting = np.zeros((0, 0), np.float32)  # the start of the next
        self._given = 0  # frames
        self._room: Room | None = None
        self._first_block = 0  # in which the room's sound was heard
        self._reviews: set[int] = set()  # the blocks before which the latest are learnt from again
        self._left: deque[float] = deque(maxlen=_SEARCH_EVERY)
        self._prediction: tuple[int, Samples, Samples] | None = None
        self._mutes: list[Mute] = []

    @property
    def began(self) -> float | None:
        """The time in the stream at which the sound's first sample was last heard, or None if it has not been."""
        if self._room is None:
            return None
        return (self._blocks * self._size - self._room.place(self._blocks)) / self._rate + _HEAD_ROOM

    def push(self, block: Samples) -> Samples:
        """Return the audio that is ready."""
        self._waiting = np.concatenate([self._waiting, block]) if self._waiting.size else block
        self._mutes = self._mutes or [Mute(self._rate, self._sung_over) for _ in range(block.shape[1])]
        ready = [block[:0]]
        while len(self._waiting) >= self._size:
            if not self._is_holding:
                ready += self._give((self._blocks + 1) * self._size)
            self._heard.append(self._waiting[: self._size].copy())
            self._waiting, self._blocks = self._waiting[self._size :], self._blocks + 1
            ready += self._learn()
            ready += self._give((self._blocks - _SEARCHED) * self._size)
        if not self._is_holding:
            step = step_size(self._rate)
            ready += self._give(self._blocks * self._size + len(self._waiting) // step * step)
        self._waiting = self._waiting.copy()
        return np.concatenate(ready)

    def flush(self) -> Samples:
        """Return all that was held back."""
        ready = self._search() if self._heard and self._room is None else []
        return np.concatenate([self._waiting[:0], *ready, *self._give(self._blocks * self._size + len(self._waiting))])

    def clean(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        """A whole stream, or the rest of one."""
        yield from filter(len, map(self.push, blocks))
        yield from filter(len, [self.flush()])

    @property
    def _is_holding(self) -> bool:
        return self._blocks * self._size < self.held_until * self._rate

    def _learn(self) -> list[Samples]:
        """From the block that has just ended. Return any audio that can't wait."""
        room, latest = self._room, self._blocks - 1
        if room and room.is_sounding(latest):
            self._left.append(np.divide(*room.learn(latest, self._heard[-1])))
            if room.meets_new_frequencies(latest) and max(self._reviews) <= self._blocks + _REVIEWED_AFTER[0]:
                self._reviews = {self._blocks + later for later in _REVIEWED_AFTER[:2]} | self._reviews
            if self._blocks in self._reviews:
                self._review(room)
            room.forget_before(self._given // self._size)
            if room.place(latest - _BACKING_HEARD) <= self._backing_begins < room.place(latest - _BACKING_HEARD + 1):
                return self._search(afresh=True)  # steady notes showed the room poorly, and even where the sound is
        left = np.mean(self._left or [1]) if room and room.is_sounding(latest) else 1
        is_helping = left < _HELPING and self._blocks > self._first_block + _REMEMBERED
        is_due = self._blocks % (_SEARCH_EVERY_WHILE_HELPING if is_helping else _SEARCH_EVERY) == 0
        return self._search() if is_due and left >= _WORKING else []

    def _search(self, afresh: bool = False) -> list[Samples]:
        heard = np.concatenate(list(self._heard)[-_SEARCHED:])
        first = self._blocks - len(heard) // self._size
        now = first * self._size / self._rate
        afresh |= bool(np.mean(self._left or [0]) > _HARMFUL)
        known = self._room.place(first) / self._rate - _HEAD_ROOM if self._room and not afresh else None
        found = self._finder.find(heard, self._rate, (now - self.begins[1], now - self.begins[0]), known)
        if found is None:
            return []
        place = (found + _HEAD_ROOM) * self._rate
        self._first_block = first + max(int(-place // self._size), 0)
        earlier = self._give(self._first_block * self._size)
        played = self._sound[max(int(place), 0) : int(place) + len(heard)]
        gain = np.square(heard[max(int(-place), 0) :]).sum(axis=0) / (np.square(played).sum() + 1e-9)
        self._room = Room(self._sound, self._rate, first, place, gain)
        self._left.clear()
        self._reviews = {self._first_block + later for later in _REVIEWED_AFTER}
        for _ in range(2):
            self._review(self._room)
        return earlier

    def _review(self, room: Room) -> None:
        room.review()
        blocks = range(max(self._first_block, self._blocks - len(self._heard)), self._blocks)
        left, heard = np.sum([room.learn(block, self._heard[block - self._blocks]) for block in blocks], axis=0)
        for mute in self._mutes:
            mute.expect(left / heard)

    def _give(self, until: int) -> list[Samples]:
        """The audio from where it was last given, up to that frame."""
        pieces = []
        while self._given < until:
            block, start = divmod(self._given, self._size)
            within = slice(start, min(until - block * self._size, self._size))
            heard = (self._heard[block - self._blocks] if block < self._blocks else self._waiting)[within]
            pieces.append(self._cleaned(heard, block, within))
            self._given += len(heard)
        return pieces

    def _cleaned(self, heard: Samples, block: int, within: slice) -> Samples:
        if not (self._room and self._room.is_sounding(block, _RINGS_ON)):
            return heard
        if not self._prediction or self._prediction[0] != block:
            self._prediction = block, self._room.predict(block), self._room.played(block)
        echo, played = self._prediction[1][within], self._prediction[2][within]
        channels = zip(self._mutes, (heard - echo).T, echo.T, played.T, strict=True)
        cleaned = np.column_stack([mute.apply(*channel) for mute, *channel in channels])
        return np.where(np.abs(heard) < _FULL_SCALE, cleaned, heard)  # so that clipping still shows
