"""A depth image as a smooth, half-size grid of points and normals."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    DepthImage,
    Directions,
    Points,
    Pose,
    Raster,
    Slopes,
    kernel,
)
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
    depth: DepthImage  # (h, w)
    points: Points  # (h, w, 3)
    normals: Directions  # (h, w, 3)

    @classmethod
    def of(cls, depth: DepthImage, camera: Camera) -> 'Surface':
        stride = max(1, min(round(max(depth.shape) / WORKING_WIDTH), *depth.shape))
        height, width = (side // stride for side in depth.shape)
        fx, fy, cx, cy = camera.lens
        cx, cy = ((c + 0.5) / stride - 0.5 for c in (cx, cy))
        small = Camera(width=width, height=height, fx=fx / stride, fy=fy / stride, cx=cx, cy=cy)
        smooth = _smooth(_shrink(depth, stride))
        across = ((np.arange(-1, width + 1) - cx) / small.fx).astype(np.float32)
        down = ((np.arange(-1, height + 1) - cy) / small.fy).astype(np.float32)
        rimmed = cv2.copyMakeBorder(smooth, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(math.inf,))
        return cls(small, stride, smooth, *_geometry(rimmed, across, down, small.fx))

    def placed(self, world_T_camera: Pose) -> tuple[Points, Directions]:
        """The points and the normals in another frame, one row to a pixel."""
        matrix = world_T_camera[:3].astype(np.float32)
        points, normals = (
            cv2.transform(self.points, matrix),
            cv2.transform(self.normals, matrix[:, :3]),
        )
        return points.reshape(-1, 3), normals.reshape(-1, 3)

    def sample(self, image: Raster) -> Raster:
        """A full-size image on this grid."""
        stride, width, height = self.stride, self.camera.width, self.camera.height
        whole = image[: height * stride, : width * stride]
        if image.ndim == 3:  # NumPy copies strided pixels a byte at a time
            return cv2.resize(whole, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return np.ascontiguousarray(whole[stride // 2 :: stride, stride // 2 :: stride])


@kernel
def noise(depth: float) -> float:
    """How far two readings of one surface may differ at this range."""
    return NOISE_FLOOR + NOISE_GROWTH * depth * depth


@kernel
def step_limit(depth: float, focal: float) -> float:
    """The largest change of depth between neighbouring pixels of one surface."""
    return noise(depth) + STEEPEST_SLOPE * depth / focal


# The loops along a row below have no branches, so that they are vectorized.


@kernel
def _shrink(depth: DepthImage, stride: int) -> DepthImage:
    """Average each block's nearest surface, which also closes cracks."""
    height, width = depth.shape[0] // stride, depth.shape[1] // stride
    small, blocks = np.empty((height, width), np.float32), np.empty((stride**2, width))
    limit, total, count = np.empty(width), np.empty(width), np.empty(width)
    for v in range(height):
        limit[:], total[:], count[:] = np.inf, 0, 0
        for k in range(stride**2):
            row = depth[v * stride + k // stride, k % stride :: stride]
            for u in range(width):
                blocks[k, u] = z = row[u] if row[u] > 0 else np.inf
                limit[u] = z if z < limit[u] else limit[u]
        for u in range(width):
            limit[u] += 2 * noise(limit[u])
        for k in range(stride**2):
            for u in range(width):
                near = blocks[k, u] < limit[u]
                total[u] += blocks[k, u] if near else 0.0
                count[u] += 1.0 if near else 0.0
        for u in range(width):
            small[v, u] = total[u] / (count[u] if count[u] else 1.0)
    return small


@kernel
def _smooth(depth: DepthImage) -> DepthImage:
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
def _geometry(
    depth: DepthImage, across: Slopes, down: Slopes, focal: float
) -> tuple[Points, Directions]:
    """Points and normals. `depth` and the rays' slopes have a rim of one pixel, with no readings.

    A normal is the cross of the differences along the row and the column. A pixel stands in for
    a neighbour that is past an occlusion.
    """
    height, width = depth.shape[0] - 2, depth.shape[1] - 2
    both, planes = np.empty((2, height, width, 3), np.float32), np.empty((3, width), np.float32)
    points, normals, xs, ys, zs = both[0], both[1], planes[0], planes[1], planes[2]
    for v in range(height):
        above, row, below = depth[v], depth[v + 1], depth[v + 2]
        y0, y, y1 = down[v], down[v + 1], down[v + 2]
        for u in range(width):
            x, z = across[u + 1], row[u + 1]
            limit = np.float32(step_limit(z, focal))
            left, x_left = _beside(z, x, row[u], across[u], limit)
            right, x_right = _beside(z, x, row[u + 2], across[u + 2], limit)
            top, y_top = _beside(z, y, above[u + 1], y0, limit)
            bottom, y_bottom = _beside(z, y, below[u + 1], y1, limit)
            ax, ay, az = x_right - x_left, right * y - left * y, right - left
            bx, by, bz = bottom * x - top * x, y_bottom - y_top, bottom - top
            a, b, c = by * az - bz * ay, bz * ax - bx * az, bx * ay - by * ax
            length = math.sqrt(a * a + b * b + c * c)
            scale = np.float32(length if (length > 0) & (z > 0) else np.inf)
            xs[u], ys[u], zs[u] = a / scale, b / scale, c / scale
        for u in range(width):
            z = row[u + 1]
            points[v, u, 0], points[v, u, 1], points[v, u, 2] = z * across[u + 1], z * y, z
            normals[v, u, 0], normals[v, u, 1], normals[v, u, 2] = xs[u], ys[u], zs[u]
    return points, normals


@kernel
def _beside(
    z: float, slope: float, other_z: float, other_slope: float, limit: np.float32
) -> tuple[float, float]:
    """The depth and the sideways place of the other pixel if it is on this surface, else this."""
    joined = abs(other_z - z) < limit
    return other_z if joined else z, other_z * other_slope if joined else z * slope
