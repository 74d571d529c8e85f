import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from buildings import house
from graphs import node, replay, room, study, triples
from scenes import command

import scene_graph_ros as sg
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.graph.predicates import holds
from scene_graph_ros.planning.edits import read_edits, resolved
from scene_graph_ros.planning.meshes import meshes_of
from scene_graph_ros.planning.outcome import outcome_of
from scene_graph_ros.research.tables import goals
from scene_graph_ros.sim.rooms import make_room

PLAIN = sg.Config(goal={'network': False})


def test_most_random_edits_are_met_and_their_moves_never_collide_or_float():
    met = [random_edits_are_met(seed, 7 * seed) for seed in range(16)]
    assert sum(met) >= 8  # the rest put a sofa on a table, or the like


def test_real_scans_get_no_wrong_goal_and_most_that_sampling_finds_through_walls(data, monkeypatch):
    monkeypatch.setattr('scene_graph_ros.research.tables.goals.TRIALS', 1)
    *rows, _ = goals.table(read_graphs(data / '3dssg/scans.jsonl')[::2], sg.Config())
    edits, solved, wrong, sampled = np.array([re.findall(r'[\d.]+', row) for row in rows], float).T
    assert wrong.sum() == 0
    assert edits @ solved > 0.85 * edits @ sampled > 20


def random_edits_are_met(seed, pick):
    graph, rng = make_room(seed).graph(), np.random.default_rng(pick)
    things = [n.id for n in graph.nodes if not n.kind.structural and n.label != 'tv']
    bases, edits = [n.id for n in graph.nodes if n.label == 'floor' or n.is_a('table')], []
    for subject in rng.choice(things, 3, replace=False).tolist():
        predicate = str(rng.choice(['standing on', 'standing on', 'left', 'behind', 'close by']))
        other = rng.choice(
            [i for i in (bases if predicate == 'standing on' else things) if i != subject]
        )
        edits.append(
            {'op': 'relate', 'subject': subject, 'predicate': predicate, 'object': int(other)}
        )
    try:
        goal = sg.imagine(graph, edits, seed=pick)
    except sg.Infeasible as error:
        edits = error.edits
        goal = None
    if goal is None:
        assert 1 <= len(edits) <= 3
        return False
    replay(goal)
    assert {(e['subject'], e['predicate'], e['object']) for e in edits} <= triples(goal.graph)
    for a, predicate, b in triples(goal.graph):
        assert holds(goal.graph.node(a).box, predicate, goal.graph.node(b).box)
    for thing in graph.nodes:
        stack = [thing.id, graph.supports().get(thing.id, [0] * 3)[2]]
        assert goal.graph.node(thing.id) == thing or {e['subject'] for e in edits} & set(stack)
        assert goal.graph.node(thing.id).box.size == thing.box.size
    return True


def test_what_stands_on_a_moved_table_is_unloaded_and_put_back_in_its_place():
    goal = sg.imagine(study(), ['table left of armchair'])
    replay(goal)
    assert [(move.id, move.temporary) for move in goal.moves] == [(5, True), (3, False), (5, False)]
    was, now = (g.node(3).box.local(g.node(5).points) for g in (study(), goal.graph))
    np.testing.assert_allclose(now, was, atol=1e-9)


def test_a_swap_uses_a_temporary_spot():
    stands = [node(i, 'stool', x, 0, 0, (0.3, 0.3, 0.5)) for i, x in ((2, -1), (3, 1))]
    vases = [node(i, 'vase', x, 0, 0.5, (0.25, 0.25, 0.3)) for i, x in ((4, -1), (5, 1))]
    goal = sg.imagine(room(*stands, *vases), ['vase 4 on stool 3', 'vase 5 on stool 2'])
    replay(goal)
    assert [move.temporary for move in goal.moves] == [True, False, False]


def test_things_are_added_removed_replaced_and_unrelated():
    edits = [
        'add a bowl on the table',
        'replace armchair with stool',
        'cup not on table',
        'remove picture',
    ]
    goal = sg.imagine(study(), edits)
    replay(goal)
    assert {(8, 'standing on', 3), (4, 'standing on', 1), (5, 'standing on', 1)} <= triples(
        goal.graph
    )
    assert (goal.graph.node(4).label, goal.graph.find('picture')) == ('stool', [])
    replay(without_table := sg.imagine(study(), ['remove table']))
    assert without_table.graph.supports()[5].object == 1


@pytest.mark.parametrize('label', ['chair', 'sofa', 'stool'])
def test_a_replacement_faces_as_the_old_one_did(label):
    old = study().node(4).box
    for seed in range(3):
        new = sg.imagine(study(), [f'replace armchair with {label}'], seed).graph.node(4).box
        assert new.yaw == pytest.approx(old.yaw)
        assert math.dist(new.center[:2], old.center[:2]) < (0.4 if label == 'sofa' else 1e-6)


