"""Voices that break other tools, each with the notes that we owe."""

import numpy as np
import pytest
import soundfile
from scipy import signal

import sungrecall
from realtime.hearing.transcriber import Transcriber, transcribe_blocks
from realtime.synth.singer import Voice, sing
from tests.realtime.hearing.test_transcriber import assert_same, stream
from tests.tones import HARMONICS, RATE, clock, held, rest, take, tone

timbres = pytest.mark.parametrize("harmonics", HARMONICS.values(), ids=HARMONICS)
ranges = pytest.mark.parametrize("pitch", [45, 57, 69])


def notes(audio, rate=RATE):
    return transcribe_blocks([audio], rate).notes


def pitches(audio):
    return notes(audio)[:, 2].tolist()


@timbres
@ranges
@pytest.mark.parametrize("speed", [5, 6, 7])
def test_wide_vibrato_is_one_note_at_its_centre(pitch, harmonics, speed):
    audio = take(tone(pitch + np.sin(2 * np.pi * speed * clock(3)), harmonics=harmonics))
    assert pitches(audio) == pytest.approx([pitch], abs=0.1)


@timbres
@ranges
@pytest.mark.parametrize("seconds", [0.35, 1])
def test_a_scoop_belongs_to_the_note_it_reaches(pitch, harmonics, seconds):
    found = notes(take(tone(np.interp(clock(seconds), [0, 0.1], [pitch - 2, pitch]), harmonics=harmonics)))
    assert found[:, 2].tolist() == pytest.approx([pitch], abs=0.1)
    assert found[0, 0] == pytest.approx(0.4, abs=0.05)


@ranges
@pytest.mark.parametrize("syllables", ["da", "la", "na", "hum"])
def test_repeats_on_one_pitch_are_separate_notes(pitch, syllables):
    found = notes(sing([[0.4, 0.8, pitch], [0.8, 1.2, pitch], [1.2, 1.6, pitch]], Voice(syllables)))
    assert found[:, 0].tolist() == pytest.approx([0.4, 0.8, 1.2], abs=0.05)


@ranges
def test_repeats_parted_only_by_a_dip_are_separate_notes(pitch):
    time = clock(1.2)
    dips = -25 * sum(np.exp(-(((time - at) / 0.025) ** 2)) for at in (0.4, 0.8))
    assert pitches(take(tone(np.full(len(time), pitch), dips))) == pytest.approx([pitch] * 3, abs=0.1)


@timbres
@ranges
@pytest.mark.parametrize("step", [1, -1, 12, -5])
@pytest.mark.parametrize("glide", [0.002, 0.08])
def test_a_legato_step_is_two_notes(pitch, harmonics, step, glide):
    contour = np.interp(clock(1.2), [0.6 - glide / 2, 0.6 + glide / 2], [pitch, pitch + step])
    found = notes(take(tone(contour, harmonics=harmonics)))
    assert found[:, 2].tolist() == pytest.approx([pitch, pitch + step], abs=0.2)
    assert found[1, 0] == pytest.approx(1.0, abs=0.05)


@timbres
@ranges
@pytest.mark.parametrize("step", [1, -2, -5, 12])
def test_a_slow_slide_joins_two_notes_and_is_none_itself(pitch, harmonics, step):
    found = notes(take(tone(np.interp(clock(1.2), [0.5, 0.7], [pitch, pitch + step]), harmonics=harmonics)))
    assert found[:, 2].tolist() == pytest.approx([pitch, pitch + step], abs=0.2)
    assert 0.9 <= found[1, 0] <= 1.1


@timbres
@ranges
@pytest.mark.parametrize(("fade_db", "drift"), [(20, 0), (0, 0.6), (20, 0.6)])
def test_a_note_that_fades_or_drifts_stays_whole(pitch, harmonics, fade_db, drift):
    share = clock(3) / 3
    found = notes(take(tone(pitch - drift * share, -fade_db * share, harmonics)))
    assert found[:, :2].ravel().tolist() == pytest.approx([0.4, 3.4], abs=0.1)


@pytest.mark.parametrize("pitch", [40, 43, 48, 55, 72])
@pytest.mark.parametrize("fundamental", [0.5, 0.2])
def test_a_strong_second_harmonic_keeps_the_low_octave_and_a_leap_survives(pitch, fundamental):
    voice = {"harmonics": (fundamental, 1, 0.2, 0.3, 0.05)}
    audio = take(held(pitch, 0.6, **voice), rest(0.05), held(pitch + 12, 0.4), rest(0.05), held(pitch, 0.6, **voice))
    assert pitches(audio) == pytest.approx([pitch, pitch + 12, pitch], abs=0.2)


@timbres
@ranges
def test_a_flat_note_is_measured_within_five_cents(pitch, harmonics):
    assert pitches(take(held(pitch - 0.35, 1, harmonics=harmonics))) == pytest.approx([pitch - 0.35], abs=0.05)


