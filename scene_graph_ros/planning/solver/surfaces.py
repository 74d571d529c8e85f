"""The surfaces of a holder that can carry an object: measured ones, boards and containers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Mask, Points
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.geometry.grid import estimate_normals
from scene_graph_ros.geometry.neighbours import nearest
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.predicates import Pairs, bottom
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.solver.contact import (
    FLUSH,
    are_empty,
    landing_offsets,
    measured_points,
    surface_offsets,
)
from scene_graph_ros.planning.solver.spots import AGAINST, BASE, INSIDE, Level, Spots, WallFace

OPEN_TOPPED = ('sink', 'bathtub', 'bowl', 'basket', 'tray', 'cup', 'vase', 'trash can', 'bucket')
NOISE = 0.01  # metres that an object's sides may reach into its holder's points
WALL_NOISE = 0.025  # the same for a container, whose thin walls are mapped as thick ones
LUMPS = 0.08  # metres that a bed or a sofa may stray from level, where no flatter place is free
SINK = 0.05  # metres that a soft thing sinks into the highest lump under it
FEET = 0.1  # metres; a level part of furniture that is lower is its feet, or floor
SEEN_TOP = 0.15  # a top counts as seen once this share of it, or SEEN_AREA, has points
SEEN_AREA = 0.05  # square metres
SAME_BOARD = 0.1  # metres between the bottoms of things that stand on one board


@dataclass(frozen=True)
class Placement:
    """An object that is to go on, in or against a holder, and what is known about the holder."""

    box: Box
    holder: Node
    predicate: str = 'standing on'
    height: float | None = None  # of its bottom, where it stays on a holder that it is on already
    contents: Sequence[Box] = ()  # what else the holder carries
    vacated: Sequence[Box] = ()  # what it carried until now
    aim: Aim | None = None
    rough: bool = False  # whether the room's boxes were drawn loosely
    soft: bool = False  # whether the object takes the shape of what it lies on, as a pillow does


def is_soft(holder: Node) -> bool:
    """Whether it is a bed or a seat, whose surface is lumpy."""
    return holder.kind.holds == 'seat' and holder.is_a('furniture')


def surfaces(placement: Placement) -> list[Spots]:
    """Where to look for a place, the most trusted surface first."""
    box, holder, height = placement.box, placement.holder, placement.height
    if holder.is_a('ceiling'):
        return [Level(box, holder, holder.solid.bottom - box.size[2] if height is None else height)]
    if holder.is_a('floor'):
        level = Level(box, holder, holder.solid.top if height is None else height, placement.rough)
        # With an aim, the user vouches for floor that no camera saw.
        points = None if placement.aim else measured_points(holder)
        return [level] if points is None else [Measured(placement, points), level]
    if placement.predicate in AGAINST:
        return [WallFace(box, holder, height)]
    # A made-up shape's top is its box's, so its points matter only for a seat or a shelf.
    plain = 'shape' in holder.extra and not (holder.kind.holds == 'seat' or holder.is_a('shelf'))
    points = None if plain else measured_points(holder)
    return list((_within if placement.predicate in INSIDE else _upon)(placement, points))


def _upon(placement: Placement, points: Points | None) -> Iterator[Spots]:
    holder, base, top_unseen = placement.holder, placement.holder.solid, True
    if points is not None:
        upper = base.top - max(0.1, base.size[2] / 3)
        lowest = base.bottom + FEET * (base.size[2] > 2 * FEET)
        only_top = holder.kind.holds in ('top', '')
        yield (measured := Measured(placement, points, max(upper, lowest) if only_top else lowest))
        enough = min(SEEN_TOP * base.size[0] * base.size[1], SEEN_AREA)
        # The top of a seat's box is that of its back.
        top_unseen = measured.area_above(upper) < enough and holder.kind.holds != 'seat'
        if placement.soft and is_soft(holder):
            yield Heaped(placement, points, lowest)
    yield from _boards(placement, points)
    if top_unseen:
        height = base.top if placement.height is None else placement.height
        yield Compartment(placement, points, height, overhangs=True)
    if placement.aim and any(map(holder.is_a, OPEN_TOPPED)):  # as a bottle stands on a sink
        yield from _within(placement, points)


def _within(placement: Placement, points: Points | None) -> Iterator[Spots]:
    if points is not None and placement.holder.is_a('furniture'):
        yield Measured(
            placement, points, highest=placement.holder.solid.top - placement.box.size[2]
        )
    elif points is not None:
        yield Pile(placement, points, from_above=True)
    yield from _boards(placement, points)
    yield Pile(placement, points, from_above=False)  # behind a door, or under a lid


def _boards(placement: Placement, points: Points | None) -> Iterator[Spots]:
    """A shelf has a board wherever something stands in it, or is aimed to. The highest first."""
    if not placement.holder.is_a('shelf'):
        return
    shelf, tall = placement.holder.solid, placement.box.size[2]
    aimed = [placement.aim[2] - tall / 2] if placement.aim else []
    standing = [one.bottom for one in (*placement.vacated, *placement.contents)]
    boards: list[float] = []
    for height in (*aimed, *sorted(standing)):
        apart = all(abs(height - other) > SAME_BOARD for other in (*boards, shelf.top))
        if apart and shelf.bottom <= height < shelf.top:
            boards.append(height)
    above = shelf.top
    for height in sorted(boards, reverse=True):
        if height + tall <= above - BASE:
            yield Compartment(placement, points, height)
        above = height


class Compartment(Level):
    """A level that no camera saw. The holder's points show only what is in the way."""

    def __init__(
        self, placement: Placement, points: Points | None, height: float, overhangs: bool = False
    ) -> None:
        super().__init__(placement.box, placement.holder, height, overhangs)
        self._points = points

    def settled(self, rows: BoxRows) -> BoxRows:
        return rows if self._points is None else _clear_of(rows, self._points)


