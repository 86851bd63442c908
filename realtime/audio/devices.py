"""Describes the sound devices, and talks to the child process (`portaudio.py`) that drives them."""

import contextlib
import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from scoring.errors import InputError

# Times are in seconds, and are our own choices.
POLL = 0.05
"""The length of each short wait for a message."""
STARTUP = 10.0
"""How long the child process gets to list the devices, and again to open one."""
EXIT_WAIT = 1
"""How long a killed child process is waited for."""
ALSA_PLUGIN_INPUTS = 32
"""A sound server that is reached through ALSA claims at least this many channels, whatever its devices have."""
INSTALL_PORTAUDIO = (
    "Install it with `sudo apt install libportaudio2` (Debian, Ubuntu), `sudo dnf install portaudio` (Fedora), "
    "`sudo pacman -S portaudio` (Arch) or `brew install portaudio` (macOS). Recordings and the demo work without it."
)


class DeviceError(InputError):
    """A device can't be opened."""


@dataclass(frozen=True)
class Device:
    """A device as one host API, such as ALSA or WASAPI, lists it. The same hardware may be listed under several."""

    index: int
    """Valid only for the `Driver` that listed it."""
    name: str
    host_api: str
    inputs: int
    """The most channels that it can record, as `outputs` is the most that it can play."""
    outputs: int
    rate: int
    """Its default sample rate, in Hz."""
    default_input: bool
    default_output: bool

    @property
    def label(self) -> str:
        return f"{self.name}, {self.host_api}"

    @property
    def is_sound_server(self) -> bool:
        """Whether PulseAudio or PipeWire lies behind it."""
        return self.host_api == "PulseAudio" or self.is_alsa_plugin

    @property
    def is_alsa_plugin(self) -> bool:
        """Whether this is a sound server that is reached through ALSA. Real cards have "(hw:" in their names."""
        return self.host_api == "ALSA" and self.inputs >= ALSA_PLUGIN_INPUTS and "(hw:" not in self.name


class Driver:
    """Starts `portaudio.py` as a child process, exchanges messages with it, and kills it on leaving the `with` block.

    Nothing here can block for ever, whatever the sound system does.
    """

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("portaudio.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl-C is for the parent, which still wants the last samples.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        self.has_failed = False
        """Whether a fault has been reported, even if it has not been received."""
        self._inbox: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        threading.Thread(target=self._read, name="driver", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        # A process stuck in a kernel driver outlives even this.
        with contextlib.suppress(subprocess.TimeoutExpired, OSError):
            self._process.wait(EXIT_WAIT)
            assert self._process.stdin
            self._process.stdin.close()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(pipe)
                self.has_failed |= message[0] == "failed"
                self._inbox.put(message)
        self.fail("the sound driver crashed")

    def fail(self, reason: str) -> None:
        """Report a fault from any thread. It is received like one that the child process reported."""
        self.has_failed = True
        self._inbox.put(("failed", reason))

    @property
    def waiting(self) -> int:
        """How many messages have come and not yet been received."""
        return self._inbox.qsize()

    def receive(self, patience: float) -> tuple[Any, ...]:
        """The next `(kind, *details)` message, or a "failed" one if none comes within `patience` seconds."""
        # Short waits are counted, not the clock: time in which this process was not running is no fault of the device.
        for _ in range(round(patience / POLL)):
            with contextlib.suppress(Empty):
                return self._inbox.get(timeout=POLL)
        return ("failed", "the sound system stopped answering")

    def devices(self) -> list[Device]:
        """Read the list of devices, which is the child process's first message."""
        kind, detail = self.receive(STARTUP)
        if kind == "missing":
            raise DeviceError(f"A microphone needs the PortAudio library, which is missing. {INSTALL_PORTAUDIO}")
        if kind == "failed":
            raise DeviceError(f"Can't list the sound devices: {detail}.")
        return [Device(**device) for device in detail]

    def request(self, **request: Any) -> None:
        """Tell the child process what to open and play. With nothing, it stops playing and sending audio."""
        assert self._process.stdin
        with contextlib.suppress(OSError):  # if it has died, the next message says so
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()


def list_devices() -> list[Device]:
    """The devices that are there now."""
    with Driver() as driver:
        return driver.devices()
