"""Boxes as variables of a linear program, and what each predicate demands of two of them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Lengths
from scene_graph_ros.graph import predicates
from scene_graph_ros.planning.solver.program import Linear
from scene_graph_ros.planning.solver.spots import INSIDE

SPARE = 0.01  # beyond what a predicate demands
GAP = 0.004  # metres between two boxes, so that rounding never makes them overlap
_MIRRORS = {'right': 'left', 'behind': 'front', 'lower than': 'higher than'}
_MIRRORS |= {'smaller than': 'bigger than'}


class LinearBox(NamedTuple):
    """A box's centre and sides along the room's axes, and the quarter turns that it faces."""

    center: list[Linear]
    sides: list[Linear]
    wanted: Lengths  # the size that was proposed, in its own axes
    quarter: int

    def low(self, axis: int) -> Linear:
        return self.center[axis] - self.sides[axis] * 0.5

    def high(self, axis: int) -> Linear:
        return self.center[axis] + self.sides[axis] * 0.5

    def own(self, axis: int) -> Linear:
        """A side in the box's own axes."""
        return self.sides[axis if axis == 2 else (axis + self.quarter) % 2]


def relation_terms(name: str, a: LinearBox, b: LinearBox, turn: float) -> Iterator[Linear]:
    """Terms that must not be negative. Each implies the predicate's own rule.

    The room is turned by `turn` from the observer. Sizes are not linear, so they give no terms.
    """
    if name in _MIRRORS:
        name, a, b = _MIRRORS[name], b, a
    if name in ('left', 'front'):
        angle = math.pi / 2 * (name == 'front') - turn
        x, y = (b.center[axis] - a.center[axis] for axis in (0, 1))
        yield x * math.cos(angle) + y * math.sin(angle) - predicates.SIDE_MARGIN - SPARE
    elif name == 'higher than':
        yield a.high(2) - b.high(2) - predicates.HEIGHT_MARGIN - SPARE
    elif name == 'same symmetry as':
        yield from (one.own(1) - one.own(0) * 1.25 for one in (a, b))
    elif name == 'close by':
        # A box's diagonal is no shorter than its projection on the diagonal that was proposed.
        reach = Linear()
        for one in (a, b):
            for axis, share in enumerate(one.wanted / np.linalg.norm(one.wanted)):
                reach += one.own(axis) * (share * predicates.CLOSE * 0.35)
        yield from _touching(a, b, [reach, reach, Linear()])
    elif name in INSIDE:
        yield from (gap - GAP for gap in within_terms(a, b, [0, 1, 2]))
    elif name == 'cover':
        yield from _touching(a, b, [Linear() - SPARE, Linear() - SPARE, Linear() + 0.1])
        yield a.high(2) - b.center[2] - SPARE
    elif name not in ('bigger than', 'same as'):
        slack = Linear() + 0.5 * predicates.CONTACT
        yield from _touching(a, b, [slack] * 3)
        if name in ('standing on', 'lying on'):
            yield a.center[2] - b.low(2) - SPARE


def within_terms(a: LinearBox, b: LinearBox, axes: Sequence[int]) -> list[Linear]:
    return [
        gap for axis in axes for gap in (a.low(axis) - b.low(axis), b.high(axis) - a.high(axis))
    ]


def _touching(a: LinearBox, b: LinearBox, gaps: Sequence[Linear]) -> Iterator[Linear]:
    for axis, gap in enumerate(gaps):
        yield from (one.high(axis) + gap - other.low(axis) for one, other in ((a, b), (b, a)))
