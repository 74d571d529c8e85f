"""Real recordings, through the command line, with the default detector."""

import json
import math

import numpy as np
import pytest
import trimesh
from scenes import holder

from scene_graph_ros import SceneGraph, imagine, search
from scene_graph_ros.cli.main import app
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.research.marked_rooms import figures, marked_rooms


def replay(out, *arguments):
    line = 'replay', *arguments, '--out', out, '--set', 'detector.quantize=false'
    app(list(map(str, line)), standalone_mode=False)  # in this process, to import torch only once
    return SceneGraph.load(out / 'graph.json')


def assert_accurate(data, name, out, least):
    """Against the room's model-labelled marks."""
    (room,), cloud = marked_rooms(data / f'rooms/{name}.json'), trimesh.load(out / 'cloud.ply')
    labels = {node.id: node.label for node in SceneGraph.load(out / 'graph.json').nodes}
    ids = cloud.metadata['_ply_raw']['vertex']['data']['node']
    reached = figures(room.score(labels, np.asarray(cloud.vertices), ids))
    assert all(reached[figure] >= value for figure, value in least.items()), reached


def landmarks(data, graph, named):
    """The nodes that match each landmark of the lounge's model-labelled reference."""
    reference = json.loads((data / 'lounge.reference.json').read_text())
    (floor,) = graph.find('floor')
    assert floor.box.top == pytest.approx(reference['floor_z'], abs=0.08)
    found = {'floor': [floor]}
    for mark in reference['landmarks']:
        found[mark['name']] = [
            node
            for node in objects_of(graph)
            if math.dist(node.box.center[:2], mark['xy']) < mark['radius']
            and (not named or not mark['kind'] or node.is_a(mark['kind']))
            and np.allclose(
                sorted(node.box.size[:2]), sorted(mark.get('footprint', node.box.size[:2])), 0.3
            )
        ]
    return found, reference


def test_the_lounge_has_its_objects_once_each_on_their_supports(data, tmp_path):
    graph = replay(tmp_path, data / 'lounge')
    found, reference = landmarks(data, graph, named=True)
    for mark in (mark for mark in reference['landmarks'] if mark['kind']):
        (node,) = found[mark['name']]
        assert 'on' not in mark or holder(graph, node) in found[mark['on']], mark
    for name in ('red crate', 'fruit basket'):
        assert any(holder(graph, node) in found['long table'] for node in found[name]), name
    assert all(graph.find(label) for label in ('door', 'window', 'radiator', 'coffee machine'))
    assert {node.attributes['color'] for node in found['plant by the corridor']} == {'green'}
    assert search(graph, 'something to make coffee with')[0].node.is_a('coffee machine')
    assert search(graph, 'ironing board') == []
    assert_accurate(data, 'lounge', tmp_path, {'found': 0.55, 'named': 0.38, 'names right': 0.68})
    for label, (low, high) in reference['counts'].items():
        assert low <= len(graph.find(label)) <= high, label
    assert graph.find('suitcase') == graph.find('cell phone') == graph.find('toilet') == []

    (move,), (table,) = imagine(graph, ['backpack on round table']).moves, found['round table']
    assert (move.id, move.support) == (found['backpack'][0].id, table.id)
    assert move.end.bottom == pytest.approx(np.median(table.points[:, 2]), abs=0.02)
    assert math.dist(move.end.center[:2], table.box.center[:2]) < 0.4


def test_the_lounges_cloud_has_the_couch_and_both_tables_on_the_floor(data, tmp_path):
    graph = replay(tmp_path, data / 'clouds/lounge.ply')
    found, _ = landmarks(data, graph, named=False)
    for name in ('couch', 'long table', 'round table'):
        assert [holder(graph, node).label for node in found[name]] == ['floor'], name
    assert len(graph.find('wall')) >= 4
    assert all(found[name][0].is_a('table') for name in ('long table', 'round table'))


def test_a_desk_has_monitors_and_a_keyboard_among_its_clutter(data, tmp_path):
    graph = replay(tmp_path, data / 'tum-desk', '--intrinsics', '517.3,516.5,318.6,255.3')
    assert len(graph.find('monitor')) >= 2
    for label in ('monitor', 'keyboard'):
        held = [node for node in graph.find(label) if node.id in graph.supports()]
        assert any(holder(graph, node).is_a('table') for node in held), label
    assert_accurate(data, 'desk', tmp_path, {'found': 0.35, 'named': 0.14, 'names right': 0.55})


def test_a_lone_cabinet_is_one_object_on_the_floor(data, tmp_path):
    graph = replay(tmp_path, data / 'tum-cabinet', '--intrinsics', '535.4,539.2,320.1,247.6')
    # Cables and equipment lie at the edge of the view, 2 m from it.
    (cabinet,) = (n for n in objects_of(graph) if math.dist(n.box.center[:2], (-1.5, 0.45)) < 1.5)
    # Its probability is just over one half, so another CPU's arithmetic may give the broader class.
    assert cabinet.is_a('cabinet') or cabinet.label == 'storage furniture'
    assert sorted(cabinet.box.size) == pytest.approx([0.48, 0.58, 0.84], abs=0.1)
    assert holder(graph, cabinet).label == 'floor'