class Pile(Compartment):
    """The inside of a container. An object lands on its bottom, or on what is in it already."""

    def __init__(self, placement: Placement, points: Points | None, from_above: bool) -> None:
        """`from_above` lowers it through the opening that the points show."""
        super().__init__(placement, points, placement.holder.solid.bottom + BASE)
        self._from_above, self._rim = from_above, placement.holder.solid.top
        self._contents = [one for one in placement.contents if one.bottom < self._rim]
        if placement.holder.is_a('furniture'):
            # Nothing is heaped in a cupboard, unless it is aimed there, as folded clothes are.
            aimed = placement.aim is not None
            self._contents = [one for one in self._contents if aimed and one.top < self._rim]

    def settled(self, rows: BoxRows) -> BoxRows:
        rises = np.zeros(len(rows))
        if self._from_above and self._points is not None:
            rises = landing_offsets(rows, self._points, -WALL_NOISE)
        for other in self._contents:
            over = Pairs(rows, np.tile(other.row, (len(rows), 1))).cover > 0
            rises = np.maximum(rises, over * (other.top - self._height))
        rows = rows + np.outer(rises, np.eye(7)[2])
        rows = rows[(rises == 0) | (bottom(rows) < self._rim - BASE)]
        return (
            rows
            if self._points is None
            else rows[are_empty(rows, self._points, -WALL_NOISE, FLUSH)]
        )