def test_what_stood_on_a_replaced_thing_rests_on_the_new_one_if_that_can_hold_it():
    for label, holder in ('coffee table', 3), ('desk', 3), ('plant', 1):
        replay(goal := sg.imagine(study(), [f'replace table with {label}']))
        assert goal.graph.supports()[5].object == holder
        if holder == 3:
            assert goal.graph.node(5).box.center[:2] == pytest.approx((0.1, 0.1))


def test_a_replacement_fits_where_the_old_box_overlapped_its_neighbour():
    stool, crate = node(2, 'stool', 0, 0, 0, (0.6, 0.6, 0.6)), node(3, 'box', 0.4, 0, 0, (0.6,) * 3)
    goal = sg.imagine(room(stool, crate), ['replace stool with trash can'])
    assert goal.graph.node(2).box.center[:2] == (0, 0)
    again = sg.imagine(goal.before, [edit.to_dict() for edit in outcome_of(goal)])
    assert again.graph.node(2).box == goal.graph.node(2).box


def test_a_replacement_does_not_swallow_what_was_under_a_table():
    table, crate = node(2, 'table', 0, 0, 0, (0.8, 1.2, 0.74)), node(3, 'box', 0, 0, 0, (0.3,) * 3)
    goal = sg.imagine(room(table, crate), ['replace table with cabinet'])
    assert goal.graph.node(2).box.shared_volume(crate.box) == pytest.approx(0, abs=1e-6)


def test_things_go_into_containers_and_onto_the_rooms_side_of_a_wall():
    assert (5, 'standing in', 7) in triples(sg.imagine(study(), ['cup in 7']).graph)
    for seed in range(4):
        clock = sg.imagine(study(), ['add clock hanging on wall'], seed).graph.node(8).box
        assert clock.center[0] - clock.size[0] / 2 == pytest.approx(-2.99)


@pytest.mark.parametrize('shapes', ['generated', 'catalogue'])
def test_an_added_chair_has_a_shape_and_faces_its_table(shapes):
    config = sg.Config.load(None, {'goal.shapes': shapes})
    for seed in range(4):
        goal = sg.imagine(study(), ['add chair near table'], seed, config)
        chair, (vertices, _) = goal.graph.node(8), meshes_of(goal.graph, config)[8]
        assert ('model' in chair.extra['shape']) == (shapes == 'catalogue')
        ahead, aside, _ = chair.box.local(np.array(study().node(3).box.center))
        assert ahead > abs(aside)
        for points in (chair.points, vertices):
            local = chair.box.local(points) / chair.box.size
            assert abs(local).max() < 0.501
            assert local[local[:, 2] > 0.35, 0].mean() < -0.15  # the top of it is its back


def test_an_added_object_is_sized_to_its_comparisons():
    edits = ['add vase on table', 'vase bigger than cup', 'vase higher than armchair']
    assert {(8, 'bigger than', 5), (8, 'higher than', 4)} < triples(
        sg.imagine(study(), edits).graph
    )
    twin = sg.imagine(study(), ['add armchair same as armchair']).graph
    assert twin.node(8).box.size == twin.node(4).box.size


def test_nothing_is_put_past_the_floor_or_in_the_notch_of_an_l():
    with pytest.raises(sg.Infeasible):
        sg.imagine(
            room(node(2, 'box', 0, 0, 0, (1, 1, 1)), node(3, 'box', 2.1, 0, 0, (0.4,) * 3)),
            ['2 behind 3'],
        )
    bent = sg.furnish('bedroom', count=0, outline=[(0, 0), (6, 0), (6, 1), (1, 1), (1, 6), (0, 6)])
    assert all(min(sg.imagine(bent, ['add bag'], s).moves[0].end.center[:2]) < 1 for s in range(5))


def test_an_l_shaped_counter_carries_things_on_its_arms_and_has_floor_in_its_corner():
    arms = sg.Box((-0.7, 0, 0.45), (0.6, 2, 0.9)), sg.Box((0.3, -0.7, 0.45), (1.4, 0.6, 0.9))
    counter = replace(node(2, 'counter', 0, 0, 0, (2, 2, 0.9)), parts=arms)
    graph = room(counter, node(3, 'bowl', 2, 1.5, 0, (0.2, 0.2, 0.1)))
    for seed in range(8):
        x, y, _ = sg.imagine(graph, ['bowl on counter'], seed, PLAIN).moves[0].end.center
        assert min(x, y) < -0.45
    aimed = {'op': 'relate', 'subject': 3, 'predicate': 'standing on', 'object': 1}
    goal = sg.imagine(graph, [{**aimed, 'at': [0.4, 0.4, 0.05, 0]}], config=PLAIN)
    assert goal.moves[0].end.center[:2] == pytest.approx((0.4, 0.4))


