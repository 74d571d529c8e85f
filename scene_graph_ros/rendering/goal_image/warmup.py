"""Compiling the kernels of goals and their images ahead of the first real request."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.mapping.warmup import small_room
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.removal.recall import exposure_gain

PLAIN = Config(goal={'network': False}, images={'segmenter': 'none'})


def warm_up() -> None:
    """Move a thing in a small room, and add another."""
    floor = Node(1, 'floor', Box((1.5, 0, -0.01), (3, 3, 0.02)))
    panels = [
        Node(i, 'box', Box((2.05, y, 0.3), (0.1, 0.8, 0.6))) for i, y in ((2, 0.6), (3, -0.8))
    ]
    graph = relate(
        SceneGraph(
            [
                floor,
                *(
                    replace(n, points=n.solid.corners(), colors=np.ones((8, 3), 'u1'))
                    for n in panels
                ),
            ]
        )
    )
    (memory := SourceFrames()).keep(small_room())
    edits = ['2 in front of 3', 'replace 3 with cup']
    goal_image(small_room(), edits, graph, memory=memory, config=PLAIN)
    exposure_gain(small_room(), small_room())  # which warps one view into another
