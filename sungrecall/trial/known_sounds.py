"""Takes a trial's `backing` and `stimulus` out of a recording that was made while they were played."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from realtime.sound import Samples
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.trial import Trial

if TYPE_CHECKING:
    from realtime.playback.remover import Remover


def removers_for(trial: Trial, rate: int) -> "list[Remover]":
    """A model may come at any time, and must be gone from its first note. A backing is there from the start."""
    if not trial.recordings:
        return []
    from realtime.playback.remover import HINDSIGHT, Remover  # it needs scipy, which is slow to load

    ways = {"backing": (HINDSIGHT, True), "stimulus": (math.inf, trial.mode == "along")}
    return [
        Remover(read_sound(trial.recordings[role]), rate, held_until=held_until, sung_over=sung_over)
        for role, (held_until, sung_over) in ways.items()
        if role in trial.recordings
    ]


def without_known_sounds(trial: Trial, rate: int, blocks: Iterable[Samples]) -> Iterator[Samples]:
    for remover in removers_for(trial, rate):
        blocks = remover.clean(blocks)
    return iter(blocks)
