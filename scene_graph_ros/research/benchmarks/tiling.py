"""A building-sized graph for timings, made by repeating one room."""

import math
from dataclasses import replace

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.graph.model import Edge, Node, SceneGraph

OBJECTS, GAP = 2000, 0.5  # at least so many objects, with this many metres between copies


def tiled(room: SceneGraph) -> SceneGraph:
    """Copies of a graph on a square grid, each with its own ids and edges."""
    if not objects_of(room):
        raise InputError('give a graph whose nodes have boxes, such as the graph.json of a replay')
    boxed = room.among(node.id for node in room.nodes if node.box)
    span = np.ptp([node.solid.corners() for node in boxed.nodes], axis=(0, 1)) + GAP
    stride, nodes, edges = max(node.id for node in room.nodes) + 1, list[Node](), list[Edge]()
    copies = math.ceil(OBJECTS / len(objects_of(room)))
    for k in range(copies):
        offset = span * (*divmod(k, math.isqrt(copies)), 0)
        for node in boxed.nodes:
            moved = node.at(node.solid.moved(offset))
            nodes.append(replace(moved, id=node.id + k * stride, extra={}, room=None))
        edges += [
            e._replace(subject=e.subject + k * stride, object=e.object + k * stride)
            for e in boxed.edges
        ]
    return replace(room, nodes=nodes, edges=edges, rooms=(), doorways=(), storeys=())
