"""What a session was cut into, whether we found the cuts or someone drew them, and the trials that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

CutRole = Literal["model", "answer", "unplaced"]


@dataclass(frozen=True)
class Cut:
    start: float
    end: float
    role: CutRole
    target: str = ""
    """Its name. What is unplaced has none."""
    doubt: str = ""
    """Why someone should listen to it."""
    transpose: float = 0
    """For a model, the semitones by which it lay above its target."""
    stimulus: int | None = None
    """For a model that is a known recording, which."""


@dataclass
class CutTrial:
    target: str
    models: list[Cut] = field(default_factory=list)
    answers: list[Cut] = field(default_factory=list)


def trials_of(cuts: Sequence[Cut]) -> list[CutTrial]:
    """A trial begins with another target, or with a model that follows an answer."""
    trials: list[CutTrial] = []
    for cut in sorted((cut for cut in cuts if cut.role != "unplaced"), key=lambda cut: cut.start):
        if not trials or trials[-1].target != cut.target or (cut.role == "model" and trials[-1].answers):
            trials.append(CutTrial(cut.target))
        (trials[-1].models if cut.role == "model" else trials[-1].answers).append(cut)
    return trials


def clock(seconds: float) -> str:
    """
    >>> clock(3725.4)
    '62:05'
    """
    return f"{int(seconds // 60)}:{int(seconds % 60):02d}"
