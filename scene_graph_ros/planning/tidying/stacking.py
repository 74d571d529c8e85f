"""Squaring books and papers into stacks, which is right even where their names are not exact."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scene_graph_ros.geometry.arrays import groups
from scene_graph_ros.geometry.box import Box, box_rows, compare_footprints, near_pairs
from scene_graph_ros.geometry.neighbours import components
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import Kind
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import SURE, Beliefs, is_well_seen
from scene_graph_ros.planning.tidying.choices import Choice, name_of, yaw_along
from scene_graph_ros.planning.tidying.folding import packed_size

NEAR, SAME_LEVEL = 2.0, 0.12  # metres apart, along a top and in height, for one stack
ADJOINING = 0.15  # metres between two tables that make one top
BOOK_SIDES = 0.1, 0.45  # metres; an unnamed thing of another size is no book
TALLEST_STACK = 0.3
OVERHANG = 1.3  # the most by which a thing's area may exceed that of the one below
ASKEW, PARALLEL = math.radians(15), math.radians(8)


def is_reading_matter(kind: Kind) -> bool:
    return kind.is_a('book') or kind.is_a('paper')


def is_flat(box: Box) -> bool:
    """A book that stands upright is not, and nor is a strip."""
    *sides, height = box.size
    return height < 0.6 * min(sides) and max(sides) < 3 * min(sides)


def is_stackable(node: Node) -> bool:
    return is_reading_matter(node.kind) and is_flat(node.solid)


def onto_stack(node: Node, stack: Sequence[Node]) -> Choice | None:
    """Squarely on the top one, if it would not overhang or make the stack too tall."""
    top, size = stack[-1], packed_size(node)
    height = top.solid.top + size[2] - stack[0].solid.bottom
    if height > TALLEST_STACK or size[0] * size[1] > OVERHANG * math.prod(top.solid.size[:2]):
        return None
    at = *top.solid.center[:2], top.solid.top + size[2] / 2, yaw_along(node, top)
    reason = f'it is squared into a stack with {name_of(stack[0])}'
    return Choice(top, reason, 'lying on', at, within=0, size=size)


class Stacker:
    """Finds the books and papers that lie loose on the tops of one map."""

    def __init__(self, world: World, beliefs: Beliefs) -> None:
        self._world, self._beliefs = world, beliefs
        self._walls = [node.solid for node in world.nodes.values() if node.is_a('wall')]

    def accepts(self, node: Node) -> bool:
        """Whether it may go in a stack. An unnamed thing may, if it looks most like a book."""
        if not is_flat(box := node.solid):
            return False
        if not node.kind.broad:
            sure = self._beliefs.sureness(node, is_reading_matter) >= SURE
            return is_reading_matter(node.kind) and sure
        fits = BOOK_SIDES[0] < min(box.size[:2]) and max(box.size[:2]) < BOOK_SIDES[1]
        return fits and is_reading_matter(self._beliefs.likeliest(node))

    def piles(self, nodes: Iterable[Node]) -> Iterator[list[Node]]:
        """Each set of these that should make one stack, the largest first."""
        holders = {
            node.id: holder
            for node in nodes
            if (holder := self._world.holder(node.id)) and holder.kind.holds == 'top'
            if self.accepts(node)
        }
        if not holders:
            return
        lying, tops = [self._world.nodes[i] for i in holders], self._tops()
        rows = box_rows(node.solid for node in lying)
        a, b = near_pairs(rows, NEAR)
        top, level = np.array([tops[one.id] for one in holders.values()]), rows[:, 2]
        joined = (top[a] == top[b]) & (abs(level[a] - level[b]) < SAME_LEVEL)
        joined &= np.linalg.norm(rows[a, :2] - rows[b, :2], axis=1) < NEAR
        for members in groups(components(len(rows), a[joined], b[joined])).values():
            yield from self._sorted([lying[i] for i in members])

    def squared(self, node: Node) -> Choice | None:
        """Where it is, but gathered up and parallel to its table. None if it is neat already."""
        box, size, holder = node.solid, packed_size(node), self._world.holder(node.id)
        assert holder
        turn = _turn(box.yaw, holder.solid.yaw) if self._is_square(holder) else 0
        if size != box.size:
            reason = 'these papers are spread out, and are gathered into a pile'
        elif abs(turn) > ASKEW and is_well_seen(node):
            reason = f'it lies {math.degrees(abs(turn)):.0f} degrees askew on the {holder.label}'
        else:
            return None
        # Depth noise makes the box of a few sheets thick, and their points say where they lie.
        points = node.points if size != box.size else None
        bottom = box.bottom if points is None else float(np.median(points[:, 2]))
        at = *box.center[:2], bottom + size[2] / 2, box.yaw + turn
        return Choice(holder, reason, 'lying on', at, within=0, size=size)

    def _sorted(self, nodes: list[Node]) -> Iterator[list[Node]]:
        """Books and papers each make a stack of their own, unless one would be left alone."""
        sorts = defaultdict[bool, list[Node]](list)
        for node in nodes:
            sorts[self._beliefs.likeliest(node).is_a('paper')].append(node)
        for pile in sorts.values() if min(map(len, sorts.values())) > 1 else [nodes]:
            yield sorted(pile, key=_areas, reverse=True)

    def _tops(self) -> dict[int, int]:
        """A number for each holder. Tables that adjoin share one, as do the pieces of a table."""
        tops = [node for node in self._world.nodes.values() if node.kind.holds == 'top']
        rows = box_rows(node.solid for node in tops)
        a, b = near_pairs(rows, ADJOINING)
        touch = compare_footprints(rows[a], rows[b])[0] < ADJOINING
        numbers = components(len(tops), a[touch], b[touch]).tolist()
        return {node.id: number for node, number in zip(tops, numbers, strict=True)}

    def _is_square(self, table: Node) -> bool:
        """Whether its box shows the direction of its edges. That of a piece of it does not."""
        if table.attributes.get('shape') == 'round':
            return False
        turns = (abs(_turn(table.solid.yaw, wall.yaw)) for wall in self._walls)
        return table.points is None or min(turns, default=math.inf) < PARALLEL


def _turn(yaw: float, other: float) -> float:
    """The least turn that makes a box's sides parallel to another's."""
    return math.remainder(other - yaw, math.pi / 2)


def _areas(node: Node) -> tuple[float, float]:
    return round(math.prod(packed_size(node)[:2]), 6), math.prod(node.solid.size[:2])
