"""RootSIFT keypoints of an image, their 3D points, and the matches between two images."""

from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DepthImage,
    Directions,
    Embeddings,
    Indices,
    Lengths,
    Pixels,
    Points,
)
from scene_graph_ros.geometry.camera import Camera, resized

SIDE, MOST = 640, 1500  # pixels along an image's longer side, and keypoints in it
CONTRAST = 0.012  # well under OpenCV's default, since rooms are dim and plain
RATIO = 0.92  # Lowe's; lenient, because RANSAC follows
HOLE = 1 / 50  # of the image; a corner often has no depth, and takes a reading this near


@dataclass(frozen=True, eq=False)
class Keypoints:
    """`rays` are (N, 2) x / z and y / z, and `points` are (N, 3), or 0 where there is no depth."""

    rays: Directions
    points: Points
    descriptors: Embeddings

    @classmethod
    def of(cls, color: ColorImage, camera: Camera, depth: DepthImage | None = None) -> 'Keypoints':
        """`depth` and `camera` may have another resolution than `color`."""
        scale = SIDE / max(color.shape[:2])
        width, height = (max(round(side * scale), 1) for side in color.shape[1::-1])
        gray = cv2.cvtColor(resized(color, width, height), cv2.COLOR_RGB2GRAY)
        found, histograms = cv2.SIFT.create(MOST, 3, CONTRAST).detectAndCompute(gray, None)
        if not found:
            return cls(np.zeros((0, 2)), np.zeros((0, 3)), np.zeros((0, 128), np.float32))
        fx, fy, cx, cy = camera.resized(width, height).lens
        rays = (np.array([one.pt for one in found]) - (cx, cy)) / (fx, fy)
        points = np.column_stack([rays, np.ones(len(rays))])
        points *= 0 if depth is None else _depth_at(camera.project(points), depth)[:, None]
        descriptors = np.sqrt(histograms / histograms.sum(axis=1, keepdims=True).clip(1))
        return cls(rays, points, descriptors)

    def matches(self, other: 'Keypoints') -> tuple[Indices, Indices]:
        """The rows in each of the keypoints that are each other's nearest, and clearly so."""
        if min(len(self.rays), len(other.rays)) < 2:
            return np.zeros(0, int), np.zeros(0, int)
        cosines, rows = self.descriptors @ other.descriptors.T, np.arange(len(self.rays))
        best = cosines[rows, nearest := cosines.argmax(axis=1)]
        mutual = best >= cosines.max(axis=0)[nearest]
        cosines[rows, nearest] = -1
        rows = np.flatnonzero(mutual & (1 - best < RATIO**2 * (1 - cosines.max(axis=1))))
        # SIFT lists a point once for each of its orientations, and it must count once.
        rows = rows[np.unique(self.rays[rows], axis=0, return_index=True)[1]]
        return rows, nearest[rows]


def _depth_at(pixels: Pixels, depth: DepthImage) -> Lengths:
    side = 2 * round(HOLE * max(depth.shape) / 2) + 1
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(np.inf)), np.ones((side, side)))
    u, v = pixels.round().astype(int).clip(0, np.subtract(depth.shape[::-1], 1)).T
    found = np.where(depth[v, u] > 0, depth[v, u], nearest[v, u])
    return np.where(found < 1e3, found, 0)
