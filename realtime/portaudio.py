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

RATES = (48000, 44100, 32000, 24000, 22050, 16000, 8000, 96000)
# Generous, so that a busy machine loses nothing. Blocks still arrive several times in each.
INPUT_BUFFER = 0.1
OUTPUT_BUFFER = 0.25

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
        piece = self.samples[self.position : self.position + frames]
        output[: len(piece)] = piece[:, None]
        output[len(piece) :] = 0
        if self.position <= len(self.samples) < self.position + frames:
            outbox.put(("played",))
        self.position += frames


@dataclass
class Recorder:
    """Copies input blocks out, and does nothing else."""

    primed: bool = False

    def take(self, block: Any, _frames: int, _times: Any, status: Any) -> None:
        # A duplex stream starts with empty input blocks while it fills its output buffer.
        lost = status.input_overflow or (self.primed and (status.input_underflow or status.output_underflow))
        self.primed = self.primed or not status.input_underflow
        outbox.put(("audio", block.copy(), time.perf_counter(), bool(lost)))


def describe_devices(sd: Any) -> list[dict[str, Any]]:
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
    """PortAudio converts neither rate nor channels, so try the device's own rate first and then the usual ones."""
    refusals = []
    for count in dict.fromkeys(channels):
        for candidate in dict.fromkeys((rate, *RATES)):
            try:
                return kind(samplerate=candidate, channels=count, dtype="float32", finished_callback=ended, **options)
            except sd.PortAudioError as error:
                refusals.append(error)
    raise refusals[0]


def ended() -> None:
    outbox.put(("failed", "the sound system closed the stream"))


def start(sd: Any, request: dict[str, Any]) -> list[Any]:
    microphone, speaker, channels = request["input"], request["output"], request["channels"]
    recorder, player = Recorder(), Player()

    def duplex(block: Any, output: Any, *details: Any) -> None:
        player.fill(output, *details)
        recorder.take(block, *details)

    if request["duplex"]:
        stream = open_stream(
            sd,
            sd.Stream,
            microphone["rate"],
            [(count, min(2, speaker["outputs"])) for count in channels],
            device=(microphone["index"], speaker["index"]),
            latency=(INPUT_BUFFER, OUTPUT_BUFFER),
            callback=duplex,
        )
        streams, count, round_trip = [stream], stream.channels[0], sum(stream.latency)
    else:
        options = {"device": microphone["index"], "latency": INPUT_BUFFER, "callback": recorder.take}
        stream = open_stream(sd, sd.InputStream, microphone["rate"], channels, **options)
        streams, count, round_trip = [stream], stream.channels, stream.latency
        if speaker:
            options = {"device": speaker["index"], "latency": OUTPUT_BUFFER, "callback": player.fill}
            streams.append(open_stream(sd, sd.OutputStream, speaker["rate"], [min(2, speaker["outputs"])], **options))
            round_trip += streams[-1].latency
    if speaker:
        player.load(request["samples"], request["rate"], streams[-1].samplerate)
    outbox.put(("opened", round(stream.samplerate), count, round_trip))
    for each in streams:
        each.start()
    return streams


def serve() -> list[Any]:
    """Answer the request. The streams run for as long as the caller keeps them."""
    try:
        import sounddevice as sd
    except OSError as error:
        outbox.put(("missing", str(error)))
        return []
    outbox.put(("devices", describe_devices(sd)))
    return start(sd, pickle.load(sys.stdin.buffer))


def send(descriptor: int) -> None:
    try:
        with os.fdopen(descriptor, "wb") as pipe:
            while True:
                pickle.dump(outbox.get(), pipe)
                pipe.flush()
    finally:
        os._exit(1)


def main() -> None:
    threading.Thread(target=send, args=(os.dup(1),), daemon=True).start()
    os.dup2(2, 1)  # drivers print to standard output
    streams = []
    try:
        streams += serve()
    except Exception as error:
        outbox.put(("failed", str(error)))
    sys.stdin.buffer.read()  # returns when the parent has gone, so the microphone is never left on
    os._exit(0)  # closing the streams could hang


if __name__ == "__main__":
    main()
