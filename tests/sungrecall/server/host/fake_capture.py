"""Chromium with a recording for its microphone."""

import time
from contextlib import ExitStack

import pytest
import soundfile

from tests.browsers import lightest_chromium
from tests.sungrecall.server.harness import RATE
from tests.sungrecall.server.host.harness import quiet

FAKE_DEVICE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@pytest.fixture
def fake_capture(playwright, tmp_path):
    """A page in a browser of its own, whose microphone gives these samples over and over."""
    errors = []
    with ExitStack() as running:

        def open_page(samples, rate, *arguments, **device):
            soundfile.write(path := tmp_path / f"{time.monotonic_ns()}.wav", samples, rate)
            fake = [*FAKE_DEVICE, f"--use-file-for-fake-audio-capture={path}", *arguments]
            browser = running.enter_context(playwright.chromium.launch(executable_path=lightest_chromium(), args=fake))
            page = browser.new_context(permissions=["microphone"], **device).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
            page.on(
                "request",
                lambda sent: (
                    sent.url.split("/")[2].split(":")[0] in ("127.0.0.1", "localhost") or errors.append(sent.url)
                ),
            )
            return page

        yield open_page
    assert errors == []


@pytest.fixture
def singer(fake_capture):
    """The same, in a quiet room."""

    def open_page(samples, *arguments, **device):
        return fake_capture(samples + quiet(len(samples) / RATE), RATE, *arguments, **device)

    return open_page
