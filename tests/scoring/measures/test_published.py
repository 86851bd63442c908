"""The published measures, where the reference files don't reach."""

import math

import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.notes import midi_to_hz
from scoring.tonality import Key, find_key, shifted_keys, tuning_offset
from sungrecall import InputError, match_notes, score
from sungrecall.fields import FIELDS
from sungrecall.profiles import BUILT_IN
from tests.scoring.melodies import TUNE, line, melodies, sung, wild_notes

SIMILARITY = ("opti3", "ngrukkon", "rhythfuzz", "harmcore", "pmi")
PUBLISHED = [name for name, field in FIELDS.items() if field.group.startswith(("±50", "Accuracy", "Similarity"))]
RATIOS = [name for name in PUBLISHED if FIELDS[name].unit == "0 to 1"]


@given(melodies(), st.lists(st.floats(-0.5, 0.5), min_size=24, max_size=24), st.booleans())
def test_a_melody_against_itself_scores_1(target, detuning, detuned):
    target[:, 2] += np.multiply(detuning[: len(target)], detuned)
    scores = score(target, target).scores
    assert {name: scores[name] for name in RATIOS} == dict.fromkeys(RATIOS, 1)


@given(melodies(), melodies(), st.integers(-14, 14), st.floats(-0.45, 0.45))
def test_similarity_ignores_key_and_steady_tuning(target, recall, semitones, tuning):
    plain, moved = score(target, recall).scores, score(target, sung(recall, shift=semitones + tuning)).scores
    assert [moved[name] for name in SIMILARITY] == [plain[name] for name in SIMILARITY]


@given(melodies(), melodies(), st.integers(-2, 2))
def test_accuracy_ignores_order_and_octave(target, recall, octaves):
    moved = line(recall[::-1, 2] + 12 * octaves)
    plain, changed = score(target, recall).scores, score(target, moved).scores
    for name in ("hits", "misses", "false_alarms", "accuracy", "precision", "recall", "f1", "accuracy_adjusted"):
        assert changed[name] == plain[name]


@pytest.mark.parametrize("profile", BUILT_IN)
@given(wild_notes(1), wild_notes(), st.sampled_from(["recall", "along"]))
def test_every_measure_stays_in_its_range(profile, target, recall, mode):
    for name, value in score(target, recall, profile, mode=mode).scores.items():
        assert value is None or math.isfinite(value), name
        assert value is None or FIELDS[name].unit != "0 to 1" or 0 <= value <= 1, name


@given(st.integers(0, 10_000))
def test_one_to_one_equals_mir_eval_on_crowded_notes(seed):
    random = np.random.default_rng(seed)
    target, recall = (
        np.column_stack([onsets, onsets + random.uniform(0.1, 0.3, 30), random.uniform(60, 61.5, 30)])
        for onsets in random.uniform(0, 0.6, (2, 30))
    )
    theirs = mir_eval.transcription.evaluate(
        target[:, :2], midi_to_hz(target[:, 2]), recall[:, :2], midi_to_hz(recall[:, 2])
    )
    ours = match_notes(target, recall)
    assert (ours.onset_f, ours.offset_f) == pytest.approx((theirs["F-measure_no_offset"], theirs["F-measure"]))


def test_first_match_can_exceed_1():
    found = match_notes([[0, 1, 60], [0.04, 1, 60]], [[0.02, 1, 60]], "first-match")
    assert (found.onset_precision, found.onset_recall, found.onset_accuracy) == (2, 1, 2)


def test_score_rounds_pitch_for_first_match_and_match_notes_does_not():
    assert score(TUNE, sung(TUNE, shift=0.3), matching="first-match").onset_f == 1
    assert match_notes(TUNE, sung(TUNE, shift=0.3), "first-match").onset_f == 0


@pytest.mark.parametrize(("shift", "expected"), [(0.5, 1), (-0.5, 1), (0.51, 0)])
def test_50_cents_is_inclusive(shift, expected):
    assert match_notes(TUNE, sung(TUNE, shift=shift)).onset_f == expected


def test_tolerances_are_settings():
    assert match_notes(TUNE, sung(TUNE, 0.08)).onset_f == 0
    found = match_notes(TUNE, sung(TUNE, 0.08, shift=0.7), onset_tolerance=0.1, pitch_tolerance=80)
    assert (found.onset_f, found.offset_f) == (1, 0.5)  # only the notes of 0.5 s or more allow 80 ms at the offset


def test_matching_takes_a_long_piece():
    target = line(np.arange(100_000) % 30 + 50, 0.1)
    assert match_notes(target, target[::2]).onset_recall == 0.5


@pytest.mark.parametrize(
    ("target", "recall", "expected"),
    [
        ([60], [67], 1),
        ([60], [60, 62], 0),
        ([60, 62], [60, 62, 64], 1 - 1 / 3),  # single intervals: {2} against {2, 2}
        ([60, 62, 64], [60, 62, 64, 65, 67], 1 - 2 / 4),  # pairs: one shared, two not
    ],
)
def test_short_melodies_use_shorter_runs(target, recall, expected):
    assert score(line(target), line(recall)).ngrukkon == expected


def test_short_melodies_under_the_r_profiles():
    short = line([60, 62, 64])
    vignette, package = score(short, short, "vignette"), score(short, short, "musicassessr")
    assert (vignette.ngrukkon, vignette.opti3, package.ngrukkon) == (None, None, None)
    assert package.opti3 == pytest.approx(0.417 + 0.24 - 0.146)


@pytest.mark.parametrize(("profile", "expected"), [("standard", 2 / 3), ("musicassessr", 0)])
def test_pmi_of_one_pitch(profile, expected):
    assert score(line([60] * 4), line([60] * 2), profile).pmi == expected


@pytest.mark.parametrize("profile", BUILT_IN)
def test_an_empty_recall(profile):
    result = score(TUNE, [], profile)
    null = {"precision", "proportion_correct", *SIMILARITY}
    assert {name: result.scores[name] for name in RATIOS} == {name: None if name in null else 0 for name in RATIOS}
    assert (result.overall, result.passed, result.tempo_ratio, result.flags) == (None, None, None, ["no_singing"])
    assert (result.misses, result.missed) == (7, list(range(12)))


@pytest.mark.parametrize("function", [score, match_notes])
def test_an_empty_target_is_an_error(function):
    with pytest.raises(InputError, match="no notes"):
        function([], TUNE)


@pytest.mark.parametrize(("pitches", "offset"), [([60.45, 62.55], 0.5), ([59.9, 62.1], 0), ([60.7, 64.7], -0.3)])
def test_tuning_is_a_circular_mean(pitches, offset):
    assert tuning_offset(np.array(pitches)) == pytest.approx(offset)


def test_key_ties_go_to_the_lowest_tonic():
    assert find_key(np.arange(12)) == Key(0, minor=False)
    augmented = np.array([60, 64, 68])
    assert shifted_keys(augmented, range(12)) == [find_key(augmented + shift) for shift in range(12)]
