"""Agreement with a conservatory jury: python -m benchmarks.jury [MANIFEST]

`overall` is refitted without each melody in turn, and its held-out scores are pooled. The published measures need no
fit, but their pass marks do, and are chosen in the same folds.
"""

import sys
from pathlib import Path

import numpy as np

from scoring.judging.jury_fitting import Agreement, Graded, agreement, held_out_scores
from scoring.notes import Floats
from sungrecall.batch.jobs import Options
from sungrecall.batch.manifest import read_manifest
from sungrecall.batch.refit import read_takes

MAST = Path(__file__).resolve().parents[2] / "shared/data/mast/manifest.csv"


def with_held_out_threshold(scores: Floats, takes: list[Graded]) -> Agreement:
    passed = np.array([take.passed for take in takes])
    margins = np.empty(len(takes))
    for melody in {take.melody for take in takes}:
        held = np.array([take.melody == melody for take in takes])
        marks = np.unique(scores[~held])
        above = scores >= marks[:, None]
        margins[held] = (
            scores[held] - marks[(above[:, ~held & passed].mean(1) - above[:, ~held & ~passed].mean(1)).argmax()]
        )
    ranking = agreement(scores, takes)
    return Agreement(ranking.auc, agreement(margins, takes, 0).balanced_accuracy, ranking.spearman)


def main() -> None:
    study = read_manifest(Path(sys.argv[1]) if sys.argv[1:] else MAST)
    takes = read_takes(study, "jury", "expert_grade", Options(), lambda *_: None)
    traced, plain = ([take.graded(with_contour=flag) for take in takes] for flag in (True, False))
    scores = held_out_scores(traced)
    rows = {"`overall`": agreement(scores, traced), "`overall`, notes alone": agreement(held_out_scores(plain), plain)}
    for name in ("opti3", "accuracy", "fitted_onset_f", "onset_f"):
        rows[f"`{name}`"] = with_held_out_threshold(np.array([take.result.scores[name] for take in takes]), plain)

    melodies = list(dict.fromkeys(take.melody for take in traced))
    print(f"{len(takes)} of {len(study.rows)} takes, {len(melodies)} melodies\n")
    print("| Score | AUC | Balanced accuracy | Spearman |\n|---|---|---|---|")
    for name, row in rows.items():
        print(f"| {name} | {row.auc:.3f} | {row.balanced_accuracy:.3f} | {row.spearman:.3f} |")

    members = [[index for index, take in enumerate(traced) if take.melody == melody] for melody in melodies]
    draws = np.random.default_rng(0).integers(len(members), size=(500, len(members)))
    samples = ([index for pick in draw for index in members[pick]] for draw in draws)
    figures = [list(vars(agreement(scores[rows], [traced[row] for row in rows])).values()) for rows in samples]
    bounds = [f"{low:.2f} to {high:.2f}" for low, high in np.quantile(figures, [0.025, 0.975], axis=0).T]
    print(f"| `overall`, 95% interval over melodies | {' | '.join(bounds)} |")


if __name__ == "__main__":
    main()
