"""How far to trust a mapped node's name.

About one name in four is wrong, so the question is never only whether a name is right. It is
whether a move is right for everything that the node could be.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from scene_graph_ros.geometry.arrays import Costs, Lengths, softmax
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import Kind, kind_of
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.perception.embedding import MODEL

SURE = 0.6  # the least `sureness` at which a thing is moved
# Nats: for a cosine of 1, for each step of rarity, and for the squared log of an excess in size.
PER_COSINE, PER_RARITY, PER_OVERSIZE = 150.0, 1.5, 20.0
SLACK = 0.06  # metres by which a mapped box exceeds its object
LEAST_CHANCE = 0.005
WELL_SEEN = 150  # points
CLEARLY = 2.0  # times as likely as the next class
LEAST_SEEN = 0.75  # the share of its class's least length and height that a whole thing shows


def is_guessed(node: Node) -> bool:
    """Whether a network named it. A person's label has a confidence of 1, or none."""
    return node.confidence is not None and node.confidence < 1


def is_whole(node: Node) -> bool:
    """False for a guess that is too small for its class, since that is a piece of something."""
    small, _ = node.kind.misfit(max(node.solid.size[:2]), node.solid.size[2])
    return not is_guessed(node) or small * LEAST_SEEN <= 1


def is_well_seen(node: Node) -> bool:
    """Whether its box is good enough to say which way it is turned."""
    return node.points is None or len(node.points) > WELL_SEEN


def family_of(kind: Kind) -> Callable[[Kind], bool]:
    """A test for its broadest class that can be recognised: any chair, for an office chair."""
    narrow = (one.name for one in map(kind_of, reversed(kind.hierarchy)) if not one.broad)
    family = next(narrow, kind.name)
    return lambda other: other.is_a(family)


class Beliefs:
    """A second opinion on the names of one map, from each node's embedding and size."""

    def __init__(self, graph: SceneGraph) -> None:
        # Another model's classes would have to be embedded first, which takes many seconds.
        self._comparable = graph.embedding_model == MODEL
        self._known: dict[int, dict[Kind, float]] = {}

    def sureness(self, node: Node, holds: Callable[[Kind], bool]) -> float:
        """From 0 to 1: the mean of its confidence and the chance that `holds` is true of it."""
        if not is_guessed(node):
            return 1.0
        assert node.confidence is not None
        if not (chances := self._chances(node)):
            return node.confidence
        return (node.confidence + sum(p for kind, p in chances.items() if holds(kind))) / 2

    def in_family(self, node: Node) -> float:
        """The sureness that it is roughly what its name says."""
        return self.sureness(node, family_of(node.kind))

    def likeliest(self, node: Node) -> Kind:
        """Its own class; or, if that is a broad one, a class that it clearly looks most like."""
        chances = self._chances(node) if node.kind.broad and node.confidence != 1 else {}
        first, second, *_ = *sorted(chances.values(), reverse=True), 0, 0
        return max(chances, key=chances.__getitem__) if first > CLEARLY * second else node.kind

    def _chances(self, node: Node) -> dict[Kind, float]:
        if not self._comparable or node.embedding is None:
            return {}
        if node.id not in self._known:
            table, (*sides, height) = class_table(), node.solid.size
            size = np.array([max(sides), min(sides), height]) - SLACK
            excess = np.log((size / self._largest).clip(1))
            odds = PER_COSINE * (table.embeddings @ node.embedding) - self._rarities
            chances = softmax(odds - PER_OVERSIZE * (excess**2).sum(axis=1))
            likely = np.flatnonzero(chances > LEAST_CHANCE)
            self._known[node.id] = {table.kinds[i]: float(chances[i]) for i in likely}
        return self._known[node.id]

    @cached_property
    def _largest(self) -> Lengths:
        return np.array([(k.length[1], k.width[1], k.height[1]) for k in class_table().kinds])

    @cached_property
    def _rarities(self) -> Costs:
        return PER_RARITY * np.array([kind.rarity for kind in class_table().kinds])
