"""An object as a camera sees it: from its own pixels, or from a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Faces,
    Lengths,
    Mask,
    Points,
    Pose,
    Raster,
)
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.masks import Window, around, disc, grown, watershed
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.rendering.arrays import ImageBox, RgbaImage
from scene_graph_ros.rendering.disparity import NOISE, SLOPE
from scene_graph_ros.rendering.goal_image import raster
from scene_graph_ros.rendering.goal_image.optics import Optics, blurred, radius_of
from scene_graph_ros.rendering.removal.parts import core, part_areas
from scene_graph_ros.rendering.smoothing import nearest_known, without_specks

SPECK = 40  # pixels; a smaller patch that is in front of a thing is noise in the depth
OUTLINE = 0.025  # of a thing's size; a smaller bump in its outline is smoothed away
FAINT = 0.01  # a lower alpha cannot be seen
RAGGED = 3  # pixels by which an outline in depth may miss that in colour
CELL = 3  # pixels between the vertices of a surface


class Sprite(NamedTuple):
    """Float RGB, alpha from 0 to 1, and disparity, in a window of the image."""

    window: Window
    color: ColorImage
    alpha: Raster
    disparity: DisparityImage

    def dimmed(self, gain: Raster | float) -> 'Sprite':
        return self._replace(color=self.color * np.asarray(gain, np.float32)[..., None])

    def padded(self, margin: int, shape: tuple[int, ...]) -> 'Sprite':
        """With a clear margin, as far as an image of this shape has room for it."""
        rows, columns = (
            slice(max(part.start - margin, 0), min(part.stop + margin, side))
            for part, side in zip(self.window, shape, strict=True)
        )
        (y, x), images = self.window, self[1:]
        sides = (
            y.start - rows.start,
            rows.stop - y.stop,
            x.start - columns.start,
            columns.stop - x.stop,
        )
        padded = (cv2.copyMakeBorder(one, *sides, cv2.BORDER_CONSTANT) for one in images)
        return Sprite((rows, columns), *padded)

    def through(self, optics: Optics, shape: tuple[int, ...]) -> 'Sprite':
        """With a camera's blur and grain, in an image of this shape."""
        radius = radius_of(optics.blur)
        window, color, alpha, disparity = self.padded(radius, shape)
        image = blurred(np.dstack([color * alpha[..., None], alpha]), optics.blur)
        sprite = of_premultiplied(window, image, disparity, radius)
        return sprite._replace(color=sprite.color + optics.noise(alpha.shape))

    def draw(self, color: ColorImage, disparity: DisparityImage, slack: Lengths | float) -> Raster:
        """Into an image, behind what is more than `slack` metres nearer. Returns the alpha used."""
        behind, own = disparity[self.window], self.disparity
        hidden, alpha = (own * (1 + slack * behind) <= behind) & (own > 0), self.alpha
        if (hidden := part_areas(hidden) >= SPECK).any():
            alpha = alpha * (1 - _snapped(hidden, (own > 0) & ~hidden, color[self.window]))
        color[self.window] += alpha[..., None] * (self.color - color[self.window])
        behind[alpha > 0.5] = own[alpha > 0.5]
        return np.asarray(alpha)


def _snapped(hidden: Mask, shown: Mask, color: ColorImage) -> Raster:
    """From 0 to 1: what is in front, with its ragged depth outline moved to the colour's edge."""
    side = watershed(color.clip(0, 255).astype(np.uint8), core(hidden, RAGGED), core(shown, RAGGED))
    # A cable or a chair's leg is too thin to hold a marker.
    front = np.where(hidden, (side >= 0) | ~without_specks(hidden, RAGGED), side > 0)
    front &= grown(hidden, RAGGED)
    return cv2.GaussianBlur(front.astype(np.float32), (5, 5), 0.8)


def framed(points: Points, camera: Camera, margin: int = 3) -> tuple[Window, Camera] | None:
    """The window that holds some points of the camera's frame, as a camera. None if out of view."""
    if not len(ahead := points[points[:, 2] > raster.NEAREST]):
        return None
    pixels, size = camera.project(ahead), (camera.width, camera.height)
    (left, top), (right, bottom) = (
        np.clip(edge, 0, size).astype(int).tolist()
        for edge in (pixels.min(axis=0) - margin, pixels.max(axis=0) + margin + 1)
    )
    if min(right - left, bottom - top) < 2:
        return None
    window = np.s_[top:bottom, left:right]
    return window, camera.cropped(window)


