"""A real kiosk server with a scripted singer for its microphone, and clients that call it as the pages do."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import soundfile
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from realtime.audio.devices import DeviceError
from realtime.audio.sources import Source, Stream
from realtime.sound import Samples, Sound
from realtime.synth.singer import sing
from sungrecall.formats.targets import read_target
from sungrecall.live.replay import Replay
from sungrecall.server.app import listen
from sungrecall.server.experimenter.passcode import settle_passcode
from sungrecall.server.kiosk.server import make_server
from sungrecall.study.file.plan import read_plan
from sungrecall.study.running import RunningStudy, open_kiosk
from sungrecall.study.store.folder import claim_folder

PASSCODE = "open sesame"
RATE = 16000
Json = dict[str, Any]


@cache
def voice(melody: str, transpose: float = 0, after: float = 0.3) -> Samples:
    """The synthetic singer in a quiet room, starting `after` that many seconds."""
    sung = sing(read_target(melody) + np.array([after, after, transpose]))
    return (sung + np.random.default_rng(0).normal(0, 1e-4, len(sung))).astype(np.float32)


@dataclass
class Singer:
    """Sings whatever it was last given. Given None, it is a microphone that has been unplugged."""

    scratch: Path
    fast: bool = True
    script: list[Samples | None] = field(default_factory=list)
    played: list[Sound | None] = field(default_factory=list)

    plays_sound = True
    recording = None

    def play(self, sound: Sound, stop: threading.Event) -> None:
        self.played.append(sound)

    @contextmanager
    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> Iterator[Stream]:
        self.played.append(sound)
        samples = self.script.pop(0)
        if samples is None:
            raise DeviceError("No microphone was found.")
        soundfile.write(self.scratch, samples, RATE)
        with Replay(self.scratch, self.fast).open() as stream:
            yield stream


@contextmanager
def serving(study: Path, data: Path, source: Source, port: int = 0) -> Iterator[tuple[RunningStudy, int]]:
    with claim_folder(data) as folder, listen(port) as listener:
        settle_passcode(folder, PASSCODE)
        kiosk = open_kiosk(folder, read_plan(study), source)
        server = make_server(kiosk, listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield kiosk, listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def serve_until_told(study: Path, data: Path, source: Source, parent: Connection) -> None:
    """For a process of its own. It sends its port, and serves until the parent lets go of the pipe."""
    with serving(study, data, source) as (_, port), suppress(EOFError):
        parent.send(port)
        parent.recv()


class Client:
    def __init__(self, port: int, token: str = "") -> None:
        self.address, self.token = f"127.0.0.1:{port}", token
        # Loading certificates is slow, and there is no TLS here.
        self.http = httpx.Client(base_url=f"http://{self.address}", timeout=60, trust_env=False, verify=False)

    def request(self, method: str, path: str, body: Json | None = None) -> httpx.Response:
        headers = {"Origin": f"http://{self.address}", "Authorization": f"Bearer {self.token}".strip()}
        return self.http.request(method, f"/api/{path}", json=body, headers=headers | {"Connection": "close"})

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        return self.request(method, path, body).raise_for_status().json()


class Participant(Client):
    def arrive(self, label: str | None, returning: bool = True) -> "Participant":
        self.token = self.call("POST", "sessions", {"id": label, "returning": returning})["token"]
        return self

    def step(self) -> Json:
        return dict(self.call("GET", "step"))

    def leave(self) -> None:
        """After the last screen."""
        assert self.step()["type"] == "goodbye"

    def answer(self, value: bool | str) -> Json:
        return dict(self.request("POST", "step", {"key": self.step()["key"], "value": value}).json())

    @contextmanager
    def microphone(self, key: str) -> Iterator[ClientConnection]:
        origin = Origin(f"http://{self.address}")
        with connect(f"ws://{self.address}/api/microphone", origin=origin, proxy=None, max_queue=None) as socket:
            socket.send(json.dumps({"token": self.token, "key": key}))
            yield socket

    def sing(self, key: str | None = None, on_event: Callable[[Json], object] = lambda _: None) -> Json:
        """Run the next step to its outcome."""
        with self.microphone(key or self.step()["key"]) as socket:
            while (event := json.loads(socket.recv(60)))["event"] != "outcome":
                on_event(event)
            return dict(event)


class Experimenter(Client):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.token = self.call("POST", "door", {"passcode": PASSCODE})["token"]

    def request(self, method: str, path: str, body: Json | None = None) -> httpx.Response:
        return super().request(method, f"experimenter/{path}", body)

    def takes(self, query: str = "") -> list[Json]:
        """The oldest first."""
        return list(reversed(self.call("GET", f"takes?{query}")["takes"]))
