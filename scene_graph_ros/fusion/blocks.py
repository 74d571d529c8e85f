"""Kernels that find voxels: a hash table leads to blocks, and each block has 8x8x8 cells.

`cells` has a row for each block, which holds each cell's voxel index + 1, or 0.
"""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Cells,
    Counts,
    Indices,
    Keys,
    Mask,
    Points,
    Records,
    kernel,
)
from scene_graph_ros.geometry.grid import EMPTY, cell_key, slot_of

SIDE = 8
USED, FREE, BLOCKS = range(3)  # `counts`: the voxel records ever used, those free again, and blocks


@kernel
def _address(x: float, y: float, z: float, size: float) -> tuple[int, int, int, int]:
    """The block, and the cell within it."""
    i, j, k = math.floor(x / size), math.floor(y / size), math.floor(z / size)
    return i >> 3, j >> 3, k >> 3, (i & 7) << 6 | (j & 7) << 3 | k & 7


@kernel
def locate(
    keys: Keys, blocks: Indices, corners: Cells, dirty: Mask, counts: Counts,
    points: Points, wanted: Mask, size: float, places: Indices, start: int,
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
                block = counts[BLOCKS]
                if block == len(corners):
                    return i
                keys[slot], blocks[slot] = key, block
                corners[block, 0], corners[block, 1], corners[block, 2] = x, y, z
                counts[BLOCKS] += 1
            last_key, block = key, blocks[slot]
            dirty[block] = True
        places[i] = block << 9 | cell
    return len(points)


@kernel
def allocate(
    cells: Indices,
    voxels: Records,
    free: Indices,
    counts: Counts,
    places: Indices,
    found: Indices,
    start: int,
) -> int:
    """Fill `found` from `start` on, and return how far it got before running out of voxels."""
    for i in range(start, len(places)):
        if places[i] == EMPTY:
            found[i] = EMPTY
            continue
        block, cell = places[i] >> 9, places[i] & 511
        if cells[block, cell] == 0:
            if counts[FREE]:
                counts[FREE] -= 1
                index = free[counts[FREE]]
            elif counts[USED] < len(voxels):
                index = counts[USED]
                counts[USED] += 1
            else:
                return i
            cells[block, cell] = index + 1
            voxels[index]['block'], voxels[index]['cell'] = block, cell
        found[i] = cells[block, cell] - 1
    return len(places)


@kernel
def find_voxels(
    keys: Keys, blocks: Indices, cells: Indices, points: Points, size: float
) -> Indices:
    """The voxel at each point, or -1."""
    found = np.full(len(points), EMPTY, np.int32)
    for i in range(len(points)):
        x, y, z, cell = _address(points[i, 0], points[i, 1], points[i, 2], size)
        slot = slot_of(keys, cell_key(x, y, z))
        if keys[slot] != EMPTY:
            found[i] = cells[blocks[slot], cell] - 1
    return found


@kernel
def next_voxels(
    keys: Keys, blocks: Indices, cells: Indices, corners: Cells, voxels: Records, indices: Indices
) -> Indices:
    """(N, 3): the next voxel along x, y and z from each of these, or -1."""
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
def voxels_of_block(cells: Indices, block: int, out: Indices) -> int:
    """Write a block's voxels to the start of `out`, without branching; return how many."""
    count = np.uint64(0)
    for cell in range(SIDE**3):
        out[count] = cells[block, cell] - 1
        count += np.uint64(cells[block, cell] != 0)
    return int(np.int64(count))


@kernel
def heaviest_voxels(
    cells: Indices, voxels: Records, blocks: Indices, min_hits: int, coarse: int
) -> Indices:
    """The heaviest voxel of each cube of `coarse` cells a side, among those with enough hits."""
    found, held, rivals = [0][:0], np.empty(SIDE**3, np.uint32), np.full(SIDE**3, EMPTY)
    hits, cubes = np.empty(SIDE**3, np.int32), np.empty(SIDE**3, np.uint32)
    cube = (SIDE - coarse) * 0o111  # masks the low bits of each of a cell's three octal digits
    for block in blocks:
        count, first = voxels_of_block(cells, block, held), len(found)
        for i in range(count):  # in a loop with no branches, the cache misses overlap
            hits[i], cubes[i] = voxels[held[i]]['hits'], voxels[held[i]]['cell'] & cube
        for i in range(count):
            if hits[i] < min_hits:
                continue
            rival = rivals[cubes[i]]
            if rival < first:  # none, or one from an earlier block
                rivals[cubes[i]] = len(found)
                found.append(held[i])
            elif voxels[held[i]]['weight'] > voxels[found[rival]]['weight']:
                found[rival] = held[i]
    return np.array(found)
