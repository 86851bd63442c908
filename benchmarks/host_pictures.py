"""Remake the docs' pictures of the host, with the synthetic singer on a phone."""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.kiosk_pictures import AMATEUR, IMAGES
from realtime.synth.singer import sing
from sungrecall.formats.targets import read_target
from sungrecall.server.host.limits import Capacity
from tests.sungrecall.server.harness import RATE
from tests.sungrecall.server.host.harness import Visitor, hosting, quiet
from tests.sungrecall.server.kiosk.driving import press, see, sign_in

STUDY = """title = "Sing it back"
feedback = "live"
[[blocks]]
type = "instructions"
title = "Ready?"
text = "Put on your headset."
[[blocks]]
type = "recall"
melodies = ["arpeggio", "lick", "five-note"]
"""
SINGS_AFTER = 6.5
"""Seconds from the opening of the microphone, by when the melody has been played."""
HEIGHT = 480


def photograph(page: Page, name: str) -> None:
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    small = picture.resize((picture.width * HEIGHT // picture.height, HEIGHT), Image.Resampling.LANCZOS)
    small.quantize(128, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"host-{name}.png", optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch = Path(name)
        (scratch / "study.toml").write_text(STUDY)
        sung = np.pad(sing(read_target("arpeggio") + np.array([SINGS_AFTER, SINGS_AFTER, 0]), AMATEUR), (0, 9 * RATE))
        soundfile.write(scratch / "sung.wav", sung + quiet(len(sung) / RATE), RATE)
        fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={scratch / 'sung.wav'}"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=fake)
        with hosting(scratch / "study.toml", scratch / "class-data", Capacity(30, 100, 10**9)) as (_, port):
            for label in ("P02", "P03"):
                Visitor(port).sign_in(label)
            phone = browser.new_page(permissions=["microphone"], viewport={"width": 390, "height": 664}, is_mobile=True)
            phone.goto(f"http://127.0.0.1:{port}/?id=P01")
            for button in ("Start", "Continue", "Play"):
                press(phone, button)
            see(phone, "Sing now")
            phone.wait_for_timeout(4200)
            photograph(phone, "phone")
            desk = browser.new_page(viewport={"width": 1024, "height": 600})
            sign_in(desk, port)
            desk.get_by_text(name).evaluate("line => line.textContent = 'class-data'")
            photograph(desk, "now")


if __name__ == "__main__":
    main()
