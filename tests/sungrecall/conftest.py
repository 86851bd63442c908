from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.sungrecall.server.harness import Experimenter, Participant, Singer, serving


@pytest.fixture
def write_study(tmp_path):
    def write(text, title="Test"):
        path = tmp_path / "study.toml"
        path.write_text(f'title = "{title}"\n{text}', encoding="utf-8")
        return path

    return write


@pytest.fixture
def lab(tmp_path, write_study):
    """Starts a kiosk on a study's text. Calling it again stops the last one and reopens the same folder."""
    with ExitStack() as running:

        def start(text, title="Test"):
            running.close()
            singer = Singer(tmp_path / "singer.wav")
            kiosk, port = running.enter_context(serving(write_study(text, title), tmp_path / "data", singer))

            def perform(person, samples, **options):
                singer.script.append(samples)
                return person.sing(**options)

            return SimpleNamespace(
                folder=kiosk.folder,
                port=port,
                singer=singer,
                perform=perform,
                arrive=lambda label: Participant(port).arrive(label),
                experimenter=lambda: Experimenter(port),
            )

        yield start
