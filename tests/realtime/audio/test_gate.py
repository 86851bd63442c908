import numpy as np
import pytest
import soundfile
import soxr

from realtime.audio.gate import StimulusGate
from realtime.hearing.transcriber import transcribe_blocks
from realtime.synth.singer import Voice, sing
from realtime.synth.stimuli import RATE, render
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
    assert sum(map(len, passed)) == pytest.approx(len(audio) - gate.start, abs=0.01 * RATE)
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
    assert all(kept)


@pytest.mark.parametrize("timbre", ["piano", "doo"])
@pytest.mark.parametrize("leak", [1e-9, 0.05, 0.3])
@pytest.mark.parametrize("early", [0.2, 1.3])
def test_a_singer_who_starts_before_the_model_has_ended_keeps_every_note(timbre, leak, early):
    stimulus = render(TARGET, timbre)
    first = stimulus.duration - early
    sung = TARGET + np.array([first - 0.3, first - 0.3, -5])
    echo = through_room(stimulus.samples, RATE, reverberation=0.4, direct_db=5, delay=0.05, peak=leak)
    start, notes = let_through(stimulus, mixed(echo, sing(sung, rate=RATE), noise(9, RATE, -65)))
    assert notes[:, 2] == pytest.approx(sung[:, 2], abs=0.3)
    assert start + notes[0, 0] == pytest.approx(first, abs=0.06)


def test_humming_along_is_not_part_of_the_recall():
    stimulus = render(TARGET)
    hummed = sing(TARGET[2:5] + np.array([0, 0, -12]), Voice("hum"), rate=RATE)
    recall = sing(TARGET + np.array([stimulus.duration, stimulus.duration, 0]), rate=RATE)
    _, notes = let_through(stimulus, mixed(hummed, recall, noise(9, RATE, -65)))
    assert notes[:, 2] == pytest.approx(TARGET[:, 2], abs=0.3)
