"""Picking out things by where they are, and by how they compare."""

from collections.abc import Sequence

import numpy as np

from scene_graph_ros.geometry.arrays import Mask
from scene_graph_ros.geometry.box import box_rows, near_pairs
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import RULES, SUPPORT, Pairs, bottom, top, volume
from scene_graph_ros.language.lexicon import EXTREMES

NEAR = 1.5  # metres between boxes, at most
AS_NEAR = 0.3  # a thing that is this much further than the nearest is not the one next to it
MAX_ANCHORS = 50  # beyond this many, only the pairs that may be NEAR are measured
# One thing stands out from another by this much: as a log for a size, in metres for a place.
CLEARLY = {'volume': 0.3, 'length': 0.15, 'top': 0.1, 'leftward': 0.2}


def related(
    graph: SceneGraph, nodes: Sequence[Node], relation: str, anchors: Sequence[Node]
) -> list[Node]:
    """The nodes that have the relation to any anchor: by their boxes, or else by the edges."""
    ids = {anchor.id for anchor in anchors}
    if relation == 'holding':
        found = {e.object for e in graph.edges if e.subject in ids and e.predicate in SUPPORT}
    elif relation in SUPPORT or relation == 'inside':
        edges = graph.supports()
        found = {i for i, edge in edges.items() if edge.object in ids}
        found |= _by_boxes(graph, [n for n in nodes if n.id not in edges], 'on', anchors)
        if relation.endswith((' in', 'inside')):
            found |= _by_boxes(graph, nodes, 'standing in', anchors)
    else:
        found = _by_boxes(graph, nodes, relation, anchors)
        found |= {
            edge.subject
            for edge in graph.edges
            if edge.predicate == relation
            and edge.object in ids
            and not (graph.node(edge.subject).box and graph.node(edge.object).box)
        }
    return [node for node in nodes if node.id in found]


def _by_boxes(
    graph: SceneGraph, nodes: Sequence[Node], relation: str, anchors: Sequence[Node]
) -> set[int]:
    nodes, anchors = ([node for node in some if node.box] for some in (nodes, anchors))
    if not nodes or not anchors:
        return set()
    boxed = [*nodes, *anchors]
    rows, ids = box_rows(node.solid for node in boxed), np.array([node.id for node in boxed])
    if len(anchors) > MAX_ANCHORS:
        a, b = near_pairs(rows, NEAR, involving=np.arange(len(rows)) >= len(nodes))
    else:
        a, b = np.indices((len(nodes), len(anchors))).reshape(2, -1) + np.c_[[0, len(nodes)]]
    kept = (a < len(nodes)) & (b >= len(nodes)) & (ids[a] != ids[b])
    if not kept.any():
        return set()
    a, b = a[kept], b[kept]
    return set(ids[a[_holds(relation, Pairs(rows[a], rows[b], graph.view_yaw))]].tolist())


def _holds(relation: str, p: Pairs) -> Mask:
    match relation:
        case 'on':
            return RULES['standing on'](p) & (p.cover > 0.5) & (bottom(p.a) > bottom(p.b) + 0.01)
        case 'close by':
            return p.gap <= min(p.gap.min() + AS_NEAR, NEAR)
        case 'nearest':
            return p.gap <= p.gap.min() + 0.05
        case 'far':
            return p.gap > NEAR
        case 'front':
            return (p.level_gap < NEAR) & (RULES['front'](p) | _faced(p))
        case 'behind':
            return (p.level_gap < NEAR) & RULES['behind'](p)
        case 'farthest':
            return p.gap >= p.gap.max() - 0.05
        case 'under':
            return (p.level_gap == 0) & (top(p.a) < top(p.b)) & (p.a[:, 2] < p.b[:, 2] + 0.1)
        case 'above':
            return (p.level_gap < AS_NEAR) & (bottom(p.a) > p.b[:, 2])
    return RULES[relation](p)


def _faced(p: Pairs) -> Mask:
    """Whether a is in front of b's broad side, from any viewpoint: a coffee table and a sofa."""
    offset, cos, sin = p.a[:, :2] - p.b[:, :2], np.cos(p.b[:, 6]), np.sin(p.b[:, 6])
    x, y = cos * offset[:, 0] + sin * offset[:, 1], cos * offset[:, 1] - sin * offset[:, 0]
    depth, width = p.b[:, 3] / 2, p.b[:, 4] / 2
    # A box that is far deeper than wide does not face its +x, so either long side may be its front.
    sideways = (depth > 1.5 * width) & (abs(x) < depth) & (abs(y) > width)
    return np.asarray(sideways | ((depth <= 1.5 * width) & (x > depth) & (abs(y) < width)))


def extreme(nodes: Sequence[Node], word: str, plural: bool, view_yaw: float) -> list[Node]:
    """The nodes that a word such as `big` selects: the biggest, and any of about its size."""
    measure, sign = EXTREMES[word]
    if not (nodes := [node for node in nodes if node.box]):
        return []
    rows = box_rows(node.solid for node in nodes)
    values = sign * {
        'volume': np.log(volume(rows) + 1e-9),
        'length': np.log(rows[:, 3:5].max(axis=1) + 1e-9),
        'top': top(rows),
        'leftward': rows[:, :2] @ [-np.sin(view_yaw), np.cos(view_yaw)],
    }[measure]  # fmt: skip
    margin = max(CLEARLY[measure], np.ptp(values) / 2 * plural)
    return [n for n, value in zip(nodes, values, strict=True) if value >= values.max() - margin]
