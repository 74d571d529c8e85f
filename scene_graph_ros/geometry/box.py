"""Upright oriented boxes. Kernels take them as rows: x, y, z, size x, size y, size z, yaw."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.geometry.arrays import (
    Areas,
    BoxRows,
    Directions,
    Fractions,
    Indices,
    Lengths,
    Mask,
    Points,
    RotationMatrix,
    kernel,
    thin,
)

MIN_SIZE = 0.01
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Box:
    """A box that is turned about z only. `size` is the full extent, and it faces its own +x."""

    center: Vector
    size: Vector
    yaw: float = 0.0

    @classmethod
    def from_row(cls, row: BoxRows) -> 'Box':
        x, y, z, a, b, c, yaw = row.tolist()
        return cls((x, y, z), (a, b, c), yaw)

    @classmethod
    def around(cls, points: Points, yaw: float, trim: float = 0.0) -> 'Box':
        """The box at `yaw` round (N, 3) points, less the fraction `trim` of them at each face."""
        local = np.sort(_turn(yaw).T @ points.T, axis=1)
        cut = int(trim * len(points))
        low, high = local[:, cut], local[:, -1 - cut]
        center, size = _turn(yaw) @ (low + high) / 2, np.maximum(high - low, MIN_SIZE)
        return cls(tuple(center.tolist()), tuple(size.tolist()), wrap(yaw))

    @property
    def bottom(self) -> float:
        return self.center[2] - self.size[2] / 2

    @property
    def top(self) -> float:
        return self.center[2] + self.size[2] / 2

    @property
    def volume(self) -> float:
        return math.prod(self.size)

    @property
    def row(self) -> BoxRows:
        return np.array([*self.center, *self.size, self.yaw], np.float64)

    def corners(self) -> Points:
        """(8, 3): the bottom face anticlockwise, then the top face."""
        faces = np.empty((2, 4, 3))
        faces[..., :2], faces[0, :, 2], faces[1, :, 2] = _footprint(self.row), self.bottom, self.top
        return faces.reshape(8, 3)

    def local(self, points: Points) -> Points:
        """(N, 3) world points in the box's own axes."""
        return np.asarray((points - self.center) @ _turn(self.yaw))

    def placed(self, points: Points) -> Points:
        """(N, 3) points in the box's own axes, as world points."""
        return np.asarray(points @ _turn(self.yaw).T + self.center)

    def contains(self, points: Points, margin: float = 0.0) -> Mask:
        """Which of the (N, 3) points lie inside the box grown by `margin`."""
        return _contains(self.row, np.ascontiguousarray(points, np.float64), float(margin))

    def spanning(self, bottom: float, top: float) -> 'Box':
        """The same footprint between two heights."""
        size = (*self.size[:2], max(top - bottom, MIN_SIZE))
        return Box((*self.center[:2], (bottom + top) / 2), size, self.yaw)

    def widened(self, margin: float) -> 'Box':
        """By so many metres at each face."""
        return Box(self.center, tuple(np.add(self.size, 2 * margin).tolist()), self.yaw)

    def nearest(self, point: Points) -> Points:
        """The point of the box that is nearest to another."""
        half = np.divide(self.size, 2)
        return self.center + _turn(self.yaw) @ self.local(point).clip(-half, half)

    def moved(self, offset: Directions) -> 'Box':
        return Box(tuple((self.center + offset).tolist()), self.size, self.yaw)

    def facing(self, direction: Directions) -> 'Box':
        """The same space, with +x on the side nearest to the (x, y) `direction`."""
        quarters = round((math.atan2(direction[1], direction[0]) - self.yaw) / (math.pi / 2))
        size = (self.size[1], self.size[0], self.size[2]) if quarters % 2 else self.size
        return Box(self.center, size, wrap(self.yaw + quarters * math.pi / 2))

    def shared_volume(self, other: 'Box') -> float:
        height = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared_area(self.row, other.row) * height if height > 0 else 0.0

    def iou(self, other: 'Box') -> float:
        shared = self.shared_volume(other)
        return shared / max(self.volume + other.volume - shared, 1e-12)


BOX_LINES = np.array(
    [(i, (i + 1) % 4) for i in range(4)]
    + [(i + 4, (i + 1) % 4 + 4) for i in range(4)]
    + [(i, i + 4) for i in range(4)]
)
BOX_FACES = np.array(
    [(0, 2, 1), (0, 3, 2), (4, 5, 6), (4, 6, 7)]
    + [(i, (i + 1) % 4, (i + 1) % 4 + 4) for i in range(4)]
    + [(i, (i + 1) % 4 + 4, i + 4) for i in range(4)]
)


