from dataclasses import replace

import numpy as np
import pytest
from graphs import node, room
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import BLIND, VASE, item, mapped, shot, visit
from two_visits import AFTER, BEFORE

import scene_graph_ros as sg
from scene_graph_ros.geometry.poses import separation, yaw_pose
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.mapping.saving.keyframe_store import StoredKeyframe
from scene_graph_ros.mapping.single import Views
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.research.tables.relocalization import graph_only
from scene_graph_ros.research.tables.retrieval import recall, side_by_side, turned
from scene_graph_ros.sim.rooms import change_room, make_room

QUERY_T_MAP = yaw_pose((3, -2, 0.4), 2.1)


@pytest.fixture
def places(tmp_path):
    with sg.Places(tmp_path / 'places.db', sg.Config.load(None, BLIND)) as places:
        yield places


@pytest.fixture(scope='module')
def stored(tmp_path_factory):
    with sg.Places(tmp_path_factory.mktemp('store') / 'places.db') as places:
        places.add_all((str(seed), make_room(seed).graph()) for seed in range(12))
        yield places


@settings(max_examples=12)
@given(st.integers(0, 11), st.tuples(*[st.floats(-4e6, 4e6)] * 3), st.floats(-3.1, 3.1))
def test_a_changed_room_is_found_from_any_origin(stored, seed, origin, yaw):
    query_T_map = yaw_pose(origin, yaw)
    query = sg.relate(in_frame(change_room(make_room(seed), 1).graph(), query_T_map))
    first, *others = stored.localize(query)
    assert first.name == str(seed)
    assert max(separation(first.map_T_query @ query_T_map, np.eye(4))) < 0.05
    assert np.sqrt(first.after(query_T_map).covariance.diagonal()).max() < 0.2
    assert np.mean([ours == theirs for ours, theirs in first.pairs]) > 0.9
    assert all(m.map_T_query is None and m.reason and m.score <= first.score for m in others)


def test_an_unknown_room_gets_no_pose(stored):
    for seed in range(12, 33):  # room 12 has the dining set of room 0, down to the laptop on it
        assert all(match.map_T_query is None for match in stored.localize(make_room(seed).graph()))


def test_identical_rooms_get_no_pose(places):
    places.add_all((name, make_room(0).graph()) for name in ('101', '102'))
    assert {m.reason for m in places.localize(make_room(0).graph())} == {
        "'101' fits as well",
        "'102' fits as well",
    }


def test_a_row_of_chairs_gets_no_pose(places):
    chairs = [node(2 + i, 'chair', i * 0.7 - 2, 0, 0, (0.5, 0.5, 0.9)) for i in range(7)]
    places.add('hall', room(*chairs))
    (match,) = places.localize(room(*chairs[1:6]))
    assert (match.map_T_query, match.reason) == (
        None,
        'more than one pose fits, as in a symmetric room',
    )


@pytest.mark.parametrize(
    ('method', 'score'),
    [
        ('jaccard-labels', 2 / 4),
        ('simpson-labels', 2 / 3),
        ('jaccard', (2 / 4 + 1 / 2 + 1 / 3) / 3),
        ('simpson', (2 / 3 + 1 + 1 / 2) / 3),
    ],
)
def test_the_published_similarities_are_as_published(tmp_path, method, score):
    def graph(labels, *edges):
        return sg.SceneGraph([sg.Node(*n) for n in enumerate(labels)], [sg.Edge(*e) for e in edges])

    with sg.Places(
        tmp_path / 'places.db', sg.Config.load(None, {'places.method': method})
    ) as places:
        places.add('a', graph(['chair', 'table', 'chair'], (0, 'left', 1), (2, 'left', 1)))
        (match,) = places.localize(
            graph(['chair', 'table', 'cup'], (0, 'left', 1), (0, 'front', 1))
        )
    assert match.score == pytest.approx(score)


def test_rare_and_near_labels_count(places):
    def graph(*labels):
        return sg.SceneGraph([sg.Node(*pair) for pair in enumerate(labels)])

    places.add_all([('den', graph('armchair', 'lamp')), ('music', graph('piano', 'vase'))])
    places.add_all((f'office {i}', graph('desk', 'pc')) for i in range(6))
    assert places.localize(graph('piano', 'desk'))[0].name == 'music'
    assert places.localize(graph('Rocking_Chair'))[0].name == 'den'


@pytest.fixture(scope='module')
def den():
    return PlaceMap.of(mapped(visit(BEFORE)))


