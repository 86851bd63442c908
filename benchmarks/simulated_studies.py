"""Studies whose truth is known, for checking the analysis. The spreads are near those of the SAA's published fits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring.notes import Floats, Indices
from sungrecall.analysis.model.adaptive import Bank
from sungrecall.analysis.model.sample import ATTEMPT, CONDITION, Factor, Sample

ABILITY_SD, DIFFICULTY_SD, TRIAL_SD = 0.13, 0.1, 0.17
HandOut = Literal["random", "matched", "tracks", "adaptive"]
Groups = Literal["people", "trials", "melodies"]
MATCH_SD = 0.05
"""How closely a matched melody's difficulty follows the singer's level: half the spread of the difficulties."""
OTHER_TRACK_ODDS = 1 / 20


@dataclass(frozen=True, eq=False)
class Simulated:
    sample: Sample
    abilities: Floats
    difficulties: Floats
    """Both in the order of the sample's levels, and on the scale of its average melody."""


def study(
    chance: np.random.Generator,
    people: int,
    melodies: int,
    each: int,
    hand_out: HandOut = "random",
    mean: float | None = None,
) -> Simulated:
    """Each person sings `each` melodies. With a `mean`, the scores lie about it and are cut at 0 and 1."""
    abilities, difficulties = chance.normal(0, ABILITY_SD, people), chance.normal(0, DIFFICULTY_SD, melodies)
    luck = chance.normal(0, TRIAL_SD, (people, each))
    sung = _hand_out(chance, hand_out, abilities, difficulties, luck)
    scores = ((mean or 0) + abilities[:, None] - difficulties[sung] + luck).ravel()
    sample = Sample(
        scores if mean is None else scores.clip(0, 1),
        factor(np.repeat(np.arange(people), each)),
        factor(sung.ravel()),
        bounded=mean is not None,
    )
    used = difficulties[np.unique(sung)]
    return Simulated(sample, (mean or 0) + abilities - used.mean(), used - used.mean())


def experiment(
    chance: np.random.Generator,
    people: int,
    melodies: int,
    groups: Groups,
    *,
    attempts: int = 1,
    effect: float = 0,
    mean: float | None = None,
) -> Sample:
    """Two conditions, which divide the `groups`. Each person and melody responds, and learns, in its own way."""
    person, melody, attempt = np.indices((people, melodies, attempts)).reshape(3, -1)
    condition = {"people": person, "trials": person + melody, "melodies": melody}[groups] % 2

    def noise(spread: float, *shape: int) -> Floats:
        return chance.normal(0, spread, shape)

    scores = noise(ABILITY_SD, people)[person] + noise(DIFFICULTY_SD, melodies)[melody] + noise(TRIAL_SD, len(person))
    scores += noise(0.07, people, 2)[person, condition] + noise(0.03, melodies, 2)[melody, condition]
    scores += effect * condition + (mean or 0)
    factors = {CONDITION: factor(condition)}
    if attempts > 1:
        rates = noise(0.03, people)[person] + noise(0.015, melodies)[melody]
        scores += noise(0.08, people, melodies)[person, melody] + rates * (attempt - attempt.mean())
        factors[ATTEMPT] = factor(attempt + 1)
    scores = scores if mean is None else scores.clip(0, 1)
    return Sample(scores, factor(person), factor(melody), factors=factors, bounded=mean is not None)


def adaptive_errors(chance: np.random.Generator, bank: Bank, scores: Floats, truth: Floats, *, adapt: bool) -> Floats:
    """The root mean square error after each trial. `scores` has what each person would get on each melody."""
    errors = np.empty((len(scores), min(20, scores.shape[1])))
    for own_errors, own_scores, true_ability in zip(errors, scores, truth, strict=True):
        sung: dict[int, float] = {}
        ability = bank.ability([])
        for trial in range(len(own_errors)):
            choices = bank.shortlist(ability, sung) if adapt else np.delete(np.arange(len(own_scores)), list(sung))
            place = int(chance.choice(choices))
            sung[place] = own_scores[place]
            ability = bank.ability(sung.items())
            own_errors[trial] = ability.value - true_ability
    return np.asarray(np.sqrt(np.mean(errors**2, axis=0)))


def factor(numbers: Indices) -> Factor:
    levels, codes = np.unique(numbers, return_inverse=True)
    return Factor([str(level) for level in levels], codes)


def _hand_out(
    chance: np.random.Generator, how: HandOut, abilities: Floats, difficulties: Floats, luck: Floats
) -> Indices:
    people, each = luck.shape
    reluctance = -chance.gumbel(size=(people, len(difficulties)))  # sorting by it draws without replacement

    def mismatch(levels: Floats) -> Floats:
        return (difficulties - levels[:, None] * DIFFICULTY_SD / ABILITY_SD) ** 2 / (2 * MATCH_SD**2)

    if how == "adaptive":
        sung = np.empty((people, each), dtype=np.intp)
        for trial in range(each):
            level = (abilities * trial + luck[:, :trial].sum(axis=1)) / (trial + (TRIAL_SD / ABILITY_SD) ** 2)
            sung[:, trial] = np.argmin(reluctance + mismatch(level), axis=1)
            reluctance[np.arange(people), sung[:, trial]] = np.inf
        return sung
    if how == "matched":
        reluctance += mismatch(abilities)
    if how == "tracks":
        reluctance -= np.log(OTHER_TRACK_ODDS) * ((difficulties > 0) != (abilities[:, None] > 0))
    return chance.permuted(np.argsort(reluctance, axis=1)[:, :each], axis=1)
