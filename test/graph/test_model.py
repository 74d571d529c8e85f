import json
import os

import numpy as np
import pytest
from graphs import NASTY, graphs, study
from hypothesis import given

from scene_graph_ros import InputError, Node, SceneGraph


@given(graphs())
def test_a_graph_survives_json(graph):
    assert SceneGraph.from_dict(json.loads(json.dumps(graph.to_dict()))) == graph


def test_a_file_keeps_points_and_keys_that_are_not_ours(tmp_path):
    data = {**study().to_dict(), 'robot': 'r2'}
    data['nodes'][0]['owner'], data['edges'][0]['confidence'] = {'name': 'lab'}, 0.5
    SceneGraph.from_dict(data).save(tmp_path / 'mon séjour.json')
    graph = SceneGraph.load(tmp_path / 'mon séjour.json')
    assert graph.to_dict() == data
    np.testing.assert_allclose(graph.node(5).points, study().node(5).points, atol=1e-6)


@pytest.mark.parametrize('encoding', ['utf-8-sig', 'utf-16'])
def test_a_file_as_people_save_it_gives_the_same_graph(tmp_path, encoding):
    text = json.dumps(study().to_dict(), indent=1, ensure_ascii=False).replace('\n', '\r\n')
    for old, new in (('standing on', 'Standing_On'), ('"label"', '"Label"'), ('armch', 'ArmCh')):
        text = text.replace(old, new)
    (tmp_path / 'graph.json').write_bytes(text.encode(encoding))
    assert SceneGraph.load(tmp_path / 'graph.json') == study()


@pytest.mark.parametrize(
    ('old', 'new', 'cause'),
    [
        ('standing on', 'standng on', "did you mean 'standing on'"),
        ('"version": 1', '"version": 2', 'upgrade scene_graph_ros'),
        ('"id": 4', '"id": 3', 'two nodes have the id 3'),
        ('"id": 4', '"id": 40', 'names a node that is not there'),
        ('[6.0, 5.0', '[-6.0, 5.0', r'nodes\.0\.box\.size\.0'),
        ('"yaw": 0.2', '"yaw": NaN', r'nodes\.2\.box\.yaw'),
        ('"xyz": "', '"xyz": "?', 'points of node 5'),
        ('"nodes"', 'nodes', 'not valid JSON'),
    ],
)
def test_a_malformed_file_gets_one_line_with_the_cause(tmp_path, old, new, cause):
    (tmp_path / 'graph.json').write_text(json.dumps(study().to_dict()).replace(old, new))
    with pytest.raises(InputError, match=rf'^[^\n]*graph\.json[^\n]*{cause}[^\n]*$'):
        SceneGraph.load(tmp_path / 'graph.json')


def test_too_many_nodes_are_refused():
    with pytest.raises(InputError, match='at most 100000'):
        SceneGraph.from_dict({'nodes': [{'id': 1, 'label': 'cup'}] * 100_001})


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, 'No space left on device')

    study().save(tmp_path / 'graph.json')
    monkeypatch.setattr(os, 'fsync', full)
    with pytest.raises(InputError, match='No space left'):
        SceneGraph().save(tmp_path / 'graph.json')
    assert [SceneGraph.load(path) for path in tmp_path.iterdir()] == [study()]


def test_labels_have_a_hierarchy_and_unknown_ones_are_kept():
    assert Node(1, 'armchair').hierarchy == ('armchair', 'chair', 'seat', 'furniture', 'object')
    assert Node(1, 'Couch').is_a('sofa')
    assert 'sitting on' in Node(1, 'armchair').affordances
    assert Node(1, NASTY).hierarchy == (NASTY, 'object')


def test_queries_follow_the_hierarchy_and_refuse_misspellings():
    graph = study()
    assert [node.id for node in graph.find('furniture')] == [3, 4]
    assert [node.id for node in graph.find('', 'standing_on', 'Table')] == [5]
    assert graph.find('bed') == []
    with pytest.raises(InputError, match="did you mean 'table'"):
        graph.find('tabel')


def test_networkx_keeps_every_edge_of_a_pair():
    graph = study().to_networkx()
    assert graph.number_of_edges() == len(study().edges)
    assert set(graph[4][3]) >= {'left', 'close by'}
    assert graph.nodes[4]['label'] == 'armchair'
