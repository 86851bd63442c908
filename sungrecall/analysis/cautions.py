"""What a reader should know before trusting the numbers."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from sungrecall.analysis.model.censoring import CEILING, FLOOR, sides
from sungrecall.analysis.model.sample import MELODY, PARTICIPANT, PLURALS
from sungrecall.analysis.model.study_model import StudyModel
from sungrecall.analysis.table import Observation
from sungrecall.tables.ids import lookalike_ids
from sungrecall.trial.flags import WORTH_A_LISTEN

FEW_LEVELS = {PARTICIPANT: 20, MELODY: 8}
"""Our choice: with fewer, a standard deviation is commonly out by a third for people, and by half for melodies."""
LOW_RELIABILITY = 0.5
SKEWED, FANNED, ENOUGH_TO_TELL = 1, 0.25, 100
"""The residuals' skewness, the correlation of their size with the fitted score, and the trials that this needs."""
MANY_AT_A_BOUND = 0.15
MOST_AT_A_BOUND = 0.6


def about_trials(trials: list[Observation]) -> Iterator[str]:
    yield from (f"The {text}" for text in lookalike_ids(trial.participant for trial in trials))
    yield from (f"The {text}" for text in lookalike_ids((trial.condition for trial in trials), "conditions"))
    scorings = {trial.scoring for trial in trials if trial.scoring}
    for setting in ("version", "tracker", "profile"):
        if len(values := sorted({getattr(each, setting) for each in scorings} - {None})) > 1:
            yield f"The trials were scored with more than one {setting} ({', '.join(values)}), and are pooled."
    if len({each.partial for each in scorings}) > 1:
        yield "Some trials were scored on the attempted stretch alone and some on the whole melody, and are pooled."
    doubts = [[flag for flag in trial.flags if flag in WORTH_A_LISTEN] for trial in trials]
    if flagged := sum(map(bool, doubts)):
        counts = Counter(flag for flags in doubts for flag in flags)
        listed = ", ".join(f"{flag}: {count:,}" for flag, count in counts.most_common())
        yield f"The analysis includes {flagged:,} of the takes that are flagged as worth listening to ({listed})."


def about_model(model: StudyModel) -> Iterator[str]:
    sample = model.sample
    yield from model.fixed.cautions
    if not sample.melodies:
        yield "No column names the melody, so differences between melodies count as noise unless features explain them."
    if not model.spreads[PARTICIPANT]:
        yield "The participants differ no more than chance would make them, so their abilities can't be ranked."
    elif model.reliability < LOW_RELIABILITY:
        yield f"The reliability is only {model.reliability:.2f}, so the order of the participants is largely chance."
    for name, side in sample.sides.items():
        if len(side) < FEW_LEVELS[name]:
            yield f"With only {len(side)} {PLURALS[name]}, their spread and all that rests on it are rough."
        if sample.bounded and (unbounded := int(np.sum(np.abs(side.means(sides(sample.scores))) == 1))):
            yield (
                f"{unbounded:,} of the {PLURALS[name]} have only scores of 0, or only of 1. How far beyond that bound "
                "they lie is inferred from the spread of the others."
            )
    at_bound = float(np.mean(sides(sample.scores) != 0))
    is_share = sample.scores.min() >= FLOOR and sample.scores.max() <= CEILING
    if sample.bounded and at_bound > MOST_AT_A_BOUND:
        yield f"{at_bound:.0%} of the scores are 0 or 1, so the estimates lean heavily on the model's assumptions."
    elif not sample.bounded and is_share and at_bound > MANY_AT_A_BOUND:
        yield f"{at_bound:.0%} of the scores are 0 or 1, and with --measure the model takes them at face value."
    if not sample.bounded and _is_lopsided(model):
        yield (
            "The scores are skewed, have outliers, or scatter more at one end of the scale, so some intervals are too "
            "narrow. Check the extreme scores, or analyse the measure's logarithm."
        )


def _is_lopsided(model: StudyModel) -> bool:
    fitted = model.design.effects.matrix @ model.fit.estimates
    residuals = model.sample.scores - fitted
    skew = np.mean(residuals**3) / np.mean(residuals**2) ** 1.5
    fanning = np.cov(fitted, np.abs(residuals))[0, 1]
    is_fanned = abs(fanning) > FANNED * fitted.std() * np.abs(residuals).std() > 0
    return bool(abs(skew) > SKEWED or (is_fanned and len(fitted) >= ENOUGH_TO_TELL))
