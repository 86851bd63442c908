"""A session's sound, decoded once into a plain WAV file. That is then heard, searched, and played by the page."""

import wave
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from realtime.hearing.frames import RATE
from realtime.hearing.transcriber import Transcriber
from realtime.playback import finder
from realtime.playback.playings import find_playings
from realtime.sound import Samples, Sound
from sungrecall.batch.split.phrases import Phrase, gather
from sungrecall.formats.recordings.audio import open_audio
from sungrecall.messages import Progress

BLOCK_SECONDS, LEVELS_A_SECOND = 30, 20
HEADROOM = 0.7
"""Resampling may overshoot the loudest sample."""


class SessionSound:
    """All the channels are mixed, since the model and the singer may each have a microphone."""

    def __init__(self, recording: Path, track: int, wav: Path) -> None:
        self.wav, self._name = wav, recording.name
        with open_audio(recording, track=track) as audio, wave.open(str(wav), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            resampler = soxr.ResampleStream(audio.rate, RATE, 1, quality="LQ")
            for block in audio.blocks():
                file.writeframesraw(_in_16_bits(resampler.resample_chunk(block.mean(axis=1))))
            file.writeframesraw(_in_16_bits(resampler.resample_chunk(np.zeros(0, np.float32), last=True)))
            self.seconds = file.tell() / RATE

    def read(self, start: float, end: float) -> Samples:
        return np.asarray(
            soundfile.read(self.wav, start=round(start * RATE), stop=round(end * RATE), dtype="float32")[0]
        )

    def phrases(self, stimuli: Sequence[Sound], progress: Progress) -> list[Phrase]:
        transcriber = Transcriber(RATE)
        for done, block in enumerate(self._blocks()):
            progress(f"Hearing {self._name}", done * BLOCK_SECONDS, round(self.seconds))
            transcriber.push(block)
        transcriber.flush()
        return gather(*transcriber.pitched_sounds(), find_playings(stimuli, self._narrow()) if stimuli else ())

    def levels(self) -> Samples:
        """The peak in each short slice."""
        size = RATE // LEVELS_A_SECOND
        return np.concatenate(
            [np.maximum.reduceat(np.abs(each), np.arange(0, len(each), size)) for each in self._blocks()]
        )

    def _narrow(self) -> Samples:
        resampler, narrow = (
            soxr.ResampleStream(RATE, finder.RATE, 1),
            np.zeros(round(self.seconds * finder.RATE), np.float32),
        )
        filled = 0
        for piece in map(resampler.resample_chunk, self._blocks()):
            narrow[filled : filled + len(piece)] = piece
            filled += len(piece)
        return narrow

    def _blocks(self) -> Iterator[Samples]:
        yield from soundfile.blocks(self.wav, BLOCK_SECONDS * RATE, dtype="float32")


def _in_16_bits(samples: Samples) -> bytes:
    return bytes(((HEADROOM * samples).clip(-1, 1) * np.iinfo(np.int16).max).round().astype(np.int16).tobytes())
