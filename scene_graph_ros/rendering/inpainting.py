"""The one filling of holes in RGB-D images, for `inpaint`, goal images, hiding and LDIs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
)
from scene_graph_ros.geometry.masks import around, islands
from scene_graph_ros.rendering.arrays import LookImage
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.filling import BEHIND
from scene_graph_ros.rendering.holes.lines import continue_lines
from scene_graph_ros.rendering.holes.materials import paint_materials
from scene_graph_ros.rendering.holes.partition import partition
from scene_graph_ros.rendering.holes.surfaces import continue_surfaces
from scene_graph_ros.rendering.holes.surroundings import Surroundings
from scene_graph_ros.rendering.holes.texture import add_texture
from scene_graph_ros.rendering.prediction import with_depth
from scene_graph_ros.sensors.frame import Frame

REACH = 48  # pixels round a hole that are read, at least
SCARCE = 0.15  # if a smaller share of those can be used, the whole image is read
MOST_PARTS = 6  # a hole in more parts than this is filled as one

# Improves a smooth fill in place, given its uint8 RGB, its disparity and the hole.
FillCorrection = Callable[[ColorImage, DisparityImage, Mask], None]


class Effort(NamedTuple):
    """How hard each stage of the filling works."""

    lines: int  # at most, of the straight edges that are continued
    points: int  # at most, at which the surfaces round the hole vote
    rays: int  # from each point
    sides: tuple[int, ...]  # of the patches in each pass of texture
    tries: int  # random sources for each patch
    tidy: bool = False  # whether to paint whole edges and single materials, as suits the eye


THOROUGH = Effort(lines=40, points=3000, rays=32, sides=(32, 16, 16), tries=48)
FAST = Effort(lines=0, points=1000, rays=16, sides=(16,), tries=12)
SMOOTH = THOROUGH._replace(sides=())  # what PBO's networks are given


def inpaint(frame: Frame, mask: Mask, config: Config | None = None) -> Frame:
    """The frame with colour and depth filled in under an (H, W) boolean mask.

    Where the mask covers known depth, only surfaces that pass behind it are continued.
    """
    config, mask = config or Config(), np.asarray(mask)
    if mask.shape != frame.depth.shape or mask.dtype.kind not in 'biu':
        raise InputError(
            f'the mask must be boolean and {frame.depth.shape}, not {mask.dtype} {mask.shape}'
        )
    frame, mask, correction = with_depth(frame, config), np.ascontiguousarray(mask != 0), None
    if config.images.inpaint == 'learned' and frame.color is not None:
        from scene_graph_ros.rendering.holes.correction import refine_fill

        correction = partial(refine_fill, config=config)
    given = np.zeros((*mask.shape, 3), np.uint8) if frame.color is None else frame.color
    color, disparity = fill_with(THOROUGH, given, reciprocal(frame.depth), mask, None, correction)
    depth = np.where(mask, reciprocal(disparity), frame.depth)
    return replace(frame, color=None if frame.color is None else color, depth=depth, masks=None)


def fill_with(
    effort: Effort,
    color: ColorImage,
    disparity: DisparityImage,
    hole: Mask,
    avoid: Mask | None = None,
    correction: FillCorrection | None = None,
) -> tuple[ColorImage, DisparityImage]:
    """Copies of the colour and the disparity, with the surfaces round `hole` continued into it.

    The fill stays behind whatever disparity the hole has. Pixels in `avoid` are neither copied nor
    continued, unless there are no others.
    """
    color, cover, disparity = color.copy(), disparity, disparity.copy()
    has_depth = ~hole & (cover > 0)
    if not has_depth.any():
        raise InputError('there is no valid depth outside the mask to fill it from')
    source = ~hole if avoid is None or avoid[has_depth].all() else ~(hole | avoid)
    for part in islands(hole, REACH, MOST_PARTS):
        window = around(part, 0.3, REACH)
        if (source[window] & has_depth[window]).mean() < SCARCE:
            window = np.s_[0:, 0:]
        own = part[window].copy()
        scene = Surroundings.of(color[window], cover[window], own, source[window].copy())
        level = _fill(scene, effort, correction)
        color[window] = cv2.copyTo(_bytes(scene.look), own.view(np.uint8), color[window].copy())
        np.copyto(disparity[window], level, where=own)
    np.minimum(disparity, BEHIND * cover, out=disparity, where=hole & (cover > 0))
    return color, disparity


def _fill(scene: Surroundings, effort: Effort, correction: FillCorrection | None) -> DisparityImage:
    """Paint the hole's `look`, and return the window's disparity."""
    if effort.lines:
        (partition if effort.tidy else continue_lines)(scene, effort.lines)
    disparity, labels = continue_surfaces(scene, effort.points, effort.rays)
    if effort.tidy:
        paint_materials(scene, 3 * effort.points)
    if correction:
        smooth, corrected = _bytes(scene.look), disparity.copy()
        correction(smooth, corrected, scene.hole)
        scene.look[~scene.known, :3] = smooth[~scene.known]  # it would blur the lines
        disparity = (disparity + corrected) / 2  # on real frames, the mean beats both
    if effort.sides:
        add_texture(scene, disparity, labels, effort.sides, effort.tries, effort.tidy)
    return disparity


def _bytes(look: LookImage) -> ColorImage:
    return cv2.convertScaleAbs(cv2.cvtColor(look, cv2.COLOR_RGBA2RGB).clip(min=0))
