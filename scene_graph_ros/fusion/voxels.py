"""The map's geometry: a pool of surface voxels, found through hashed blocks of 8x8x8 cells."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from scene_graph_ros.fusion.free_space import FreeSpace
from scene_graph_ros.fusion.submaps import Submaps
from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    Directions,
    Indices,
    Points,
    distinct,
    kernel,
)
from scene_graph_ros.geometry.grid import EMPTY, cell_key, cell_table, cells_between, slot_of
from scene_graph_ros.limits import MAX_VOXELS, check_limit

SIDE = 8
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
MAX_WEIGHT = 30.0  # beyond this, old readings fade
GREY = 160
_USED, _FREE, _BLOCKS = range(3)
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
        self.counts[_BLOCKS] = 0
        self.cells = np.zeros((0, SIDE**3), np.int32)  # voxel index + 1, or 0
        self.corners = np.zeros((0, 3), np.int32)
        self.dirty = np.zeros(0, np.bool_)
        self.keys, self.blocks = np.full(1, EMPTY, np.int64), np.zeros(1, np.int32)

    def __len__(self) -> int:
        return int(self.counts[_USED] - self.counts[_FREE])

    @property
    def block_size(self) -> float:
        return self.size * SIDE

    def alive(self) -> Array:
        """The indices of all voxels."""
        return np.flatnonzero(self.voxels['hits'][: self.counts[_USED]])

    def read(self, indices: Indices) -> Array:
        """A copy of these voxels. Copying bytes is several times faster than copying records."""
        rows = self.voxels.view(np.uint8).reshape(-1, VOXEL.itemsize)
        return rows.take(indices, axis=0).reshape(-1).view(VOXEL)

    def fuse(
        self, points: Points, normals: Directions, colors: Colors, ranges: Array, scan: int
    ) -> Array:
        """Average (N, 3) readings into their voxels, and return those.

        A range of 0 skips a reading. `colors` may be empty.
        """
        found = self.voxels_for(points, ranges > 0)
        _fuse(found, self.voxels, points, normals, colors, ranges, scan)
        return found

    def confirm(self, indices: Indices, colors: Colors, scan: int) -> None:
        """Note that these voxels were seen again. -1 stands for none."""
        _confirm(indices, self.voxels, colors, scan)

    def surviving(self, indices: Indices, scan: int) -> Array:
        """The voxels that an earlier scan saw, with -1 for those that have been erased since."""
        return _surviving(indices, self.voxels, scan)

    def voxels_for(self, points: Points, wanted: Array) -> Array:
        """The voxel at each wanted point, made if it is not there yet, and marked as changed."""
        places, found, done = self._places(points, wanted), np.empty(len(points), np.int32), 0
        while done < len(points):
            self._reserve_voxels()
            done = _allocate(self.cells, self.voxels, self.free, self.counts, places, found, done)
        return found

    def _places(self, points: Points, wanted: Array) -> Array:
        """Each wanted point's index in the flattened `cells`, or -1. Blocks are made and marked."""
        places, done = np.empty(len(points), np.int64), 0
        while done < len(points):
            self._reserve_blocks()
            index = (self.keys, self.blocks, self.corners, self.dirty, self.counts)
            done = _locate(*index, points, wanted, self.size, places, done)
        return places

    def find(self, points: Points) -> Array:
        """The voxel at each of the (N, 3) float32 points, or -1."""
        return _find(self.keys, self.blocks, self.cells, points, self.size)

    def neighbours(self, indices: Indices) -> Array:
        """(N, 3): the next voxel along x, y and z from each of these, or -1."""
        return _neighbours(self.keys, self.blocks, self.cells, self.corners, self.voxels, indices)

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
        self.free[self.counts[_FREE] : self.counts[_FREE] + len(indices)] = indices
        self.counts[_FREE] += len(indices)

    def move(self, indices: Indices, rows: Array, moves: Array) -> Array:
        """Transform each voxel by its row of the (N, 4, 4) `moves`. Returns which are left.

        They keep their indices. Of two that come to share a cell, the older takes in the other.
        """
        points = _lift(self.cells, self.dirty, self.voxels, indices, rows, moves)
        places = self._places(points, np.ones(len(points), bool))
        self._release(_settle(self.cells, self.voxels, indices, places))
        return np.asarray(self.voxels['hits'][indices] > 0)

    def refill(self, records: Array, layers: Mapping[str, Array]) -> None:
        """Start again from these voxels, wherever they now lie. The heaviest wins a shared cell."""
        order = np.argsort(records['weight'], kind='stable')
        records, self.layers = records[order], {name: np.zeros(0, np.int32) for name in layers}
        self.voxels, self.free, self.counts[:] = np.zeros(0, VOXEL), np.zeros(0, np.int32), 0
        self._clear_index()
        self._put(records, {name: values[order] for name, values in layers.items()})

    def insert(self, records: Array, layers: Mapping[str, Array]) -> Array:
        """Put back those of these voxels whose cells are empty, and return their indices."""
        empty = self.find(np.ascontiguousarray(records['point'])) < 0
        return distinct(self._put(records[empty], {name: v[empty] for name, v in layers.items()}))

    def _put(self, records: Array, layers: Mapping[str, Array]) -> Array:
        found = self.voxels_for(np.ascontiguousarray(records['point']), np.ones(len(records), bool))
        for place in ('block', 'cell'):
            records[place] = self.voxels[place][found]
        self.voxels[found] = records
        for name, values in layers.items():
            self.layers[name][found] = values
        return found

    def changed_blocks(self) -> Array:
        """The blocks that are marked in `dirty`."""
        return np.flatnonzero(self.dirty[: self.counts[_BLOCKS]])

    def blocks_around(self, blocks: Array, margin: float) -> Array:
        """All blocks in the bounding box of these, grown by `margin`."""
        reach, corners = math.ceil(margin / self.size / SIDE), self.corners[blocks]
        return self._blocks_from(corners.min(axis=0) - reach, corners.max(axis=0) + reach)

    def blocks_between(self, low: Array, high: Array) -> Array:
        """The blocks that reach into the box with these corners, which may be infinite."""
        bounds = np.floor(np.array([low, high]) / self.block_size).clip(-1e9, 1e9)
        return self._blocks_from(*bounds.astype(np.int32))

    def _blocks_from(self, low: Array, high: Array) -> Array:
        return cells_between(
            self.keys, self.blocks, self.corners[: self.counts[_BLOCKS]], low, high
        )

    def within(self, blocks: Array, min_hits: int, coarse: int = 1) -> Array:
        """The voxels of these blocks; only the heaviest of each cube of `coarse` cells a side."""
        return _within(self.cells, self.voxels, blocks, min_hits, coarse)

    def _reserve_voxels(self) -> None:
        if self.counts[_USED] - self.counts[_FREE] + _BATCH // 2 > len(self.voxels):
            check_limit(len(self), MAX_VOXELS, 'voxels (raise map.voxel_size)')
            size = len(self.voxels) * 3 // 2 + _BATCH
            self.voxels, self.free = grown(self.voxels, size), grown(self.free, size)
            self.layers = {name: grown(layer, size) for name, layer in self.layers.items()}

    def _reserve_blocks(self) -> None:
        if self.counts[_BLOCKS] == len(self.cells):
            size = max(2 * len(self.cells), 1024)
            self.cells, self.corners = grown(self.cells, size), grown(self.corners, size)
            self.dirty = grown(self.dirty, size)
            self.keys, self.blocks = cell_table(self.corners[: self.counts[_BLOCKS]], 2 * size)


