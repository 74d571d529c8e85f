import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenes import BLIND, BOX, ROOM, SOFA, TABLE, VASE, clean, item, mapped, node_at, visit

import scene_graph_ros as sg
from scene_graph_ros.cli.main import main
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.mapping.corrections.anchors import Anchor
from scene_graph_ros.mapping.corrections.cutting import cut_off
from scene_graph_ros.mapping.corrections.model import Correction, Request
from scene_graph_ros.mapping.corrections.operations import Operation
from scene_graph_ros.mapping.corrections.reshaping import Reshaper
from scene_graph_ros.mapping.corrections.teaching import Example, taught
from scene_graph_ros.mapping.naming.labels import LabelParams
from scene_graph_ros.mapping.saving import storage
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.sim import bag


@cache
def snapshot():
    return mapped(visit()).snapshot()


@pytest.fixture
def saved(tmp_path):
    storage.write(snapshot(), tmp_path / 'room.npz')
    return tmp_path / 'room.npz'


def resumed(path):
    mapper = mapped([])
    mapper.resume(path)
    return mapper


@pytest.fixture
def mapper(saved):
    return resumed(saved)


def ids(mapper, *things):
    return [node_at(mapper.graph(), thing).id for thing in things]


def later(*items, seconds=100):
    return [replace(f, stamp=f.stamp + seconds) for f in visit(replace(ROOM, items=items))]


def labels(graph):
    return sorted(node.label for node in objects_of(graph))


def correct_all(mapper):
    sofa, table, vase, box = ids(mapper, *ROOM.items)
    floor = mapper.graph().find('floor')[0].id
    plane = {'point': SOFA.box.center, 'normal': (0, 1, 0)}
    mapper.correct({'op': 'split', 'nodes': [sofa], 'label': 'armchair', **plane})
    mapper.correct({'op': 'merge', 'nodes': [table, vase]})
    mapper.correct({'op': 'rename', 'nodes': [table], 'label': "Ana's desk"})
    mapper.correct({'op': 'support', 'nodes': [table, floor], 'predicate': 'attached to'})
    mapper.correct({'op': 'delete', 'nodes': [box]})


def assert_corrected(mapper):
    graph = mapper.graph()
    assert labels(graph) == ["Ana's desk", 'armchair', 'sofa']
    assert {one.state for one in mapper.corrections()} == {'applied'}
    desk, armchair, sofa = (graph.find(name)[0] for name in ('desk', 'armchair', 'sofa'))
    assert desk.box.top > VASE.box.center[2]
    assert graph.supports()[desk.id].predicate == 'attached to'
    assert 0.6 < np.linalg.norm(np.subtract(armchair.box.center, sofa.box.center)) < 1.1
    points, _, owners = mapper.cloud()
    assert set(owners.tolist()) <= {0, *(node.id for node in graph.nodes)}
    assert armchair.box.contains(points[owners == armchair.id], 0.05).mean() > 0.9


def test_corrections_outlive_mapping_a_restart_and_a_replay_with_other_ids(mapper, saved):
    correct_all(mapper)
    assert_corrected(mapper)
    before = [node.id for node in objects_of(mapper.graph())]
    mapper.save(saved)
    mapper = mapped(later(*ROOM.items)[::2], resumed(saved))
    assert_corrected(mapper)
    assert [node.id for node in objects_of(mapper.graph())] == before

    again = mapped(visit()[::-1])
    again.adopt_corrections(saved)
    again.adopt_corrections(saved)
    assert_corrected(again)
    assert len(again.corrections()) == 5
    assert {node.id for node in objects_of(again.graph())} != set(before)


def test_undoing_gives_the_map_back_and_redoing_the_corrections(mapper):
    original, owners = mapper.graph(), mapper.cloud()[2]
    correct_all(mapper)
    corrected = mapper.graph()
    assert mapper.correct({'op': 'undo', 'number': 3}).state == 'undone'
    assert labels(mapper.graph()) == ['armchair', 'sofa', 'table']
    assert [mapper.correct({'op': 'undo'}).number for _ in range(4)] == [5, 4, 2, 1]
    assert mapper.graph() == original
    assert (mapper.cloud()[2] == owners).all()
    assert [mapper.correct({'op': 'redo'}).number for _ in range(5)] == [1, 2, 4, 5, 3]
    assert mapper.graph() == corrected


def test_corrections_move_with_the_map_when_the_poses_are_corrected():
    mapper = mapped(replace(frame, world_T_odom=np.eye(4)) for frame in visit())
    correct_all(mapper)
    jump = yaw_pose((1.5, -0.8, 0), 0.5)
    moved = [
        replace(frame, world_T_camera=jump @ frame.world_T_camera, world_T_odom=jump)
        for frame in later(*ROOM.items)[-3:]
    ]
    assert_corrected(mapped(moved, mapper))


