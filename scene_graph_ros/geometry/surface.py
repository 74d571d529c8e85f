"""A depth image as a smooth, half-size grid of points and normals."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, kernel
from scene_graph_ros.geometry.camera import Camera

WORKING_WIDTH = 320  # one pixel is then under 1 cm at 2.5 m, finer than a depth camera's noise
NOISE_FLOOR = 0.004
NOISE_GROWTH = 0.005  # times depth squared, as for structured light and stereo
STEEPEST_SLOPE = 4.0  # of depth against sideways distance; a steeper step is an occlusion


@dataclass(frozen=True, eq=False)
class Surface:
    """Per-pixel geometry in the camera's frame. Normals face the camera; 0 means unknown."""

    camera: Camera
    stride: int
    depth: Array  # (h, w)
    points: Array  # (h, w, 3)
    normals: Array  # (h, w, 3)

    @classmethod
    def of(cls, depth: Array, camera: Camera) -> 'Surface':
        stride = max(1, min(round(max(depth.shape) / WORKING_WIDTH), *depth.shape))
        height, width = (side // stride for side in depth.shape)
        fx, fy, cx, cy = camera.lens
        cx, cy = ((c + 0.5) / stride - 0.5 for c in (cx, cy))
        small = Camera(width=width, height=height, fx=fx / stride, fy=fy / stride, cx=cx, cy=cy)
        smooth = _smooth(_shrink(depth, stride))
        points = small.unproject(smooth)
        return cls(small, stride, smooth, points, _normals(points, small.fx))

    def placed(self, world_T_camera: Array) -> tuple[Array, Array]:
        """The points and the normals in another frame, one row to a pixel."""
        matrix = world_T_camera[:3].astype(np.float32)
        points, normals = (
            cv2.transform(self.points, matrix),
            cv2.transform(self.normals, matrix[:, :3]),
        )
        return points.reshape(-1, 3), normals.reshape(-1, 3)

    def sample(self, image: Array) -> Array:
        """A full-size image on this grid."""
        middle = self.stride // 2
        rows = image[middle :: self.stride, middle :: self.stride]
        return np.ascontiguousarray(rows[: self.camera.height, : self.camera.width])


@kernel
def noise(depth: float) -> float:
    """How far two readings of one surface may differ at this range."""
    return NOISE_FLOOR + NOISE_GROWTH * depth * depth


@kernel
def step_limit(depth: float, focal: float) -> float:
    """The largest change of depth between neighbouring pixels of one surface."""
    return noise(depth) + STEEPEST_SLOPE * depth / focal


@kernel
def _shrink(depth: Array, stride: int) -> Array:
    """Average each block's nearest surface, which also closes cracks."""
    small = np.zeros((depth.shape[0] // stride, depth.shape[1] // stride), np.float32)
    for v in range(small.shape[0]):
        for u in range(small.shape[1]):
            nearest = np.inf
            for y in range(v * stride, (v + 1) * stride):
                for x in range(u * stride, (u + 1) * stride):
                    if 0 < depth[y, x] < nearest:
                        nearest = depth[y, x]
            if nearest == np.inf:
                continue
            total, count, limit = 0.0, 0, nearest + 2 * noise(nearest)
            for y in range(v * stride, (v + 1) * stride):
                for x in range(u * stride, (u + 1) * stride):
                    if 0 < depth[y, x] < limit:
                        total += depth[y, x]
                        count += 1
            small[v, u] = total / count
    return small


@kernel
def _smooth(depth: Array) -> Array:
    """Average opposite pairs of neighbours, which leaves slopes and edges where they are."""
    smooth = depth.copy()
    height, width = depth.shape
    for v in range(2, height - 2):
        limit = np.float32(NOISE_FLOOR) + np.float32(NOISE_GROWTH) * depth[v, 2:-2] ** 2
        total, count = depth[v, 2:-2].copy(), np.ones(width - 4, np.float32)
        middle = depth[v, 2:-2]
        for dv in range(3):
            for du in range(-2 if dv else 1, 3):
                ahead = depth[v + dv, 2 + du : width - 2 + du]
                back = depth[v - dv, 2 - du : width - 2 - du]
                for u in range(width - 4):
                    pair = ahead[u] + back[u]
                    agrees = abs(pair - middle[u] - middle[u]) < limit[u]
                    weight = np.float32(agrees & (ahead[u] > 0) & (back[u] > 0))
                    total[u] += weight * pair
                    count[u] += weight + weight
        smooth[v, 2:-2] = total / count
    return smooth


@kernel
def _normals(points: Array, focal: float) -> Array:
    """Cross the differences along rows and columns, leaving out neighbours past an occlusion."""
    height, width = points.shape[:2]
    normals = np.zeros((height, width, 3), np.float32)
    for v in range(height):
        for u in range(width):
            z = points[v, u, 2]
            if z == 0:
                continue
            limit = step_limit(z, focal)
            left = u - (u > 0 and abs(points[v, u - 1, 2] - z) < limit)
            right = u + (u < width - 1 and abs(points[v, u + 1, 2] - z) < limit)
            up = v - (v > 0 and abs(points[v - 1, u, 2] - z) < limit)
            down = v + (v < height - 1 and abs(points[v + 1, u, 2] - z) < limit)
            ax = points[v, right, 0] - points[v, left, 0]
            ay = points[v, right, 1] - points[v, left, 1]
            az = points[v, right, 2] - points[v, left, 2]
            bx = points[down, u, 0] - points[up, u, 0]
            by = points[down, u, 1] - points[up, u, 1]
            bz = points[down, u, 2] - points[up, u, 2]
            x, y, w = by * az - bz * ay, bz * ax - bx * az, bx * ay - by * ax
            length = math.sqrt(x * x + y * y + w * w)
            if length > 0:
                normals[v, u, 0] = x / length
                normals[v, u, 1] = y / length
                normals[v, u, 2] = w / length
    return normals
