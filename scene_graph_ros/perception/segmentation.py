"""Objects in one frame, named or not: surfaces are cut at occlusions and concave creases."""

import math

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import DepthImage, Directions, Ids, Mask, Points, kernel
from scene_graph_ros.geometry.surface import Surface, step_limit
from scene_graph_ros.perception.joining import join_parts
from scene_graph_ros.sensors.frame import Frame

# Calibrated on real table-top frames (mOSD).
CREASE_REACH = 2  # pixels to each side over which a crease is measured
CREASE = 0.36  # the concave turn of the normals over that span, about 20 degrees
MIN_SEED = 25  # pixels
GROWTH_ROUNDS = 6
MIN_OBJECT = 130  # pixels of the working grid


def segment(frame: Frame) -> Ids:
    """(H, W) int32 instance ids from geometry and colour, 0 for none. Needs no pose."""
    surface = Surface.of(frame.depth, frame.camera)
    color = None if frame.color is None else surface.sample(frame.color)
    ids = join_parts(convex_parts(surface), surface, color)
    sizes = np.bincount(ids.ravel())
    kept = (sizes >= MIN_OBJECT) & (np.arange(len(sizes)) > 0)
    ids = (np.cumsum(kept) * kept).astype(np.int32).take(np.asarray(ids, np.int32))
    return _enlarge(ids, surface.depth, frame.depth, surface.stride, surface.camera.fx)


def convex_parts(surface: Surface) -> Ids:
    """(h, w) int32 ids of the convex, unbroken pieces of a surface; 0 for none."""
    smooth = _smooth_pixels(
        surface.points, surface.normals, surface.camera.fx, CREASE, CREASE_REACH
    )
    _, ids, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    kept = stats[:, cv2.CC_STAT_AREA] >= MIN_SEED
    kept[0] = False
    ids = (np.cumsum(kept) * kept).astype(np.int32).take(np.asarray(ids, np.int32))
    _grow(ids, surface.points, surface.normals, surface.camera.fx, GROWTH_ROUNDS)
    return ids


@kernel
def _smooth_pixels(
    points: Points, normals: Directions, focal: float, crease: float, reach: int
) -> Mask:
    height, width = points.shape[:2]
    smooth = np.zeros((height, width), np.uint8)
    for v in range(height):
        for u in range(width):
            z = points[v, u, 2]
            if normals[v, u, 2] == 0:
                continue
            limit, smooth[v, u] = step_limit(z, focal), 1
            for dv, du in ((0, 1), (1, 0), (1, 1), (1, -1)):
                v0, u0 = max(v - dv * reach, 0), min(max(u - du * reach, 0), width - 1)
                v1, u1 = min(v + dv * reach, height - 1), min(max(u + du * reach, 0), width - 1)
                beside = points[min(v + dv, height - 1), min(max(u + du, 0), width - 1), 2]
                if dv * du == 0 and beside > 0 and abs(beside - z) > limit:
                    smooth[v, u] = 0
                if normals[v0, u0, 2] == 0 or normals[v1, u1, 2] == 0:
                    continue
                turn = span = 0.0
                for k in range(3):
                    offset = points[v1, u1, k] - points[v0, u0, k]
                    turn += (normals[v0, u0, k] - normals[v1, u1, k]) * offset
                    span += offset * offset
                unbroken = abs(points[v1, u1, 2] - points[v0, u0, 2]) < 2 * reach * limit
                if unbroken and turn > crease * math.sqrt(span):
                    smooth[v, u] = 0
    return smooth


@kernel
def _grow(ids: Ids, points: Points, normals: Directions, focal: float, rounds: int) -> None:
    """Give each edge pixel to the neighbouring part whose surface it continues best."""
    height, width = ids.shape
    planes = normals.copy()
    waiting = np.flatnonzero((ids == 0) & (points[..., 2] > 0))
    for _ in range(rounds):
        source = np.full(len(waiting), -1)
        for i, pixel in enumerate(waiting):
            v, u = pixel // width, pixel % width
            best, limit = np.inf, step_limit(points[v, u, 2], focal)
            for y in range(max(v - 1, 0), min(v + 2, height)):
                for x in range(max(u - 1, 0), min(u + 2, width)):
                    if ids[y, x] == 0 or abs(points[y, x, 2] - points[v, u, 2]) > limit:
                        continue
                    off = 0.0
                    for k in range(3):
                        off += (points[v, u, k] - points[y, x, k]) * planes[y, x, k]
                    if abs(off) < best:
                        best, source[i] = abs(off), y * width + x
        for i, pixel in enumerate(waiting):
            if source[i] >= 0:
                v, u, y, x = pixel // width, pixel % width, source[i] // width, source[i] % width
                ids[v, u] = ids[y, x]
                for k in range(3):
                    planes[v, u, k] = planes[y, x, k]
        waiting = waiting[source < 0]


@kernel
def _enlarge(ids: Ids, small: Ids, depth: DepthImage, stride: int, focal: float) -> Ids:
    """Back to full size: a pixel that its block's depth does not explain asks the neighbours."""
    full = np.zeros(depth.shape, np.int32)
    height, width = ids.shape
    for y in range(depth.shape[0]):
        v = min(y // stride, height - 1)
        for x in range(depth.shape[1]):
            z, u = depth[y, x], min(x // stride, width - 1)
            if z == 0:
                continue
            best = step_limit(z, focal)
            if abs(small[v, u] - z) < best:
                full[y, x] = ids[v, u]
                continue
            for i in range(max(v - 1, 0), min(v + 2, height)):
                for j in range(max(u - 1, 0), min(u + 2, width)):
                    if abs(small[i, j] - z) < best:
                        best, full[y, x] = abs(small[i, j] - z), ids[i, j]
    return full
