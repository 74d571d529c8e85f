"""From fragments to whole things on their supports."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import BLIND, ROOM, frames, item

import scene_graph_ros as sg
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.mapping.context import in_context
from scene_graph_ros.mapping.labels import Evidence, Label
from scene_graph_ros.mapping.mapper import Stages
from scene_graph_ros.mapping.objects import SegmentParams
from scene_graph_ros.mapping.pieces import PieceParams, Segment, assembled


def between(low, high):
    return sg.Box.around(np.array([low, high], float), 0)


def wholes(*things):
    """The labels that end up together. Each thing is a label and two corners, the largest first."""
    rng, segments, points = np.random.default_rng(0), [], np.empty((0, 3))
    for number, (label, low, high) in enumerate(things):
        rows = len(points) + np.arange(500 - number)
        points = np.vstack([points, rng.uniform(low, high, (len(rows), 3))])
        box = between(low, high)
        segments.append(Segment(rows, rows, rows, box, 0.0, Evidence(), Label(label), None))
    found = assembled(segments, points, PieceParams())
    return [[one.label.name for one in whole] for whole in found]


FRONT = 'kitchen cabinet', (0, 0, 0), (2, 0.05, 0.86)


def test_a_worktop_joins_the_cabinet_under_it():
    top = 'counter', (0, 0, 0.86), (2, 0.6, 0.9)
    assert wholes(FRONT, top) == [['kitchen cabinet', 'counter']]


@pytest.mark.parametrize(
    'other',
    [
        ('table', (2.02, 0, 0), (3.5, 0.8, 0.85)),
        ('side table', (0.5, 0.06, 0), (1, 0.4, 0.45)),
        ('tray', (0.5, 0, 0.86), (0.9, 0.1, 0.9)),
    ],
    ids=['beside it', 'lower', 'on it'],
)
def test_other_things_at_a_cabinet_stay_apart(other):
    assert len(wholes(FRONT, other)) == 2


def placed(label, low, high):
    """Its node, its holder's label, and the wall, in a room of which little was seen."""
    nodes = [
        sg.Node(1, 'floor', between((0.8, 0, -0.02), (3, 2, 0))),
        sg.Node(2, 'wall', between((-0.02, 0, 0), (0, 2, 2.4))),
        sg.Node(3, label, between(low, high)),
    ]
    graph = in_context(sg.SceneGraph(nodes), Relations())
    edge = graph.supports().get(3)
    return graph.node(3), edge and graph.node(edge.object).label, graph.node(2).box


def test_a_wall_goes_on_behind_what_hangs_in_its_plane():
    _, holder, wall = placed('picture', (0, 2.6, 1.2), (0.03, 3.2, 1.8))
    assert holder == 'wall'
    assert wall.size == pytest.approx((0.02, 3.2, 2.4))


def test_a_wall_does_not_reach_for_a_picture_elsewhere():
    _, holder, wall = placed('picture', (1, 2.6, 1.2), (1.03, 3.2, 1.8))
    assert holder is None
    assert wall.size == pytest.approx((0.02, 2, 2.4))


@pytest.mark.parametrize(('bottom', 'holder', 'foot'), [(0.3, 'floor', 0), (1.4, 'wall', 1.4)])
def test_a_cabinet_by_a_wall_hangs_only_if_it_is_high(bottom, holder, foot):
    node, found, _ = placed('cabinet', (0, 0.5, bottom), (0.4, 1.2, bottom + 0.5))
    assert (found, node.box.bottom) == (holder, pytest.approx(foot))


@pytest.mark.parametrize('alone', [0, SegmentParams().alone])
def test_a_small_nameless_thing_that_stands_by_itself_is_kept(alone):
    cup = item(11, 'cup_0', 2.0, 2.0, size=(0.09, 0.09, 0.12))
    stages = Stages(segments=SegmentParams(alone=alone, least_area=0.025))
    mapper = sg.Mapper(sg.Config.load(None, BLIND), stages=stages)
    for frame in frames(replace(ROOM, items=(cup,))):
        mapper.add(frame)
    found = [node.box.center for node in mapper.graph().nodes if not node.kind.structural]
    assert found == [pytest.approx(cup.box.center, abs=0.03)] * bool(alone)
