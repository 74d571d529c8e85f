"""Which of a goal's moves a newer graph of the room shows to be done."""

import math

from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import CONTACT
from scene_graph_ros.planning.moves import Move
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.world import World

NEAR_ENOUGH, SQUARE_ENOUGH = 0.15, 0.5  # metres and radians
REFIT = 0.3  # of a box's diagonal: how much its centre and sides change between two looks
AROUND = 1.5  # metres; the things this near a spot show whether a map covers it
RENAMED = 0.01  # metres that another label adds to a distance, which only settles ties


class Progress:
    """Compares a live graph with a goal. It trusts boxes over ids and labels, which may change."""

    def __init__(self, before: SceneGraph, goal: SceneGraph, live: SceneGraph) -> None:
        self._before, self._goal, self._live = _Nodes(before), _Nodes(goal), _Nodes(live)
        self._world = World.of(before)

    def is_done(self, move: Move) -> bool:
        old = self._before.by_id.get(move.id)
        if move.end is not None:
            return any(self._arrived(move, node, old) for node in self._live.near(move.end))
        return old is not None and self._covers(old) and not self._still_there(old)

    def _arrived(self, move: Move, node: Node, old: Node | None) -> bool:
        """Whether this node is the moved object at its goal. It may have been given a new id."""
        assert move.end
        if node.id == move.id and move.start:
            ours = True
        elif node.id == move.id:
            placed = Node(move.id, move.label, move.end)
            replaced = old is None or _distance(node, placed) < _distance(node, old)
            ours = node.is_a(move.label) and replaced
        else:
            ours = node.id not in self._before.by_id and node.is_a(move.label)
        box = node.solid
        square = not node.kind.backed or abs(wrap(box.yaw - move.end.yaw)) < SQUARE_ENOUGH
        if move.start and math.dist(move.start.center, move.end.center) < NEAR_ENOUGH:
            square &= box.iou(move.end) >= box.iou(move.start)  # it is only turned or folded
        return ours and square and math.dist(box.center, move.end.center) < NEAR_ENOUGH

    def _still_there(self, old: Node) -> bool:
        """Whether a removed object is still mapped: in its old place, or elsewhere by its id."""
        suspects = [node for node in self._live.near(old.solid) if _same_box(node, old)]
        if own := self._live.by_id.get(old.id):
            if not own.box:
                return True
            if own.kind.akin(old.kind) or _resizing(own, old) < _tolerance(old):
                suspects.append(own)
        return any(not self._explained(node, old) for node in suspects)

    def _explained(self, node: Node, old: Node) -> bool:
        """Whether a live node is rather one that the goal has, such as the replacement."""
        return any(
            _same_box(node, one) and _distance(node, one) < _distance(node, old)
            for one in self._goal.near(node.solid)
        )

    def _covers(self, old: Node) -> bool:
        """Whether the live map has what was under the thing, and most of what was round it."""
        chain = (self._world.nodes[i] for i in self._world.below(old.id))
        base = next(filter(self._stays, chain), None)
        if base and not any(
            node.id == base.id or node.kind.akin(base.kind) or _same_box(node, base)
            for node in self._live.near(old.solid)
        ):
            return False
        around = [
            node
            for node in self._before.near(old.solid, AROUND)
            if self._stays(node) and not node.kind.structural
        ]
        found = sum(
            any(one.id == node.id or _same_box(one, node) for one in self._live.near(node.solid))
            for node in around
        )
        return 2 * found >= len(around) and bool(self._live.by_id or not self._goal.by_id)

    def _stays(self, node: Node) -> bool:
        return self._goal.by_id.get(node.id, Node(node.id, '')).box == node.box


class _Nodes:
    def __init__(self, graph: SceneGraph) -> None:
        self.by_id = {node.id: node for node in graph.nodes}
        self._bounds = Bounds({node.id: node.box for node in graph.nodes if node.box})

    def near(self, box: Box, margin: float = CONTACT) -> list[Node]:
        return [self.by_id[i] for i in self._bounds.near(box, margin)]


def _resizing(one: Node, other: Node) -> float:
    """Half the change of the sides, whichever way each box is turned."""
    a, b = ((*sorted(node.solid.size[:2]), node.solid.size[2]) for node in (one, other))
    return math.dist(a, b) / 2


def _distance(one: Node, other: Node) -> float:
    apart = math.dist(one.solid.center, other.solid.center) + _resizing(one, other)
    return apart + RENAMED * (one.label != other.label)


def _tolerance(node: Node) -> float:
    return max(NEAR_ENOUGH, REFIT * math.hypot(*node.solid.size))


def _same_box(one: Node, other: Node) -> bool:
    return _distance(one, other) < _tolerance(other)
