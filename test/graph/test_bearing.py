import numpy as np
import pytest

import scene_graph_ros as sg
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.bearing import false_loads
from scene_graph_ros.graph.model import Edge, Node


def mapped(number, label, box):
    points = box.placed(np.random.default_rng(number).uniform(-0.5, 0.5, (3000, 3)) * box.size)
    return Node(number, label, box, points=points.astype(np.float32))


def scene(label, load):
    floor = Node(1, 'floor', Box((0, 0, -0.01), (6, 6, 0.02)))
    wall = Node(2, 'wall', Box((0.31, 0, 1.25), (0.02, 6, 2.5)))
    holder = mapped(3, label, Box((0, 0, 0.4), (0.6, 0.6, 0.8)))
    edges = [Edge(3, 'standing on', 1), Edge(4, 'standing on', 3)]
    return sg.SceneGraph([floor, wall, holder, mapped(4, 'lamp', load)], edges)


ON_TOP = Box((0, 0, 0.95), (0.2, 0.2, 0.3))
BESIDE = Box((0, 0.55, 0.95), (0.2, 0.2, 0.3))
TOWERING = Box((0.1, 0, 1.2), (0.2, 0.2, 1.0))
ON_THE_WALL = Box((0.22, 0, 0.95), (0.15, 0.2, 0.3))


@pytest.mark.parametrize(
    ('label', 'load', 'false'),
    [
        ('chair', ON_TOP, set()),
        ('chair', BESIDE, {4}),
        ('chair', TOWERING, {4}),
        ('table', BESIDE, set()),
        ('stool', TOWERING, set()),
        ('toilet', ON_TOP, set()),
        ('toilet', ON_THE_WALL, {4}),
    ],
)
def test_a_load_is_false_if_the_points_show_that_it_would_stay_up(label, load, false):
    graph = scene(label, load)
    assert false_loads(graph, graph.node(3)) == false
