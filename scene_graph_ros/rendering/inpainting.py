"""`inpaint`: the geometric fill, and the network that corrects it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.masks import around, islands
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.filling import BEHIND, HOLE, KNOWN, OTHER, fill_all
from scene_graph_ros.rendering.holes.lines import continue_lines
from scene_graph_ros.rendering.holes.surfaces import continue_surfaces
from scene_graph_ros.rendering.holes.surroundings import Surroundings
from scene_graph_ros.rendering.holes.texture import add_texture
from scene_graph_ros.rendering.prediction import with_depth
from scene_graph_ros.sensors.frame import Frame

REACH = 48  # pixels round a hole that are read, at least
MOST_PARTS = 6  # a hole in more parts than this is filled as one


class Effort(NamedTuple):
    """How hard each stage of the filling works."""

    lines: bool
    points: int
    rays: int
    sides: tuple[int, ...]
    tries: int


THOROUGH = Effort(lines=True, points=3000, rays=32, sides=(32, 16, 16), tries=48)
FAST = Effort(lines=False, points=1000, rays=16, sides=(16,), tries=12)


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
    """Copies of the colour and the disparity, with the surfaces round `hole` continued into it.

    The fill stays behind whatever disparity the hole has. Pixels in `avoid` are neither copied nor
    continued, unless there are no others. `fast` searches less, for live video.
    """
    color, front, disparity = color.copy(), disparity, disparity.copy()
    source = ~hole if avoid is None else ~(hole | avoid)
    source = source if front[source].any() else ~hole
    measured, effort = source & (front > 0), FAST if fast else THOROUGH
    if not measured.any():
        raise InputError('there is no valid depth outside the mask to fill it from')
    for part in islands(hole, REACH, MOST_PARTS):
        window = around(part, 0.3, REACH)
        if measured[window].mean() < 0.15:
            window = np.s_[0:, 0:]
        own = np.ascontiguousarray(part[window])
        scene = Surroundings.of(color[window], front[window], own, source[window].copy())
        if effort.lines:
            continue_lines(scene)
        level, labels = continue_surfaces(scene, effort.points, effort.rays)
        rgb = (
            add_texture(scene, level, labels, effort.sides, effort.tries)
            if effort.sides
            else scene.look[own][:, :3]
        )
        color[window][own], disparity[window][own] = (rgb + 0.5).clip(0, 255), level[own]
    np.minimum(disparity, BEHIND * front, out=disparity, where=hole & (front > 0))
    return color, disparity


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
