"""Making many edits in turn. Each is solved among the boxes near it, so a building costs no more
for each thing than a room does."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Points
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import CLOSE
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.planning.goal import goal_graph
from scene_graph_ros.planning.moves import Move, plan
from scene_graph_ros.planning.sizes import folded
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.contact import MIN_POINTS
from scene_graph_ros.planning.solver.problem import HOLDING, Problem
from scene_graph_ros.planning.solver.search import solve
from scene_graph_ros.planning.solver.spots import ROUNDS
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.choices import Choice
from scene_graph_ros.planning.tidying.stacking import is_stackable

FIRST_REACH = 2.0  # metres round a thing in which floor is looked for first
# A spot is free if no more than a few points lie in it, away from its sides and above its holder.
STRAY_POINTS, SIDE_NOISE, TOP_NOISE, HEADROOM = 4, 0.03, 0.04, 0.1


class Rearrangement:
    """A room, as the edits that could be made have left it."""

    def __init__(self, graph: SceneGraph, world: World, seed: int) -> None:
        self._graph, self._before, self._world = graph, world, world.copy()
        self._seed = seed
        self._bounds = Bounds({i: node.solid for i, node in world.nodes.items()})
        self._carried = defaultdict[int, set[int]](set)
        for i, holder in world.holders.items():
            self._carried[holder].add(i)
        self._edits: list[Edit] = []
        self.moves: list[Move] = []

    def attempt(self, edit: Edit, choice: Choice) -> bool:
        """Make the `relate` edit of a choice, if there is room for it."""
        group = self._group(edit.subject)
        if edit.object in group or (edit.size and group[1:]):
            return False
        found = self._solved(edit, choice.within) if choice.within else self._exactly(edit, choice)
        if found is None:
            return False
        after, moves = found
        for i in group:
            if i in self._world.holders:
                self._carried[self._world.holders[i]].remove(i)
            self._world.nodes[i], self._world.holders[i] = after.nodes[i], after.holders[i]
            self._carried[after.holders[i]].add(i)
            self._bounds.move(i, after.nodes[i].solid)
        self._edits = [old for old in self._edits if _outlasts(old, group)] + [edit]
        self.moves += moves
        return True

    def _solved(self, edit: Edit, within: float) -> tuple[World, list[Move]] | None:
        group = self._group(edit.subject)
        for part in self._parts(edit, group):
            rng = np.random.default_rng(self._seed)
            if after := solve(Problem(part, [edit], {}), self._graph.view_yaw, None, rng):
                break
        else:
            return None
        if edit.at and math.dist(after.nodes[edit.subject].solid.center[:2], edit.at[:2]) > within:
            return None
        if group[1:]:  # what it carries may have to be set down anywhere for a while
            part, solved, after = self._world, after, self._world.copy()
            after.nodes |= {i: solved.nodes[i] for i in group}
            after.holders |= solved.holders
        moves = plan(part, after, np.random.default_rng(self._seed))
        return None if moves is None else (after, moves)

    def _exactly(self, edit: Edit, choice: Choice) -> tuple[World, list[Move]] | None:
        """Put it exactly at its aim, which is known to carry it: a past place, or a stack."""
        assert edit.at and edit.object is not None
        node, obstacles = self._world.nodes[edit.subject], choice.obstacles
        lifted = folded(node, edit.size) if edit.size else node
        moved = lifted.at(Box(edit.at[:3], lifted.solid.size, edit.at[3]))
        exempt = {node.id, edit.object, *self._world.below(edit.object)}
        near = (i for i in self._bounds.near(moved.solid) if obstacles is None or i in obstacles)
        others = (self._world.nodes[i] for i in near if i not in exempt)
        if self._carried[node.id] or any(_is_in_the_way(one, moved.solid) for one in others):
            return None
        move = Move(node.id, node.label, node.box, moved.box, edit.object)
        return World({node.id: moved}, {node.id: edit.object}, {}), [move]

    def carried(self, node_id: int) -> list[Node]:
        """What now rests directly on it."""
        return [self._world.nodes[i] for i in sorted(self._carried[node_id])]

    def stack_on(self, node_id: int) -> list[Node]:
        """It, and all that now rides on it, from the bottom up."""
        return [self._world.nodes[i] for i in self._group(node_id)]

    def graph(self) -> SceneGraph:
        if not self._edits:
            return self._graph
        return goal_graph(self._graph, Problem(self._before, self._edits, {}), self._world)

    def _group(self, node_id: int) -> list[int]:
        """It, and all that rides on it."""
        riders = sorted(self._carried[node_id])
        return [node_id, *(member for rider in riders for member in self._group(rider))]

    def _parts(self, edit: Edit, group: list[int]) -> Iterator[World]:
        """The group, and all that it could touch at the places that satisfy the edit.

        A floor may be that of a whole building, so it is offered a piece at a time, nearest first.
        """
        assert edit.object is not None
        nodes = self._world.nodes
        own, holder = nodes[edit.subject].solid, nodes[edit.object]
        boxes = (nodes[i].solid for i in group)
        radius = max(math.dist(own.center, box.center) + math.hypot(*box.size) / 2 for box in boxes)
        around = np.array(edit.at[:3] if edit.at else own.center)
        for target in _pieces(holder, around) if holder.is_a('floor') else [holder]:
            gap = CLOSE * (radius + math.hypot(*target.solid.size)) + ROUNDS[0][1]
            part = self._part([*group, *self._bounds.near(target.solid, 2 * radius + gap)])
            # A book's points are too few to show its cover, and its box says all that matters.
            part.nodes[target.id] = replace(target, points=None) if is_stackable(target) else target
            yield part

    def _part(self, ids: Iterable[int]) -> World:
        """These nodes, and all that they rest on."""
        world = self._world
        kept = dict.fromkeys(one for i in ids for one in (i, *world.below(i)))
        holders = {i: world.holders[i] for i in kept if i in world.holders}
        return replace(world, nodes={i: world.nodes[i] for i in kept}, holders=holders)


def _is_in_the_way(other: Node, box: Box) -> bool:
    """Whether a node blocks a box. In clutter all boxes overlap, so points are used if any."""
    if other.points is None:
        return not other.is_a('floor') and box.shared_volume(other.solid) > 0.01 * box.volume
    low, high = box.bottom + TOP_NOISE, max(box.top, box.bottom + HEADROOM)
    space = box.spanning(low - SIDE_NOISE, high + SIDE_NOISE)
    return bool(space.contains(other.points, -SIDE_NOISE).sum() > STRAY_POINTS)


def _pieces(floor: Node, around: Points) -> Iterator[Node]:
    """Ever larger parts of a floor round a point, and at last all of it."""
    box, reach = floor.solid, FIRST_REACH
    half = np.divide(box.size, 2)
    middle = box.local(around).clip(-half, half)
    while reach < max(half):
        low, high = np.maximum(middle - reach, -half), np.minimum(middle + reach, half)
        piece = Box.from_row(np.array([*box.placed((low + high) / 2), *(high - low), box.yaw]))
        points = floor.points
        if points is not None:
            points = points[(abs(box.local(points) - middle) < reach).all(axis=1)]
        if points is None or len(points) >= MIN_POINTS:  # or none of it has been seen
            yield replace(floor, box=piece, points=points, colors=None)
        reach *= 3
    yield floor


def _outlasts(edit: Edit, moved: list[int]) -> bool:
    """Whether an earlier edit still holds after a move. Support does, and `close by` does not."""
    return edit.predicate in HOLDING or edit.object not in moved
