"""What the tasks of the image networks share: their shots, and where their weights start."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from scene_graph_ros.config import Config
from scene_graph_ros.files import atomic_write
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.features import features
from scene_graph_ros.research.training.loop import CONSOLE, TrainingTask
from scene_graph_ros.research.training.recorded import recorded
from scene_graph_ros.research.training.shots import Shot, simulated

_Net = TypeVar('_Net', bound=nn.Module)
TUNING = 0.25  # of the steps and of the rate, when fine-tuning


@dataclass(frozen=True)
class Recipe:
    """What to train on. The shipped weights are fine-tuned on `data`, unless `fresh` is set."""

    data: Path | None
    out: Path
    config: Config
    fresh: bool = False
    paper: bool = False  # as wide and as fine as in the thesis, for a GPU

    @property
    def tuning(self) -> bool:
        return bool(self.data) and not (self.fresh or self.paper)


class ImageTask(TrainingTask):
    mixed_precision = True
    real_share = 0.3  # of the shots in a batch, when there are simulated ones too

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        folder, self._recipe = recipe.out / 'shots', recipe
        self._real = recorded(recipe.data, folder, recipe.config) if recipe.data else []
        self._simulated = [] if recipe.tuning else simulated(folder, held_out=False)
        self.files = self._real + self._simulated
        names = [file.name for file in self.files]
        self.source = hashlib.sha256(f'{names}{recipe.paper}'.encode()).hexdigest()
        if recipe.tuning:
            self.steps, self.rate = round(TUNING * self.steps), TUNING * self.rate
        self.steps *= 20 if recipe.paper else 1

    def started(self, kind: type[_Net], fresh: Callable[[], _Net]) -> _Net:
        """The network to train."""
        if not self._recipe.tuning:
            return fresh()
        path = stored.path_of(self.model, self._recipe.config.images.weights)
        return stored.read_net(path, self.model, kind).requires_grad_(True)

    def drawn(self, rng: np.random.Generator) -> Path:
        real = self._real and (not self._simulated or rng.random() < self.real_share)
        files = self._real if real else self._simulated
        return files[rng.integers(len(files))]

    def encode(self) -> None:
        """Keep DINOv2's features beside each shot, for `encoded`."""
        config = self._recipe.config
        missing = [file for file in self.files if not file.with_suffix('.npy').exists()]
        for file in track(missing, 'Encoding', console=CONSOLE):
            found = features(config.images.encoder, config.compute.device)(
                Shot.load(file).colors[0]
            )
            with atomic_write(file.with_suffix('.npy')) as kept:
                np.save(kept, found.permute(0, 2, 3, 1).contiguous().half().numpy())


def encoded(file: Path) -> Tensor:
    return torch.from_numpy(np.load(file.with_suffix('.npy'))).permute(0, 3, 1, 2).float()


def mean_of(values: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean of each image in a batch."""
    weights = weights.expand_as(values).flatten(1)
    return (values.flatten(1) * weights).sum(1) / weights.sum(1).clamp(min=1)


def recoloured(colors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other hues and another contrast, so that a few rooms are not learned by heart."""
    order = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)
    curve = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25)
    return np.ascontiguousarray(curve.astype(np.uint8)[colors[..., order]])
