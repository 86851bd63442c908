"""The only code that touches PortAudio. It runs as a small process of its own, for one take or many.

PortAudio hangs when the sound server freezes, can abort when a device is unplugged, and reads the device list only
once. A process can be killed and started again, and its callback never waits for the scorer's interpreter lock.

It reads pickled requests from standard input. Each begins a take, and an empty one ends it. A duplex request is the
only one in its process's life. It writes pickled `(kind, *details)` messages to standard output:

    devices  a dict for each device
    opened   rate, channels, the round trip that the driver claims
    audio    block, time of arrival, whether the driver says that samples were lost
    playing  the time at which the sound's first sample reached the speaker, or will
    played   (all of the sound that comes before the singing has been handed to the driver)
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
BUFFER_FILLED = 0.28
"""Seconds into a sound at which its start is timed: once a new stream's buffer is full, and before anything sounds."""

inbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
outbox: SimpleQueue[tuple[Any, ...]] = SimpleQueue()


@dataclass
class Player:
    """Fills output buffers with a sound, and then with silence."""

    samples: Any = None
    rate: float = 0
    before_singing: int = 0
    position: int = 0

    def load(self, request: dict[str, Any], device_rate: float) -> None:
        import soxr

        self.samples, self.rate = soxr.resample(request["samples"], request["rate"], device_rate), device_rate
        self.before_singing = round(request["before_singing"] * device_rate)

    def fill(self, output: Any, frames: int, lead: float) -> None:
        """Write the next `frames` samples to every channel of `output`, which will sound in `lead` seconds."""
        piece = self.samples[self.position : self.position + frames]
        output[: len(piece)] = piece[:, None]
        output[len(piece) :] = 0
        if self.position <= BUFFER_FILLED * self.rate < self.position + frames:
            outbox.put(("playing", time.perf_counter() + lead - self.position / self.rate))
        if self.position <= self.before_singing < self.position + frames:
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
            self.player.fill(output, frames, OUTPUT_BUFFER)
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
        duplex.player.load(request, stream.samplerate)
        stream.start()
        duplex.decided.wait()
        if duplex.running:
            return [stream]
        stream.close()
    raise RuntimeError("the sound system closed the stream")


class Apart:
    """One stream to record and another to play, which need not share a rate or a host API.

    Each is opened when it is first needed, and then stays open. Between takes, what the microphone gives is dropped.
    """

    def __init__(self, sd: Any) -> None:
        self._sd = sd
        self._input: Any = None
        self._output: Any = None
        self._timestamped = False
        self._recording = False
        self._player: Player | None = None

    def begin(self, request: dict[str, Any]) -> None:
        microphone, speaker, player, new = request["input"], request["output"], None, []
        if microphone and not self._input:
            self._input = self._open(self._sd.InputStream, microphone, request["channels"], INPUT_BUFFER, self._record)
            new.append(self._input)
        if speaker and not self._output:
            channels = [min(STEREO, speaker["outputs"])]
            self._output = self._open(self._sd.OutputStream, speaker, channels, OUTPUT_BUFFER, self._play)
            self._timestamped = speaker["host_api"] == "ALSA"
            new.append(self._output)
        if speaker:
            player = Player()
            player.load(request, self._output.samplerate)
        used = [stream for device, stream in ((microphone, self._input), (speaker, self._output)) if device]
        outbox.put(("opened", round(used[0].samplerate), used[0].channels, sum(each.latency for each in used)))
        self._recording, self._player = bool(microphone), player
        for stream in new:
            stream.start()

    def rest(self) -> None:
        self._recording, self._player = False, None

    def _open(self, kind: Any, device: dict[str, Any], channels: list[int], latency: float, callback: Any) -> Any:
        options = {"device": device["index"], "latency": latency, "callback": callback, "finished_callback": ended}
        return open_stream(self._sd, kind, device["rate"], channels, **options)

    def _record(self, *arguments: Any) -> None:
        if self._recording:
            record(*arguments)

    def _play(self, output: Any, frames: int, times: Any, _status: Any) -> None:
        if player := self._player:
            lead = times.outputBufferDacTime - times.currentTime if self._timestamped else self._output.latency
            player.fill(output, frames, lead)
        else:
            output[:] = 0


def serve() -> list[Any]:
    """Answer the requests. A duplex stream runs for as long as the caller keeps it."""
    try:
        import sounddevice as sd
    except OSError as error:
        outbox.put(("missing", str(error)))
        return []
    outbox.put(("devices", describe_devices(sd)))
    apart = Apart(sd)
    while not (request := inbox.get()).get("duplex"):
        apart.rest()
        if request:
            apart.begin(request)
    return start_duplex(sd, request)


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
    """Read the parent's requests, and end the process when the parent goes, so the microphone is never left on."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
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
