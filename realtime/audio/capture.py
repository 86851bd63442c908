"""Reads a stream on a thread of its own, saving each block before queueing it, so a slow engine loses no audio."""

import wave
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

import numpy as np

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Stream
from realtime.disk import sync_file
from realtime.sound import Samples

SAMPLE_BYTES = 3
LARGEST_WAV = 2**32 - 2**24
"""The most bytes of audio that are saved. A WAV header counts bytes in 32 bits, and we keep 16 MiB clear of that."""


class WavWriter:
    """A WAV file that is complete after every block, so a crash leaves it playable."""

    def __init__(self, path: Path, rate: int, channels: int, sample_bytes: int = SAMPLE_BYTES) -> None:
        self._sample_bytes, self._full_scale = sample_bytes, 2 ** (8 * sample_bytes - 1)
        self._file = path.open("wb")
        self._wav = wave.open(self._file, "wb")  # noqa: SIM115
        self._wav.setparams((channels, sample_bytes, rate, 0, "NONE", ""))

    def write(self, block: Samples) -> Samples:
        """Append (frames, channels), and return the samples rounded exactly as they will be read back."""
        full_scale = self._full_scale
        whole = np.clip(np.rint(block * full_scale), -full_scale, full_scale - 1).astype("<i4", order="C")
        low_bytes = whole.view(np.uint8).reshape(-1, whole.itemsize)[:, : self._sample_bytes]
        self._wav.writeframes(low_bytes.tobytes())
        self._file.flush()
        return np.asarray(whole.astype(np.float32) / np.float32(full_scale))

    def close(self) -> None:
        with self._file:
            self._wav.close()
            sync_file(self._file.fileno())


class Capture:
    """Reads a stream until it ends, `end` or `stop` is set, or `limit` seconds have come.

    The audio goes through `clean` before it is saved, so a saved take needs nothing else to be heard again.
    """

    def __init__(
        self,
        stream: Stream,
        *,
        save: Path | None = None,
        limit: float,
        stop: Event | None = None,
        clean: Callable[[Iterator[Samples]], Iterator[Samples]] = iter,
    ) -> None:
        self._stream, self._clean = stream, clean
        self._save = save
        self._stop = stop or Event()
        most_frames = LARGEST_WAV // (SAMPLE_BYTES * stream.channels) if save else np.inf
        self._limit = min(limit * stream.rate, most_frames)
        self._frames = 0
        self.end = Event()
        """Set this when the take has come to its natural end. `stop` is for someone cutting it short."""
        self.stopped = False
        """Whether it was `stop` that ended it."""
        self.reached_limit = False
        self.save_error: OSError | None = None
        """Why writing stopped. Listening goes on."""

    @property
    def seconds(self) -> float:
        """The length of the audio captured so far, which may be ahead of what has been taken from `running`."""
        return self._frames / self._stream.rate

    @contextmanager
    def running(self) -> Iterator[Iterator[Samples]]:
        """Give every captured block in order, however slowly they are taken."""
        with closing(self._record()) as blocks:
            if self._stream.can_wait:
                yield blocks
                return
            queue: SimpleQueue[Samples | BaseException | None] = SimpleQueue()
            thread = Thread(target=_fill, args=(queue, blocks), name="capture", daemon=True)
            thread.start()
            try:
                yield _drain(queue)
            finally:
                self.end.set()
                thread.join()

    def _record(self) -> Generator[Samples, None, None]:
        stream = self._stream
        wav = self._save and WavWriter(self._save, stream.rate, stream.channels, stream.sample_bytes)
        try:
            for block in self._clean(stream.blocks(self._over)):
                block = block[: int(min(self._limit - self._frames, len(block)))]
                if not len(block):
                    continue
                if wav and not self.save_error:
                    with self._noting_failure():
                        block = wav.write(block)
                self._frames += len(block)
                if self._frames + 1 > self._limit and not self._over():
                    self.reached_limit = True
                    self.end.set()
                yield block
        finally:
            self.end.set()
            if wav:
                with self._noting_failure():
                    wav.close()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.save_error = self.save_error or error

    def _over(self) -> bool:
        if self._stop.is_set() and not self.end.is_set():
            self.stopped = True
            self.end.set()
        return self.end.is_set()


def _fill(queue: SimpleQueue[Samples | BaseException | None], blocks: Iterator[Samples]) -> None:
    """Queue every block, and then None for the end or the exception that cut the blocks short."""
    try:
        for block in blocks:
            queue.put(block)
        queue.put(None)
    except BaseException as error:
        queue.put(error)


def _drain(queue: SimpleQueue[Samples | BaseException | None]) -> Iterator[Samples]:
    """Yield what `_fill` queued, and raise its exception in the reader's thread."""
    while (item := queue.get()) is not None:
        if isinstance(item, BaseException):
            raise item
        yield item


def check_channel(stream: Stream, channel: int | None) -> None:
    """Counted from 1."""
    if channel and channel > stream.channels:
        raise DeviceError(f"There is no channel {channel}: the audio has {stream.channels}.")
