"""The map's geometry: a pool of surface voxels, found through hashed blocks of 8x8x8 cells."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from scene_graph_ros.fusion import updates
from scene_graph_ros.fusion.blocks import (
    BLOCKS,
    FREE,
    SIDE,
    USED,
    allocate,
    find_voxels,
    heaviest_voxels,
    locate,
    next_voxels,
)
from scene_graph_ros.fusion.free_space import FreeSpace
from scene_graph_ros.fusion.submaps import Submaps
from scene_graph_ros.geometry.arrays import (
    Array,
    Cells,
    Colors,
    Directions,
    Indices,
    Lengths,
    Mask,
    Points,
    Pose,
    Records,
    distinct,
)
from scene_graph_ros.geometry.grid import EMPTY, cell_table, cells_between
from scene_graph_ros.limits import MAX_VOXELS, check_limit

VOXEL = np.dtype([
    ('point', 'f4', 3),  # the weighted mean of what fell into the cell
    ('nearest', 'f4'),  # the shortest range that it was seen from
    ('weight', 'f4'),
    ('hits', 'u1'),  # scans that saw it; 0 marks a free record
    ('misses', 'u1'),  # scans since then that saw through it
    ('color', 'u1', 3),
    ('painted', '?'),  # whether any reading had a colour
    ('cell', 'i2'),
    ('normal', 'f4', 3),
    ('born', 'i4'),  # numbers of the first and the last scan that saw it
    ('seen', 'i4'),
    ('block', 'i4'),
], align=True)  # fmt: skip
_BATCH = 1 << 17


class VoxelMap:
    """Indices into `voxels` stay valid until that voxel is erased.

    A voxel holds geometry and colour only. Later stages keep what they know of it in `layers`:
    int32 arrays beside `voxels`, which follow it and are 0 for a new voxel. `free_space` is what
    lay between the sensor and the surfaces, and `submaps` says where the sensor was.
    """

    def __init__(self, size: float, layers: Iterable[str] = ()) -> None:
        self.size, self.free_space, self.submaps = size, FreeSpace(), Submaps()
        self.layers = {name: np.zeros(0, np.int32) for name in layers}
        self.voxels = np.zeros(0, VOXEL)
        self.free = np.zeros(0, np.int32)
        self.counts = np.zeros(3, np.int64)
        self._clear_index()

    def _clear_index(self) -> None:
        self.counts[BLOCKS] = 0
        self.cells = np.zeros((0, SIDE**3), np.int32)  # voxel index + 1, or 0
        self.corners = np.zeros((0, 3), np.int32)
        self.dirty = np.zeros(0, np.bool_)
        self.keys, self.blocks = np.full(1, EMPTY, np.int64), np.zeros(1, np.int32)

    def __len__(self) -> int:
        return int(self.counts[USED] - self.counts[FREE])

    @property
    def block_size(self) -> float:
        return self.size * SIDE

    def alive(self) -> Indices:
        """The indices of all voxels."""
        return np.flatnonzero(self.voxels['hits'][: self.counts[USED]])

    def read(self, indices: Indices) -> Records:
        """A copy of these voxels. Copying bytes is several times faster than copying records."""
        rows = self.voxels.view(np.uint8).reshape(-1, VOXEL.itemsize)
        return rows.take(indices, axis=0).reshape(-1).view(VOXEL)

    def fuse(
        self, points: Points, normals: Directions, colors: Colors, ranges: Lengths, scan: int
    ) -> Indices:
        """Average (N, 3) readings into their voxels, and return those.

        A range of 0 skips a reading. `colors` may be empty.
        """
        found = self.voxels_for(points, ranges > 0)
        updates.fuse(found, self.voxels, points, normals, colors, ranges, scan)
        return found

    def confirm(self, indices: Indices, colors: Colors, scan: int) -> None:
        """Note that these voxels were seen again. -1 stands for none."""
        updates.confirm(indices, self.voxels, colors, scan)

    def surviving(self, indices: Indices, scan: int) -> Indices:
        """The voxels that an earlier scan saw, with -1 for those that have been erased since."""
        return updates.surviving(indices, self.voxels, scan)

    def voxels_for(self, points: Points, wanted: Mask) -> Indices:
        """The voxel at each wanted point, made if it is not there yet, and marked as changed."""
        places, found, done = self._places(points, wanted), np.empty(len(points), np.int32), 0
        while done < len(points):
            self._reserve_voxels()
            done = allocate(self.cells, self.voxels, self.free, self.counts, places, found, done)
        return found

    def _places(self, points: Points, wanted: Mask) -> Indices:
        """Each wanted point's index in the flattened `cells`, or -1. Blocks are made and marked."""
        places, done = np.empty(len(points), np.int64), 0
        while done < len(points):
            self._reserve_blocks()
            index = (self.keys, self.blocks, self.corners, self.dirty, self.counts)
            done = locate(*index, points, wanted, self.size, places, done)
        return places

    def find(self, points: Points) -> Indices:
        """The voxel at each of the (N, 3) float32 points, or -1."""
        return find_voxels(self.keys, self.blocks, self.cells, points, self.size)

    def neighbours(self, indices: Indices) -> Indices:
        """(N, 3): the next voxel along x, y and z from each of these, or -1."""
        return next_voxels(self.keys, self.blocks, self.cells, self.corners, self.voxels, indices)

    def erase(self, indices: Indices) -> None:
        """Remove voxels. `indices` must not repeat."""
        gone = self.read(indices)
        self.cells[gone['block'], gone['cell']] = 0
        self.dirty[gone['block']] = True
        self._release(indices)

    def _release(self, indices: Indices) -> None:
        self.voxels[indices] = np.zeros((), VOXEL)
        for layer in self.layers.values():
            layer[indices] = 0
        self.free[self.counts[FREE] : self.counts[FREE] + len(indices)] = indices
        self.counts[FREE] += len(indices)

    def move(self, indices: Indices, rows: Indices, moves: Pose) -> Mask:
        """Transform each voxel by its row of the (N, 4, 4) `moves`. Returns which are left.

        They keep their indices. Of two that come to share a cell, the older takes in the other.
        """
        points = updates.lift(self.cells, self.dirty, self.voxels, indices, rows, moves)
        places = self._places(points, np.ones(len(points), bool))
        self._release(updates.settle(self.cells, self.voxels, indices, places))
        return np.asarray(self.voxels['hits'][indices] > 0)

    def refill(self, records: Records, layers: Mapping[str, Array]) -> None:
        """Start again from these voxels, wherever they now lie. The heaviest wins a shared cell."""
        order = np.argsort(records['weight'], kind='stable')
        records, self.layers = records[order], {name: np.zeros(0, np.int32) for name in layers}
        self.voxels, self.free, self.counts[:] = np.zeros(0, VOXEL), np.zeros(0, np.int32), 0
        self._clear_index()
        self._put(records, {name: values[order] for name, values in layers.items()})

    def insert(self, records: Records, layers: Mapping[str, Array]) -> Indices:
        """Put back those of these voxels whose cells are empty, and return their indices."""
        empty = self.find(np.ascontiguousarray(records['point'])) < 0
        return distinct(self._put(records[empty], {name: v[empty] for name, v in layers.items()}))

    def _put(self, records: Records, layers: Mapping[str, Array]) -> Indices:
        found = self.voxels_for(np.ascontiguousarray(records['point']), np.ones(len(records), bool))
        for place in ('block', 'cell'):
            records[place] = self.voxels[place][found]
        self.voxels[found] = records
        for name, values in layers.items():
            self.layers[name][found] = values
        return found

    def changed_blocks(self) -> Indices:
        """The blocks that are marked in `dirty`."""
        return np.flatnonzero(self.dirty[: self.counts[BLOCKS]])

    def blocks_around(self, blocks: Indices, margin: float) -> Indices:
        """All blocks in the bounding box of these, grown by `margin`."""
        reach, corners = math.ceil(margin / self.size / SIDE), self.corners[blocks]
        return self._blocks_from(corners.min(axis=0) - reach, corners.max(axis=0) + reach)

    def blocks_between(self, low: Points, high: Points) -> Indices:
        """The blocks that reach into the box with these corners, which may be infinite."""
        bounds = np.floor(np.array([low, high]) / self.block_size).clip(-1e9, 1e9)
        return self._blocks_from(*bounds.astype(np.int32))

    def _blocks_from(self, low: Cells, high: Cells) -> Indices:
        return cells_between(self.keys, self.blocks, self.corners[: self.counts[BLOCKS]], low, high)

    def within(self, blocks: Indices, min_hits: int, coarse: int = 1) -> Indices:
        """The voxels of these blocks; only the heaviest of each cube of `coarse` cells a side."""
        return heaviest_voxels(self.cells, self.voxels, blocks, min_hits, coarse)

    def _reserve_voxels(self) -> None:
        if self.counts[USED] - self.counts[FREE] + _BATCH // 2 > len(self.voxels):
            check_limit(len(self), MAX_VOXELS, 'voxels (raise map.voxel_size)')
            size = len(self.voxels) * 3 // 2 + _BATCH
            self.voxels, self.free = grown(self.voxels, size), grown(self.free, size)
            self.layers = {name: grown(layer, size) for name, layer in self.layers.items()}

    def _reserve_blocks(self) -> None:
        if self.counts[BLOCKS] == len(self.cells):
            size = max(2 * len(self.cells), 1024)
            self.cells, self.corners = grown(self.cells, size), grown(self.corners, size)
            self.dirty = grown(self.dirty, size)
            self.keys, self.blocks = cell_table(self.corners[: self.counts[BLOCKS]], 2 * size)


def grown(rows: Array, size: int) -> Array:
    """A copy with zeroed rows added."""
    larger = np.zeros((size, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)].view(np.uint8)[:] = rows.view(np.uint8)
    return larger
