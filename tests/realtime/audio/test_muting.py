import numpy as np
import pytest
import soundfile

from realtime.audio.muting import MuteWatch
from tests.sungrecall.server.harness import RATE, voice


def was_muted(audio, rate):
    watch = MuteWatch(rate)
    for block in np.array_split(audio.astype(np.float32), 7):
        watch.push(block)
    return watch.was_muted


@pytest.fixture(scope="module")
def takes(shared):
    """Real singing, each with the middles of its notes."""
    paths = sorted((shared / "data/ssvd").glob("*.flac"))[::6]
    middles = (
        np.loadtxt(path.with_suffix(".notes.csv"), delimiter=",", skiprows=1)[:, :2].mean(axis=1) for path in paths
    )
    return [
        (*soundfile.read(path, dtype="float32", frames=400_000), own) for path, own in zip(paths, middles, strict=True)
    ]


def test_nobody_who_stops_singing_seems_muted_even_behind_a_noise_gate(takes):
    for audio, rate, _ in takes:
        slices = audio[: len(audio) // 400 * 400].reshape(-1, 400)
        gated = slices * (slices.std(axis=1, keepdims=True) > 0.03 * slices.std(axis=1).max())
        assert not was_muted(audio, rate) and not was_muted(gated.ravel(), rate)


@pytest.mark.parametrize("hiss", [0, 3e-4])
def test_a_mute_during_a_note_is_noticed(takes, hiss):
    noticed = [
        was_muted(np.concatenate([audio[: round(middle * rate)], np.random.default_rng(0).normal(0, hiss, rate)]), rate)
        for audio, rate, middles in takes
        for middle in middles[2:6]
    ]
    assert np.mean(noticed) >= 0.95


@pytest.mark.parametrize("pitch", ["A2", "E3", "G4", "D5"])
def test_a_voice_that_stops_short_is_not_muted_but_a_room_that_stops_is(pitch):
    room = np.random.default_rng(1).normal(0, 1e-3, 3 * RATE)
    sung = np.pad(voice(pitch), (0, 3 * RATE))[: 3 * RATE] + room
    assert not was_muted(sung, RATE)
    assert was_muted(sung * (np.arange(3 * RATE) < 2 * RATE), RATE)
