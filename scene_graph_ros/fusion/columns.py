"""One storey seen from above: what fills each column, and the occupancy grids that follow."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene_graph_ros.fusion.blocks import voxels_of_block
from scene_graph_ros.fusion.free_space import CELL, LEVEL, SIDE
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Cells,
    Indices,
    Mask,
    Points,
    Raster,
    Records,
    kernel,
)
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid, PlanArea
from scene_graph_ros.limits import MAX_PIXELS, check_limit

BELOW = 4  # levels under the floor
CLEARANCE = 0.1  # metres; anything lower is a rug, a sill or noise
UNEVEN = 0.2  # metres; a level surface that is lower is the floor, ramped or mapped with drift
SEEN_LOW = 0.6  # metres; rays that pass higher may have passed over unseen furniture
UPRIGHT = 0.7  # the greatest z of an upright surface's normal
HEADROOM = 1.8  # metres; lintels and ceilings are above this
FURNITURE = 1.5  # metres; most furniture is lower, so what reaches above it counts as a wall
WORKTOP = 1.1  # metres; tables, sofas and counters are lower
GAP = 3  # cells; narrower unseen gaps, as between two rays, are closed


def levels(low: float, high: float) -> np.uint32:
    """The bits of the levels between two heights over the floor."""
    first, end = (min(max(round(z / LEVEL) + BELOW, 0), SIDE) for z in (low, high))
    return np.uint32((1 << max(end, first)) - (1 << first))


@dataclass(frozen=True, eq=False)
class Columns:
    """(H, W) uint32 masks, laid out as an `OccupancyGrid`, with a bit for each of the `levels`."""

    surface: Raster
    upright: Raster  # those of the surfaces that face sideways
    free: Raster  # crossed by a ray at some time
    origin: tuple[float, float]
    floor: float

    @classmethod
    def of(
        cls,
        grid: VoxelMap,
        origin: Points,
        floor: float,
        min_hits: int,
        window: PlanArea | None = None,
    ) -> 'Columns':
        """`floor` and `window` are in a world that has the map at `origin`."""
        bottom = floor - origin[2] - BELOW * LEVEL
        edges = np.reshape(window or (-np.inf, -np.inf, np.inf, np.inf), (2, 2)) - origin[:2]
        low, high = np.column_stack([edges, [bottom, bottom + SIDE * LEVEL]])
        blocks, tiles = grid.blocks_between(low, high), list(grid.free_space.between(low, high))
        if window is None:
            known = [grid.corners[blocks, :2] * grid.block_size]
            known += [known[0] + grid.block_size]
            known += [(corner[None, :2] + [[0], [1]]) * SIDE * CELL for corner, _ in tiles]
            points = np.vstack(known) if len(blocks) or tiles else np.zeros((1, 2))
            edges = np.array([points.min(axis=0), points.max(axis=0)])
        first = np.floor(edges[0] / CELL + 1e-6).astype(np.int64)
        width, height = np.maximum(np.ceil(edges[1] / CELL - 1e-6) - first, 1).astype(int).tolist()
        check_limit(width * height, MAX_PIXELS, 'cells in an occupancy grid (ask for a window)')
        surface, upright, free = np.zeros((3, height, width), np.uint32)
        _stack(grid.cells, grid.voxels, blocks, min_hits, first, bottom, surface, upright)
        for corner, bits in tiles:
            x, y, z = (corner.astype(np.int64) * SIDE - [*first, round(bottom / LEVEL)]).tolist()
            if abs(z) < SIDE:
                part = bits[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
                target = free[max(y, 0) :, max(x, 0) :][: len(part), : part.shape[1]]
                target |= part << z if z >= 0 else part >> -z
        x, y = (first * CELL + origin[:2]).tolist()
        return cls(surface, upright, free, (x, y), floor)

    def obstacles(self, height: float) -> OccupancyGrid:
        """The grid for a robot of this height. A drop, such as a stairwell, is occupied."""
        body = levels(CLEARANCE, math.ceil(min(height, SIDE * LEVEL) / LEVEL - 1e-6) * LEVEL)
        low = levels(CLEARANCE, UNEVEN)
        blocked = _without_specks(self.surface & body & ~low | self.upright & low)
        ground = _closed(self.surface & levels(-UNEVEN, UNEVEN) > 0)
        # A floor is thicker than this, so these rays are not those of the storey below.
        shaft = levels(-0.3, -0.1)
        drop = _closed(self.free & shaft == shaft) & ~ground
        return self._grid(ground | (self.free & levels(0, SEEN_LOW) > 0), blocked | drop)

    def walls(self) -> OccupancyGrid:
        """The floor plan: furniture that was seen over, or from above, is free."""
        inside = levels(CLEARANCE, HEADROOM)
        tall = self.upright & levels(FURNITURE, HEADROOM) > 0
        sides = self.upright & levels(UNEVEN, HEADROOM)
        # All the bits up to the highest side, and one more, since a ray may graze a wall.
        under = sides << 1
        for shift in (1, 2, 4, 8, 16):
            under |= under >> shift
        seen_over = _closed(self.free & inside & ~under > 0) | (
            self.surface & ~self.upright & inside & ~(under >> 2) > 0
        )
        # Where there are no rays to go by, as in a finished scan, only height tells.
        rays = cv2.dilate((self.free > 0).view(np.uint8), np.ones((2 * GAP + 1,) * 2, np.uint8))
        seen_over |= (rays == 0) & (sides & levels(WORKTOP, HEADROOM) == 0)
        seen = (self.free & inside | self.surface & levels(-UNEVEN, SIDE * LEVEL)) > 0
        return self._grid(seen, tall | (sides > 0) & ~seen_over)

    def _grid(self, free: Mask, occupied: Mask) -> OccupancyGrid:
        cells = np.where(_closed(free | occupied), np.int8(FREE), np.int8(UNKNOWN))
        cells[occupied] = OCCUPIED
        return OccupancyGrid(cells, CELL, self.origin, self.floor)


def _without_specks(columns: Raster) -> Mask:
    """Which columns have bits. One bit with none beside it is a stray reading."""
    filled = (columns > 0).view(np.uint8)
    alone = cv2.boxFilter(filled, -1, (3, 3), normalize=False) == 1
    return np.asarray(filled.view(bool) & ~(alone & (columns & (columns - 1) == 0)))


def _closed(mask: Mask) -> Mask:
    square = np.ones((GAP, GAP), np.uint8)
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, square, borderValue=0)
    return np.asarray(closed.view(bool) | mask)


@kernel
def _stack(
    cells: Indices, voxels: Records, blocks: Indices, min_hits: int, first: Cells, bottom: float,
    surface: Raster, upright: Raster,
) -> None:  # fmt: skip
    height, width = surface.shape
    held, hits = np.empty(cells.shape[1], np.uint32), np.empty(cells.shape[1], np.int32)
    for block in blocks:
        count = voxels_of_block(cells, block, held)
        for i in range(count):  # in a loop with no branches, the cache misses overlap
            hits[i] = voxels[held[i]]['hits']
        for i in range(count):
            if hits[i] < min_hits:
                continue
            voxel = voxels[held[i]]
            point, normal = voxel['point'], voxel['normal']
            x, y = math.floor(point[0] / CELL) - first[0], math.floor(point[1] / CELL) - first[1]
            level = math.floor((point[2] - bottom) / LEVEL)
            if 0 <= x < width and 0 <= y < height and 0 <= level < SIDE:
                surface[y, x] |= 1 << level
                square = normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2
                upright[y, x] |= int(normal[2] ** 2 < UPRIGHT**2 * square) << level
