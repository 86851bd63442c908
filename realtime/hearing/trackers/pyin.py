"""pYIN (Mauch and Dixon, 2014), as librosa has it. Its first run compiles for up to a minute."""

import librosa
import numpy as np

from realtime.hearing.frames import HOP, RATE
from realtime.sound import Samples
from scoring.notes import Floats

# These settings are our own choices.
_LOWEST_HZ, _HIGHEST_HZ = 60, 1500
_WINDOW = 1024  # samples: nearly four periods of the lowest pitch
_WARM_UP_FRAMES = 40
# pYIN decides for itself which frames are voiced. Their confidence is put above the 0.5 that means voiced to us.
_VOICED_CONFIDENCE, _CONFIDENCE_FROM_PROBABILITY = 0.6, 0.4


class Pyin:
    past, future = 16, 16  # a quarter of a second on each side, for its Viterbi path to settle
    live_step = file_step = 128  # its Viterbi path depends on the window

    def __init__(self) -> None:
        self.track(np.zeros(_WARM_UP_FRAMES * HOP, np.float32))  # compiles librosa's code before anyone sings

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        hz, voiced, probability = librosa.pyin(
            audio, fmin=_LOWEST_HZ, fmax=_HIGHEST_HZ, sr=RATE, frame_length=_WINDOW, hop_length=HOP, fill_na=None
        )
        wanted = slice(self.past, len(audio) // HOP - self.future)
        confidence = voiced * (_VOICED_CONFIDENCE + _CONFIDENCE_FROM_PROBABILITY * probability)
        return hz[wanted], confidence[wanted]
