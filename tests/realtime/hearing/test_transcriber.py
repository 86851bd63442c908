import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from realtime.hearing.transcriber import Transcriber, transcribe_blocks, transcribe_contour
from realtime.synth.singer import Voice, perform, sing
from scoring.errors import InputError
from scoring.notes import Contour, midi_to_hz

MELODY = np.array([[0.4, 0.8, 60], [0.8, 1.2, 62], [1.2, 1.6, 62], [1.6, 2.0, 67], [2.2, 2.8, 55]])


def stream(audio, rate, sizes):
    """The transcription, and all that was heard on the way with the seconds at which it came."""
    transcriber, events, start = Transcriber(rate, live=True), [], 0
    while start < len(audio):
        size = sizes[len(events) % len(sizes)]
        events.append((min(start + size, len(audio)) / rate, transcriber.push(audio[start : start + size])))
        start += size
    events.append((len(audio) / rate, transcriber.flush()))
    return transcriber.transcription(), events


def assert_same(one, other):
    np.testing.assert_allclose(one.notes[:, :2], other.notes[:, :2], atol=0.001)
    np.testing.assert_allclose(one.notes[:, 2], other.notes[:, 2], atol=0.01)
    assert one.flags == other.flags


def assert_melody(notes, start=0.0):
    np.testing.assert_allclose(notes[:, 0], MELODY[:, 0] + start, atol=0.05)
    np.testing.assert_allclose(notes[:, 2], MELODY[:, 2], atol=0.2)


@pytest.mark.parametrize("name", ["vocadito/vocadito_1.flac", "ssvd/1075.flac", "qbsh/recalls/person00001_00001.wav"])
@pytest.mark.parametrize("sizes", [[512], [1, 0, 4099, 37], [100_000]])
def test_block_sizes_do_not_change_real_notes(shared, name, sizes):
    audio, rate = soundfile.read(shared / "data" / name, dtype="float32")
    whole = transcribe_blocks([audio[: 9 * rate]], rate)
    assert len(whole) > 5
    assert_same(stream(audio[: 9 * rate], rate, sizes)[0], whole)


@settings(max_examples=10)
@given(
    st.lists(st.integers(50, 9000), min_size=1, max_size=5),
    st.sampled_from([8000, 16000, 22050, 44100, 96000]),
    st.floats(0.01, 3),
    st.integers(0, 99),
)
def test_any_blocks_rate_and_ending_give_the_same_notes(sizes, rate, seconds, seed):
    mono = sing(MELODY, Voice("lyrics", looseness=1), rate=rate, seed=seed)[: int(seconds * rate)]
    audio = np.column_stack([0.01 * mono, mono]) if seed % 2 else mono
    live, events = stream(audio, rate, sizes)
    assert_same(live, transcribe_blocks([audio], rate))
    times = live.notes[:, :2].ravel()
    assert (np.diff(times, prepend=0, append=seconds + 1e-4) >= 0).all()

    shown = {}
    for _, heard in events:
        for note in heard.notes:
            assert note.index <= len(shown)
            assert not (note.index in shown and shown[note.index].final)
            shown[note.index] = note
        for index in heard.withdrawn:
            assert not shown.pop(index).final
    assert [[note.onset, note.offset, note.pitch] for note in shown.values() if note.final] == live.notes.tolist()
    assert len(shown) == len(live)


def test_events_keep_their_deadlines_in_audio_time():
    result, events = stream(np.pad(sing(MELODY, rate=48000), (0, 9600)), 48000, [480])
    assert max(now - time for now, heard in events for time, _ in heard.pitches) <= 0.07
    for index, (onset, offset, _) in enumerate(result.notes):
        sent = [now for now, heard in events for note in heard.notes if note.index == index]
        assert sent[0] - onset <= 0.2
        assert sent[-1] - offset <= 0.3
    assert_melody(result.notes)


