"""Fits the pitch tracker's network, on frames whose pitch is known."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from realtime.hearing.candidates import CANDIDATES, WIDTH, Proposer
from realtime.hearing.frames import frame_times
from realtime.hearing.spectra import WINDOW, Analyser
from training.material import Material
from training.model import save_layers
from training.scenes import stage, true_pitch
from training.singers import pick

SCENES = 6000
_SOURCES = {"mir1k": 0.52, "synthetic": 0.18, "tone": 0.2, "instrument": 0.08, "din": 0.02}
_FRAMES_KEPT = 0.4  # neighbours are much alike
_STEPS, _BATCH = 22000, 384


def example(material: Material, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Some frames' descriptions, and for each the right candidate's index, or `CANDIDATES` for none."""
    rng = np.random.default_rng([1, seed])
    scene = stage([pick(_SOURCES, rng)], material, rng, din_chance=0.45, voice_chance=0.04)
    candidates = Proposer().push(Analyser().push(np.pad(scene.audio, WINDOW // 2)))
    truth = true_pitch(scene, frame_times(len(candidates.pitch)))
    errors = np.abs(candidates.pitch - truth[:, None])
    tolerance = np.interp(truth, (40, 50), (1.3, 0.7))  # low candidates are rough, and are made exact afterwards
    right = np.where(errors.min(axis=1) < tolerance, errors.argmin(axis=1), CANDIDATES)
    kept = ~np.isnan(truth) & (rng.random(len(truth)) < _FRAMES_KEPT)
    return candidates.description[kept].astype(np.float16), right[kept]


class Model(nn.Module):  # type: ignore[misc]
    """`PitchTracker`'s network."""

    def __init__(self) -> None:
        super().__init__()
        shapes = {"in": (WIDTH, 64), "alone": (64, 32), "rivals": (32, 32), "compared": (32, 32), "out": (32, 1)}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})

    def forward(self, description: torch.Tensor) -> torch.Tensor:
        layers = self.layers
        alone = layers["alone"](layers["in"](description).relu()).relu()
        compared = layers["compared"](alone) + layers["rivals"](alone.amax(dim=1, keepdim=True))
        return nn.functional.pad(layers["out"](compared.relu())[..., 0], (0, 1))


def fit(examples: list[tuple[np.ndarray, np.ndarray]], out: Path) -> None:
    torch.manual_seed(0)
    descriptions, right = (torch.from_numpy(np.concatenate(part)) for part in zip(*examples, strict=True))
    model = Model()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=_STEPS, pct_start=0.1)
    losses = []
    for _ in range(_STEPS):
        chosen = torch.randint(len(right), (_BATCH,))
        loss = nn.functional.cross_entropy(model(descriptions[chosen].float()), right[chosen])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    print(f"{out}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    save_layers({name: (layer.weight, layer.bias) for name, layer in model.layers.items()}, out)
