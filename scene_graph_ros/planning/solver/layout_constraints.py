"""The parts of a room's linear program that keep boxes apart, compare sizes and nest boxes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

import numpy as np

from scene_graph_ros.geometry.arrays import Parameters
from scene_graph_ros.graph import predicates
from scene_graph_ros.graph.model import Edge
from scene_graph_ros.planning.solver.bearing import Bearing
from scene_graph_ros.planning.solver.linear_boxes import GAP, SPARE, LinearBox
from scene_graph_ros.planning.solver.program import Linear, SoftConstraint
from scene_graph_ros.planning.solver.spots import INSIDE

# The price of missing a constraint by a metre. Relations matter most, then keeping boxes apart,
# and then staying near the proposal.
RELATION, APART = 3000.0, 300.0
MOVED, LIFTED = 1.0, 3.0
RESIZED = 10.0  # for changing a side by its own length
IdPair = tuple[int, int]
LinearBoxes = Mapping[int, LinearBox]  # by node id


def overlapping(boxes: LinearBoxes, pairs: Iterable[IdPair], values: Parameters) -> list[IdPair]:
    """Those of the pairs whose boxes overlap in this solution."""
    spans = {
        i: [(box.low(axis).at(values), box.high(axis).at(values)) for axis in range(3)]
        for i, box in boxes.items()
    }
    return [
        (i, j)
        for i, j in pairs
        if all(
            a < d - 1e-5 and c < b - 1e-5 for (a, b), (c, d) in zip(spans[i], spans[j], strict=True)
        )
    ]


def separation(
    boxes: LinearBoxes,
    bearing: Bearing,
    pair: IdPair,
    values: Parameters | None,
    tried: list[Linear],
) -> SoftConstraint:
    """Keep one box to one side of another.

    The side is the one on which they are already apart in `values`, or else the nearest that has
    not been `tried`. With no `values` the solver chooses, which is much slower.
    """
    a, b = (boxes[i] for i in pair)
    bases = [bearing.base.get(i) for i in pair]
    level = bases[0] and bases[1] and bases[0].object == bases[1].object
    level = level or not any(i in bearing.base or i in bearing.wall for i in pair)
    choices = [
        one.low(axis) - other.high(axis) - GAP * (axis < 2)
        for axis in range(2 if level else 3)
        for one, other in ((a, b), (b, a))
    ]
    if values is not None:
        gaps = [choice.at(values) for choice in choices]
        ranks = [
            gap - 100 * (gap < -GAP and c in tried) for gap, c in zip(gaps, choices, strict=True)
        ]
        choices = [choices[int(np.argmax(ranks))]]
    return SoftConstraint(choices, APART, pair)


def size_constraints(
    edges: Iterable[Edge], boxes: LinearBoxes, values: Parameters | None
) -> Iterator[SoftConstraint]:
    """The edges that compare sizes. They are linear in the logs of the sides.

    Each log is replaced by its tangent at `values`, or at the proposed size if there are none.
    """

    def logs(node_id: int) -> Iterator[Linear]:
        box = boxes[node_id]
        for axis, wanted in enumerate(box.wanted.tolist()):
            side = box.own(axis)
            now = max(wanted if values is None else side.at(values), 0.005)
            yield side * (1 / now) + (math.log(now) - 1)

    for edge in edges:
        if edge.predicate not in INSIDE | {'bigger than', 'smaller than', 'same as'}:
            continue
        x, y, z = (a - b for a, b in zip(logs(edge.subject), logs(edge.object), strict=True))
        if values is not None:  # a tangent holds only nearby
            for term in (x, y, z):
                yield SoftConstraint([term - term.at(values)], 4 * RESIZED, exact=True)
        if edge.predicate == 'same as':  # an IoU is at least exp(-|x| - |y| - |z|)
            most = -math.log(predicates.SAME_SHAPE_IOU) - SPARE
            terms = [x * i + y * j + z * k + most for i, j, k in product((-1, 1), repeat=3)]
        else:
            ratio = 1 if edge.predicate in INSIDE else predicates.VOLUME_RATIO
            sign = 1 if edge.predicate == 'bigger than' else -1
            terms = [(x + y + z) * sign - math.log(ratio) - SPARE]
        yield from (SoftConstraint([term], APART, edge) for term in terms)


def sunk_terms(
    predicate: str, a: LinearBox, b: LinearBox, over: list[Linear], seat: float
) -> tuple[list[Linear], list[Linear]]:
    """The terms that must not be negative, and those that must be 0, for `a` to rest down in `b`.

    `over` has the four terms that keep `a` within the footprint of `b`. If `b` is a seat, its
    sitting surface is at the share `seat` of its height.
    """
    if predicate == 'build in':
        return [*over, a.low(2) - b.low(2)], [a.high(2) - b.high(2) - GAP]
    if predicate in INSIDE:
        enclosed = b.high(2) - a.low(2) - a.sides[2] * (1 if predicate == 'inside' else 0.6)
        return [*over, enclosed], [a.low(2) - b.low(2) - 2 * SPARE]
    # On a seat, it keeps clear of the back and the arms.
    back, across, over = b.quarter % 2 * 2 + b.quarter // 2, 2 - b.quarter % 2 * 2, list(over)
    over[back] -= b.own(0) * 0.2
    over[across : across + 2] = [gap - b.own(1) * 0.1 for gap in over[across : across + 2]]
    return over, [a.low(2) - b.low(2) - b.sides[2] * seat]
