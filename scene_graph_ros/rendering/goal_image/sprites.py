"""An object as a camera sees it: from its own pixels, a model, or a picture."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.catalogue.models import Mesh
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
from scene_graph_ros.geometry.masks import Window, around, grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.rendering.arrays import ImageBox, RgbaImage
from scene_graph_ros.rendering.disparity import NOISE, SLOPE
from scene_graph_ros.rendering.goal_image import raster
from scene_graph_ros.rendering.goal_image.light import Light
from scene_graph_ros.rendering.removal.parts import part_areas

FINER = 2  # models are drawn this many times as large, for smooth outlines
LARGEST = 400  # pixels a side, up to which they are
SOFTNESS = 0.55  # pixels; no camera is as sharp as a drawing
SPECK = 40  # pixels; a smaller patch that is in front of a thing is noise in the depth
CELL = 3  # pixels between the vertices of a surface


class Sprite(NamedTuple):
    """Float RGB, alpha from 0 to 1, and disparity, in a window of the image."""

    window: Window
    color: ColorImage
    alpha: Raster
    disparity: DisparityImage

    def draw(self, color: ColorImage, disparity: DisparityImage, slack: Lengths | float) -> Raster:
        """Into an image, behind what is more than `slack` metres nearer. Returns the alpha used."""
        behind, own = disparity[self.window], self.disparity
        hidden = (own * (1 + slack * behind) <= behind) & (self.alpha > 0)
        alpha = self.alpha * (part_areas(hidden) < SPECK)
        color[self.window] += alpha[..., None] * (self.color - color[self.window])
        behind[alpha > 0.5] = own[alpha > 0.5]
        return np.asarray(alpha)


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
    own = replace(
        camera, width=right - left, height=bottom - top, cx=camera.cx - left, cy=camera.cy - top
    )
    return np.s_[top:bottom, left:right], own


def of_model(mesh: Mesh, camera_T_world: Pose, camera: Camera, light: Light) -> Sprite | None:
    vertices = transform(camera_T_world, mesh.vertices)
    if (found := framed(vertices, camera)) is None:
        return None
    window, own = found
    finer = FINER if max(own.width, own.height) < LARGEST else 1
    drawn = raster.triangles(
        vertices, mesh.faces, mesh.uv, own.resized(finer * own.width, finer * own.height)
    )
    hit = drawn.disparity > 0
    faces, uv = drawn.faces[hit], drawn.values[hit]
    paint, materials = np.zeros((len(faces), 3), np.float32), mesh.materials[faces]
    for number in np.unique(materials):
        texture, chosen = mesh.textures[number], materials == number
        rows, columns = ((uv[chosen, ::-1] * (-1, 1) % 1) * np.subtract(texture.shape[:2], 1)).T
        paint[chosen] = texture[rows.astype(int), columns.astype(int)]
    a, b, c = vertices[mesh.faces].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    normals *= -np.sign((normals * a).sum(1))[:, None] / np.linalg.norm(normals, axis=1)[
        :, None
    ].clip(1e-15)
    facing = -(normals * a).sum(axis=1) / np.linalg.norm(a, axis=1)
    image = np.zeros((*hit.shape, 4), np.float32)
    image[hit, :3] = light.lit(paint, (normals @ camera_T_world[:3, 2])[faces], facing[faces])
    image[hit, 3] = 1
    return _smoothed(window, resized(image, own.width, own.height), drawn.disparity)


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
    # The outermost pixels have some of the old background's colour, so they fade out.
    alpha = (2.5 * cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1) - 1.25).clip(0, 1)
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
    return _smoothed(window, image, np.full(image.shape[:2], disparity, np.float32))


def _smoothed(window: Window, premultiplied: RgbaImage, disparity: DisparityImage) -> Sprite:
    premultiplied = cv2.GaussianBlur(premultiplied, (3, 3), SOFTNESS)
    alpha = premultiplied[..., 3]
    wider = np.where(disparity > 0, disparity, cv2.dilate(disparity, np.ones((3, 3), np.uint8)))
    level = cv2.resize(wider, alpha.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Sprite(window, premultiplied[..., :3] / alpha[..., None].clip(1e-6), alpha, level)
