import numpy as np

from realtime.playback.mute import Mute

RATE = 16000
TIME = np.arange(RATE, dtype=np.float32) / RATE
ECHO = 0.1 * np.sin(2 * np.pi * 392 * TIME)


def test_an_echo_that_was_predicted_and_never_came_is_not_passed_on():
    passed_on = Mute(RATE, sung_over=True).apply(-ECHO, ECHO, ECHO)
    assert abs(passed_on @ ECHO) < 0.02 * (ECHO @ ECHO)


def test_a_singer_beside_it_is():
    singer = 0.1 * np.sin(2 * np.pi * 262 * TIME)
    np.testing.assert_allclose(Mute(RATE, sung_over=True).apply(singer, ECHO, ECHO)[800:], singer[800:])
