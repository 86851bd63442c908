"""pYIN (Mauch and Dixon, 2014), as librosa has it."""

import librosa
import numpy as np

from realtime.hearing.frames import HOP, RATE
from realtime.sound import Samples
from scoring.notes import Floats


class Pyin:
    past, future = 16, 16
    live_step = file_step = 128  # its Viterbi path depends on the window

    def __init__(self) -> None:
        self.track(np.zeros(40 * HOP, np.float32))  # compiles librosa's code before anyone sings

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        hz, voiced, chance = librosa.pyin(
            audio, fmin=60, fmax=1500, sr=RATE, frame_length=1024, hop_length=HOP, fill_na=None
        )
        wanted = slice(self.past, len(audio) // HOP - self.future)
        return hz[wanted], (voiced * (0.6 + 0.4 * chance))[wanted]
