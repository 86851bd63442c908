import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from realtime.synth.stimuli import BEATS, count_in, render
from scoring.notes import midi_to_hz

TIMBRES = ["piano", "doo", "tone"]
MELODY = np.array([[0, 0.5, 40], [0.5, 0.6, 60], [0.6, 1.2, 60], [1.2, 3.2, 69.5], [3.5, 4, 84]])


@pytest.mark.parametrize("timbre", TIMBRES)
@pytest.mark.parametrize("pitch", [40, 57.3, 84])
def test_a_note_is_in_tune_to_a_cent(timbre, pitch):
    sound = render(np.array([[0, 1, pitch]]), timbre)
    spectrum = np.abs(np.fft.rfft(sound.samples * np.hanning(len(sound.samples)), 1 << 20))
    strongest = spectrum.argmax() * sound.rate / (1 << 20) / midi_to_hz(pitch)
    assert abs(1200 * np.log2(strongest / round(strongest))) < 1


@pytest.mark.parametrize("timbre", TIMBRES)
def test_every_note_is_as_loud_as_any_other(timbre):
    sound = render(MELODY, timbre)
    levels = [sound.samples[round(on * sound.rate) : round(off * sound.rate)].std() for on, off, _ in MELODY]
    assert 20 * np.log10(levels) == pytest.approx(-20, abs=0.1)


@pytest.mark.parametrize("timbre", TIMBRES)
def test_there_are_no_clicks(timbre):
    sound = render(MELODY, timbre)
    above_the_partials = sosfilt(butter(12, 8000, "high", fs=sound.rate, output="sos"), np.pad(sound.samples, 100))
    assert np.abs(above_the_partials).max() < 1e-4


def test_a_pickup_before_zero_sounds_like_any_first_note():
    early = MELODY - [0.25, 0.25, 0]
    counted, plain = count_in(render(early), early), count_in(render(MELODY), MELODY)
    np.testing.assert_allclose(counted.sound.samples, plain.sound.samples, atol=1e-6)
    assert counted.lead_in == pytest.approx(plain.lead_in + 0.25)


@pytest.mark.parametrize(("start", "stretch"), [(-9, 1), (0, 1), (0.3, 0.2), (20, 6)])
def test_the_count_in_leads_evenly_to_the_first_note(start, stretch):
    target = MELODY * [stretch, stretch, 1] + [start, start, 0]
    counted = count_in(render(target), target)
    assert counted.first_note == pytest.approx(counted.lead_in + start)
    beats = np.diff([*counted.ticks[:BEATS], counted.first_note])
    assert beats == pytest.approx(beats[0])
    assert 0.4 < beats[0] < 0.9
    assert counted.sound.duration >= counted.lead_in + target[-1, 1]
