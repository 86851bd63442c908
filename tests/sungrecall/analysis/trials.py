"""Small tables of trials."""

import csv

import numpy as np


def crossed(people=8, melodies=6, seed=0, **constants):
    """Everyone sings everything once. Later people are abler, and later melodies longer and harder."""
    chance = np.random.default_rng(seed)
    return [
        {"participant": f"p{person}", "melody": f"m{melody}", "length": 4 + melody, **constants}
        | {"correctness": round(0.5 + 0.3 * (person / people - melody / melodies) + chance.normal(0, 0.04), 4)}
        for person in range(people)
        for melody in range(melodies)
    ]


def save(rows, path, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


ROWS = crossed()


def changed(rows=ROWS, **makers):
    return [row | {name: make(row) for name, make in makers.items()} for row in rows]


def number(row, column="participant"):
    return int(row[column][1:])
