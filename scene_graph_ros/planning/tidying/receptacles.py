"""The places of one map that things can be put, nearest first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from scene_graph_ros.geometry.neighbours import nearest
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import Beliefs, is_whole
from scene_graph_ros.planning.tidying.belonging.references import References
from scene_graph_ros.planning.tidying.choices import distance

TRIED = 6  # receptacles, for each thing
HIGHEST = 1.5  # metres from the floor to the bottom of a shelf that can be reached
LEAST_SURENESS, WELL_NAMED = 0.5, 0.7  # of a receptacle's name
ON_THE_FLOOR = ('basket', 'crate')  # one on a table is for fruit or post
# Rooms whose receptacles are only for what is already there.
PRIVATE = ('bathroom', 'garage', 'workshop')


class Nearest:
    """Some nodes that would do equally well, of which only the nearest are worth trying."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes, self.ids = nodes, {node.id for node in nodes}
        self._centers = np.array([node.solid.center for node in nodes])

    def to(self, node: Node) -> list[Node]:
        (ranked,) = nearest(self._centers, np.array([node.solid.center]), TRIED + 1)
        found = (self.nodes[i] for i in ranked)
        return [other for other in found if other.id != node.id]


class Receptacles:
    """The places to put things. We choose among `by_label`; a household may name any node."""

    def __init__(
        self, graph: SceneGraph, world: World, references: References, beliefs: Beliefs
    ) -> None:
        self._beliefs = beliefs
        self._world, self._floors = world, world.floors()
        self._private = {room.id for room in graph.rooms if room.label in PRIVATE}
        groups = defaultdict[str, list[Node]](list)
        for node in filter(self._is_usable, world.nodes.values()):
            groups[node.label].append(node)
        self.by_label = {label: Nearest(own) for label, own in groups.items()}
        self._named = cache(partial(_named, references))

    def _is_usable(self, node: Node) -> bool:
        bottom, holder = node.solid.bottom, self._world.holder(node.id)
        floor = max((f.top for f in self._floors if f.bottom < bottom + 0.3), default=bottom)
        raised = holder is not None and not holder.is_a('floor') and node.kind.name in ON_THE_FLOOR
        return bottom - floor < HIGHEST and not raised and self.is_trusted(node)

    def is_trusted(self, node: Node) -> bool:
        return is_whole(node) and self._beliefs.in_family(node) >= LEAST_SURENESS

    def near(self, node: Node, label: str) -> list[Node]:
        found = self.by_label[label].to(node)
        return [one for one in found if one.room == node.room or one.room not in self._private]

    def of_classes(self, node: Node, classes: Sequence[str]) -> list[Node]:
        """The receptacles of these classes: by room, then trust, class and distance."""
        ranks: dict[int, tuple[float, ...]] = {}
        for rank, name in enumerate(classes):
            for label in (k for k, alike in self.by_label.items() if alike.nodes[0].is_a(name)):
                for one in self.near(node, label):
                    away = one.room != node.room and not one.is_a('floor')
                    sure = round(self._beliefs.in_family(one), 1)
                    order = away, sure < WELL_NAMED, rank, -sure, distance(one, node)
                    ranks.setdefault(one.id, order)
        return [self._world.nodes[i] for i in sorted(ranks, key=ranks.__getitem__)]

    def called(self, node: Node, place: str) -> Iterator[Node]:
        """The receptacles that a household's word names. Exact labels come before subclasses."""
        return (one for alike in self._named(place) for one in alike.to(node))

    def is_called(self, holder: Node, place: str) -> bool:
        return any(holder.id in alike.ids for alike in self._named(place))


def _named(references: References, place: str) -> list[Nearest]:
    groups = defaultdict[tuple[int, ...], list[Node]](list)
    for number, name in enumerate(references.names_in(place)):
        for node in references.nodes(name):
            if node.box:
                synonym = plain(node.label) != plain(name)
                groups[(number, *references.breadth(name, node), synonym)].append(node)
    return [Nearest(groups[key]) for key in sorted(groups)]
