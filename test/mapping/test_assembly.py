"""From fragments to whole things on their supports."""

import numpy as np
import pytest

import scene_graph_ros as sg
from scene_graph_ros.fusion.voxels import VOXEL
from scene_graph_ros.graph.relations import Relations
from scene_graph_ros.mapping.context import in_context
from scene_graph_ros.mapping.naming.labels import Evidence, Label
from scene_graph_ros.mapping.objects.layout import rises_from, standing_alone
from scene_graph_ros.mapping.objects.pieces import PieceParams, Segment, assembled
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    CONTACT_COLUMNS,
    GROUNDED,
    Contacts,
    Regions,
    summarize,
)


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
        ('cabinet', (0.5, 0, 0.86), (0.6, 0.05, 0.95)),
    ],
    ids=['beside it', 'lower', 'on it', 'on it and taken for it'],
)
def test_other_things_at_a_cabinet_stay_apart(other):
    assert len(wholes(FRONT, other)) == 2


def test_a_bottle_stands_on_the_table_and_not_on_the_back_of_a_chair_under_it():
    nodes = [
        sg.Node(1, 'table', between((0, 0, 0), (1, 2, 0.82))),
        sg.Node(2, 'chair', between((0.6, 0.5, 0), (1.05, 0.95, 0.76))),
        sg.Node(3, 'bottle', between((0.7, 0.6, 0.74), (0.8, 0.7, 0.95))),
    ]
    assert sg.relate(sg.SceneGraph(nodes)).supports()[3].object == 1


def test_a_radiator_is_both_connected_and_attached_to_its_wall():
    nodes = [
        sg.Node(1, 'wall', between((-0.02, 0, 0), (0, 2, 2.4))),
        sg.Node(2, 'radiator', between((0.03, 0.5, 0.2), (0.15, 1.5, 0.8))),
    ]
    edges = sg.relate(sg.SceneGraph(nodes)).edges
    assert {e.predicate for e in edges if e.subject == 2} == {'connected to', 'attached to'}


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


def lumps(*boxes):
    """A region for each pair of corners, over a floor at 0. One with no height is level."""
    rng, sums, extents = np.random.default_rng(0), [], []
    for low, high in boxes:
        voxels = np.zeros(2000 if low[2] == high[2] else 200, VOXEL)
        voxels['point'] = rng.uniform(low, high, (len(voxels), 3))
        normals = np.tile(
            np.float32([0, 0, 1] if low[2] == high[2] else [1, 0, 0]), (len(voxels), 1)
        )
        none = np.zeros(len(voxels), np.int64)
        own, reach = summarize(none, voxels, normals, none - 1, 0.01)
        own[:, GROUNDED] = own[:, AREA]
        sums.append(own)
        extents.append(reach)
    empty = np.zeros((len(boxes), 0), np.float32)
    return Regions(np.vstack(sums), np.vstack(extents), empty, empty, np.zeros(len(boxes), int))


TOP, CUP = ((0, 0, 0.75), (1, 1, 0.75)), ((0.4, 0.4, 0.75), (0.48, 0.48, 0.87))


@pytest.mark.parametrize(
    ('thing', 'touches_more', 'alone'),
    [
        (CUP, False, True),
        (CUP, True, False),
        (((0.4, 0.4, 0.75), (0.48, 0.48, 0.78)), False, False),
        (((0.4, 0.4, 0.75), (0.43, 0.43, 1.2)), False, False),
        (((0.4, 0.4, 0.85), (0.48, 0.48, 0.97)), False, False),
    ],
    ids=['a cup', 'against something', 'a ripple', 'a leg', 'in the air'],
)
def test_only_a_compact_thing_by_itself_on_a_top_stands_alone(thing, touches_more, alone):
    regions = lumps(TOP, thing, ((0.5, 0.4, 0.8), (0.6, 0.5, 1)))
    lengths = np.outer([1, touches_more], np.ones(CONTACT_COLUMNS))
    contacts = Contacts(np.array([0, 1]), np.array([1, 2]), lengths)
    assert standing_alone(regions, contacts).tolist() == [False, alone, False]


def test_a_cup_rises_from_its_top_and_not_the_other_way():
    top, cup = lumps(TOP, CUP).sums
    assert (rises_from(cup, top), rises_from(top, cup)) == (pytest.approx(0.91, abs=0.01), 0)
