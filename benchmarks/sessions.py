"""How well `split` cuts made-up sessions: python -m benchmarks.sessions [SHARED_DATA]

They are of the singers and the talk that its settings were not chosen on: every second one, from the second.
"""

import csv
import runpy
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from sungrecall.batch.split.cuts import Cut
from sungrecall.batch.split.materials import read_materials
from sungrecall.batch.split.run import Splitter

SESSIONS_A_SINGER, SEED = 3, 2000
NEAR = 0.3
"""Seconds within which a cut belongs to a true trial."""


def cuts_of(kind: str, folder: Path) -> list[Cut]:
    stimuli, out = folder / "stimuli" if kind == "recorded" else None, folder / "out"
    materials = read_materials(folder / "targets", stimuli, "sung" if kind == "live" else "played", out)
    [session], _ = Splitter(materials, out).run(folder / "session.wav", lambda *_: None)
    return session.cuts


def is_doubted(trial: Any, cuts: list[Cut]) -> bool:
    _, models, answers = trial
    return any(
        cut.doubt for cut in cuts if cut.end > models[0][0] - NEAR and cut.start < (answers or models)[-1][1] + NEAR
    )


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    with patch.object(sys, "path", [str(data.parent), *sys.path]):
        script = runpy.run_path(str(data.parent / "session_scores.py"))
    rows = list(csv.DictReader((data / "qbsh/manifest.csv").read_text().splitlines()))
    singers = sorted({row["singer"] for row in rows})[1::2]
    talk = sorted([*(data / "speech").glob("*.ogg"), *(data / "speech").glob("*.flac")])[1::2]
    rooms, rng = sorted((data / "rooms").glob("*.flac")), np.random.default_rng(SEED)
    for kind in ("piano", "recorded", "live"):
        right, doubted, spurious = [], [], []
        for singer in singers * SESSIONS_A_SINGER:
            clips = defaultdict[Path, dict[str, Path]](dict)
            for row in (rows[index] for index in rng.permutation(len(rows)) if rows[index]["singer"] in singers):
                clips[data / "qbsh" / row["target"]][row["singer"]] = data / "qbsh" / row["recall"]
            with tempfile.TemporaryDirectory() as scratch:
                room = script["read"](rooms[rng.integers(len(rooms))])
                trials = script["session"](kind, singer, clips, talk, room, script["SOUNDFONT"], Path(scratch), rng)
                cuts = cuts_of(kind, Path(scratch))
            answers = [(cut.target, (cut.start, cut.end)) for cut in cuts if cut.role == "answer"]
            right += [script["judge"]([trial], answers)[0] == 1 for trial in trials]
            doubted += [is_doubted(trial, cuts) for trial in trials]
            spurious.append(script["judge"](trials, answers)[1])
        unmarked = sum(not (is_right or is_marked) for is_right, is_marked in zip(right, doubted, strict=True))
        print(
            f"{kind}: {len(right)} trials, {np.mean(right):.3f} right, {np.mean(doubted):.2f} doubtful, "
            f"{unmarked} wrong with no doubt, {np.mean(spurious):.2f} empty rows a session",
            flush=True,
        )


if __name__ == "__main__":
    main()
