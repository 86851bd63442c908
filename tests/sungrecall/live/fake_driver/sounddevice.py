"""Stands in for sounddevice where the virtual microphone can't: fixed rates, status flags, several devices, crashes.

It does what the JSON in FAKE_DRIVER says, and delivers its audio `speed` times faster than a real device would.
"""

import json
import os
import threading
import time
from types import SimpleNamespace

import numpy as np

script = json.loads(os.environ["FAKE_DRIVER"])
if script.get("missing"):
    raise OSError("PortAudio library not found")

default = SimpleNamespace(device=(0, 0))
host_apis = script.get("host_apis", ["Fake"] * len(script["names"]))  # one for each name


class PortAudioError(Exception):
    pass


def query_hostapis(index):
    return {"name": host_apis[index]}


def query_devices():
    shared = {"max_input_channels": script["channels"], "max_output_channels": 2, "default_samplerate": 44100.0}
    return [shared | {"name": name, "hostapi": index} for index, name in enumerate(script["names"])]


class InputStream:
    latency = 0.01

    def __init__(self, *, samplerate, channels, callback, **_):
        if samplerate != script["rate"]:
            raise PortAudioError("Invalid sample rate")
        self.samplerate, self.channels, self.callback = samplerate, channels, callback

    def start(self):
        threading.Thread(target=self.run, daemon=True).start()

    def run(self):
        audio, size = np.load(script["audio"])[:, : self.channels], self.samplerate // 50
        for number in range(10**6):
            if number == script.get("crash_at"):
                os.abort()
            block = audio[number * size :][:size]
            status = SimpleNamespace(
                input_overflow=number == script.get("overflow_at"), input_underflow=False, output_underflow=False
            )
            self.callback(np.pad(block, ((0, size - len(block)), (0, 0))), size, None, status)
            time.sleep(0.02 / script["speed"])
