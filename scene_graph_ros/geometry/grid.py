"""Hashed grids: which points touch, and which way their surface faces."""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Cells,
    Covariance,
    Directions,
    Ids,
    Indices,
    Keys,
    Points,
    find_root,
    kernel,
    unite,
)

EMPTY = -1
_BITS = 21
_BIAS = 1 << (_BITS - 1)


@kernel
def cell_key(x: int, y: int, z: int) -> int:
    """Three cell indices as one non-negative integer."""
    mask = (1 << _BITS) - 1
    return ((x + _BIAS) & mask) << 2 * _BITS | ((y + _BIAS) & mask) << _BITS | (z + _BIAS) & mask


@kernel
def slot_of(keys: Keys, key: int) -> int:
    """Where `key` is in an open-addressed table, or the empty slot where it would go."""
    mask = len(keys) - 1
    slot = (key * -7046029254386353131 >> 36) & mask
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + 1) & mask
    return slot


@kernel
def cell_table(cells: Cells, size: int) -> tuple[Keys, Indices]:
    """The keys of (N, 3) cells in a table whose `size` is a power of two, and each slot's row."""
    keys, rows = np.full(size, EMPTY, np.int64), np.zeros(size, np.int32)
    for row in range(len(cells)):
        key = cell_key(int(cells[row, 0]), int(cells[row, 1]), int(cells[row, 2]))
        slot = slot_of(keys, key)
        keys[slot], rows[slot] = key, row
    return keys, rows


def cells_between(keys: Keys, rows: Indices, cells: Cells, low: Cells, high: Cells) -> Indices:
    """The rows, in order, of a `cell_table`'s cells from `low` to `high`, both included."""
    if np.prod(high - low + 1.0) < len(cells):
        return np.sort(_looked_up(keys, rows, low.astype(np.int64), high.astype(np.int64)))
    return np.flatnonzero(((low <= cells) & (cells <= high)).all(axis=1))


@kernel
def _looked_up(keys: Keys, rows: Indices, low: Cells, high: Cells) -> Indices:
    found = [0][:0]
    for x in range(low[0], high[0] + 1):
        for y in range(low[1], high[1] + 1):
            for z in range(low[2], high[2] + 1):
                slot = slot_of(keys, cell_key(x, y, z))
                if keys[slot] != EMPTY:
                    found.append(int(rows[slot]))
    return np.array(found)


@kernel
def _bin(points: Points, cell: float) -> tuple[Keys, Indices, Indices, Keys]:
    """A table of occupied cells, each slot's cell number, each point's, and each cell's key."""
    size = 1 << int(math.log2(len(points) + 1) + 1.5)
    keys, numbers = np.full(size, EMPTY, np.int64), np.full(size, EMPTY, np.int32)
    cells, occupied, count = np.empty(len(points), np.int64), np.empty(len(points), np.int64), 0
    for i in range(len(points)):
        x, y, z = points[i, 0] / cell, points[i, 1] / cell, points[i, 2] / cell
        key = cell_key(math.floor(x), math.floor(y), math.floor(z))
        slot = slot_of(keys, key)
        if keys[slot] == EMPTY:
            keys[slot], numbers[slot], occupied[count] = key, count, key
            count += 1
        cells[i] = numbers[slot]
    return keys, numbers, cells, occupied[:count]


@kernel
def _beside(keys: Keys, numbers: Indices, key: int, direction: int) -> int:
    """The number of the cell in one of 27 directions (13 is the cell itself), or EMPTY."""
    x, y, z = direction // 9 - 1, direction // 3 % 3 - 1, direction % 3 - 1
    return int(numbers[slot_of(keys, key + (x << 2 * _BITS) + (y << _BITS) + z)])


def _rows(points: Points) -> Points:
    return np.ascontiguousarray(points, np.float32)


def cell_numbers(points: Points, cell: float) -> Ids:
    """For each point, the number of its cell, in order of first use."""
    return _bin(_rows(points), float(cell))[2]


def touching(points: Points, labels: Ids, cell: float) -> Ids:
    """(N, 2) pairs of different labels: one for every two neighbouring cells that they are in."""
    return _touching(_rows(points), labels.astype(np.int64), float(cell))


