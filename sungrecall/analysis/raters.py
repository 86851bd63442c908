"""How far human raters agree with each other, and with the score. It reads the ratings.csv of an export."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scoring.errors import InputError
from scoring.notes import Floats
from sungrecall.analysis.agreement import Icc, absolute_agreement, consistency
from sungrecall.analysis.kiosk_tables import rows_beside
from sungrecall.analysis.selection import SHARES
from sungrecall.analysis.table import Table
from sungrecall.formats.values import parse_number
from sungrecall.tables.files import unguard

FEWEST_TAKES = 5
FAR_ENOUGH = 0.5
"""A rater counts from this share of the most that anyone has rated, as only takes that all have rated are used."""


@dataclass(frozen=True, eq=False)
class RaterAgreement:
    raters: list[str]
    too_few: list[str]
    """Raters who have not come far enough."""
    scale: tuple[float, float]
    ratings: Floats
    """Shaped (takes, raters)."""
    scores: Floats
    among_raters: dict[str, Icc]
    with_score: dict[str, Icc]
    """Of the raters' mean. Both are by the name of each kind of ICC."""
    is_rescaled: bool
    """Whether the score, from 0 to 1, was laid on the raters' scale. Any other is given their mean and spread."""


ABSOLUTE, OF_THE_MEAN, CONSISTENCY = "ICC(2,1)", "ICC(2,k)", "ICC(3,1)"


def rater_agreement(table: Table) -> RaterAgreement | None:
    """None until there are enough ratings. A take that was excluded, or has no score, is left out."""
    rows = (
        rows_beside(table.path, "ratings.csv", ["take", "rater", "rating", "lowest", "highest"]) if table.path else []
    )
    scores = {trial.take: trial.score for trial in table.trials if trial.score is not None and not trial.exclusion}
    given: dict[str, dict[str, float]] = defaultdict(dict)
    try:
        for row in rows:
            if row["rating"] not in ("", "NA") and row["take"] in scores:
                given[unguard(row["rater"])][row["take"]] = parse_number(row["rating"])
        if not given:
            return None
        lowest, highest = parse_number(rows[0]["lowest"]), parse_number(rows[0]["highest"])
    except ValueError as error:
        raise InputError(f"ratings.csv has a rating or a scale that is no number: {error}.") from None
    raters = [name for name, own in given.items() if len(own) >= FAR_ENOUGH * max(map(len, given.values()))]
    takes = [take for take in scores if all(take in given[name] for name in raters)]
    if len(takes) < FEWEST_TAKES:
        return None
    ratings = np.array([[given[name][take] for name in raters] for take in takes])
    ours, theirs = np.array([scores[take] for take in takes]), ratings.mean(axis=1)

    among: dict[str, Icc | None] = {}
    if len(raters) > 1:
        single = absolute_agreement(ratings)
        among = {
            ABSOLUTE: single,
            OF_THE_MEAN: single and single.of_the_mean(len(raters)),
            CONSISTENCY: consistency(ratings),
        }
    if is_rescaled := table.columns.measure in SHARES:
        pair = np.column_stack([theirs, lowest + ours * (highest - lowest)])
        with_score = {ABSOLUTE: absolute_agreement(pair), CONSISTENCY: consistency(pair)}
    else:
        with_score = {CONSISTENCY: consistency(np.column_stack([theirs, ours * theirs.std() / (ours.std() or 1)]))}
    among_raters, with_ours = ({name: icc for name, icc in each.items() if icc} for each in (among, with_score))
    too_few = [name for name in given if name not in raters]
    return RaterAgreement(raters, too_few, (lowest, highest), ratings, ours, among_raters, with_ours, is_rescaled)
