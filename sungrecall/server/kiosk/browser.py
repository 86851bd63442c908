"""Opens the kiosk's page full screen."""

import os
import shutil
import subprocess
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager

KIOSK_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@contextmanager
def full_screen(address: str) -> Iterator[None]:
    """A browser in kiosk mode with a throwaway profile, or else the usual one, which fills the screen at a touch."""
    program = next(filter(None, map(shutil.which, KIOSK_BROWSERS)), None)
    if program is None:
        webbrowser.open(f"{address}#full-screen")
        yield
        return
    with tempfile.TemporaryDirectory(prefix="sungrecall-browser-", ignore_cleanup_errors=True) as profile:
        options = ["--kiosk", "--no-first-run", "--no-default-browser-check", "--disable-features=Translate"]
        options += ["--disable-pinch", "--disable-background-networking", f"--user-data-dir={profile}"]
        with subprocess.Popen(
            [program, *options, address], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            try:
                yield
            finally:
                run.terminate()
