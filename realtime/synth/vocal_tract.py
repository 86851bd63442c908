"""A source-filter voice: glottal pulses and breath noise through moving formants."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from realtime.sound import Samples
from scoring.notes import Floats, midi_to_hz

RATE = 16000
CONTROL_HOP = 64
_WINDOW = np.hanning(513)[:-1].astype(np.float32)
_FILTER_HOP = 2 * CONTROL_HOP
_HZ = np.fft.rfftfreq(len(_WINDOW), 1 / RATE).astype(np.float32)


@dataclass(frozen=True)
class Gestures:
    """The voice's controls, one value every `CONTROL_HOP` samples."""

    pitch: Floats
    formants: Floats
    voice_db: Floats
    muffle: Floats
    noise_db: Floats
    noise_hz: Floats


def voice_gestures(gestures: Gestures, tilt_db: float, breathiness_db: float, rng: np.random.Generator) -> Samples:
    """Audio at `RATE`, in which a full vowel has an RMS of 1. `tilt_db` is the source's slope per octave."""
    controls = np.arange(len(gestures.pitch))
    clock = np.arange(len(controls) * CONTROL_HOP) / CONTROL_HOP

    def gain(db: Floats) -> Floats:
        return np.asarray(np.interp(clock, controls, 10 ** (db / 20)))

    hz = midi_to_hz(gestures.pitch)
    noise = rng.standard_normal(len(clock), dtype=np.float32)
    pulses = _pulses(np.interp(clock, controls, hz))
    voiced = _filter(pulses + noise * 10 ** (breathiness_db / 20), _tract(gestures, tilt_db))
    centre = gestures.noise_hz[::2, None].astype(np.float32)
    hiss = _filter(noise, 1 / (1 + 6 * np.log2((_HZ + 50) / centre) ** 2))
    return (voiced * gain(gestures.voice_db) + hiss * gain(gestures.noise_db)).astype(np.float32)


def _pulses(hz: Floats) -> Samples:
    """Equal harmonics up to just under Nyquist, in closed form, with unit power."""
    half_phase = np.pi * ((np.cumsum(hz) / RATE + 0.5) % 1 - 0.5) + 1e-9
    count, part = np.divmod(0.47 * RATE / hz, 1)
    summed = np.sin((2 * count + 1) * half_phase) / (2 * np.sin(half_phase)) - 0.5
    summed += part * np.cos(2 * (count + 1) * half_phase)  # fades the top harmonic in, so glides don't click
    return np.asarray(summed * np.sqrt(2 / count), dtype=np.float32)


def _tract(gestures: Gestures, tilt_db: float) -> Samples:
    formants = gestures.formants[::2].astype(np.float32)
    hz = midi_to_hz(gestures.pitch[::2, None]).astype(np.float32)
    formants[:, :1] = np.maximum(formants[:, :1], 1.05 * hz)  # singers open the jaw on high notes
    formants[:, 1:2] = np.maximum(formants[:, 1:2], 1.3 * formants[:, :1])
    top = float(formants[:, 2].mean())
    power = np.ones((len(formants), len(_HZ)), dtype=np.float32)
    for centre in [*formants.T[:, :, None], 1.4 * top, 1.8 * top]:
        ratio = (_HZ / centre) ** 2
        power /= (1 - ratio) ** 2 + ratio * ((70 + 0.25 * hz) / centre + 0.04) ** 2
    power *= 1 + (_HZ / (0.9 * top)) ** 10  # stands in for the formants above the fifth
    power *= (1 + (_HZ / 200) ** 2) ** (tilt_db / 6) * (_HZ / hz) ** 4 / (0.1 + (_HZ / hz) ** 4)
    power *= (1 + (_HZ / 450) ** 2) ** (-1.1 * gestures.muffle[::2, None].astype(np.float32))
    return np.asarray(np.sqrt(power))


def _filter(source: Samples, response: Samples) -> Samples:
    """Overlap-add with one magnitude response a frame. Each frame leaves with unit power."""
    size = len(_WINDOW)
    frames = sliding_window_view(np.pad(source, (size // 2, size)), size)[::_FILTER_HOP][: len(response)]
    shaped = np.fft.irfft(np.fft.rfft(frames * _WINDOW) * response)
    shaped *= _WINDOW / np.sqrt(6 * np.mean(shaped**2, axis=1, keepdims=True) + 1e-20)
    out = np.zeros((len(frames) + 3, _FILTER_HOP), dtype=np.float32)
    for index, quarter in enumerate(np.split(shaped, 4, axis=1)):
        out[index : index + len(frames)] += quarter
    return out.ravel()[size // 2 : size // 2 + len(source)]
