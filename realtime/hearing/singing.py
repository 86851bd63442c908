"""Tells the singer from speech, instruments and other sounds, and notices a second voice or being drowned."""

from collections.abc import Sequence

import numpy as np

from realtime.hearing.batch import Batch, Memory
from realtime.hearing.features import WIDTH
from realtime.hearing.frames import FRAME_SECONDS, FrameLog, Overlap, Table
from realtime.hearing.network import Architecture, run_network
from realtime.hearing.transcription import OtherSound
from realtime.hearing.weights import sigmoid, softmax
from scoring.notes import Floats

OTHER_SOUNDS: tuple[OtherSound, ...] = ("speech", "instrument", "noise", "another_voice")
SOUNDS = ("singing", *OTHER_SOUNDS)
STEP = 4
"""Frames in each step of this network, which needs length more than detail."""
DESIGN = Architecture(
    "singing", ((1, 1), (1, 1), (2, 0), (4, 0), (8, 0), (16, 0), (2, 0)), ((2, 2), (8, 2), (4, 1), (1, 0))
)
"""Its outputs are a score for each of `SOUNDS`, one for a second voice, and one for the singer being drowned."""
CLOSING_FRAMES = STEP * (DESIGN.lookahead + 1)

# These are our own choices.
SINGING_FROM = 0.45
"""A note is kept from this chance of singing. It is under a half, as losing a sung note does more harm."""
PLAINLY_SUNG = 0.85
"""From this early chance, a note needs no second look."""
_LAST_STEPS = 3  # of a note, which the early answer is read from, as by then it has heard the whole note


class SingingDetector:
    """Keeps the network's answers for every step of a take. Times are in seconds."""

    def __init__(self) -> None:
        self._memory: Memory = {}
        self._steps = Overlap(0, np.zeros((0, WIDTH), np.float32))
        self._early = FrameLog(1, skip=DESIGN.early_lookahead)
        self._final = FrameLog(len(SOUNDS) + 2, skip=DESIGN.lookahead)

    @staticmethod
    def push_together(detectors: Sequence["SingingDetector | None"], features: Sequence[Table]) -> None:
        """Give each its own frames."""
        pieces = {
            detector: piece
            for detector, frames in zip(detectors, features, strict=True)
            if detector and (piece := detector._steps.push(frames, STEP)) is not None
        }
        if not pieces:
            return
        batch = Batch([detector._memory for detector in pieces], [len(piece) // STEP for piece in pieces.values()])
        early, final = run_network(DESIGN, batch, np.concatenate(list(pieces.values())).reshape(-1, STEP * WIDTH))
        early = softmax(early[:, : len(SOUNDS)])[:, :1]
        final = np.column_stack([softmax(final[:, : len(SOUNDS)]), sigmoid(final[:, len(SOUNDS) :])])
        for detector, its_early, its_final in zip(pieces, batch.split(early), batch.split(final), strict=True):
            detector._early.extend(its_early)
            detector._final.extend(its_final)

    def close(self) -> None:
        """Answer for the last steps too."""
        self.push_together([self], [np.zeros((CLOSING_FRAMES, WIDTH), np.float32)])

    def early_chance(self, onset: float, offset: float) -> float | None:
        """The chance of singing as it seems when a note ends, or None if more must be heard first."""
        steps = _steps(onset, offset)
        return float(self._early.rows[steps][-_LAST_STEPS:].mean()) if steps.stop <= len(self._early.rows) else None

    def chances(self, onset: float, offset: float) -> Floats | None:
        """The chance of each of `SOUNDS` for a whole note, or None until the 1.7 s that follow it have been heard."""
        steps = _steps(onset, offset)
        if steps.stop > len(self._final.rows):
            return None
        return np.asarray(self._final.rows[steps, : len(SOUNDS)].mean(axis=0))

    def seems_sung(self, onset: float, offset: float) -> bool | None:
        """A first impression of a note that may still be sounding, or None if it is too young for one."""
        early = self._early.rows[_steps(onset, offset)][-_LAST_STEPS:]
        return bool(early.mean() >= SINGING_FROM) if len(early) else None

    def second_voice(self, onset: float, offset: float) -> float:
        """After `close`, the mean chance that another voice is about during a note."""
        return float(self._final.rows[_steps(onset, offset), len(SOUNDS)].mean())

    def drowned(self, onset: float, offset: float) -> Floats:
        """After `close`, each step's chance that other music or voices have drawn the tracker from any singer."""
        return self._final.rows[_steps(onset, offset), len(SOUNDS) + 1]


def _steps(onset: float, offset: float) -> slice:
    first = int(onset / FRAME_SECONDS / STEP + 0.5)
    return slice(first, max(int(offset / FRAME_SECONDS / STEP), first + 1))
