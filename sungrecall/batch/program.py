"""Hashes of our own code and weights, since two installs from git can differ under one version number."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import realtime
import scoring

Stage = Literal["hearing", "scoring", "reporting"]

FIRST_USED_IN: dict[str, Stage | None] = {
    "realtime/": "hearing",
    "scoring/notes.py": "hearing",
    "sungrecall/trial/channels.py": "hearing",
    "sungrecall/trial/hear.py": "hearing",
    "sungrecall/trial/known_sounds.py": "hearing",
    "sungrecall/trial/recorded.py": "hearing",
    "sungrecall/trial/trial.py": "hearing",
    "sungrecall/formats/": "hearing",
    "sungrecall/report/": "reporting",
    "sungrecall/analysis/": None,
    "sungrecall/cli/": None,
    "sungrecall/study/": None,
    "sungrecall/server/": None,
    "sungrecall/live/": None,
    "sungrecall/output/": None,
}
"""By how a file's path begins. Any other counts as scoring, and None bears on no batch."""
CODE_SUFFIXES = (".py", ".onnx", ".npz", ".html", ".css", ".js")


@cache
def program_digest(stage: Stage) -> str:
    """Of all that bears on this stage or an earlier one. So a new stylesheet costs no transcription."""
    stages = get_args(Stage)
    so_far = stages[: stages.index(stage) + 1]
    digest = hashlib.sha256()
    for root in (Path(scoring.__path__[0]), Path(realtime.__path__[0]), Path(__file__).parents[1]):
        for path in sorted(root.rglob("*")):
            if path.suffix in CODE_SUFFIXES and _first_use(path.relative_to(root.parent).as_posix()) in so_far:
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _first_use(name: str) -> Stage | None:
    return next((stage for start, stage in FIRST_USED_IN.items() if name.startswith(start)), "scoring")