def test_a_name_goes_with_a_moved_thing_and_not_to_what_takes_its_place(mapper):
    mapper.correct({'op': 'rename', 'nodes': ids(mapper, BOX), 'label': 'toy chest'})
    moved = item(10, 'box_0', 1.5, 2.35, size=BOX.box.size)
    assert (
        node_at(mapped(later(SOFA, TABLE, VASE, moved), mapper).graph(), moved).label == 'toy chest'
    )
    mapped(later(SOFA, TABLE, VASE, seconds=200), mapper)
    assert mapper.corrections()[0].state == 'unmatched'
    plant = item(11, 'plant_0', 1.5, 2.35, size=(0.4, 0.4, 0.7))
    graph = mapped(later(SOFA, TABLE, VASE, plant, seconds=300), mapper).graph()
    assert node_at(graph, plant).label == 'plant'


@cache
def vase_and_table_as_one():
    def joined(masks):
        return replace(masks, ids=np.where(masks.ids == VASE.id, TABLE.id, masks.ids))

    return mapped([replace(frame, masks=joined(frame.masks)) for frame in visit()]).snapshot()


@pytest.mark.parametrize(
    ('correction', 'left'),
    [
        ({'op': 'rename', 'label': 'urn'}, ['box', 'sofa', 'table', 'urn']),
        ({'op': 'delete'}, ['box', 'sofa', 'table']),
    ],
)
def test_a_correction_spares_the_neighbour_that_the_mapper_joins_its_thing_to(
    mapper, saved, correction, left
):
    mapper.correct({**correction, 'nodes': ids(mapper, VASE)})
    mapper.save(saved)
    storage.write(vase_and_table_as_one(), other := saved.with_name('other.npz'))
    again = resumed(other)
    assert labels(again.graph()) == ['box', 'sofa', 'table']
    again.adopt_corrections(saved)
    assert labels(again.graph()) == left
    assert node_at(again.graph(), TABLE).label == 'table'
    assert 'urn' not in left or node_at(again.graph(), VASE).label == 'urn'


@pytest.mark.parametrize(('is_still_there', 'left'), [(True, [2]), (False, [99])])
def test_a_deleted_thing_stays_deleted_as_it_grows_over_its_neighbour(mapper, is_still_there, left):
    points = np.mgrid[0:1.5:0.02, 0:0.4:0.02, 1:2].reshape(3, -1).T
    whole, x = sg.Box.around(points, 0.0), points[:, 0]

    def thing(node_id, rows):
        return sg.Node(node_id, 'object', whole, points=points[rows])

    anchor = Anchor.of(thing(1, x < 0.3), [thing(2, x >= 0.3)], spare=99)
    after = [thing(1, x < 0.7), *[thing(2, x >= 0.7)] * is_still_there]
    deletion, reshaper = Correction(1, 'delete', '', [anchor]), Reshaper(mapper.scene, [])
    done = Operation(deletion, after, reshaper, 0.02, {1, 2}, ())
    assert (done.ids, list(done.nodes)) == ([1], left)
    assert done.nodes[left[0]].points[:, 0].min() > 0.28


def test_a_split_with_no_cut_given_takes_a_merge_apart(mapper):
    whole = mapper.correct({'op': 'merge', 'nodes': ids(mapper, SOFA, BOX)}).ids
    parts = mapper.correct({'op': 'split', 'nodes': whole, 'label': 'box'}).ids
    assert list(parts) == ids(mapper, SOFA, BOX)


def test_with_no_gap_a_split_follows_the_colours():
    points = np.random.default_rng(0).random((900, 3)) * (1, 0.4, 0)
    red = points[:, 0] > 0.75
    colors = np.where(red[:, None], (200, 30, 30), (90, 90, 200)).astype(np.uint8)
    part = cut_off(sg.Node(1, 'rug', points=points, colors=colors), Request(op='split', nodes=[1]))
    assert (part == red).mean() > 0.95


def test_a_support_stretches_a_box_to_its_holder(mapper):
    vase, floor = *ids(mapper, VASE), mapper.graph().find('floor')[0].id
    mapper.correct({'op': 'support', 'nodes': [vase, floor]})
    graph = mapper.graph()
    assert graph.supports()[vase][1:3] == ('standing on', floor)
    assert all(holds(graph.node(s).box, p, graph.node(o).box) for s, p, o, _ in graph.edges)


