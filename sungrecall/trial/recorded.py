"""Recordings that are played: a sung model in the place of the synthesiser, a backing or a distractor."""

from pathlib import Path

import numpy as np

from realtime.sound import Sound
from realtime.synth.stimuli import match_loudness
from scoring.errors import InputError
from sungrecall.formats.recordings.audio import open_audio

LONGEST_STIMULUS = 1200
"""Seconds."""
FAINTEST_STIMULUS = 1e-5
"""In RMS: -100 dBFS, less than the dither of 16 bits."""
SLICE_SECONDS = 0.005
QUIET_DB = 35
"""The ends of a recording are silent where they are this far below its loudest slice. Both are our own choices."""


def read_sound(path: Path) -> Sound:
    """As loud as the built-in ones."""
    blocks, frames = [], 0
    with open_audio(path) as audio:
        for block in audio.blocks():
            blocks.append(block.mean(axis=1))
            frames += len(block)
            if frames > LONGEST_STIMULUS * audio.rate:
                raise InputError(f"{path} is too long to be played. The limit is {LONGEST_STIMULUS // 60} minutes.")
    samples = np.concatenate(blocks)
    if samples.std() < FAINTEST_STIMULUS:
        raise InputError(f"The recording {path} is silent.")
    return match_loudness(Sound(samples, audio.rate))


def trimmed(sound: Sound) -> Sound:
    """Without the silence at its ends, which would lengthen every gap and delay."""
    size = round(SLICE_SECONDS * sound.rate)
    power = np.pad(sound.samples, (0, -len(sound.samples) % size)).reshape(-1, size).var(axis=1)
    sounding = np.flatnonzero(power >= power.max() / 10 ** (QUIET_DB / 10))
    return Sound(sound.samples[sounding[0] * size : (sounding[-1] + 1) * size], sound.rate)
