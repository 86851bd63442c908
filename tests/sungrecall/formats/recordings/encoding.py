"""Ways to make and read compressed recordings."""

from pathlib import Path

import av
import numpy as np

from sungrecall.formats.recordings.audio import open_audio

CASES = Path(__file__).with_name("cases")


def encode(path, samples, rate, container, codec, *, alter=list, tags=None, **options):
    """`alter` is given the list of packets, and returns those to be stored."""
    with av.open(path, "w", format=container, options=options) as file:
        file.metadata.update(tags or {})
        stream = file.add_stream(codec, rate, layout="mono")
        stream.codec_context.bit_rate = 64_000
        stream.metadata.update(tags or {})
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux(alter([*stream.encode(frame), *stream.encode(None)]))
    return path


def load(path, **span):
    with open_audio(path, **span) as audio:
        return np.concatenate(list(audio.blocks()))


def flags_of(path, **span):
    with open_audio(path, **span) as audio:
        for _ in audio.blocks():
            pass
        return audio.flags
