"""A source-filter voice: glottal pulses and breath noise through moving formants.

The numbers are our own choices.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from realtime.sound import Samples
from scoring.notes import Floats, midi_to_hz

RATE = 16000
CONTROL_HOP = 64
"""Samples from one value of a control to the next: 4 ms."""

_CONTROLS_A_FRAME = 2  # the filter is worked out for every second value of the controls
_FILTER_HOP = _CONTROLS_A_FRAME * CONTROL_HOP
_OVERLAP = 4  # frames that cover each sample
_WINDOW = np.hanning(_OVERLAP * _FILTER_HOP + 1)[:-1].astype(np.float32)
_OVERLAP_POWER = 6  # a Hann window's mean square is 3/8, and four of its squares add up to 3/2: (3/2)² / (3/8)
_HZ = np.fft.rfftfreq(len(_WINDOW), 1 / RATE).astype(np.float32)

# The source.
_TOP_HARMONIC_HZ = 0.47 * RATE  # just under the Nyquist frequency
_TILT_FROM_HZ = 200
_DB_AN_OCTAVE = 6  # the slope of a power that goes as the square of frequency
_LOW_CUT = 0.1  # power halves where (frequency / pitch)⁴ is this, a little above half the fundamental
_HISS_NARROWNESS = 6  # an octave from its centre, a hiss's amplitude is 1 / (1 + this)
_HISS_OFFSET_HZ = 50  # keeps the logarithm finite at 0 Hz

# The filter.
_FIRST_FORMANT_OVER_PITCH = 1.05  # the least ratio, as singers open the jaw on high notes
_SECOND_FORMANT_OVER_FIRST = 1.3  # the least ratio
_UPPER_FORMANTS = (1.4, 1.8)  # the fourth and fifth, as multiples of the third's mean
_BANDWIDTH_HZ, _BANDWIDTH_PER_PITCH, _BANDWIDTH_PER_CENTRE = 70, 0.25, 0.04  # the three add up to a formant's width
_LIFT_FROM, _LIFT_POWER = 0.9, 10  # a rise from just under the third formant stands in for those above the fifth
_MUFFLE_FROM_HZ = 450
_MUFFLE_SLOPE = 1.1  # with the mouth shut, in units of 6 dB an octave


@dataclass(frozen=True)
class Gestures:
    """The voice's controls, one value every `CONTROL_HOP` samples."""

    pitch: Floats
    """In MIDI numbers. The other fields mean what they do in a `Phoneme`."""
    formants: Floats
    """Shaped (values, 3)."""
    voice_db: Floats
    muffle: Floats
    noise_db: Floats
    noise_hz: Floats


def voice_gestures(gestures: Gestures, tilt_db: float, breathiness_db: float, rng: np.random.Generator) -> Samples:
    """Turn the controls into mono audio at `RATE`, in which a full vowel has an RMS of 1.

    `tilt_db` is the source's slope for each octave, and `breathiness_db` the level of its noise relative to its pulses.
    """
    controls = np.arange(len(gestures.pitch))
    clock = np.arange(len(controls) * CONTROL_HOP) / CONTROL_HOP

    def gain(db: Floats) -> Floats:
        return np.asarray(np.interp(clock, controls, 10 ** (db / 20)))

    hz = midi_to_hz(gestures.pitch)
    noise = rng.standard_normal(len(clock), dtype=np.float32)
    pulses = _pulses(np.interp(clock, controls, hz))
    voiced = _filter(pulses + noise * 10 ** (breathiness_db / 20), _tract(gestures, tilt_db))
    centre = gestures.noise_hz[::_CONTROLS_A_FRAME, None].astype(np.float32)
    octaves_from_centre = np.log2((_HZ + _HISS_OFFSET_HZ) / centre)
    hiss = _filter(noise, 1 / (1 + _HISS_NARROWNESS * octaves_from_centre**2))
    return (voiced * gain(gestures.voice_db) + hiss * gain(gestures.noise_db)).astype(np.float32)


def _pulses(hz: Floats) -> Samples:
    """A pulse train of unit power, whose fundamental is `hz` at each sample.

    It is a sum of equally strong harmonics up to `_TOP_HARMONIC_HZ`, in the closed form of the Dirichlet kernel.
    """
    half_phase = np.pi * ((np.cumsum(hz) / RATE + 0.5) % 1 - 0.5) + 1e-9
    count, part = np.divmod(_TOP_HARMONIC_HZ / hz, 1)
    summed = np.sin((2 * count + 1) * half_phase) / (2 * np.sin(half_phase)) - 0.5
    summed += part * np.cos(2 * (count + 1) * half_phase)  # fades the top harmonic in, so glides don't click
    return np.asarray(summed * np.sqrt(2 / count), dtype=np.float32)


def _tract(gestures: Gestures, tilt_db: float) -> Samples:
    """The magnitude response of the tract, with the source's slope, shaped (frames, frequencies)."""
    formants = gestures.formants[::_CONTROLS_A_FRAME].astype(np.float32)
    hz = midi_to_hz(gestures.pitch[::_CONTROLS_A_FRAME, None]).astype(np.float32)
    muffle = gestures.muffle[::_CONTROLS_A_FRAME, None].astype(np.float32)
    formants[:, :1] = np.maximum(formants[:, :1], _FIRST_FORMANT_OVER_PITCH * hz)
    formants[:, 1:2] = np.maximum(formants[:, 1:2], _SECOND_FORMANT_OVER_FIRST * formants[:, :1])
    third = float(formants[:, 2].mean())

    power = np.ones((len(formants), len(_HZ)), dtype=np.float32)
    for centre in [*formants.T[:, :, None], *(multiple * third for multiple in _UPPER_FORMANTS)]:
        ratio = (_HZ / centre) ** 2
        relative_width = (_BANDWIDTH_HZ + _BANDWIDTH_PER_PITCH * hz) / centre + _BANDWIDTH_PER_CENTRE
        power /= (1 - ratio) ** 2 + ratio * relative_width**2  # a two-pole resonance
    power *= 1 + (_HZ / (_LIFT_FROM * third)) ** _LIFT_POWER
    tilt = (1 + (_HZ / _TILT_FROM_HZ) ** 2) ** (tilt_db / _DB_AN_OCTAVE)
    over_pitch = (_HZ / hz) ** 4
    power *= tilt * over_pitch / (_LOW_CUT + over_pitch)
    power *= (1 + (_HZ / _MUFFLE_FROM_HZ) ** 2) ** (-_MUFFLE_SLOPE * muffle)
    return np.asarray(np.sqrt(power))


def _filter(source: Samples, response: Samples) -> Samples:
    """Filter by overlap-add with a `response` shaped (frames, frequencies). The result has unit power throughout."""
    size = len(_WINDOW)
    frames = sliding_window_view(np.pad(source, (size // 2, size)), size)[::_FILTER_HOP][: len(response)]
    shaped = np.fft.irfft(np.fft.rfft(frames * _WINDOW) * response)
    shaped *= _WINDOW / np.sqrt(_OVERLAP_POWER * np.mean(shaped**2, axis=1, keepdims=True) + 1e-20)
    out = np.zeros((len(frames) + _OVERLAP - 1, _FILTER_HOP), dtype=np.float32)
    for index, quarter in enumerate(np.split(shaped, _OVERLAP, axis=1)):
        out[index : index + len(frames)] += quarter
    return out.ravel()[size // 2 : size // 2 + len(source)]
