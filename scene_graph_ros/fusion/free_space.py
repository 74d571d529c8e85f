"""The space that rays have crossed: one bit for each cell of 5 x 5 x 10 cm.

Bits are only ever set. Whatever comes to stand in free space is a surface, and surfaces win when
the two are read together (see `columns`).
"""

import bisect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Cells,
    Counts,
    Indices,
    Keys,
    Points,
    Pose,
    Raster,
    fast_kernel,
    kernel,
)
from scene_graph_ros.geometry.grid import EMPTY, cell_key, cell_table, cells_between, slot_of
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.limits import MAX_COORDINATE

CELL, LEVEL = 0.05, 0.1  # metres across, and up
SIDE = 32  # a tile is this many columns square, and a column is a uint32 with one bit to a level
TILE = SIDE * np.array([CELL, CELL, LEVEL])
RAYS = 1500  # of each scan; they cross every column in view at several heights
SHORT, SHORT_SHARE = 0.05, 0.02  # a ray stops short of its reading by metres, and a share of it
STEP, TURN, PATIENCE = 0.1, math.radians(6), 8  # rays are cast again after metres, radians or scans
WORTH_KEEPING = 100  # cells that a fan must have freed


@dataclass
class Fan:
    """One scan's rays, kept so that they can be cast again from a corrected pose."""

    scan: int
    map_T_sensor: Pose
    ends: Points  # (N, 3) float16, in the sensor's frame

    def bounds(self) -> Points:
        """(2, 3): the corners of a box round it."""
        return _bounds(self.map_T_sensor, self.ends.astype(np.float32))


