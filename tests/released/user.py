"""Reaches sungrecall as a user's program does: by its command line and over HTTP."""

import csv
import io
import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

SAMPLES = Path(__file__).parent
PASSCODE = "open sesame"


def command(*arguments, status=0):
    """What `python -m sungrecall` prints."""
    return _run(arguments, status)[0]


def errors_of(*arguments, status=0):
    """What it prints to standard error."""
    return _run(arguments, status)[1]


def _run(arguments, status):
    """It runs in this process, which saves a second each time."""
    output, messages = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    ended = 0
    with patch("sys.argv", ["sungrecall", *map(str, arguments)]), redirect_stdout(output), redirect_stderr(messages):
        try:
            runpy.run_module("sungrecall", run_name="__main__")
        except SystemExit as stop:
            ended = stop.code or 0
    assert ended == status, messages.buffer.getvalue().decode()
    return output.buffer.getvalue().decode(), messages.buffer.getvalue().decode()


def events(*arguments):
    return [json.loads(line) for line in command(*arguments, "--jsonl").splitlines()]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fake_devices(home):
    """Use the devices of driver/, and keep measured round trips in `home`."""
    search_path = os.pathsep.join(filter(None, [str(SAMPLES / "driver"), os.environ.get("PYTHONPATH")]))
    return patch.dict(os.environ, PYTHONPATH=search_path, SUNGRECALL_HOME=str(home))


@dataclass
class Visitor:
    address: str
    token: str = ""

    def call(self, method, path, body=None):
        """The status, the media type, and the content if that is JSON."""
        headers = {"Origin": f"http://{self.address}", "Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        connection = HTTPConnection(self.address, timeout=60)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            media_type, content = response.headers.get_content_type(), response.read()
        finally:
            connection.close()
        return response.status, media_type, json.loads(content) if media_type == "application/json" else None

    def json(self, method, path, body=None):
        status, _, content = self.call(method, path, body)
        assert status == 200, content
        return content


@contextmanager
def kiosk(study, data):
    """A visitor to a running kiosk."""
    options = ["--data", data, "--port", "0", "--passcode", PASSCODE, "--no-browser"]
    with fake_devices(data.parent):
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "sungrecall", "kiosk", study, *options], stderr=subprocess.PIPE
        )
    with server:
        try:
            said = ""
            while not (address := re.search(r"http://(127\.0\.0\.1:\d+)/", said)):
                line = server.stderr.readline().decode(errors="replace")
                assert line, f"The kiosk did not start: {said}"
                said += line
            yield Visitor(address[1])
        finally:
            server.kill()
