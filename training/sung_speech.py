"""Turns a spoken sentence into a song, by pitch-synchronous overlap-add (Moulines and Charpentier, 1990).

It gives singing in real children's voices, with real consonants. Without it, every child in training would be talking.
"""

import numpy as np
from scipy import ndimage, signal

from realtime.hearing.features import VOICED
from realtime.hearing.frames import HOP, RATE
from realtime.hearing.pitch import track_pitch
from realtime.hearing.spectra import WINDOW, analyse_whole
from realtime.sound import Samples
from realtime.synth.singer import intonation
from scoring.notes import Floats, midi_to_hz
from training.clips import Clip, log_uniform
from training.singers import random_melody, random_voice

_CONTROL = 64  # samples between the values of a control: 4 ms
_STEP = _CONTROL / RATE
_VOWEL_BAND = signal.butter(2, (450, 3200), "bandpass", fs=RATE, output="sos")
_PULSE_BAND = signal.butter(2, (60, 900), "bandpass", fs=RATE, output="sos")
_LEAST_DIP_DB = 3  # between two syllables
_FAINTEST_DB = 22  # a syllable may be this much weaker than the loudest
_VOWEL_STARTS_DB, _VOWEL_ENDS_DB = 7, 15  # under the syllable's peak
_UNVOICED_PERIOD = 80  # samples
_MOST_STRETCH = 9


def set_to_music(speech: Samples, rng: np.random.Generator) -> Clip:
    """Each syllable's vowel is drawn out, and given a note of a random melody."""
    pitches = track_pitch(*analyse_whole(np.pad(speech, WINDOW // 2)))
    frame = np.arange(len(speech) // _CONTROL) * _CONTROL / HOP
    sure = ndimage.median_filter(pitches.confidence, 3) >= VOICED
    if sure.sum() < 10:
        return Clip(speech, "speech")
    voiced = np.interp(frame, np.arange(len(sure)), sure) > 0.4
    spoken = np.interp(frame, np.flatnonzero(sure), ndimage.median_filter(pitches.pitch[sure], 5))
    vowels = _vowels(speech, voiced)
    if not len(vowels):
        return Clip(speech, "speech")

    # Consonants keep their length, and the middle of each vowel takes up the rest.
    beat, stretch = log_uniform(0.22, 0.55, rng), np.ones(len(frame))
    for start, peak, end in vowels:
        core = slice(first := max(min(start + 5, peak - 2), 0), max((peak + end) // 2, first + 4))
        lacking = beat * rng.choice([0.6, 1, 1, 1, 2]) / _STEP - (end - start)
        stretch[core] = np.clip(1 + lacking / (core.stop - core.start), 1, _MOST_STRETCH)
    sung_at = (np.cumsum(stretch) - stretch) * _STEP

    centre = float(np.median(spoken[voiced])) + rng.uniform(-1, 5)
    tune = random_melody(40, centre, rng)[:, 2]
    notes = np.column_stack([sung_at[vowels[:, ::2]], np.resize(centre + 0.7 * (tune - np.median(tune)), len(vowels))])
    notes[:, 2] = notes[:, 2].clip(centre - 6, centre + 7)
    time = np.arange(0, sung_at[-1], _STEP)
    pitch = intonation(notes, time, random_voice("lyrics", centre, rng), rng)
    source = np.interp(time, sung_at, np.arange(len(frame)))
    # Some of the speaker's own unsteadiness stays.
    pitch += np.interp(source, np.arange(len(frame)), 0.5 * (spoken - ndimage.uniform_filter1d(spoken, 25)).clip(-1, 1))
    return Clip(_overlap_add(speech, _pulses(speech, spoken, voiced), voiced, source, pitch), "singing", notes)


def _vowels(speech: Samples, voiced: np.ndarray) -> np.ndarray:
    """Where each syllable's vowel starts, peaks and ends, in steps of the controls."""
    power = np.square(signal.sosfiltfilt(_VOWEL_BAND, speech))[: len(voiced) * _CONTROL].reshape(-1, _CONTROL).mean(1)
    level = 10 * np.log10(ndimage.gaussian_filter1d(power, 2.5) * (voiced + 1e-3) + 1e-12)
    peaks, _ = signal.find_peaks(level, level.max() - _FAINTEST_DB, prominence=_LEAST_DIP_DB, distance=0.1 / _STEP)
    dips = [
        first + int(level[first:last].argmin()) for first, last in zip([0, *peaks], [*peaks, len(level)], strict=True)
    ]
    vowels = []
    for before, peak, after in zip(dips, peaks, dips[1:], strict=False):
        rising = level[before:peak] < level[peak] - min(_VOWEL_STARTS_DB, 0.6 * (level[peak] - level[before]))
        faded = np.append(level[peak:after] < level[peak] - _VOWEL_ENDS_DB, True)
        vowels.append([before + np.flatnonzero(rising)[-1], peak, peak + int(faded.argmax())])
    return np.array(vowels, dtype=int)


def _pulses(speech: Samples, spoken: Floats, voiced: np.ndarray) -> np.ndarray:
    """A sample in each period of the voice, at its strongest swing. Elsewhere, evenly spaced samples."""
    smooth, periods = signal.sosfiltfilt(_PULSE_BAND, speech), RATE / midi_to_hz(spoken)
    smooth *= np.sign(np.sum(smooth**3))
    marks = [0]
    while (step := marks[-1] // _CONTROL) < len(voiced) - 10:
        if voiced[step]:
            first, last = (marks[-1] + int(share * periods[step]) for share in (0.85, 1.15))
            marks.append(first + int(smooth[first : last + 1].argmax()))
        else:
            marks.append(marks[-1] + _UNVOICED_PERIOD)
    return np.array(marks)


def _overlap_add(speech: Samples, marks: np.ndarray, voiced: np.ndarray, source: Floats, pitch: Floats) -> Samples:
    """Lay the speech's periods down at `pitch`. `source` is the step of the speech to draw on, at each step."""
    periods, sung, at = RATE / midi_to_hz(pitch), np.zeros((len(source) + 20) * _CONTROL, np.float32), 0.0
    nearest = np.searchsorted(marks, source * _CONTROL).clip(1, len(marks) - 2)
    while (step := int(at) // _CONTROL) < len(source):
        before, mark, after = marks[nearest[step] - 1 : nearest[step] + 2]
        period = periods[step] if voiced[mark // _CONTROL] else after - mark
        reach = int(min(mark - before, after - mark, 1.5 * period))
        if at >= reach:
            window = np.cos((np.arange(-reach, reach + 1) - at % 1) * (np.pi / 2 / (reach + 1))) ** 2
            grain = speech[mark - reach : mark + reach + 2]
            sung[int(at) - reach : int(at) + reach + 1] += window * (grain[1:] * (1 - at % 1) + grain[:-1] * (at % 1))
        at += period
    return sung
