import struct
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
import soundfile

from realtime.synth.singer import sing
from scoring.errors import InputError
from sungrecall.formats.recordings.audio import can_decode, open_audio
from tests.sungrecall.formats.recordings.encoding import CASES, encode, flags_of, load

NOTES = np.array([[0.4, 0.8, 57], [0.9, 1.3, 61], [1.4, 1.8, 64], [1.9, 2.6, 69]])
CODECS = {"mp3": "libmp3lame", "m4a": "aac", "webm": "libopus", "opus": "libopus", "aac": "aac"}


def save(path, samples, rate, subtype=None, **options):
    if path.suffix[1:] not in CODECS:
        soundfile.write(path, samples, rate, subtype)
        return path
    with av.open(path, "w", options=options) as file:
        stream = file.add_stream(CODECS[path.suffix[1:]], rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.fixture(scope="module")
def voice():
    return sing(NOTES, rate=48_000)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8_000, "PCM_U8"),
        ("a.wav", 22_050, "PCM_16"),
        ("a.WAV", 96_000, "PCM_24"),
        ("a.wav", 44_100, "FLOAT"),
        ("a.aiff", 44_100, None),
        ("a.flac", 44_100, "PCM_24"),
        ("a.ogg", 44_100, None),
        ("a.mp3", 44_100, None),
        ("a.m4a", 44_100, None),
        ("a.webm", 48_000, None),
        ("a.opus", 48_000, None),
    ],
)
def test_every_format_gives_the_same_notes(tmp_path, name, rate, subtype):
    import sungrecall

    def heard(path, rate, subtype):
        return np.asarray(sungrecall.transcribe(save(path, 2 * sing(NOTES, rate=rate), rate, subtype)))

    notes, clean = heard(tmp_path / name, rate, subtype), heard(tmp_path / "clean.wav", 16_000, "FLOAT")
    assert notes.shape == clean.shape == NOTES.shape
    np.testing.assert_allclose(notes[:, :2], clean[:, :2], atol=0.04)
    np.testing.assert_allclose(notes[:, 2], clean[:, 2], atol=0.1)


@pytest.mark.parametrize("length", [0, 4096, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_a_wav_whose_header_was_never_finished_is_read_whole(tmp_path, voice, length, subtype):
    path = save(tmp_path / "a.wav", np.column_stack([voice, -voice]), 48_000, subtype)
    whole, data = load(path), bytearray(path.read_bytes())
    struct.pack_into("<I", data, 4, length)
    struct.pack_into("<I", data, data.index(b"data") + 4, length)
    path.write_bytes(data + b"\1")
    np.testing.assert_array_equal(load(path), whole)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("factor", [1.01, 2, 8])
def test_a_whole_wav_with_too_long_a_data_length_is_read_and_a_cut_one_is_not(tmp_path, voice, subtype, factor):
    path = save(tmp_path / "a.wav", voice, 48_000, subtype)
    whole, data = load(path), bytearray(path.read_bytes())
    samples_at = data.index(b"data") + 8
    struct.pack_into("<I", data, samples_at - 4, round(factor * (len(data) - samples_at)))
    path.write_bytes(data)
    np.testing.assert_array_equal(load(path), whole)
    path.write_bytes(data[:-1000])
    with pytest.raises(InputError, match="truncated"):
        load(path)


def test_a_wav_cut_to_exactly_half_is_not_taken_for_a_doubled_length(tmp_path):
    path = save(tmp_path / "a.wav", np.zeros(8000), 8000)
    path.write_bytes(path.read_bytes()[:-8000])
    with pytest.raises(InputError, match="it has 8,000 of its 16,000 bytes"):
        load(path)


@pytest.mark.parametrize("name", ["doubled_length.wav", "p02.qta", "p03.mpeg"])
def test_odd_recordings_of_a_scale_are_scored(name):
    import sungrecall

    result = sungrecall.score("C4 D4 E4 F4 G4", CASES / name)
    assert (result.correct_notes, len(result.notes)) == (5, 5)
    assert "encoder_delay_unknown" not in result.flags


@pytest.mark.parametrize(
    ("container", "codec", "options", "on_time"),
    [
        ("mp3", "libmp3lame", {"write_xing": "0"}, False),
        ("wav", "libmp3lame", {}, False),
        ("adts", "aac", {}, False),
        ("mp4", "aac", {}, True),
        ("mp4", "aac", {"use_editlist": "0"}, False),
        ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}, False),
        ("matroska", "aac", {}, None),  # older versions of FFmpeg don't follow the stated delay
        ("webm", "libopus", {}, True),
        ("ogg", "libopus", {}, True),
        ("mpeg", "mp2", {}, False),
        ("mpegts", "aac", {}, False),
        ("avi", "libmp3lame", {}, False),
        ("avi", "pcm_s16le", {}, True),
        ("flv", "aac", {}, False),
        ("asf", "wmav2", {}, False),
        ("wv", "wavpack", {}, True),
    ],
)
def test_a_file_is_either_on_time_or_flagged(tmp_path, container, codec, options, on_time):
    time = np.arange(33 * 16_000) / 16_000
    tone = 0.3 * np.sin(2 * np.pi * 440 * time) * (time % 32 >= 0.5) * (time % 32 < 0.9)
    path = encode(tmp_path / "no suffix", tone, 16_000, container, codec, **options)
    assert can_decode(path)
    on_time = not flags_of(path) if on_time is None else on_time
    for start in 0, 32:
        with open_audio(path, start=start, end=start + 0.8) as audio:
            late = np.argmax(np.abs(np.concatenate(list(audio.blocks()))) > 0.1) / audio.rate - 0.5
        assert abs(late) < 0.002 if on_time else 0.02 < abs(late) < 0.07
    assert flags_of(path) == (() if on_time else ("encoder_delay_unknown",))


