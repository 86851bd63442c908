"""Recordings whose packets don't cover all of their time."""

import numpy as np
import pytest

import sungrecall
from realtime.synth.singer import sing
from scoring.errors import InputError
from sungrecall.formats.recordings.audio import open_audio
from tests.sungrecall.formats.recordings.encoding import CASES, encode, flags_of, load

RATE = 48_000
LAYOUTS = {
    "webm": ("webm", "libopus", {}),
    "browser's webm": ("webm", "libopus", {"live": "1"}),
    "ogg": ("ogg", "libopus", {}),
    "ogg with a page for each packet": ("ogg", "libopus", {"page_duration": "1"}),
    "m4a": ("mp4", "aac", {}),
}


def tones(spans, seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    sounding = np.any([(start <= time) & (time < end) for start, end in spans], axis=0)
    return 0.3 * np.sin(2 * np.pi * 440 * time) * sounding + np.random.default_rng(0).normal(0, 1e-3, len(time))


def tone_spans(samples):
    loud = np.flatnonzero(np.abs(samples[:, 0]) > 0.12) / RATE
    return np.array([[run[0], run[-1]] for run in np.split(loud, np.flatnonzero(np.diff(loud) > 0.02) + 1)])


def without(*gaps):
    def kept(packet):
        return not any(start <= packet.pts / RATE < end for start, end in gaps)

    return lambda packets: list(filter(kept, packets))


def moved(seconds_at):
    def alter(packets):
        for index, packet in enumerate(packets):
            packet.pts = packet.dts = packet.pts + round(seconds_at(index) / packet.time_base)
        return packets

    return alter


def write(path, layout, samples, alter=list):
    container, codec, options = LAYOUTS[layout]
    return encode(path, samples, RATE, container, codec, alter=alter, **options)


@pytest.mark.parametrize("name", ["gaps.ogg", "gaps_no_duration.webm"])
def test_rests_that_were_left_out_are_restored(name):
    onsets = np.array([0.4, 0.9, 2.4, 2.9, 4.4, 4.9, 6.4, 6.9])
    heard = sungrecall.transcribe(CASES / name)
    np.testing.assert_allclose(heard.notes[:, 0], onsets, atol=0.02)
    np.testing.assert_allclose(heard.notes[:, 1], onsets + np.array([0.4] * 7 + [0.9]), atol=0.04)
    assert heard.flags == ()
    stretch = sungrecall.transcribe(CASES / name, start=1.6, end=5.9)
    np.testing.assert_allclose(stretch.notes[:, 0], onsets[2:6] - 1.6, atol=0.02)
    assert stretch.duration == pytest.approx(4.3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_gaps_in_the_first_middle_and_last_seconds(tmp_path, layout):
    spans = [(0.8, 1.6), (2.7, 3.5), (6.0, 6.9), (7.5, 7.78)]
    gaps = without((0.2, 0.7), (1.8, 2.6), (3.7, 4.1), (4.12, 5.9), (7.1, 7.4))
    path = write(tmp_path / "take", layout, tones(spans, 7.8), gaps)
    np.testing.assert_allclose(tone_spans(load(path)), spans, atol=0.02)
    assert flags_of(path) == ()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_stretch_is_found_by_seeking_among_gaps(tmp_path, layout):
    spans = np.array([(0.3, 1.3), (29, 30.5), (36, 37), (38, 39.5)])
    path = write(tmp_path / "take", layout, tones(spans, 40), without((1.5, 28.8), (30.7, 35.8), (37.2, 37.8)))
    for start in 30.2, 33, 35.9, 36.5, 37.5:
        stretch = load(path, start=start, end=39)
        assert len(stretch) == round((39 - start) * RATE)
        expected = spans[spans[:, 1] > start].clip(start, 39) - start
        np.testing.assert_allclose(tone_spans(stretch), expected, atol=0.01)
    np.testing.assert_array_equal(load(path, start=32, end=33), np.zeros((RATE, 1)))


@pytest.mark.parametrize(
    "error",
    [
        lambda index: np.random.default_rng(index).uniform(-0.009, 0.009) * (index > 0),
        lambda index: {50: 0.06, 51: 0.045, 52: 0.03, 53: 0.015}.get(index, 0),
        lambda index: index * 0.0001,
    ],
    ids=["jitter", "a stall", "drift"],
)
def test_inexact_timestamps_change_no_sample(tmp_path, error):
    sound = tones([(0.2, 3.8)], 4)
    exact = write(tmp_path / "exact", "browser's webm", sound)
    inexact = write(tmp_path / "inexact", "browser's webm", sound, moved(error))
    np.testing.assert_array_equal(load(inexact), load(exact))
    assert flags_of(inexact) == ()


def test_a_slip_of_less_than_a_packet_changes_no_sample(tmp_path):
    sound = tones([(0.2, 3.8)], 4)

    def with_long_packets(name, alter):  # of 64 ms, as AAC has at this rate
        return encode(tmp_path / name, sound[::3], 16_000, "mp4", "aac", alter=alter)

    slipped = with_long_packets("slipped", moved(lambda index: 0.02 * (index > 20)))
    exact = load(with_long_packets("exact", list))
    np.testing.assert_array_equal(load(slipped)[:60_000], exact[:60_000])


def test_many_small_losses_do_not_add_up(tmp_path):
    path = write(
        tmp_path / "take", "browser's webm", tones([(3.5, 3.9)], 4), moved(lambda index: 0.01 * min(index // 5, 30))
    )
    assert tone_spans(load(path))[0, 0] == pytest.approx(3.8, abs=0.05)


@pytest.mark.parametrize("late", [0.1, 60, 5 * 3600])
@pytest.mark.parametrize("layout", ["browser's webm", "ogg"])
def test_a_stream_that_starts_late_is_read_from_its_first_sample(tmp_path, layout, late):
    path = write(tmp_path / "take", layout, tones([(0.3, 0.6), (1.5, 2)], 2.5), moved(lambda _: late))
    np.testing.assert_allclose(tone_spans(load(path)), [(0.3, 0.6), (1.5, 2)], atol=0.01)


@pytest.mark.parametrize(
    ("spans", "gap", "flags"), [([(1.5, 2)], (0.2, 1.3), ()), ([(0, 0.4), (1.5, 2)], (0.6, 1.3), ("dropout",))]
)
def test_a_lone_gap_in_the_first_ogg_page_is_flagged_if_a_late_start_would_give_another_rhythm(
    tmp_path, spans, gap, flags
):
    path = write(tmp_path / "take", "ogg", tones(spans, 3), without(gap))
    np.testing.assert_allclose(tone_spans(load(path)), spans, atol=0.01)
    assert flags_of(path) == flags


@pytest.mark.parametrize("layout", ["browser's webm", "webm", "ogg"])
def test_a_huge_jump_is_refused_before_any_of_it_is_filled(tmp_path, layout):
    path = write(tmp_path / "take", layout, tones([(0.2, 1)], 4), moved(lambda index: 5 * 3600 * (index > 75)))
    frames = 0
    with pytest.raises(InputError, match=r"take.*limit of 3 hours"), open_audio(path) as audio:
        for block in audio.blocks():
            frames += len(block)
    assert frames < 2 * RATE
    assert len(load(path, end=3)) == 3 * RATE


@pytest.mark.parametrize("layout", ["browser's webm", "ogg"])
def test_a_gap_in_the_singing_is_a_dropout(tmp_path, layout):
    notes = np.array([[0.2, 3.2, 60], [3.4, 4.4, 64]])
    path = write(tmp_path / "take", layout, sing(notes, rate=RATE), without((1.4, 1.7)))
    result = sungrecall.score("C4 E4", path)
    assert {"dropout", "timing_unreliable"} <= set(result.flags)
    assert result.notes[-1]["onset"] == pytest.approx(3.4, abs=0.03)
    assert flags_of(path, start=3) == ()


def test_an_ogg_gap_that_could_lie_in_either_of_two_rests_is_flagged(tmp_path):
    sound = tones([(0.2, 1.1), (1.3, 1.5), (2.2, 3.5)], 4)
    assert flags_of(write(tmp_path / "a", "ogg", sound, without((1.6, 2.1)))) == ("dropout",)
    assert flags_of(write(tmp_path / "b", "webm", sound, without((1.6, 2.1)))) == ()


@pytest.mark.parametrize("layout", ["webm", "browser's webm", "ogg"])
def test_damage_is_not_taken_for_a_rest(tmp_path, layout):
    path = write(tmp_path / "take", layout, tones([(second + 0.2, second + 0.8) for second in range(14)], 14))
    data = bytearray(path.read_bytes())
    data[len(data) // 4 : len(data) // 4 + 2000] = bytes(2000)
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"take is truncated or damaged"):
        load(path)
