"""Are mistakes named at the right place, through audio? python -m benchmarks.planted_errors [--takes N] [--seed N]

The synthetic singer sings random melodies in random keys, tempos and voices, each with one wrong, one missed and one
extra note, never side by side. Every other note is a little off in pitch and time, as a good singer's is.
"""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np

import sungrecall
from realtime.synth.singer import Voice, sing
from scoring.notes import Notes

RATE = 16_000
SCALE = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72])
SYLLABLES = ("da", "la", "doo", "a", "hum", "lyrics")


@dataclass(frozen=True)
class Planted:
    target: Notes
    sung: Notes
    wrong: int
    missed: int
    extra: tuple[float, float]
    """When the extra note sounds."""


def plant(random: np.random.Generator) -> Planted:
    count = random.integers(10, 17)
    walk = 5 + np.cumsum(random.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], count))
    lengths = random.choice([0.25, 0.5, 0.5, 0.75], count)
    wrong, missed, host = random.permutation(np.arange(random.integers(3), count, 3))[:3]
    lengths[host] = max(lengths[host], 0.5)
    ends = np.cumsum(lengths)
    target = np.column_stack([ends - lengths, ends, SCALE[np.abs((walk + 10) % 20 - 10)]])

    edges = 0.5 + random.uniform(0.8, 1.3) * np.append(0, ends) + random.normal(0, 0.012, count + 1)
    key = random.integers(-12, 5) + random.uniform(-0.3, 0.3)
    sung = np.column_stack([edges[:-1], edges[1:], target[:, 2] + key + random.normal(0, 0.08, count)])
    sung[wrong, 2] += random.choice([-3, -2, -1, -1, 1, 1, 2, 3])
    extra = np.array([sung[host, :2].mean(), sung[host, 1], sung[host, 2] + random.choice([-4, -3, -2, 2, 3, 4])])
    sung[host, 1] = extra[0]
    sung = np.vstack([np.delete(sung, missed, axis=0), extra])
    return Planted(target, sung[sung[:, 0].argsort()], int(wrong), int(missed), (extra[0], extra[1]))


def tally(planted: Planted, result: sungrecall.Result) -> dict[str, tuple[int, int]]:
    """For each kind of note, how many were judged rightly and how many there were."""
    verdicts = {note["target_index"]: note["verdict"] for note in result.target_verdicts}
    extras = [(note["onset"] + note["offset"]) / 2 for note in result.notes if note["verdict"] == "extra"]
    found = any(planted.extra[0] <= middle <= planted.extra[1] for middle in extras)
    correct = set(range(len(planted.target))) - {planted.wrong, planted.missed}
    # An extra note that was never sung is held against a correct one.
    left_alone = sum(verdicts.get(index) == "hit" for index in correct) - (len(extras) - found)
    return {
        "wrong": (verdicts.get(planted.wrong) == "wrong_pitch", 1),
        "missed": (planted.missed in result.missed, 1),
        "extra": (found, 1),
        "correct": (left_alone, len(correct)),
    }


def run(takes: int, seed: int) -> tuple[Counter[str], Counter[str]]:
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for number in range(takes):
        random = np.random.default_rng([seed, number])
        planted = plant(random)
        voice = Voice(
            syllables=SYLLABLES[number % len(SYLLABLES)],
            vibrato_cents=random.uniform(0, 50),
            scoop_cents=random.uniform(0, 80),
            looseness=random.uniform(0, 0.5),
        )
        heard = sungrecall.transcribe(sing(planted.sung, voice, rate=RATE, seed=number), RATE)
        for kind, (good, count) in tally(planted, sungrecall.score(planted.target, heard)).items():
            for name in (kind, f"{kind}, {voice.syllables}"):
                right[name] += good
                total[name] += count
    return right, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    right, total = run(**vars(parser.parse_args()))
    print("| Sung on | Wrong named | Missed named | Extra named | Correct left alone |\n|---|---|---|---|---|")
    for syllables in ("", *SYLLABLES):
        names = [f"{kind}, {syllables}".rstrip(", ") for kind in ("wrong", "missed", "extra", "correct")]
        print(f"| {syllables or 'all'} | {' | '.join(f'{right[name] / max(total[name], 1):.1%}' for name in names)} |")


if __name__ == "__main__":
    main()
