import hashlib
import json

import numpy as np

import sungrecall
from scoring.judging import JUDGING

FINGERPRINTS = {"1": "0d16fc41d130", "2": "eac189a31bcd"}
"""Never change an entry. If the scores have moved, raise `JUDGING` and add one."""


def test_scores_never_move_under_one_judging():
    """Data folders are rescored only when its name changes."""
    rng, found = np.random.RandomState(0), []  # whose stream never changes
    for name in ("five-note", "lick", "twinkle", "amazing-grace"):
        for spread in (0.2, 0.6, 2):
            target = sungrecall.melody(name)
            sung = target + np.outer(rng.normal(0, 0.04, len(target)), [1, 1, 0])
            sung[:, 2] += rng.normal(0, spread, len(sung))
            result = sungrecall.score(target, np.delete(sung, rng.randint(len(sung)), axis=0))
            found.append(
                [round(result.correctness, 3), round(result.overall, 3), [note["verdict"] for note in result.notes]]
            )
    assert hashlib.sha256(json.dumps(found).encode()).hexdigest()[:12] == FINGERPRINTS[JUDGING]
