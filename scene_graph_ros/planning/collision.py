"""A few boxes for each object that hug its measured points, for a motion planner.

The points are cut into many small boxes, and those are merged again, cheapest first. Cutting alone
would stop at a table: no one cut of it saves any volume. A box costs its volume, and much more for
each point of another object that it holds. Where a smaller thing still lies in a box, as paper does
in the noise of a table's top, a pocket is cut for it.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Array,
    Costs,
    Ids,
    Indices,
    Lengths,
    Points,
    kernel,
    thin,
)
from scene_graph_ros.geometry.box import MIN_SIZE, Box
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.world import is_underfoot

MOST = 8  # boxes for one object, before pockets
LEAVES = 64
MIN_POINTS = 30  # with fewer, a node's own box is the better guess
SKIN = 0.03  # metres added to each side of a box when it is priced, so that a sheet has a volume
WORTH = 0.04  # the share of the whole's volume that one more box must save
LEAST_WORTH = 0.0005  # and in cubic metres: a cup is one box
INTRUSION = 0.1  # the share of the whole's volume that it costs to hold all of a neighbour
LATTICE = 64  # cells along each side, in which the neighbours' points are counted
TRIM = 0.01  # the share of its points that a box leaves out at each face, as noise
# The share of a smaller thing's points in one box for which it gets a pocket. A box that holds
# only a thing's rim still stops a gripper.
SUNK = 0.01
POCKET = 0.006  # metres round it
STRAY = 4  # points; a lump of no more is noise

CellsPerMetre = Array  # (3,) of the summed volume, along each axis
SummedVolume = Array  # (LATTICE + 1,) * 3: the weight of the cells up to each corner


def is_obstacle(node: Node) -> bool:
    """Floors, and what lies flat on them, would collide with the robot's own wheels."""
    return node.box is not None and not (node.is_a('floor') or is_underfoot(node))


def collision_shapes(
    graph: SceneGraph, ids: Iterable[int] | None = None
) -> dict[int, tuple[Box, ...]]:
    """Boxes for each obstacle, or for those of `ids`. A node without points keeps its own."""
    nodes = {node.id: node for node in graph.nodes if is_obstacle(node)}
    bounds = Bounds({i: node.solid for i, node in nodes.items() if not node.kind.structural})
    return {
        i: _shapes(nodes[i], [nodes[near] for near in bounds.near(nodes[i].solid) if near != i])
        for i in (nodes if ids is None else ids)
        if i in nodes
    }


def _shapes(node: Node, neighbours: list[Node]) -> tuple[Box, ...]:
    box = node.solid
    if node.points is None or len(node.points) < MIN_POINTS:
        return node.parts or (box,)
    points = _without_strays(box.local(thin(node.points, 4000)))
    low, size = points.min(axis=0), np.ptp(points, axis=0).clip(MIN_SIZE)
    points, volume = np.ascontiguousarray(points - low), float(np.prod(size + SKIN))
    others = {one.id: box.local(_sample(one)) - low for one in neighbours}
    table = _summed(others.values(), size) * (INTRUSION * volume)
    scale = LATTICE / size
    owners = _merged(points, _cut(points, table, scale), table, scale, WORTH * volume + LEAST_WORTH)
    pieces = (Box.around(points[owners == owner], 0, TRIM) for owner in np.unique(owners))
    spans = [one.center + np.outer((-0.5, 0.5), one.size) for one in pieces]
    for other in (others[one.id] for one in neighbours if _extent(one) < _extent(node)):
        spans = [rest for span in spans for rest in _pocketed(span, other, points)]
    rows = ([*box.placed(a / 2 + b / 2 + low), *(b - a), box.yaw] for a, b in spans)
    return tuple(Box.from_row(np.array(row)) for row in rows) or (box,)


def _sample(node: Node) -> Points:
    return np.array([node.solid.center]) if node.points is None else thin(node.points, 500)


def _extent(node: Node) -> float:
    return math.hypot(*node.solid.size)


def _within(span: Points, points: Points) -> Points:
    return points[((points >= span[0]) & (points <= span[1])).all(axis=1)]


def _pocketed(span: Points, other: Points, own: Points) -> Iterator[Points]:
    """Cut a pocket for the `other` points out of a box, given by its (2, 3) corners.

    Of the pieces around the pocket, the one below it is kept, and any that holds `own` points.
    """
    if len(sunk := _within(span, other)) <= SUNK * len(other):
        yield span
        return
    pocket, rest = np.array([sunk.min(axis=0) - POCKET, sunk.max(axis=0) + POCKET]), span.copy()
    for axis, side in product((2, 0, 1), (0, 1)):
        if (pocket[side, axis] - rest[side, axis]) * (1 - 2 * side) > 0:
            part = rest.copy()
            part[1 - side, axis] = rest[side, axis] = pocket[side, axis]
            if (axis, side) == (2, 0) or len(_within(part, own)) > STRAY:
                yield part


