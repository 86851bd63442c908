"""This computer's microphone and speaker, as a source of takes.

It has been tested through real PortAudio and ALSA on PulseAudio's virtual devices only. Other host APIs, and devices
that accept few rates, report overflows or have eight inputs, are tested with a stand-in for the driver.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict

import numpy as np

from realtime.audio.capture import SAMPLE_BYTES
from realtime.audio.clock import SampleClock
from realtime.audio.device_choice import choose, choose_duplex
from realtime.audio.devices import POLL, STARTUP, Device, DeviceError, Driver
from realtime.audio.gate import StimulusGate
from realtime.audio.sound_server import routing, watch_routing
from realtime.audio.sources import PROMPT_PIECE, Stream
from realtime.sound import Samples, Sound

# A frozen sound server reports nothing: its blocks just stop. The limits, in seconds, are our own choices.
FROZEN_AFTER = 0.7
"""A running stream that sends nothing for this long has a fault."""
FIRST_BLOCK = 4.0
"""The same for a stream that is starting. A Bluetooth headset takes seconds to switch its microphone on."""
STARTING = 0.5
"""A stream counts as starting until it has sent this much audio."""
PLAY_OUT = 0.15
"""How long a speaker stays open after a sound should have ended."""

MOST_CHANNELS = 8  # our choice of how many inputs to record, unless the user gives a number
MOST_PULSEAUDIO_CHANNELS = 6  # that host API accepts more, and then fails to start: libpulse has no layout for them


class SoundCard:
    """A microphone and a speaker, by name. None is the system's default.

    They are opened for each take and closed after it, unless `keep_open` has been called. Even then, a fault has them
    opened afresh, and so does a sing-along, whose round trip was measured on a new stream.
    """

    plays_sound = True
    recording = None

    def __init__(self, device: str | None = None, output: str | None = None, channels: int | None = None) -> None:
        self.device, self.output, self.channels = device, output, channels
        self._keeps_open = False
        self._driver: Driver | None = None
        self._devices: list[Device] = []
        self._is_watched = False
        self._running = ExitStack()

    def keep_open(self) -> None:
        """Open the microphone now, and wait for its first audio. It stays open until `close`."""
        self._keeps_open = True
        with self.open() as stream:
            next(stream.blocks(lambda: False), None)
        if stream.fault:
            raise DeviceError(f"Can't record from {stream.device['input']!r}: {stream.fault}.")

    def close(self) -> None:
        self._keeps_open = False
        self._end_driver()

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        with self._driving(alone=duplex) as driver:
            microphone, speaker = self.choose(self._devices, plays=sound is not None, duplex=duplex)
            opened = _request(driver, microphone, speaker, sound, self._channel_counts(microphone), duplex=duplex)
            stream = _MicrophoneStream(driver, microphone, speaker, None if duplex else sound, *opened)
            if microphone.is_sound_server and not self._is_watched:
                self._running.enter_context(watch_routing(driver.pid, driver.fail))
                self._is_watched = True
            if microphone.is_sound_server and duplex:  # a round trip holds only for the devices behind the server
                stream.device |= routing(driver.pid)
            yield stream
            if stream.fault:
                self._end_driver()

    def play(self, sound: Sound, stop: threading.Event) -> None:
        with self._driving(alone=False) as driver:
            speaker = choose(self._devices, self.output, "speaker")
            _request(driver, None, speaker, sound, [], duplex=False)
            began = time.perf_counter()
            give_up = began + sound.duration + FIRST_BLOCK
            while not stop.wait(POLL):
                kind, *details = driver.receive(POLL) if driver.waiting else ("nothing",)
                if kind == "playing":
                    began = details[0]
                elif kind == "played":  # its end is still in the buffer
                    stop.wait(began + sound.duration + PLAY_OUT - time.perf_counter())
                    return
                elif kind == "failed" or time.perf_counter() > give_up:
                    raise DeviceError(f"Can't play on {speaker.label!r}: {details[0] if details else 'it stopped'}.")

    @contextmanager
    def _driving(self, *, alone: bool) -> Iterator[Driver]:
        """A driver for one use: the one that was kept open, if it is still sound."""
        if self._driver and (alone or self._driver.has_failed):
            self._end_driver()
        try:
            if self._driver is None:
                self._driver = self._running.enter_context(Driver())
                self._devices = self._driver.devices()
            yield self._driver
        except BaseException:
            self._end_driver()
            raise
        if self._driver and self._keeps_open and not alone:
            self._driver.request()
        else:
            self._end_driver()

    def _end_driver(self) -> None:
        self._driver, self._is_watched = None, False
        self._running.close()

    def choose(self, devices: list[Device], *, plays: bool, duplex: bool) -> tuple[Device, Device | None]:
        """The microphone and, if something is played, the speaker."""
        if duplex:
            return choose_duplex(devices, self.device, self.output)
        return choose(devices, self.device, "microphone"), choose(devices, self.output, "speaker") if plays else None

    def _channel_counts(self, microphone: Device) -> list[int]:
        """The numbers of channels to try, best first. Several are recorded, as the voice may be on any input."""
        if self.channels:
            return [self.channels]
        if microphone.is_alsa_plugin:
            return [1, 2]  # a server mixes all its inputs into one channel, but not into two
        if microphone.host_api == "PulseAudio":
            return [min(microphone.inputs, MOST_PULSEAUDIO_CHANNELS)]  # here the server is told not to mix them
        return [min(microphone.inputs, count) for count in (MOST_CHANNELS, microphone.inputs, 2, 1)]


def _request(
    driver: Driver,
    microphone: Device | None,
    speaker: Device | None,
    sound: Sound | None,
    channels: list[int],
    *,
    duplex: bool,
) -> tuple[int, int, float]:
    """Begin, and give the rate, the channels and the round trip that the driver claims."""
    driver.request(
        input=microphone and asdict(microphone),
        output=speaker and asdict(speaker),
        channels=channels,
        duplex=duplex,
        samples=sound and sound.samples,
        rate=sound and sound.rate,
        before_singing=sound and sound.before_singing().duration,
    )
    kind, *details = driver.receive(STARTUP)
    while kind not in ("opened", "failed"):  # the last of the take before
        kind, *details = driver.receive(STARTUP)
    if kind == "failed":
        names = " and ".join(dict.fromkeys(repr(device.label) for device in (microphone, speaker) if device))
        raise DeviceError(
            f"Can't open {names}: {details[0]}. Close other programs that use it, or choose another device."
        )
    rate, recorded_channels, round_trip = details
    return rate, recorded_channels, round_trip


class _MicrophoneStream:
    """Turns the driver's messages into blocks of audio, and notices losses and faults."""

    live, can_wait, piece, sample_bytes = True, False, PROMPT_PIECE, SAMPLE_BYTES
    was_muted = False  # the sound server reports that, as a fault

    def __init__(
        self,
        driver: Driver,
        microphone: Device,
        speaker: Device | None,
        stimulus: Sound | None,
        rate: int,
        channels: int,
        round_trip: float,
    ) -> None:
        self.rate, self.channels, self.round_trip = rate, channels, round_trip
        self.device: dict[str, str | int | float] = {
            "input": microphone.label,
            **({"output": speaker.label} if speaker else {}),
            "rate": self.rate,
            "channels": self.channels,
        }
        self.began: float | None = None
        self.sound_began: float | None = None
        self.flags: tuple[str, ...] = ()
        self.dropped = False
        self.fault: str | None = None
        self._driver = driver
        self._clock = SampleClock(self.rate)
        self._gate = stimulus and StimulusGate(stimulus, self.rate, self.round_trip)
        self._frames = 0

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        while not over() and not self.fault:
            yield from self._next()
        for _ in range(self._driver.waiting):
            yield from self._next()
        # A loss or a freeze in the last moments shows only in what comes after them.
        self._next()
        while not self._clock.on_time and not self.fault and not self.dropped:
            self._next()

    def _next(self) -> list[Samples]:
        """Handle one message from the driver, and return any audio that it adds to the take."""
        if self.fault:
            return []
        running = self._frames > STARTING * self.rate
        kind, *details = self._driver.receive(FROZEN_AFTER if running else FIRST_BLOCK)
        if kind == "failed":
            self.fault = details[0]
        elif kind == "playing":
            self.sound_began = details[0]
        elif kind == "played" and self._gate:
            self._gate.played()
        elif kind == "audio":
            return self._accept(*details)
        return []

    def _accept(self, block: Samples, arrival: float, lost: bool) -> list[Samples]:
        """Check a block for lost samples, and pass it through the gate. `lost` is the driver's own report."""
        self._frames += len(block)
        late_from = self._clock.count(len(block), arrival)
        if not np.isfinite(block).all():
            block, lost = np.nan_to_num(block, posinf=0, neginf=0), True
        if (lost and self._in_take(self._frames)) or (late_from is not None and self._in_take(late_from)):
            self.dropped = True
        if self._gate and self._gate.overdue:
            self.fault = "the speaker stopped playing"
        passed = self._gate.push(block) if self._gate else [block]
        if passed:
            self.began = self._clock.began + ((self._gate and self._gate.start) or 0) / self.rate
        return passed

    def _in_take(self, frame: int) -> bool:
        """Whether this frame came after the stimulus. Samples that were lost before then don't matter."""
        return not self._gate or (self._gate.start is not None and frame >= self._gate.start)
