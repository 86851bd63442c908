"""Measures the round trip from the speaker to the microphone."""

from dataclasses import dataclass

import numpy as np

from realtime.audio.capture import Capture
from realtime.audio.echo import LONGEST_DELAY, RATE, find_echo, narrow
from realtime.audio.sources import Source
from realtime.sound import Sound
from realtime.synth.stimuli import tick
from scoring.errors import InputError

BURSTS = (0.3, 0.55, 0.8, 1.05)
RUNS = 3
STEADY = 0.01
"""The most that the measurements may differ, in seconds."""
HOLD_CLOSE = "Hold the headphones against the microphone, turn the volume up, keep the room quiet and try again."


@dataclass(frozen=True)
class RoundTrip:
    latency: float
    spread: float
    device: dict[str, str | int | float]


def measure_round_trip(source: Source, runs: int = RUNS) -> RoundTrip:
    """Time bursts of noise on the same duplex stream that a sing-along uses.

    The stream is opened anew for each run, as it is for each take: some devices are steady only while they stay open.
    """
    rate = 3 * RATE
    bursts = np.zeros((len(BURSTS), round((BURSTS[-1] + 0.2) * rate)), dtype=np.float32)
    for seed, time in enumerate(BURSTS):
        burst = tick(rate, seed, seconds=0.15)
        bursts[seed, round(time * rate) :][: len(burst)] = burst
    sound = Sound(bursts.sum(axis=0), rate)

    delays: list[float] = []
    for _ in range(runs):
        with (
            source.open(sound, duplex=True) as stream,
            Capture(stream, limit=sound.duration + LONGEST_DELAY).running() as blocks,
        ):
            audio = list(blocks)
        if stream.fault:
            raise InputError(f"The sound device failed during the calibration: {stream.fault}.")
        if stream.dropped:
            raise InputError("Audio was lost during the calibration. Close other programs and try again.")
        recorded = narrow(np.concatenate(audio), stream.rate)
        if not recorded.any():
            raise InputError(f"No signal: check the microphone's permission. {HOLD_CLOSE}")
        echoes = [find_echo(narrow(burst, rate), recorded) for burst in bursts]
        heard = [echo.delay for echo in echoes if echo.found]
        if len(heard) < len(BURSTS) - 1:
            raise InputError(f"The microphone heard {len(heard)} of the {len(BURSTS)} test sounds. {HOLD_CLOSE}")
        delays += heard

    spread = max(delays) - min(delays)
    if spread > STEADY:
        raise InputError(
            f"The delay is unsteady, from {1000 * min(delays):.0f} to {1000 * max(delays):.0f} ms, and was not saved. "
            "Use wired devices, switch off the system's sound effects and try again."
        )
    return RoundTrip(round(float(np.median(delays)), 4), round(spread, 4), stream.device)
