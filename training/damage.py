"""What rooms, microphones and codecs do to a 16 kHz recording."""

import io

import av
import numpy as np
import soxr
from scipy import fft, signal

from realtime.hearing.frames import RATE
from realtime.sound import Samples


def _rms(audio: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(audio, dtype=float)))) + 1e-9


def mix(audio: Samples, other: Samples, snr_db: float) -> Samples:
    return (audio + other * (_rms(audio) / _rms(other) * 10 ** (-snr_db / 20))).astype(np.float32)


def _equalise(audio: Samples, hz: list[float], db: list[float]) -> Samples:
    size = fft.next_fast_len(len(audio), real=True)
    gain = 10 ** (np.interp(np.fft.rfftfreq(size, 1 / RATE), hz, db) / 20)
    return np.asarray(fft.irfft(fft.rfft(audio, size) * gain.astype(np.float32), size)[: len(audio)])


def add_noise(audio: Samples, snr_db: float, slope_db: float, rng: np.random.Generator) -> Samples:
    """Noise that changes by `slope_db` an octave: 0 is white and -3 pink."""
    noise = rng.standard_normal(len(audio), dtype=np.float32)
    return mix(audio, _equalise(noise, [60.0 * 2**n for n in range(8)], [slope_db * n for n in range(8)]), snr_db)


def add_room(audio: Samples, rt60: float, direct_db: float, rng: np.random.Generator) -> Samples:
    """A diffuse tail whose energy lies `direct_db` under the direct sound's."""
    time = np.arange(int(rt60 * RATE)) / RATE
    tail = rng.standard_normal(len(time)) * 10 ** (-3 * time / rt60) * (time > rng.uniform(0.002, 0.015))
    tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(signal.oaconvolve(audio, tail.astype(np.float32))[: len(audio)])


def add_any_room(audio: Samples, rng: np.random.Generator) -> Samples:
    """From a bedroom to a hall: some early reflections, and a tail whose treble dies sooner and that may linger."""
    rt60 = rng.uniform(0.15, 1.0) if rng.random() < 0.75 else rng.uniform(1.0, 2.2)
    time = np.arange(int(RATE * np.clip(rt60, 0.5, 1.4))) / RATE
    noise = rng.standard_normal(len(time))
    bass = signal.lfilter([0.3], [1, -0.7], noise)
    tail = bass * 10 ** (-3 * time / rt60) + (noise - bass) * 10 ** (-3 * time / (rt60 * rng.uniform(0.4, 1)))
    if rng.random() < 0.25:
        tail += noise * 10 ** (rng.uniform(-2, -0.9) - time * rng.uniform(0, 1.5))
    tail /= np.linalg.norm(tail)
    tail[rng.integers(40, RATE // 15, 6)] += rng.normal(0, rng.choice([0, 0.2, 0.5]), 6)
    tail *= time > rng.uniform(0.002, 0.015)
    tail *= 10 ** (-rng.uniform(-6, 11) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(signal.oaconvolve(audio, tail.astype(np.float32))[: len(audio)])


def add_hum(audio: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    phase = 2 * np.pi * rng.choice([50, 60]) * rng.uniform(0.998, 1.002) * np.arange(len(audio)) / RATE
    harmonics = np.arange(1, 10)
    gains = rng.lognormal(0, 0.8, 9) / harmonics ** rng.uniform(0.5, 2)
    gains[::2] *= rng.choice([1, 1, 0])  # rectifiers buzz at twice the mains frequency
    cycle = np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    wave = gains @ np.sin(harmonics[:, None] * cycle + rng.uniform(0, 6, (9, 1)))
    return mix(audio, np.interp(phase, cycle, wave, period=2 * np.pi).astype(np.float32), snr_db)


def add_knocks(audio: Samples, rng: np.random.Generator) -> Samples:
    """Clicks, bumps and rustles."""
    audio, level = audio.copy(), _rms(audio)
    for start in rng.integers(0, len(audio), 1 + len(audio) // (3 * RATE)):
        length = min(int(RATE * 10 ** rng.uniform(-3.3, -0.4)), len(audio) - start)
        burst = rng.standard_normal(length) * np.exp(-np.linspace(0, rng.uniform(1, 6), length))
        burst = signal.lfilter([1], [1, -rng.uniform(0, 0.99)], burst)
        audio[start : start + length] += burst / _rms(burst) * level * 10 ** rng.uniform(-1.3, 0.4)
    return audio


def narrow(audio: Samples) -> Samples:
    """As recorded at 8 kHz."""
    return np.asarray(soxr.resample(soxr.resample(audio, RATE, 8000), 8000, RATE, "LQ"))


def through_opus(audio: Samples, bit_rate: int) -> Samples:
    stored = io.BytesIO()
    with av.open(stored, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono", options={"compression_level": "1"})
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(audio[None] * (0.7 / np.abs(audio).max()), format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    with av.open(io.BytesIO(stored.getvalue()), "r") as container:
        decoded = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return np.asarray(soxr.resample(decoded, 48000, RATE), dtype=np.float32)


def damage(audio: Samples, rng: np.random.Generator) -> Samples:
    """A random mixture of all of the above, which is sometimes none of them."""
    if rng.random() < 0.3:
        swell = rng.normal(0, rng.uniform(3, 6), 2 + len(audio) // RATE)
        gain = 10 ** (np.interp(np.arange(len(audio)) / RATE, np.arange(len(swell)), swell) / 20)
        audio = (audio * gain).astype(np.float32)
    if rng.random() < 0.15:
        audio = add_knocks(audio, rng)
    if rng.random() < 0.48:
        audio = add_any_room(audio, rng)
    if rng.random() < 0.7:
        hz = [0.0, 100, 200, 400, 800, 1600, 3200, 8000]
        db = rng.normal(0, 4, 8) + rng.normal(0, 1.5) * np.arange(8)
        db[:3] -= rng.choice([0, 0, 1]) * np.array([35, 22, 8])  # small microphones have no bass
        audio = _equalise(audio, hz, list(db))
    if rng.random() < 0.12:
        audio = add_hum(audio, rng.uniform(12, 40), rng)
    if rng.random() < 0.8:
        audio = add_noise(
            audio, rng.uniform(8, 25) if rng.random() < 0.45 else rng.uniform(25, 60), rng.uniform(-6, 1), rng
        )
    audio = audio / np.abs(audio).max()
    if rng.random() < 0.08:
        audio = np.clip(audio * rng.uniform(1.5, 5), -1, 1)
    if rng.random() < 0.06:
        audio = np.round(audio * (steps := rng.uniform(25, 127))) / steps
    if rng.random() < 0.2:
        audio = narrow(audio)
    if rng.random() < 0.06:
        audio = through_opus(audio, int(rng.uniform(8000, 24000)))
    return (audio * 10 ** rng.uniform(-2, 0)).astype(np.float32)
