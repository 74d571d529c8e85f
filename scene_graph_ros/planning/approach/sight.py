"""Whether an arm or a camera has a straight line to its target."""

import math
from collections.abc import Iterable

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Lengths, OccupancyCells, Points, kernel
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.geometry.occupancy import FREE, OccupancyGrid
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.solver.bounds import Bounds

SHOULDER = 1.1  # metres over the floor; an arm bends over anything lower
FLUSH = 0.06  # metres before its target within which nothing blocks: a picture is in its wall
STEP = 0.04  # metres between the points that are tested
BLOCKED = 0.025  # metres from a box within which a line is taken to meet it


class Screens:
    """The walls and tall objects that block a line. In an occupancy grid they look like tables."""

    def __init__(self, nodes: Iterable[Node], grid: OccupancyGrid) -> None:
        self._grid, self._eye = grid, grid.floor + SHOULDER
        self._nodes = {
            node.id: node
            for node in nodes
            if node.box
            and node.box.bottom < self._eye
            and (node.box.top > self._eye or (node.is_a('wall') and node.box.top > grid.floor))
        }
        self._bounds = Bounds({i: node.solid for i, node in self._nodes.items()})

    def gaps(self, bases: Points, ends: Points, target: Box, node_id: int, reach: float) -> Lengths:
        """How far each line, from a base to a point of the target, passes from any screen."""
        boxes, middle = list[Box](), np.array([target.center])
        for node in (self._nodes[i] for i in self._bounds.near(target, reach) if i != node_id):
            if node.is_a('wall'):  # its box may hold a recess, and what stands there
                x, y, z = node.solid.size
                size = (0, y, z) if x < y else (x, 0, z)
                boxes.append(Box(node.solid.center, size, node.solid.yaw))
            elif not node.solid.contains(middle, FLUSH)[0]:  # a book is reached within its shelf
                boxes += node.parts or [node.solid]
        grid = self._grid
        origin = np.array(grid.origin, float)
        return _gaps(bases, ends, box_rows(boxes), grid.cells, origin, float(grid.resolution))


@kernel
def _gaps(
    bases: Points, ends: Points, boxes: BoxRows, cells: OccupancyCells, origin: Points, cell: float
) -> Lengths:
    """A box blocks only where the grid is not free, since a wall's box spans its doorways."""
    gaps, cos, sin = np.full(len(bases), np.inf), np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
    for i in range(len(bases)):
        dx, dy = bases[i, 0] - ends[i, 0], bases[i, 1] - ends[i, 1]
        length = math.hypot(dx, dy)
        for step in range(int((length - FLUSH) / STEP)):
            share = (FLUSH + (step + 0.5) * STEP) / length
            x, y = ends[i, 0] + share * dx, ends[i, 1] + share * dy
            row, column = int((y - origin[1]) // cell), int((x - origin[0]) // cell)
            row, column = min(max(row, 1), len(cells) - 2), min(max(column, 1), cells.shape[1] - 2)
            free = True
            for k in range(9):  # a wall is one cell thick, and its box is not exactly on it
                free &= cells[row + k // 3 - 1, column + k % 3 - 1] == FREE
            for b in range(0 if free else len(boxes)):
                u, v = x - boxes[b, 0], y - boxes[b, 1]
                along, across = cos[b] * u + sin[b] * v, cos[b] * v - sin[b] * u
                gap = max(abs(along) - boxes[b, 3] / 2, abs(across) - boxes[b, 4] / 2)
                gaps[i] = min(gaps[i], gap)
            if gaps[i] <= BLOCKED:
                break
    return gaps