def test_nothing_is_put_in_a_doorway_and_a_moved_thing_is_in_its_new_room():
    graph = house()
    passage = graph.doorways[0].passage(0.5)
    edit = {'op': 'relate', 'subject': 5, 'predicate': 'standing on', 'object': 1}
    goal = sg.imagine(graph, [{**edit, 'at': [3.6, 1.5, 0.5, 0]}], config=PLAIN)
    assert goal.moves[0].end.shared_volume(passage) == 0
    assert (graph.node(5).room, goal.graph.node(5).room) == (2, 1)
    for seed in range(8):
        end = sg.imagine(graph, ['plant close by door'], seed, PLAIN).moves[0].end
        assert end.shared_volume(passage) == 0


def test_a_thing_is_turned_only_if_it_would_not_fit_otherwise():
    book = sg.Node(3, 'box', sg.Box((2, 1, 0.1), (0.2, 0.6, 0.2), 0.1))
    for seed in range(4):
        for size, turn in ((1.2, 1.2, 0.7), 0.1), ((1.2, 0.3, 0.7), np.pi / 2):
            graph = room(node(2, 'table', 0, 0, 0, size), book)
            assert sg.imagine(graph, ['box on table'], seed).moves[0].end.yaw == pytest.approx(
                turn, abs=0.101
            )


def test_seeds_differ_and_what_already_holds_moves_nothing():
    assert len({sg.imagine(study(), ['cup on floor'], seed).moves[0].end for seed in range(5)}) == 5
    assert sg.imagine(study(), ['cup on table', 'armchair left of table']).moves == ()


@pytest.mark.parametrize(
    ('edits', 'count', 'cause'),
    [
        (['table on cup'], 1, 'no free place satisfies: relate table 3 standing on cup 5'),
        (['cup on floor', '7 left of table', '7 right of table'], 2, 'cannot all hold'),
        (['cup on floor', 'cup on table'], 2, 'cannot all hold'),
        (['cup bigger than table'], 1, 'no free place'),
        (['wall on table'], 1, 'stay as they are'),
    ],
)
def test_an_impossible_request_names_the_edits_in_conflict(edits, count, cause):
    with pytest.raises(sg.Infeasible, match=cause) as raised:
        sg.imagine(study(), edits)
    assert len(raised.value.edits) == count


@pytest.mark.parametrize(
    ('edit', 'cause'),
    [
        ('furniture on floor', 'could be table 3, armchair 4'),
        ('cup on pool table', 'did you mean table 3'),
        ('cup betwixt table', 'cannot read'),
        ('add gizmo', 'give the edit a size'),
        ({'op': 'relat', 'subject': 5}, "did you mean 'relate'"),
        ({'op': 'relate', 'subject': 5, 'predicate': 'standng on', 'object': 3}, "'standing on'"),
        ({'op': 'relate', 'subjet': 5}, "did you mean 'subject'"),
        ({'op': 'relate', 'subject': 5}, 'takes subject, predicate, object'),
    ],
)
def test_a_bad_edit_names_its_cause(edit, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.imagine(study(), [edit])


def test_phrases_and_mappings_mean_the_same():
    mapping = {'Op': 'Relate', 'subject': 5, 'predicate': 'Standing_On', 'object': 'Table 3'}
    assert len(set(resolved(study(), [mapping, 'Put the cup onto the brown table.']))) == 1


@pytest.mark.parametrize('label', ['pencil', 'ladder'])
def test_a_slender_thing_is_added_slender(label):
    (move,) = sg.imagine(study(), [f'add {label}'], config=sg.Config(goal={'network': False})).moves
    assert move.end.size[0] < move.end.size[1] / 3


def test_progress_lists_what_is_still_to_do():
    goal = sg.imagine(study(), ['cup on floor', 'remove picture'])
    half = replace(study(), nodes=[goal.graph.node(5), study().node(6)], edges=())
    assert goal.remaining(study()) == list(goal.moves)
    assert [move.id for move in goal.remaining(half)] == [6]
    assert goal.remaining(goal.graph) == []


def test_the_command_writes_the_goal_and_its_moves(tmp_path):
    study().save(tmp_path / 'graph.json')
    (tmp_path / 'édits.yaml').write_bytes('\ufeff- {op: remove, subject: picture}\r\n'.encode())
    line = (
        'imagine',
        'graph.json',
        '--edits',
        'édits.yaml',
        '--edit',
        'cup on floor',
        '--out',
        'goal',
    )
    assert '1. take picture 6 away\n2. cup 5 to floor 1' in command(*line, cwd=tmp_path).stdout
    moves = json.loads((tmp_path / 'goal/moves.json').read_text())['moves']
    assert (
        tuple(moves[1]['end']['center'])
        == sg.SceneGraph.load(tmp_path / 'goal/goal.json').node(5).box.center
    )
    assert sg.imagine(
        study(), read_edits(tmp_path / 'goal/edits.yaml')
    ).graph == sg.SceneGraph.load(tmp_path / 'goal/goal.json')
    refused = command('imagine', 'graph.json', '--edit', 'table on cup', cwd=tmp_path)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert not (tmp_path / 'out').exists()
