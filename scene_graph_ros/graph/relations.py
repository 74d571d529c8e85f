"""Edges from labels and boxes (thesis 4.4.3). The labels propose; `predicates` has the veto."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import box_rows, near_pairs
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.graph.predicates import RULES, Pairs
from scene_graph_ros.graph.support import supports
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind

# Only neighbours are related, so that edges grow in step with nodes.
REACH = 3.0
# 3DSSG names a direction when the offset along it is in this range.
OFFSETS = (0.12, 1.7)


def relate(graph: SceneGraph) -> SceneGraph:
    """The same nodes, with edges computed from their labels and boxes.

    An edge of a node that has no box cannot be recomputed, so it is kept.
    """
    nodes = [node for node in graph.nodes if node.box]
    edges = [e for e in graph.edges if not (graph.node(e.subject).box and graph.node(e.object).box)]
    if not nodes:
        return graph
    rows, kinds = box_rows(node.box for node in nodes if node.box), [node.kind for node in nodes]
    a, b = near_pairs(rows, REACH)
    pairs = Pairs(rows[a], rows[b], graph.view_yaw)
    ids = np.array([node.id for node in nodes])
    subjects, objects = ids[a].tolist(), ids[b].tolist()

    holder = np.full(len(nodes), -1)
    for pair, predicate in supports(kinds, a, b, pairs):
        edges.append(Edge(subjects[pair], predicate, objects[pair]))
        holder[a[pair]] = b[pair]
    for predicate, proposed in _proposals(kinds, holder, a, b, pairs).items():
        chosen = np.flatnonzero(proposed & RULES[predicate](pairs)).tolist()
        edges += [Edge(subjects[pair], predicate, objects[pair]) for pair in chosen]
    return replace(graph, edges=edges)


def _proposals(kinds: list[Kind], holder: Array, a: Array, b: Array, p: Pairs) -> dict[str, Array]:
    """For each predicate, the pairs that it is worth stating of, if it is true."""

    def having(flags: list[bool]) -> Array:
        return np.array(flags, bool)

    solid = having([not kind.structural for kind in kinds])
    objects = solid[a] & solid[b] & (p.level_gap <= REACH)
    siblings = objects & (holder[a] == holder[b]) & (holder[a] >= 0)
    sideways, lengthways = (
        siblings & (abs(offset) > OFFSETS[0]) & (abs(offset) < OFFSETS[1])
        for offset in (p.leftward, p.ahead)
    )
    name = np.unique([kind.name for kind in kinds], return_inverse=True)[1]
    alike = objects & (name[a] == name[b]) & having([kind.name != UNNAMED for kind in kinds])[a]
    ranked = alike & having([kind.ranked for kind in kinds])[a]
    tables = having([kind.is_a('table') for kind in kinds])
    cloth = having([kind.is_a('blanket') for kind in kinds])

    def between(subject: str, object_: str) -> Array:
        ends = [having([kind.is_a(label) for kind in kinds]) for label in (subject, object_)]
        return np.asarray(ends[0][a] & ends[1][b] & (p.gap == 0))

    return {
        'left': sideways,
        'right': sideways,
        'front': lengthways,
        'behind': lengthways,
        'close by': siblings,
        'inside': objects & (holder[a] == b) & having([k.holds == 'inside' for k in kinds])[b],
        'bigger than': ranked,
        'smaller than': ranked,
        'higher than': ranked,
        'lower than': ranked,
        'same as': alike & siblings,
        'same symmetry as': objects & tables[a] & tables[b],
        'cover': objects & cloth[a] & (holder[a] == b),
        'part of': between('counter', 'kitchen cabinet'),
        'belonging to': between('door', 'doorframe') | between('sink', 'cabinet'),
    }
