"""Nearest neighbours and connected components, for small problems that are solved once.

SciPy has both, but importing it takes a quarter of a second, which is a fifth of a command such as
`imagine`. Use its `KDTree` where many queries share one large cloud.
"""

import numpy as np

from scene_graph_ros.geometry.arrays import Ids, Indices, Points, find_root, kernel, unite


def nearest(points: Points, queries: Points, count: int = 1) -> Indices:
    """For each query, the indices of the `count` nearest points, nearest first, or of them all."""
    columns = np.ascontiguousarray(points.T, np.float64)
    return _nearest(columns, np.ascontiguousarray(queries, np.float64), min(count, len(points)))


@kernel
def _nearest(columns: Points, queries: Points, count: int) -> Indices:
    found, squares = np.zeros((len(queries), count), np.int64), np.empty(columns.shape[1])
    for q in range(len(queries)):
        squares[:] = 0
        for axis in range(len(columns)):
            for i in range(len(squares)):
                squares[i] += (columns[axis, i] - queries[q, axis]) ** 2
        least = np.full(count, np.inf)
        for i, square in enumerate(squares):
            rank = count - 1
            if square < least[rank]:
                while rank > 0 and square < least[rank - 1]:
                    least[rank], found[q, rank] = least[rank - 1], found[q, rank - 1]
                    rank -= 1
                least[rank], found[q, rank] = square, i
    return found


def components(count: int, a: Indices, b: Indices) -> Ids:
    """The number of each item's component, where each of `a` is linked to that of `b`."""
    roots = _roots(count, np.array(a, np.int64), np.array(b, np.int64))
    return np.unique(roots, return_inverse=True)[1]


@kernel
def _roots(count: int, a: Indices, b: Indices) -> Indices:
    parents = np.arange(count)
    for link in range(len(a)):
        unite(parents, a[link], b[link])
    for item in range(count):
        parents[item] = find_root(parents, item)
    return parents
