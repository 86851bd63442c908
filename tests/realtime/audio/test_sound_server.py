"""The watch on the sound server, under PortAudio's own PulseAudio host API.

Debian's PortAudio lacks that host API, so the virtual microphone is listed under its name.
"""

from dataclasses import replace

import pytest

from realtime.audio import sound_server
from realtime.audio.devices import Driver
from realtime.audio.sound_card import SoundCard
from tests.virtual_microphone import microphone  # noqa: F401


@pytest.fixture
def server(request, monkeypatch):
    listed = Driver.devices

    def relabelled(driver):
        return [replace(device, host_api="PulseAudio", inputs=1) for device in listed(driver)]

    monkeypatch.setattr(Driver, "devices", relabelled)
    return request.getfixturevalue("microphone")


def fault_after(action):
    """Record for a second, act, and record until the take fails or five more have passed."""
    with SoundCard().open() as stream:
        seconds = 0
        for block in stream.blocks(over=lambda: False):
            before, seconds = seconds, seconds + len(block) / stream.rate
            if before < 1 <= seconds:
                action()
            if seconds > 6:
                break
        return stream.fault or "no fault"


@pytest.mark.parametrize(("action", "fault"), [("unplug", "was unplugged"), ("mute", "was muted")])
def test_a_microphone_that_is_lost_ends_the_take(server, action, fault):
    assert fault in fault_after(getattr(server, action))


def test_a_stream_that_connects_after_the_first_look_is_watched_too(server, monkeypatch):
    looks, source_of = [], sound_server._source_of

    def absent_at_first(pid):
        looks.append(pid)
        return source_of(pid) if len(looks) > 1 else None

    monkeypatch.setattr(sound_server, "_source_of", absent_at_first)
    assert "was muted" in fault_after(server.mute)