@pytest.mark.parametrize(("channels", "voiced"), [(2, 0), (2, 1), (8, 5)])
def test_the_voice_is_found_on_any_channel(channels, voiced):
    mono = sing(MELODY, rate=48000)
    audio = np.random.default_rng(0).normal(0.02, 0.002, (len(mono), channels)).astype(np.float32)
    audio[:, voiced] = mono
    np.testing.assert_allclose(
        transcribe_blocks([audio], 48000).notes, transcribe_blocks([mono], 48000).notes, atol=0.02
    )


def test_channels_in_antiphase_do_not_cancel():
    mono = sing(MELODY)
    assert_melody(transcribe_blocks([np.column_stack([mono, -mono])], 16000).notes)


def test_an_offset_in_the_samples_changes_nothing():
    assert_melody(transcribe_blocks([0.05 * sing(MELODY) + 0.2], 16000).notes)


def test_faults_are_flagged_and_a_good_take_is_not():
    audio = sing(MELODY)
    noise = np.random.default_rng(0).standard_normal(len(audio), dtype=np.float32)
    assert transcribe_blocks([audio], 16000).flags == ()
    assert transcribe_blocks([audio / np.abs(audio).max()], 16000).flags == ()
    assert transcribe_blocks([0.001 * noise], 16000).flags == ()
    assert transcribe_blocks([0 * audio], 16000).flags == ("no_signal",)
    assert transcribe_blocks([0 * audio + 0.1], 16000).flags == ("no_signal",)
    assert transcribe_blocks([np.clip(30 * audio, -1, 1)], 16000).flags == ("clipping",)


def test_a_voice_that_sinks_into_noise_is_doubted_before_it_is_lost():
    audio = sing(MELODY)
    noise = audio.std() * np.random.default_rng(0).standard_normal(len(audio))
    takes = [transcribe_blocks([audio + noise * 10 ** (-snr / 20)], 16000) for snr in range(14, -11, -2)]
    trusted = [take for take in takes if len(take) and "doubtful_notes" not in take.flags]
    assert takes[0] in trusted
    assert any("doubtful_notes" in take.flags for take in takes)
    for take in trusted:
        np.testing.assert_allclose(take.notes[:, 2], MELODY[:, 2], atol=0.5)


def test_bad_audio_is_refused():
    with pytest.raises(InputError, match="NaN"):
        transcribe_blocks([np.array([0, np.nan], np.float32)], 16000)
    with pytest.raises(InputError, match="sample rate"):
        Transcriber(100)


def track(step):
    truth = perform(MELODY, Voice("ta")).contour
    time = np.arange(0, truth.time[-1], step)
    return Contour(time, truth.hz[np.searchsorted(truth.time, time)])


@pytest.mark.parametrize("step", [0.001, 0.0029, 0.01, 0.016, 0.032, 0.05])
def test_a_bare_pitch_track_works_at_any_frame_rate(step):
    assert_melody(transcribe_contour(track(step)).notes)


def test_a_pitch_track_may_start_late_and_leave_out_its_unvoiced_rows():
    full = track(0.01)
    assert_melody(transcribe_contour(Contour(full.time[full.hz > 0] + 500, full.hz[full.hz > 0])).notes, start=500)


@pytest.mark.parametrize("ratio", [2, 0.5])
def test_an_octave_slip_in_a_track_is_mended_and_a_leap_is_kept(ratio):
    time = np.arange(0, 2, 0.01)
    hz = midi_to_hz(np.where((time >= 1) & (time < 1.4), 69, 57))
    hz[40:45] *= ratio
    assert transcribe_contour(Contour(time, hz)).notes[:, 2].tolist() == pytest.approx([57, 69, 57], abs=0.05)


@pytest.mark.parametrize("hz", [[], [0, 0, 0], [0, 220, 0]])
def test_a_track_with_no_singing_has_no_notes(hz):
    assert transcribe_contour(Contour(0.01 * np.arange(len(hz)), np.array(hz, float))).notes.shape == (0, 3)
