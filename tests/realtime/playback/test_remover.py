"""A known sound, through loudspeakers and rooms that it has never met."""

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from realtime.hearing.transcriber import transcribe_blocks
from realtime.playback.remover import Remover
from realtime.sound import Sound
from realtime.synth.singer import Voice, sing
from realtime.synth.stimuli import count_in, render
from tests.rooms import mixed, noise, through_room
from training.recordings import read_audio, read_labels

RATE = 16000
TUNE = np.array([[0.3 + 0.4 * k, 0.7 + 0.4 * k, pitch] for k, pitch in enumerate([60, 62, 64, 67, 65, 64, 62, 60])])
MODEL = sing(TUNE, Voice("da", vibrato_cents=30), seed=3)


def cleaned(sound, heard, rate=RATE, pieces=1, **how):
    remover = Remover(sound, rate, **{"sung_over": True} | how)
    return np.concatenate(list(remover.clean(np.array_split(heard[:, None], pieces))))[:, 0], remover


def fall_db(before, after):
    return 10 * np.log10(np.sum(before**2) / np.sum(after**2))


def sing_along(timbre):
    sound = count_in(render(TUNE, timbre), TUNE).sound
    return Sound(soxr.resample(sound.samples, sound.rate, RATE), RATE)


@pytest.mark.parametrize(("drift", "drive"), [(0, 0), (150e-6, 0), (-150e-6, 0), (80e-6, 1.5)])
def test_a_backing_goes_from_under_a_singer_though_its_clock_drifts_and_its_speaker_distorts(shared, drift, drive):
    band = np.concatenate([read_audio(path) for path in sorted((shared / "data/backing").glob("*.ogg"))[40:44]])
    voice = read_audio(shared / "data/vocadito/vocadito_1.flac")[: 20 * RATE]
    played = np.tanh(drive * band / np.abs(band).max()) if drive else band
    echo = through_room(soxr.resample(played, RATE, RATE * (1 + drift)), RATE, delay=0.2)[: len(voice)]
    echo *= voice.std() / echo.std()
    rest, _ = cleaned(Sound(band, RATE), voice + echo, held_until=2)
    assert fall_db(echo, rest - voice) > 11


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_the_delay_is_found_and_the_sound_goes_at_any_rate(rate):
    sound = sing_along("doo")
    echo = through_room(soxr.resample(sound.samples, RATE, rate), rate, delay=0.25, direct_db=5)
    rest, remover = cleaned(sound, mixed(echo, noise(7, rate, -70)), rate)
    assert remover.began == pytest.approx(0.25, abs=0.005)
    assert fall_db(echo[3 * rate :], rest[3 * rate :]) > 35


@settings(max_examples=6)
@given(st.integers(2, 900), st.sampled_from([0, 2, np.inf]))
def test_any_block_sizes_give_the_same_samples(pieces, held_until):
    heard = mixed(through_room(MODEL, RATE, delay=0.4), sing(TUNE + np.array([2, 2, -7])), noise(7, RATE, -60))
    whole, in_pieces = (cleaned(Sound(MODEL, RATE), heard, pieces=n, held_until=held_until)[0] for n in (1, pieces))
    assert len(whole) == len(heard)
    np.testing.assert_allclose(in_pieces, whole, atol=1e-6)


@pytest.mark.parametrize("timbre", ["piano", "doo", "tone"])
def test_a_singer_in_unison_is_never_taken_for_the_sound(shared, timbre):
    for path in sorted((shared / "data/pjs").glob("*.flac"))[:5]:
        notes, voice = read_labels(path)[:12], read_audio(path)[: 5 * RATE]
        notes[:, 2] = notes[:, 2].round()
        for singer in (voice, sing(notes)):
            assert np.array_equal(cleaned(render(notes, timbre), singer, held_until=np.inf)[0], singer)


def test_a_model_that_is_played_twice_goes_both_times():
    twice = np.concatenate([MODEL, np.zeros(RATE // 2, np.float32), MODEL])
    echo = through_room(twice, RATE, delay=3.3, direct_db=3)
    rest, _ = cleaned(Sound(MODEL, RATE), mixed(echo, noise(13, RATE, -70)), held_until=np.inf, sung_over=False)
    assert len(transcribe_blocks([echo], RATE)) == 2 * len(TUNE)
    assert len(transcribe_blocks([rest], RATE)) == 0


def test_a_jump_in_the_playback_is_followed(shared):
    band = np.concatenate([read_audio(path) for path in sorted((shared / "data/backing").glob("*.ogg"))[40:43]])
    echo = through_room(np.insert(band, 6 * RATE, np.zeros(700)), RATE, delay=0.1)
    rest, _ = cleaned(Sound(band, RATE), echo)
    assert fall_db(echo[9 * RATE :], rest[9 * RATE :]) > 10
