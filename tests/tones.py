"""A voice that shares no code with the synthetic singer, so the segmenter was never trained on it."""

import numpy as np
from scipy import signal

RATE = 16000
HARMONICS = {"vowel": (1, 0.7, 0.8, 0.4, 0.25, 0.1, 0.12, 0.05), "hum": (1, 0.25, 0.06, 0.02), "sine": (1,)}


def clock(seconds):
    return np.arange(int(seconds * RATE)) / RATE


def tone(pitch, gain_db=0.0, harmonics=HARMONICS["vowel"]):
    """Follows a MIDI pitch given for every sample."""
    hz = 440 * 2 ** ((pitch - 69) / 12)
    phase = 2 * np.pi * np.cumsum(hz) / RATE
    wave = sum(gain * np.sin(k * phase) * (k * hz < 7600) for k, gain in enumerate(harmonics, 1))
    return 0.3 / sum(harmonics) * wave * 10 ** (gain_db / 20) * signal.windows.tukey(len(hz), 0.04 * RATE / len(hz))


def held(pitch, seconds, **options):
    return tone(np.full(int(seconds * RATE), float(pitch)), **options)


def rest(seconds):
    return np.zeros(int(seconds * RATE))


def take(*parts, before=0.4, after=0.4):
    """The parts in a row, in a quiet room."""
    audio = np.concatenate([rest(before), *parts, rest(after)])
    return (audio + 1e-4 * np.random.default_rng(0).standard_normal(len(audio))).astype(np.float32)
