"""The segmenter's network in torch, and how its weights are updated and stored."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from realtime.hearing.features import WIDTH
from realtime.hearing.network import LAYERS

CHANNELS = 64
DROPOUT = 0.1


class Model(nn.Module):  # type: ignore[misc]
    """`realtime.hearing.network.Network`, with batch normalisation, dropout and an offset output that only teaches."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(WIDTH, CHANNELS)
        self.layers = nn.ModuleList(nn.Linear(3 * CHANNELS, CHANNELS, bias=False) for _ in LAYERS)
        self.norms = nn.ModuleList(nn.BatchNorm1d(CHANNELS, momentum=0.02) for _ in LAYERS)
        self.last = nn.Linear(CHANNELS, 3)
        nn.init.zeros_(self.last.weight)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        # Time goes first, so that each tap is a contiguous slice that needs no copy.
        width = len(features)
        state = self.first(features.transpose(0, 1).flatten(0, 1))
        for (dilation, centred), layer, norm in zip(LAYERS, self.layers, self.norms, strict=True):
            shift = dilation * width
            taps = [state[tap * shift : len(state) - (2 - tap) * shift] for tap in range(3)]
            change = norm(layer(torch.cat(taps, dim=1))).relu_().unflatten(0, (-1, width))
            kept = (torch.rand(width, CHANNELS) > DROPOUT) / (1 - DROPOUT)
            state = taps[1 if centred else 2] + (change * kept).flatten(0, 1)
        return self.last(state).unflatten(0, (-1, width)).transpose(0, 1)

    def save(self, path: Path) -> None:
        """With each normalisation folded into the layer before it."""
        parts = {"in": (self.first.weight, self.first.bias), "out": (self.last.weight[:2], self.last.bias[:2])}
        for index, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            parts[str(index)] = (layer.weight * scale[:, None], norm.bias - norm.running_mean * scale)
        arrays: dict[str, Any] = {}
        for name, (weight, bias) in parts.items():
            arrays[f"{name}.weight"] = weight.detach().T.contiguous().half().numpy()
            arrays[f"{name}.bias"] = bias.detach().half().numpy()
        np.savez(path, **arrays)


class Optimiser:
    """Muon (orthogonalised momentum) for the hidden layers, and AdamW for the rest.

    torch's own Muon works in bfloat16, which most processors only emulate.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._hidden = [layer.weight for layer in model.layers]
        self._momentum = torch.zeros(len(LAYERS), CHANNELS, 3 * CHANNELS)
        rest = [*model.first.parameters(), *model.norms.parameters(), *model.last.parameters()]
        self._adam = torch.optim.AdamW(rest, weight_decay=0.02)

    def step(self, pace: float) -> None:
        self._adam.param_groups[0]["lr"] = 4e-3 * pace
        self._adam.step()
        with torch.no_grad():
            gradient = torch.stack([weight.grad for weight in self._hidden])
            update = gradient.lerp(self._momentum.lerp_(gradient, 0.08), 0.92)
            update /= update.norm(dim=(1, 2), keepdim=True) + 1e-12
            for _ in range(4):
                gram = update @ update.mT
                update = 3.4445 * update + (-4.775 * gram + 2.0315 * gram @ gram) @ update
            for weight, change in zip(self._hidden, update, strict=True):
                weight.mul_(1 - 1e-3 * pace).sub_(change, alpha=0.015 * pace)
        self._model.zero_grad()
