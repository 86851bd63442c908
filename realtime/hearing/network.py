"""The segmenter's network: residual dilated convolutions, run as a stream with numpy alone."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from realtime.hearing.features import Features

WEIGHTS = Path(__file__).with_name("segmenter.npz")
LAYERS = ((1, True), (2, True), (4, True), (8, False), (1, True), (16, False), (4, True), (2, False), (1, False))
"""Each layer's dilation, and whether its three taps are centred or all lie in the past."""
LOOKAHEAD = sum(dilation for dilation, centred in LAYERS if centred)
SPAN = sum(2 * dilation for dilation, _ in LAYERS)


@cache
def _weights(path: Path) -> dict[str, NDArray[np.float32]]:
    with np.load(path) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


@cache
def weights_id() -> str:
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]


class Network:
    """Each row pushed gives the chances of an onset and of a sounding note, for the row `LOOKAHEAD` before it."""

    def __init__(self) -> None:
        self._weights = _weights(WEIGHTS)
        channels = len(self._weights["in.bias"])
        self._past = [np.zeros((2 * dilation, channels), np.float32) for dilation, _ in LAYERS]

    def push(self, features: Features) -> NDArray[np.float32]:
        state = self._linear("in", features)
        for index, (dilation, centred) in enumerate(LAYERS):
            stream = np.concatenate([self._past[index], state])
            self._past[index] = stream[len(state) :]
            taps = [stream[tap * dilation : tap * dilation + len(state)] for tap in range(3)]
            state = taps[1 if centred else 2] + np.maximum(self._linear(str(index), np.concatenate(taps, axis=1)), 0)
        return np.asarray(0.5 + 0.5 * np.tanh(self._linear("out", state) / 2))

    def _linear(self, name: str, values: NDArray[np.float32]) -> NDArray[np.float32]:
        return values @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
