"""A real host, and a client that calls it as the page does."""

import json
import re
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socket import create_connection
from typing import Any

import numpy as np
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from realtime.sound import Samples
from sungrecall.live.take import LiveTake
from sungrecall.server.app import listen
from sungrecall.server.experimenter.passcode import settle_passcode
from sungrecall.server.host.limits import Capacity
from sungrecall.server.host.network import Network
from sungrecall.server.host.server import beside, kept_up, participant_server
from sungrecall.server.host.state import Host, open_host
from sungrecall.study.file.plan import read_plan
from sungrecall.study.store.folder import claim_folder
from tests.sungrecall.server.harness import PASSCODE, RATE, Json, Participant

ROOM_NOISE = 3e-4
FROM_MEMORY = '[[blocks]]\ntype = "recall"\nhearings = 0\nmelodies = [{ melody = "C4 E4", title = "t" }]\n'


@contextmanager
def hosting(study: Path, data: Path, capacity: Capacity, port: int = 0) -> Iterator[tuple[Host, int]]:
    """It hears takes on its own threads, which starts sooner than the command's processes do."""
    with claim_folder(data) as folder, listen(port) as listener:
        settle_passcode(folder, PASSCODE)
        host, port = open_host(folder, read_plan(study), capacity, LiveTake), listener.getsockname()[1]
        with kept_up(host), beside(participant_server(host, Network(), port, with_experimenter=True), listener):
            yield host, port


def start_command(*arguments: str | Path) -> tuple[subprocess.Popen[str], str]:
    """`sungrecall host`, and what it said as it started."""
    words = [sys.executable, "-m", "sungrecall", "host", *map(str, arguments)]
    process, said = subprocess.Popen(words, stderr=subprocess.PIPE, text=True), ""
    assert process.stderr
    for line in process.stderr:
        said += line
        if line.startswith("Ctrl-C"):
            break
    return process, said


def port_in(said: str, who: str = "Participants") -> int:
    found = re.search(rf"{who}:.*(?:1:|port )(\d+)", said)
    assert found, said
    return int(found[1])


def chunks(samples: Samples, rate: int = RATE) -> list[bytes]:
    whole = (samples * 2**15).round().clip(-(2**15), 2**15 - 1).astype("<i2")
    return [whole[first : first + rate // 10].tobytes() for first in range(0, len(whole), rate // 10)]


def quiet(seconds: float, rate: int = RATE) -> Samples:
    return np.random.default_rng(1).normal(0, ROOM_NOISE, round(seconds * rate)).astype(np.float32)


class Wire:
    """One connection of a sound step."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.events: list[Json] = []
        self.sound: bytes | None = None

    def until(self, *kinds: str) -> Json:
        """The first event of one of these kinds, whenever it came."""
        while not (found := [event for event in self.events if event["event"] in kinds]):
            message = self.socket.recv(30)
            if isinstance(message, bytes):
                self.sound = message
            else:
                self.events += json.loads(message)
        return found[0]

    def send(self, messages: list[Any]) -> None:
        for message in messages:
            self.socket.send(message)


class Visitor(Participant):
    code: str | None = None

    def sign_in(self, label: str | None, **more: str) -> Json:
        reply = dict(self.request("POST", "sessions", {"id": label, **more}).json())
        self.token, self.code = reply.get("token", ""), reply.get("code")
        return reply

    def opening(self, rate: int = RATE, **browser: Any) -> Json:
        return {
            "token": self.token,
            "key": self.step()["key"],
            "transfer": secrets.token_hex(),
            "browser": {"rate": rate, **browser},
        }

    @contextmanager
    def wire(self, opening: Json) -> Iterator[Wire]:
        address, origin = f"ws://{self.address}/api/sound", Origin(f"http://{self.address}")
        direct = create_connection(("127.0.0.1", self.http.base_url.port))  # so that no client looks for a proxy
        with connect(address, origin=origin, sock=direct, max_queue=2**20, max_size=None, close_timeout=0.2) as socket:
            socket.send(json.dumps(opening))
            yield Wire(socket)

    def perform(self, sung: Samples, ending: str = "finished", **browser: Any) -> Json:
        """Sit quietly through the stimulus, sing, and give the outcome."""
        with self.wire(self.opening(**browser)) as wire:
            begin = wire.until("begin", "outcome")
            if begin["event"] == "begin":
                wire.send([*chunks(np.concatenate([quiet(begin["sings_from"]), sung])), ending])
            return wire.until("outcome")
