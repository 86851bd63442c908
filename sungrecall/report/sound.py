"""The recording, made small enough to live inside a page."""

import base64
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
import soxr

from sungrecall.formats.recordings.audio import open_audio
from sungrecall.trial.result import Result

RATE = 22_050
MOST_GAIN = 100


def audio_address(path: Path, result: Result) -> str:
    """A data: address of what was scored as MP3, which every browser plays, raised to a level that can be heard.

    It has the singer's channel if that is known, and otherwise the loudest.
    """
    trial, found = result.trial, result.heard.provenance
    track, singer = trial.audio_track or found.get("audio_track", 1), trial.channel or found.get("channel")
    reopen = partial(open_audio, path, start=trial.start, end=trial.end, track=track)
    with reopen() as audio:
        levels = np.array([[np.square(block).sum(axis=0), np.abs(block).max(axis=0)] for block in audio.blocks()])
    channel = singer - 1 if singer else levels[:, 0].sum(axis=0).argmax()
    gain = np.float32(0.8 / max(levels[:, 1, channel].max(), 0.8 / MOST_GAIN))

    encoded = BytesIO()
    with (
        reopen() as audio,
        soundfile.SoundFile(
            encoded, "w", RATE, 1, format="MP3", bitrate_mode="CONSTANT", compression_level=0.75
        ) as mp3,
    ):
        resampler = soxr.ResampleStream(audio.rate, RATE, 1)
        for block in audio.blocks():
            mp3.write(resampler.resample_chunk(gain * block[:, channel]))
        mp3.write(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    return f"data:audio/mpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
