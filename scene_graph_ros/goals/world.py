"""A room as boxes that rest on one another, and the test of whether a place is free."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import box_rows
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import Pairs
from scene_graph_ros.graph.relations import relate

GRAZE = 0.005  # metres of height that two boxes may share
TUCKED = 0.5  # the share of a chair that may be under the table that it faces


@dataclass
class World:
    """The nodes that have a box, and the id of what holds each one up."""

    nodes: dict[int, Node]
    holders: dict[int, int]

    @classmethod
    def of(cls, graph: SceneGraph) -> 'World':
        """Where the graph states no support, its boxes imply one."""
        nodes, stated = {node.id: node for node in graph.nodes if node.box}, graph.supports()
        objects = [i for i, node in nodes.items() if not node.kind.structural]
        implied = {} if stated.keys() >= set(objects) else relate(graph).supports()
        world = cls(nodes, {})
        for i in objects:
            edge = stated.get(i) or implied.get(i)
            if edge and edge.object in nodes and i not in (edge.object, *world.below(edge.object)):
                world.holders[i] = edge.object
        return world

    def copy(self) -> 'World':
        return World(dict(self.nodes), dict(self.holders))

    def below(self, node_id: int) -> list[int]:
        """Its holder, that one's, and so on. A ring is followed once."""
        chain: list[int] = []
        while node_id in self.holders and self.holders[node_id] not in chain:
            chain.append(node_id := self.holders[node_id])
        return chain

    def carried(self, node_id: int) -> list[int]:
        """What rests directly on it."""
        return [i for i, holder in self.holders.items() if holder == node_id and i in self.nodes]


class Obstacles:
    """Boxes to keep out of. Floors are not among them: their boxes may be thick and uneven."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = [
            node
            for node in nodes
            if node.box and not node.is_a('floor') and not node.is_a('carpet')
        ]
        self._rows = box_rows(node.box for node in self._nodes if node.box)
        self._ids = np.array([node.id for node in self._nodes], np.int64)

    def clear_of(
        self, node: Node, rows: Array, exempt: Iterable[int], margin: float = 0.0
    ) -> Array:
        """Which of these (N, 7) boxes for a node keep `margin` from all but the `exempt` ones."""
        others = np.flatnonzero(~np.isin(self._ids, list(exempt)))
        near = self._rows[others]
        reach = np.hypot(near[:, 3], near[:, 4]) / 2 + np.hypot(rows[0, 3], rows[0, 4]) / 2 + margin
        level = abs(rows[:, 2:3] - near[:, 2]) < (rows[:, 5:6] + near[:, 5]) / 2 - GRAZE
        a, b = np.nonzero(
            level & ((rows[:, :1] - near[:, 0]) ** 2 + (rows[:, 1:2] - near[:, 1]) ** 2 < reach**2)
        )
        pairs = Pairs(rows[a], near[b])
        hits = (pairs.cover > 1e-6) | (pairs.level_gap < margin)
        if node.is_a('chair'):
            towards = pairs.b[:, :2] - pairs.a[:, :2]
            ahead = towards[:, 0] * np.cos(pairs.a[:, 6]) + towards[:, 1] * np.sin(pairs.a[:, 6])
            tables = np.array([self._nodes[i].is_a('table') for i in others], bool)[b]
            hits &= ~(tables & (pairs.cover < TUCKED) & (ahead > 0.7 * np.hypot(*towards.T)))
        return np.bincount(a[hits], minlength=len(rows)) == 0
