"""Timestamps for Opus in Ogg.

Ogg gives one time for a whole page of packets: its end. So it tells how much of a page is missing, but not where.
FFmpeg puts the gap after the page's first packet, often in the middle of a note. Here it goes into the page's rest.
If it could as well lie in another rest of that page, the take is flagged `dropout`.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO

import numpy as np

from sungrecall.formats.recordings.gaps import SHORTEST_GAP, Piece, level

OPUS_RATE = 48_000
"""Ogg counts Opus in frames at this rate, whatever was recorded."""
PAGE_HEADER = struct.Struct("<6xq4xI4xB")
"""The frame at the end of the page's last whole packet, the page's number, and its count of segments."""
FULL_SEGMENT = b"\xff"
REST_DB = 20
"""A rest is at least this much softer than the loudest packet of its page."""
RIVAL_SHARE = 1 / 3
"""A second rest with this share of the first's length and depth could hold the gap as well."""
SOFTEST_LEVEL = 1e-5
LONGEST_MUXER_OFFSET = 0.25
"""Seconds by which sound that was copied out of a video may start late."""
LONGEST_OPENING_GAP = 10.0
"""Seconds. A file that starts later than this was cut from a longer stream."""


@dataclass(frozen=True)
class OggPage:
    pieces: list[Piece]
    end: int
    follows_lost_page: bool


def pre_skip(opus_header: bytes) -> int:
    """The frames of encoder delay that Ogg's times count in, and that the decoder leaves out."""
    return int.from_bytes(opus_header[10:12], "little")


def origin(first_time: float, has_gaps: Callable[[], bool]) -> tuple[float, bool]:
    """The time at which the recording begins, and whether that is in doubt.

    A gap in the first page looks just like a stream that starts late, at `first_time`. Other gaps settle it.
    """
    if not SHORTEST_GAP < first_time < LONGEST_OPENING_GAP:
        return first_time, False
    if has_gaps():
        return 0, False
    return (first_time, False) if first_time < LONGEST_MUXER_OFFSET else (0, True)


def stamp_pieces(pages: Iterator[OggPage], origin: int, *, origin_in_doubt: bool, after_seek: bool) -> Iterator[Piece]:
    """The pages' pieces, stamped in frames from `origin`."""
    start = origin
    if after_seek and (landing := next(pages, None)):
        start = landing.end  # that page is left out, as only the one before it could show whether it has a gap
    for page in pages:
        missing = page.end - start - sum(len(piece.samples) for piece in page.pieces)
        after_gap = None
        if missing > SHORTEST_GAP * OPUS_RATE:
            index, doubtful_level = _find_rest(page.pieces)
            if origin_in_doubt and start == origin:  # if the stream only starts late, all these belong after the gap
                doubtful_level = max([doubtful_level, *(level(piece.samples) for piece in page.pieces[:index])])
            after_gap = page.pieces[index]
            after_gap.doubtful_level, after_gap.follows_damage = doubtful_level, page.follows_lost_page
        for piece in page.pieces:
            if piece is after_gap:
                start += missing
            piece.stamp = start - origin
            start += len(piece.samples)
            yield piece
        start = page.end


def read_pages(file: BinaryIO, pieces: Iterable[tuple[int, Piece]]) -> Iterator[OggPage]:
    """Gather pieces by the page on which their packets end. Each comes with the byte of the page where it begins."""
    unfinished: list[Piece] = []
    previous_number = None
    for offset, group in groupby(pieces, itemgetter(0)):
        file.seek(offset)
        end, number, segments = PAGE_HEADER.unpack(file.read(PAGE_HEADER.size))
        finished, unfinished = [*unfinished, *(piece for _, piece in group)], []
        if file.read(segments).endswith(FULL_SEGMENT):
            unfinished = [finished.pop()]
        if finished:
            yield OggPage(finished, end, previous_number is not None and number > previous_number + 1)
        previous_number = number
    if unfinished:
        yield OggPage(unfinished, 0, False)


def _find_rest(pieces: list[Piece]) -> tuple[int, float]:
    """The index in the middle of the clearest rest, and the level of the sound between it and any rival."""
    levels = np.array([max(level(piece.samples), SOFTEST_LEVEL) for piece in pieces])
    depths = 20 * np.log10(levels.max() / levels) - REST_DB
    rests = [list(run) for is_rest, run in groupby(range(len(pieces)), lambda index: depths[index] > 0) if is_rest]
    if not rests:
        return int(levels.argmin()), 0
    clearest = max(rests, key=lambda rest: depths[rest].sum())
    candidates = [rest for rest in rests if depths[rest].sum() >= RIVAL_SHARE * depths[clearest].sum()]
    between = levels[candidates[0][-1] + 1 : candidates[-1][0]]
    return clearest[len(clearest) // 2], float(between.max(initial=0))
