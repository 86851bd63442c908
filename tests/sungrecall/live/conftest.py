import json
import os
from pathlib import Path

import numpy as np
import pytest

from tests.sungrecall.live.takes import voice, written
from tests.virtual_microphone import microphone  # noqa: F401


@pytest.fixture(scope="session")
def sung(tmp_path_factory):
    """A recording of the melody, sung perfectly."""
    return written(tmp_path_factory.mktemp("sung") / "sung.wav", voice())


@pytest.fixture
def fake_driver(monkeypatch, tmp_path):
    """Call it with the audio that the fake device is to deliver, and with how the device is to behave."""

    def install(audio=(0,), **script):
        audio = np.asarray(audio, dtype=np.float32).reshape(len(audio), -1)
        np.save(tmp_path / "delivered.npy", audio)
        usual = {"audio": str(tmp_path / "delivered.npy"), "rate": 16000, "names": ["Built-in"], "speed": 4}
        monkeypatch.setenv("FAKE_DRIVER", json.dumps(usual | {"channels": audio.shape[1]} | script))
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("fake_driver")), prepend=os.pathsep)

    return install
