from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from sungrecall.server.host.limits import Capacity
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import open_folder
from tests.studies import table
from tests.sungrecall.server.harness import PASSCODE, Experimenter
from tests.sungrecall.server.host.fake_capture import fake_capture, singer  # noqa: F401
from tests.sungrecall.server.host.harness import Visitor, hosting, start_command
from tests.sungrecall.server.kiosk.conftest import browser, chromium, page, playwright  # noqa: F401
from tests.virtual_microphone import microphone  # noqa: F401


@pytest.fixture
def hall(tmp_path, write_study, monkeypatch):
    """Starts a host on a study's text. A new one stops the last. Audio may come at once, unless it is `paced`."""
    with ExitStack() as running:

        def start(text, *, seats=30, visits=1000, disk_bytes=10**9, paced=False, port=0):
            running.close()
            if not paced:
                monkeypatch.setattr("sungrecall.server.host.transfer.AHEAD", 100)
            capacity = Capacity(seats, visits, disk_bytes)
            host, port = running.enter_context(hosting(write_study(text), tmp_path / "data", capacity, port))

            def arrive(label):
                person = Visitor(port)
                assert "token" in person.sign_in(label)
                return person

            return SimpleNamespace(host=host, port=port, arrive=arrive, experimenter=lambda: Experimenter(port))

        yield start


@pytest.fixture
def exported(tmp_path):
    def exported(name, *columns):
        export_folder(open_folder(tmp_path / "data"), tmp_path / "out")
        rows = table(tmp_path / f"out/{name}.csv")
        return [tuple(row[column] for column in columns) for row in rows] if columns else rows

    return exported


@pytest.fixture
def command(tmp_path):
    """Starts `sungrecall host`, and gives the process and what it said."""
    with ExitStack() as running:

        def start(*arguments, port=0, passcode=PASSCODE):
            process, said = start_command(
                *arguments, "--data", tmp_path / "data", "--port", port, "--passcode", passcode
            )
            running.enter_context(process)
            running.callback(process.kill)
            return process, said

        yield start
