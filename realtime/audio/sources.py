"""Where a take's audio comes from: the `Source` and `Stream` interfaces, and the microphone that implements them.

A source is opened once for each take, which gives a stream of blocks. In this package a frame is one sample of every
channel, as it is in PortAudio.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from realtime.audio.clock import SampleClock
from realtime.audio.device_choice import choose, choose_duplex
from realtime.audio.devices import STARTUP, Device, DeviceError, Driver
from realtime.audio.leak import StimulusGate
from realtime.audio.sound_server import watch_routing
from realtime.sound import Samples, Sound

# A frozen sound server reports nothing: its blocks just stop. The limits, in seconds, are our own choices.
FROZEN_AFTER = 0.7
"""A running stream that sends nothing for this long has a fault."""
FIRST_BLOCK = 4.0
"""The same for a stream that is starting. A Bluetooth headset takes seconds to switch its microphone on."""
STARTING = 0.5
"""A stream counts as starting until it has sent this much audio."""

MOST_CHANNELS = 8  # our choice of how many inputs to record, unless the user gives a number
MOST_PULSEAUDIO_CHANNELS = 6  # that host API accepts more, and then fails to start: libpulse has no layout for them


class Stream(Protocol):
    """One open source, read once."""

    rate: int
    channels: int
    device: dict[str, str | int | float]
    live: bool
    """Whether the audio comes at its own pace, and so has to be read in time."""
    round_trip: float
    """The delay from speaker to microphone that the driver claims, in seconds."""
    flags: tuple[str, ...]
    """What is known to be amiss with the audio before any of it is read, by the names of a result's flags."""
    dropped: bool
    """Whether samples have been lost."""
    fault: str | None
    """Why the audio ended before it should have."""

    def blocks(self, over: Callable[[], bool]) -> Iterator[Samples]:
        """The audio as (frames, channels), until it ends or `over()` is true."""


class Source(Protocol):
    """Something that can play a sound and give a take's audio, such as a microphone or a replayed recording."""

    @property
    def plays_sound(self) -> bool:
        """Whether anyone will hear what `open` is given."""

    @property
    def recording(self) -> Path | None:
        """The file that already holds its audio, if one does."""

    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> AbstractContextManager[Stream]:
        """Play `sound`, and give a stream of the audio that follows it.

        With `duplex`, the stream starts together with the sound and shares its clock, as singing along needs.
        """


@dataclass(frozen=True)
class Microphone:
    """A microphone and a speaker, by name. None is the system's default."""

    device: str | None = None
    output: str | None = None
    channels: int | None = None

    plays_sound = True
    recording = None

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        with Driver() as driver:
            microphone, speaker = self.choose(driver.devices(), plays=sound is not None, duplex=duplex)
            driver.request(
                input=asdict(microphone),
                output=speaker and asdict(speaker),
                channels=self._channel_counts(microphone),
                duplex=duplex,
                samples=sound and sound.samples,
                rate=sound and sound.rate,
            )
            stream = _MicrophoneStream(driver, microphone, speaker, None if duplex else sound)
            with watch_routing(driver.pid, driver.fail) if microphone.is_sound_server else nullcontext():
                yield stream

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


class _MicrophoneStream:
    """Turns the driver's messages into blocks of audio, and notices losses and faults."""

    def __init__(self, driver: Driver, microphone: Device, speaker: Device | None, stimulus: Sound | None) -> None:
        kind, *details = driver.receive(STARTUP)
        if kind != "opened":
            names = " and ".join(dict.fromkeys(repr(device.label) for device in (microphone, speaker) if device))
            raise DeviceError(
                f"Can't open {names}: {details[0]}. Close other programs that use it, or choose another device."
            )
        self.rate, self.channels, self.round_trip = details
        self.device: dict[str, str | int | float] = {
            "input": microphone.label,
            **({"output": speaker.label} if speaker else {}),
            "rate": self.rate,
            "channels": self.channels,
        }
        self.live = True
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
        if not self._gate:
            return [block]
        if self._gate.overdue:
            self.fault = "the speaker stopped playing"
        return self._gate.push(block)

    def _in_take(self, frame: int) -> bool:
        """Whether this frame came after the stimulus. Samples that were lost before then don't matter."""
        return not self._gate or (self._gate.start is not None and frame >= self._gate.start)
