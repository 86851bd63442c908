"""How well singing is told from other sounds, all of them held out: python -m benchmarks.intruders [SHARED_DATA]"""

import runpy
import sys
from collections import Counter
from pathlib import Path

from benchmarks.unseen import held_out_folder, held_out_weights
from realtime.hearing.frames import RATE
from realtime.hearing.transcriber import transcribe_blocks
from training.recordings import read_audio, recordings


def kept_share(paths: list[Path]) -> tuple[float, Counter[str]]:
    """The share of the time in pitched notes that is kept as singing, and how many takes got each flag.

    A few slow and level speakers account for nearly all the speech that is kept.
    """
    kept = pitched = 0.0
    flags: Counter[str] = Counter()
    for path in paths:
        sung, anything = (transcribe_blocks([read_audio(path)], RATE, any_sound=keep) for keep in (False, True))
        kept += (sung.notes[:, 1] - sung.notes[:, 0]).sum()
        pitched += (anything.notes[:, 1] - anything.notes[:, 0]).sum()
        flags.update(sung.flags)
    return kept / pitched, flags


def intruder_scores(data: Path, singing: str, takes: int = 30) -> dict[str, float]:
    """What talk, everyday sounds and the stimulus do to a score. Its soundfont is the held-out one.

    On PJS, `opti3` moves less from the intruder than from its very quick notes: a few milliseconds of silence before a
    take can change whether they are run together.
    """
    script = runpy.run_path(str(data.parent / "intruder_scores.py"))["intruder_scores"]
    script.__globals__["TAKES"] = takes
    with (
        held_out_folder(data, singing) as labels,
        held_out_folder(data, "speech") as speech,
        held_out_folder(data, "noise") as noise,
    ):
        return dict(script(labels, speech, noise))


def main() -> None:
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    with held_out_weights():
        for name in ("qbsh", "ioacas", "mir1k", "ssvd", "pjs", "speech", "noise"):
            share, flags = kept_share(paths := recordings(data, name, held_out=True))
            print(f"{name}: {share:.2%} kept; flags on {len(paths)} takes: {dict(flags)}", flush=True)
        for name in ("ssvd", "pjs"):
            print(name, intruder_scores(data, name), flush=True)


if __name__ == "__main__":
    main()
