import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse, stats

import sungrecall
from benchmarks.simulated_studies import ABILITY_SD, TRIAL_SD, experiment, factor, study
from sungrecall.analysis.model.assignment import allow_for_assignment
from sungrecall.analysis.model.censoring import information
from sungrecall.analysis.model.comparisons import compare
from sungrecall.analysis.model.design import design_model
from sungrecall.analysis.model.equations import Equations
from sungrecall.analysis.model.fixed_effects import choose_fixed_effects
from sungrecall.analysis.model.sample import Sample
from sungrecall.analysis.model.study_model import fit_study

LEARNING = Path(__file__).parent / "data" / "learning.csv"
PUBLISHED = {
    "arrhythmic": (
        {"intercept": 0.738680, "N": -0.008639, "step.cont.loc.var": -0.324772}
        | {"tonalness": 0.128096, "log_freq": 0.018211},
        (0.134650, 0.208857),
    ),
    "rhythmic": (
        {"intercept": 0.372096, "N": -0.007154, "step.cont.loc.var": -0.495007}
        | {"log_freq": -0.015612, "d.entropy": -0.259993, "i.entropy": -0.188747},
        (0.115649, 0.165119),
    ),
}


def covered(estimates, truth):
    return np.abs(estimates.values - truth) <= 1.96 * estimates.errors


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_fits_of_the_singing_ability_assessment(shared, name):
    fixed, spreads = PUBLISHED[name]
    path = shared / "data" / "saa" / f"{name}.csv"
    model = sungrecall.analyse(path, measure="opti3", participant="p_id", features=list(fixed)[1:]).model
    assert model["fixed"] == pytest.approx(fixed, abs=1e-6)
    assert (model["participant_sd"], model["residual_sd"]) == pytest.approx(spreads, abs=1e-6)
    assert model["item_sd"] is None


def test_an_unbalanced_learning_study_agrees_with_lme4():
    """The values are those of lme4 1.1-31 and lmerTest 3.1-3, on these simulated trials, for

    score ~ length + condition * attempt + (1 | participant) + (1 | melody) + (1 | participant:melody)
        + (0 + step | participant) + (1 | participant:attempt) + (1 | melody:condition) + (0 + step | melody)
        + (1 | melody:attempt), where step is the attempt's number less its mean.
    """
    analysis = sungrecall.analyse(LEARNING, measure="score", features="length")
    names = ["intercept", "length", "condition=b", "attempt=2", "attempt=3"]
    names += ["condition=b:attempt=2", "condition=b:attempt=3"]
    estimates = [0.5665633, -0.0165916, 0.2083324, 0.0482337, 0.0810102, -0.0240221, -0.0151927]
    errors = [0.1166175, 0.0116343, 0.1095130, 0.0476646, 0.0468103, 0.0681792, 0.0665844]
    assert analysis.model["fixed"] == pytest.approx(dict(zip(names, estimates, strict=True)), abs=1e-5)
    assert analysis.model["fixed_se"] == pytest.approx(dict(zip(names, errors, strict=True)), abs=1e-5)
    spreads = {"participant": 0.173472, "melody": 0.065386, "participant:melody": 0.063923, "residual": 0.171691}
    spreads |= {"participant:attempt": 0.0488, "melody:condition": 0.054881}
    spreads |= dict.fromkeys(["participant:attempt slope", "melody:attempt slope", "melody:attempt"], 0)
    assert analysis.model["random_sd"] == pytest.approx(spreads, abs=1e-5)
    [gain] = [row for row in analysis.comparisons if row["kind"] == "gain"]
    assert gain["p"] == pytest.approx(0.8218, abs=0.001)
    assert gain["df"] == pytest.approx(20.3, rel=0.1)  # lmerTest uses the observed information, and we the average


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["people", "trials", "melodies"]), st.integers(1, 3), st.integers(4, 9))
def test_solving_in_blocks_equals_solving_densely(seed, groups, attempts, melodies):
    chance = np.random.default_rng(seed)
    effects = design_model(choose_fixed_effects(experiment(chance, 6, melodies, groups, attempts=attempts))).effects
    rows = effects.matrix
    matrix = rows.T @ sparse.diags_array(chance.uniform(0.5, 2, rows.shape[0])) @ rows + sparse.eye_array(rows.shape[1])
    equations, inverse = Equations(matrix.tocsr(), effects.tiers), np.linalg.inv(matrix.toarray())
    right = chance.normal(size=rows.shape[1])
    assert equations.solve(right) == pytest.approx(inverse @ right)
    assert equations.variances(rows) == pytest.approx(np.diag(rows @ inverse @ rows.T))
    assert equations.log_determinant == pytest.approx(-np.linalg.slogdet(inverse)[1])


