"""Recalls on which any teacher would agree, from notes, through a synthetic voice, and as real people sang them."""

import csv

import numpy as np
import pytest

import sungrecall
from realtime.synth.singer import Voice, sing
from sungrecall import melody, score
from tests.scoring.melodies import line, sung, tracked, with_wrong

RATE = 16_000
TWINKLE, SCALE = melody("twinkle"), melody("major-scale")


def as_audio(notes, syllables="la"):
    return sungrecall.transcribe(sing(sung(notes, 0.4), Voice(syllables=syllables), rate=RATE), RATE)


@pytest.fixture(params=[np.asarray, as_audio], ids=["notes", "audio"])
def hear(request):
    return request.param


def with_pitches(notes, pitches):
    return np.column_stack([notes[:, :2], np.broadcast_to(pitches, len(notes))])


def verdicts(result):
    return [note["verdict"] for note in result.target_verdicts]


@pytest.mark.parametrize(("wrong", "notes"), [(5, 12), (8, 40)])
@pytest.mark.parametrize("seed", range(10))
def test_so_many_notes_a_semitone_off_do_not_pass(wrong, notes, seed):
    rng = np.random.default_rng(seed)
    target = line(rng.choice([60, 62, 64, 65, 67, 69], notes), rng.choice([0.25, 0.5], notes))
    recall = target.copy()
    recall[rng.choice(notes, wrong, replace=False), 2] += rng.choice([-1, 1], wrong)
    assert score(target, recall).passed is False


def test_a_tune_in_the_minor(hear):
    result = score(TWINKLE, hear(with_pitches(TWINKLE, TWINKLE[:, 2] - np.isin(TWINKLE[:, 2], [64, 69]))))
    assert result.passed is False
    assert "You sang it in the minor" in result.summary()


def test_a_slip_of_key_is_not_a_drift(hear):
    result = score(TWINKLE, hear(with_pitches(TWINKLE, TWINKLE[:, 2] - (np.arange(14) >= 7))))
    assert result.passed is False
    assert "You slipped into another key at note 8, a semitone lower." in result.summary()
    assert "drift" not in result.summary()


def test_a_drift_is_not_a_slip(hear):
    summary = score(TWINKLE, hear(with_pitches(TWINKLE, TWINKLE[:, 2] - np.linspace(0, 2, 14)))).summary()
    assert "flat, little by little" in summary


def test_narrow_intervals_are_not_a_drift(hear):
    summary = score(TWINKLE, hear(with_pitches(TWINKLE, 60 + 0.7 * (TWINKLE[:, 2] - 60)))).summary()
    assert "Your intervals were too narrow" in summary
    assert "drift" not in summary


def test_one_pitch_throughout(hear):
    headline, cause, *rest = score(TWINKLE, hear(with_pitches(TWINKLE, 60))).summary().splitlines()
    assert cause == "You stayed on one note."
    assert "notes were right" not in headline
    assert not any("drift" in sentence for sentence in rest)


def test_a_growing_error_never_raises_a_score_or_touches_rhythm():
    results = [score(SCALE, with_wrong(SCALE, 1, semitones)) for semitones in (0, 1, 2, 3)]
    for name in ("overall", "correctness"):
        assert (np.diff([result.scores[name] for result in results]) <= 0).all()
    assert len({result.rhythm_score for result in results}) == 1
    assert [result.wrong_notes for result in results] == [0, 1, 1, 1]


def test_the_number_and_the_words_agree(hear):
    result = score(TWINKLE[:7], hear(with_wrong(TWINKLE[:7], 4, 2)))
    assert result.summary().startswith("Correctness 0.86: 6 of 7 notes were right.")


def test_the_last_of_two_renditions_is_scored(hear):
    result = score(TWINKLE, hear(np.vstack([with_wrong(TWINKLE, 4, 1), sung(TWINKLE, 9)])))
    assert (result.correctness, result.passed, result.renditions) == (1, True, 2)
    assert [note["scored"] for note in result.notes] == [False] * 14 + [True] * 14
    assert "You sang the melody twice." in result.summary()