def grown(rows: Array, size: int) -> Array:
    """A copy with zeroed rows added."""
    larger = np.zeros((size, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)].view(np.uint8)[:] = rows.view(np.uint8)
    return larger


@kernel
def _address(x: float, y: float, z: float, size: float) -> tuple[int, int, int, int]:
    """The block, and the cell within it."""
    i, j, k = math.floor(x / size), math.floor(y / size), math.floor(z / size)
    return i >> 3, j >> 3, k >> 3, (i & 7) << 6 | (j & 7) << 3 | k & 7


@kernel
def _locate(
    keys: Array, blocks: Array, corners: Array, dirty: Array, counts: Array,
    points: Points, wanted: Array, size: float, places: Array, start: int,
) -> int:  # fmt: skip
    """Fill `places` from `start` on, and return how far it got before running out of blocks."""
    last_key, block = EMPTY, 0
    for i in range(start, len(points)):
        if not wanted[i]:
            places[i] = EMPTY
            continue
        x, y, z, cell = _address(points[i, 0], points[i, 1], points[i, 2], size)
        key = cell_key(x, y, z)
        if key != last_key:
            slot = slot_of(keys, key)
            if keys[slot] == EMPTY:
                block = counts[_BLOCKS]
                if block == len(corners):
                    return i
                keys[slot], blocks[slot] = key, block
                corners[block, 0], corners[block, 1], corners[block, 2] = x, y, z
                counts[_BLOCKS] += 1
            last_key, block = key, blocks[slot]
            dirty[block] = True
        places[i] = block << 9 | cell
    return len(points)


