"""A floor that one frame does not show, tiled with a piece of it that another frame does."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Mask, Points
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.keyframes import at_most
from scene_graph_ros.rendering.removal.alignment import facing_up
from scene_graph_ros.rendering.removal.parts import inset
from scene_graph_ros.sensors.frame import Frame

GLANCE = 80  # pixels across, at which views are searched
ON_FLOOR = 0.06  # metres
SMALLEST = 0.05  # of a view's width, for the radius of a disc of bare floor
BENEATH = 0.01  # of a view; if more is lower still, the level surface is a bed or a table
SIDE, LIGHT = 128, 24  # pixels of the swatch, and of the blur that finds how it was lit


def tiled_floor(
    frame: Frame, level: DisparityImage, wanted: Mask, views: Sequence[Frame]
) -> ColorImage | None:
    """The floor whose disparity is `level`, where it is `wanted`; None if no view shows enough."""
    places = transform(np.asarray(frame.world_T_camera), frame.camera.unproject(reciprocal(level)))
    height = float(np.median(places[wanted][:, 2]))
    found = [(*_clearing(view, height), view) for view in (frame, *views)]
    radius, rim, view = max(found, key=lambda one: one[0])
    if radius < SMALLEST * GLANCE:
        return None
    middle, half = rim[0], np.linalg.norm(rim[1:] - rim[0], axis=1).min() * 0.5**0.5
    steps = np.linspace(-half, half, SIDE)
    square = middle + np.dstack([*np.meshgrid(steps, steps), np.zeros((SIDE, SIDE))])
    pixels = view.camera.project(transform(invert(np.asarray(view.world_T_camera)), square))
    swatch = _sampled(np.asarray(view.color, np.float32), pixels) + 1
    # Its shading would repeat with every tile.
    swatch *= swatch.mean(axis=(0, 1)) / cv2.GaussianBlur(swatch, (0, 0), LIGHT)
    tiles = _sampled(swatch, (places - middle)[..., :2] * SIDE / (2 * half) % (2 * SIDE))
    return np.asarray(cv2.GaussianBlur(tiles, (3, 3), 0).clip(0, 255).astype(np.uint8))


def _clearing(view: Frame, height: float) -> tuple[float, Points]:
    """The radius in pixels of the largest disc of floor in a view, and the world points of its
    middle and of the pixels round it.
    """
    small = at_most(view, GLANCE)
    points = transform(np.asarray(small.world_T_camera), small.camera.unproject(small.depth))
    heights, measured = points[..., 2] - height, small.depth > 0
    floor = (abs(heights) < ON_FLOOR) & facing_up(points).reshape(measured.shape) & measured
    floor &= (measured & (heights < -2 * ON_FLOOR)).mean() < BENEATH
    room = inset(floor)
    row, column = np.unravel_index(room.argmax(), room.shape)
    v, u = np.indices(floor.shape)
    rim = floor & (abs(np.hypot(v - row, u - column) - room.max() + 1) < 1)
    return float(room.max()), np.vstack([points[row, column], points[rim]])


def _sampled(image: ColorImage, pixels: Points) -> ColorImage:
    """Mirrored beyond its borders, so that tiles meet with no seam."""
    where = pixels.astype(np.float32)
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
