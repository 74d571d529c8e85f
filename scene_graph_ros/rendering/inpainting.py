"""`inpaint`: the geometric fill, and the network that corrects it."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.filling import BEHIND, HOLE, KNOWN, OTHER, fill_all
from scene_graph_ros.rendering.prediction import with_depth
from scene_graph_ros.sensors.frame import Frame


def inpaint(frame: Frame, mask: Array, config: Config | None = None) -> Frame:
    """The frame with colour and depth filled in under an (H, W) boolean mask.

    Where the mask covers known depth, only surfaces that pass behind it are continued.
    """
    config, mask = config or Config(), np.asarray(mask)
    if mask.shape != frame.depth.shape or mask.dtype.kind not in 'biu':
        raise InputError(
            f'the mask must be boolean and {frame.depth.shape}, not {mask.dtype} {mask.shape}'
        )
    frame = with_depth(frame, config)
    mask, front = mask != 0, reciprocal(frame.depth)
    if not front[~mask].any():
        raise InputError('there is no valid depth outside the mask to fill it from')
    given = np.zeros((*mask.shape, 3), np.uint8) if frame.color is None else frame.color
    color, disparity = geometric_fill(given, front, mask, frame.camera.fx)
    if config.images.inpaint == 'learned' and frame.color is not None and mask.any():
        from scene_graph_ros.rendering.ldi.learned import refine_fill

        refine_fill(color, disparity, mask, config)
        np.minimum(disparity, BEHIND * front, out=disparity, where=mask & (front > 0))
    depth = np.where(mask, reciprocal(disparity), frame.depth)
    return replace(frame, color=None if frame.color is None else color, depth=depth, masks=None)


def fill_hole(
    color: Array,
    disparity: Array,
    hole: Array,
    camera: Camera,
    avoid: Array | None = None,
    fast: bool = False,
) -> tuple[Array, Array]:
    """Copies of the colour and the disparity, filled under `hole` from all but `avoid`."""
    usable = disparity if avoid is None else disparity * (hole | ~avoid)
    color, filled = geometric_fill(color, usable, hole, camera.fx)
    return color, np.where(hole, filled, disparity)


def geometric_fill(
    color: Array, disparity: Array, mask: Array, focal: float
) -> tuple[Array, Array]:
    """Copies of the colour and the disparity, with the surfaces round the mask continued."""
    for reach in (40, max(mask.shape)):  # the surroundings are nearly always enough
        window = around(mask, 0, reach)
        roles = np.where(mask[window], HOLE, np.where(disparity[window] > 0, KNOWN, OTHER))
        if (roles == KNOWN).mean() > 0.1:
            break
    filled, hole = fill_all(color[window], disparity[window], roles, focal), mask[window]
    color, disparity = color.copy(), disparity.copy()
    color[window][hole], disparity[window][hole] = filled.color[hole], filled.disparity[hole]
    return color, disparity
