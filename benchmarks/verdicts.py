"""How true the verdicts are on held-out recordings: python -m benchmarks.verdicts [SHARED_DATA]"""

import csv
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import sungrecall
from benchmarks.unseen import held_out_folder, held_out_weights

_SPLITS = 200


def verdict_scores(data: Path, name: str) -> dict[str, float]:
    """False faults in flawless singing, and the share of planted ones that are found.

    An added note is not found when it was heard as one with its neighbour, which is then most often called wrong.
    """
    script = runpy.run_path(str(data.parent / "verdict_scores.py"))["verdict_scores"]
    with held_out_folder(data, name) as labels:
        return dict(script(labels))


def split_half_reliability(by_singer: list[list[float]]) -> float:
    """Of the singers' means: the correlation of two random halves, stepped up by Spearman and Brown's formula."""
    rng, correlations = np.random.default_rng(0), []
    for _ in range(_SPLITS):
        shuffled = [rng.permutation(scores) for scores in by_singer]
        halves = [(scores[::2].mean(), scores[1::2].mean()) for scores in shuffled]
        correlations.append(np.corrcoef(halves, rowvar=False)[0, 1])
    half = float(np.mean(correlations))
    return 2 * half / (1 + half)


def partial_recalls(folder: Path) -> dict[str, list[sungrecall.Result]]:
    """By singer, each clip of MIR-QBSH that has singing in it.

    Hearing was trained on model labels of two thirds of them, and never on their targets.
    """
    results = defaultdict(list)
    for row in csv.DictReader((folder / "manifest.csv").read_text(encoding="utf-8").splitlines()):
        result = sungrecall.score(folder / row["target"], folder / row["recall"], allow_partial=True)
        if result.correctness is not None:
            results[row["singer"]].append(result)
    return results


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    with held_out_weights():
        for name in ("ssvd", "pjs"):
            print(name, verdict_scores(data, name), flush=True)
        singers = partial_recalls(data / "qbsh").values()
    print(f"qbsh with --partial: {sum(map(len, singers))} clips by {len(singers)} singers")
    for name in ("correctness", "overall"):
        reliability = split_half_reliability([[result.scores[name] or 0 for result in clips] for clips in singers])
        print(f"Split-half reliability of {name}: {reliability:.2f}")


if __name__ == "__main__":
    main()
