import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
import soundfile
from playwright.sync_api import sync_playwright

from tests.browsers import lightest_chromium, whole_chromium
from tests.sungrecall.server.harness import PASSCODE, RATE, voice
from tests.virtual_microphone import microphone  # noqa: F401


@pytest.fixture(scope="module")
def chromium():
    return whole_chromium()


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    """One for a module's tests, as starting it takes longer than many of them do."""
    with playwright.chromium.launch(executable_path=lightest_chromium()) as browser:
        yield browser


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.on("request", lambda sent: re.match(r"https?://(?!127\.0\.0\.1)", sent.url) and errors.append(sent.url))
        yield page
    assert errors == []


@pytest.fixture
def command(tmp_path):
    """Starts `sungrecall kiosk`, and gives the process and its port."""
    with ExitStack() as running:

        def start(*study, port=0):
            options = ["--data", tmp_path / "data", "--port", str(port), "--no-browser", "--passcode", PASSCODE]
            words = [sys.executable, "-m", "sungrecall", "kiosk", *study, *options]
            process = running.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
            running.callback(process.kill)
            return process, int(next(found for line in process.stderr if (found := re.search(r"1:(\d+)/", line)))[1])

        yield start


@pytest.fixture
def sing(microphone, tmp_path):  # noqa: F811
    def sing(melody, transpose=0):
        path = tmp_path / f"{len(microphone.children)}.wav"
        soundfile.write(path, voice(melody, transpose), RATE)
        return microphone.sing(path)

    return sing
