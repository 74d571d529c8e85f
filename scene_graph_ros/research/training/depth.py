"""Training the depth and foreground head (thesis 3.2.2)."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from scene_graph_ros.nets.monocular import MODEL, DepthHead
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.prediction import head_inputs
from scene_graph_ros.research.training.images import ImageTask, Recipe, encoded, mean_of
from scene_graph_ros.research.training.shots import Shot

BATCH = 8
NOISE = 0.5  # added to the features, since a real room's differ from a simulated one's


class DepthTask(ImageTask):
    model, steps, rate, real_share = MODEL, 6000, 1e-3, 0.08

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.net: DepthHead = self.started(
            DepthHead, lambda: DepthHead(384 if recipe.paper else 96)
        )
        self.encode()
        self._truth = lru_cache(3000)(_truth)

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        rows = [(encoded(f), *self._truth(f)) for f in (self.drawn(rng) for _ in range(BATCH))]
        batch = [torch.cat(parts).to(device) for parts in zip(*rows, strict=True)]
        mirrored = rng.random() < 0.5
        features, color, focals, depth, objects = (
            part.flip(-1) if mirrored and part.ndim > 2 else part for part in batch
        )
        noise = NOISE * torch.randn_like(features[:1])
        logs, logits = self.net(features + noise, color[:, rng.permutation(3)], focals)
        valid = (depth > 0).float()
        error = (logs - depth.clamp(min=0.1).log()) * valid
        scale = mean_of(error, valid)
        shape = mean_of((error - scale[:, None, None]).abs(), valid).mean()
        slopes = sum(_slope(error[:, ::n, ::n], valid[:, ::n, ::n]) for n in (1, 3, 9))
        foreground = binary_cross_entropy_with_logits(logits, objects)
        loss = shape + 0.5 * scale.abs().mean() + slopes + 0.3 * foreground
        return {'loss': loss, 'shape': shape, 'scale': scale.abs().mean(), 'foreground': foreground}


def _slope(error: Tensor, valid: Tensor) -> Tensor:
    """The error's image gradient. Penalizing it keeps surfaces flat and edges sharp."""
    down = mean_of(error.diff(dim=1).abs(), valid[:, 1:] * valid[:, :-1])
    return (down + mean_of(error.diff(dim=2).abs(), valid[..., 1:] * valid[..., :-1])).mean() / 2


def _truth(file: Path) -> tuple[Tensor, ...]:
    shot = Shot.load(file)
    color, focals = head_inputs(shot.colors[0], shot.camera, encoded(file))
    images = shot.depths[0], (shot.ids[0] != ROOM).astype(np.float32)
    size, nearest = color.shape[:1:-1], cv2.INTER_NEAREST_EXACT
    return (
        color,
        focals,
        *(torch.from_numpy(cv2.resize(i, size, interpolation=nearest))[None] for i in images),
    )
