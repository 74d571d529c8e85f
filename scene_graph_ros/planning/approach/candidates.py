"""Poses at which a base fits, round a node or in a room, each with its cost."""

from typing import NamedTuple

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Angles, Costs, Indices, Lengths, Mask, Points, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.neighbours import nearest
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.approach.driving import COMFORT, Drivable
from scene_graph_ros.planning.approach.grids import (
    cells_round,
)

INSET = 0.25  # metres in from a large thing's edge, to where the base faces
STRAYS = 2  # of a thing's nearest points, this many may be noise
SAFETY = 0.03  # metres between a standing base and the nearest cell that is not free
DRIFT = 0.12  # metres by which a map may be out, between two corrections of the pose
SIMILAR = 0.02  # metres of spare room that are not worth giving up a better pose for
# The cost of each metre, as metres off the best distance.
CRAMPED, OFF_CENTRE, STRETCHED = 0.4, 0.3, 3.0


class Candidates(NamedTuple):
    rows: Indices
    columns: Indices
    yaws: Angles
    costs: Costs
    spare: Lengths  # metres of free space round the base
    slack: Lengths  # metres of reach left over

    def where(self, kept: Mask | Indices) -> 'Candidates':
        return Candidates(*(column[kept] for column in self))

    def allowing_for_drift(self) -> 'Candidates':
        """The poses that still fit if the map is off by DRIFT; if none does, the most tolerant."""
        bearable = np.minimum(self.spare, self.slack).max() - SIMILAR
        costs = self.costs + STRETCHED * (DRIFT - self.slack).clip(0)
        return self._replace(costs=costs).where(self.spare >= min(DRIFT, bearable))


def facing(
    node: Node, drivable: Drivable, most: float, best: float, stride: int
) -> tuple[Candidates, Points]:
    """The poses that fit within `most` of a node, and its nearest point to each."""
    rows, columns = cells_round(drivable.grid, node.solid, most, stride)
    roomy = drivable.room[rows, columns] >= drivable.radius
    rows, columns = rows[roomy], columns[roomy]
    bases = drivable.grid.centers(rows, columns)
    ends = _nearest(node, bases)
    gaps, inward = np.linalg.norm(ends - bases, axis=1), node.solid.center[:2] - ends
    depths = np.linalg.norm(inward, axis=1)
    ahead = ends + inward * (INSET / depths.clip(INSET))[:, None] - bases
    costs = abs(gaps - best) + _cramped(drivable, rows, columns) + OFF_CENTRE * depths
    yaws = np.arctan2(ahead[:, 1], ahead[:, 0])
    spare = drivable.spare(rows, columns, yaws)
    found = Candidates(rows, columns, yaws, costs, spare, most - gaps)
    fits = (spare >= SAFETY) & (gaps <= most)
    return found.where(fits), ends[fits]


def _nearest(node: Node, bases: Points) -> Points:
    """The node's nearest point to each base. Measured points are better than a box's corners."""
    if node.points is not None and len(node.points) > STRAYS:
        points = thin(node.points, 400)[:, :2]
        return points[nearest(points, bases, STRAYS + 1)[:, -1]]
    level = np.insert(bases, 2, 0, axis=1)
    ends = np.array([
        part.placed(part.local(level).clip(*np.outer((-0.5, 0.5), part.size)))[:, :2]
        for part in node.parts or [node.solid]
    ])  # fmt: skip
    return ends[np.linalg.norm(ends - bases, axis=2).argmin(axis=0), np.arange(len(bases))]


def _cramped(drivable: Drivable, rows: Indices, columns: Indices) -> Costs:
    return CRAMPED * (drivable.radius + COMFORT - drivable.room[rows, columns]).clip(0)


def inside(outline: shapely.Polygon, middle: tuple[float, float], drivable: Drivable) -> Candidates:
    """The poses that fit in a room, and face its middle."""
    x0, y0, x1, y1 = outline.bounds
    window = Box(((x0 + x1) / 2, (y0 + y1) / 2, 0), (x1 - x0, y1 - y0, 0))
    rows, columns = cells_round(drivable.grid, window, 0, stride=2)
    bases = drivable.grid.centers(rows, columns)
    ahead = middle - bases
    costs = OFF_CENTRE * np.linalg.norm(ahead, axis=1) + _cramped(drivable, rows, columns)
    yaws = np.arctan2(ahead[:, 1], ahead[:, 0])
    spare = drivable.spare(rows, columns, yaws)
    found = Candidates(rows, columns, yaws, costs, spare, np.full(len(rows), np.inf))
    return found.where(shapely.contains_xy(outline, bases) & (spare >= SAFETY))
