import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

import realtime  # noqa: F401 (turns onnxruntime's telemetry off, before a test can import it)
from tests.browsers import lightest_chromium

# Idle BLAS threads spin, on the core that another test worker needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_OPT", "0")  # pYIN takes far longer to compile than to run here

REAL_TIME_FIXTURES, PRIORITY = {"microphone", "fake_capture", "fake_driver"}, 10

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=10)  # for .ci/other-versions
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's recordings, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A test that is marked `alone` waits for those of other processes to end, and none starts until it has."""
    if sys.platform == "win32" or os.environ.get("SUNGRECALL_IN_SPARE_TIME"):  # such a run gives way by itself
        return (yield)
    import fcntl

    with Path(__file__).open("rb") as running:  # any file that all the processes know will do for a lock
        with item.config.inipath.open("rb") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        try:
            return (yield)
        finally:
            fcntl.flock(running, fcntl.LOCK_UN)  # a forked child may have it open still


def is_real_time(item):
    return bool(REAL_TIME_FIXTURES & set(getattr(item, "fixturenames", ())))


def pytest_collection_modifyitems(items):
    """So that one worker does the waiting from the start while the others compute, and no long test is left to last."""

    def urgency(item):
        return bool(item.get_closest_marker("alone")), bool(item.get_closest_marker("long")), is_real_time(item)

    items.sort(key=urgency, reverse=True)


@pytest.fixture(autouse=True)
def first_call_on_the_cores(request):
    """For a test that plays in real time, and the processes that it starts, where the system allows it."""
    is_raised = False
    if is_real_time(request.node):
        with suppress(PermissionError, AttributeError):  # Windows has no `nice`
            os.nice(-PRIORITY)
            is_raised = True
    yield
    if is_raised:
        os.nice(PRIORITY)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if missing := [module for module in mark.args if find_spec(module) is None]:
            pytest.skip(f"needs {', '.join(missing)}, which a plain install has on Python 3.11 to 3.14")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SUNGRECALL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped here: {report.longrepr}"
    return report


@pytest.fixture
def chromium_page():
    """A page in the system's Chromium."""
    program = lightest_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page()
        browser.close()
