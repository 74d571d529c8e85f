"""Graphs for tests: some made by hand, a strategy for any, and a check of moves."""

import numpy as np
import pytest
from hypothesis import strategies as st

from scene_graph_ros import Box, Edge, Node, SceneGraph, relate
from scene_graph_ros.geometry.box import shared_area
from scene_graph_ros.graph.predicates import RULES

NASTY = '</script><img src=x onerror="document.title=`run`">\\ & "é"'


def study():
    points = np.random.default_rng(0).uniform(0, 0.1, (5, 3))
    nodes = [
        Node(1, 'floor', Box((0, 0, -0.01), (6, 5, 0.02))),
        Node(2, 'wall', Box((-3, 0, 1.2), (0.02, 5, 2.4))),
        Node(3, 'table', Box((0, 0, 0.37), (0.8, 1.4, 0.74), 0.2), 0.9, {'color': 'brown'}, 1, 2),
        Node(4, 'armchair', Box((0.1, 1.2, 0.45), (0.7, 0.7, 0.9), -1.6)),
        Node(5, 'cup', Box((0.1, 0.1, 0.79), (0.1, 0.1, 0.1)), points=points + 0.05),
        Node(6, 'picture', Box((-2.97, 0, 1.6), (0.04, 0.6, 0.4))),
        Node(7, NASTY, Box((1.5, 0, 0.2), (0.4, 0.4, 0.4))),
    ]
    return relate(SceneGraph(nodes, frame_id='office', stamp=12.5))


def _triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3)


boxes = st.builds(Box, _triples(-1, 1), _triples(0.02, 2), st.floats(-3, 3))
labels = st.sampled_from(['floor', 'wall', 'ceiling', 'chair', 'table', 'cup', 'shelf', NASTY])


@st.composite
def graphs(draw):
    ids = draw(st.lists(st.integers(0, 10**9), min_size=1, max_size=7, unique=True))
    nodes = [Node(i, draw(labels), draw(st.none() | boxes | boxes)) for i in ids]
    ends = st.sampled_from(ids)
    edges = st.tuples(ends, st.sampled_from(list(RULES)), ends).filter(lambda e: e[0] != e[2])
    edges = draw(st.lists(edges, max_size=9, unique=True)) if len(ids) > 1 else []
    return SceneGraph(nodes, [Edge(*edge) for edge in edges], view_yaw=draw(st.floats(-3, 3)))


def triples(graph):
    return {edge[:3] for edge in graph.edges}


def node(node_id, label, x, y, bottom, size):
    return Node(node_id, label, Box((x, y, bottom + size[2] / 2), size))


def room(*nodes):
    return relate(SceneGraph([node(1, 'floor', 0, 0, -0.02, (5, 4, 0.02)), *nodes]))


def replay(goal):
    """Make the moves one by one, and check each against geometry of the test's own."""
    boxes = {n.id: n.box for n in goal.before.nodes}
    labels = {n.id: n.label for graph in (goal.before, goal.graph) for n in graph.nodes}
    holders = {i: edge.object for i, edge in goal.before.supports().items()}
    for move in goal.moves:
        assert boxes.pop(move.id, None) == move.start
        holders.pop(move.id, None)
        assert move.id not in holders.values()
        if move.end:
            base = boxes[move.support]
            assert move.end.bottom == pytest.approx(base.top, abs=0.01)
            assert shared_area(move.end.row, base.row) > 0.6 * np.prod(move.end.size[:2])
            for i, other in boxes.items():
                tucked = 'chair' in move.label and labels[i].endswith(('table', 'desk'))
                assert tucked or move.end.shared_volume(other) < 0.02 * move.end.volume
            boxes[move.id], holders[move.id] = move.end, move.support
    assert boxes == {n.id: n.box for n in goal.graph.nodes}
