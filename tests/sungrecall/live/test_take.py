"""The take by itself, fed by hand."""

import threading
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from sungrecall.live.events import FlagRaised, NoteHeard, PhaseBegan
from sungrecall.live.take import Take
from tests.sungrecall.live.takes import PROFILE, TARGET, voice

RATE = 16000
SUNG = voice().astype(np.float32)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(SUNG)), max_size=6))
def test_any_blocks_give_the_notes_of_the_whole_recording(cuts):
    threads = threading.active_count()
    take = Take(TARGET, RATE, PROFILE)
    events = [event for a, b in pairwise([0, *sorted(cuts), len(SUNG)]) for event in take.feed(SUNG[a:b])]
    result = take.finish()
    events += take.new_events()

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
        take = Take(TARGET, RATE, PROFILE, attended=attended)
        events = take.feed(np.zeros((5 * RATE, 2), np.float32))
        assert [event.code for event in events if isinstance(event, FlagRaised)] == codes
        assert take.finish(["dropout"]).flags == ["dropout", "no_signal", "timing_unreliable"]
