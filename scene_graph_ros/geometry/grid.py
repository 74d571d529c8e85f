"""Hashed grids: which points touch, and which way their surface faces."""

import math

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Cells,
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
    return _normals(_rows(points), float(cell))


@kernel
def _normals(points: Points, cell: float) -> Directions:
    keys, numbers, cells, occupied = _bin(points, cell)
    own = np.zeros((len(occupied), 10))
    for i in range(len(points)):
        a, b, c = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        for k, moment in enumerate((1.0, a, b, c, a * a, b * b, c * c, a * b, a * c, b * c)):
            own[cells[i], k] += moment
    near, of_cells = np.zeros(own.shape), np.zeros((len(occupied), 3), np.float32)
    for i, key in enumerate(occupied):
        for direction in range(14):  # one of each two opposite directions, and the cell itself
            other = _beside(keys, numbers, key, direction)
            for k in range(0 if other == EMPTY else 10):
                near[i, k] += own[other, k]
                near[other, k] += own[i, k] * (other != i)
    for i in range(len(occupied)):
        n = near[i, 0]
        x, y, z = near[i, 1] / n, near[i, 2] / n, near[i, 3] / n
        variances = near[i, 4] / n - x * x, near[i, 5] / n - y * y, near[i, 6] / n - z * z
        covariances = near[i, 7] / n - x * y, near[i, 8] / n - x * z, near[i, 9] / n - y * z
        middle, x, y, z = least_axis(variances, covariances)
        if middle > (0.2 * cell) ** 2:  # or the points lie along a line
            of_cells[i, 0], of_cells[i, 1], of_cells[i, 2] = x, y, z
    normals = np.zeros(points.shape, np.float32)
    for i in range(len(points)):
        for k in range(3):
            normals[i, k] = of_cells[cells[i], k]
    return normals


@kernel
def least_axis(
    variances: tuple[float, float, float], covariances: tuple[float, float, float]
) -> tuple[float, float, float, float]:
    """Of a 3x3 covariance: the middle eigenvalue, and the unit eigenvector of the least.

    The eigenvalues are the trigonometric roots of the characteristic cubic, which is much
    faster than LAPACK. All four results are 0 if no one axis is the least.
    """
    (xx, yy, zz), (xy, xz, yz) = variances, covariances
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    scale = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = math.acos(min(max(determinant / max(2 * scale**3, 1e-300), -1.0), 1.0)) / 3
    least, most = 2 * scale * math.cos(angle + math.tau / 3), 2 * scale * math.cos(angle)
    # Each row of the adjugate of (matrix - least) lies along the axis; the longest is most exact.
    xx, yy, zz = xx - least, yy - least, zz - least
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    x, y, z = (a, ab, ac) if a >= max(b, c) else (ab, b, bc) if b >= c else (ac, bc, c)
    length = math.sqrt(x * x + y * y + z * z)
    if length == 0:
        return 0.0, 0.0, 0.0, 0.0
    return mean - least - most, x / length, y / length, z / length
