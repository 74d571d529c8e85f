"""Which true node each of our nodes stands for."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED

SAME_OBJECT = 0.25  # IoU; a node that fits no object so well is a fragment or a lump


def labelled(found: SceneGraph, truth: SceneGraph) -> SceneGraph:
    """The nodes that were found, with the labels and the edges of the true ones that they fit."""
    nodes, stands_for = [], defaultdict(list)
    for node in found.nodes:
        if real := true_node(node, truth):
            stands_for[real.id].append(node.id)
        label = node.label if node.kind.structural else real.label if real else UNNAMED
        nodes.append(Node(node.id, label, node.box, points=node.points))
    edges = [
        Edge(a, edge.predicate, b)
        for edge in truth.edges
        for a in stands_for[edge.subject]
        for b in stands_for[edge.object]
    ]
    return SceneGraph(nodes, edges, view_yaw=truth.view_yaw)


def true_node(node: Node, truth: SceneGraph) -> Node | None:
    """The true node that a node fits best; None if it fits none."""
    fit, real = max(
        ((_fit(node, one), one) for one in truth.nodes if one.box), key=lambda pair: pair[0]
    )
    return real if fit >= SAME_OBJECT else None


def _fit(node: Node, real: Node) -> float:
    assert node.box and real.box
    if node.kind.structural and node.kind.name == real.kind.name:
        points = node.box.corners() if node.points is None else node.points
        return float(real.box.contains(points, 0.08).mean())
    if node.kind.structural or real.kind.structural:
        return 0.0
    grown = (replace(box, size=tuple(np.add(box.size, 0.04))) for box in (node.box, real.box))
    return Box.iou(*grown)
