"""`realtime.hearing.network.run_network` in torch, and how its weights are fitted and stored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from realtime.hearing.network import Architecture

_DROPOUT = 0.1
_LATER_PACE = 0.3  # of a course that goes on from another
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # elsewhere it is emulated, and slower than single precision


class Model(nn.Module):  # type: ignore[misc]
    """With batch normalisation and dropout, which `save` folds away."""

    def __init__(self, design: Architecture, inputs: int, channels: int, outputs: int) -> None:
        super().__init__()
        self.design = design
        self.first = nn.Linear(inputs, channels)
        self.layers = nn.ModuleList(nn.Linear(3 * channels, channels, bias=False) for _ in design.layers)
        self.norms = nn.ModuleList(nn.BatchNorm1d(channels, momentum=0.02) for _ in design.layers)
        self.early, self.final = nn.Linear(channels, outputs), nn.Linear(channels, outputs)
        nn.init.zeros_(self.early.weight)
        nn.init.zeros_(self.final.weight)

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From (steps, batch, inputs), the early and the final scores, each as late as a stream would give them."""
        # Time goes first, so that each tap is a contiguous slice.
        steps, batch, _ = inputs.shape
        state = self.first(inputs.flatten(0, 1))
        for index, ((dilation, ahead), layer, norm) in enumerate(
            zip(self.design.layers, self.layers, self.norms, strict=True)
        ):
            if index == len(self.design.early_layers):
                early = self.early(state)
            stream = nn.functional.pad(state, (0, 0, 2 * dilation * batch, 0))
            taps = stream[: len(state)], stream[dilation * batch :][: len(state)], state
            change = norm(layer(torch.cat(taps, dim=1))).relu_().unflatten(0, (steps, batch))
            if self.training:
                change = change * ((torch.rand(change.shape[1:]) > _DROPOUT) / (1 - _DROPOUT)).to(change.dtype)
            state = taps[2 - ahead] + change.flatten(0, 1)
        return early.unflatten(0, (steps, batch)).float(), self.final(state).unflatten(0, (steps, batch)).float()

    def save(self, path: Path) -> None:
        ends = {"in": self.first, "early": self.early, "final": self.final}
        layers = {name: (layer.weight, layer.bias) for name, layer in ends.items()}
        for index, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            layers[str(index)] = (layer.weight * scale[:, None], norm.bias - norm.running_mean * scale)
        save_layers(layers, path)


def save_layers(layers: dict[str, tuple[torch.Tensor, torch.Tensor]], path: Path) -> None:
    arrays: dict[str, Any] = {}
    for name, (weight, bias) in layers.items():
        arrays[f"{name}.weight"] = weight.detach().T.contiguous().half().numpy()
        arrays[f"{name}.bias"] = bias.detach().half().numpy()
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **arrays)


Batch = tuple[torch.Tensor, torch.Tensor]
"""Inputs and targets, with time as the first axis and the examples as the second."""
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Course:
    """One spell of training."""

    steps: int
    out: Path
    """For the weights that the engine reads."""
    checkpoint: Path
    """For the state from which another course can go on."""
    after: Path | None = None
    """The checkpoint of the course before, if there was one."""


def fit(model: Model, batch: Callable[[], Batch], loss: Loss, course: Course) -> None:
    """`loss` compares scores with the targets of the same steps. The early answer counts half as much as the final."""
    if course.after:
        model.load_state_dict(torch.load(course.after))
    optimiser, design, losses = Optimiser(model, [layer.weight for layer in model.layers]), model.design, []
    for step in range(1, course.steps + 1):
        inputs, targets = batch()
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            early, final = model(inputs)
        early_loss = loss(early[design.early_lookahead :], targets[: -design.early_lookahead])
        final_loss = loss(final[design.lookahead :], targets[: -design.lookahead])
        (0.5 * early_loss + final_loss).backward()
        optimiser.step(pace(step, course.steps) * (_LATER_PACE if course.after else 1))
        losses.append(final_loss.item())
        if step % 1000 == 0:
            print(f"{course.out}, step {step} of {course.steps}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    torch.save(model.state_dict(), course.checkpoint)
    model.save(course.out)


def pace(step: int, steps: int) -> float:
    """The share of the full learning rate: it rises quickly, holds, and falls to nothing."""
    return min(step / 50, 1, (steps + 1 - step) / (0.7 * steps))


class Optimiser:
    """Muon (orthogonalised momentum) for the `hidden` layers' weights, and AdamW for the rest.

    torch's own Muon works in bfloat16, which most processors only emulate.
    """

    def __init__(self, model: nn.Module, hidden: list[torch.Tensor]) -> None:
        self._model = model
        shapes = dict.fromkeys(weight.shape for weight in hidden)
        self._alike = [[weight for weight in hidden if weight.shape == shape] for shape in shapes]
        self._momenta = [torch.zeros(len(weights), *weights[0].shape) for weights in self._alike]
        rest = [weight for weight in model.parameters() if all(weight is not each for each in hidden)]
        self._adam = torch.optim.AdamW(rest, weight_decay=0.02, fused=True)

    def step(self, pace: float) -> None:
        self._adam.param_groups[0]["lr"] = 4e-3 * pace
        self._adam.step()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            for weights, momentum in zip(self._alike, self._momenta, strict=True):
                gradient = torch.stack([weight.grad for weight in weights])
                update = gradient.lerp(momentum.lerp_(gradient, 0.08), 0.92)
                update /= update.norm(dim=(1, 2), keepdim=True) + 1e-12
                for _ in range(4):  # Newton and Schulz's iteration, with the coefficients of Jordan and others (2024)
                    gram = update @ update.mT
                    update = 3.4445 * update + (-4.775 * gram + 2.0315 * gram @ gram) @ update
                for weight, change in zip(weights, update, strict=True):
                    weight.mul_(1 - 1e-3 * pace).sub_(change, alpha=0.015 * pace)
        self._model.zero_grad()
