"""Compiling the kernels of goals, base poses and collision shapes ahead of the first request."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.neighbours import components
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.planning.approach.stances import with_stances
from scene_graph_ros.planning.collision import collision_shapes
from scene_graph_ros.planning.goal import imagine
from scene_graph_ros.planning.solver.contact import landing_offsets


def warm_up() -> None:
    """Move a cup from the floor onto a table, both with measured points."""
    nodes = [
        Node(1, 'floor', Box((0, 0, -0.01), (4, 4, 0.02))),
        _measured(Node(2, 'table', Box((1, 0, 0.35), (0.8, 0.8, 0.7)))),
        _measured(Node(3, 'cup', Box((0, 1, 0.05), (0.1, 0.1, 0.1)))),
    ]
    graph = relate(SceneGraph(nodes))
    with_stances(imagine(graph, ['3 on 2'], config=Config(goal={'network': False})))
    collision_shapes(graph)
    components(2, np.array([0]), np.array([1]))  # for tidying
    landing_offsets(np.ones((1, 7)), np.ones((1, 3)), 0.0)  # for moves into containers


def _measured(node: Node) -> Node:
    """The node with points all over its top."""
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, 40) for side in node.solid.size[:2]))
    surface = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, node.solid.size[2] / 2)])
    return replace(node, points=node.solid.placed(surface))
