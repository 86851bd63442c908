"""Recordings that were joined from slices, saved as base64, or given a name that is not UTF-8."""

import base64
import io
import os
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from tests.sungrecall.formats.recordings.encoding import encode, load

RATE = 16_000
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (RATE, 2)) / 2**15


def as_bytes(samples, kind="WAV", rate=RATE):
    soundfile.write(content := io.BytesIO(), samples, rate, format=kind)
    return content.getvalue()


def with_lengths(wav, length):
    return wav[:4] + length + wav[8:40] + length + wav[44:]


@settings(max_examples=20)
@given(
    st.sets(st.integers(1, 39), min_size=1, max_size=5),
    st.sampled_from(["WAV", "FLAC", "AIFF", b"\0" * 4, b"\xff" * 4]),
)
def test_slices_give_the_samples_of_the_whole(tmp_path_factory, cuts, kind):
    pieces = np.split(SAMPLES, [400 * cut for cut in sorted(cuts)])
    slices = [as_bytes(each, kind) if isinstance(kind, str) else with_lengths(as_bytes(each), kind) for each in pieces]
    (path := tmp_path_factory.mktemp("slices") / "joined").write_bytes(b"".join(slices))
    assert np.array_equal(load(path), SAMPLES)
    assert np.array_equal(load(path, start=0.25, end=0.75), SAMPLES[4000:12000])


def test_joined_mp4_slices_are_all_read(tmp_path):
    one = encode(tmp_path / "a.mp4", SAMPLES[:, 0], RATE, "mp4", "aac")
    (tmp_path / "b.mp4").write_bytes(2 * one.read_bytes())
    assert len(load(tmp_path / "b.mp4")) == 2 * len(load(one))


@pytest.mark.parametrize(
    ("last", "cause"),
    [(as_bytes(SAMPLES, rate=8000), "another sample rate"), (as_bytes(SAMPLES)[:900], "truncated")],
    ids=["rate", "cut"],
)
def test_a_slice_that_does_not_fit_is_named(tmp_path, last, cause):
    (tmp_path / "a.wav").write_bytes(as_bytes(SAMPLES) + last)
    with pytest.raises(InputError, match=rf"a\.wav is joined from slices\. Slice 2: It .*{cause}"):
        load(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "form", ["{}", '"{}"\n', "data:audio/wav;base64,{}", "data:video/webm;codecs=vp8,opus;base64,{}"]
)
def test_base64_in_a_file_is_a_recording(tmp_path, form):
    (tmp_path / "a.txt").write_text(form.format(base64.encodebytes(as_bytes(SAMPLES)).decode()))
    assert np.array_equal(load(tmp_path / "a.txt"), SAMPLES)
    (tmp_path / "a.txt").write_text(form.format(base64.b64encode(as_bytes(SAMPLES)).decode()[:32_767]))
    with pytest.raises(InputError, match=r"a\.txt is a recording in base64 that is cut short"):
        load(tmp_path / "a.txt")


def test_a_name_in_latin_1(tmp_path):
    name = os.fsdecode(b"Jos\xe9.wav") if sys.platform == "linux" else "José.wav"  # the others allow no such name
    (tmp_path / name).write_bytes(as_bytes(SAMPLES))
    assert np.array_equal(load(tmp_path / name), SAMPLES)
