"""SwiftF0 (Nieradzik, 2025), from the `swift-f0` package."""

from swift_f0 import SwiftF0

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Floats


class Swift:
    past, future = 11, 10  # LEFT_FRAMES and LOOKAHEAD_FRAMES in swift_f0
    # Each run repeats 21 frames of context, so live runs are as long as a note's 400 ms deadline allows.
    live_step, file_step = 12, 384

    def __init__(self) -> None:
        self._model = SwiftF0(threads=1, spin=False)

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        result = self._model.detect(audio, RATE)
        return result.pitch_hz[self.past : -self.future], result.confidence[self.past : -self.future]
