"""Mirrors: a depth camera measures a second room behind the wall, which must not be mapped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import Directions, Indices, Mask, Points, groups
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.mapping.structure import Plane, structure_mask

BEHIND = 0.2  # metres; anything nearer the wall may be its own noise, or in a recess
DEEP = 1.2  # beyond any niche
MIN_AREA = 0.15  # square metres of what is seen in it
REFLECTED = 0.6  # the share of that which must have its twin before the wall
FRAME = 0.3  # how near the wall must come to each side of a hole that it encloses


@dataclass(frozen=True)
class Mirror:
    """Its +x points into the room."""

    box: Box

    def shows(self, points: Points, eyes: Points) -> Mask:
        """Which points were seen in it, each from its own eye, which may be NaN."""
        rows, crossings = _crossings(self.box, points, eyes)
        shown = np.isnan(eyes[:, 0]) & (self.box.local(points)[:, 0] < -BEHIND)
        shown[rows] = self.box.contains(crossings, FRAME)
        return shown


def find_mirrors(
    grid: VoxelMap,
    planes: list[Plane],
    points: Points,
    normals: Directions,
    eyes: Points,
    spacing: float,
) -> Iterator[Mirror]:
    """The holes in walls that show a copy of the room, or a space that nobody could walk into.

    The points are the sample that the planes were found in, and `eyes` where each was seen from.
    """
    for wall in (plane for plane in planes if plane.label == 'wall' and len(plane.members)):
        face = wall.bounds.facing(wall.normal)
        rows, crossings = _crossings(face, points, eyes)
        inside = face.contains(crossings, 0.05)
        for hole in groups(clusters(crossings[inside], 2 * spacing)).values():
            seen = rows[inside][hole]
            if len(seen) * spacing**2 < MIN_AREA:
                continue
            box = Box.around(crossings[inside][hole], face.yaw, 0.01)
            # Two real rooms often have floors and walls that mirror each other, but not furniture.
            things = points[seen[~structure_mask(planes, points[seen], normals[seen])]]
            twins = len(things) * spacing**2 > MIN_AREA and _reflected(grid, wall, things)
            deep = np.median(face.local(points[seen])[:, 0]) < -DEEP
            if twins or (deep and _enclosed(box, points[wall.members])):
                yield Mirror(box)


def _crossings(face: Box, points: Points, eyes: Points) -> tuple[Indices, Points]:
    """The points behind a plane that were seen from before it, and where their rays cross it."""
    behind, before = face.local(points)[:, 0], face.local(eyes)[:, 0]
    rows = np.flatnonzero((behind < -BEHIND) & (before > 0))
    share = before[rows] / (before[rows] - behind[rows])
    return rows, eyes[rows] + share[:, None] * (points[rows] - eyes[rows])


def _reflected(grid: VoxelMap, wall: Plane, points: Points) -> bool:
    images = points - 2 * np.outer((points - wall.center) @ wall.normal, wall.normal)
    shifts = np.vstack([np.zeros(3), np.eye(3), -np.eye(3), 2 * wall.normal, -2 * wall.normal])
    found = grid.find((images[:, None] + shifts * grid.size).reshape(-1, 3).astype(np.float32))
    return bool((found >= 0).reshape(len(points), -1).any(axis=1).mean() > REFLECTED)


def _enclosed(hole: Box, wall: Points) -> bool:
    """Whether the wall runs along all four sides of a clear hole, unlike a doorway or a lattice."""
    offsets, half = hole.local(wall)[:, 1:], np.divide(hole.size[1:], 2)
    beyond, cell = abs(offsets) - half, 0.08
    if (beyond < -cell).all(axis=1).sum() * cell**2 > 0.1 * hole.size[1] * hole.size[2]:
        return False
    for axis in (0, 1):
        beside = (beyond[:, 1 - axis] < 0) & (beyond[:, axis] > -cell) & (beyond[:, axis] < FRAME)
        for side in (-1, 1):
            along = offsets[beside & (side * offsets[:, axis] > 0), 1 - axis]
            if len(np.unique(along // (2 * cell))) * cell < 0.7 * half[1 - axis]:
                return False
    return True
