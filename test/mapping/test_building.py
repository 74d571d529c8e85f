"""Rooms, doorways and storeys from the mapper, in simulated buildings."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely
import trimesh
from graphs import node

import scene_graph_ros as sg
from scene_graph_ros.fusion.columns import Columns
from scene_graph_ros.geometry.box import BOX_FACES
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.graph.building import Storey
from scene_graph_ros.graph.vocabulary import named
from scene_graph_ros.mapping.rooms.identities import Identities
from scene_graph_ros.mapping.rooms.layers import with_building
from scene_graph_ros.mapping.rooms.outlines import regular
from scene_graph_ros.mapping.rooms.room_types import SHIPPED, classify, phrases, room_types
from scene_graph_ros.mapping.rooms.storey_plan import Region, StoreyPlan
from scene_graph_ros.mapping.rooms.storeys import find_storeys
from scene_graph_ros.mapping.rooms.tiles import Span
from scene_graph_ros.mapping.rooms.tracker import BuildingState
from scene_graph_ros.mapping.rooms.unfurnishing import unfurnished
from scene_graph_ros.nets import stored
from scene_graph_ros.research.tables.flats import score
from scene_graph_ros.sim.buildings import make_flat, make_house
from scene_graph_ros.sim.furnishing import footprint
from scene_graph_ros.sim.tours import tour

COARSE = sg.Config().changed(
    {'detector.model': 'none', 'detector.points': False, 'map.voxel_size': 0.05}
)
CAMERA = sg.Camera(width=96, height=72, fx=60.0, fy=60.0, cx=47.5, cy=35.5)
FLAT = make_flat(3)


@cache
def frames():
    return list(tour(FLAT, rooms=2, camera=CAMERA))


def mapped(scans, mapper=None):
    mapper = mapper or sg.Mapper(COARSE)
    for scan in scans:
        mapper.add(scan)
    return mapper


@cache
def visited():
    return mapped(frames()).graph()


def test_the_rooms_of_a_walk_have_their_outlines_objects_and_doorways():
    counts = score(visited(), FLAT)
    living = next(room.outline for room in FLAT.rooms if room.label == 'living room')
    assert visited().room('living room').polygon.hausdorff_distance(living) < 0.2
    assert counts['rooms right'] == counts['rooms found'] == 3  # one was only looked into
    assert counts['objects right'] >= 0.9 * counts['objects'] > 5
    assert counts['doorways right'] == counts['doorways found'] == 2
    assert visited().room(1).label == 'living room'
    outline = shapely.Polygon(visited().find('floor')[0].extra['outline'])
    inside = shapely.union_all([room.outline for room in FLAT.rooms])
    assert inside.buffer(0.3).contains(outline)


def test_ids_hold_however_often_the_graph_is_made_and_through_a_save(tmp_path):
    mapper, half = sg.Mapper(COARSE), len(frames()) // 2
    for start in range(0, len(frames()), half // 2):
        before = mapped(frames()[start : start + half // 2], mapper).graph()
        if start == half // 2:
            mapper.save(tmp_path / 'map.npz')
            (resumed := sg.Mapper(COARSE)).resume(tmp_path / 'map.npz')
            assert resumed.graph() == before
    assert (before.rooms, before.doorways) == (visited().rooms, visited().doorways)
    after = mapped(frames()[half // 2 * 2 :], resumed).graph()
    for room in before.rooms[:2]:
        assert after.room_at((*room.center, 1)).id == room.id


def test_a_jump_of_kilometres_gives_one_more_room():
    far = pose((9000, -7000, 0))
    again = [replace(f, world_T_camera=far @ f.world_T_camera) for f in frames()[:8]]
    rooms = mapped([*frames()[:8], *again]).graph().rooms
    assert sorted(round(room.center[0], -3) for room in rooms) == [0, 9000]


def test_a_scanned_house_has_two_storeys_and_stairs_between_them():
    house = make_house(0)
    near = next(room.outline for room in house.rooms if room.label == 'stairwell').buffer(2.5)
    boxes = [one.solid for one in house.shell() if footprint(one.solid).intersects(near)]
    mesh = trimesh.util.concatenate([trimesh.Trimesh(box.corners(), BOX_FACES) for box in boxes])
    points = trimesh.sample.sample_surface(mesh, round(300 * mesh.area), seed=0)[0]
    points = points[shapely.contains_xy(near, points[:, :2]) & (abs(points[:, 2] - 2.7) < 2.71)]
    # No scanner sees a face that lies against another solid.
    points = points[sum(box.contains(points, 0.001) for box in boxes) == 1]
    graph = mapped([sg.Cloud(points=points)]).graph()
    assert [storey.elevation for storey in graph.storeys] == pytest.approx([0, 2.8], abs=0.05)
    levels = {
        (n.label, round(n.box.top, 1)) for n in graph.nodes if n.label in ('floor', 'ceiling')
    }
    assert levels >= {('floor', 0), ('ceiling', 2.6), ('floor', 2.8)}
    assert ('ceiling', 2.8) not in levels
    (stairs,) = (doorway for doorway in graph.doorways if doorway.landing)
    assert [graph.room(i).label for i in stairs.rooms] == ['stairwell'] * 2
    assert np.allclose([stairs.center, stairs.landing], house.stairs[1::7], atol=0.5)


def planned(*regions):
    return StoreyPlan(Storey(1), regions=regions)


def region(number, outline, entered):
    return Region(number, Span.around(outline.exterior.coords), 0, outline, entered=entered)


@pytest.mark.parametrize(('entered', 'ids'), [(True, [1, 2]), (False, [1])])
def test_a_storey_that_was_walked_on_outlasts_the_node_of_its_floor(entered, ids):
    upstairs = StoreyPlan(Storey(2, 2.8), regions=(region(1, shapely.box(0, 0, 4, 4), entered),))
    floor = node(1, 'floor', 2, 2, -0.02, (4, 4, 0.02))
    assert [one.id for one in find_storeys([floor], [planned(), upstairs], 3, False)] == ids


@pytest.mark.parametrize(('entered', 'rooms', 'doors'), [(True, 2, [7]), (False, 1, [])])
def test_a_shut_door_links_two_rooms_but_a_glimpse_through_one_is_no_room(entered, rooms, doors):
    plan = planned(
        region(1, shapely.box(0, 0, 4, 4), True), region(2, shapely.box(4.1, 0, 6, 4), entered)
    )
    door = sg.SceneGraph([node(7, 'door', 4.05, 2, 0, (0.05, 0.9, 2))])
    graph = with_building(door, BuildingState((plan,)))
    assert (len(graph.rooms), [doorway.node for doorway in graph.doorways]) == (rooms, doors)


def test_the_side_of_a_flight_divides_no_room():
    cells = np.pad(np.zeros((48, 100), np.int8), 10, constant_values=100)
    cells[10:40, 45:47] = 100
    parts = [(Span(0, 0, 120, 68), cells)]
    assert len(planned().redivided(parts, shapely.Polygon()).regions) == 2
    assert len(planned().redivided(parts, shapely.box(2.1, 0.5, 5.5, 2.9)).regions) == 1


@pytest.mark.parametrize(('label', 'stays'), [('object', True), ('bookshelf', False)])
def test_furniture_is_taken_out_but_not_an_unnamed_piece_of_wall(label, stays):
    cells, blank = np.zeros((60, 60), np.int8), np.zeros((60, 60), np.uint32)
    cells[10:50, 28:33] = 100
    thing = node(1, label, 1.5, 1.5, 0, (0.3, 2, 1.8))
    assert unfurnished(cells, Columns(blank, blank, blank, (0, 0), 0), [thing], []).any() == stays


def nav2_grid():
    """The flat at 0.04 m to a cell, on a grid that is turned."""
    gaps = (shapely.Polygon(way.box.corners()[:4, :2]).buffer(0.02) for way in FLAT.doorways)
    inside = shapely.union_all([*(room.outline for room in FLAT.rooms), *gaps])
    rows, columns = np.mgrid[:700, :700]
    places = (columns + 0.5 + 1j * (rows + 0.5)) * 0.04 * np.exp(0.3j) - 9 - 17j
    return (
        np.where(shapely.contains_xy(inside, places.real, places.imag), 0, 100),
        0.04,
        (-9, -17, 0.3),
    )


def test_a_nav2_map_gives_the_rooms_that_the_camera_has_not_seen():
    mapper = mapped(frames()[:12])
    assert len(mapper.graph().rooms) < len(FLAT.rooms)
    mapper.use_map(*nav2_grid())
    counts = score(mapper.graph(), FLAT)
    assert counts['rooms right'] == counts['rooms found'] == len(FLAT.rooms)
    assert counts['doorways right'] == counts['doorways found'] == len(FLAT.doorways)
    assert mapper.graph().room(1).label == 'living room'


def test_maps_with_no_free_space_are_answered():
    mapper = sg.Mapper(COARSE)
    with pytest.raises(sg.InputError, match='no free space'):
        mapper.use_map(np.full((50, 50), 100), 0.05)
    with pytest.raises(sg.InputError, match='this graph has none'):
        mapper.graph().room('kitchen')


def test_a_room_that_was_joined_to_another_gets_its_id_back():
    left, right, both = shapely.box(0, 0, 4, 3), shapely.box(4, 0, 6, 3), shapely.box(0, 0, 6, 3)
    assert (first := Identities().matched(1, {}, [left, right]))[0] == [1, 2]
    assert (joined := first[1].matched(1, {1: left, 2: right}, [both]))[0] == [1]
    assert joined[1].matched(1, {1: both}, [right, left])[0] == [2, 1]
    assert joined[1].matched(2, {}, [right])[0] == [3]


def test_an_outline_is_squared_only_if_the_room_is():
    bent = shapely.affinity.rotate(shapely.box(0, 0, 6, 5) - shapely.box(3, 3, 6, 5), 20)
    corners = shapely.get_coordinates(bent.segmentize(0.2))[:-1]
    rough = shapely.Polygon(corners + np.random.default_rng(0).normal(0, 0.02, corners.shape))
    assert len(regular(rough).exterior.coords) == 7
    for true, cells in (bent, rough), [shapely.Point(0, 0).buffer(4)] * 2:
        assert regular(cells).hausdorff_distance(true) < 0.15


def test_objects_and_shape_give_a_type_where_no_camera_did():
    things = [
        replace(node(1, label, 0, 0, 0, (1, 1, 1)), confidence=0.9) for label in ('toilet', 'sink')
    ]
    assert classify({}, things, shapely.box(0, 0, 2, 2))[0] == 'bathroom'
    assert classify({}, [], shapely.box(0, 0, 9, 1.5))[0] == 'corridor'
    assert classify({}, [], shapely.box(0, 0, 4, 4)) == ('room', None)


def test_the_shipped_embeddings_are_those_of_the_types():
    assert stored.read(stored.path_of(SHIPPED), SHIPPED)[1]['phrases'] == phrases()
    listed = {name for one in room_types().values() for name in (*one.marks, *one.usual)}
    assert all(map(named, listed))
