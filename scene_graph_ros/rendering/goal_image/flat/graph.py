"""The scene graph of one colour image, whose nodes have boxes in that image."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.geometry.arrays import (
    Array,
    Mask,
)
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.mapping.single import SIDE_BY_SIDE, flat_graph
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.rendering.arrays import ImageBox

FLOOR, WALL, FIRST = 1, 2, 3  # ids
LEVEL = 0.02  # of the image's height


def _gap(a: ImageBox, b: ImageBox) -> Array:
    return np.maximum(a[..., :2] - b[2:], b[:2] - a[..., 2:]).max(axis=-1)


# What each predicate asks of boxes `a` and one box `b`: left, top, right and bottom.
RULES: dict[str, Callable[[ImageBox, ImageBox], Mask]] = {
    'left': lambda a, b: a[..., 0::2].mean(axis=-1) < b[0],
    'right': lambda a, b: a[..., 0::2].mean(axis=-1) > b[2],
    'front': lambda a, b: a[..., 3] > b[3] + LEVEL,
    'behind': lambda a, b: a[..., 3] < b[3] - LEVEL,
    'close by': lambda a, b: (_gap(a, b) < SIDE_BY_SIDE) & (abs(a[..., 3] - b[3]) < 0.2),
}


def box_of(node: Node) -> ImageBox:
    """As fractions of the image. The floor and the wall fill it."""
    return np.array(node.extra.get('image_box', (0, 0, 1, 1)), np.float32)


def graph_of(detections: Sequence[Detection]) -> SceneGraph:
    """The floor, the wall, and the objects from left to right. Each knows its side of the image."""
    ordered = sorted(detections, key=lambda one: one.box[0] + one.box[2])
    found, nodes = flat_graph(ordered), [Node(FLOOR, 'floor'), Node(WALL, 'wall')]
    for node in found.nodes:
        box, like = ordered[node.id].box, [n.id for n in found.nodes if n.label == node.label]
        side = {like[0]: 'left', like[-1]: 'right'}.get(node.id, 'middle')
        attributes = {'side': side} if len(like) > 1 else {}
        nodes.append(
            replace(node, id=FIRST + node.id, attributes=attributes, extra={'image_box': box})
        )
    held = {FIRST + a: Edge(FIRST + a, p, FIRST + b) for a, p, b, _ in found.supports().values()}
    held = {node.id: _usual_support(node) for node in nodes[2:]} | held
    edges = [
        Edge(a.id, name, b.id)
        for a, b in permutations(nodes[2:], 2)
        if held[a.id].object == held[b.id].object and _gap(box_of(a), box_of(b)) < 0.2
        for name, rule in RULES.items()
        if rule(box_of(a), box_of(b))
    ]
    return SceneGraph(nodes, [*held.values(), *edges], frame_id='')


def edited(graph: SceneGraph, edits: Sequence[Edit]) -> tuple[SceneGraph, set[int], set[int]]:
    """The graph after the edits, the nodes that need a place, and those that need a look."""
    nodes, held = {node.id: node for node in graph.nodes}, graph.supports()
    loose, fresh, asked = set[int](), set[int](), []
    for edit in edits:
        i, resting = edit.subject, edit.predicate in SUPPORT
        if i in (FLOOR, WALL):
            raise Infeasible(f'{edit.text}: floors and walls stay as they are', [edit.text])
        if (
            edit.predicate
            and not resting
            and (edit.predicate not in RULES or edit.object in (FLOOR, WALL))
        ):
            raise InputError(f'{edit.text}: one colour image cannot show that; give depth too')
        if edit.op == 'remove':
            del nodes[i], held[i]
            continue
        if edit.label:
            place = nodes[i].extra if i in nodes else {}
            nodes[i], fresh = Node(i, edit.label, extra={**place, 'size': edit.size}), fresh | {i}
            held.setdefault(i, _usual_support(nodes[i]))
        loose |= {i} if edit.predicate or edit.op == 'add' else set()
        if edit.object is None:
            continue
        if edit.op == 'unrelate':
            if resting and held[i].object == edit.object == FLOOR:
                raise Infeasible(f'{edit.text}: say what it is to stand on instead', [edit.text])
            held[i] = (
                Edge(i, 'standing on', FLOOR)
                if resting and held[i].object == edit.object
                else held[i]
            )
        elif resting:
            held[i] = Edge(i, edit.predicate, edit.object)
        else:
            asked.append(Edge(i, edit.predicate, edit.object))
            held[i] = held[edit.object]._replace(subject=i)
    for edge in held.values():
        if edge.object not in nodes:
            thing = f'{nodes[edge.subject].label} {edge.subject}'
            raise InputError(f'{thing} rests on what is removed; remove or move it too')
    kept = [e for e in graph.edges if e.predicate in RULES and not loose & {e.subject, e.object}]
    edges = [e for e in (*held.values(), *kept, *asked) if {e.subject, e.object} <= nodes.keys()]
    goal = replace(graph, nodes=list(nodes.values()), edges=edges)
    return goal, loose & nodes.keys(), fresh & nodes.keys()


def _usual_support(node: Node) -> Edge:
    hung = node.kind.on[:1] == ('wall',)
    return Edge(node.id, 'hanging on', WALL) if hung else Edge(node.id, 'standing on', FLOOR)
