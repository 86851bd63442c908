"""Whether the intervals, the tests and the adaptive block keep their promises. It takes about 10 minutes.

The simulations are of the kinds on which the method was designed, and none uses real singers.
"""

import numpy as np
from scipy.special import expit

from benchmarks.simulated_studies import TRIAL_SD, Groups, HandOut, adaptive_errors, experiment, factor, study
from scoring.notes import Floats
from sungrecall.analysis.model.adaptive import Bank, ItemParameters
from sungrecall.analysis.model.censoring import sides
from sungrecall.analysis.model.comparisons import compare
from sungrecall.analysis.model.estimates import Estimates
from sungrecall.analysis.model.mixed_model import CannotModel
from sungrecall.analysis.model.sample import Sample
from sungrecall.analysis.model.study_model import fit_study
from sungrecall.analysis.results import REACH

SEED = 2026
DESIGNS: list[tuple[int, int, int, HandOut, float | None]] = [
    (100, 40, 10, "random", None),
    (100, 40, 10, "random", 0.9),
    (12, 10, 6, "random", None),
    (100, 40, 10, "matched", None),
    (100, 40, 10, "matched", 0.85),
    (30, 30, 8, "matched", None),
    (100, 40, 10, "tracks", None),
    (100, 40, 10, "adaptive", None),
]
EXPERIMENTS: list[tuple[int, int, Groups, int, float | None]] = [
    (20, 10, "people", 1, None),
    (20, 10, "people", 1, 0.85),
    (20, 12, "trials", 1, None),
    (20, 12, "melodies", 1, None),
    (16, 4, "people", 6, None),
]
PEOPLE_FOR_COVERAGE, EXPERIMENT_RUNS = 10_000, 1000
PILOT, BANK, TESTED, ABILITY_SD, NOTES = (150, 30), 100, 1000, 0.25, 12
LOGITS_PER_POINT = 5
"""Makes the chance of a right note about as steep, in the middle of its range, as the latent score."""


def coverage() -> None:
    print("People, melodies, trials each, hand-out, mean: share of abilities and of difficulties in their intervals")
    for design in DESIGNS:
        chance, covered = np.random.default_rng(SEED), list[list[float]]()
        while len(covered) * design[0] < PEOPLE_FOR_COVERAGE:
            truth = study(chance, *design)
            try:
                model = fit_study(truth.sample)
            except CannotModel as error:
                print(f"  refused: {error}")
                continue
            covered.append([_share(model.abilities, truth.abilities), _share(model.difficulties, truth.difficulties)])
        print(f"{design}: {np.mean(covered, axis=0).round(3)} in {len(covered)} studies", flush=True)


def false_alarms() -> None:
    print("People, melodies, what the conditions divide, attempts, mean: share of runs with p < .05 and no true effect")
    for people, melodies, groups, attempts, mean in EXPERIMENTS:
        chance, alarms = np.random.default_rng(SEED), []
        for _ in range(EXPERIMENT_RUNS):
            comparisons = compare(fit_study(experiment(chance, people, melodies, groups, attempts=attempts, mean=mean)))
            tests = [each.differences[-1] for each in comparisons] + comparisons[-1].gains
            alarms.append([test.value.p < 0.05 for test in tests])
        print(f"{people, melodies, groups, attempts, mean}: {np.mean(alarms, axis=0)}", flush=True)


def adaptive_block() -> None:
    print("A bank calibrated on a pilot, and then new singers")
    for reach, by_notes in ((0.5, False), (1.0, False), (1.0, True)):
        chance = np.random.default_rng(SEED)
        difficulties = np.linspace(-reach, reach, BANK)
        pilot = _scores(chance, chance.normal(0.6, ABILITY_SD, PILOT[0]), difficulties, by_notes)
        bank = _calibrate(chance, pilot)
        abilities = chance.normal(0.6, ABILITY_SD, TESTED)
        scores = _scores(chance, abilities, difficulties, by_notes)
        if by_notes:  # the model's scale is then not the simulation's, so the truth is what all the melodies say
            again = _scores(chance, np.repeat(abilities, 3), difficulties, by_notes).reshape(TESTED, -1)
            abilities = np.array([bank.ability(zip(list(range(BANK)) * 3, row, strict=True)).value for row in again])
        at_random = adaptive_errors(chance, bank, scores, abilities, adapt=False)[-1]
        adapted = adaptive_errors(chance, bank, scores, abilities, adapt=True)
        needed = next((str(trial) for trial, error in enumerate(adapted, 1) if error <= at_random), "over 20")
        print(
            f"Difficulties ±{reach}, {'note by note' if by_notes else 'as modelled'}: "
            f"{np.mean(sides(scores) != 0):.0%} at a bound; 20 at random err by {at_random:.4f}; "
            f"adaptive takes {needed}",
            flush=True,
        )


def _share(estimates: Estimates, truth: Floats) -> float:
    return float(np.mean(np.abs(estimates.values - truth) <= REACH * estimates.errors))


def _scores(chance: np.random.Generator, abilities: Floats, difficulties: Floats, by_notes: bool) -> Floats:
    """Of every person on every melody. `by_notes` breaks the model's assumptions as real scores do."""
    latent = abilities[:, None] - difficulties + chance.normal(0, TRIAL_SD, (len(abilities), len(difficulties)))
    if by_notes:
        return np.asarray(chance.binomial(NOTES, expit(LOGITS_PER_POINT * (latent - 0.5))) / NOTES)
    return np.asarray(latent.clip(0, 1))


def _calibrate(chance: np.random.Generator, scores: Floats) -> Bank:
    people, each = PILOT
    person = np.repeat(np.arange(people), each)
    melody = np.argsort(chance.random(scores.shape), axis=1)[:, :each].ravel()
    model = fit_study(Sample(scores[person, melody], factor(person), factor(melody), bounded=True))
    rows = zip(model.difficulties.values, model.difficulties.errors, strict=True)
    return Bank([ItemParameters(value, error, model.trial_spread, *model.population) for value, error in rows])


if __name__ == "__main__":
    coverage()
    false_alarms()
    adaptive_block()
