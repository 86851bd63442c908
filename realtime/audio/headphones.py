"""Finds whether what is played stays out of the microphone, as it does with headphones."""

import threading
from typing import Literal

import numpy as np

from realtime.audio.capture import Capture
from realtime.audio.leak import LeakWatch
from realtime.audio.sources import Source
from realtime.sound import Sound
from realtime.synth.stimuli import RATE, TICK, tick

TICKS = (0.3, 0.6, 0.9, 1.2, 1.5, 1.8)
LATEST_ECHO = 1.0
"""Seconds for which it listens on. Both are our own choices."""


def check_headphones(
    source: Source, stop: threading.Event
) -> Literal["unheard", "heard", "cannot_tell", "silent", "failed"]:
    """`cannot_tell` is for a source that processes its audio, and so may have taken the ticks out."""
    samples = np.zeros(round((TICKS[-1] + 2 * TICK) * RATE), np.float32)
    for seed, time in enumerate(TICKS):
        burst = tick(RATE, seed)
        samples[round(time * RATE) :][: len(burst)] = burst
    sound, any_signal = Sound(samples, RATE), False
    with source.open(sound, duplex=True) as stream:
        watch = LeakWatch(TICKS, stream.rate)
        with Capture(stream, limit=sound.duration + LATEST_ECHO, stop=stop).running() as blocks:
            for block in blocks:
                watch.push(block)
                any_signal |= bool(block.any())
    if stream.fault or stream.dropped:
        return "failed"
    if not any_signal:
        return "silent"
    watch.flush()
    return "heard" if watch.found else "cannot_tell" if "browser_processing" in stream.flags else "unheard"
