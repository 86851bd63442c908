"""The system's Chromium."""

import shutil

import pytest


def whole_chromium():
    """For pages that ask for the microphone, which only this one can grant or refuse."""
    return shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on the PATH")


def lightest_chromium():
    """The same engine without a window's own pages, which cost over a second of CPU for each page that is opened."""
    return shutil.which("chromium-headless-shell") or whole_chromium()
