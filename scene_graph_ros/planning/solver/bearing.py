"""For a graph with no boxes: what holds each object up, and which boxes may overlap."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.planning.solver.spots import INSIDE

VAGUE = frozenset({'supported by', 'build in', 'cover'})
UPON = VAGUE | {'standing on', 'lying on'}
JOINED = frozenset({'part of', 'belonging to', 'cover', 'build in'})


def _certainty(edge: Edge) -> tuple[bool, ...]:
    return (
        edge.predicate != 'inside',
        edge.predicate not in UPON - VAGUE,
        edge.predicate not in SUPPORT,
    )


class Bearing:
    """The supports of a graph's objects.

    `base` has the edge that sets each object's height, and `wall` the edge to the wall at its back.
    An object with neither stands on the ground. `assumed` has the supports that the graph did not
    state. If `lenient`, a vague predicate such as `supported by` means touching rather than resting
    on.
    """

    def __init__(self, graph: SceneGraph, rng: np.random.Generator, lenient: bool) -> None:
        self._graph, self.base, self.wall = graph, dict[int, Edge](), dict[int, Edge]()
        self.assumed: list[Edge] = []
        loose, resting = dict[int, Edge](), (UPON - VAGUE if lenient else UPON) | INSIDE
        for edge in sorted(graph.edges, key=_certainty):
            node, other = graph.node(edge.subject), graph.node(edge.object)
            if node.kind.structural or edge.predicate not in SUPPORT | INSIDE | JOINED:
                continue
            if other.is_a('wall'):
                self.wall.setdefault(node.id, edge)
            elif other.kind.structural or edge.predicate in resting:
                if node.id not in self.base and node.id not in self.below(other.id):
                    self.base[node.id] = edge
            else:
                loose.setdefault(node.id, edge)
        for node in sorted(graph.nodes, key=lambda node: node.id in loose):
            if not node.kind.structural and node.id not in self.base:
                self._assume(node, loose.get(node.id), rng)

    def below(self, node_id: int) -> Iterator[int]:
        """The node, then what it rests on, then what that rests on, down to the ground."""
        yield node_id
        while node_id in self.base:
            yield (node_id := self.base[node_id].object)

    def _assume(self, node: Node, against: Edge | None, rng: np.random.Generator) -> None:
        floors, walls = ([n.id for n in self._graph.nodes if n.is_a(c)] for c in ('floor', 'wall'))
        hung = self.wall.get(node.id)
        if hung and hung.predicate != 'leaning against':
            return
        shared = self.base.get(against.object) if against else None
        if shared and shared.predicate in UPON and node.id not in self.below(shared.object):
            self._rest(node, shared.object)
        elif against and (shared := self.wall.get(against.object)):
            self.wall[node.id] = Edge(node.id, node.kind.hangs, shared.object)
        elif walls and node.kind.on[0] == 'wall' and not (hung or against):
            self.wall[node.id] = Edge(node.id, node.kind.hangs, int(rng.choice(walls)))
            self.assumed.append(self.wall[node.id])
        elif floors:
            self._rest(node, floors[0])

    def _rest(self, node: Node, holder: int) -> None:
        self.base[node.id] = Edge(node.id, f'{node.kind.posture} on', holder)
        self.assumed.append(self.base[node.id])

    def nested(self) -> set[frozenset[int]]:
        """The pairs whose boxes may overlap: a thing and its holders, or a whole and its part."""
        joined = [e for e in self._graph.edges if e.predicate in JOINED | INSIDE]
        pairs = [pair for e in joined for pair in product([e.subject], self.below(e.object))]
        for i in self.base:
            for lower in self.below(i):
                edge = self.base.get(lower)
                if edge and (self.is_sunk(edge) or lower == i):
                    pairs.append((i, edge.object))
        return set(map(frozenset, pairs))

    def is_sunk(self, edge: Edge) -> bool:
        """Whether the subject rests below the top of its holder's box."""
        seat = self._graph.node(edge.object).kind
        return edge.predicate in INSIDE | {'build in'} or (seat.backed and seat.holds == 'seat')
