"""Alignments, fits and verdicts, worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.judging.alignment import MAX_NOTES
from scoring.judging.diagnosis import diagnose
from sungrecall import InputError, load_profile, score
from tests.scoring.melodies import PITCHES, SECONDS, TUNE, line, melodies, sung, with_extra, with_wrong, without

STANDARD = load_profile()
EVERY_NOTE = range(len(TUNE))


def verdicts(result):
    return [note["verdict"] for note in result.notes]


def places(result):
    return [note["target_index"] for note in result.notes]


def mistakes(result):
    return {index: verdict for index, verdict in enumerate(verdicts(result)) if verdict != "hit"}


def fit(result):
    return pytest.approx((result.start_offset, result.tempo_ratio, result.octave_shift), abs=1e-6)


@given(melodies(2), st.floats(0, 20), st.floats(0.4, 2.5), st.integers(-2, 2))
def test_a_copy_is_fitted_exactly(target, start, tempo, octave):
    result = score(target, sung(target, start, tempo, 12 * octave))
    assert fit(result) == (start, tempo, octave)
    assert (result.fitted_onset_f, result.fitted_offset_f, mistakes(result), result.missed) == (1, 1, {}, [])


@pytest.mark.parametrize("index", EVERY_NOTE)
def test_a_missed_note_leaves_the_fit_alone(index):
    result = score(TUNE, sung(without(TUNE, index), 1.7, 1.3, -12))
    assert (result.missed, mistakes(result), fit(result)) == ([index], {}, (1.7, 1.3, -1))
    assert (result.fitted_onset_precision, result.fitted_onset_recall) == (1, 11 / 12)


@pytest.mark.parametrize("index", EVERY_NOTE)
def test_a_note_skipped_without_leaving_a_gap(index):
    result = score(TUNE, line(np.delete(PITCHES, index), np.delete(SECONDS, index)))
    assert result.missed == [index]
    assert not {"wrong_pitch", "extra"} & set(verdicts(result))


@pytest.mark.parametrize("index", EVERY_NOTE)
@pytest.mark.parametrize("semitones", [-7, -2, -1, 0.6, 1, 2, 5])
def test_a_wrong_note_is_named_with_its_error(index, semitones):
    result = score(TUNE, sung(with_wrong(TUNE, index, semitones), 1, 0.8, -2.7))
    assert (mistakes(result), result.missed, places(result)) == ({index: "wrong_pitch"}, [], list(EVERY_NOTE))
    assert result.notes[index]["cents"] == pytest.approx(100 * semitones)
    assert (result.transposition, result.tuning_offset, result.drift) == (-3, 30, 0)


@pytest.mark.parametrize("index", EVERY_NOTE)
@pytest.mark.parametrize("semitones", [-6, 3, 8])
def test_an_extra_note(index, semitones):
    result = score(TUNE, sung(with_extra(TUNE, index, semitones), 2, 1.6))
    assert (mistakes(result), result.missed, fit(result)) == ({index + 1: "extra"}, [], (2, 1.6, 0))
    assert (result.fitted_onset_precision, result.fitted_onset_recall) == (12 / 13, 1)


@pytest.mark.parametrize("index", EVERY_NOTE)
def test_a_note_in_two_pieces_is_one_note_unless_a_silence_parts_them(index):
    pieces = sung(with_extra(TUNE, index, 0.1), 2, 2)
    assert places(score(TUNE, pieces)) == sorted([index, *EVERY_NOTE])
    pieces[index, 1] -= 0.2
    assert score(TUNE, pieces).extra_notes == 1


@pytest.mark.parametrize("index", EVERY_NOTE)
def test_one_note_an_octave_off_is_a_slip_unless_the_octave_must_match(index):
    recall = with_wrong(TUNE, index, -12)
    assert mistakes(score(TUNE, recall)) == {}
    assert mistakes(score(TUNE, recall, must_match="key_and_octave")) == {index: "wrong_pitch"}


@pytest.mark.parametrize("index", EVERY_NOTE)
@pytest.mark.parametrize(("ms", "verdict"), [(150, "late"), (-150, "early"), (80, "hit")])
def test_a_note_out_of_time(index, ms, verdict):
    recall = sung(TUNE, 1, 1.25)
    recall[index, 0] += ms / 1000
    result = score(TUNE, recall)
    assert verdicts(result) == ["hit"] * index + [verdict] + ["hit"] * (11 - index)
    assert result.notes[index]["timing_ms"] == pytest.approx(ms)
    assert result.fitted_onset_f == pytest.approx(11 / 12)


@pytest.mark.parametrize("index", range(1, len(TUNE)))
@pytest.mark.parametrize("pause", [0.3, 2])
def test_a_pause_leaves_the_tempo_alone_and_the_longer_side_fits(index, pause):
    recall = sung(TUNE, 1, 1.2, 0)
    recall[index:, :2] += pause
    result = score(TUNE, recall)
    assert result.tempo_ratio == pytest.approx(1.2)
    assert result.fitted_onset_recall == pytest.approx(max(index, len(TUNE) - index) / len(TUNE))


@pytest.mark.parametrize("index", range(1, 12))
def test_a_pause_is_charged_once_to_the_note_after_it(index):
    result = score(TUNE, np.vstack([TUNE[:index], sung(TUNE[index:], 1.5)]))
    assert (places(result), mistakes(result)) == (list(EVERY_NOTE), {index: "late"})
    assert result.notes[index]["timing_ms"] == pytest.approx(1500)


@pytest.mark.parametrize("notes", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("shift", [0, 2])
def test_a_false_start_is_extra(notes, shift):
    result = score(TUNE, np.vstack([sung(TUNE[:notes], shift=shift), sung(TUNE, 5)]))
    assert verdicts(result) == ["extra"] * notes + ["hit"] * 12
    assert fit(result) == (5, 1, 0)


def test_going_back_after_a_stumble():
    result = score(TUNE, np.vstack([with_wrong(TUNE[:8], 7, 1), sung(TUNE[4:], 3)]))
    assert (result.missed, result.extra_notes, result.wrong_notes) == ([], 4, 0)


@pytest.mark.parametrize(("first", "last"), [(0, 2), (0, 3), (0, 6), (4, 12), (3, 8), (9, 12)])
@pytest.mark.parametrize("shift", [0, -5])
def test_part_of_the_melody(first, last, shift):
    result = score(TUNE, sung(TUNE[first:last], 3, 1.1, shift))
    assert (places(result), mistakes(result), fit(result)) == (list(range(first, last)), {}, (3, 1.1, 0))
    assert result.attempted == (last - first) / 12
    assert result.missed == [*range(first), *range(last, 12)]


def test_a_whole_phrase_left_out():
    target = np.vstack([TUNE, line([72, 71, 69, 71, 72, 74, 76, 74], start=5), sung(TUNE[::-1] * [-1, -1, 1], 14)])
    target[20:, :2] = target[20:, 1::-1]
    result = score(target, np.vstack([target[:12], sung(target[20:], -4)]))
    assert (result.missed, result.wrong_notes, result.extra_notes) == (list(range(12, 20)), 0, 0)


@pytest.mark.parametrize("index", range(1, 6))
def test_rhythm_tells_repeated_pitches_apart(index):
    target = line([60] * 7, [0.5, 0.25, 0.75, 0.5, 1, 0.25, 0.5])
    result = score(target, sung(without(target, index), 1, 1.2))
    assert (result.missed, mistakes(result)) == ([index], {})


def test_a_drifting_tempo_is_followed():
    target = line(PITCHES * 3, SECONDS * 3)
    result = score(target, line(PITCHES * 3, np.multiply(SECONDS * 3, np.linspace(0.9, 1.5, 36))))
    assert verdicts(result) == ["hit"] * 36
    assert result.fitted_onset_f < 0.7


@pytest.mark.parametrize(("repeats", "cents"), [(1, -80), (10, -300)])
def test_a_drifting_pitch_is_followed_and_reported(repeats, cents):
    target = line(PITCHES * repeats, SECONDS * repeats)
    recall = target.copy()
    recall[:, 2] += cents / 100 * target[:, 0] / target[-1, 0]
    result = score(target, recall)
    assert places(result) == list(range(len(target)))
    assert result.drift == pytest.approx(cents)
    assert result.wrong_notes == 0
    assert score(target, recall, must_match="key").wrong_notes > 0


def test_slipping_into_another_key_makes_one_note_wrong():
    result = score(TUNE, np.vstack([TUNE[:6], sung(TUNE[6:], shift=-1)]))
    assert [note["cents"] for note in result.notes] == [0] * 6 + [-100] + [0] * 5
    assert result.placed_target[:, 2] - TUNE[:, 2] == pytest.approx([0] * 7 + [-1] * 5)
    assert result.interval_error == pytest.approx(100 / 11, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "shift", "cents"),
    [
        ({}, -9.6, 0),
        ({"allow_other_key": False}, -10, 200),
        ({"allow_other_key": False}, -12, 0),
        ({"allow_other_octave": False}, -12, -1200),
        ({"allow_other_octave": False}, 3, 0),
        ({"allow_other_key": False, "allow_other_octave": False}, -10, -1000),
    ],
)
def test_the_profile_says_whether_another_key_or_octave_is_a_mistake(settings, shift, cents):
    result = score(TUNE, sung(TUNE, shift=shift), **settings)
    assert {note["cents"] for note in result.notes} == {cents}
    assert result.passed == (cents == 0)


def test_fitted_scores_allow_an_octave_but_not_a_key():
    assert score(TUNE, sung(TUNE, shift=3)).fitted_onset_f == 0


def test_the_fitted_tolerance_is_on_the_singers_clock():
    recall = sung(TUNE, 1, 2)
    recall[[3, 7], 0] += [0.045, 0.07]
    assert score(TUNE, recall).fitted_onset_recall == 11 / 12


@pytest.mark.parametrize(("tempo", "fitted"), [(0.2, 0.4), (4, 2.5)])
def test_the_tempo_ratio_is_bounded(tempo, fitted):
    assert score(TUNE, sung(TUNE, tempo=tempo)).tempo_ratio == fitted


@pytest.mark.parametrize(("pitch", "cents", "verdict"), [(57.2, 20, "hit"), (68, -100, "wrong_pitch")])
def test_one_note_is_judged_against_the_pitch_played(pitch, cents, verdict):
    result = score([[0, 2, 69]], [[0.2, 0.3, 69], [1, 3, pitch]])
    assert (verdicts(result), result.notes[1]["cents"], result.passed) == (["extra", verdict], cents, verdict == "hit")
    assert (result.start_offset, result.tempo_ratio) == (1, 1)


@pytest.mark.parametrize(
    ("pitches", "cents"), [([60, 65], [0, 100]), ([59, 64], [-100, 0]), ([62, 66], [0, 0]), ([62, 69], [0, 300])]
)
def test_two_notes(pitches, cents):
    assert [note["cents"] for note in score(line([60, 64]), line(pitches, 0.7, 1)).notes] == cents


def test_unrelated_melodies_stay_near_zero():
    random = np.random.default_rng(0)
    tunes = [line(random.choice([60, 62, 64, 65, 67, 69, 71], 14), random.choice([0.25, 0.5], 14)) for _ in range(120)]
    results = [score(target, recall) for target, recall in zip(tunes[::2], tunes[1::2], strict=True)]
    # One scale on one grid: one pitch in 7 and two onsets in 3 agree by chance, fitted or not.
    assert np.mean([result.fitted_onset_f for result in results]) < 1 / 7
    assert max(result.overall for result in results) < 0.1
    assert np.mean([result.correctness for result in results]) < 0.15
    assert np.mean(["notes were right" in result.summary() for result in results]) < 0.05


@pytest.mark.parametrize("count", range(13))
def test_a_take_in_progress_misses_only_what_it_has_passed(count):
    recall = sung(without(with_wrong(TUNE, 3, 1), 6), 2, 1.2, -4)[:count]
    found = diagnose(TUNE, recall, STANDARD, unfinished=True)
    assert [note.verdict for note in found.notes] == (["hit"] * 3 + ["wrong_pitch"] + ["hit"] * 7)[:count]
    assert list(found.missed) == ([6] if count > 6 else [])


def test_singing_along_binds_the_key_and_the_clock():
    late = score(TUNE, sung(TUNE, 0.15, shift=-12), mode="along", latency=0)
    assert {(note["verdict"], note["timing_ms"]) for note in late.notes} == {("late", 150)}
    assert set(verdicts(score(TUNE, sung(TUNE, shift=1), mode="along", latency=0))) == {"wrong_pitch"}
    assert set(verdicts(score(TUNE, sung(TUNE, 0.15), mode="along"))) == {"hit"}


def test_singing_along_finds_the_verse_by_the_clock():
    target = line(PITCHES * 2, SECONDS * 2)
    assert places(score(target, target[12:], mode="along", latency=0)) == list(range(12, 24))


def test_a_long_take():
    random = np.random.default_rng(1)
    target = line(random.integers(55, 72, 611), random.choice([0.25, 0.5], 611))
    result = score(target, sung(with_extra(without(with_wrong(target, 100, 1), 300), 500, 3), 4, 1.2, -7))
    assert (mistakes(result), result.missed) == ({100: "wrong_pitch", 501: "extra"}, [300])


def test_too_many_notes_are_refused():
    with pytest.raises(InputError, match="limit is 2,000"):
        score(TUNE, line([60] * (MAX_NOTES + 1)))


@pytest.mark.parametrize("index", range(1, 12))
def test_staying_on_the_pitch_before_is_a_fault_even_in_an_uneven_rhythm(index):
    pitches = [*PITCHES[:index], PITCHES[index - 1], *PITCHES[index + 1 :]]
    result = score(TUNE, line(pitches, SECONDS * np.tile([0.7, 1.3], 6)))
    assert result.wrong_notes + result.missed_notes == 1
