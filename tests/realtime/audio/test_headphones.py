import numpy as np
import pytest

from realtime.audio.headphones import LeakWatch
from realtime.synth.singer import Voice, sing
from realtime.synth.stimuli import RATE, count_in, render
from tests.realtime.audio.test_gate import ROOMS, TARGET, blocks
from tests.rooms import mixed, noise, through_room


def leaks(counted, audio):
    watch = LeakWatch(counted.ticks, RATE)
    for block in blocks(audio):
        watch.push(block)
    watch.flush()
    return watch.found


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("since", [0, 3.5])
def test_a_leak_is_found_from_the_count_in_or_from_when_the_headphones_come_out(room, since):
    counted = count_in(render(TARGET, "tone"), TARGET)
    played = counted.sound.samples * (np.arange(len(counted.sound.samples)) >= since * RATE)
    assert leaks(counted, mixed(through_room(played, RATE, **room), noise(8, RATE, -65)))


def test_a_faint_leak_is_found_under_the_singer():
    counted = count_in(render(TARGET), TARGET)
    singer = sing(TARGET + np.array([counted.lead_in, counted.lead_in, 0]), rate=RATE)
    assert leaks(counted, mixed(through_room(counted.sound.samples, RATE, peak=0.01), singer, noise(8, RATE, -60)))


@pytest.mark.parametrize("timbre", ["piano", "doo", "tone"])
def test_a_perfect_singer_who_claps_along_is_no_leak(timbre):
    counted = count_in(render(TARGET, timbre), TARGET)
    notes = TARGET + np.array([counted.lead_in + 0.2, counted.lead_in + 0.2, 0])
    claps = [np.pad(noise(0.01, RATE, -10), (round((time + 0.2) * RATE), 0)) for time in counted.ticks]
    machine = Voice(vibrato_cents=0, scoop_cents=0, wander_cents=0)
    assert not leaks(counted, mixed(sing(notes, machine, rate=RATE), *claps))
    assert not leaks(counted, render(notes, timbre).samples)
