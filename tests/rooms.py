"""What a room, a small speaker and a delay do to a sound."""

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt


def through_room(samples, rate, *, delay=0.0, reverberation=0.5, direct_db=0.0, peak=0.3):
    """`reverberation` is the time to fall 60 dB, and `direct_db` the direct sound's level over it."""
    time = np.arange(round(1.3 * reverberation * rate)) / rate
    response = np.random.default_rng(1).normal(size=len(time)) * 10 ** (-3 * time / reverberation) * (time > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    heard = sosfilt(butter(2, [200, 3500], "band", fs=rate, output="sos"), fftconvolve(samples, response))
    return np.pad(heard * peak / np.abs(heard).max(), (round(delay * rate), 0)).astype(np.float32)


def noise(seconds, rate, db, seed=0):
    return np.random.default_rng(seed).normal(0, 10 ** (db / 20), round(seconds * rate)).astype(np.float32)


def mixed(*tracks):
    length = max(map(len, tracks))
    return sum(np.pad(track, (0, length - len(track))) for track in tracks).astype(np.float32)
