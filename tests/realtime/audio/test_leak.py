import numpy as np
import pytest
import soundfile
import soxr

from realtime.audio.leak import LeakWatch, StimulusGate
from realtime.hearing.transcriber import transcribe_blocks
from realtime.synth.singer import Voice, sing
from realtime.synth.stimuli import RATE, count_in, render
from tests.rooms import mixed, noise, through_room

TARGET = np.array([[0.3 + 0.4 * k, 0.7 + 0.4 * k, pitch] for k, pitch in enumerate([60, 62, 64, 67, 65, 64, 62, 60])])
ROOMS = [
    {"reverberation": 0.2, "direct_db": 10, "delay": 0.03},
    {"reverberation": 0.6, "direct_db": -5, "delay": 0.7},
    {"reverberation": 1.5, "direct_db": -12, "delay": 0.3},
]


def blocks(audio):
    return np.array_split(audio[:, None], len(audio) // 600)


def let_through(stimulus, audio):
    gate, passed, frames, told = StimulusGate(stimulus, RATE, 0.05), [], 0, False
    for block in blocks(audio):
        if frames >= len(stimulus.samples) and not told:
            gate.played()
            told = True
        passed += gate.push(block)
        frames += len(block)
    assert np.array_equal(np.concatenate(passed)[:, 0], audio[gate.start :])
    return gate.start / RATE, transcribe_blocks(passed, RATE).notes


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize(("timbre", "target"), [("piano", TARGET), ("tone", TARGET[:1]), ("doo", TARGET[:3])])
@pytest.mark.parametrize("noise_db", [-45, -90])
def test_neither_the_stimulus_nor_its_echo_is_heard_as_singing(room, timbre, target, noise_db):
    stimulus = render(target, timbre)
    audio = mixed(through_room(stimulus.samples, RATE, **room), noise(stimulus.duration + 3.5, RATE, noise_db))
    assert len(let_through(stimulus, audio)[1]) == 0


@pytest.mark.parametrize("reverberation", [0.6, 1, 2])
@pytest.mark.parametrize("noise_db", [-45, -55])
@pytest.mark.parametrize("timbre", ["piano", "doo"])
def test_an_echo_that_has_sunk_to_the_level_of_the_noise_is_not_a_note(reverberation, noise_db, timbre):
    stimulus = render(TARGET + np.array([0, 0, 5]), timbre)
    echo = through_room(stimulus.samples, RATE, reverberation=reverberation, direct_db=-10, delay=0.1)
    assert len(let_through(stimulus, mixed(echo, noise(stimulus.duration + 4, RATE, noise_db)))[1]) == 0


def test_a_singer_who_comes_in_on_the_pitch_of_the_echo_keeps_the_first_note():
    stimulus = render(np.array([[0.3, 0.7, 55]]), "tone")
    first = stimulus.duration + 0.4
    singer = sing([[first, first + 0.5, 55], [first + 0.5, first + 1.5, 57]], rate=RATE)
    echo = through_room(stimulus.samples, RATE, reverberation=1, direct_db=-10, delay=0.1)
    start, notes = let_through(stimulus, mixed(echo, singer, noise(5, RATE, -55)))
    assert notes[:, 2] == pytest.approx([55, 57], abs=0.3)
    assert start + notes[0, 0] == pytest.approx(first, abs=0.05)


@pytest.mark.parametrize(("leak", "wait"), [(0.3, 0.35), (0.02, 0.2), (1e-9, 0.15)])
def test_a_singer_who_comes_straight_in_keeps_the_first_note(leak, wait):
    stimulus = render(TARGET)
    first = stimulus.duration + 0.03 + wait
    singer = sing([[first, first + 0.5, 55], [first + 0.5, first + 1.5, 57]], rate=RATE)
    start, notes = let_through(
        stimulus, mixed(through_room(stimulus.samples, RATE, **ROOMS[0], peak=leak), singer, noise(6, RATE, -65))
    )
    assert notes[:, 2] == pytest.approx([55, 57], abs=0.3)
    assert start + notes[0, 0] == pytest.approx(first, abs=0.05)


@pytest.mark.parametrize("timbre", ["piano", "doo", "tone"])
def test_a_real_singer_in_headphones_who_matches_a_short_note_at_once_is_not_taken_for_its_echo(shared, timbre):
    kept = []
    for labels in sorted((shared / "data/pjs").glob("*.notes.csv"))[:12]:
        notes = np.loadtxt(labels, delimiter=",", skiprows=1)[:, :3]
        onset, offset, pitch = notes[np.argmax(notes[:, 1] - notes[:, 0])]
        song, rate = soundfile.read(str(labels).replace(".notes.csv", ".flac"), dtype="float32")
        held = soxr.resample(song[round(onset * rate) : round(offset * rate)], rate, RATE)
        stimulus = render(np.array([[0.3, 0.8, round(pitch)]]), timbre)
        begins = stimulus.duration + 0.3
        start, _ = let_through(stimulus, mixed(np.pad(held, (round(begins * RATE), 0)), noise(5, RATE, -70)))
        kept.append(start <= begins + 0.03)
    assert len(kept) == 12
    assert np.mean(kept) > 0.8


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
