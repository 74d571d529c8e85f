"""PBO's inpainting networks (thesis 3.2.3), which correct a smooth fill."""

import torch

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
    Raster,
)
from scene_graph_ros.geometry.masks import islands
from scene_graph_ros.nets.completion import INPAINT, Pbo
from scene_graph_ros.nets.running import planes, trained
from scene_graph_ros.rendering.ldi.patches import hole_patch

GAP, MOST_HOLES = 15, 12  # holes that are further apart are corrected one by one


def images(batch: torch.Tensor) -> Raster:
    """From a network's (N, C, H, W) to (N, H, W, C)."""
    return batch.permute(0, 2, 3, 1).contiguous().numpy()


def refine_fill(color: ColorImage, disparity: DisparityImage, hole: Mask, config: Config) -> None:
    """Correct, in place, the smooth fill of a hole."""
    run = trained(INPAINT, Pbo, config.images.weights, config.compute.device)
    parts = islands(hole, GAP, MOST_HOLES)
    patches, given = zip(
        *(hole_patch(color, disparity, p, run.net.side) for p in parts), strict=True
    )
    batch = planes(given)
    plain, mirrored = run(run.net, torch.cat([batch, batch.flip(3)])).chunk(2)
    fills = [
        patch.restored(rgbd, color, disparity)
        for patch, rgbd in zip(patches, images((plain + mirrored.flip(3)) / 2), strict=True)
    ]
    for part, (window, *_), (painted, level) in zip(parts, patches, fills, strict=True):
        own = part[window]
        color[window][own], disparity[window][own] = painted[own], level[own]
