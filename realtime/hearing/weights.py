"""Loads the weights of the three networks. `training/recipe.py` fits them."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from realtime.hearing.frames import Table

FOLDER = Path(__file__).parent
NAMES = ("pitch", "notes", "singing")


class Weights:
    """One network's linear layers, by name."""

    def __init__(self, name: str) -> None:
        self._arrays = _load(FOLDER, name)

    def width(self, layer: str) -> int:
        return len(self._arrays[f"{layer}.bias"])

    def linear(self, layer: str, values: Table) -> Table:
        """Apply a layer to each row of `values`."""
        result = values @ self._arrays[f"{layer}.weight"]
        result += self._arrays[f"{layer}.bias"]
        return result

    def rectified(self, layer: str, values: Table) -> Table:
        """The same, with what is negative set to 0."""
        result = self.linear(layer, values)
        return np.maximum(result, 0, out=result)


@cache
def _load(folder: Path, network: str) -> dict[str, Table]:
    with np.load(folder / f"{network}.npz") as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def weights_id() -> str:
    """A hash of all the weights, for a result's provenance."""
    return _digest(FOLDER)


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join((folder / f"{name}.npz").read_bytes() for name in NAMES)).hexdigest()[:12]


def softmax(scores: Table) -> Table:
    """Each row's scores as chances that sum to 1."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def sigmoid(scores: Table) -> Table:
    """Each score as a chance."""
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))