@kernel
def _allocate(
    cells: Array, voxels: Array, free: Array, counts: Array, places: Array, found: Array, start: int
) -> int:
    """Fill `found` from `start` on, and return how far it got before running out of voxels."""
    for i in range(start, len(places)):
        if places[i] == EMPTY:
            found[i] = EMPTY
            continue
        block, cell = places[i] >> 9, places[i] & 511
        if cells[block, cell] == 0:
            if counts[_FREE]:
                counts[_FREE] -= 1
                index = free[counts[_FREE]]
            elif counts[_USED] < len(voxels):
                index = counts[_USED]
                counts[_USED] += 1
            else:
                return i
            cells[block, cell] = index + 1
            voxels[index]['block'], voxels[index]['cell'] = block, cell
        found[i] = cells[block, cell] - 1
    return len(places)


@kernel
def _lift(
    cells: Array, dirty: Array, voxels: Array, indices: Indices, rows: Array, moves: Array
) -> Array:
    """Take voxels out of their cells and transform them. Returns their new points."""
    points = np.empty((len(indices), 3), np.float32)
    for i, index in enumerate(indices):
        voxel, m = voxels[index], moves[rows[i]]
        cells[voxel['block'], voxel['cell']], dirty[voxel['block']] = 0, True
        (x, y, z), (a, b, c) = voxel['point'], voxel['normal']
        for k in range(3):
            points[i, k] = voxel['point'][k] = m[k, 0] * x + m[k, 1] * y + m[k, 2] * z + m[k, 3]
            voxel['normal'][k] = m[k, 0] * a + m[k, 1] * b + m[k, 2] * c
    return points


@kernel
def _settle(cells: Array, voxels: Array, indices: Indices, places: Array) -> Array:
    """Put lifted voxels into their new cells. Returns those that merged into an older voxel."""
    merged = [0][:0]
    for i, index in enumerate(indices):
        block, cell = places[i] >> 9, places[i] & 511
        older, younger = int(index), cells[block, cell] - 1
        if younger != EMPTY:
            if voxels[younger]['born'] <= voxels[older]['born']:
                older, younger = younger, older
            kept, other = voxels[older], voxels[younger]
            kept['hits'] = min(kept['hits'] + other['hits'], 255)
            kept['seen'], kept['misses'] = max(kept['seen'], other['seen']), 0
            merged.append(younger)
        cells[block, cell], voxels[older]['block'], voxels[older]['cell'] = older + 1, block, cell
    return np.array(merged)


@kernel
def _hit(voxel: Array, scan: int) -> None:
    if voxel['seen'] != scan:
        voxel['seen'], voxel['hits'], voxel['misses'] = scan, min(voxel['hits'] + 1, 255), 0


@kernel
def _paint(voxel: Array, colors: Colors, i: int, share: float) -> None:
    color, share = voxel['color'], share if voxel['painted'] else 1.0
    for k in range(3):
        color[k] = color[k] + share * (float(colors[i, k]) - color[k]) + 0.5
    voxel['painted'] = True


@kernel
def _confirm(indices: Indices, voxels: Array, colors: Colors, scan: int) -> None:
    for i, index in enumerate(indices):
        if index != EMPTY:
            _hit(voxels[index], scan)
            if len(colors) and not voxels[index]['painted']:
                _paint(voxels[index], colors, i, 1.0)


