from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from realtime.audio.round_trip import measure_round_trip
from scoring.errors import InputError
from tests.rooms import mixed, noise, through_room


class Room:
    """A source whose delay is the next of `delays` each time it is opened."""

    def __init__(self, delays, peak=0.2, noise_db=-45, **faults):
        self.delays, self.peak, self.noise_db, self.faults = iter(delays), peak, noise_db, faults

    @contextmanager
    def open(self, sound, *, duplex):
        heard = through_room(sound.samples, sound.rate, delay=next(self.delays), peak=self.peak)
        audio = mixed(-heard, noise(3, sound.rate, self.noise_db))
        stream = {"rate": sound.rate, "channels": 2, "device": {}, "can_wait": True, "dropped": False, "fault": None}
        yield SimpleNamespace(**stream | self.faults, blocks=lambda over: [np.column_stack([0 * audio, audio])])


@pytest.mark.parametrize("delay", [0, 0.02, 0.12, 0.3, 1.2])
def test_the_delay_of_a_noisy_reverberant_room(delay):
    assert measure_round_trip(Room([delay] * 3)).latency == pytest.approx(delay, abs=0.001)


@pytest.mark.parametrize(
    ("room", "message"),
    [
        (Room([0.1, 0.1, 0.125]), "unsteady, from 100 to 125 ms"),
        (Room([0.1], peak=0), "heard 0 of the 4"),
        (Room([0.1], peak=0, noise_db=-np.inf), "No signal"),
        (Room([0.1], dropped=True), "Audio was lost"),
        (Room([0.1], fault="it broke"), "it broke"),
    ],
)
def test_a_doubtful_measurement_is_refused(room, message):
    with pytest.raises(InputError, match=message):
        measure_round_trip(room)
