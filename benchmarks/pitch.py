"""The pitch track beside swift-f0's, on held-out singers and noises: python -m benchmarks.pitch [SHARED_DATA]"""

import runpy
import sys
from pathlib import Path

from benchmarks.unseen import held_out_folder, held_out_weights


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    pitch_scores = runpy.run_path(str(data.parent / "pitch_scores.py"))["pitch_scores"]
    with held_out_weights(), held_out_folder(data, "mir1k") as singing, held_out_folder(data, "noise") as noise:
        print(pitch_scores(singing, noise))


if __name__ == "__main__":
    main()
