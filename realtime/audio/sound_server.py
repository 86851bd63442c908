"""Notices what PulseAudio and PipeWire hide from PortAudio.

When a microphone is unplugged they move its stream to another without a word, and when it is muted they send zeros.
"""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

# Our own choices: a new stream gets about a second to show up, and `pactl` two to answer.
LOOKS_FOR_STREAM = 10
BETWEEN_LOOKS = 0.1  # seconds
ANSWER_WITHIN = 2  # seconds


@contextmanager
def watch_routing(pid: int, on_fault: Callable[[str], None]) -> Iterator[None]:
    """Call `on_fault` if process `pid` loses the microphone that it is recording. It needs `pactl`."""
    if not shutil.which("pactl"):
        yield
        return
    over = threading.Event()
    with _pactl("subscribe") as events:
        threading.Thread(target=_follow, args=(events.stdout, pid, on_fault, over), name="routing", daemon=True).start()
        try:
            yield
        finally:
            over.set()
            events.kill()


def routing(pid: int) -> dict[str, str]:
    """The devices to which the server has joined the duplex stream of process `pid`. PortAudio knows only "default"."""
    if not shutil.which("pactl") or not (source := _first_source_of(pid, threading.Event())):
        return {}
    sink = _joined_to(pid, "sink-inputs", "Sink")
    return {"routing": f"{_name_of('sources', source)} and {_name_of('sinks', sink)}"}


def _name_of(kind: str, number: str | None) -> str | None:
    listed = (line.split("\t") for line in _ask("list", "short", kind).splitlines())
    return next((cells[1] for cells in listed if cells[0] == number), None)


def _follow(events: IO[str], pid: int, on_fault: Callable[[str], None], over: threading.Event) -> None:
    """Read the lines of `pactl subscribe` until one shows that the microphone was changed, removed or muted.

    To the sound server, a "source" is a microphone and a "source-output" is a stream that records from one.
    """
    source = _first_source_of(pid, over)
    try:
        for event in events:
            if "on source-output #" in event and "'remove'" not in event:
                now = _source_of(pid)
                if source and now and now != source:
                    return on_fault("the microphone was unplugged, or the system switched to another")
                source = source or now
            elif source and event.rstrip().endswith(f"on source #{source}"):
                if "'remove'" in event:
                    return on_fault("the microphone was unplugged")
                if "yes" in _ask("get-source-mute", source):
                    return on_fault("the microphone was muted")
    except ValueError:  # the take is over, and the pipe closed
        pass


def _first_source_of(pid: int, over: threading.Event) -> str | None:
    """Wait briefly for process `pid` to start recording, and return its microphone's number.

    PortAudio's PulseAudio host API connects only as a stream starts, and the subscription can miss that.
    """
    for _ in range(LOOKS_FOR_STREAM):
        if source := _source_of(pid):
            return source
        if over.wait(BETWEEN_LOOKS):
            break
    return None


def _source_of(pid: int) -> str | None:
    return _joined_to(pid, "source-outputs", "Source")


def _joined_to(pid: int, streams: str, device: str) -> str | None:
    """The server's number for the device of one of process `pid`'s streams, or None.

    libpulse labels each stream with its process, whichever host API opened it.
    """
    for stream in _ask("list", streams).split("\n\n"):
        if f'application.process.id = "{pid}"' in stream and (found := re.search(rf"\t{device}: (\d+)", stream)):
            return found[1]
    return None


def _ask(*arguments: str) -> str:
    """What `pactl` prints, or nothing if it hangs."""
    with _pactl(*arguments) as process:
        try:
            return process.communicate(timeout=ANSWER_WITHIN)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            return ""


def _pactl(*arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        ["pactl", *arguments],
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        errors="replace",
    )
