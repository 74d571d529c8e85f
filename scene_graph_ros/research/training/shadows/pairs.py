"""Finished views of a stage: linear light with the tracer's noise filtered out."""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from scene_graph_ros.research.training.shadows.rays import ABSENT, STAYS
from scene_graph_ros.research.training.shadows.stages import Stage
from scene_graph_ros.research.training.shadows.tracer import (
    ALBEDO,
    COVER,
    DIFFUSE,
    DISPARITY,
    GLOSS,
    NORMAL,
    PERIOD,
    Views,
    traced,
)

SAMPLES, PROBE = 6, 24  # for each pixel; and the side of a first look at each view
FILLS = 0.025, 0.45  # the shares of a view that the thing may cover
GLIMPSE = 0.15  # of a mesh; if less of it shows beside the thing, nobody could know it is there
TAPS = (1, *[2] * (PERIOD - 1), 1)  # they weigh each of the tracer's sample patterns alike


class Pair(NamedTuple):
    """(N, C, H, W) images. The thing's own are multiplied by its `alpha`."""

    thing: Tensor
    alpha: Tensor
    thing_disparity: Tensor
    shaded: Tensor  # the room behind it, still with its shadow
    lit: Tensor  # and without
    disparity: Tensor

    @classmethod
    def of(cls, stacked: Tensor) -> 'Pair':
        return cls(*stacked.split([3, 1, 1, 3, 3, 1], dim=1))


def rendered(stage: Stage, side: int, most: int) -> Tensor:
    """At most so many of the views that show their thing well, stacked as `Pair.of` reads them."""
    views = _usable(stage, most)
    means = torch.from_numpy(traced(stage.room, views, side, SAMPLES)[0])
    light = _filtered(means.flatten(0, 1)).unflatten(0, (len(means), 2))
    albedo, cover = means[:, :, ALBEDO:DIFFUSE], means[:, :, COVER:DISPARITY]
    diffuse, gloss = light.split(GLOSS - DIFFUSE, dim=2)
    thing, behind = (albedo.repeat(1, 1, 2, 1, 1) * diffuse + cover * gloss).unbind(1)
    near, far = means[:, :, DISPARITY:NORMAL].unbind(1)
    return torch.cat([thing[:, :3], cover[:, 0], near, behind, far], dim=1)


def _usable(stage: Stage, most: int) -> Views:
    """Also leaves out the meshes that the thing hides, whose own shadows would mislead."""
    means, ids = traced(stage.room, stage.views, PROBE, 1)
    thing, parts = ids[:, 0] >= 0, stage.views.parts.copy()
    for own, behind, covered in zip(parts, ids[:, 1] + 1, thing, strict=True):
        whole, seen = (
            np.bincount(one, minlength=len(own) + 1)[1:]
            for one in (behind.ravel(), behind[~covered])
        )
        own[(seen < GLIMPSE * whole) & (own == STAYS) & (np.arange(len(own)) >= stage.fixed)] = (
            ABSENT
        )
    shares, cramped = thing.mean(axis=(1, 2)), (means[:, 1, DISPARITY] > 2.5).mean(axis=(1, 2))
    good = np.flatnonzero((FILLS[0] < shares) & (shares < FILLS[1]) & (cramped < 0.1))[:most]
    return Views(*(one[good] for one in stage.views._replace(parts=parts)))


def _filtered(means: Tensor) -> Tensor:
    """The light at each pixel, averaged with that of its neighbours on the same surface."""
    cover, side, reach = means[:, COVER:DISPARITY], means.shape[-1], PERIOD // 2
    level = (means[:, DISPARITY:NORMAL] / cover.clamp(min=1e-3)).clamp(min=1e-3).log()
    guide = torch.cat([level / 0.08, normalize(means[:, NORMAL:ALBEDO]) / 0.45], dim=1)
    guides, lights = (
        pad(one, (reach,) * 4) for one in (guide, torch.cat([means[:, DIFFUSE:], cover], dim=1))
    )
    total = torch.zeros_like(lights[..., :side, :side])
    for (v, down), (u, across) in product(enumerate(TAPS), repeat=2):
        near = np.s_[..., v : v + side, u : u + side]
        unlike = (guides[near] - guide).square().sum(dim=1, keepdim=True)
        total.addcmul_(lights[near], (-unlike).exp(), value=down * across)
    return total[:, :-1] / total[:, -1:].clamp(min=1e-6)
