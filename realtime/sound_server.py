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


@contextmanager
def watch_routing(pid: int, on_fault: Callable[[str], None]) -> Iterator[None]:
    """Call `on_fault` if process `pid` loses the microphone that it is recording. It needs `pactl`."""
    if not shutil.which("pactl"):
        yield
        return
    with _pactl("subscribe") as events:
        thread = threading.Thread(target=_follow, args=(events.stdout, pid, on_fault), name="routing", daemon=True)
        thread.start()
        try:
            yield
        finally:
            events.kill()


def _follow(events: IO[str], pid: int, on_fault: Callable[[str], None]) -> None:
    source = _source_of(pid)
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


def _source_of(pid: int) -> str | None:
    for stream in _ask("list", "source-outputs").split("Source Output #"):
        if f'application.process.id = "{pid}"' in stream and (found := re.search(r"\tSource: (\d+)", stream)):
            return found[1]
    return None


def _ask(*arguments: str) -> str:
    with _pactl(*arguments) as process:
        try:
            return process.communicate(timeout=2)[0]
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
