"""Agreement with a conservatory jury: python -m benchmarks.jury [MANIFEST]

`overall` is refitted without each melody in turn, and its held-out scores are pooled. The published measures need no
fit, but their pass marks do, and are chosen in the same folds.
"""

import sys
from pathlib import Path

import numpy as np

from scoring.judging.jury_fitting import EVEN_ODDS, Agreement, Graded, agreement, held_out_scores
from scoring.notes import Floats
from sungrecall.batch.manifest import read_manifest
from sungrecall.batch.refit import GradedTake, planted_fails, read_takes
from sungrecall.trial.judge import judge
from sungrecall.trial.result import Result

MAST = Path(__file__).resolve().parents[2] / "shared/data/mast/manifest.csv"
TOP_GRADE = 4
_PLANTINGS = 5  # for each take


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


def interval_over_melodies(scores: Floats, takes: list[Graded]) -> list[str]:
    """The 95% bootstrap interval of each figure in an `Agreement`."""
    melodies = dict.fromkeys(take.melody for take in takes)
    members = [[index for index, take in enumerate(takes) if take.melody == melody] for melody in melodies]
    draws = np.random.default_rng(0).integers(len(members), size=(500, len(members)))
    samples = ([index for pick in draw for index in members[pick]] for draw in draws)
    figures = [list(vars(agreement(scores[rows], [takes[row] for row in rows])).values()) for rows in samples]
    return [f"{low:.2f} to {high:.2f}" for low, high in np.quantile(figures, [0.025, 0.975], axis=0).T]


def print_agreement(takes: list[GradedTake], teaching: list[Graded]) -> None:
    graded = [take.graded() for take in takes]
    scores = held_out_scores(graded, teaching)
    rows = {"`overall`": agreement(scores, graded)}
    rows["`overall`, with no planted takes"] = agreement(held_out_scores(graded, graded), graded)
    for name in ("correctness", "opti3", "accuracy", "fitted_onset_f", "onset_f"):
        rows[f"`{name}`"] = with_held_out_threshold(np.array([take.result.scores[name] for take in takes]), graded)
    print("| Score | AUC | Balanced accuracy | Spearman |\n|---|---|---|---|")
    for name, row in rows.items():
        print(f"| {name} | {row.auc:.3f} | {row.balanced_accuracy:.3f} | {row.spearman:.3f} |")
    print(f"| `overall`, 95% interval over melodies | {' | '.join(interval_over_melodies(scores, graded))} |")


def passes_with_planted_errors(perfect: list[GradedTake], teaching: list[Graded], errors: int) -> float:
    rng = np.random.default_rng(errors)  # never the seed of the planted takes that teach
    spoilt = [take.spoilt(errors, rng) for take in perfect for _ in range(_PLANTINGS if errors else 1)]
    return float(np.mean(held_out_scores(spoilt, teaching) >= EVEN_ODDS))


def faults_named(result: Result) -> int:
    return int(result.wrong_notes + result.missed_notes + result.extra_notes)


def against_other_tunes(takes: list[GradedTake]) -> list[Result]:
    """Each take against the target of a random take of another melody."""
    rng, melodies = np.random.default_rng(0), [take.graded().melody for take in takes]
    results = []
    for take, melody in zip(takes, melodies, strict=True):
        other = rng.choice([index for index, one in enumerate(melodies) if one != melody])
        results.append(judge(takes[other].result.trial, take.result.heard))
    return results


def perfect_takes(takes: list[GradedTake]) -> list[GradedTake]:
    return [take for take in takes if take.passed and take.grade == TOP_GRADE]


def main() -> None:
    study = read_manifest(Path(sys.argv[1]) if sys.argv[1:] else MAST)
    takes = read_takes(study, "jury", "expert_grade", {}, lambda *_: None)
    teaching = [take.graded() for take in takes] + planted_fails(takes)
    print(f"{len(takes)} of {len(study.rows)} takes, {len({take.melody for take in teaching})} melodies\n")
    print_agreement(takes, teaching)

    perfect = perfect_takes(takes)
    faults = np.array([faults_named(take.result) for take in perfect])
    print(f"\n{len(perfect)} perfect takes: {faults.mean():.2f} faults named, {np.mean(faults == 0):.0%} with none")
    print(f"Their mean correctness: {np.mean([take.result.correctness for take in perfect]):.3f}")
    for errors in range(4):
        print(f"Passed with {errors} planted errors: {passes_with_planted_errors(perfect, teaching, errors):.2f}")
    others = against_other_tunes(perfect)
    told = np.mean(["weak_alignment" in result.flags for result in others])
    print(f"Another tune: median correctness {np.median([one.correctness for one in others]):.2f}, {told:.0%} told so")
    fair = [take.result.attempt.is_another_tune for take in takes if take.grade and take.grade >= TOP_GRADE / 2]
    print(f"Told so wrongly: {sum(fair)} of the {len(fair)} takes graded {TOP_GRADE // 2} or more")


if __name__ == "__main__":
    main()