def _without_strays(points: Points) -> Points:
    x, y, z = np.ptp(points, axis=0)
    spacing = float(np.sqrt((x * y + x * z + y * z) / len(points)))
    lumps = clusters(points, max(2 * spacing, 0.03))
    sizes = np.bincount(lumps)
    return points[(sizes >= min(STRAY + 1, int(sizes.max())))[lumps]]


def _summed(neighbours: Iterable[Points], size: Lengths) -> SummedVolume:
    """A summed-volume table over the points' extent, in which each neighbour weighs 1."""
    table = np.zeros((LATTICE + 1,) * 3, np.float32)
    for points in neighbours:
        cells = np.floor(points / size * LATTICE).astype(int)
        inside = cells[((cells >= 0) & (cells < LATTICE)).all(axis=1)]
        np.add.at(table, tuple(inside.T + 1), 1 / max(len(points), 1))
    return table.cumsum(axis=0).cumsum(axis=1).cumsum(axis=2) if table.any() else table


@kernel
def _price(span: Points, table: SummedVolume, scale: CellsPerMetre) -> float:
    """The cost of the box from span[:3] to span[3:]: its volume, plus the neighbours in it."""
    a, b, c = round(span[0] * scale[0]), round(span[1] * scale[1]), round(span[2] * scale[2])
    x, y, z = round(span[3] * scale[0]), round(span[4] * scale[1]), round(span[5] * scale[2])
    held = table[x, y, z] - table[a, y, z] - table[x, b, z] + table[a, b, z]
    held -= table[x, y, c] - table[a, y, c] - table[x, b, c] + table[a, b, c]
    sides = span[3] - span[0] + SKIN, span[4] - span[1] + SKIN, span[5] - span[2] + SKIN
    return sides[0] * sides[1] * sides[2] + held


@kernel
def _growing(points: Points, order: Indices, table: SummedVolume, scale: CellsPerMetre) -> Costs:
    """The price of the box round the first point, the first two, and so on."""
    span, prices = np.array([np.inf] * 3 + [-np.inf] * 3), np.empty(len(order))
    for i in range(len(order)):
        for axis in range(3):
            span[axis] = min(span[axis], points[order[i], axis])
            span[3 + axis] = max(span[3 + axis], points[order[i], axis])
        prices[i] = _price(span, table, scale)
    return prices


@kernel
def _cut(points: Points, table: SummedVolume, scale: CellsPerMetre) -> Ids:
    """Split the costliest box in two, again and again. Returns the box of each point."""
    leaves, prices = np.zeros(len(points), np.int64), np.zeros(LEAVES)
    orders = [np.argsort(points[:, axis]) for axis in range(3)]
    for new in range(1, min(LEAVES, len(points) // 8)):
        leaf, least, upper, halves = prices.argmax(), np.inf, orders[0][:0], (0.0, 0.0)
        for axis in range(3):
            order = orders[axis][leaves[orders[axis]] == leaf]
            below = _growing(points, order, table, scale)
            above = _growing(points, order[::-1].copy(), table, scale)[::-1]
            for i in range(1, len(order)):
                # Where no cut saves anything, an even one brings a saving nearest.
                total = below[i - 1] + above[i] + 0.1 * max(below[i - 1], above[i])
                if total < least:
                    least, upper, halves = total, order[i:], (below[i - 1], above[i])
        leaves[upper], prices[leaf], prices[new] = new, halves[0], halves[1]
    return leaves


@kernel
def _merged(
    points: Points, leaves: Ids, table: SummedVolume, scale: CellsPerMetre, worth: float
) -> Ids:
    """Merge boxes, cheapest first, until few remain and each merge costs more than `worth`."""
    spans, owners = np.full((LEAVES, 6), np.inf), np.arange(LEAVES)
    spans[:, 3:] = -np.inf
    for i in range(len(points)):
        for axis in range(3):
            spans[leaves[i], axis] = min(spans[leaves[i], axis], points[i, axis])
            spans[leaves[i], 3 + axis] = max(spans[leaves[i], 3 + axis], points[i, axis])
    alive, both, best = [i for i in range(LEAVES) if spans[i, 0] < np.inf], np.empty(6), np.empty(6)
    while len(alive) > 1:
        least, kept, gone = np.inf, 0, 0
        prices = [_price(spans[i], table, scale) for i in alive]
        for j in range(len(alive)):
            for k in range(j):
                for axis in range(3):
                    both[axis] = min(spans[alive[j], axis], spans[alive[k], axis])
                    both[3 + axis] = max(spans[alive[j], 3 + axis], spans[alive[k], 3 + axis])
                extra = _price(both, table, scale) - prices[j] - prices[k]
                if extra < least:
                    least, kept, gone = extra, alive[k], alive[j]
                    best[:] = both
        if least > worth and len(alive) <= MOST:
            break
        spans[kept], owners[owners == gone] = best, kept
        alive.remove(gone)
    return owners[leaves]