def test_an_mp3_is_on_time_unless_its_header_leaves_the_delay_at_zero(tmp_path):
    time = np.arange(16_000) / 16_000
    path = tmp_path / "a.mp3"
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * 440 * time) * (time >= 0.5), 16_000)
    assert np.argmax(np.abs(load(path)) > 0.1) / 16_000 == pytest.approx(0.5, abs=0.002)
    assert flags_of(path) == ()

    data = bytearray(path.read_bytes())
    delay_at = data.index(b"LAME") + 21
    data[delay_at : delay_at + 3] = bytes(3)
    path.write_bytes(data)
    assert flags_of(path) == ("encoder_delay_unknown",)


def test_a_cut_avi_is_refused(tmp_path, voice):
    path = encode(tmp_path / "a.avi", voice, 48_000, "avi", "pcm_s16le")
    path.write_bytes(path.read_bytes()[:-50_000])
    with pytest.raises(InputError, match=r"a\.avi is truncated"):
        load(path)


def test_a_codec_that_cannot_be_decoded_is_refused(tmp_path, voice):
    path = encode(tmp_path / "a.webm", voice, 48_000, "webm", "libopus")
    path.write_bytes(path.read_bytes().replace(b"A_OPUS", b"A_NONE"))
    with pytest.raises(InputError, match=r"a\.webm has no audio that can be decoded"):
        load(path)


@pytest.mark.parametrize(("container", "codec"), [("mp4", "aac"), ("webm", "libopus"), ("avi", "pcm_s16le")])
def test_tags_need_not_be_utf_8(tmp_path, voice, container, codec):
    path = encode(tmp_path / "a", voice, 48_000, container, codec, tags={"title": "Frere Jacques"})
    whole, data = load(path), path.read_bytes()
    assert b"Frere" in data
    path.write_bytes(data.replace(b"Frere", "Frère".encode("latin-1")))
    np.testing.assert_array_equal(load(path), whole)


def test_tags_after_the_samples_are_not_sound(tmp_path, voice):
    path = save(tmp_path / "a.wav", voice, 48_000)
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", 400) + b"x" * 400)
    assert len(load(path)) == len(voice)


