"""Measures the round trip from the speaker to the microphone."""

from dataclasses import dataclass

import numpy as np

from realtime.audio.capture import Capture
from realtime.audio.echo import LONGEST_DELAY, RATE, find_echo, narrow
from realtime.audio.sources import Source
from realtime.sound import Samples, Sound
from realtime.synth.stimuli import tick
from scoring.errors import InputError

# The numbers are our own choices.
BURSTS = (0.3, 0.55, 0.8, 1.05)
"""When each burst of noise starts in the test sound, in seconds."""
BURST_SECONDS = 0.15
SOUND_SECONDS = BURSTS[-1] + 0.2  # a little silence follows the last burst
SOUND_RATE = 3 * RATE
LEAST_HEARD = len(BURSTS) - 1
"""One burst in each run may be drowned by a noise in the room."""
RUNS = 3
STEADY = 0.01
"""The most that the measurements may differ, in seconds."""
HOLD_CLOSE = "Hold the headphones against the microphone, turn the volume up, keep the room quiet and try again."


class CutOffError(InputError):
    """The recording failed, whatever the microphone could hear."""


@dataclass(frozen=True)
class RoundTrip:
    """The measured delay from the speaker to the microphone of `device`."""

    latency: float
    """The median over all the bursts, in seconds."""
    spread: float
    """The longest delay less the shortest, in seconds."""
    device: dict[str, str | int | float]


def measure_round_trip(source: Source, runs: int = RUNS) -> RoundTrip:
    """Time bursts of noise on the same duplex stream that a sing-along uses.

    The stream is opened anew for each run, as it is for each take: some devices are steady only while they stay open.
    """
    bursts = _bursts()
    sound = Sound(bursts.sum(axis=0), SOUND_RATE)

    delays: list[float] = []
    for _ in range(runs):
        with (
            source.open(sound, duplex=True) as stream,
            Capture(stream, limit=sound.duration + LONGEST_DELAY).running() as blocks,
        ):
            audio = list(blocks)
        if stream.fault:
            raise CutOffError(f"The sound device failed during the calibration: {stream.fault}.")
        if stream.dropped or not audio:
            raise CutOffError("Audio was lost during the calibration. Close other programs and try again.")
        recorded = narrow(np.concatenate(audio), stream.rate)
        if not recorded.any():
            raise InputError(f"No signal: check the microphone's permission. {HOLD_CLOSE}")
        echoes = [find_echo(narrow(burst, SOUND_RATE), recorded) for burst in bursts]
        heard = [echo.delay for echo in echoes if echo.found]
        if len(heard) < LEAST_HEARD:
            raise InputError(f"The microphone heard {len(heard)} of the {len(BURSTS)} test sounds. {HOLD_CLOSE}")
        delays += heard

    spread = max(delays) - min(delays)
    if spread > STEADY:
        raise InputError(
            f"The delay is unsteady, from {1000 * min(delays):.0f} to {1000 * max(delays):.0f} ms, and was not saved. "
            "Use wired devices, switch off the system's sound effects and try again."
        )
    return RoundTrip(round(float(np.median(delays)), 4), round(spread, 4), stream.device)


def _bursts() -> Samples:
    """Each burst alone, at its place in the test sound, shaped (bursts, samples)."""
    bursts = np.zeros((len(BURSTS), round(SOUND_SECONDS * SOUND_RATE)), dtype=np.float32)
    for seed, time in enumerate(BURSTS):
        burst = tick(SOUND_RATE, seed, seconds=BURST_SECONDS)
        bursts[seed, round(time * SOUND_RATE) :][: len(burst)] = burst
    return bursts
