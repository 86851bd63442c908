"""Stands in for sounddevice, faster than real time: a quiet room, headphones, and a loudspeaker that is overheard."""

import threading
import time
from types import SimpleNamespace

import numpy as np

RATE, BLOCK = 16000, 320
ECHO_BLOCKS = 5  # 0.1 s
TIMES_FASTER = 20
DEVICES = [("Microphone", 1, 0), ("Headphones", 0, 1), ("Loudspeaker", 0, 1)]
MICROPHONE, HEADPHONES, LOUDSPEAKER = range(3)

default = SimpleNamespace(device=(MICROPHONE, HEADPHONES))


class PortAudioError(Exception):
    pass


class NoFaults:
    input_overflow = input_underflow = output_underflow = False

    def __bool__(self):
        return False


def query_hostapis(index):
    return {"name": "Fake"}


def query_devices():
    shared = {"hostapi": 0, "default_samplerate": RATE}
    return [shared | {"name": name, "max_input_channels": i, "max_output_channels": o} for name, i, o in DEVICES]


class Stream:
    samplerate, channels, latency = RATE, 1, 0.01

    def __init__(self, *, device, callback, **_):
        self.device, self.callback = device, callback

    def start(self):
        threading.Thread(target=self.run, daemon=True).start()

    def run(self):
        random = np.random.default_rng(0)
        in_the_air = [np.zeros((BLOCK, 1), np.float32)] * ECHO_BLOCKS
        times = SimpleNamespace(inputBufferAdcTime=0, outputBufferDacTime=0)
        while True:
            heard, played = random.normal(0, 1e-4, (BLOCK, 1)).astype(np.float32), np.zeros((BLOCK, 1), np.float32)
            echo = in_the_air.pop(0)
            if self.device == (MICROPHONE, LOUDSPEAKER):
                heard += echo
            self.callback(*self.buffers(heard, played), BLOCK, times, NoFaults())
            in_the_air.append(played)
            time.sleep(BLOCK / RATE / TIMES_FASTER)

    def buffers(self, heard, played):
        return heard, played


class InputStream(Stream):
    def buffers(self, heard, played):
        return (heard,)


class OutputStream(Stream):
    def buffers(self, heard, played):
        return (played,)
