"""What the networks for notes and for singing are given. None of it depends on the take's loudness, or looks ahead.

Each value is scaled to lie within about ±2. The scales are our own choices, and the weights depend on them.
"""

import numpy as np

from realtime.hearing.batch import Batch
from realtime.hearing.candidates import near_mains
from realtime.hearing.frames import Table
from realtime.hearing.pitch import Pitches
from realtime.hearing.spectra import BANDS, BIN_CENTRES, Spectra, mel_triangles
from scoring.notes import midi_to_hz

_CLARITY_BANDS = 10
SHAPE = slice(0, BANDS)
"""Each band's share of the frame's power."""
CHANGE = slice(BANDS, 2 * BANDS)
"""Each band's rise or fall since two frames before."""
CLARITY = slice(2 * BANDS, 2 * BANDS + _CLARITY_BANDS)
"""How deep the valleys between the harmonics are. Noise, a room or a second voice fills them."""
_HARMONIC_BANDS = 8
HARMONICS = slice(CLARITY.stop, CLARITY.stop + 2 * _HARMONIC_BANDS + 2)
"""The power at the harmonics of the tracked pitch, which is the singer's whatever else sounds."""
AUDIO_WIDTH = HARMONICS.stop + 9
WIDTH = AUDIO_WIDTH + 13
VOICED = 0.5
"""A frame is voiced if the tracker's confidence is at least this."""

_PITCH_LAGS = (1, 2, 4, 8, 16)  # frames
_USUAL_STEPS = np.array([0.7, 1.2, 2, 2, 3])  # semitones, over each of those lags
_NOVELTY_LAGS = (2, 4)
_NOVELTY_BINS = slice(4, 192)  # 60 Hz to 3 kHz
_BAND_FLOOR = 1e-6  # 60 dB under the recent peak
_TO_CLARITY = mel_triangles(_CLARITY_BANDS, 40, 4900, BIN_CENTRES)
_TO_CLARITY /= _TO_CLARITY.sum(axis=0)
_TO_HARMONIC_BANDS = mel_triangles(_HARMONIC_BANDS, 0, 4000, BIN_CENTRES)
_RADIANS_AT_1_HZ = (2 * np.pi * BIN_CENTRES).astype(np.float32)


def contour_features(batch: Batch, pitch: Table, confidence: Table) -> Table:
    """The inputs that a bare pitch track can give. The others stay zero."""
    voiced = confidence >= VOICED
    held = batch.running("held pitch", np.where(voiced, pitch, np.nan), _held, np.nan)
    steps = (held - np.array(batch.earlier("held pitches", held, _PITCH_LAGS, np.nan))).T
    steps[np.isnan(steps)] = 0
    within_octave = (steps + 6) % 12 - 6
    octaves = np.minimum(np.abs(steps - within_octave), 12) / 6

    features = np.zeros((len(pitch), WIDTH), np.float32)
    own = features[:, AUDIO_WIDTH:]
    own[:, :5] = 2 * np.tanh(within_octave / _USUAL_STEPS)
    own[:, 5] = np.tanh(np.abs(within_octave[:, 0]) / 0.15)
    own[:, 6] = within_octave[:, 0] / 2
    own[:, 7:10] = octaves[:, ::2]  # a slip is over by a longer lag, and a leap is not
    own[:, 10] = 2 * confidence - 1
    own[:, 11] = voiced
    own[:, 12] = voiced * (pitch - 60) / 24
    return features


def _held(pitch: Table, previous: float) -> Table:
    """Holding the pitch through a consonant, where it is NaN, lets the network compare the notes on either side."""
    latest_voiced = np.maximum.accumulate(np.arange(1, len(pitch) + 1) * ~np.isnan(pitch))
    return np.asarray(np.concatenate([[previous], pitch], dtype=np.float32)[latest_voiced])


def audio_features(batch: Batch, spectra: Spectra, pitches: Pitches) -> Table:
    """All the inputs, shaped (frames, WIDTH): those of the audio, and then those of its pitch."""
    features = contour_features(batch, pitches.pitch, pitches.confidence)

    bands = spectra.bands + _BAND_FLOOR
    bands_db, level_db = 10 * np.log10(bands), 10 * np.log10(bands.sum(axis=1))
    [bands_before_db] = batch.earlier("bands", bands_db, [2], 10 * np.log10(_BAND_FLOOR))
    [level_before_db] = batch.earlier("level", level_db, [1], 10 * np.log10(BANDS * _BAND_FLOOR))
    features[:, SHAPE] = (bands_db - level_db[:, None]) / 25 + 1
    features[:, CHANGE] = np.tanh((bands_db - bands_before_db) / 12)

    roots = spectra.partials + 1e-4
    typical, loudest = np.log(roots) @ _TO_CLARITY, np.log(np.square(np.square(roots)) @ _TO_CLARITY) / 4
    features[:, CLARITY] = 3 * (loudest - typical) - 1

    features[:, HARMONICS] = _at_harmonics(batch, spectra, pitches.pitch)

    partials = spectra.partials[:, _NOVELTY_BINS]
    [pitch_before] = batch.earlier("pitch", pitches.pitch, [1])
    rest = features[:, HARMONICS.stop : AUDIO_WIDTH]
    rest[:, 0] = 1  # there is audio
    rest[:, 1] = level_db / 12 + 1
    rest[:, 2] = 2 * np.tanh((level_db - level_before_db) / 5)
    rest[:, 3] = np.tanh(spectra.rise_db / 6)
    for column, partials_before in enumerate(batch.earlier("partials", partials, _NOVELTY_LAGS), 4):
        gained = np.maximum(partials - partials_before, 0)
        rest[:, column] = 5 * np.sqrt(np.vecdot(gained, gained)) - 1
    rest[:, 6] = np.log10(1.01 - pitches.periodicity) + 1
    rest[:, 7] = near_mains(pitches.pitch)
    rest[:, 8] = np.log10(np.minimum(np.abs(pitches.pitch - pitch_before), 1) + 0.003) + 1  # strings barely waver
    return features


def _at_harmonics(batch: Batch, spectra: Spectra, pitch: Table) -> Table:
    """By band, their rise since two frames before and their lead over what lies between; then level and rise."""
    power = spectra.power * 10 ** (spectra.level_db[:, None] / 10)
    [power_before] = batch.earlier("power", power, [2])
    comb = np.cos(_RADIANS_AT_1_HZ / midi_to_hz(pitch[:, None]).astype(np.float32))
    on = np.maximum(comb, 0)
    parts = power * on, power_before * on, power * (on - comb)
    bands = np.array([part @ _TO_HARMONIC_BANDS for part in parts]) + _BAND_FLOOR
    now_db, before_db, between_db = 10 * np.log10(bands)
    level_db, level_before_db = 10 * np.log10(bands[:2].sum(axis=2))
    rises = np.tanh((now_db - before_db) / 12), 2 * np.tanh((level_db - level_before_db) / 8)
    return np.column_stack([rises[0], (now_db - between_db) / 12 - 1, level_db / 12 + 1.5, rises[1]])
