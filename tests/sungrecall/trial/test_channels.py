"""Recordings whose channels, or audio tracks, hold different things."""

import av
import numpy as np
import pytest
import soundfile

import sungrecall
from sungrecall import InputError
from tests.released.user import events
from tests.rooms import mixed, noise, through_room
from tests.sungrecall.server.harness import RATE, voice

TUNE, OTHER_TUNE = "bpm=100 C4 D4 E4 F4 G4", "bpm=100 C4 A3 F#4 B3 Eb4"


def side_by_side(*channels):
    silence = np.zeros(max(map(len, channels)))
    return np.column_stack([mixed(channel, silence) for channel in channels])


def timecode(seconds):
    """Linear timecode: 2,000 bits a second, with a flip at each bit and another in the middle of a 1."""
    frames = np.hstack(
        [np.random.default_rng(0).random((25 * seconds, 64)) < 0.2, [[0, 0, *[1] * 12, 0, 1]] * 25 * seconds]
    )
    flips = np.column_stack([np.ones(frames.size), frames.ravel()]).ravel()
    return np.repeat(0.5 * (-1) ** np.cumsum(flips), RATE // 4000)


def video(path, *tracks):
    with av.open(path, "w") as file:
        streams = [file.add_stream("aac", RATE, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    "other",
    [
        lambda: timecode(4),
        lambda: noise(4, RATE, -10),
        lambda: np.clip(30 * noise(4, RATE, -10), -1, 1),
        lambda: 3 * sungrecall.synthesise(f"{TUNE} r", rate=RATE),
    ],
    ids=["timecode", "noise", "clipped noise", "the stimulus on a piano"],
)
def test_the_singer_is_found_beside_something_louder(tmp_path, other):
    sung = voice(OTHER_TUNE) / 4
    soundfile.write(path := tmp_path / "take.wav", side_by_side(other(), sung), RATE)
    alone, found = sungrecall.score(TUNE, path, channel=2), sungrecall.score(TUNE, path)
    assert (found.scores, found.flags, found.provenance["channel"]) == (alone.scores, alone.flags, 2)
    assert events("live", TUNE, "--input", path, "--fast")[-1]["correctness"] == alone.correctness < 0.3


@pytest.mark.parametrize(
    "right", [lambda: voice(TUNE), lambda: voice(OTHER_TUNE, after=4), lambda: voice(OTHER_TUNE, 0.3)]
)
def test_two_singers_stop_every_route(tmp_path, right):
    samples = side_by_side(voice(OTHER_TUNE) / 2, right())
    soundfile.write(path := tmp_path / "take.wav", samples, RATE)
    (take := sungrecall.Take(TUNE, RATE)).feed(samples)
    for attempt in (lambda: sungrecall.score(TUNE, path), lambda: sungrecall.transcribe(samples, RATE), take.finish):
        with pytest.raises(InputError, match=r"different singing on channels 1, 2\. .* `channel`"):
            attempt()


def test_two_microphones_on_one_singer_are_no_rivals():
    sung = voice(TUNE)
    far = through_room(sung, RATE, delay=0.005, direct_db=3, peak=0.05)
    heard = sungrecall.transcribe(side_by_side(far, sung), RATE)
    assert sungrecall.score(TUNE, heard).correct_notes == 5


def test_clipping_on_the_singers_channel_is_not_hidden_by_a_quiet_one():
    assert (
        "clipping"
        in sungrecall.transcribe(side_by_side(np.clip(20 * voice(TUNE), -1, 1), noise(3, RATE, -60)), RATE).flags
    )


def test_audio_tracks_are_chosen_like_channels(tmp_path):
    two = video(tmp_path / "two.mp4", voice(TUNE), voice(OTHER_TUNE))
    with pytest.raises(InputError, match=r"different singing on audio tracks 1, 2\. .* `audio_track`"):
        sungrecall.score(TUNE, two)
    with pytest.raises(InputError, match=r"no audio_track 3: .* has 2"):
        sungrecall.score(TUNE, two, audio_track=3)
    assert [sungrecall.score(TUNE, two, audio_track=track).correct_notes == 5 for track in (1, 2)] == [True, False]
    replayed = events("live", OTHER_TUNE, "--input", two, "--fast", "--audio-track", 2, "--save", tmp_path / "a.wav")
    assert replayed[-1]["correct_notes"] == sungrecall.score(OTHER_TUNE, tmp_path / "a.wav").correct_notes == 5
    for tracks in ((noise(3, RATE, -30), voice(TUNE)), (voice(TUNE), voice(TUNE))):
        assert sungrecall.score(TUNE, video(tmp_path / "one.mp4", *tracks)).correct_notes == 5
