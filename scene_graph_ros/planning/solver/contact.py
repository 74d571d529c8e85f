"""Tests of many candidate boxes against measured points."""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Lengths, Mask, Points, kernel
from scene_graph_ros.graph.model import Node

MIN_POINTS = 50  # with fewer, a node's box is the better description of it
FLUSH = 0.03  # metres that a measured surface may stray from level
STRAYS = 2  # so many points in a box may be noise


def measured_points(node: Node) -> Points | None:
    """Its points, if there are enough to describe it."""
    if node.points is None or len(node.points) < MIN_POINTS:
        return None
    return np.ascontiguousarray(node.points, np.float64)


@kernel
def _in_footprint(row: BoxRows, points: Points, half_x: float, half_y: float) -> tuple[Points, int]:
    """The points over or under a rectangle about a box's centre, and their count.

    Only the first `count` rows are filled. They are in the box's axes, with heights from its
    bottom.
    """
    found, count = np.empty((len(points), 3)), 0
    cos, sin, bottom = math.cos(row[6]), math.sin(row[6]), row[2] - row[5] / 2
    for i in range(len(points)):
        x, y = points[i, 0] - row[0], points[i, 1] - row[1]
        x, y = cos * x + sin * y, cos * y - sin * x
        if abs(x) < half_x and abs(y) < half_y:
            found[count, 0], found[count, 1], found[count, 2] = x, y, points[i, 2] - bottom
            count += 1
    return found, count


@kernel
def are_empty(rows: BoxRows, points: Points, margin: float, above: float) -> Mask:
    """Which boxes, widened by `margin`, hold no points more than `above` over their bottom."""
    empty = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        row, held = rows[i], 0
        local, count = _in_footprint(row, points, row[3] / 2 + margin, row[4] / 2 + margin)
        for j in range(count):
            held += above < local[j, 2] < row[5]
        empty[i] = held <= STRAYS
    return empty


@kernel
def surface_offsets(rows: BoxRows, points: Points, reach: float, flush: float) -> Lengths:
    """How far each box must rise to rest on the points. Infinite where they would not carry it.

    They carry it if some are within `flush` of its bottom towards each of its four corners. A box
    that is small beside the points' spacing looks as far as `reach`.
    """
    offsets = np.empty(len(rows))
    for i in range(len(rows)):
        half_x, half_y = max(rows[i, 3] / 2, reach), max(rows[i, 4] / 2, reach)
        local, count = _in_footprint(rows[i], points, half_x, half_y)
        corners, touching, total, squares = 0, 0, 0.0, 0.0
        for j in range(count):
            x, y, z = local[j, 0], local[j, 1], local[j, 2]
            if abs(z) < flush:
                touching, total, squares = touching + 1, total + z, squares + z * z
                if abs(x) > half_x / 3 and abs(y) > half_y / 3:
                    corners |= 1 << ((x > 0) + 2 * (y > 0))
        mean = total / max(touching, 1)
        spread = math.sqrt(max(squares / max(touching, 1) - mean * mean, 0.0))
        offsets[i] = mean + 0.8 * spread if corners == 15 else np.inf  # on top of the noise
    return offsets


@kernel
def landing_offsets(rows: BoxRows, points: Points, margin: float) -> Lengths:
    """How far above its present height each box stops when it is lowered onto the points."""
    offsets = np.empty(len(rows))
    for i in range(len(rows)):
        row, highest = rows[i], np.zeros(STRAYS + 1)
        local, count = _in_footprint(row, points, row[3] / 2 + margin, row[4] / 2 + margin)
        for j in range(count):
            height = local[j, 2]
            for k in range(STRAYS + 1):
                highest[k], height = max(highest[k], height), min(highest[k], height)
        offsets[i] = highest[STRAYS]
    return offsets
