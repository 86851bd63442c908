"""Compressed audio, the sound of videos and unfinished WAV files, through PyAV.

Where a file states its encoder's delay, that is taken off. These don't state it, and are flagged
`encoder_delay_unknown`: MP3 without a LAME header, raw AAC, M4A without an edit list, WMA, and lossy sound in MPEG, AVI
or FLV.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from realtime.sound import Samples
from scoring.errors import InputError
from sungrecall.formats.recordings import ogg
from sungrecall.formats.recordings.containers import Container
from sungrecall.formats.recordings.gaps import SHORTEST_GAP, Gap, Piece, place

# No playlists: they would have FFmpeg open other files and addresses.
INDEXED_DEMUXERS = {
    *("wav", "w64", "aiff", "au", "caf", "flac", "mp3", "ogg", "mov", "aac", "amr", "matroska", "asf"),
    *("wv", "ape", "tta"),
}
STREAM_DEMUXERS = {"mpeg", "mpegts", "avi", "flv", "mxf", "ac3", "eac3", "loas", "nistsphere", "voc", "ircam"}
"""In these, FFmpeg may only estimate the length, and a seek may land inside a packet. They are read from the top."""
DELAYING_CODECS = {"mp1", "mp2", "mp3", "aac", "aac_latm", "ac3", "eac3"}
"""Their encoders put samples before the sound, and it is left to the container to say how many."""
LEAST_MP3_DELAY = 1000
"""Frames. The decoder delays by 529 and LAME by 576. A header that says less was written without knowing."""
VORBIS_SLACK = 2048
"""Frames. Vorbis packets overlap, and muxers disagree by up to this long block on where one begins."""
MATROSKA_FRAMING = 256
"""The most bytes that the headers of a cluster and a block put between two packets."""
BLOCK_FRAMES = 1 << 15
RUN_UP = 1.0
"""Seconds decoded ahead of a seek, for the codec to settle."""
NEAR = 30.0
"""Seconds up to which decoding from the top is quick enough. It is exact, where a seek is good to a millisecond."""
FIRST_PYAV_TO_READ_ANY_TAG = 19
"""Earlier ones fail on a tag that is not UTF-8 unless they are given an option, which this one removed."""


Decoded = tuple["av.Packet[Any]", av.AudioFrame]


def decodable_tracks(path: Path) -> list[int]:
    with _open_file(path, Container.OTHER) as file:
        return [number for number, stream in enumerate(file.streams.audio, 1) if stream.codec_context]


class FfmpegDecoder:
    def __init__(self, path: Path, container: Container, track: int) -> None:
        self._path, self._container, self._index = path, container, track - 1
        self._opened = ExitStack()
        file = self._file = self._open()
        if 0 < (count := len(file.streams.audio)) < track:
            self.close()
            raise InputError(f"There is no audio_track {track}: {path} has {count}.")
        try:
            self._stream = file.streams.audio[self._index]
            if not self._stream.codec_context:  # the codec is unknown, and some versions of PyAV would crash on it
                raise LookupError
            packets = file.demux(self._stream)
            first_packet = next(packets)
            decoded = _decode(chain([first_packet], packets))
            first = next(decoded)
            first_frame = first[1]
            self._demuxer = file.format.name.split(",")[0]
            self._codec = self._stream.codec_context.name.removesuffix("float")  # MP3's decoder is mp3float
            self._is_ogg_opus = (self._demuxer, self._codec) == ("ogg", "opus")
            self._origin, self._origin_in_doubt = first_frame.time or 0, False
            if self._is_ogg_opus:
                self._origin, self._origin_in_doubt = ogg.origin(self._origin, self._has_gaps)
        except (LookupError, StopIteration, av.FFmpegError):
            self.close()
            raise InputError(
                f"{path} has no audio that can be decoded: it is truncated or damaged, or has no sound track."
            ) from None
        self._from_the_top = chain([first], decoded)
        self._shows_damage = self._demuxer == "matroska" and len(file.streams) == 1
        self.rate: int = first_frame.sample_rate
        self.channels: int = first_frame.layout.nb_channels
        self.frames = self._declared_frames(file)
        self.slack = self.rate // 4  # codecs count their padding in
        self.gaps: list[Gap] = []
        self.delay_known = _delay_is_known(self._codec, first_packet, first_frame)

    def read_from(self, frame: int) -> Iterator[tuple[int, Samples]]:
        reached = 0
        try:
            position, pieces = self._seek(frame)
            slack = self._timestamp_slack()
            for start, block in _joined(place(pieces, self.rate, self.gaps, position=position, slack=slack)):
                yield start, block
                reached = start + len(block)
        except (av.FFmpegError, ValueError):
            raise InputError(f"{self._path} is truncated or damaged after {reached / self.rate:.2f} s.") from None

    def close(self) -> None:
        self._opened.close()

    def _open(self) -> InputContainer:
        """A reader of its own, at the top of the file. It stays open until `close`."""
        file = _open_file(self._path, self._container)
        self._opened.callback(file.close)
        return file

    def _has_gaps(self) -> bool:
        """Whether the timestamps of Opus in Ogg jump anywhere. Nothing is decoded."""
        packets = self._open().demux(audio=self._index)
        spans = ((packet.pts, packet.pts + (packet.duration or 0)) for packet in packets if packet.pts is not None)
        return any(start - end > SHORTEST_GAP * ogg.OPUS_RATE for (_, end), (start, _) in pairwise(spans))

    def _declared_frames(self, file: InputContainer) -> int | None:
        if self._container in (Container.UNFINISHED_WAV, Container.UNMEASURED) or self._demuxer in STREAM_DEMUXERS:
            return None
        stream = self._stream
        if stream.duration and stream.time_base:
            late_start = self._origin if self._is_ogg_opus else 0  # FFmpeg counts it in
            return round((float(stream.duration * stream.time_base) - late_start) * self.rate)
        if file.duration and len(file.streams) == 1:
            return round((file.duration / av.time_base - self._origin) * self.rate)
        return None

    def _timestamp_slack(self) -> float:
        if self._demuxer == "ogg" and not self._is_ogg_opus:
            return math.inf  # FFmpeg would misplace a gap, so the file is left to fall short of its length
        return VORBIS_SLACK if self._codec == "vorbis" else 0

    def _seek(self, frame: int) -> tuple[int, Iterator[Piece]]:
        """A position at or before `frame`, and the pieces from there on."""
        time_base = self._stream.time_base
        if frame <= NEAR * self.rate or not time_base or self._demuxer in STREAM_DEMUXERS:
            return 0, self._pieces(self._from_the_top)
        goal, run_up = self._origin + frame / self.rate, RUN_UP
        while goal - run_up > self._origin:
            self._file.seek(int((goal - run_up) / time_base), stream=self._stream)
            pieces = self._pieces(_decode(self._file.demux(self._stream)), after_seek=True)
            first = next(pieces, None)
            if first and first.stamp is not None and first.stamp <= frame:
                return first.stamp, chain([first], pieces)
            run_up *= 2  # the seek fell into a gap, and came out at its far end
        return 0, self._pieces(_decode(self._open().demux(audio=self._index)))

    def _pieces(self, decoded: Iterable[Decoded], *, after_seek: bool = False) -> Iterator[Piece]:
        located = self._converted(decoded)
        if not self._is_ogg_opus:
            return (piece for _, piece in located)
        origin = ogg.pre_skip(self._stream.codec_context.extradata or b"") + round(self._origin * ogg.OPUS_RATE)
        pages = ogg.read_pages(self._opened.enter_context(self._path.open("rb")), located)
        return ogg.stamp_pieces(pages, origin, origin_in_doubt=self._origin_in_doubt, after_seek=after_seek)

    def _converted(self, decoded: Iterable[Decoded]) -> Iterator[tuple[int, Piece]]:
        """Each frame as a piece, with the byte at which its packet lies."""
        converter = av.AudioResampler(format="flt")
        offset, bytes_read = 0, None
        for packet, frame in decoded:
            if (frame.sample_rate, frame.layout.nb_channels) != (self.rate, self.channels):
                raise ValueError("The rate or the channels change.")
            skipped = 0
            if packet.pos is not None and packet.pos != offset:
                skipped = 0 if bytes_read is None else packet.pos - bytes_read
                offset = bytes_read = packet.pos
            if bytes_read is not None:
                bytes_read += packet.size
            stamp = None if frame.time is None else round((frame.time - self._origin) * self.rate)
            for converted in converter.resample(frame):
                samples = np.asarray(converted.to_ndarray(), dtype=np.float32).reshape(-1, self.channels)
                yield offset, Piece(samples, stamp, self._shows_damage and skipped > MATROSKA_FRAMING)


def _open_file(path: Path, container: Container) -> InputContainer:
    options = {"format_whitelist": ",".join(INDEXED_DEMUXERS | STREAM_DEMUXERS)}
    if container is Container.UNFINISHED_WAV:
        options["ignore_length"] = "1"
    reads_any_tag = int(av.__version__.split(".")[0]) >= FIRST_PYAV_TO_READ_ANY_TAG
    for_tags: dict[str, Any] = {} if reads_any_tag else {"metadata_errors": "ignore"}
    try:
        file: InputContainer = av.open(f"file:{path}", "r", container_options=options, **for_tags)
    except av.FFmpegError:
        raise InputError(f"{path} is not audio in a known format, or it is truncated or damaged.") from None
    return file


def _delay_is_known(codec: str, first_packet: "av.Packet[Any]", first_frame: av.AudioFrame) -> bool:
    if codec in ("wmav1", "wmav2", "wmapro"):
        return False  # FFmpeg leaves out a fixed length, which is not every encoder's
    # Where a file states its delay, FFmpeg leaves that much out, so the sound begins after the first packet does.
    ticks = (first_frame.pts or 0) - (first_packet.pts or 0)
    left_out = ticks * float(first_packet.time_base or 0) * first_frame.sample_rate
    return codec not in DELAYING_CODECS or left_out > (LEAST_MP3_DELAY if codec == "mp3" else 0)


def _decode(packets: "Iterator[av.Packet[Any]]") -> Iterator[Decoded]:
    for packet in packets:
        try:
            for frame in _without_half_frame(packet).decode():
                yield packet, frame
        except av.InvalidDataError:
            # A killed recorder may stop in the middle of a packet, and a tag may follow the last frame.
            if any(later.size for later in packets):
                raise
            return


def _without_half_frame(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    """Before version 18, PyAV loses a whole packet of plain samples if the file ends in the middle of one."""
    codec = packet.stream.codec_context
    is_plain = codec.name.startswith(("pcm_s", "pcm_u", "pcm_f"))
    frame_bytes = (codec.bit_rate or 0) // (8 * codec.sample_rate) if is_plain and codec.sample_rate else 0
    if not 0 < frame_bytes < packet.size or packet.size % frame_bytes == 0:
        return packet
    whole: av.Packet[Any] = av.Packet(bytes(packet)[: -(packet.size % frame_bytes)])
    whole.stream = packet.stream
    return whole


def _joined(placed: Iterable[tuple[int, Samples]]) -> Iterator[tuple[int, Samples]]:
    """Adjoining pieces as blocks, which are quicker to work on."""
    parts: list[Samples] = []
    start = end = 0
    for position, samples in placed:
        if parts and (position != end or end - start >= BLOCK_FRAMES):
            yield start, np.concatenate(parts)
            parts = []
        if not parts:
            start = position
        parts.append(samples)
        end = position + len(samples)
    if parts:
        yield start, np.concatenate(parts)