@kernel
def _surviving(indices: Indices, voxels: Array, scan: int) -> Array:
    kept = np.full_like(indices, EMPTY)
    for i, index in enumerate(indices):
        if index != EMPTY and voxels[index]['hits'] and voxels[index]['born'] <= scan:
            kept[i] = index
    return kept


@kernel
def _fuse(
    found: Array,
    voxels: Array,
    points: Points,
    normals: Directions,
    colors: Colors,
    ranges: Array,
    scan: int,
) -> None:
    for i, index in enumerate(found):
        if index == EMPTY:
            continue
        voxel = voxels[index]
        if voxel['hits'] == 0:
            voxel['born'], voxel['seen'], voxel['nearest'] = scan, -1, ranges[i]
            voxel['color'][:] = GREY
        _hit(voxel, scan)
        voxel['nearest'] = min(voxel['nearest'], ranges[i])
        weight = 1 / (1 + ranges[i] * ranges[i])
        voxel['weight'] = min(voxel['weight'] + weight, MAX_WEIGHT)
        share = weight / voxel['weight']
        point, normal = voxel['point'], voxel['normal']
        for k in range(3):
            point[k] += share * (points[i, k] - point[k])
            normal[k] += share * (normals[i, k] - normal[k])
        if len(colors):
            _paint(voxel, colors, i, max(share, 0.1))


@kernel
def _find(keys: Array, blocks: Array, cells: Array, points: Points, size: float) -> Array:
    found = np.full(len(points), EMPTY, np.int32)
    for i in range(len(points)):
        x, y, z, cell = _address(points[i, 0], points[i, 1], points[i, 2], size)
        slot = slot_of(keys, cell_key(x, y, z))
        if keys[slot] != EMPTY:
            found[i] = cells[blocks[slot], cell] - 1
    return found


@kernel
def _neighbours(
    keys: Array, blocks: Array, cells: Array, corners: Array, voxels: Array, indices: Indices
) -> Array:
    found = np.full((len(indices), 3), EMPTY, np.int32)
    for i, index in enumerate(indices):
        block, cell = voxels[index]['block'], voxels[index]['cell']
        x, y, z = int(corners[block, 0]), int(corners[block, 1]), int(corners[block, 2])
        for axis in range(3):
            stride = SIDE ** (2 - axis)
            if cell // stride % SIDE < SIDE - 1:
                found[i, axis] = cells[block, cell + stride] - 1
                continue
            slot = slot_of(keys, cell_key(x + (axis == 0), y + (axis == 1), z + (axis == 2)))
            if keys[slot] != EMPTY:
                found[i, axis] = cells[blocks[slot], cell - (SIDE - 1) * stride] - 1
    return found


@kernel
def occupied_cells(cells: Array, block: int, out: Array) -> int:
    """Write a block's occupied cells to the start of `out`, without branching; return how many."""
    count = 0
    for cell in range(SIDE**3):
        out[count] = cell
        count += cells[block, cell] != 0
    return count


@kernel
def _within(cells: Array, voxels: Array, blocks: Array, min_hits: int, coarse: int) -> Array:
    found, best, occupied = [0][:0], np.empty(SIDE**3, np.int64), np.empty(SIDE**3, np.int64)
    hits = np.empty(SIDE**3, np.int32)
    cube = (SIDE - coarse) * 0o111  # masks the low bits of each of a cell's three octal digits
    for block in blocks:
        best[:] = EMPTY
        count = occupied_cells(cells, block, occupied)
        for i in range(count):  # in a loop with no branches, the cache misses overlap
            hits[i] = voxels[cells[block, occupied[i]] - 1]['hits']
        for i in range(count):
            cell = occupied[i]
            index = cells[block, cell] - 1
            if hits[i] < min_hits:
                continue
            rival = best[cell & cube]
            if rival == EMPTY:
                best[cell & cube] = len(found)
                found.append(index)
            elif voxels[index]['weight'] > voxels[found[rival]]['weight']:
                found[rival] = index
    return np.array(found)
