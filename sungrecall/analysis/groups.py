"""The plain figures of each group, with no model: what a results section begins with."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sungrecall.analysis.model.sample import CONDITION, IN_TIME, Sample


def group_rows(sample: Sample) -> list[dict[str, Any]]:
    """For everyone, each level of each factor, and each condition at each attempt or visit."""
    factors = sample.factors
    crossed = [(CONDITION, name) for name in IN_TIME if {CONDITION, name} <= factors.keys()]
    rows = []
    for names in [(), *((name,) for name in factors), *crossed]:
        for levels in product(*(range(len(factors[name])) for name in names)):
            labels: dict[str, str | None] = dict.fromkeys(factors)
            chosen = np.ones(len(sample.scores), dtype=bool)
            for name, level in zip(names, levels, strict=True):
                labels[name] = factors[name].levels[level]
                chosen &= factors[name].codes == level
            if chosen.any():
                rows.append(labels | _described(sample, chosen))
    return rows


def _described(sample: Sample, chosen: NDArray[np.bool_]) -> dict[str, Any]:
    """`mean` and `sd` are of the participants' own means, since one person's trials are not independent."""
    scores, (_, people) = sample.scores[chosen], np.unique(sample.people.codes[chosen], return_inverse=True)
    means = np.bincount(people, scores) / np.bincount(people)
    return {
        "participants": len(means),
        "trials": len(scores),
        "mean": float(means.mean()),
        "sd": float(means.std(ddof=1)) if len(means) > 1 else None,
        "trial_mean": float(scores.mean()),
        "trial_sd": float(scores.std(ddof=1)) if len(scores) > 1 else None,
    }