class FreeSpace:
    """Hashed tiles of columns, in the map's frame. `revision` counts the changes to the map."""

    def __init__(self) -> None:
        self.revision = 0
        self._bits = np.zeros((0, SIDE, SIDE), np.uint32)  # by tile, y and x
        self._corners, self._count = np.zeros((0, 3), np.int32), np.zeros(1, np.int64)
        self._keys, self._rows = cell_table(self._corners, 1)
        self.fixed = self._bits  # what no fan accounts for, in the first tiles; see `fix`
        self.fans: list[Fan] = []
        self._boxes = np.zeros((0, 2, 3))  # their bounds, and room for more
        self._last: tuple[Fan, Points] | None = None
        self._changes: dict[tuple[int, ...], int] = {}  # boxes of tiles, the newest change last

    def observe(self, scan: int, map_T_sensor: Pose, points: Points, reach: float) -> None:
        """Mark the rays to (N, 3) points in the sensor's frame as free. A zero point is skipped."""
        if self._last:
            last, bounds = self._last
            metres, radians = separation(last.map_T_sensor, map_T_sensor)
            if metres < STEP and radians < TURN and scan < last.scan + PATIENCE:
                self.touch(*bounds)
                return
        ends = _ray_ends(np.asarray(points, np.float32), reach, scan)
        fan = Fan(scan, map_T_sensor, ends.astype(np.float16))
        self._last = fan, (bounds := _bounds(map_T_sensor, ends))
        self.touch(*bounds)
        if self._cast(fan) >= WORTH_KEEPING:
            if len(self.fans) == len(self._boxes):
                self._boxes = np.resize(self._boxes, (2 * len(self._boxes) + 64, 2, 3))
            self._boxes[len(self.fans)] = bounds
            self.fans.append(fan)

    def move(self, moves: Mapping[int, Pose]) -> None:
        """Transform what each of these scans freed."""
        boxes, before, self._last = self._boxes[: len(self.fans)], [], None
        moved = np.zeros(len(boxes), bool)
        first = bisect.bisect_left(self.fans, min(moves, default=math.inf), key=attrgetter('scan'))
        for i in range(first, len(boxes)):
            fan = self.fans[i]
            if (move := moves.get(fan.scan)) is not None:
                before.append(boxes[i].copy())
                fan.map_T_sensor = move @ fan.map_T_sensor
                boxes[i], moved[i] = fan.bounds(), True
        if not before:
            return
        low, high = np.min(before, axis=(0, 1)), np.max(before, axis=(0, 1))
        for row in self._rows_between(low, high):
            self._bits[row] = self.fixed[row] if row < len(self.fixed) else 0
        low, high = np.floor(low / TILE) * TILE, np.ceil(high / TILE) * TILE
        cleared = ((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1)
        for i in np.flatnonzero(moved | cleared).tolist():
            self._cast(self.fans[i])
        self.touch(low, high)
        self.touch(boxes[moved, 0].min(axis=0), boxes[moved, 1].max(axis=0))

    def fix(self) -> None:
        """Freeze the present free space, so that no pose correction moves it."""
        self.fixed, self.fans = self.tiles()[1], []

    def _cast(self, fan: Fan) -> int:
        """Returns how many cells were not free before."""
        ends, freed = fan.ends.astype(np.float32), 0
        while True:
            index = self._keys, self._rows, self._corners, self._count
            freed += _cast(*index, self._bits, fan.map_T_sensor, ends)
            if self._count[0] < len(self._bits):
                return freed
            self._reserve(2 * len(self._bits))

    def _reserve(self, tiles: int) -> None:
        size = 1 << max(tiles - 1, 63).bit_length()
        more = size - len(self._bits)
        self._bits = np.pad(self._bits, ((0, more), (0, 0), (0, 0)))
        self._corners = np.pad(self._corners, ((0, more), (0, 0)))
        self._keys, self._rows = cell_table(self._corners[: self._count[0]], 2 * size)

    def between(self, low: Points, high: Points) -> Iterator[tuple[Cells, Raster]]:
        """The number along x, y and z, and the columns, of each tile that reaches into a box."""
        return ((self._corners[row], self._bits[row]) for row in self._rows_between(low, high))

    def _rows_between(self, low: Points, high: Points) -> Indices:
        bounds = np.floor(np.array([low, high]) / TILE).clip(-1e9, 1e9).astype(np.int32)
        return cells_between(self._keys, self._rows, self._corners[: self._count[0]], *bounds)

    def touch(self, low: Points, high: Points) -> None:
        """Note that free space or surfaces may have changed between these corners."""
        box = (
            *np.floor(low / TILE).astype(int).tolist(),
            *np.ceil(high / TILE).astype(int).tolist(),
        )
        self.revision += 1
        self._changes.pop(box, None)
        self._changes[box] = self.revision

    def changed_since(self, revision: int, origin: Points) -> tuple[Points, Points] | None:
        """The corners of a box round all later changes, in a world that has the map at `origin`."""
        boxes = []
        for box, when in reversed(self._changes.items()):
            if when <= revision:
                break
            boxes.append(box)
        if not boxes:
            return None
        low, high = np.min(boxes, axis=0)[:3], np.max(boxes, axis=0)[3:]
        return low * TILE + origin, high * TILE + origin

    def tiles(self) -> tuple[Cells, Raster]:
        """A copy of the tiles' numbers and columns, for `restore`."""
        return self._corners[: self._count[0]].copy(), self._bits[: self._count[0]].copy()

    def restore(self, corners: Cells, bits: Raster, fixed: Raster, fans: list[Fan]) -> None:
        """Fill an empty free space with what another's `tiles`, `fixed` and `fans` were."""
        if corners.shape != (len(bits), 3) or not (abs(corners * TILE) < MAX_COORDINATE).all():
            raise ValueError('its free space is out of range')
        self._bits = bits.astype(np.uint32).reshape(len(corners), SIDE, SIDE)
        self.fixed = fixed.astype(np.uint32).reshape(-1, SIDE, SIDE)
        self.fans, self._boxes = fans, np.reshape([fan.bounds() for fan in fans], (-1, 2, 3))
        self._corners, self._count[0] = corners.astype(np.int32), len(corners)
        self._reserve(len(corners) + 1)
        if len(corners):
            self.touch(corners.min(axis=0) * TILE, (corners.max(axis=0) + 1) * TILE)


@kernel
def _ray_ends(points: Points, reach: float, scan: int) -> Points:
    """Where a sample of the rays stop. The golden ratio keeps it from lining up with any rows."""
    ends, count = np.empty((RAYS, 3), np.float32), 0
    tries = min(RAYS, len(points))
    for k in range(tries):
        i = int((k + (k + scan) * 0.6180339887 % 1) * len(points) / tries)
        length = math.sqrt(points[i, 0] ** 2 + points[i, 1] ** 2 + points[i, 2] ** 2)
        free = min(length * (1 - SHORT_SHARE) - SHORT, reach)
        if free > 0:
            for axis in range(3):
                ends[count, axis] = points[i, axis] * free / length
            count += 1
    return ends[:count]


@kernel
def _turned(m: Pose, ends: Points, i: int, axis: int) -> float:
    return float(m[axis, 0] * ends[i, 0] + m[axis, 1] * ends[i, 1] + m[axis, 2] * ends[i, 2])


@kernel
def _bounds(map_T_sensor: Pose, ends: Points) -> Points:
    """The corners of a box round a fan, the surfaces that it met, and the next few scans."""
    low, high = np.zeros(3), np.zeros(3)
    for i in range(len(ends)):
        for axis in range(3):
            offset = _turned(map_T_sensor, ends, i, axis)
            low[axis], high[axis] = min(low[axis], offset), max(high[axis], offset)
    margin = 2 * STEP + TURN * max(high.max(), -low.min())
    return np.stack((low - margin, high + margin)) + map_T_sensor[:3, 3]


@fast_kernel
def _cast(
    keys: Keys, rows: Indices, corners: Cells, count: Counts, bits: Raster,
    map_T_sensor: Pose, ends: Points,
) -> int:  # fmt: skip
    """Set the bits along each ray, until the tiles run out. Returns how many were not set."""
    m, freed = map_T_sensor, 0
    x0, y0, z0 = m[0, 3] / CELL, m[1, 3] / CELL, m[2, 3] / LEVEL
    tile_x, tile_y, tile_z, tile = 1 << 40, 0, 0, 0
    for i in range(len(ends)):
        dx, dy = _turned(m, ends, i, 0) / CELL, _turned(m, ends, i, 1) / CELL
        dz = _turned(m, ends, i, 2) / LEVEL
        steps = int(max(abs(dx), abs(dy), abs(dz))) + 1
        dx, dy, dz = dx / steps, dy / steps, dz / steps
        for k in range(steps + 1):
            x, y, z = math.floor(x0 + k * dx), math.floor(y0 + k * dy), math.floor(z0 + k * dz)
            if (x >> 5 != tile_x) | (y >> 5 != tile_y) | (z >> 5 != tile_z):
                tile_x, tile_y, tile_z = x >> 5, y >> 5, z >> 5
                key = cell_key(tile_x, tile_y, tile_z)
                slot = slot_of(keys, key)
                if keys[slot] == EMPTY:
                    if count[0] == len(bits):
                        return freed
                    keys[slot], rows[slot] = key, count[0]
                    corner = corners[count[0]]
                    corner[0], corner[1], corner[2] = tile_x, tile_y, tile_z
                    count[0] += 1
                tile = rows[slot]
            column = bits[tile, y & 31, x & 31]
            freed += 1 - (column >> (z & 31) & 1)
            bits[tile, y & 31, x & 31] = column | 1 << (z & 31)
    return freed
