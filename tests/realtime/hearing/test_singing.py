"""Only the singer is heard. The recordings in `cases` were made apart from the training data."""

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from realtime.hearing.transcriber import transcribe_blocks
from realtime.synth.singer import Voice, sing
from realtime.synth.stimuli import render
from tests.realtime.hearing.test_transcriber import assert_same, stream
from tests.tones import HARMONICS, RATE, held, rest, take
from training.recordings import read_audio, recordings

TWINKLE = sungrecall.melody("twinkle") + np.array([0.4, 0.4, 0])


def hear(*parts, **options):
    return transcribe_blocks([take(*parts, before=0)], RATE, **options)


def piano(notes):
    sound = render(notes, "piano")
    return soxr.resample(sound.samples, sound.rate, RATE)


def test_a_whistle_keeps_its_octave(shared):
    heard = sungrecall.transcribe(shared / "cases/whistle.flac")
    assert heard.notes[:, 2].tolist() == pytest.approx([84, 86, 88, 89, 91, 93, 91, 88, 86, 84], abs=0.3)


def test_the_stimulus_alone_gets_no_score_unless_any_sound_is_wanted(shared):
    result = sungrecall.score("twinkle", shared / "cases/stimulus_only.flac")
    assert set(result.scores.values()) == {None}
    assert "no_singing" in result.flags
    assert [stretch["sound"] for stretch in result.left_out] == ["instrument"]
    played = sungrecall.score("twinkle", shared / "cases/stimulus_only.flac", any_sound=True)
    assert (played.correct_notes, played.passed, played.left_out) == (14, True, [])


def test_the_stimulus_does_not_pass_a_wrong_tune(shared):
    result = sungrecall.score("twinkle", shared / "cases/stimulus_then_wrong_tune.flac")
    assert result.passed is False
    assert [stretch["sound"] for stretch in result.left_out] == ["instrument"]
    assert result.notes[0]["onset"] > result.left_out[0]["end"]


def test_talk_does_not_spoil_the_right_tune(shared):
    result = sungrecall.score("twinkle", shared / "cases/speech_then_right_tune.flac")
    assert result.opti3 == pytest.approx(1)
    assert [stretch["sound"] for stretch in result.left_out] == ["speech"]


def test_our_own_piano_is_left_out_of_the_notes_and_the_pitch_track():
    played = piano(TWINKLE)
    heard = hear(played, rest(0.3), sing(TWINKLE))
    (stretch,) = heard.left_out
    assert (stretch.sound, heard.flags) == ("instrument", ("sounds_left_out",))
    assert (stretch.start, stretch.end) == pytest.approx((TWINKLE[0, 0], TWINKLE[-1, 1]), abs=0.15)
    assert heard.notes[:, 0] == pytest.approx(TWINKLE[:, 0] + len(played) / RATE + 0.3, abs=0.05)
    assert not heard.contour.hz[heard.contour.time < len(played) / RATE].any()


@pytest.mark.parametrize("sizes", [[256], [1, 0, 4099, 37]])
@pytest.mark.parametrize("name", ["speech_then_right_tune", "stimulus_then_wrong_tune"])
def test_live_leaves_out_the_same_and_withdraws_what_it_showed(shared, name, sizes):
    audio, rate = soundfile.read(shared / f"cases/{name}.flac", dtype="float32")
    whole, (live, events) = transcribe_blocks([audio], rate), stream(audio, rate, sizes)
    assert_same(live, whole)
    ((told_at, stretch),) = [(now, stretch) for now, heard in events for stretch in heard.left_out]
    assert (stretch.start, stretch.end) == pytest.approx((whole.left_out[0].start, whole.left_out[0].end), abs=0.001)
    assert told_at < stretch.end + 3.5
    shown = {}
    for now, heard in events:
        shown |= {note.index: note for note in heard.notes}
        for index in heard.withdrawn:
            assert not shown.pop(index).final
        assert now < told_at or all(note.onset >= stretch.end for note in shown.values())


@settings(max_examples=30)
@given(
    st.integers(42, 76),
    st.sampled_from([0.2, 0.4, 1.5]),
    st.integers(1, 6),
    st.sampled_from([0, 2]),
    st.sampled_from(["da", "la", "a", "hum", "lyrics", *HARMONICS]),
)
def test_a_plain_voice_is_singing_even_on_one_pitch_or_for_one_note(pitch, seconds, count, step, voice):
    pitches = pitch + step * np.arange(count)
    if voice in HARMONICS and voice != "hum":
        parts = [part for one in pitches for part in (rest(0.08), held(one, seconds, harmonics=HARMONICS[voice]))]
    else:
        onsets = 0.4 + (seconds + 0.08) * np.arange(count)
        parts = [sing(np.column_stack([onsets, onsets + seconds, pitches]), Voice(voice))]
    heard = hear(*parts)
    assert (heard.left_out, heard.flags) == ((), ())
    assert set(heard.notes[:, 2].round()) == set(pitches)


def test_a_second_voice_is_flagged(shared):
    song = read_audio(shared / "data/vocadito/vocadito_1.flac")[: 10 * RATE]
    talk = np.concatenate([read_audio(path) for path in recordings(shared / "data", "speech", True)[-4:]])[: len(song)]
    assert "second_voice" in hear(song + 0.2 * talk * np.abs(song).max() / np.abs(talk).max()).flags
    assert hear(song).flags == ()


def ringing_hiss(seconds, delay, seed):
    """Noise with one echo, as off a desk or in WebKit's capture. It has a faint pitch."""
    hiss = np.random.default_rng(seed).standard_normal(int(seconds * RATE))
    return hiss + np.roll(hiss, delay)


@pytest.mark.parametrize("kind", ["hum", "blip", "hiss"])
@settings(max_examples=5)
@given(
    st.integers(40, 70),
    st.floats(0.3, 6),
    st.sampled_from([-35, -45, -60]),
)
def test_a_faint_sound_before_the_singer_is_no_note(kind, pitch, wait, under_db):
    sung = sing(sungrecall.melody("C4 E4 G4"))
    room = {
        "hum": held(pitch, wait),
        "blip": np.append(held(pitch, 0.15), rest(min(wait, 2.5))),
        "hiss": ringing_hiss(wait, delay=3 * pitch, seed=pitch),
    }[kind]
    room *= 10 ** (under_db / 20) * sung.std() / room[room != 0].std()
    audio = np.concatenate([room, sung, rest(0.4)]).astype(np.float32)
    heard = transcribe_blocks([audio], RATE)
    assert heard.notes[:, 2].round().tolist() == [60, 64, 67]
    assert_same(stream(audio, RATE, [1000])[0], heard)


def test_a_quiet_singers_first_note_is_kept_and_waits_only_for_the_second():
    audio = take(sing(sungrecall.melody("C4 E4 G4 C5")), after=3) / 100
    heard, events = stream(audio, RATE, [256])
    assert heard.notes[:, 2].round().tolist() == [60, 64, 67, 72]
    final_at = [now for now, each in events for note in each.notes if note.final]
    assert final_at == pytest.approx(heard.notes[[1, 1, 2, 3], 1] + 0.2, abs=0.1)


def test_a_soft_first_note_is_kept():
    heard = hear(rest(0.4), held(60, 0.5, gain_db=-20), rest(0.08), held(64, 0.5))
    assert heard.notes[:, 2].round().tolist() == [60, 64]
