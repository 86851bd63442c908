"""Where decoded sound lies in time. Calls and browsers store few packets in a rest, and only the timestamps show it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from realtime.sound import Samples

SHORTEST_GAP = 0.015
"""Seconds. Timestamps are rounded to the millisecond or read off a busy clock, and a packet commonly lasts 20 ms."""
PACKET_SHARE = 0.75
"""A gap is also about a packet long, at least. On a busy computer, Chromium's 60 ms packets slip by 20 ms."""
MOST_DRIFT = 0.05
"""Seconds by which the samples may fall behind the timestamps in smaller steps: the tolerance of the onset scores."""
NEIGHBOURS = 12
"""Pieces on each side that must agree on a gap. After a packet that was merely stamped late, the next catch up."""


@dataclass(slots=True)
class Piece:
    """The sound of one packet."""

    samples: Samples
    stamp: int | None
    """The frame at which the file says that it begins, if it says."""
    follows_damage: bool = False
    """The demuxer passed over something that it could not read just before."""
    doubtful_level: float = 0
    """The level of any sound that may belong on the other side of a gap before this piece."""


@dataclass(frozen=True)
class Gap:
    start: int
    end: int
    harmed_level: float
    """The level of the sound that the gap cuts through or may have moved. In a rest it is that of the room."""


class DamageError(ValueError):
    """Sound is missing because the file is damaged, and not because its recorder left it out."""


def level(samples: Samples) -> float:
    return math.sqrt(np.square(samples, dtype=np.float64).mean())


def place(
    pieces: Iterable[Piece], rate: int, gaps: list[Gap], *, position: int = 0, slack: float = 0
) -> Iterator[tuple[int, Samples]]:
    """Each piece with its position, from `position` on. The gaps between them are added to `gaps`.

    Pieces follow one another sample by sample unless their timestamps run ahead and stay ahead. `slack` is the frames
    by which the codec's own timestamps may be out.
    """
    most_drift = MOST_DRIFT * rate + slack
    earlier = deque([position], maxlen=NEIGHBOURS)
    accounted_for = position  # the lead that the timestamps began with, and what gaps have made up since
    previous: Piece | None = None
    for piece, lead, lasting_lead in _with_leads(pieces):
        shortest_gap = max(SHORTEST_GAP * rate, PACKET_SHARE * len(piece.samples)) + slack
        jumped = lasting_lead - max(accounted_for, *earlier) > shortest_gap
        drifted = lasting_lead - accounted_for > most_drift
        if jumped or drifted:
            if piece.follows_damage:
                raise DamageError
            cut_level = min(level(previous.samples), level(piece.samples)) if previous else 0
            gaps.append(Gap(position, position + lead - accounted_for, max(cut_level, piece.doubtful_level)))
            position, accounted_for = gaps[-1].end, lead
        elif accounted_for - max(*earlier, lead) > most_drift:
            accounted_for = lead  # the timestamps began again, as in two recordings joined end to end
        yield position, piece.samples
        position += len(piece.samples)
        earlier.append(lead)
        previous = piece


def _with_leads(pieces: Iterable[Piece]) -> Iterator[tuple[Piece, int, int]]:
    """Each piece, how far its timestamp is ahead of the sample count, and the least such lead from it onwards."""
    waiting: deque[Piece] = deque()
    leads: deque[int] = deque()
    count = lead = 0
    for piece in pieces:
        if piece.stamp is not None:
            lead = piece.stamp - count
        count += len(piece.samples)
        waiting.append(piece)
        leads.append(lead)
        if len(waiting) == NEIGHBOURS:
            lasting_lead = min(leads)
            yield waiting.popleft(), leads.popleft(), lasting_lead
    while waiting:
        lasting_lead = min(leads)
        yield waiting.popleft(), leads.popleft(), lasting_lead
