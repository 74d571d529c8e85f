"""An occupancy grid of one storey."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.geometry.arrays import Indices, OccupancyCells, Points

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
PlanArea = tuple[float, float, float, float]  # least x, least y, greatest x, greatest y; metres


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    """Cells as in nav_msgs/OccupancyGrid, square to the world's axes.

    `cells` is (H, W) int8, with rows along +y and columns along +x. `origin` is the world's (x, y)
    at the outer corner of `cells[0, 0]`, and `floor` is the world's z of the floor.
    """

    cells: OccupancyCells
    resolution: float
    origin: tuple[float, float]
    floor: float = 0.0

    @property
    def window(self) -> PlanArea:
        (x, y), (rows, columns) = self.origin, self.cells.shape
        return x, y, x + columns * self.resolution, y + rows * self.resolution

    def indices(self, points: ArrayLike) -> tuple[Indices, Indices]:
        """The rows and the columns of (..., 2) or (..., 3) points, which may be off the grid."""
        cells = np.floor((np.asarray(points)[..., :2] - self.origin) / self.resolution).astype(int)
        return cells[..., 1], cells[..., 0]

    def centers(self, rows: ArrayLike, columns: ArrayLike) -> Points:
        """The (..., 2) world positions of these cells."""
        return np.asarray((np.stack([columns, rows], -1) + 0.5) * self.resolution + self.origin)

    def at(self, points: ArrayLike) -> OccupancyCells:
        """The cell under each point; UNKNOWN off the grid."""
        rows, columns = self.indices(points)
        height, width = self.cells.shape
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        values = np.full(rows.shape, UNKNOWN, np.int8)
        values[inside] = self.cells[rows[inside], columns[inside]]
        return values