def test_a_legato_hum_leaves_nothing_out():
    runs = line([60, 67, 69, 67, 65, 64, 62, 60], 1)
    heard = as_audio(runs, "hum")
    result = score(TWINKLE, heard)
    assert (len(heard), result.missed, result.correct_notes, result.passed) == (8, [], 14, True)
    assert result.sung_notes == 8  # the published measures know nothing of the target


def test_a_scale_is_not_an_arpeggio(hear):
    assert score("arpeggio", hear(line([60, 62, 64, 65, 67, 69, 71, 72, 71, 69, 67, 65, 64, 62, 60]))).passed is False


def test_many_added_notes_are_named_and_charged():
    halves = line(np.column_stack([TWINKLE[:, 2], TWINKLE[:, 2] + 3]).ravel(), np.diff(TWINKLE[:, :2]).repeat(2) / 2)
    result = score(TWINKLE, np.vstack([halves[:12], TWINKLE[6:]]))
    assert (result.extra_notes, result.correctness) == (6, pytest.approx(14 / (14 + 6 / 2)))  # each is half a note
    assert "You added many notes" in result.summary()


def test_the_phrase_to_practise(hear):
    result = score(TWINKLE, hear(with_wrong(with_wrong(TWINKLE, 8, 2), 11, -1)))
    assert "The phrase to practise is notes 8 to 14." in result.summary()


def test_a_long_note_a_fifth_up_is_high(hear):
    result = score([[0, 3, 60]], hear(line([67], 3)), mode="long_note")
    assert result.long_note_error == pytest.approx(700, abs=10)
    assert "7 semitones sharp" in result.summary()


@pytest.fixture
def qbsh(shared):
    def scored(clip, target=None, **options):
        folder = shared / "data/qbsh"
        return score(
            folder / f"targets/{clip[-5:]}.csv" if target is None else target, folder / f"recalls/{clip}.wav", **options
        )

    with (shared / "data/qbsh/manifest.csv").open() as manifest:
        scored.clips = [row["id"] for row in csv.DictReader(manifest)]
    return scored


def test_another_song_is_not_three_right_notes(qbsh):
    summaries = [qbsh(clip, "C4 D4 E4").summary() for clip in qbsh.clips[::7]]
    assert not any("3 of 3 notes were right" in summary for summary in summaries)
    assert all("That sounded like a different tune." in summary for summary in summaries)


def test_a_flawless_opening_of_a_long_song(qbsh):
    whole, partial = qbsh("person00001_00029"), qbsh("person00001_00029", allow_partial=True)
    assert "use --partial" in whole.summary()
    assert whole.correctness < partial.attempted + 0.01 < 0.5
    assert (partial.correctness >= 0.9, partial.passed) == (True, True)
    assert partial.opti3 > whole.opti3 + 0.3


def test_an_opening_that_recurs_is_taken_for_the_first(qbsh):
    result = qbsh("person00016_00038")
    assert set(verdicts(result)[2:10]) <= {"hit", "early"}
    assert "You began at" not in result.summary()


def test_an_octave_slip_and_a_scrap_at_the_end(qbsh):
    result = qbsh("person00025_00030")
    assert verdicts(result)[9] == "hit"
    assert "You stopped after note 20." in result.summary()


def test_a_skipped_or_an_added_note_is_not_charged_again_as_timing():
    skipped = line(np.delete(SCALE[:, 2], [3, 4]))
    added = line(np.insert(SCALE[:, 2], 4, 55))
    assert [score(line(SCALE[:, 2]), recall).mistimed_notes for recall in (skipped, added)] == [0, 0]


def test_a_slow_scoop_is_not_a_wrong_note_and_an_added_one():
    scooped = np.vstack([SCALE[:4], line([65.6, 67], np.diff(SCALE[4, :2])[0] / 2, SCALE[4, 0]), SCALE[5:]])
    result = score(SCALE, tracked(scooped))
    assert (result.wrong_notes, result.extra_notes) == (0, 0)


def test_the_low_note_before_a_leap_of_an_octave_is_not_found_in_the_high_one():
    target = line([60, 62, 60, 60, 72, 69, 65], [0.5, 0.5, 0.4, 0.1, 0.6, 0.5, 0.5])
    result = score(target, tracked(np.delete(target, 3, 0)))
    assert (result.wrong_notes, result.correct_notes + result.missed_notes) == (0, 7)
