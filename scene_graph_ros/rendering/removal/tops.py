"""The top of the table or the cabinet that a thing stands on, where the thing hides its edge.

The map's box of that furniture is too rough to draw by. But a top is nearly always a rectangle, and
it holds both what is seen of it and the thing's own footprint.
"""

from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, ColorImage, DisparityImage, Mask, Points, thin
from scene_graph_ros.geometry.box import fit_box
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.rendering.holes.shades import SHADED, Materials, shades_of
from scene_graph_ros.rendering.removal.alignment import SUNKEN, facing_up, ground_plane
from scene_graph_ros.rendering.removal.parts import core, parts_at, sampled, slack
from scene_graph_ros.rendering.removal.seeds import GROUND, OWN, Seeds
from scene_graph_ros.sensors.frame import Frame

SMALL = 0.25  # metres; behind a smaller thing, clutter would pass for the edge of the top
ABOVE = 0.1  # metres; from any lower, the camera sees too little of a top
FLUSH = 0.04  # metres off the top's plane, within which a pixel of its colour shows it
BEHIND = 0.04  # metres by which a top is taken to reach past the thing
ALIKE = 1.5  # the squared distance between two shades of the top
GOES_ON = 0.15  # of the rim past the rectangle; if the top is seen in more, that is not its edge
HIDDEN = 0.25  # of the hole; if less is past the top's edge, that edge is in view on both sides
BARE = 0.25  # of the rim within the rectangle, that shows the bare top, at least


class Top(NamedTuple):
    """The pixels that its rectangle covers, those that show it bare, and its disparity at each.

    `hole` is the part of the hole that its thing leaves.
    """

    hole: Mask
    area: Mask
    bare: Mask
    disparity: DisparityImage


def top_under(
    seeds: Seeds, mask: Mask, holes: Mask, color: ColorImage, disparity: DisparityImage
) -> Top | None:
    """Of the thing with this outline. None unless the top ends behind it, in its own hole."""
    if not (site := seeds.site) or not site.on_furniture or not mask.any():
        return None
    if max(site.box.size) < SMALL:
        return None
    frame, reach, window = site.frame, slack(mask), around(mask, 0.7, 0)
    hole = parts_at(holes, mask)
    size = tuple(max(side // 2, 1) for side in mask[window].shape[::-1])
    grid = site.points(disparity, window, size)
    free, ground, own = (
        sampled((one & (frame.depth > 0))[window], size)
        for one in (~holes, seeds.surfaces == GROUND, core(mask, reach) & (seeds.roles == OWN))
    )
    beside = grown(sampled(hole[window], size), reach)
    level = parts_at(ground & free, beside) & facing_up(grid).reshape(own.shape)
    plane = ground_plane(grid.reshape(-1, 3), level.ravel(), site.box, SUNKEN)
    if plane is None or not own.any() or (height := site.eye @ plane[:3] + plane[3]) < ABOVE:
        return None
    shades, heights = SHADED * shades_of(resized(color[window], *size)), grid @ plane[:3] + plane[3]
    alike = Materials.usual(shades[level], 0).distances(shades)[..., 0] < ALIKE
    bare = parts_at(alike & free & (abs(heights) < FLUSH), level)
    # Colour places an edge better than depth does, so each pixel goes where its ray meets the top.
    rays, flush = grid - site.eye, bare & (heights > -FLUSH / 3)  # what is lower may be its front
    seen = site.eye + rays[flush] * (height / (height - heights[flush]))[:, None]
    feet = grid[own] + BEHIND * rays[own] / np.linalg.norm(rays[own], axis=1, keepdims=True)
    area = _rectangle(frame, plane, np.vstack([thin(seen, 600), thin(feet, 300)]))

    shown = np.zeros_like(mask)
    shown[window] = sampled(bare, shown[window].shape[::-1]) & ~holes[window]
    rim = grown(hole, reach) & ~holes & area
    past = beside & free & ~grown(sampled(area[window], size), reach // 2)
    if (
        shown[rim].sum() <= BARE * rim.sum()
        or (hole & ~area).sum() < HIDDEN * hole.sum()
        or (alike & (abs(heights) < 2 * FLUSH))[past].sum() > GOES_ON * past.sum()
    ):
        return None
    local = plane @ np.asarray(frame.world_T_camera)
    levels = frame.camera.unproject(np.ones_like(disparity)) @ (-local[:3] / local[3])
    return Top(hole, area, shown, levels.astype(np.float32).clip(0))


def _rectangle(frame: Frame, plane: Array, points: Points) -> Mask:
    """The pixels of the least rectangle on a plane that lies under some points.

    It is empty if that rectangle reaches behind the camera.
    """
    corners, area = fit_box(points, 0.005).corners()[:4], np.zeros(frame.depth.shape, np.uint8)
    corners[:, 2] -= corners @ plane[:3] + plane[3]
    corners = transform(invert(np.asarray(frame.world_T_camera)), corners)
    if corners[:, 2].min() > 0.1:
        cv2.fillConvexPoly(area, np.rint(frame.camera.project(corners)).astype(np.int32), (1,))
    return area.view(bool)