@pytest.mark.parametrize(
    ('correction', 'cause'),
    [
        ({'op': 'renam', 'nodes': [BOX]}, "did you mean 'rename'"),
        ({'op': 'rename', 'nodes': [BOX]}, 'needs a label'),
        ({'op': 'rename', 'nodes': [BOX], 'label': 'a\nb'}, 'one line'),
        ({'op': 'delete', 'nodes': [BOX, -4]}, 'no node -4'),
        ({'op': 'delete', 'nodes': [BOX], 'label': 'bin'}, 'takes no label'),
        ({'op': 'merge', 'nodes': [BOX, BOX]}, 'twice'),
        ({'op': 'split', 'nodes': [BOX], 'point': (0, 0, 5), 'normal': (0, 0, 1)}, 'whole'),
        ({'op': 'support', 'nodes': [BOX, VASE]}, 'm apart'),
        ({'op': 'support', 'nodes': [VASE, TABLE], 'predicate': 'left'}, 'not a support'),
        ({'op': 'undo'}, 'no correction to undo'),
    ],
)
def test_a_bad_correction_is_refused_and_changes_nothing(mapper, correction, cause):
    before = mapper.graph()
    nodes = [n if n == -4 else node_at(before, n).id for n in correction.get('nodes', ())]
    with pytest.raises(sg.InputError, match=cause):
        mapper.correct({**correction, 'nodes': nodes})
    assert (mapper.graph(), mapper.corrections()) == (before, [])


def test_a_name_is_taught_to_things_of_like_look_and_size_only():
    def thing(node_id, label, angle, side=0.1):
        box = sg.Box((node_id, 0, 1), (side, side, side))
        look = np.array([np.cos(angle), np.sin(angle)])
        return sg.Node(node_id, label, box, points=box.corners(), embedding=look)

    example = Example("Ana's gizmo", [Anchor.of(thing(0, 'cup', 0), [], 99)])
    nodes = [thing(1, 'object', 0.1), thing(2, 'cup', 0.1), thing(3, 'object', 0.9)]
    nodes.append(thing(4, 'object', 0.1, side=0.5))
    found = taught(nodes, [example], class_table(), LabelParams())
    assert [(node.id, label) for node, label, _ in found] == [(1, 'gizmo'), (2, 'gizmo')]


def test_two_programs_may_correct_one_saved_map(saved):
    one, other = sg.SavedMap(saved), sg.SavedMap(saved.with_suffix('.json'))
    box, vase = ids(one, BOX, VASE)
    one.correct({'op': 'delete', 'nodes': [box]})
    other.correct({'op': 'delete', 'nodes': [vase]}, save=False)
    one.correct({'op': 'rename', 'nodes': [vase], 'label': 'urn'})
    with pytest.raises(sg.InputError, match='another program'):
        other.save()
    graphs = other.graph(), resumed(saved).graph(), sg.SceneGraph.load(saved.with_suffix('.json'))
    assert [labels(graph) for graph in graphs] == [['sofa', 'table', 'urn']] * 3


def test_damaged_corrections_are_refused(mapper, saved):
    correct_all(mapper)
    arrays = mapper.snapshot()
    storage.write({**arrays, 'anchors': arrays['anchors'][:-1]}, saved)
    with pytest.raises(sg.InputError, match='damaged'):
        resumed(saved)


def test_the_command_corrects_a_replay_and_a_second_replay_keeps_that(tmp_path, capsys):
    bag.write_bag(tmp_path / 'bag', clean())
    out, settings = tmp_path / 'out', [f'--set={key}={value}' for key, value in BLIND.items()]

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code or capsys.readouterr().out

    def graph(folder=out):
        return sg.SceneGraph.load(folder / 'graph.json')

    run('replay', tmp_path / 'bag', '--out', out, *settings)
    box = node_at(graph(), BOX).id
    assert "to 'toy chest'" in run('correct', 'rename', out, box, 'toy chest')
    run('correct', 'split', out / 'graph.json', 'the toy chest', '--beyond=z>0.3', '--label=lid')
    corrected = labels(graph())
    assert {'toy chest', 'lid'} < set(corrected)
    assert 'Correction 2. split lid' in run('replay', tmp_path / 'bag', '--out', out, *settings)
    assert labels(graph()) == corrected

    (out / 'graph.json').write_text(json.dumps(graph().to_dict()))
    assert 'graph.json has been changed' in run('correct', 'undo', out)
    run('correct', 'undo', out, '--overwrite')
    assert run('correct', 'list', out).splitlines()[1].endswith('(undone)')
    assert 'lid' not in labels(graph())
    assert 'no saved map' in run('correct', 'list', tmp_path / 'bag')
