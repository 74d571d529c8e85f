"""Edges from labels and boxes (thesis 4.4.3). The labels propose; `predicates` has the veto."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Array, Ids, Indices, Mask
from scene_graph_ros.geometry.box import box_rows, half_extents, near_pairs
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.graph.predicates import CONTACT, RULES, Pairs, holds
from scene_graph_ros.graph.support import Supports
from scene_graph_ros.graph.thresholds import CALIBRATED, Thresholds
from scene_graph_ros.graph.vocabulary import UNNAMED, Kinds

# Only neighbours are related, so that edges grow in step with nodes.
REACH = 3.0
SQUARE = 0.002  # the sine of twice the angle between two boxes

_NAMES = list(RULES)
_Proposals = list[tuple[list[str], Array]]


def relate(graph: SceneGraph) -> SceneGraph:
    """The same nodes, with edges computed from their labels and boxes.

    An edge of a node that has no box cannot be recomputed, so it is kept.
    """
    return replace(graph, edges=Relations().edges(graph))


class Relations:
    """For a graph that changes a little at a time: a pair that has not changed keeps its edges."""

    def __init__(self, thresholds: Thresholds = CALIBRATED) -> None:
        self._thresholds = thresholds
        self._known: dict[int, tuple[object, ...]] = {}
        self.stated: Sequence[Edge] = ()  # supports that a user gave; they win where boxes allow
        self._edges = np.empty(0, object)
        self._keys = np.empty((3, 0), np.int64)  # the object, subject and predicate of each

    def supports(self, graph: SceneGraph) -> list[Edge]:
        """Only the edges from each node to what holds it."""
        if not (nodes := [node for node in graph.nodes if node.box]):
            return []
        rows, kinds = box_rows(n.solid for n in nodes), Kinds([n.label for n in nodes])
        ids, shell = [node.id for node in nodes], kinds.having(lambda kind: kind.structural)
        touching = np.array(near_pairs(rows, CONTACT))
        a, b = np.hstack([near_pairs(rows, REACH, shell), touching[:, ~shell[touching].all(0)]])
        stated = [
            (ids.index(child), predicate, ids.index(parent))
            for child, predicate, parent, _ in self.stated
            if child in ids and parent in ids
            if holds(graph.node(child).solid, predicate, graph.node(parent).solid)
        ]
        found = Supports(kinds, a, b, Pairs(rows[a], rows[b]), self._thresholds).edges(stated)
        return [Edge(ids[child], predicate, ids[parent]) for child, predicate, parent in found]

    def edges(self, graph: SceneGraph, supports: list[Edge] | None = None) -> list[Edge]:
        """All edges. Pass the graph's `supports` if they are known already."""
        nodes = [node for node in graph.nodes if node.box]
        edges = [e for e in graph.edges if not (graph.node(e[0]).box and graph.node(e[2]).box)]
        if not nodes:
            return edges
        rows, kinds = box_rows(n.solid for n in nodes), Kinds([n.label for n in nodes])
        ids, shell = [node.id for node in nodes], kinds.having(lambda kind: kind.structural)
        holder, row_of = [-1] * len(nodes), {node_id: row for row, node_id in enumerate(ids)}
        for edge in self.supports(graph) if supports is None else supports:
            edges.append(edge)
            holder[row_of[edge.subject]] = row_of[edge.object]

        before, self._known = self._known, {}
        for node, parent in zip(nodes, holder, strict=True):
            self._known[node.id] = (
                node.label,
                node.box,
                parent >= 0 and (ids[parent],),
                graph.view_yaw,
            )
        changed = np.array([before.get(i) != self._known[i] for i in ids])
        a, b = near_pairs(rows, REACH, ~shell, changed)
        pairs = Pairs(rows[a], rows[b], graph.view_yaw)
        proposals = _proposals(kinds, np.array(holder), a, b, pairs, self._thresholds)
        self._renew(np.array(ids), changed, a, b, pairs, proposals)
        return edges + self._edges.tolist()

    def _renew(
        self, ids: Ids, changed: Mask, a: Indices, b: Indices, pairs: Pairs, proposals: _Proposals
    ) -> None:
        kept = np.isin(self._keys[:2], ids[~changed]).all(axis=0)
        keys = [self._keys[:, kept]]
        for predicates, proposed in proposals:
            offered = np.flatnonzero(proposed)
            some = pairs.take(offered)
            for name in predicates:
                true = offered[RULES[name](some)]
                number = np.full(len(true), _NAMES.index(name))
                keys.append(np.array([ids[b[true]], ids[a[true]], number]))
        fresh = (Edge(s, _NAMES[p], o) for o, s, p in np.hstack(keys[1:]).T.tolist())
        order = np.lexsort(np.hstack(keys))
        self._edges = np.append(self._edges[kept], np.fromiter(fresh, object))[order]
        self._keys = np.hstack(keys)[:, order]


def _proposals(
    kinds: Kinds, holder: Indices, a: Indices, b: Indices, p: Pairs, t: Thresholds
) -> _Proposals:
    """Predicates, and the pairs of objects that they are worth stating of, if they are true."""

    def of_class(name: str) -> Mask:
        return kinds.having(lambda kind: kind.is_a(name))

    def between(subject: str, object_: str) -> Mask:
        return of_class(subject)[a] & of_class(object_)[b]

    near = p.level_gap <= REACH
    siblings, held = near & (holder[a] == holder[b]) & (holder[a] >= 0), holder[a] == b
    # Along each of the observer's axes, a direction needs two extents of which neither holds the
    # other: a lamp at the middle of a long wall unit is not to its left.
    one, other = (half_extents(rows, p.view_yaw) for rows in (p.a, p.b))
    offsets = abs(np.column_stack([p.ahead, p.leftward, p.a[:, 2] - p.b[:, 2]]))
    gaps = offsets - one - other
    lengthways, sideways, _ = siblings & ((offsets > abs(one - other)) & (gaps < t.direction_gap)).T
    # Measured boxes are larger than their objects, so those of close ones meet. Boxes that are
    # exactly square to each other were drawn or fitted, and the predicate's own gap suits them.
    square = abs(np.sin(2 * (p.a[:, 6] - p.b[:, 6]))) < SQUARE
    seated = between('seat', 'table') | between('table', 'seat')  # these keep room for knees
    alike = near & (kinds.numbers[a] == kinds.numbers[b])
    alike &= kinds.having(lambda kind: kind.name != UNNAMED)[a]
    ranked, touching = alike & kinds.having(lambda kind: kind.ranked)[a], p.gap == 0
    return [
        (['left', 'right'], sideways),
        (['front', 'behind'], lengthways),
        (['close by'], siblings & (square | seated | (gaps < t.close_gap).all(axis=1))),
        (['inside'], held & kinds.having(lambda kind: kind.holds == 'inside')[b]),
        (['bigger than', 'smaller than', 'higher than', 'lower than'], ranked),
        (['same as'], alike & siblings),
        (['same symmetry as'], near & between('table', 'table')),
        (['cover'], held & of_class('blanket')[a]),
        (['part of'], touching & between('counter', 'kitchen cabinet')),
        (['belonging to'], touching & (between('door', 'doorframe') | between('sink', 'cabinet'))),
    ]
