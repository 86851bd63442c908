"""`sungrecall studio` in a process of its own, and a browser on the virtual microphone."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, Playwright

from tests.virtual_microphone import VirtualMicrophone


@contextmanager
def studio(data: Path, port: int = 0) -> Iterator[str]:
    """Its link."""
    words = [sys.executable, "-m", "sungrecall", "studio", "--data", str(data), "--port", str(port), "--no-browser"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            process.kill()


@contextmanager
def page_with(microphone: VirtualMicrophone, playwright: Playwright, chromium: str) -> Iterator[Page]:
    """It is allowed the microphone, which hears and plays through real PulseAudio streams."""
    microphone.plug_in("voice")
    microphone.run("pactl", "set-default-source", "voice").wait()
    env: dict[str, str | float | bool] = {**microphone.env, "PULSE_SOURCE": "voice"}
    with playwright.chromium.launch(executable_path=chromium, env=env, ignore_default_args=["--mute-audio"]) as browser:
        yield browser.new_context(permissions=["microphone"], viewport={"width": 1180, "height": 820}).new_page()