def test_floors_and_ceilings_agree_with_the_exact_likelihood():
    """With people alone the likelihood is a one-dimensional integral. It is ML and we are REML, hence the 1%."""
    chance = np.random.default_rng(1)
    scores = (0.7 + chance.normal(0, 0.3, (150, 1)) + chance.normal(0, 0.25, (150, 6))).clip(0, 1)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def deviance(values):
        mean, people, trial = values
        z = (scores[..., None] - mean - people * nodes) / trial
        chances = np.select([scores[..., None] == 0, scores[..., None] == 1], [stats.norm.cdf(z), stats.norm.sf(z)])
        chances += ((scores > 0) & (scores < 1))[..., None] * stats.norm.pdf(z) / trial
        return -np.log(chances.prod(axis=1) @ weights).sum()

    exact = optimize.minimize(deviance, [0.7, 0.3, 0.25], bounds=[(0.1, 1)] * 3).x
    rows = [{"participant": person, "correctness": score} for (person, _), score in np.ndenumerate(scores)]
    model = sungrecall.analyse(rows).model
    assert [model["fixed"]["intercept"], model["participant_sd"], model["residual_sd"]] == pytest.approx(
        exact, rel=0.01
    )
    at_face_value = sungrecall.analyse(rows, measure="correctness").model
    assert at_face_value["participant_sd"] < 0.85 * exact[1] and not at_face_value["bounded"]


def test_melodies_that_everyone_gets_right_or_wrong_still_settle():
    chance = np.random.default_rng(0)
    latent = chance.normal(0.6, 0.25, (300, 1)) - np.linspace(-1.5, 1.5, 12) + chance.normal(0, 0.17, (300, 12))
    rows = [
        {"participant": person, "melody": f"m{melody:02}", "correctness": score}
        for (person, melody), score in np.ndenumerate(latent.clip(0, 1))
    ]
    analysis = sungrecall.analyse(rows)
    assert analysis.model["residual_sd"] == pytest.approx(0.17, abs=0.01)
    assert analysis.items[0]["difficulty_se"] > 3 * analysis.items[6]["difficulty_se"]
    assert any("melodies have only scores of 0, or only of 1" in caution for caution in analysis.model["cautions"])


def test_information_is_the_variance_of_the_likelihoods_slope():
    latent, spread = 0.85, 0.3
    z = np.random.default_rng(0).normal(size=400_000)
    below, above = -latent / spread, (1 - latent) / spread
    at_bounds = [-stats.norm.pdf(below) / stats.norm.cdf(below), stats.norm.pdf(above) / stats.norm.sf(above)]
    slopes = np.select([z <= below, z >= above], at_bounds, z) / spread
    assert information(np.array(latent), np.array(spread)) == pytest.approx(slopes.var(), rel=0.01)


@pytest.mark.parametrize(
    ("hand_out", "mean"),
    [("random", None), ("random", 0.9), ("matched", None), ("tracks", None), ("adaptive", None)],
)
def test_intervals_cover_the_true_abilities(hand_out, mean):
    chance, hits = np.random.default_rng(7), []
    for _ in range(8):
        truth = study(chance, 150, 40, 10, hand_out, mean)
        model = fit_study(truth.sample)
        hits.append(covered(model.abilities, truth.abilities))
        assert (model.assignment.patterns > 0) == (hand_out != "random")
        assert model.assignment.adaptive == (hand_out == "adaptive")
    assert 0.92 <= np.mean(hits) <= 0.98


def test_lists_that_were_dealt_out_at_random_get_the_plain_model():
    chance = np.random.default_rng(0)
    scores = chance.normal(0, 0.13, (90, 1)) - chance.normal(0, 0.1, 30) + chance.normal(0, 0.17, (90, 30))
    person, melody = np.nonzero(np.arange(90)[:, None] % 3 != np.arange(30) % 3)
    sample = Sample(scores[person, melody], factor(person), factor(melody))
    assert allow_for_assignment(choose_fixed_effects(sample))[1].patterns == 2
    assert [column.name for column in fit_study(sample).fixed.columns] == ["intercept"]