def of_surface(
    color: ColorImage,
    disparity: DisparityImage,
    mask: Mask,
    source: Camera,
    move: Pose,
    camera: Camera,
) -> Sprite | None:
    """The masked pixels of one camera's image, as another sees them after a rigid move."""
    rows, columns = around(mask, 0, 2 * CELL)
    grid = np.s_[rows.start : rows.stop : CELL, columns.start : columns.stop : CELL]
    covered = grown(mask, 2 * CELL)[grid] & (disparity[grid] > 0)
    places = np.dstack(
        np.meshgrid(np.arange(source.width)[grid[1]], np.arange(source.height)[grid[0]])
    )
    rays = np.dstack(
        [(places - (source.cx, source.cy)) / (source.fx, source.fy), np.ones(covered.shape)]
    )
    points = transform(move, (rays / disparity[grid].clip(1e-3)[..., None]).reshape(-1, 3))
    if (found := framed(points[covered.ravel()], camera)) is None:
        return None
    faces = grid_faces(covered.astype(np.float32), source.fx)
    drawn = raster.triangles(points, faces, places.reshape(-1, 2), found[1])
    smooth = float(np.clip(OUTLINE * mask.sum() ** 0.5, 1, 2))
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), smooth)
    alpha = (2.2 * smooth * (alpha - 0.5) + 0.35).clip(0, 1)
    # The outermost pixels have some of the old background's colour, so they take the next ones'.
    window, color = around(mask, 0, 4), color.copy()
    if (inner := (grown(mask, -1) | mask & ~without_specks(mask, 2))[window]).any():
        color[window] = nearest_known(color[window], inner)[0]
    alpha = cv2.remap(alpha, drawn.values, None, cv2.INTER_LINEAR) * (drawn.disparity > 0)
    paint = cv2.remap(color, drawn.values, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return Sprite(found[0], paint, alpha, drawn.disparity)


def grid_faces(disparity: DisparityImage, focal: float, cell: int = 1) -> Faces:
    """Two triangles for each square of an image's pixels, but none across an edge or a 0."""
    at = np.arange(disparity.size).reshape(disparity.shape)
    corners = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    halves = [np.stack([corners[i].ravel() for i in half]) for half in ((0, 1, 2), (0, 2, 3))]
    levels = disparity.ravel()[faces := np.hstack(halves)]
    step = cell * (NOISE + SLOPE * levels[0] / focal)
    return faces.T[(levels.min(axis=0) > 0) & (np.ptp(levels, axis=0) < step)]


def of_picture(rgba: RgbaImage, box: ImageBox, disparity: float, camera: Camera) -> Sprite | None:
    """A cut-out, upright on the bottom edge of a box of pixels, and of that box's area."""
    left, top, right, bottom = box
    scale = np.sqrt((right - left) * (bottom - top) / rgba[..., 3].size)
    height, width = (max(round(scale * side), 2) for side in rgba.shape[:2])
    x, y = round((left + right - width) / 2), round(bottom - height)
    window = np.s_[
        max(y, 0) : min(y + height, camera.height), max(x, 0) : min(x + width, camera.width)
    ]
    if any(part.stop - part.start < 2 for part in window):
        return None
    alpha = rgba[..., 3:] / np.float32(255)
    image = resized(np.dstack([rgba[..., :3] * alpha, alpha]), width, height)
    image = image[
        window[0].start - y : window[0].stop - y, window[1].start - x : window[1].stop - x
    ]
    return of_premultiplied(window, image, np.full(image.shape[:2], disparity, np.float32))


def of_premultiplied(
    window: Window, image: RgbaImage, disparity: DisparityImage, fringe: int = 1
) -> Sprite:
    """`disparity` may be of a finer image. It is continued `fringe` pixels outwards."""
    alpha = image[..., 3] * (image[..., 3] > FAINT)
    wider = np.where(disparity > 0, disparity, cv2.dilate(disparity, disc(fringe)))
    level = cv2.resize(wider, alpha.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Sprite(window, image[..., :3] / image[..., 3:].clip(FAINT), alpha, level)
