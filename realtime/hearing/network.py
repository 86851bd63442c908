"""Residual dilated convolutions over time, run as a stream with numpy alone.

A network answers twice for each step: early, from its first layers, and finally, once it has seen further ahead.
"""

from dataclasses import dataclass

import numpy as np

from realtime.hearing.batch import Batch
from realtime.hearing.frames import Table
from realtime.hearing.weights import Weights

Layer = tuple[int, int]
"""A layer's dilation, and how many of its three taps lie in the future."""


@dataclass(frozen=True)
class Architecture:
    """A network's shape. Its width is in its weights."""

    name: str
    early_layers: tuple[Layer, ...]
    later_layers: tuple[Layer, ...]

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.early_layers + self.later_layers

    @property
    def early_lookahead(self) -> int:
        """In steps, as are the other lengths."""
        return sum(dilation * ahead for dilation, ahead in self.early_layers)

    @property
    def lookahead(self) -> int:
        return sum(dilation * ahead for dilation, ahead in self.layers)

    @property
    def span(self) -> int:
        """How many steps other than its own an answer depends on."""
        return sum(2 * dilation for dilation, _ in self.layers)


def run_network(design: Architecture, batch: Batch, inputs: Table) -> tuple[Table, Table]:
    """The early and the final scores. Each row gives those of the step that is their lookahead before it.

    Before the first step, every layer takes its input to have been zeros, as it does in training.
    """
    weights = Weights(design.name)
    state = weights.linear("in", inputs)
    for index, (dilation, ahead) in enumerate(design.layers):
        if index == len(design.early_layers):
            early = weights.linear("early", state)
        taps = *batch.earlier(f"{design.name} {index}", state, (2 * dilation, dilation)), state
        state = weights.rectified(str(index), np.concatenate(taps, axis=1))
        state += taps[2 - ahead]
    return early, weights.linear("final", state)
