"""Floors on real singing, a little under the figures in docs/reference/judging.md."""

import numpy as np
import pytest

from benchmarks.jury import against_other_tunes, faults_named, passes_with_planted_errors, perfect_takes
from benchmarks.unseen import held_out_weights
from benchmarks.verdicts import partial_recalls, split_half_reliability, verdict_scores
from scoring.judging.jury_fitting import agreement, held_out_scores
from sungrecall.batch.manifest import read_manifest
from sungrecall.batch.refit import planted_fails, read_takes


@pytest.mark.parametrize(("name", "most_false", "least_clean"), [("ssvd", 3.5, 0.7), ("pjs", 4, 0.65)])
def test_good_singers_are_not_accused_and_planted_faults_are_found(shared, name, most_false, least_clean):
    with held_out_weights():
        figures = verdict_scores(shared / "data", name)
    assert figures["false_faults_per_100_notes"] <= most_false
    assert figures["clean_phrases"] >= least_clean
    assert min(figures[f"{fault}_found"] for fault in ("wrong", "missed", "extra")) >= 0.85


def test_the_scores_agree_with_a_jury(shared):
    takes = read_takes(read_manifest(shared / "data/mast/manifest.csv"), "jury", "expert_grade", {}, print)
    graded, perfect = [take.graded() for take in takes], perfect_takes(takes)
    teaching = graded + planted_fails(takes)
    assert agreement(held_out_scores(graded, teaching), graded).auc >= 0.955
    assert passes_with_planted_errors(perfect, teaching, 0) >= 0.88
    assert passes_with_planted_errors(perfect, teaching, 3) <= 0.17
    assert agreement(np.array([take.result.correctness for take in takes]), graded).spearman >= 0.86
    assert np.mean([take.result.correctness for take in perfect]) >= 0.9
    assert np.mean([faults_named(take.result) for take in perfect]) <= 1
    assert np.median([result.correctness for result in against_other_tunes(perfect)]) <= 0.25


def test_partial_recalls_tell_amateurs_apart(shared):
    singers = partial_recalls(shared / "data/qbsh").values()
    assert split_half_reliability([[result.correctness for result in clips] for clips in singers]) >= 0.85