@kernel
def _touching(points: Points, labels: Ids, cell: float) -> Ids:
    keys, numbers, cells, occupied = _bin(points, cell)
    held, pairs = np.full(len(occupied), -1), [0][:0]
    for i, label in enumerate(labels):
        if held[cells[i]] < 0:
            held[cells[i]] = label
        elif held[cells[i]] != label:
            pairs.extend((label, held[cells[i]]))
    for i, key in enumerate(occupied):
        for direction in range(13):
            other = _beside(keys, numbers, key, direction)
            if other != EMPTY and held[other] != held[i]:
                pairs.extend((held[i], held[other]))
    return np.array(pairs).reshape(-1, 2)


def one_per_cell(points: Points, cell: float) -> Indices:
    """The index of the first point in each occupied cell."""
    cells = cell_numbers(points, cell)
    return np.flatnonzero(np.diff(np.maximum.accumulate(cells), prepend=-1))


def clusters(points: Points, cell: float) -> Ids:
    """For each point, the number of its cluster: points in touching cells belong together."""
    return _clusters(_rows(points), float(cell))


@kernel
def _clusters(points: Points, cell: float) -> Ids:
    keys, numbers, cells, occupied = _bin(points, cell)
    parents = np.arange(len(occupied))
    for i, key in enumerate(occupied):
        for direction in range(13):
            other = _beside(keys, numbers, key, direction)
            if other != EMPTY:
                unite(parents, i, other)
    cluster, count = np.empty(len(occupied), np.int64), 0
    for i in range(len(occupied)):
        root = find_root(parents, i)
        cluster[i] = count if root == i else cluster[root]
        count += root == i
    return cluster[cells]


def spread(points: Points, labels: Ids, cell: float, rounds: int) -> Ids:
    """Give points labelled -1 the label of a nearby point, reaching one cell further each round."""
    return _spread(_rows(points), labels.astype(np.int64), float(cell), rounds)


@kernel
def _spread(points: Points, labels: Ids, cell: float, rounds: int) -> Ids:
    keys, numbers, cells, occupied = _bin(points, cell)
    held = np.full(len(occupied), -1)
    for i, label in enumerate(labels):
        if label >= 0:
            held[cells[i]] = label
    waiting = np.flatnonzero(held < 0)
    for _ in range(rounds):
        found = np.full(len(waiting), -1)
        for i, here in enumerate(waiting):
            for direction in range(27):
                other = _beside(keys, numbers, occupied[here], direction)
                if other != EMPTY and held[other] >= 0:
                    found[i] = held[other]
                    break
        held[waiting] = found
        waiting = waiting[found < 0]
    return np.where(labels >= 0, labels, held[cells])


def estimate_normals(points: Points, cell: float) -> Directions:
    """Unit normals, of either sign, from the 27 cells round each point; 0 with too few points."""
    scatter, cells = _scatter(_rows(points), float(cell))
    spreads, axes = np.linalg.eigh(scatter)
    planar = spreads[:, 1] > (0.2 * cell) ** 2
    return np.asarray((axes[:, :, 0] * planar[:, None])[cells], np.float32)


@kernel
def _scatter(points: Points, cell: float) -> tuple[Covariance, Indices]:
    keys, numbers, cells, occupied = _bin(points, cell)
    moments, point = np.zeros((len(occupied), 4, 4)), np.ones(4)
    for i in range(len(points)):
        point[0], point[1], point[2] = points[i, 0], points[i, 1], points[i, 2]
        for j in range(4):
            for k in range(4):
                moments[cells[i], j, k] += point[j] * point[k]
    scatter, total = np.empty((len(occupied), 3, 3)), np.empty((4, 4))
    for i, key in enumerate(occupied):
        total[:] = 0
        for direction in range(27):
            other = _beside(keys, numbers, key, direction)
            if other != EMPTY:
                for j in range(4):
                    for k in range(4):
                        total[j, k] += moments[other, j, k]
        count = total[3, 3]
        for j in range(3):
            for k in range(3):
                scatter[i, j, k] = (total[j, k] - total[j, 3] * total[k, 3] / count) / count
    return scatter, cells
