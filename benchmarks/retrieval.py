"""Does the alignment find the song? python -m benchmarks.retrieval [--every N]

Each MIR-QBSH clip is transcribed from audio and aligned to every target of the set. A tie for first place is a miss.
"""

import argparse
import csv
from pathlib import Path

import sungrecall
from scoring.judging.alignment import align

QBSH = Path(__file__).resolve().parents[2] / "shared/data/qbsh"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use only every Nth clip")
    with (QBSH / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    targets = {name: sungrecall.melody(QBSH / name) for name in sorted({row["target"] for row in rows})}
    ranks = []
    for row in rows[:: parser.parse_args().every]:
        notes = sungrecall.transcribe(QBSH / row["recall"]).notes
        strengths = {name: align(target, notes).strength for name, target in targets.items()}
        ranks.append(sum(strength >= strengths[row["target"]] for strength in strengths.values()))
    first, top = (sum(rank <= place for rank in ranks) / len(ranks) for place in (1, 3))
    print(
        f"{len(ranks)} clips, {len(targets)} songs: the right one is first for {first:.1%}, in the top 3 for {top:.1%}"
    )


if __name__ == "__main__":
    main()
