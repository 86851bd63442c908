"""The take by itself, fed by hand."""

import json
import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from sungrecall.live.events import FlagRaised, NoteHeard, PhaseBegan
from sungrecall.live.take import LiveTake, Take
from sungrecall.trial.trial import Trial
from tests.sungrecall.live.takes import MELODY, PROFILE, TARGET, voice

RATE = 16000
SUNG = voice().astype(np.float32)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(SUNG)), max_size=6))
def test_any_blocks_give_the_notes_of_the_whole_recording(cuts):
    threads = threading.active_count()
    take = Take(TARGET, RATE, PROFILE)
    events = [event for a, b in pairwise([0, *sorted(cuts), len(SUNG)]) for event in take.feed(SUNG[a:b])]
    result = take.finish(events.append)

    np.testing.assert_allclose(result.heard.notes, np.asarray(sungrecall.transcribe(SUNG, RATE)), atol=1e-3)
    final = [event for event in events if isinstance(event, NoteHeard) and event.final]
    assert [(event.target, event.verdict) for event in final] == [(index, "hit") for index in range(len(TARGET))]
    assert [event.phase for event in events if isinstance(event, PhaseBegan)] == ["sing", "done"]
    assert threading.active_count() <= threads


def test_it_is_over_once_the_singer_has_been_silent_for_long_enough():
    take, half_a_second = Take(TARGET, RATE, PROFILE, silence=2), np.zeros(RATE // 2, np.float32)
    take.feed(SUNG)
    while not take.is_over:
        take.feed(half_a_second)
    assert 2 <= take.seconds - take.finish().notes[-1]["offset"] <= 2.5


def test_only_someone_who_is_there_is_warned_of_a_dead_microphone():
    for attended, codes in ((True, ["no_signal"]), (False, [])):
        take = LiveTake(Trial(target=TARGET), RATE, attended=attended)
        events = take.feed(np.zeros((5 * RATE, 2), np.float32))
        assert [event.code for event in events if isinstance(event, FlagRaised)] == codes
        assert take.conclude(["dropout"]).flags == ["dropout", "no_signal", "timing_unreliable"]


def test_integers_in_a_buffer_that_is_used_again_give_what_score_gives():
    whole = (SUNG * 2**15).astype(np.int16)
    take, buffer = sungrecall.Take(MELODY, RATE, transpose=5, allow_other_key=False), np.empty(100, np.int16)
    for first in range(0, len(whole) - len(buffer) + 1, len(buffer)):
        buffer[:] = whole[first : first + len(buffer)]
        take.feed(buffer)
    expected = sungrecall.score(MELODY, sungrecall.transcribe(whole, RATE), transpose=5, allow_other_key=False)
    assert take.finish().correctness == expected.correctness == 0
    assert take.finish().heard.notes == pytest.approx(expected.heard.notes, abs=1e-3)


def test_events_have_the_time_of_their_audio_or_else_of_their_making():
    before = time.perf_counter()
    made = sungrecall.Take(MELODY, RATE).feed(SUNG)
    assert before <= made[0].monotonic <= made[-1].monotonic <= time.perf_counter()

    timed = sungrecall.Take(MELODY, RATE).feed(SUNG, at=1000 + len(SUNG) / RATE)
    assert [event.monotonic - event.heard for event in timed] == pytest.approx([1000] * len(made))
    assert all(isinstance(event, sungrecall.Event) for event in timed)
    assert json.loads(json.dumps(timed[0].to_dict()))["monotonic"] == timed[0].monotonic


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([0.0, np.nan], "NaN"),
        (np.zeros((2, 4000)), "frames, channels"),
        (np.zeros(10, np.uint8), "signed integers"),
        (b"abcd", "signed integers"),
        (np.zeros((10, 2)), "began with 1 channels"),
    ],
)
def test_bad_samples_are_refused_and_cost_the_take_nothing(samples, message):
    take = sungrecall.Take(MELODY, RATE)
    take.feed(SUNG[:RATE])
    with pytest.raises(sungrecall.InputError, match=message):
        take.feed(samples)
    take.feed(SUNG[RATE:])
    assert take.finish().correctness == 1
    with pytest.raises(sungrecall.InputError, match="has been finished"):
        take.feed(SUNG)


@pytest.mark.parametrize("timbre", ["piano", "doo", "tone"])
def test_a_synthesised_stimulus_has_the_melodys_notes(timbre):
    samples = sungrecall.synthesise(MELODY, timbre=timbre, rate=44100, transpose=-2)
    assert (samples.dtype, len(samples)) == (np.float32, round(44100 * TARGET[-1, 1]))
    heard = np.asarray(sungrecall.transcribe(np.pad(samples, 4410), 44100, any_sound=True))
    assert heard[:, 2] == pytest.approx(TARGET[:, 2] - 2, abs=0.05)
    assert heard[:, 0] - 0.1 == pytest.approx(TARGET[:, 0], abs=0.05)
