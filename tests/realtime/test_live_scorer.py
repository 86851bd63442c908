import numpy as np
import pytest

from realtime import live_scorer
from realtime.hearing.transcription import Heard, SungNote
from realtime.live_scorer import LiveScorer
from sungrecall.trial.profiles import load_profile

PROFILE = load_profile("standard")


def melody(length):
    pitches = 60 + np.cumsum(np.random.default_rng(0).choice([-3, -2, -1, 1, 2, 3], length)) % 14
    return np.column_stack([0.4 * np.arange(length), 0.4 * np.arange(length) + 0.35, pitches])


def sing_to(scorer, recall):
    """Return each note's first verdict, and the target notes announced as missed."""
    first, missed = [], []
    for index, row in enumerate(recall):
        missed += scorer.push(Heard(notes=[SungNote(index, row[0], row[0] + 0.14, row[2], 1, False)])).missed
        first.append(scorer.verdicts[index].verdict)
        missed += scorer.push(Heard(notes=[SungNote(index, *row, 1, True)])).missed
    return first, missed


def test_a_long_take_is_followed_in_a_window_of_fixed_size(monkeypatch):
    sizes, diagnose = [], live_scorer.diagnose

    def measured(target, recall, *arguments, **options):
        sizes.append(len(target) * len(recall))
        return diagnose(target, recall, *arguments, **options)

    monkeypatch.setattr(live_scorer, "diagnose", measured)
    target = melody(90)
    recall = target * [1.2, 1.2, 1] + [2, 2, -12]
    recall[60, 2] += 1
    scorer = LiveScorer(target, PROFILE)
    first, missed = sing_to(scorer, np.delete(recall, 70, axis=0))

    assert max(sizes) <= live_scorer.WINDOW * live_scorer.LOOK_AHEAD
    assert [verdict.target_index for verdict in scorer.verdicts] == [*range(70), *range(71, 90)]
    assert {index: verdict for index, verdict in enumerate(first) if verdict != "hit"} == {60: "wrong_pitch"}
    assert missed == [70]
    assert (scorer.fit.start_offset, scorer.fit.tempo_ratio, scorer.fit.key) == pytest.approx((2, 1.2, -12))


def test_a_sing_along_is_picked_up_after_a_long_silence():
    target = melody(120)
    kept = [*range(5), *range(100, 120)]
    scorer = LiveScorer(target, PROFILE, along=True, delay=2)
    _, missed = sing_to(scorer, target[kept] + np.array([2, 2, 0]))
    assert [verdict.target_index for verdict in scorer.verdicts] == kept
    assert missed == list(range(5, 100))


def test_a_note_that_only_grows_or_wavers_is_not_judged_again():
    scorer = LiveScorer(melody(4), PROFILE)
    assert scorer.push(Heard(notes=[SungNote(0, 0, 0.1, 60.45, 1, False)]))
    assert scorer.push(Heard(notes=[SungNote(0, 0, 0.9, 60.55, 1, False)])) is None
    assert scorer.push(Heard(notes=[SungNote(0, 0, 1.0, 61.5, 1, False)]))


def test_a_withdrawn_note_leaves_no_trace():
    target = melody(4)
    scorer = LiveScorer(target, PROFILE)
    scorer.push(Heard(notes=[SungNote(0, 0, 0.1, 90, 1, False)]))
    scorer.push(Heard(withdrawn=[0]))
    assert (scorer.notes, scorer.verdicts, scorer.reached) == ([], [], 0)
    assert sing_to(scorer, target) == (["hit"] * 4, [])


def test_a_note_that_has_just_begun_is_not_taken_for_a_scrap():
    target = melody(6)
    scorer = LiveScorer(target, PROFILE)
    for index, (onset, offset, pitch) in enumerate(target):
        scorer.push(Heard(notes=[SungNote(index, onset, onset + 0.06, pitch + 3 * (index == 4), 1, False)]))
        first = scorer.verdicts[index]
        assert (first.target_index, first.verdict) == (index, "wrong_pitch" if index == 4 else "hit")
        scorer.push(Heard(notes=[SungNote(index, onset, offset, pitch, 1, True)]))
