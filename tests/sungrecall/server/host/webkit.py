"""Safari's engine, through Debian's WebKitGTK and its WebDriver, on a screen of its own."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx
import psutil

NEEDS = ("WebKitWebDriver", "Xvfb")
PATIENCE = 30


def available() -> bool:
    return all(map(shutil.which, NEEDS))


def until(found: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while True:
        with suppress(httpx.TransportError):
            if value := found():
                return value
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class WebKit:
    def __init__(self, driver: httpx.Client) -> None:
        self._driver = driver

    def _post(self, path: str, **body: Any) -> Any:
        return self._driver.post(path, json=body).raise_for_status().json()["value"]

    def goto(self, address: str) -> None:
        self._post("url", url=address)

    def evaluate(self, expression: str) -> Any:
        return self._post("execute/sync", script=f"return {expression}", args=[])

    def see(self, words: str) -> None:
        try:
            until(lambda: words in self.evaluate("document.body.innerText"))
        except TimeoutError:
            raise AssertionError(f"{words!r} is not in {self.evaluate('document.body.innerText')!r}") from None

    def press(self, name: str) -> None:
        path = f"//body[not(@data-settling)]//button[not(@disabled)][.='{name}']"
        [element] = until(lambda: self._post("elements", using="xpath", value=path))[0].values()
        self._post(f"element/{element}/click")


@contextmanager
def webkit(environment: Mapping[str, str]) -> Iterator[WebKit]:
    """It gives any page the microphone, as a browser under WebDriver does."""
    with ExitStack() as running:

        def start(*command: str, **options: Any) -> subprocess.Popen[str]:
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, text=True, **options))
            running.callback(_end_family, process.pid)
            return process

        screen = start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE)
        assert screen.stdout
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        own = {"DISPLAY": f":{screen.stdout.readline().strip()}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        direct = {name: value for name, value in environment.items() if not name.lower().endswith("_proxy")}
        start("WebKitWebDriver", f"--port={port}", env=direct | own)

        driver = running.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False))
        until(lambda: driver.get("status"))
        session = driver.post("session", json={"capabilities": {}}).raise_for_status().json()["value"]["sessionId"]
        driver.base_url = driver.base_url.join(f"session/{session}/")
        yield WebKit(driver)


def _end_family(pid: int) -> None:
    parent = psutil.Process(pid)
    for process in [*parent.children(recursive=True), parent]:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
