"""The planes of a room's shell, and the points that lie on them."""

import math
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import (
    BoxRows,
    Directions,
    Ids,
    Indices,
    Lengths,
    Mask,
    Points,
    kernel,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.vocabulary import STRUCTURE

ON_PLANE = 0.035
NEAR_PLANE = 0.08  # also part of the plane, if its normal agrees: noise, or a pose error
ALIGNED = 0.85
BEHIND = 0.1
HEADROOM = 2.0  # nothing lower is a ceiling; an upright plane that is taller is not furniture


@dataclass(frozen=True, eq=False)
class Plane:
    """One piece of the room's shell. `normal` points into the room; `members` index the sample."""

    label: str
    center: Points
    normal: Directions
    members: Indices
    bounds: Box
    margin: float = 0.12  # how far it is taken to go on beyond its bounds


def floor_heights(planes: list[Plane], points: Points) -> Lengths:
    """The height of the floor under each point, or -inf if none has been seen."""
    heights = np.full(len(points), -np.inf)
    for plane in (plane for plane in planes if plane.label == 'floor'):
        height = (
            plane.center[2] - (points - plane.center)[:, :2] @ plane.normal[:2] / plane.normal[2]
        )
        over = plane.bounds.spanning(-1e6, 1e6).contains(points) & (points[:, 2] > height - 0.05)
        heights = np.where(np.isinf(heights) | (over & (height > heights)), height, heights)
    return heights


def plane_kinds(planes: list[Plane], points: Points, normals: Directions) -> Ids:
    """For each point on a plane or just behind one, that plane's index in STRUCTURE; else -1."""
    kinds = np.full(len(points), -1, np.int64)
    for plane in planes:
        geometry = plane.center, plane.normal, plane.bounds.row, plane.margin
        _mark(points, normals, *geometry, STRUCTURE.index(plane.label), kinds)
    return kinds


def structure_mask(planes: list[Plane], points: Points, normals: Directions) -> Mask:
    """Which points lie on one of the planes, or just behind it."""
    return plane_kinds(planes, points, normals) >= 0


@kernel
def _mark(
    points: Points,
    normals: Directions,
    center: Points,
    normal: Directions,
    row: BoxRows,
    margin: float,
    kind: int,
    kinds: Ids,
) -> None:
    cos, sin = math.cos(row[6]), math.sin(row[6])
    behind = max(BEHIND, margin * (0.5 if normal[2] > 0 else 0.2))  # reflections lie under a floor
    for i in range(len(points)):
        x, y, z = points[i, 0] - center[0], points[i, 1] - center[1], points[i, 2] - center[2]
        off = x * normal[0] + y * normal[1] + z * normal[2]
        if not -behind < off < NEAR_PLANE:
            continue
        x, y = points[i, 0] - row[0], points[i, 1] - row[1]
        if max(abs(cos * x + sin * y) - row[3] / 2, abs(cos * y - sin * x) - row[4] / 2) < margin:
            turn = normals[i, 0] * normal[0] + normals[i, 1] * normal[1] + normals[i, 2] * normal[2]
            if abs(turn) > ALIGNED or (off < ON_PLANE and kinds[i] < 0):
                kinds[i] = kind
