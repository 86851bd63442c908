"""Singers who are heard together get what each would get alone."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from realtime.hearing.transcriber import Transcriber, transcribe_blocks

TAKES = [
    (sungrecall.synthesise("r C4 E4 G4 E4 r", rate=16_000, timbre="doo"), 16_000, False),
    (sungrecall.synthesise("r A2 A2 D3", rate=48_000, timbre="doo"), 48_000, False),
    (0.01 * sungrecall.synthesise("r G5 F5 E5 D5 C5", rate=8000), 8000, True),
]
ALONE = [transcribe_blocks([audio], rate, any_sound=any_sound) for audio, rate, any_sound in TAKES]


@settings(max_examples=6)
@given(st.randoms())
def test_whatever_each_brings_at_a_time(chance):
    left = {Transcriber(rate, live=True, any_sound=any_sound): (audio, rate) for audio, rate, any_sound in TAKES}
    while any(len(audio) for audio, _ in left.values()):
        sizes = {each: int(rate * chance.choice([0.1, 0, 0.01, 0.3, 2])) + 200 for each, (_, rate) in left.items()}
        Transcriber.push_together({each: audio[: sizes[each]] for each, (audio, _) in left.items()})
        left = {each: (audio[sizes[each] :], rate) for each, (audio, rate) in left.items()}
    for transcriber, alone in zip(left, ALONE, strict=True):
        transcriber.flush()
        assert len(alone) >= 3
        np.testing.assert_allclose(transcriber.transcription().notes, alone.notes, atol=0.001)
        np.testing.assert_allclose(transcriber.transcription().confidence, alone.confidence, atol=0.002)
