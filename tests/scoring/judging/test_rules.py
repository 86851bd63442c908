"""What holds for any melody of 2 to 50 notes, from exact notes and through audio."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from realtime.synth.singer import Voice, sing
from sungrecall import score
from tests.scoring.melodies import TUNE, line, melodies, sung, with_extra, with_wrong, without

RATE = 16_000
PLACES = st.integers(0, 999)
through_audio = settings(max_examples=12)


@st.composite
def singable(draw, least=2):
    """No note repeats the last, and none is quick."""
    count = draw(st.integers(least, 50))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    degrees = np.cumsum(rng.choice([-3, -2, -1, -1, 1, 1, 2, 3], count))
    scale = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72])
    return line(scale[np.abs((degrees + 15) % 20 - 10)], rng.choice([0.3, 0.3, 0.6], count))


def as_audio(notes):
    return sungrecall.transcribe(sing(sung(notes, 0.4), Voice(), rate=RATE), RATE)


def check_by_hand(result):
    """The counts add up, and give `correctness` by the formula in docs/reference/judging.md."""
    said = Counter(note["verdict"] for note in result.target_verdicts)
    counts = (result.correct_notes, result.mistimed_notes, result.wrong_notes, result.missed_notes)
    assert counts == (said["hit"], said["early"] + said["late"], said["wrong_pitch"], said["missed"])
    assert [note["target_index"] for note in result.target_verdicts] == list(range(len(result.target)))
    for note in result.target_verdicts:
        onset, offset, _ = result.target[note["target_index"]]
        assert note["weight"] == pytest.approx(min(offset - onset, 0.5) / 0.5, abs=1e-3)
        if note["verdict"] != "missed":
            for_pitch = np.interp(abs(note["cents"]), [20, 175], [1, 0])
            assert note["credit"] == pytest.approx(
                for_pitch * np.interp(abs(note["timing_ms"]), [50, 450], [1, 0.25]), abs=1e-3
            )
            assert (note["verdict"] == "wrong_pitch") == (abs(note["cents"]) > 50 + note["allowance"])
    notes = [*result.target_verdicts, *(vars(note) for note in result.diagnosis.verdicts if note.verdict == "extra")]
    mean = np.average([note["credit"] for note in notes], weights=[note["weight"] for note in notes])
    assert result.correctness == pytest.approx(result.likeness * mean, abs=1e-6)
    assert all(0 <= note["certainty"] <= 1 for note in result.notes + result.target_verdicts)


@given(melodies(2, 50), melodies(1, 50))
def test_correctness_can_be_checked_by_hand(target, recall):
    check_by_hand(score(target, recall))


@through_audio
@given(singable(), singable(), PLACES)
def test_and_through_audio(target, other, place):
    for recall in (other, with_extra(with_wrong(target, 0, 1), place % len(target), 3)):
        check_by_hand(score(target, as_audio(recall)))


@given(melodies(2, 50), st.floats(0, 9), st.floats(0.6, 1.6), st.floats(-14, 14))
def test_a_copy_in_any_key_and_tempo_is_wholly_correct(target, start, tempo, shift):
    result = score(target, sung(target, start, tempo, shift))
    assert (result.correctness, result.passed) == (1, True)
    assert min(note["certainty"] for note in result.notes) > 0.99


@through_audio
@given(singable(), st.floats(0.8, 1.3), st.floats(-12, 5))
def test_a_sung_copy_is_too(target, tempo, shift):
    result = score(target, as_audio(sung(target, 0, tempo, shift)))
    assert (result.correctness, result.passed) == (1, True)


def test_correctness_follows_the_profile_on_key():
    assert score(TUNE, sung(TUNE, shift=3), allow_other_key=False).correctness == 0
    assert score(TUNE, sung(TUNE, shift=-12), allow_other_key=False).correctness == 1


@given(singable(4), PLACES)
def test_each_fault_costs_its_share_at_any_length(target, place):
    count, index = len(target), 1 + place % (len(target) - 2)
    target = line(target[:, 2], 1)
    recalls = with_wrong(target, index, 0.975), without(target, index), with_extra(target, index, 7.5)
    expected = (count - 0.5) / count, (count - 1) / count, count / (count + 1)
    assert [score(target, recall).correctness for recall in recalls] == pytest.approx(expected, abs=1e-6)


@given(singable(8), st.integers(0, 99))
def test_order_matters(target, seed):
    scrambled = line(np.random.default_rng(seed).permutation(target[:, 2]), np.diff(target[:, :2]).ravel())
    assert score(target, scrambled).correctness <= 0.8  # a semitone off earns about half


@given(singable(), PLACES, st.sampled_from([-1, 1]))
def test_a_growing_pitch_error_never_raises_overall_or_costs_rhythm(target, place, way):
    sizes = (0, 0.2, 0.4, 0.6, 1, 1.5, 2, 3, 5, 7)
    results = [score(target, with_wrong(target, place % len(target), way * size)) for size in sizes]
    assert (np.diff([result.overall for result in results]) <= 1e-6).all()
    assert [result.rhythm_score for result in results] == pytest.approx([results[0].rhythm_score] * len(sizes))


@through_audio
@given(singable(4), PLACES, st.sampled_from([-1, 1]))
def test_nor_through_audio_but_for_the_noise_of_hearing(target, place, way):
    index = place % len(target)
    results = [score(target, as_audio(with_wrong(target, index, way * size))) for size in (0, 1, 3)]
    assert (np.diff([result.overall for result in results]) <= 0.02).all()
    assert np.ptp([result.rhythm_score for result in results]) <= 0.02


@given(singable(6), st.integers(0, 99))
def test_more_wrong_notes_never_raise_a_score(target, seed):
    rng, recall, results = np.random.default_rng(seed), target, []
    for index in rng.permutation(np.arange(1, len(target), 3)):  # a run of them would be a slip of key
        recall = with_wrong(recall, index, rng.choice([-1, 1]))
        results.append(score(target, recall))
    for name in ("overall", "correctness"):
        assert (np.diff([result.scores[name] for result in results]) <= 1e-6).all()


@given(singable(3), PLACES)
def test_a_growing_delay_never_raises_overall_or_costs_pitch(target, place):
    index = 1 + place % (len(target) - 1)
    late = [target + np.outer(np.arange(len(target)) == index, [seconds, 0, 0]) for seconds in (0, 0.05, 0.1, 0.2)]
    results = [score(target, recall) for recall in late]
    assert (np.diff([result.overall for result in results]) <= 1e-6).all()
    assert len({result.pitch_score for result in results}) == 1


@through_audio
@given(singable(4), PLACES, st.sampled_from([-0.6, 0.6]))
def test_a_steady_note_60_cents_off_is_wrong(target, place, semitones):
    index = place % len(target)
    steady = Voice(scoop_cents=0, vibrato_cents=0, wander_cents=0)
    heard = sungrecall.transcribe(sing(sung(with_wrong(target, index, semitones), 0.4, 1.5), steady, rate=RATE), RATE)
    faults = {note["target_index"]: note["verdict"] for note in score(target, heard).notes if note["verdict"] != "hit"}
    assert faults == {index: "wrong_pitch"}


@given(singable(8), st.floats(0.5, 1), st.floats(-7, 7))
def test_a_partial_recall_is_scored_as_if_the_target_ended_there(target, share, shift):
    opening = target[: round(share * len(target))]
    recall = sung(with_wrong(opening, 1, 0.7), 1, 1.1, shift)
    partial, short = score(target, recall, allow_partial=True), score(opening, recall)
    assert partial.attempted == pytest.approx(len(opening) / len(target))
    for name in ("correctness", "overall", "opti3", "f1", "fitted_onset_f", "missed_notes"):
        assert partial.scores[name] == pytest.approx(short.scores[name]), name
