"""Finding the boxes near a place without looking at each."""

from collections.abc import Mapping

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Points
from scene_graph_ros.geometry.box import Box, box_rows, half_extents


class Bounds:
    """The extent along x and y of each node's box."""

    def __init__(self, boxes: Mapping[int, Box]) -> None:
        self._ids = np.array(list(boxes), np.int64)
        self._columns = {node_id: column for column, node_id in enumerate(boxes)}
        self._limits = np.ascontiguousarray(_limits(box_rows(boxes.values())))

    def near(self, box: Box, margin: float = 0.0) -> list[int]:
        """The ids of all that are within `margin` of a box from above, and perhaps a few more."""
        x0, y0, x1, y1 = _limits(box.row[None])[:, 0] + np.array([-1, -1, 1, 1]) * margin
        left, front, right, back = self._limits
        return self._ids[(left <= x1) & (right >= x0) & (front <= y1) & (back >= y0)].tolist()

    def move(self, node_id: int, box: Box) -> None:
        self._limits[:, self._columns[node_id]] = _limits(box.row[None])[:, 0]


def _limits(rows: BoxRows) -> Points:
    half = half_extents(rows)[:, :2]
    return np.hstack([rows[:, :2] - half, rows[:, :2] + half]).T