@pytest.fixture(scope='module')
def den_later():
    return PlaceMap.of(mapped(visit(AFTER))).moved(QUERY_T_MAP)


@pytest.mark.parametrize('reduced', [lambda whole: whole, graph_only], ids=['maps', 'graphs'])
def test_gone_is_told_from_not_seen(places, den, den_later, reduced):
    hidden = sg.Node(99, 'box', item(13, 'box_0', 4.5, 0.5).box)
    graph = sg.relate(replace(den.graph, nodes=[*den.graph.nodes, hidden]))
    places.add('den', reduced(replace(den, graph=graph)))
    (match,) = places.localize(reduced(den_later))
    assert max(separation(match.map_T_query @ QUERY_T_MAP, np.eye(4))) < 0.01
    wanted = {
        ('moved', 'box'),
        ('added', 'trash can'),
        ('removed', VASE.label),
        ('not seen', 'box'),
    }
    assert {change[:2] for change in match.changes} == wanted


def test_a_thing_that_the_mapper_made_no_node_of_is_not_removed(places, den):
    places.add('den', den)
    rest = den.graph.among(node.id for node in den.graph.nodes if node.label != 'box')
    (match,) = places.localize(replace(den, graph=rest))
    assert [change[:2] for change in match.changes] == [('not seen', 'box')]


def test_a_black_thing_is_removed_only_if_the_images_agree(places, den, den_later):
    nodes = [replace(node, colors=np.zeros_like(node.colors)) for node in den.graph.nodes]
    places.add('den', replace(den, graph=replace(den.graph, nodes=nodes)))
    for brightness, kind in ((200, 'removed'), (0, 'not seen')):
        color = np.full((8, 8, 3), brightness, np.uint8)
        images = [
            StoredKeyframe.of(color, one.depth, one.camera, one.map_T_camera)
            for one in den_later.keyframes
        ]
        (match,) = places.localize(replace(den_later, keyframes=images))
        assert (kind, VASE.label) in {change[:2] for change in match.changes}


def test_one_frame_with_no_pose_gives_the_cameras(places, den):
    places.add('den', den.graph)
    frame = shot(1.9, BEFORE)
    (match,) = places.localize(replace(frame, world_T_camera=None))
    assert max(separation(match.map_T_query, frame.world_T_camera)) < 0.05


def test_an_image_has_a_graph_of_what_is_on_and_beside_what_but_for_people():
    boxes = {'dining table': (0.2, 0.5, 0.8, 0.9), 'cup': (0.4, 0.45, 0.45, 0.55)}
    boxes |= {'chair': (0.8, 0.4, 0.95, 0.9), 'person': (0, 0, 0.2, 1)}
    views = Views(sg.Config())
    views.detect = lambda _: [Detection(label, 0.9, box) for label, box in boxes.items()]
    graph = views.of_image(np.zeros((8, 8, 3), np.uint8))
    assert {e[:3] for e in graph.edges} == {
        (1, 'standing on', 0),
        (0, 'close by', 2),
        (2, 'close by', 0),
    }


def test_real_rescans_are_found_better_than_by_the_published_method(data, tmp_path):
    scans, rng = read_graphs(data / '3dssg/scans.jsonl'), np.random.default_rng(0)
    later = [(s.extra['room'], turned(s, rng)) for s in scans if s.extra['scan'] != s.extra['room']]
    with sg.Places(path := tmp_path / 'places.db') as places:
        places.add_all(
            (s.extra['room'], sg.relate(s)) for s in scans if s.extra['scan'] == s.extra['room']
        )
    published = recall(path, later, sg.Config.load(None, {'places.method': 'simpson'}))[0]
    assert recall(path, later, sg.Config())[0] >= max(published, 0.98)


def test_a_room_is_found_among_those_of_a_building(places):
    building, placements = side_by_side([make_room(seed).graph() for seed in range(8)])
    places.add('house', building)
    for seed in (2, 7):
        later = change_room(make_room(seed), 1).graph()
        (match,) = places.localize(in_frame(later, QUERY_T_MAP))
        assert max(separation(match.map_T_query @ QUERY_T_MAP, placements[seed])) < 0.05
        labels = sg.SceneGraph([sg.Node(node.id, node.label) for node in later.nodes])
        assert (match.room, places.localize(labels)[0].room) == (seed + 1, seed + 1)


def test_twin_rooms_of_a_building_get_no_pose(places):
    places.add('hotel', side_by_side([make_room(seed).graph() for seed in (0, 1, 0)])[0])
    assert 'more than one pose fits' in places.localize(make_room(0).graph())[0].reason
