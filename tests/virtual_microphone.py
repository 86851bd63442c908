"""A private PulseAudio server, which gives PortAudio a real microphone and speaker on a machine with neither."""

import ctypes.util
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

NEEDS = "needs libportaudio2, pulseaudio, pulseaudio-utils and libasound2-plugins"


def available() -> bool:
    programs = all(shutil.which(program) for program in ("pulseaudio", "pactl", "paplay", "parec"))
    return programs and ctypes.util.find_library("portaudio") is not None


class VirtualMicrophone:
    """`looped` sends the speaker straight into the microphone. Any process given `env` uses these devices."""

    def __init__(self, *, looped: bool = False, channels: int = 1) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="mic"))  # short, as a socket's path must be
        self.channels = channels
        self.children: list[subprocess.Popen[bytes]] = []
        self.variables = {
            "PULSE_SERVER": f"unix:{self.folder}/socket",
            "PULSE_SOURCE": "mic.monitor",
            "PULSE_SINK": "mic" if looped else "spk",
            "PULSE_COOKIE": str(self.folder / "cookie"),
            "ALSA_CONFIG_PATH": str(self.folder / "alsa.conf"),
            "SUNGRECALL_HOME": str(self.folder / "remembered"),
        }
        (self.folder / "alsa.conf").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")

    @property
    def env(self) -> dict[str, str]:
        return os.environ | self.variables

    def __enter__(self) -> "VirtualMicrophone":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children:
            child.kill()
            child.wait()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Start the server, or start it again after `kill`."""
        (self.folder / "socket").unlink(missing_ok=True)
        modules = [
            f"module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1",
            f"module-null-sink sink_name=mic rate=48000 channels={self.channels} norewinds=1",
            "module-null-sink sink_name=spk rate=48000 channels=1 norewinds=1",
        ]
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]
        self.server = subprocess.Popen(
            ["pulseaudio", *options, *(f"--load={module}" for module in modules)],
            env=self.env | {"HOME": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        self.children.append(self.server)
        deadline = time.monotonic() + 20
        while subprocess.run(["pactl", "info"], env=self.env, capture_output=True).returncode:
            if time.monotonic() > deadline:
                raise RuntimeError("pulseaudio did not start")
            time.sleep(0.02)

    def run(
        self, *command: str | Path, stdout: int | None = None, stderr: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        """Start a client of this server, which ends with it at the latest."""
        self.children.append(subprocess.Popen(command, env=self.env, stdout=stdout, stderr=stderr))
        return self.children[-1]

    def sing(self, audio: Path) -> subprocess.Popen[bytes]:
        return self.run("paplay", "--device=mic", audio)

    def overhear(self, audio: Path) -> subprocess.Popen[bytes]:
        """Record the speaker until the process is terminated."""
        return self.run("parec", "--device=spk.monitor", "--latency-msec=50", "--file-format=wav", audio)

    def recorders(self) -> int:
        """How many programs are recording."""
        listing = self.run("pactl", "list", "short", "source-outputs", stdout=subprocess.PIPE)
        return len(listing.communicate()[0].splitlines())

    def lose(self, seconds: float) -> None:
        """Make the microphone skip some time, as a device does that drops samples and does not say so."""
        self.run("pactl", "suspend-sink", "mic", "1").wait()
        time.sleep(seconds)
        self.run("pactl", "suspend-sink", "mic", "0").wait()

    def unplug(self) -> None:
        """Remove the microphone. The server then moves its recordings to the speaker's monitor."""
        self.run("pactl", "unload-module", "1").wait()

    def plug_in(self, name: str) -> None:
        """Add a microphone that hears the same. Some programs list no monitor of a sink, as the first one is."""
        self.run("pactl", "load-module", "module-remap-source", "master=mic.monitor", f"source_name={name}").wait()

    def mute(self) -> None:
        self.run("pactl", "set-source-mute", "mic.monitor", "1").wait()

    def freeze(self) -> None:
        self.server.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.server.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self.server.kill()
        self.server.wait()


@pytest.fixture
def microphone(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[VirtualMicrophone]:
    """The virtual microphone, as this process's default device. Parametrize it indirectly to give it options."""
    if not available():
        pytest.skip(NEEDS)
    with VirtualMicrophone(**getattr(request, "param", {})) as virtual:
        for name, value in virtual.variables.items():
            monkeypatch.setenv(name, value)
        yield virtual
