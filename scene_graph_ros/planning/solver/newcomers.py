"""The sizes and shapes of the objects that edits add."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.box import MIN_SIZE, Box, Vector
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import HEIGHT_MARGIN, VOLUME_RATIO
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.planning.meshes import with_shape
from scene_graph_ros.planning.sizes import believable, has_usual_size, usual_size
from scene_graph_ros.planning.solver.ranking import network_of

LEAST_SCALE = 0.7  # of its usual size, that a replacement shrinks to
TALLER = 0.3  # of its usual height, by which a new top may differ to meet the old one's load
NEIGHBOURS = 7  # the manipulator learned from parts of rooms of about this many objects


def newcomers(
    graph: SceneGraph, edits: Sequence[Edit], config: Config, rng: np.random.Generator
) -> dict[Edit, Node]:
    """The node that each `add` or `replace` brings, at the origin."""
    fresh = {}
    for edit in (edit for edit in edits if edit.label):
        node, size, code = Node(edit.subject, edit.label), edit.size, None
        if network := network_of(config):
            rows, codes = network.manipulate(_surroundings(graph, node, edits), [node.id], rng)
            code = codes[-1]
            if network.knows(node):
                size = size or tuple(believable(node.kind, rows[-1, 3:6]).tolist())
        size = size or _usual(node)
        size = edit.size or _compared(_fitted(size, node, graph), node.id, edits, graph)
        node = replace(node, box=Box((0, 0, 0), size))
        if network and code is not None:
            code = network.shapes.kept_to_class(node, code)
        fresh[edit] = with_shape(node, config, code)
    return fresh


def _usual(node: Node) -> Vector:
    if not has_usual_size(node.kind):
        raise InputError(
            f'there is no usual size for {node.label!r}; give the edit a size: [x, y, z]'
        )
    return usual_size(node.kind)


def _fitted(size: Vector, node: Node, graph: SceneGraph) -> Vector:
    """Scale a replacement to the old object's footprint, within its class's range of sizes."""
    if not (old := next((one.box for one in graph.nodes if one.id == node.id), None)):
        return size
    kind, (width, length) = node.kind, sorted(old.size[:2])
    loads = [graph.node(i).box for i, edge in graph.supports().items() if edge.object == node.id]
    if kind.holds == 'top' and (feet := [box.bottom for box in loads if box]):
        # What stood on the old top needs as much room on the new one, and may stay at its height.
        height = float(np.median(feet)) - old.bottom
        height = height if abs(height / size[2] - 1) < TALLER else size[2]
        return float(np.clip(width, *kind.width)), float(np.clip(length, *kind.length)), height
    scale = min(width / min(size[:2]), length / max(size[:2]))
    least = max(LEAST_SCALE, kind.length[0] / max(size[:2]), kind.height[0] / size[2])
    return tuple(np.multiply(size, min(max(scale, least), 1)).tolist())


def _compared(size: Vector, node_id: int, edits: Sequence[Edit], graph: SceneGraph) -> Vector:
    """Change a size as little as possible to satisfy edits such as `bigger than` or `same as`."""
    boxes, sides = {node.id: node.box for node in graph.nodes if node.box}, np.array(size)
    asked = [
        (e.predicate, boxes[e.object])
        for e in edits
        if e.subject == node_id and e.op != 'unrelate' and e.object in boxes
    ]
    base = next((box.top for name, box in asked if name in ('standing on', 'lying on')), None)
    for name, other in sorted(asked, key=lambda pair: pair[0] != 'same as'):
        room = other.top - (other.bottom if base is None else base)
        if name == 'same as':
            sides = np.array(other.size)
        elif name == 'higher than':
            sides[2] = max(sides[2], room + 1.2 * HEIGHT_MARGIN)
        elif name == 'lower than':
            sides[2] = min(sides[2], max(room - 1.2 * HEIGHT_MARGIN, sides[2] / 3))
        elif name in ('bigger than', 'smaller than'):
            ratio = (
                other.volume / sides.prod() * (1.05 * VOLUME_RATIO) ** (1 if name[0] == 'b' else -1)
            )
            sides *= np.cbrt(max(ratio, 1) if name[0] == 'b' else min(ratio, 1))
    return tuple(sides.clip(MIN_SIZE).tolist())


def _surroundings(graph: SceneGraph, node: Node, edits: Sequence[Edit]) -> SceneGraph:
    """The part of the graph around a new node. The node itself is last, with its edges."""
    boxes, supports = {n.id: n.box for n in graph.nodes if n.box}, graph.supports()
    edges = [
        Edge(node.id, edit.predicate, edit.object)
        for edit in edits
        if edit.subject == node.id and edit.op != 'unrelate' and edit.object in boxes
    ]
    if node.id in supports and supports[node.id].object in boxes and not edges:
        edges.append(supports[node.id])
    named = [edge.object for edge in edges]
    marks = [boxes[i].center for i in (node.id, *named, *boxes) if i in boxes]
    near = sorted(boxes, key=lambda i: math.dist(boxes[i].center, marks[0]))[:NEIGHBOURS] + named
    near += [supports[i].object for i in near if i in supports]
    part = graph.among(i for i in near if i != node.id and i in boxes)
    return replace(part, nodes=[*part.nodes, node], edges=[*part.edges, *edges])
