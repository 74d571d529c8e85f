"""Where on one storey a base can drive, and where it can stand."""

import cv2
import numpy as np
import shapely

from scene_graph_ros.config.fields import numbers
from scene_graph_ros.config.robot import RobotConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Angles, Costs, Indices, Lengths, Mask, Points
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.occupancy import FREE, UNKNOWN, OccupancyGrid
from scene_graph_ros.geometry.paths import flood, trace
from scene_graph_ros.planning.approach.grids import cells_round
from scene_graph_ros.planning.approach.results import Unreachable

SPECK = 0.15  # metres across the widest patch of unseen floor that is driven over
BLIND = 1.5  # metres round a robot in which its own camera may have seen no floor
COMFORT = 0.25  # metres of spare room, short of which a path costs more
DETOUR = 3.0  # metres of driving beyond the nearest pose, within which a better one is looked for


class Drivable:
    """Where a base of this size can drive and stand in a grid. Unknown space counts as blocked."""

    def __init__(self, grid: OccupancyGrid, base: RobotConfig) -> None:
        self.grid, cell = grid, grid.resolution
        self._outline, self.radius = _footprint(base, cell)
        free = np.pad(_without_specks(grid), 1).view(np.uint8)
        # From a cell's middle to the near side of the nearest cell that is not free.
        distances = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
        self.room = (distances - 0.5) * cell
        # Nav2's rule. Paths keep further off wherever they can.
        passable = distances * cell >= max(self.radius, cell) - 1e-4
        tight = (1 - (self.room - self.radius) / COMFORT).clip(0)
        self._costs = (passable * cell * (1 + 2 * tight**2)).astype(np.float32)
        self._parts = np.asarray(cv2.connectedComponents(passable.view(np.uint8))[1], np.int32)
        if not passable.any():
            what = (
                f'wide enough for a base of radius {self.radius:.2f} m' if free.any() else 'at all'
            )
            raise Unreachable(f'the map has no free space {what}; map more of the floor')
        self._largest = int(np.bincount(self._parts[passable]).argmax())

    def entry(self, start: Points) -> tuple[int, int]:
        """The nearest cell that the base fits in, and can get to from where it is."""
        rows, columns = cells_round(self.grid, Box((start[0], start[1], 0), (0, 0, 0)), BLIND)
        fits = self._parts[rows, columns] > 0
        rows, columns = rows[fits], columns[fits]
        offsets = self.grid.centers(rows, columns) - start
        distances = np.linalg.norm(offsets, axis=1)
        for i in np.argsort(distances)[: (distances < BLIND).sum()]:
            # What is mapped within the base's own outline cannot be there.
            along = np.arange(self.radius, distances[i], self.grid.resolution / 2) / distances[i]
            if (self.grid.at(start + along[:, None] * offsets[i]) <= FREE).all():
                return int(rows[i]), int(columns[i])
        raise Unreachable(
            f'the start ({start[0]:.2f}, {start[1]:.2f}) is not within {BLIND:g} m of mapped free '
            "space; give it in the map's frame"
        )

    def connected(self, rows: Indices, columns: Indices, entry: tuple[int, int] | None) -> Mask:
        """Which cells can be driven to from `entry`; with none, from most of the free space."""
        return self._parts[rows, columns] == (self._parts[entry] if entry else self._largest)

    def spare(self, rows: Indices, columns: Indices, yaws: Angles) -> Lengths:
        """Metres of free space round the whole footprint at each pose; negative if it collides."""
        spare = self.room[rows, columns] - self.radius
        if len(self._outline):
            fits = spare > 0
            turned = np.exp(1j * yaws[fits, None]) * self._outline / self.grid.resolution
            height, width = self.room.shape
            v = np.rint(rows[fits, None] + turned.imag).astype(int).clip(0, height - 1)
            u = np.rint(columns[fits, None] + turned.real).astype(int).clip(0, width - 1)
            nearest = self.room[v, u].min(axis=1) - self.grid.resolution / 2
            spare[fits] = np.minimum(spare[fits], nearest)
        return spare

    def drive(
        self, entry: tuple[int, int], rows: Indices, columns: Indices
    ) -> tuple[Costs, Indices]:
        """The cost in metres of driving to each cell, or infinity, and the tree for `path`."""
        goals = np.zeros(self.room.shape, bool)
        goals[rows, columns] = True
        totals, parents = flood(self._costs, *entry, goals, DETOUR)
        return totals[rows, columns], parents

    def path(self, parents: Indices, row: int, column: int) -> Points:
        """The (N, 2) corners of the way to a cell."""
        cells = trace(parents, row, column).astype(np.int32)
        return self.grid.centers(*cv2.approxPolyDP(cells, 0.7, False).reshape(-1, 2).T)


def _without_specks(grid: OccupancyGrid) -> Mask:
    """The free cells, and small unknown patches with only free cells round them."""
    free = grid.cells == FREE
    if not free.any():
        return free
    _, patches, stats, _ = cv2.connectedComponentsWithStats((~free).view(np.uint8))
    small = (
        stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * grid.resolution
        < SPECK + 1e-6
    )
    small[patches[grid.cells != UNKNOWN]] = False
    return free | small[patches]


def _footprint(base: RobotConfig, cell: float) -> tuple[Points, float]:
    """Points all over a polygon, as x + iy, and the radius that it needs in order to pass.

    As in Nav2's grid planners, that is the inscribed circle's.
    """
    if not base.footprint:
        return np.zeros(0, complex), base.radius
    polygon = shapely.Polygon(np.reshape(numbers(base.footprint), (-1, 2)))
    origin = shapely.Point(0, 0)
    if not (polygon.is_valid and polygon.contains(origin)):
        raise InputError("robot.footprint must go once round the base's origin; list it in order")
    x0, y0, x1, y1 = polygon.bounds
    inner = np.mgrid[x0 : x1 : 2 * cell, y0 : y1 : 2 * cell].reshape(2, -1).T
    rim = shapely.get_coordinates(polygon.exterior.segmentize(cell))
    points = np.vstack([rim, inner[shapely.contains_xy(polygon, inner)]])
    return points @ (1, 1j), polygon.exterior.distance(origin)
