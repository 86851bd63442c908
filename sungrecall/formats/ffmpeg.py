"""Compressed audio and unfinished WAV files, through PyAV."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

from realtime.transcription import Samples
from scoring.errors import InputError
from sungrecall.formats.containers import Container

# No playlists: they would have FFmpeg open other files and addresses.
DEMUXERS = "wav,w64,aiff,au,caf,flac,mp3,ogg,mov,aac,amr,matroska,asf"
BLOCK_FRAMES = 1 << 15
RUN_UP = 1.0
"""Seconds decoded ahead of a seek, for the codec to settle."""
NEAR = 30.0
"""Seconds up to which decoding from the top is quick enough. It is exact, where a seek is good to a millisecond."""


class FfmpegDecoder:
    def __init__(self, path: Path, container: Container) -> None:
        self._path = path
        self._unfinished = container is Container.UNFINISHED_WAV
        options = {"format_whitelist": DEMUXERS} | ({"ignore_length": "1"} if self._unfinished else {})
        try:
            self._file = av.open(f"file:{path}", container_options=options, metadata_errors="ignore")
        except av.FFmpegError:
            raise InputError(f"{path} is not audio in a known format, or it is truncated or damaged.") from None
        try:
            self._stream = self._file.streams.audio[0]
            self._frames = self._decode()
            self._first = next(self._frames)
        except (IndexError, StopIteration, av.FFmpegError):
            self._file.close()
            raise InputError(
                f"{path} has no audio that can be decoded: it is truncated or damaged, or has no sound track."
            ) from None
        self.rate: int = self._first.sample_rate
        self.channels: int = self._first.layout.nb_channels
        self.frames = None if self._unfinished or container is Container.UNMEASURED else self._declared_frames()
        self.slack = self.rate // 4  # codecs count their padding in

    def _declared_frames(self) -> int | None:
        stream = self._stream
        if stream.duration and stream.time_base:
            return round(stream.duration * stream.time_base * self.rate)
        if self._file.duration and len(self._file.streams) == 1:
            return round((self._file.duration / av.time_base - (self._first.time or 0)) * self.rate)
        return None

    def _decode(self) -> Iterator[av.AudioFrame]:
        for packet in self._file.demux(self._stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                # A killed recorder may stop in the middle of a sample, and a tag may follow the last frame.
                if any(later.size for later in self._file.demux(self._stream)):
                    raise
                return

    def read_from(self, frame: int) -> Iterator[tuple[int, Samples]]:
        position = 0
        try:
            first = self._first
            if frame > NEAR * self.rate and first.time is not None and self._stream.time_base:
                origin = first.time
                self._file.seek(
                    int((origin + frame / self.rate - RUN_UP) / self._stream.time_base), stream=self._stream
                )
                self._frames = self._decode()
                after_seek = next(self._frames, None)
                if after_seek is None or after_seek.time is None:
                    return
                first, position = after_seek, round((after_seek.time - origin) * self.rate)
            converter = av.AudioResampler(format="flt", frame_size=BLOCK_FRAMES)
            for decoded in chain([first], self._frames, [None]):
                for converted in converter.resample(decoded):
                    block = np.asarray(converted.to_ndarray(), dtype=np.float32).reshape(-1, self.channels)
                    yield position, block
                    position += len(block)
        except (av.FFmpegError, ValueError):
            raise InputError(f"{self._path} is truncated or damaged after {position / self.rate:.2f} s.") from None

    def close(self) -> None:
        self._file.close()
