"""Whether a place is free."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Indices, Mask, Volumes
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.predicates import Pairs, volume
from scene_graph_ros.planning.solver.contact import FLUSH, are_empty, measured_points

GRAZE = 0.005  # metres of height that two boxes may share
KNEE_ROOM = 0.62  # metres; no seat goes under a lower table
TUCKED = 0.5  # the share of a chair that may be under the table that it faces
POINT_MARGIN = 0.015  # metres kept from a neighbour's points, which are about 0.02 m apart
LOOSE = 0.04  # the share of the smaller of two loosely drawn boxes that may be in the other

# What a neighbour takes up: its box, only the space that its points show, or nearly all its box.
ObstacleModel = Literal['box', 'points', 'loose box']


class Obstacles:
    """Things to keep out of. Floors are not among them: their boxes may be thick and uneven."""

    def __init__(
        self,
        nodes: Iterable[Node],
        passages: Sequence[Box] = (),
        extent: ObstacleModel = 'box',
        excused: Mapping[int, float] | None = None,
    ) -> None:
        """`excused` has, by id, the cubic metres of a neighbour's box that may be overlapped."""
        solid = [n for n in nodes if n.box and not n.is_a('floor') and not n.is_a('carpet')]
        self._nodes = [node for node in solid for _ in node.parts or [node.box]]
        self._rows = box_rows(box for node in solid for box in node.parts or [node.solid])
        self._passages, self._extent = box_rows(passages), extent
        self._excused = np.array([(excused or {}).get(node.id, 0.0) for node in self._nodes])
        self._ids = np.array([node.id for node in self._nodes], np.int64)

    def clear_of(
        self, node: Node, rows: BoxRows, under: Sequence[Node], margin: float = 0.0
    ) -> Mask:
        """Which (N, 7) boxes for a node keep `margin` from all but the holders `under` it."""
        a, b = self._neighbours(rows, [holder.id for holder in under], margin)
        pairs = Pairs(rows[a], self._rows[b])
        hits = (pairs.cover > 1e-6) | (pairs.level_gap < margin)
        if under and under[0].box and not under[0].kind.structural:  # no wall is over furniture
            on_holder = Pairs(rows, np.tile(under[0].box.row, (len(rows), 1))).cover > 0.999
            hits &= ~(self._are('wall', b) & on_holder[a])
        if node.is_a('chair') and not node.is_a('armchair'):
            hits &= ~(self._are('table', b) & _tucked(pairs))
        if self._excused.any():
            hits &= (self._excused[b] == 0) | (_shared(pairs) > self._excused[b] + 1e-9)
        if self._extent == 'loose box':
            smaller = np.minimum(volume(pairs.a), volume(pairs.b))
            hits &= self._are('structure', b) | (_shared(pairs) > LOOSE * smaller)
        for other in set(b[hits].tolist()) if self._extent == 'points' else ():
            neighbour, own = self._nodes[other], hits & (b == other)
            points = measured_points(neighbour)
            if points is not None and not neighbour.kind.structural:
                hits[own] = ~are_empty(rows[a[own]], points, POINT_MARGIN, -POINT_MARGIN)
        clear = np.bincount(a[hits], minlength=len(rows)) == 0
        for lower in under[1:]:  # such a box may well hold its load's, so only points can tell
            if not lower.kind.structural and (points := measured_points(lower)) is not None:
                clear[clear] = are_empty(rows[clear], points, -POINT_MARGIN, FLUSH)
        on_furniture = under and not (under[0].kind.structural or under[0].is_a('carpet'))
        return clear if on_furniture else clear & ~self._blocking(rows)

    def _neighbours(
        self, rows: BoxRows, ignored: list[int], margin: float
    ) -> tuple[Indices, Indices]:
        """The pairs of a row and an obstacle that share a height, and are near enough to meet."""
        reach = np.hypot(*self._rows[:, 3:5].T) / 2 + np.hypot(*rows[0, 3:5]) / 2 + margin
        outside = np.maximum(
            rows[:, :2].min(axis=0) - self._rows[:, :2], self._rows[:, :2] - rows[:, :2].max(axis=0)
        )
        wanted = (self._ids[:, None] != ignored).all(axis=1)
        others = np.flatnonzero(wanted & (outside.max(axis=1) < reach))
        near, reach = self._rows[others], reach[others]
        level = abs(rows[:, 2:3] - near[:, 2]) < (rows[:, 5:6] + near[:, 5]) / 2 - GRAZE
        apart = (rows[:, :1] - near[:, 0]) ** 2 + (rows[:, 1:2] - near[:, 1]) ** 2
        a, b = np.nonzero(level & (apart < reach**2))
        return a, others[b]

    def _are(self, label: str, indices: Indices) -> Mask:
        found, used = np.zeros(len(self._nodes), bool), np.flatnonzero(np.bincount(indices))
        found[used] = [self._nodes[i].is_a(label) for i in used]
        return found[indices]

    def _blocking(self, rows: BoxRows) -> Mask:
        """Which boxes are in a doorway's passage."""
        if len(self._passages) == 0:
            return np.zeros(len(rows), bool)
        reach = np.hypot(*self._passages[:, 3:5].T) / 2 + np.hypot(*rows[0, 3:5]) / 2
        offsets = rows[:, None, :3] - self._passages[:, :3]
        level = abs(offsets[..., 2]) < (rows[:, 5:6] + self._passages[:, 5]) / 2
        a, b = np.nonzero(level & (np.hypot(offsets[..., 0], offsets[..., 1]) < reach))
        blocked = a[Pairs(rows[a], self._passages[b]).cover > 1e-6]
        return np.bincount(blocked, minlength=len(rows)) > 0


def _shared(pairs: Pairs) -> Volumes:
    return np.asarray(pairs.enclosed * volume(pairs.a))


def _tucked(pairs: Pairs) -> Mask:
    """Which chairs face their table and are partly under it."""
    towards = pairs.b[:, :2] - pairs.a[:, :2]
    ahead = towards[:, 0] * np.cos(pairs.a[:, 6]) + towards[:, 1] * np.sin(pairs.a[:, 6])
    facing = ahead > 0.7 * np.hypot(*towards.T)
    return np.asarray(facing & (pairs.b[:, 5] > KNEE_ROOM) & (pairs.cover < TUCKED))