def test_a_browser_s_recording_is_read_whatever_it_is_called(tmp_path, voice):
    path = save(tmp_path / "a.webm", voice, 48_000, live="1").rename(tmp_path / "12:30 take.wav")
    assert len(load(path)) == pytest.approx(len(voice), abs=2000)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3", "m4a", "webm", "opus"])
@pytest.mark.parametrize("kept", [0.0002, 0.8])
def test_a_truncated_file_is_refused(tmp_path, voice, suffix, kept, capfd):
    path = save(tmp_path / f"cut.{suffix}", voice, 48_000)
    data = path.read_bytes()
    path.write_bytes(data[: 10 + int(kept * len(data))])
    with pytest.raises(InputError, match=rf"cut\.{suffix}.*truncated"):
        load(path)
    assert capfd.readouterr().err == ""


def test_files_without_usable_audio_are_refused(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("<html>Not found</html>" * 50)
    (tmp_path / "folder.wav").mkdir()
    save(tmp_path / "header.wav", np.zeros(0), 8000)
    save(tmp_path / "nan.wav", np.where(np.arange(8000) == 4000, np.nan, 0), 8000, "FLOAT")
    save(tmp_path / "slow.wav", np.zeros(100), 100)
    with soundfile.SoundFile(tmp_path / "long.wav", "w", 4000, 1, "PCM_U8") as file:
        file.truncate(4000 * (3 * 3600 + 1))
    for name, cause in {
        "missing.wav": "does not exist",
        "empty.wav": "is empty",
        "text.mp3": "not audio",
        "folder.wav": "is a folder",
        "header.wav": "no samples",
        "nan.wav": "NaN .* at 0.50 s",
        "slow.wav": "100 Hz",
        "long.wav": "limit of 3 hours",
    }.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            load(tmp_path / name)
    assert len(load(tmp_path / "long.wav", start=10_000, end=10_001)) == 4000


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "m4a", "webm"])
def test_a_stretch_is_cut_at_the_right_time(tmp_path, suffix):
    session = np.zeros(36 * 16_000)
    session[33 * 16_000 :] = sing(NOTES)[: 3 * 16_000]
    path = save(tmp_path / f"session.{suffix}", session, 16_000)
    whole, stretch = load(path)[:, 0], load(path, start=33.25, end=35.25)[:, 0]
    rate = len(stretch) // 2
    assert rate in (16_000, 48_000)
    first, reach = round(33.25 * rate), rate // 1000
    misfits = [np.abs(whole[first + lag :][: len(stretch)] - stretch).max() for lag in range(-reach, reach + 1)]
    assert min(misfits) < 0.02 < np.abs(stretch).max()


@pytest.mark.parametrize(
    ("span", "cause"),
    [({"start": 9}, "nothing lies after"), ({"end": 3000}, "does not reach"), ({"start": 2, "end": 1}, "come after")],
)
def test_a_stretch_outside_the_recording_is_refused(tmp_path, voice, span, cause):
    for path in save(tmp_path / "a.wav", voice, 48_000), save(tmp_path / "a.webm", voice, 48_000, live="1"):
        with pytest.raises(InputError, match=cause):
            load(path, **span)


def test_a_long_recording_is_streamed(tmp_path):
    with soundfile.SoundFile(tmp_path / "long.wav", "w", 48_000, 2, "PCM_16") as file:
        file.truncate(48_000 * 300)
    tracemalloc.start()
    with open_audio(tmp_path / "long.wav") as audio:
        frames = sum(map(len, audio.blocks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames == 48_000 * 300 and peak < 5e6


def test_a_wav_loads_no_slow_package(tmp_path, voice):
    code = (
        "import sys; from sungrecall.formats import recalls, writers; from sungrecall.formats.recordings import audio\n"
        "with audio.open_audio(sys.argv[1]) as file: list(file.blocks())\n"
        "assert not {'av', 'mido', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save(tmp_path / "a.wav", voice, 48_000)], check=True)
