"""A posed frame's colour and disparity, and standing things in them with their shadows."""

import math

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
    Points,
    Raster,
    thin,
)
from scene_graph_ros.geometry.box import Box, crossing
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import Window
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image import shadows
from scene_graph_ros.rendering.goal_image.light import Light, lit_share
from scene_graph_ros.rendering.goal_image.sprites import Sprite, framed
from scene_graph_ros.rendering.removal.alignment import facing_up, world_points
from scene_graph_ros.sensors.frame import Frame

SLACK = 0.04  # metres; a thing must not sink into what it rests on, where depth is noisy
SUPPORT = 0.8  # metres round a place, within which its support's usual brightness is measured
DIM = 140  # the bright pixels round a thing in ordinary light are at least at this level
CLIPPING = 235  # the level from which a camera's response flattens
SHADOW_PIXELS = 12_000  # shadows are soft, so they are worked out on no more


class Composite:
    """`color` is float RGB. What is `filled` was made up behind a thing, so it hides nothing.

    `covered` is where things have been drawn.
    """

    def __init__(
        self, frame: Frame, light: Light, color: ColorImage, disparity: DisparityImage, filled: Mask
    ) -> None:
        self.frame, self.light, self._filled = frame, light, filled
        self.color, self.disparity = color.astype(np.float32), disparity.copy()
        self.covered = np.zeros_like(filled)
        self._world_T_camera = np.asarray(frame.world_T_camera)

    def measured(self) -> DisparityImage:
        """The disparity, less what was filled in."""
        return np.asarray(self.disparity * ~self._filled)

    def afloat(self, box: Box) -> float:
        """The share of a thing's foot through which this frame sees something lower down."""
        foot = box.spanning(box.bottom, box.bottom)
        if (found := points_round(self.frame, foot, self.disparity, SHADOW_PIXELS / 10)) is None:
            return 0.0
        points, level = found[1].reshape(-1, 3), facing_up(found[1])
        under = np.less(*crossing(foot, self._world_T_camera[:3, 3], found[1])).ravel()
        # Over a level surface, a small gap looks like a step further back.
        lower = points[:, 2] < box.bottom - np.where(level, 4 * SLACK, SLACK)
        return float(lower[under].mean()) if under.any() else 0.0

    def lit_share(self, box: Box) -> float:
        """How much of the room's light reaches a place, by the brightness of its support there."""
        if (found := points_round(self.frame, _surroundings(box), self.disparity)) is None:
            return 1.0
        window, points = found
        level = abs(points[..., 2] - box.bottom) < SLACK
        colors = resized(self.color[window], *level.shape[::-1])[level]
        return lit_share(colors, box.contains(points[level], 2 * SLACK))

    def dimness(self, box: Box) -> float:
        """A gain under 1 in a corner that is much darker than the image's brightest parts."""
        if (found := points_round(self.frame, _surroundings(box), self.disparity, 1)) is None:
            return 1.0
        bright = np.quantile(self.color[found[0]][::4, ::4].max(axis=2), 0.9)
        return float(np.clip(bright / (DIM * self.light.gain.max()), 0.5, 1))

    def self_shaded(self, sprite: Sprite, box: Box, surface: Points, lamps: Points) -> Sprite:
        """A model with the shadows that it casts on itself. `surface` is points on it."""
        disparity, kept = np.zeros_like(self.disparity), np.ones_like(self.disparity)
        disparity[sprite.window] = sprite.disparity
        if found := points_round(self.frame, box, disparity, SHADOW_PIXELS / 4):
            window, points = found
            lost = shadows.self_shadow(box, surface, lamps, points, self._world_T_camera[:3, 3])
            kept[window] -= cv2.resize(lost, kept[window].shape[::-1])
        return sprite.dimmed(kept[sprite.window])

    def shade(self, box: Box, surface: Points, lamps: Points) -> None:
        """Darken what a thing's shadow falls on. `surface` is points on the thing."""
        if found := points_round(self.frame, shadows.reach_of(box), self.disparity):
            window, points = found
            lost = shadows.cast_shadow(box, thin(surface, 4000), lamps, points)
            lost = cv2.resize(lost, self.disparity[window].shape[::-1])
            self._darken(window, lost)

    def stand(self, sprite: Sprite, box: Box, resting: bool) -> bool:
        """Draw a thing behind what is nearer, and say whether any of it shows.

        Its support does not hide it. If it is `resting` on that, there is a shadow where they meet.
        """
        camera, eye = self.frame.camera, self._world_T_camera[:3, 3]
        spread = shadows.CONTACT_WIDTH * camera.fx / max(math.dist(eye, box.center), 0.3)
        sprite = sprite.padded(round(3 * spread), self.disparity.shape)
        window, shape = sprite.window, sprite.alpha.shape
        points = self._points(window, self.disparity[window])
        beneath = ((points[..., 2] < box.bottom + SLACK) & (eye[2] > box.bottom)).reshape(shape)
        if resting:
            heights = self._points(window, sprite.disparity)[..., 2]
            lost = shadows.contact_shadow(sprite.alpha * (sprite.disparity > 0), heights, spread)
            self._darken(window, lost * (beneath | self._filled[window]))
        spared = beneath | box.contains(points.reshape(-1, 3)).reshape(shape) | self._filled[window]
        alpha = sprite.draw(self.color, self.disparity, np.where(spared, 1e3, SLACK))
        self.covered[window] |= alpha >= 0.5
        self._filled[window] &= alpha < 0.5
        return bool(alpha.any())

    def _darken(self, window: Window, lost: Raster) -> None:
        # A channel that has clipped is brighter than it shows, so it darkens later.
        color, kept = self.color[window], ((1 - lost) ** self.light.contrast)[..., None]
        np.minimum(color, kept * (color + (color - CLIPPING).clip(0)), out=color)

    def _points(self, window: Window, disparity: Raster) -> Points:
        camera = self.frame.camera.cropped(window)
        return transform(self._world_T_camera, camera.unproject(reciprocal(disparity.copy())))


def _surroundings(box: Box) -> Box:
    return Box(box.center, tuple(np.add(box.size, (2 * SUPPORT, 2 * SUPPORT, 0))), box.yaw)


def points_round(
    frame: Frame, box: Box, disparity: DisparityImage, most: float = SHADOW_PIXELS
) -> tuple[Window, Points] | None:
    """The window round a box, and the (H, W, 3) world points of its pixels, or of fewer."""
    corners = transform(invert(np.asarray(frame.world_T_camera)), box.corners())
    corners[:, 2] = corners[:, 2].clip(0.1)
    if (found := framed(corners, frame.camera)) is None:
        return None
    window, camera = found
    scale = min(math.sqrt(most / (camera.width * camera.height)), 1)
    size = math.ceil(scale * camera.width), math.ceil(scale * camera.height)
    return window, world_points(frame, disparity, window, size)
