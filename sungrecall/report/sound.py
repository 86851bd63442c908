"""The recording, made small enough to live inside a page."""

import base64
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
import soxr

from sungrecall.formats.recordings.audio import open_audio

RATE = 22_050
MOST_GAIN = 100


def audio_address(path: Path, start: float | None, end: float | None) -> str:
    """A data: address of the loudest channel as MP3, which every browser plays, raised to a level that can be heard."""
    with open_audio(path, start=start, end=end) as audio:
        levels = np.array([[np.square(block).sum(axis=0), np.abs(block).max(axis=0)] for block in audio.blocks()])
    channel = levels[:, 0].sum(axis=0).argmax()
    gain = np.float32(0.8 / max(levels[:, 1, channel].max(), 0.8 / MOST_GAIN))

    encoded = BytesIO()
    with (
        open_audio(path, start=start, end=end) as audio,
        soundfile.SoundFile(
            encoded, "w", RATE, 1, format="MP3", bitrate_mode="CONSTANT", compression_level=0.75
        ) as mp3,
    ):
        resampler = soxr.ResampleStream(audio.rate, RATE, 1)
        for block in audio.blocks():
            mp3.write(resampler.resample_chunk(gain * block[:, channel]))
        mp3.write(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    return f"data:audio/mpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
