"""The only code that touches PortAudio. It runs as a small process of its own, once for each take.

PortAudio hangs when the sound server freezes, can abort when a device is unplugged, and reads the device list only
once. A process can be killed and started again, and its callback never waits for the scorer's interpreter lock.

It reads one pickled request from standard input, and writes pickled `(kind, *details)` messages to standard output:

    devices  a dict for each device
    opened   rate, channels, the round trip that the driver claims
    audio    block, time of arrival, whether the driver says that samples were lost
    played   (the last sample of the sound has been handed to the driver)
    failed   reason
    missing  reason (PortAudio itself is not installed)
"""

import os
import pickle
import sys
import threading
import time
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

import numpy as np

# The numbers are our own choices.
RATES = (48000, 44100, 32000, 24000, 22050, 16000, 8000, 96000)
"""The sample rates to try, in order, if a device refuses its own default."""
# In seconds. Generous, so that a busy machine loses nothing. Blocks still arrive several times in each.
INPUT_BUFFER = 0.1
OUTPUT_BUFFER = 0.25
RUN_IN = 0.8
"""Seconds for which a duplex stream plays silence. The output's lead over the input is measured in the second half."""
LEAST_LEADS = 8
"""The run-in goes on until the lead has been measured this many times since the last glitch."""
DUPLEX_ATTEMPTS = 3
"""A stream whose first blocks are late can die at once, and is then opened again."""
STEREO = 2

inbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
outbox: SimpleQueue[tuple[Any, ...]] = SimpleQueue()


@dataclass
class Player:
    """Fills output buffers with a sound, and then with silence."""

    samples: Any = None
    position: int = 0

    def load(self, samples: Any, rate: int, device_rate: float) -> None:
        import soxr

        self.samples = soxr.resample(samples, rate, device_rate)

    def fill(self, output: Any, frames: int, *_: Any) -> None:
        """PortAudio's output callback: write the next `frames` samples to every channel of `output`."""
        piece = self.samples[self.position : self.position + frames]
        output[: len(piece)] = piece[:, None]
        output[len(piece) :] = 0
        if self.position <= len(self.samples) < self.position + frames:
            outbox.put(("played",))
        self.position += frames


def record(block: Any, _frames: int, _times: Any, status: Any) -> None:
    """PortAudio's input callback. It must not block, so it only queues a copy of the block."""
    lost = status.input_overflow or status.input_underflow or status.output_underflow
    outbox.put(("audio", block.copy(), time.perf_counter(), bool(lost)))


