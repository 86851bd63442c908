import struct
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
import soundfile

from realtime.singer import sing
from scoring.errors import InputError
from sungrecall.formats.audio import open_audio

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


def load(path, **span):
    with open_audio(path, **span) as audio:
        return np.concatenate(list(audio.blocks()))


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
        "import sys; from sungrecall.formats import audio, recalls, writers\n"
        "with audio.open_audio(sys.argv[1]) as file: list(file.blocks())\n"
        "assert not {'av', 'mido', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save(tmp_path / "a.wav", voice, 48_000)], check=True)
