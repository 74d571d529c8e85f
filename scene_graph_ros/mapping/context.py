"""From the map's nodes to a graph, with what only their neighbours can tell."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.graph.vocabulary import refinements

ON_THE_FLOOR = 0.1
FLOOR_REACH = 2.0


def in_context(graph: SceneGraph, relations: Relations, rename: bool) -> SceneGraph:
    """Floors reach under what stands on them, edges are added, and a table may become a desk."""
    rows = box_rows(node.box for node in graph.nodes if node.box)
    nodes = [_widened(n, n.box, rows) if n.label == 'floor' and n.box else n for n in graph.nodes]
    edges, labels = relations.edges(replace(graph, nodes=nodes)), {n.id: n.label for n in nodes}
    pairs = [(e.object, e.subject) for e in edges if e.predicate in SUPPORT] if rename else []
    for rule, ordered in (('carries', pairs), ('stands on', [pair[::-1] for pair in pairs])):
        for own, other in ordered:
            for kind in refinements(labels[own]):
                if labels[other] in kind.when.get(rule, ()):
                    labels[own] = kind.name
    # A narrower class has the same edges, so they stand.
    return replace(
        graph,
        edges=edges,
        nodes=[n if n.label == labels[n.id] else replace(n, label=labels[n.id]) for n in nodes],
    )


def _widened(floor: Node, box: Box, rows: Array) -> Node:
    """Furniture hides the floor that it stands on, so the part that was seen is too small."""
    feet = np.column_stack([rows[:, :2], rows[:, 2] - rows[:, 5] / 2])
    standing = (abs(feet[:, 2] - box.top) < ON_THE_FLOOR) & box.contains(feet, FLOOR_REACH)
    hidden = rows[standing & ~box.contains(feet, ON_THE_FLOOR)]
    corners = [box.corners(), *(Box.from_row(row).corners() for row in hidden)]
    return replace(floor, box=Box.around(np.vstack(corners), box.yaw).spanning(box.bottom, box.top))