def test_when_able_people_get_harder_melodies_plain_means_mislead_and_abilities_do_not():
    truth = study(np.random.default_rng(3), 300, 60, 12, "matched")
    model = fit_study(truth.sample)
    plain_means = truth.sample.people.means(truth.sample.scores)
    assert np.polyfit(truth.abilities, plain_means, 1)[0] < 0.6
    assert np.polyfit(truth.abilities, model.abilities.values, 1)[0] == pytest.approx(1, abs=0.15)
    assert model.spreads["participant"] == pytest.approx(ABILITY_SD, rel=0.15)
    assert covered(model.difficulties, truth.difficulties).mean() > 0.85


def test_with_no_true_effect_p_values_are_uniform():
    """Ignoring how each person responds to the conditions fails this. `benchmarks.analysis` has the exact rates."""
    chance = np.random.default_rng(11)
    p = [compare(fit_study(experiment(chance, 12, 16, "trials")))[0].differences[0].value.p for _ in range(120)]
    assert stats.kstest(p, "uniform").pvalue > 0.01
    assert np.mean(np.less(p, 0.05)) <= 0.1


def test_unlike_groups_are_compared_as_by_welch():
    chance = np.random.default_rng(0)
    person, group = np.repeat(np.arange(40), 6), np.repeat(np.arange(40) < 8, 6)
    scores = (chance.normal(size=40)[person] * 0.1 + chance.normal(0, 0.1, len(person))) * (1 + 2 * group)
    model = fit_study(Sample(scores, factor(person), factors={"condition": factor(group)}))
    means = scores.reshape(40, 6).mean(axis=1)
    welch, ours = stats.ttest_ind(means[:8], means[8:], equal_var=False), compare(model)[0].differences[0].value
    assert (ours.p, ours.df) == pytest.approx((welch.pvalue, welch.df), rel=1e-3)


def test_a_true_effect_is_found_with_its_sign():
    [conditions] = compare(fit_study(experiment(np.random.default_rng(0), 30, 12, "trials", effect=0.15)))
    [difference] = conditions.differences
    assert (difference.level, difference.against) == ("1", "0")
    assert 0 < difference.value.low < 0.15 < difference.value.high


def test_reliability_and_trials_needed_follow_the_classical_formulas():
    truth = study(np.random.default_rng(0), 400, 8, 8)
    model = fit_study(truth.sample)
    people, trial = model.spreads["participant"] ** 2, model.spreads["residual"] ** 2
    assert model.reliability == pytest.approx(people / (people + trial / 8))
    assert model.reliability == pytest.approx(np.corrcoef(model.abilities.values, truth.abilities)[0, 1] ** 2, abs=0.04)
    assert model.trials_for(model.reliability - 1e-6) == 8
    assert model.trials_for(0.95) == pytest.approx(19 * TRIAL_SD**2 / ABILITY_SD**2, rel=0.2)


@settings(max_examples=5)
@given(st.randoms(use_true_random=False), st.sampled_from([1e-3, 100.0]), st.sampled_from([0, 5000]))
def test_neither_the_order_of_the_rows_nor_the_unit_matters(chance, unit, zero):
    rows = list(csv.DictReader(LEARNING.read_text().splitlines()))
    changed = [row | {"score": zero + unit * float(row["score"])} for row in chance.sample(rows, len(rows))]
    first, second = (sungrecall.analyse(each, measure="score") for each in (rows, changed))
    for before, after in zip(first.abilities, second.abilities, strict=True):
        assert (after["ability"] - zero) / unit == pytest.approx(before["ability"], abs=1e-4)
        assert after["ability_se"] / unit == pytest.approx(before["ability_se"], abs=1e-4)
    assert second.model["reliability"] == pytest.approx(first.model["reliability"], abs=1e-4)


def test_a_large_sparse_studys_quick_start_ends_where_the_exact_steps_do(monkeypatch):
    sample = study(np.random.default_rng(0), 400, 400, 5, mean=0.8).sample
    exact = fit_study(sample)
    monkeypatch.setattr("sungrecall.analysis.model.mixed_model.MANY_DENSE_EFFECTS", 100)
    monkeypatch.setattr("sungrecall.analysis.model.assignment.MANY_LEVELS", 100)
    quick = fit_study(sample)
    assert replace(quick.fit, rough=True).equations.is_rough
    assert quick.spreads == pytest.approx(exact.spreads, rel=0.002)
    assert np.abs((quick.abilities.values - exact.abilities.values) / exact.abilities.errors).max() < 0.05