def wrap(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    return float((angle + math.pi) % (2 * math.pi) - math.pi)


def box_rows(boxes: Iterable[Box]) -> BoxRows:
    """(N, 7) rows."""
    return np.array([(*box.center, *box.size, box.yaw) for box in boxes], float).reshape(-1, 7)


def fit_box(points: Points, trim: float = 0.0) -> Box:
    """The box of least footprint round (N, 3) points, less `trim` of them at each face."""
    sample = thin(points, 3000)
    yaw = _tightest_yaw(thin(sample, 600) if trim else sample)
    if trim:
        inliers = thin(sample[Box.around(sample, yaw, 2 * trim).contains(sample, 1e-4)], 1000)
        yaw = _tightest_yaw(inliers) if len(inliers) else yaw
    return Box.around(sample if trim else points, yaw, trim)


def upright_box(center: ArrayLike, size: ArrayLike, axes: RotationMatrix) -> Box:
    """The upright box round one that is turned any way; `axes` has its x, y and z as columns."""
    level = [axis for axis in range(3) if axis != abs(axes[2]).argmax()]
    yaw = math.atan2(axes[1, level[0]], axes[0, level[0]])
    extent = abs(_turn(yaw).T @ axes) @ np.asarray(size, float)
    return Box(tuple(np.asarray(center, float).tolist()), tuple(extent.tolist()), yaw)


def _tightest_yaw(points: Points) -> float:
    return math.radians(cv2.minAreaRect((points[:, :2] - points[0, :2]).astype(np.float32))[2])


def _turn(yaw: float) -> RotationMatrix:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def half_extents(rows: BoxRows, yaw: float = 0.0) -> Lengths:
    """(N, 3): how far each box reaches from its centre, along axes that are turned by `yaw`."""
    turns = rows[:, 6] - yaw
    cos, sin, (x, y, z) = abs(np.cos(turns)), abs(np.sin(turns)), rows[:, 3:6].T
    return np.column_stack([cos * x + sin * y, sin * x + cos * y, z]) / 2


def placed_in(rows: BoxRows, offsets: Points) -> Points:
    """(N, P, 3) world points, from (N, P, 3) offsets in the axes of each of N boxes."""
    plan = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(1j * rows[:, 6:])
    return np.asarray(rows[:, None, :3] + np.dstack([plan.real, plan.imag, offsets[..., 2]]))


def crossing(box: Box, eye: Points, points: Points) -> Fractions:
    """Where the ray to each of (H, W, 3) points enters and leaves a box, as shares of its length.

    A ray that misses the box leaves it before it enters.
    """
    start, half = box.local(eye), np.divide(box.size, 2)
    rays = (box.local(points.reshape(-1, 3)) - start).T
    with np.errstate(divide='ignore', invalid='ignore'):
        one, other = ((side - start)[:, None] / rays for side in (-half, half))
    ends = np.fmin(one, other).max(axis=0).clip(0), np.fmax(one, other).min(axis=0)
    return np.reshape(ends, (2, *points.shape[:2]))


def near_pairs(
    rows: BoxRows, reach: float, among: Mask | None = None, involving: Mask | None = None
) -> tuple[Indices, Indices]:
    """Indices (a, b) of the ordered pairs of boxes whose footprints may be within `reach`.

    Both are marked in `among`, and at least one in `involving`, where those are given.
    """
    import shapely

    chosen = np.arange(len(rows)) if among is None else np.flatnonzero(among)
    middles, halves = rows[chosen, :2], half_extents(rows[chosen])[:, :2] + reach / 2
    bounds = shapely.box(*(middles - halves).T, *(middles + halves).T)
    asking = np.ones(len(chosen), bool) if involving is None else involving[chosen]
    a, b = shapely.STRtree(bounds).query(bounds[asking])
    a, b, one_way = chosen[asking][a], chosen[b], ~asking[b]
    codes = np.append((a * len(rows) + b)[a != b], (b * len(rows) + a)[one_way])
    return np.divmod(np.sort(codes), max(len(rows), 1))


@kernel
def _contains(row: BoxRows, points: Points, margin: float) -> Mask:
    cos, sin, inside = math.cos(row[6]), math.sin(row[6]), np.empty(len(points), np.bool_)
    for i in range(len(points)):
        x, y, z = points[i, 0] - row[0], points[i, 1] - row[1], points[i, 2] - row[2]
        x, y = cos * x + sin * y, cos * y - sin * x
        inside[i] = max(abs(x) - row[3] / 2, abs(y) - row[4] / 2, abs(z) - row[5] / 2) <= margin
    return inside


@kernel
def _footprint(row: BoxRows) -> Points:
    corners = np.empty((4, 2))
    cos, sin = math.cos(row[6]), math.sin(row[6])
    for i in range(4):
        x = row[3] / 2 * (1 if i in (0, 3) else -1)
        y = row[4] / 2 * (1 if i < 2 else -1)
        corners[i, 0], corners[i, 1] = row[0] + cos * x - sin * y, row[1] + sin * x + cos * y
    return corners


@kernel
def _footprint_in(a: BoxRows, b: BoxRows) -> Points:
    """The corners of a's footprint in b's axes."""
    moved = a.copy()
    cos, sin, x, y = math.cos(b[6]), math.sin(b[6]), a[0] - b[0], a[1] - b[1]
    moved[0], moved[1], moved[6] = cos * x + sin * y, cos * y - sin * x, a[6] - b[6]
    return _footprint(moved)


@kernel
def shared_area(a: BoxRows, b: BoxRows) -> float:
    """The area that two footprints share (Sutherland-Hodgman clipping)."""
    polygon, clipped, count = np.empty((16, 2)), np.empty((16, 2)), 4
    corners = _footprint_in(a, b)
    for i in range(4):
        polygon[i, 0], polygon[i, 1] = corners[i, 0], corners[i, 1]
    for side in range(4):
        axis, sign, kept = side // 2, 1 - 2 * (side % 2), 0
        for i in range(count):
            j = (i + 1) % count
            here = b[3 + axis] / 2 - sign * polygon[i, axis]
            there = b[3 + axis] / 2 - sign * polygon[j, axis]
            if here >= 0:
                clipped[kept, 0], clipped[kept, 1] = polygon[i, 0], polygon[i, 1]
                kept += 1
            if here * there < 0:
                for k in range(2):
                    step = polygon[j, k] - polygon[i, k]
                    clipped[kept, k] = polygon[i, k] + step * here / (here - there)
                kept += 1
        polygon, clipped, count = clipped, polygon, kept
    area = 0.0
    for i in range(count):
        j = (i + 1) % count
        area += polygon[i, 0] * polygon[j, 1] - polygon[j, 0] * polygon[i, 1]
    return abs(area) / 2


@kernel
def _corner_gap(a: BoxRows, b: BoxRows) -> tuple[float, bool]:
    """The squared distance of a's nearest corner from b, and whether a side of b parts the two."""
    cos, sin, x, y = math.cos(b[6]), math.sin(b[6]), a[0] - b[0], a[1] - b[1]
    x, y = cos * x + sin * y, cos * y - sin * x
    cos, sin, gap = math.cos(a[6] - b[6]) / 2, math.sin(a[6] - b[6]) / 2, np.inf
    for along in (a[3], -a[3]):
        for across in (a[4], -a[4]):
            out_x = max(abs(x + cos * along - sin * across) - b[3] / 2, 0.0)
            out_y = max(abs(y + sin * along + cos * across) - b[4] / 2, 0.0)
            gap = min(gap, out_x * out_x + out_y * out_y)
    wide, deep = abs(cos * a[3]) + abs(sin * a[4]), abs(sin * a[3]) + abs(cos * a[4])
    return gap, abs(x) > wide + b[3] / 2 or abs(y) > deep + b[4] / 2


@kernel
def footprint_gap(a: BoxRows, b: BoxRows) -> float:
    """The distance between two footprints; 0 where they meet."""
    one, other = _corner_gap(a, b), _corner_gap(b, a)
    return math.sqrt(min(one[0], other[0])) if one[1] or other[1] else 0.0


@kernel
def compare_footprints(a: BoxRows, b: BoxRows) -> tuple[Lengths, Areas]:
    """The gap and the shared area of each pair of rows."""
    gaps, areas = np.empty(len(a)), np.zeros(len(a))
    for i in range(len(a)):
        gaps[i] = footprint_gap(a[i], b[i])
        if gaps[i] == 0:
            areas[i] = shared_area(a[i], b[i])
    return gaps, areas
