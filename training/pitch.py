"""Fits the pitch tracker's network, on stretches whose pitch is known."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from realtime.hearing.candidates import CANDIDATES, WIDTH, propose
from realtime.hearing.frames import frame_times
from realtime.hearing.pitch import FINEST_STEP, LAGS, LINK_WIDTHS, UNLINKED, WIDEST_STEP
from realtime.hearing.spectra import WINDOW, analyse_whole
from training.examples import COMPANY_CHANCES
from training.material import Material
from training.model import HAS_BFLOAT16, Optimiser, pace, save_layers
from training.scenes import stage, true_pitch
from training.singers import pick

_SOURCES = {"mir1k": 0.36, "any_singer": 0.27, "synthetic": 0.11, "tone": 0.15, "instrument": 0.06}
_SOURCES |= {"talker": 0.02, "band": 0.01, "din": 0.01, "hum": 0.01}
_CHANNELS = 40
_BATCH, _FRAMES = 8, 96
_UNKNOWN = -1

Example = tuple[NDArray[np.float16], NDArray[np.float32], NDArray[np.int64]]
"""For each frame, its candidates' descriptions and pitches, and the right one's index, or `CANDIDATES` for none."""


def example(material: Material, seed: int) -> Example:
    rng = np.random.default_rng([1, seed])
    source = pick(_SOURCES, rng)
    in_company = rng.random() < COMPANY_CHANCES.get(source, 0)
    scene = stage([source], material, rng, 0.08 if in_company else 0.45, in_company)
    candidates = propose(*analyse_whole(np.pad(scene.audio, WINDOW // 2)))
    truth = true_pitch(scene, frame_times(len(candidates.pitch)))
    errors = np.abs(candidates.pitch - np.nan_to_num(truth)[:, None])
    tolerance = np.interp(truth, (40, 50), (1.3, 0.7))  # low candidates are rough, and are made exact afterwards
    right = np.where(errors.min(axis=1) < tolerance, errors.argmin(axis=1), CANDIDATES)
    return candidates.description.astype(np.float16), candidates.pitch, np.where(np.isnan(truth), _UNKNOWN, right)


class Model(nn.Module):  # type: ignore[misc]
    """`PitchTracker`'s network."""

    def __init__(self) -> None:
        super().__init__()
        shapes = {"in": (WIDTH, 64), "alone": (64, _CHANNELS), "out": (_CHANNELS, 1)}
        for index in range(len(LAGS)):
            shapes |= {f"linked{index}": (2 * _CHANNELS + 1, _CHANNELS), f"rivals{index}": (2 * _CHANNELS, _CHANNELS)}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})

    def forward(self, description: torch.Tensor, pitch: torch.Tensor) -> torch.Tensor:
        """`pitch` is shaped (frames, batch, CANDIDATES)."""
        layers = self.layers
        state = layers["alone"](layers["in"](description).relu()).relu()
        for index, (lag, width) in enumerate(zip(LAGS, LINK_WIDTHS, strict=True)):
            steps = (_delayed(pitch, lag)[..., None, :] - pitch[..., None]).abs().clamp(max=WIDEST_STEP)
            nearness = (-(steps / width).square()).exp()
            links = nearness / (nearness.sum(dim=3, keepdim=True) + UNLINKED)
            step = (steps.amin(dim=3, keepdim=True) + FINEST_STEP).log10() + 1
            best = state.amax(dim=2)
            rivals = layers[f"rivals{index}"](torch.cat([best, _delayed(best, lag)], dim=2))
            own = torch.cat([state, links @ _delayed(state, lag), step.to(state.dtype)], dim=3)
            state = state + (layers[f"linked{index}"](own) + rivals[:, :, None]).relu_()
        return nn.functional.pad(layers["out"](state)[..., 0].float(), (0, 1))


def _delayed(values: torch.Tensor, frames: int) -> torch.Tensor:
    return torch.cat([torch.zeros_like(values[:frames]), values[:-frames]])


def fit(examples: list[Example], steps: int, out: Path) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    descriptions, pitches, right = (torch.from_numpy(np.concatenate(part)) for part in zip(*examples, strict=True))
    model, losses = Model(), []
    hidden = [layer.weight for name, layer in model.layers.items() if name != "out"]
    optimiser = Optimiser(model, hidden)
    for step in range(1, steps + 1):
        chosen = torch.from_numpy(np.arange(_FRAMES)[:, None] + rng.integers(len(right) - _FRAMES, size=_BATCH))
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            scores = model(descriptions[chosen].float(), pitches[chosen])
        loss = nn.functional.cross_entropy(scores.flatten(0, 1), right[chosen].flatten(), ignore_index=_UNKNOWN)
        if loss.isfinite():  # it is not if no frame's pitch is known
            loss.backward()
            optimiser.step(0.5 * pace(step, steps))
            losses.append(loss.item())
        if step % 1000 == 0:
            print(f"{out}, step {step} of {steps}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    save_layers({name: (layer.weight, layer.bias) for name, layer in model.layers.items()}, out)
