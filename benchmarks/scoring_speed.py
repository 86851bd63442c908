"""The time to score notes, beside mir_eval's in the same run: python -m benchmarks.scoring_speed [--repeats N]

mir_eval computes only the ±50 ms scores on the clock as given, so it is a yardstick for the machine, not a rival.
The command's start is timed too, beside a Python that only imports numpy.
"""

import argparse
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from mir_eval.transcription import evaluate

import sungrecall
from realtime.hearing.transcription import Transcription
from scoring.notes import Notes, midi_to_hz
from scoring.scores import published_measures


def random_melody(count: int, random: np.random.Generator) -> Notes:
    lengths = random.choice([0.25, 0.5, 0.75], count)
    return np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths), random.integers(55, 73, count)])


def imperfect(target: Notes, random: np.random.Generator) -> Notes:
    """Late, slow, an octave low and unsteady, with one note in ten wrong and one in twenty left out."""
    recall = target * [1.2, 1.2, 1] + [1, 1, -12] + random.normal(0, [0.02, 0.02, 0.2], target.shape)
    recall[3::10, 2] += 1
    return np.delete(recall, slice(7, None, 20), axis=0)


def milliseconds(call: Callable[[], object], repeats: int) -> float:
    call()
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def whole_result(target: Notes, recall: Notes | Transcription) -> object:
    return sungrecall.score(target, recall).to_dict()


def start_up(*arguments: str) -> float:
    return milliseconds(partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True), 9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200, help="at 20 notes; a fortieth of it at 500")
    repeats, random, profile = parser.parse_args().repeats, np.random.default_rng(0), sungrecall.load_profile()
    print("| Notes | What | Median ms | × mir_eval |\n|---|---|---|---|")
    for count, times in ((20, repeats), (500, max(1, repeats // 40))):
        target = random_melody(count, random)
        recall = imperfect(target, random)
        peer = partial(evaluate, target[:, :2], midi_to_hz(target[:, 2]), recall[:, :2], midi_to_hz(recall[:, 2]))
        calls: dict[str, Callable[[], object]] = {
            "all published measures": partial(published_measures, target, recall, profile),
            "whole result": partial(whole_result, target, recall),
            "whole result, unrelated melody": partial(whole_result, target, random_melody(count, random)),
        }
        for name, call in calls.items():
            ours = milliseconds(call, times)
            print(f"| {count} | {name} | {ours:.1f} | {ours / milliseconds(peer, times):.1f} |")
    ours = start_up("-m", "sungrecall", "--help")
    print(f"sungrecall --help: {ours:.0f} ms, {ours / start_up('-c', 'import numpy'):.1f} × importing numpy")


if __name__ == "__main__":
    main()