class Duplex:
    """Plays and records on one clock, once the stream has run in.

    How far the output runs ahead of the input is settled by a race as the stream starts, so on a busy computer it can
    differ by a block from one take to the next. ALSA's timestamps show it, and it is made up to one fixed length.
    """

    def __init__(self, player: Player, timestamped: bool) -> None:
        self.player, self.timestamped = player, timestamped
        self.rate = 0.0
        self.decided = threading.Event()
        self.running = False
        self._frames = self._skip = 0
        self._leads: list[float] = []

    def __call__(self, block: Any, output: Any, frames: int, times: Any, status: Any) -> None:
        if self.running:
            self.player.fill(output, frames)
            kept, self._skip = block[self._skip :], max(self._skip - frames, 0)
            if len(kept) or status:
                record(kept, frames, times, status)
            return
        output[:] = 0
        if status:
            self._leads.clear()
        self._frames += frames
        if self._frames > RUN_IN * self.rate / 2:
            self._leads.append(times.outputBufferDacTime - times.inputBufferAdcTime)
        if self._frames > RUN_IN * self.rate and len(self._leads) >= LEAST_LEADS:
            self._begin(block.shape[1])

    def _begin(self, channels: int) -> None:
        """End the run-in. The measured lead is skipped, and `OUTPUT_BUFFER` seconds of silence take its place."""
        outbox.put(("opened", round(self.rate), channels, OUTPUT_BUFFER))
        if self.timestamped:
            # The lower quartile, since the odd scraps between full blocks read too long.
            lead = sorted(self._leads)[len(self._leads) // 4]
            self._skip = max(round(lead * self.rate), 0)
            silence = np.zeros((round(OUTPUT_BUFFER * self.rate), channels), dtype=np.float32)
            outbox.put(("audio", silence, time.perf_counter(), False))
        self.running = True
        self.decided.set()

    def ended(self) -> None:
        if self.running:
            ended()
        self.decided.set()


def describe_devices(sd: Any) -> list[dict[str, Any]]:
    """The fields of a `devices.Device` for each device. `sd`, here and below, is the sounddevice module."""
    default_input, default_output = sd.default.device
    return [
        {
            "index": index,
            "name": device["name"],
            "host_api": sd.query_hostapis(device["hostapi"])["name"],
            "inputs": device["max_input_channels"],
            "outputs": device["max_output_channels"],
            "rate": round(device["default_samplerate"]),
            "default_input": index == default_input,
            "default_output": index == default_output,
        }
        for index, device in enumerate(sd.query_devices())
    ]


def open_stream(sd: Any, kind: Any, rate: int, channels: list[Any], **options: Any) -> Any:
    """Open a stream of class `kind` with the first channel count and rate that the device accepts.

    PortAudio converts neither. Each count is tried at the device's own `rate`, and then at the usual ones.
    """
    refusals = []
    for count in dict.fromkeys(channels):
        for candidate in dict.fromkeys((rate, *RATES)):
            try:
                return kind(samplerate=candidate, channels=count, dtype="float32", **options)
            except sd.PortAudioError as error:
                refusals.append(error)
    raise refusals[0]


def ended() -> None:
    outbox.put(("failed", "the sound system closed the stream"))


def start_duplex(sd: Any, request: dict[str, Any]) -> list[Any]:
    """Start one stream that both plays and records, and return it in a list once it has run in."""
    microphone, speaker = request["input"], request["output"]
    for _ in range(DUPLEX_ATTEMPTS):
        duplex = Duplex(Player(), timestamped=microphone["host_api"] == "ALSA")
        stream = open_stream(
            sd,
            sd.Stream,
            microphone["rate"],
            [(count, min(STEREO, speaker["outputs"])) for count in request["channels"]],
            device=(microphone["index"], speaker["index"]),
            latency=(INPUT_BUFFER, OUTPUT_BUFFER),
            callback=duplex,
            finished_callback=duplex.ended,
        )
        duplex.rate = stream.samplerate
        duplex.player.load(request["samples"], request["rate"], stream.samplerate)
        stream.start()
        duplex.decided.wait()
        if duplex.running:
            return [stream]
        stream.close()
    raise RuntimeError("the sound system closed the stream")


def start_apart(sd: Any, request: dict[str, Any]) -> list[Any]:
    """Start a stream to record and, if there is a sound, another to play. They need not share a rate or a host API."""
    microphone, speaker = request["input"], request["output"]
    options = {"device": microphone["index"], "latency": INPUT_BUFFER, "callback": record, "finished_callback": ended}
    streams = [open_stream(sd, sd.InputStream, microphone["rate"], request["channels"], **options)]
    if speaker:
        player = Player()
        options |= {"device": speaker["index"], "latency": OUTPUT_BUFFER, "callback": player.fill}
        streams.append(open_stream(sd, sd.OutputStream, speaker["rate"], [min(STEREO, speaker["outputs"])], **options))
        player.load(request["samples"], request["rate"], streams[1].samplerate)
    outbox.put(("opened", round(streams[0].samplerate), streams[0].channels, sum(each.latency for each in streams)))
    for stream in streams:
        stream.start()
    return streams


def serve() -> list[Any]:
    """Answer the request. The streams run for as long as the caller keeps them."""
    try:
        import sounddevice as sd
    except OSError as error:
        outbox.put(("missing", str(error)))
        return []
    outbox.put(("devices", describe_devices(sd)))
    request = inbox.get()
    return start_duplex(sd, request) if request["duplex"] else start_apart(sd, request)


def send(descriptor: int) -> None:
    """Write the outbox to the parent's pipe, and end the process if the pipe breaks."""
    try:
        with os.fdopen(descriptor, "wb") as pipe:
            while True:
                pickle.dump(outbox.get(), pipe)
                pipe.flush()
    finally:
        os._exit(1)


def receive() -> None:
    """Read the parent's one request, and end the process when the parent goes."""
    try:
        inbox.put(pickle.load(sys.stdin.buffer))
        sys.stdin.buffer.read()  # returns when the parent has gone, so the microphone is never left on
    finally:
        os._exit(0)  # closing the streams could hang


def main() -> None:
    threading.Thread(target=send, args=(os.dup(1),)).start()
    os.dup2(2, 1)  # drivers print to standard output
    parent = threading.Thread(target=receive)
    parent.start()
    streams = []
    try:
        streams += serve()
    except Exception as error:
        outbox.put(("failed", str(error)))
    parent.join()


if __name__ == "__main__":
    main()
