"""Which collision shapes a motion planner must be sent, to follow a changing graph."""

from typing import NamedTuple

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.collision import collision_shapes, is_obstacle
from scene_graph_ros.planning.solver.bounds import Bounds

STILL = 0.01  # metres that a box's corners may move
GROWTH = 1.2  # the factor by which a node's points may grow or shrink in number


class Diff(NamedTuple):
    added: dict[int, tuple[Box, ...]]  # or changed
    removed: list[int]


class SceneFollower:
    """Remembers the shapes that it has sent, so that only changed objects are computed again."""

    def __init__(self) -> None:
        self._sent: dict[int, Node] = {}
        self._frame_id = ''
        self.shapes: dict[int, tuple[Box, ...]] = {}

    def update(self, graph: SceneGraph) -> Diff:
        nodes = {node.id: node for node in graph.nodes if is_obstacle(node)}
        known = self._sent if graph.frame_id == self._frame_id else {}
        changed = {i for i, node in nodes.items() if i not in known or _differs(known[i], node)}
        removed = sorted(self._sent.keys() - nodes.keys())
        # A table's shapes leave room for what is on it, so they follow that too.
        bounds = Bounds({i: node.solid for i, node in nodes.items()})
        touched = [nodes[i] for i in changed] + [
            known[i] for i in (*changed, *removed) if i in known
        ]
        around = {
            i for node in touched if not node.kind.structural for i in bounds.near(node.solid)
        }
        fresh = collision_shapes(graph, sorted(changed | around))
        added = {i: own for i, own in fresh.items() if i in changed or own != self.shapes[i]}
        self._sent = {i: nodes[i] if i in fresh else known[i] for i in nodes}
        self.shapes = {i: fresh.get(i) or self.shapes[i] for i in nodes}
        self._frame_id = graph.frame_id
        return Diff(added, removed)


def _differs(old: Node, new: Node) -> bool:
    fewer, more = sorted(0 if node.points is None else len(node.points) for node in (old, new))
    moved = abs(old.solid.corners() - new.solid.corners()).max() > STILL
    return bool(old.label != new.label or moved or more > GROWTH * fewer)
