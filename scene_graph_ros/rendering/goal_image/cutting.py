"""A mapped thing cut out of one frame: its outline, and a smooth surface for its pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Mask
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.goal_image.study import Study
from scene_graph_ros.rendering.removal.alignment import DRIFT
from scene_graph_ros.rendering.removal.parts import bulk, part_areas, slack
from scene_graph_ros.rendering.removal.recall import silhouettes
from scene_graph_ros.rendering.removal.seeds import BACKGROUND
from scene_graph_ros.rendering.smoothing import interpolated, without_specks
from scene_graph_ros.sensors.frame import Frame

SMOOTHING = 0.1  # of the thing's size; noise in its depth would bend its straight edges
RIPPLE = 0.02  # metres; and a depth sensor does not resolve a smaller shape, such as a cup's rim
PINHOLE = 0.01  # of its area; a smaller hole in a thing is a flaw in its outline
CONTRAST = 0.1  # the log of the ratio of two colours that makes an edge
EDGED = 0.75  # an outline with a smaller share on edges runs across a wall or another thing


def outline_of(study: Study, nodes: Sequence[Node], box: Box, crop: bool) -> Mask | None:
    """Of a thing and what it carries, which `box` holds. None if no clean one is found."""
    source, found = study.frame, study.outlines(nodes, crop)
    if not found or not (mask := np.any([one.clean for one in found.values()], axis=0)).any():
        return None
    # The outline may take in the gaps between leaves, or flood a wall that is like the thing.
    points = source.camera.unproject(source.depth)[mask]
    beyond = np.zeros_like(mask)
    beyond[mask] = ~box.contains(transform(np.asarray(source.world_T_camera), points), DRIFT)
    # Depth misses colour by a few pixels, so a thin strip of it would only fray the outline.
    beyond = without_specks(beyond & (source.depth > 0), slack(mask) - 1)
    # The floor that shows between its legs must stay behind.
    if nodes[0].is_a('furniture') and nodes[0].id in found:
        floor, reach = found[nodes[0].id].seeds.roles == BACKGROUND, 2 * slack(mask)
        beyond |= without_specks(floor & grown(mask, reach), reach)
    mask &= ~beyond & silhouettes(source, [box.corners()], DRIFT)
    if not mask.any():
        return None
    mask = bulk(mask | (part_areas(~mask) < PINHOLE * mask.sum()))
    return mask if share_on_edges(mask, study.color, study.disparity) >= EDGED else None


def share_on_edges(mask: Mask, color: ColorImage, disparity: DisparityImage) -> float:
    """How much of an outline follows an edge in colour or in depth."""
    window, reach = around(mask, 0, 2 * slack(mask)), slack(mask)
    shades = np.log(cv2.blur(color[window], (3, 3)) + np.float32(20))
    steps, jumps = (
        cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
        for image, side in ((shades, 5), (disparity[window], 2 * reach + 1))
    )
    rim = (mask & ~grown(mask, -1))[window]
    return (
        float(((steps.max(axis=2) > CONTRAST) | (jumps > 3 * NOISE))[rim].mean())
        if rim.any()
        else 0.0
    )


def surface_of(frame: Frame, mask: Mask, box: Box, relief: float) -> DisparityImage | None:
    """Smooth disparity in and round a mask, from those of its pixels whose depth is in the box.

    A `relief` of 1 keeps the thing's shape, and 0 leaves the plane that fits it best.
    """
    window, level = around(mask, 0.1, 8), reciprocal(frame.depth)
    points = frame.camera.unproject(frame.depth)[window].reshape(-1, 3)
    inside = box.contains(transform(np.asarray(frame.world_T_camera), points), DRIFT / 2)
    known = inside.reshape(level[window].shape) & (level[window] > 0) & grown(mask, -2)[window]
    if known.sum() < 10:
        return None
    usual = float(level[window][known].mean())
    blur = max(SMOOTHING * mask.sum() ** 0.5, RIPPLE * frame.camera.fx * usual)
    terms = np.dstack([*np.indices(known.shape), np.ones(known.shape)])
    plane = terms @ np.linalg.lstsq(terms[known], level[window][known], rcond=None)[0]
    shape = cv2.GaussianBlur(interpolated(level[window] - plane, known), (0, 0), 1 + blur)
    level[window] = (plane + relief * shape).clip(usual / 2, 2 * usual)
    return level
