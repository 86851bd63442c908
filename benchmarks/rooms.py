"""What rooms, accompaniments and neighbours do to a score, all held out: python -m benchmarks.rooms [SHARED_DATA]"""

import runpy
import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks.unseen import held_out_folder, held_out_weights


def room_scores(data: Path, singing: str, takes: int = 30) -> dict[str, float]:
    """Its soundfont is the held-out one, and nothing was trained on a measured room."""
    with patch.object(sys, "path", [str(data.parent), *sys.path]):
        script = runpy.run_path(str(data.parent / "room_scores.py"))["room_scores"]
    script.__globals__["TAKES"] = takes
    with held_out_folder(data, singing) as labels, held_out_folder(data, "backing") as backings:
        return dict(script(labels, backings, data / "rooms"))


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    with held_out_weights():
        for name in ("ssvd", "pjs", "singreal"):
            print(name, room_scores(data, name), flush=True)


if __name__ == "__main__":
    main()