class Measured(Spots):
    """Wherever the holder's points are level, between two heights."""

    seen = True

    def __init__(
        self, placement: Placement, points: Points, lowest: float = -np.inf, highest: float = np.inf
    ) -> None:
        super().__init__(placement.box, placement.holder)
        x, y, z = self._holder.size
        self._spacing = max(float(np.sqrt((x * y + x * z + y * z) / len(points))), 0.02)
        upward = abs(estimate_normals(points - self._holder.center, 2 * self._spacing)[:, 2])
        self._points, heights = points, points[:, 2]
        self._level = points[(upward > 0.9) & (heights > lowest) & (heights < highest)]
        hidden = [self._under(box) for box in placement.vacated]
        self._level = np.vstack([self._level, *hidden])
        self._surface = np.vstack([points, *hidden])
        self._soft = is_soft(placement.holder)
        self._overhangs = placement.predicate not in INSIDE and not placement.holder.is_a('floor')

    def _under(self, box: Box) -> Points:
        """Points for the patch that a thing hid by standing on it, level with those round it."""
        beside = self._level[box.spanning(box.bottom, box.bottom).contains(self._level, 3 * FLUSH)]
        height = float(np.median(beside[:, 2])) if len(beside) else box.bottom
        counts = (np.divide(box.size[:2], self._spacing).astype(int) + 3).tolist()
        x, y = np.meshgrid(*(np.linspace(-0.5, 0.5, count) for count in counts))
        # The mapper gives a thing's lowest voxels to neither, so the patch is a little larger.
        grid = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]) * np.add(box.size, FLUSH)
        return np.column_stack([box.placed(grid)[:, :2], np.full(len(grid), height)])

    def area_above(self, height: float) -> float:
        """Square metres of level surface."""
        return float((self._level[:, 2] > height).sum() * self._spacing**2)

    def reaches(self, points: Points) -> Mask:
        cell, digits = (1.2 * self._spacing, 1.2 * self._spacing, FLUSH), 1 << np.array([0, 20, 40])
        around = self._level / cell + Box((0, 0, 0), (1, 1, 1)).corners()[:, None]
        cells, asked = (np.floor(one).astype(np.int64) @ digits for one in (around, points / cell))
        return np.isin(asked, cells)

    def draw(
        self,
        count: int,
        rng: np.random.Generator,
        near: Sequence[Box] = (),
        tight: bool = False,
        aim: Aim | None = None,
    ) -> BoxRows:
        if len(level := self._level) == 0:
            return box_rows([])
        rows, slack = self._scattered(count, rng, near, aim, self._overhangs)
        feet, tall = level[rng.integers(len(level), size=count)], self._box.size[2]
        if aim:
            rows[:, 2] = aim[2] - tall / 2
            feet = np.vstack([rows[:1, :3], level[nearest(level, rows[1:, :3])[:, 0]]])
        elif near:
            feet[::2] = level[nearest(level[:, :2], rows[::2, :2])[:, 0]]
        rows[:, :3] = feet + np.array([0, 0, tall / 2])
        rows = rows[(abs(self._holder.local(feet)[:, :2]) <= slack + 1e-9).all(axis=1)]
        rows = np.unique(rows[self._on_shape(rows)], axis=0)
        return self._resting(rows, LUMPS if tight and self._soft else FLUSH)

    def settled(self, rows: BoxRows) -> BoxRows:
        return self._resting(rows, FLUSH)

    def _resting(self, rows: BoxRows, flush: float) -> BoxRows:
        rises = surface_offsets(rows, self._surface, 2.5 * self._spacing, flush)
        rows, rises = rows[np.isfinite(rises)], rises[np.isfinite(rises)]
        return _clear_of(rows + np.outer(rises, np.eye(7)[2]), self._points, flush)


class Heaped(Measured):
    """Across the lumps of a bed or a seat, for a soft thing that is too large for a level place."""

    def _resting(self, rows: BoxRows, flush: float) -> BoxRows:
        rises = (landing_offsets(rows, self._points, -LUMPS) - SINK).clip(0)
        return np.asarray((rows + np.outer(rises, np.eye(7)[2]))[rises < 2 * LUMPS])


def _clear_of(rows: BoxRows, points: Points, flush: float = FLUSH) -> BoxRows:
    """The boxes that no part of the holder pokes into, such as an arm, a rim or a board above."""
    return np.asarray(rows[are_empty(rows, points, -NOISE, flush)])
