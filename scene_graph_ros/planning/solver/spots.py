"""Drawing candidate boxes for an object on one flat face of its holder."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import BoxRows, Lengths, Mask, Points
from scene_graph_ros.geometry.box import Box, box_rows, half_extents
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.predicates import Pairs
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.solver.world import footprint_of

INSIDE = frozenset({'standing in', 'lying in', 'hanging in', 'inside'})
AGAINST = ('hanging on', 'attached to', 'connected to', 'leaning against', 'build in')
BASE = 0.02  # the thickness of a container's bottom, or of a shelf's board
OVERHANG = 0.15  # the share of a footprint's side that may pass the edge of a top
CARRIED = 0.7  # the least share of a footprint that is over its holder
INSET = 0.002  # from an edge, so that rounding never puts a corner past it
SEAM = 0.02  # metres between two parts of one top
STACKED, BALANCED = 0.6, 0.35  # the longest side in a pile, and the least share over what is below


class Round(NamedTuple):
    """How many places to draw, and the gap in metres to keep from other things."""

    draws: int
    margin: float


# A roomy place is looked for first. Only a floor or a wall is large enough to need the last round.
ROUNDS = Round(600, 0.05), Round(3000, 0.0), Round(20_000, 0.0)


class Spots(ABC):
    """The places for one object on one surface of its holder, as (N, 7) rows."""

    seen = False  # whether a camera saw the surface wherever a place is drawn

    def __init__(self, box: Box, holder: Node) -> None:
        self._box, self._holder = box, holder.solid
        self._outline = footprint_of(holder) if 'outline' in holder.extra else None
        self._parts = shapely.union_all(
            [shapely.Polygon(part.corners()[:4, :2]).buffer(SEAM) for part in holder.parts]
        )

    @abstractmethod
    def draw(
        self,
        count: int,
        rng: np.random.Generator,
        near: Sequence[Box] = (),
        tight: bool = False,
        aim: Aim | None = None,
    ) -> BoxRows:
        """Up to `count` places. Half are round one of the `near` boxes, and square to it.

        Where room is `tight`, they may pass the holder's edge. With an `aim`, the first is there,
        and the others stray ever further from it.
        """

    def settled(self, rows: BoxRows) -> BoxRows:
        """Those that the holder's own shape allows, at the height at which they come to rest."""
        return rows

    def reaches(self, points: Points) -> Mask:
        """Which points the surface runs on to, from a place at their own height."""
        plan = abs(self._holder.local(points)[:, :2])
        return np.asarray((plan <= np.divide(self._holder.size[:2], 2)).all(axis=1))

    def carries(self, rows: BoxRows) -> Mask:
        """Which boxes are wholly over the holder, and within its outline if it has one."""
        reach = (abs(self._holder.local(rows[:, :3])) + half_extents(rows, self._holder.yaw))[:, :2]
        over = (reach <= np.divide(self._holder.size[:2], 2) + 1e-6).all(axis=1)
        return over & self._on_shape(rows)

    def _on_shape(self, rows: BoxRows) -> Mask:
        """Which boxes avoid the parts of the holder's box that it does not fill, as in an L."""
        # The walls along an outline keep out any box that crosses it, so its centre is enough.
        inside = np.ones(len(rows), bool)
        if self._outline is not None:
            inside &= shapely.contains_xy(self._outline, rows[:, :2])
        if not self._parts.is_empty:
            corners = (rows[:, 3:4] * [1, 1, -1, -1] + 1j * rows[:, 4:5] * [1, -1, 1, -1]) / 2
            corners = corners * np.exp(1j * rows[:, 6:]) + rows[:, :1] + 1j * rows[:, 1:2]
            inside &= shapely.contains_xy(self._parts, corners.real, corners.imag).all(axis=1)
        return inside

    def _strayed(self, aim: Aim, count: int, rng: np.random.Generator) -> Points:
        """(N, 3) points that start at the aim."""
        strays = math.hypot(*self._holder.size) * np.linspace(0, 0.8, count)[:, None] ** 3
        return np.asarray(aim[:3] + strays * rng.normal(size=(count, 3)))

    def _scattered(
        self, count: int, rng: np.random.Generator, near: Sequence[Box], aim: Aim | None, over: bool
    ) -> tuple[BoxRows, Lengths]:
        """Boxes over the holder's, and for each the (x, y) that its centre may be off the middle.

        With `over`, they may overhang.
        """
        box, holder, rows = self._box, self._holder, np.tile(self._box.row, (count, 1))
        marks = box_rows(near or [holder])[rng.integers(len(near) or 1, size=count)]
        close, quarters = (np.arange(count) % 2 == 0) & bool(near), rng.integers(5, size=count)
        square = np.where(close & (rng.random(count) < 0.7), marks[:, 6], holder.yaw)
        rows[:, 6] = np.where(quarters == 4, box.yaw, square + quarters * np.pi / 2)
        if aim:  # a later round's turned ones are for when it fits no other way
            rows[: count if count <= ROUNDS[0].draws else count // 2, 6] = aim[3]
        extent = 2 * half_extents(rows, holder.yaw)[:, :2]
        slack = (holder.size[:2] - extent * (1 - 2 * OVERHANG * over)) / 2 - INSET
        reach = (np.hypot(*marks[:, 3:5].T) + np.hypot(*box.size[:2]))[:, None] / 2 + 0.2
        around = holder.local(marks[:, :3])[:, :2] + rng.uniform(-1, 1, (count, 2)) * reach
        local = np.where(close[:, None], around, rng.uniform(-1.1, 1.1, (count, 2)) * slack)
        local = holder.local(self._strayed(aim, count, rng))[:, :2] if aim else local
        rows[:, :3] = holder.placed(np.column_stack([local.clip(-slack, slack), np.zeros(count)]))
        return rows, slack


class Level(Spots):
    """The holder's whole footprint at one height: its top, a board, or a ceiling's underside."""

    def __init__(self, box: Box, holder: Node, height: float, overhangs: bool = False) -> None:
        super().__init__(box, holder)
        self._height, self._overhangs = height, overhangs

    def draw(
        self,
        count: int,
        rng: np.random.Generator,
        near: Sequence[Box] = (),
        tight: bool = False,
        aim: Aim | None = None,
    ) -> BoxRows:
        rows, slack = self._scattered(count, rng, near, aim, over := tight and self._overhangs)
        rows[:, 2] = self._height + self._box.size[2] / 2
        rows = rows[(slack >= 0).all(axis=1)]
        if over:
            rows = rows[Pairs(rows, np.tile(self._holder.row, (len(rows), 1))).cover > CARRIED]
        return self.settled(rows[self._on_shape(rows)])


class WallFace(Spots):
    """The holder's two broad faces, with the object's back to one of them."""

    def __init__(self, box: Box, holder: Node, height: float | None) -> None:
        """Without a `height` for its bottom, it goes at eye level if there is room."""
        super().__init__(box, holder)
        self._height = height

    def draw(
        self,
        count: int,
        rng: np.random.Generator,
        near: Sequence[Box] = (),
        tight: bool = False,
        aim: Aim | None = None,
    ) -> BoxRows:
        holder, (depth, width, tall) = self._holder, self._box.size
        if holder.size[0] > holder.size[1]:
            holder = holder.facing(holder.placed(np.array([0, 1, 0])) - holder.center)
        rows, side = np.tile(self._box.row, (count, 1)), rng.choice([-1, 1], count)
        across = rng.uniform(-1, 1, count) * (holder.size[1] - width) / 2
        low, high = (-1.0, 1.0) if tight else (-0.2, 0.6)
        up = rng.uniform(low, high, count) * (holder.size[2] - tall) / 2
        if aim:
            slack = (np.subtract(holder.size, self._box.size)[1:] / 2).clip(0)
            aimed = holder.local(self._strayed(aim, count, rng))
            side = np.where(aimed[:, 0] < 0, -1, 1)
            across, up = aimed[:, 1:].clip(-slack, slack).T
        rows[:, :3] = holder.placed(np.transpose([side * (holder.size[0] + depth) / 2, across, up]))
        rows[:, 6] = holder.yaw + np.pi * (side < 0)
        if self._height is not None:
            rows[:, 2] = self._height + tall / 2
        return rows if width <= holder.size[1] and tall <= holder.size[2] else rows[:0]


def balanced(node: Node, holder: Node) -> BoxRows:
    """Rows for a small thing that is centred on a smaller, as a book is on a pile."""
    box, base = node.solid, holder.solid
    if max(*box.size, *base.size) > STACKED or box.size[2] > 2 * min(base.size[:2]):
        return np.empty((0, 7))
    center = (*base.center[:2], base.top + box.size[2] / 2)
    rows = box_rows(Box(center, box.size, base.yaw + turn) for turn in (0, np.pi / 2))
    cover = Pairs(rows, np.tile(base.row, (2, 1))).cover
    level = holder.kind.flat == 'level' or holder.kind.holds == 'top'
    return rows[np.argsort(-cover)][: (cover > BALANCED).sum() * level]