@ranges
def test_a_quarter_tone_does_not_flicker(pitch):
    audio = take(tone(pitch + 0.5 + 0.15 * np.sin(2 * np.pi * 3 * clock(2))))
    transcriber = Transcriber(RATE, live=True)
    sent = [note for block in np.array_split(audio, 200) for note in transcriber.push(block).notes]
    assert {note.index for note in sent + transcriber.flush().notes} == {0}
    assert transcriber.transcription().notes[0, 2] == pytest.approx(pitch + 0.5, abs=0.05)


@pytest.mark.parametrize("voice", ["a", "da", "hum", *(f"{name} tone" for name in HARMONICS)])
def test_every_note_from_c2_to_c6(voice):
    wanted = list(range(36, 85))
    if voice.endswith("tone"):
        harmonics = HARMONICS[voice.split()[0]]
        audio = take(*(part for pitch in wanted for part in (held(pitch, 0.4, harmonics=harmonics), rest(0.1))))
    else:
        audio = sing([[0.4 + i / 2, 0.8 + i / 2, pitch] for i, pitch in enumerate(wanted)], Voice(voice))
    assert pitches(audio) == pytest.approx(wanted, abs=0.2)


def noise(seconds, band=None):
    white = np.random.default_rng(1).standard_normal(int(seconds * RATE))
    return signal.sosfilt(signal.butter(2, band, "bandpass", fs=RATE, output="sos"), white) if band else white


def mains(hz, gains):
    return 0.01 * sum(gain * np.sin(2 * np.pi * hz * k * clock(4)) for k, gain in enumerate(gains, 1))


NOT_SINGING = {
    "silence": lambda: rest(3),
    "hiss": lambda: 0.02 * noise(4),
    "rumble": lambda: 0.1 * noise(4, (40, 200)),
    "breaths": lambda: np.tile(np.append(0.1 * noise(0.5, (800, 2200)) * np.hanning(RATE // 2), rest(0.5)), 3),
    "click": lambda: np.concatenate([rest(1), [0.9, -0.7], rest(1)]),
    "knock": lambda: np.concatenate([rest(1), noise(0.1, (100, 900)) * np.exp(-clock(0.1) / 0.015), rest(1)]),
    "50 Hz hum": lambda: mains(50, (1, 0.5, 0.6, 0.1, 0.2)),
    "60 Hz hum": lambda: mains(60, (1, 0.5, 0.3)),
    "100 Hz buzz": lambda: mains(100, (1, 0.5, 0.3, 0.2)),
    "120 Hz buzz": lambda: mains(120, (1, 0.5, 0.3, 0.2)),
}


@pytest.mark.parametrize("sound", NOT_SINGING)
def test_other_sounds_are_no_notes(sound):
    assert pitches(take(NOT_SINGING[sound](), before=0, after=0)) == []


@timbres
def test_notes_at_the_very_start_and_end_count(harmonics):
    audio = take(held(57, 1, harmonics=harmonics), rest(0.1), held(60, 1, harmonics=harmonics), before=0, after=0)
    found = notes(audio[RATE // 2 : int(1.4 * RATE)])
    assert found.ravel().tolist() == pytest.approx([0, 0.5, 57, 0.6, 0.9, 60], abs=0.05)


def test_a_quieter_take_has_the_same_notes(shared):
    audio, rate = soundfile.read(shared / "data/vocadito/vocadito_1.flac", dtype="float32")
    np.testing.assert_allclose(notes(audio * 10 ** (-30 / 20), rate), notes(audio, rate), atol=0.01)


@pytest.mark.parametrize(
    ("name", "melody"),
    [("low_bass", "bpm=100 A1 B1 C2 D2 E2 D2 B1 A1"), ("noise_gate", "bpm=75 C4 D4 E4 G4 F4 E4 D4 C4")],
)
def test_a_low_bass_and_a_voice_through_a_noise_gate_are_heard_whole(shared, name, melody):
    result = sungrecall.score(melody, shared / f"cases/{name}.flac")
    assert result.correctness >= 0.9
    assert result.sung_notes == 8


@pytest.mark.parametrize("sizes", [[256], [1, 0, 4099, 37]])
def test_live_mends_the_same_holes(shared, sizes):
    audio, rate = soundfile.read(shared / "cases/noise_gate.flac", dtype="float32")
    assert_same(stream(audio, rate, sizes)[0], transcribe_blocks([audio], rate))


def test_repeated_notes_are_not_taken_for_holes_if_the_room_is_heard_between_them_or_never():
    repeats = [part for _ in range(3) for part in (held(60, 0.3), rest(0.17))]
    silent_between = np.concatenate([rest(0.4), *repeats]).astype(np.float32)
    assert len(notes(silent_between)) == len(notes(take(*repeats))) == 3


@timbres
@ranges
def test_a_wide_slow_vibrato_is_one_note(pitch, harmonics):
    audio = take(tone(pitch + 1.2 * np.sin(2 * np.pi * 4 * clock(3)), harmonics=harmonics))
    assert pitches(audio) == pytest.approx([pitch], abs=0.2)
