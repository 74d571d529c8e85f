import json
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from buildings import house
from graphs import node, room
from typer.testing import CliRunner

import scene_graph_ros as sg
from scene_graph_ros.cli.main import app
from scene_graph_ros.geometry.arrays import thin
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from scene_graph_ros.mapping.saving.grid_files import read_grid, write_grid
from scene_graph_ros.planning.approach.grids import grid_of
from scene_graph_ros.research.tables.approach import score
from scene_graph_ros.sim.buildings import make_flat
from scene_graph_ros.sim.furnishing import footprint

HALL = (5.0, 3.0)
PLAIN = sg.Config(goal={'network': False})


def test_poses_face_the_cup_within_reach_and_the_route_names_the_doorway():
    graph = house()
    found = sg.approach(graph, 'the cup on the table', HALL)
    assert (found.rooms, found.doorways, len(found.poses)) == ((2, 1), (1,), 5)
    for x, y, yaw, z in found.poses:
        assert footprint(graph.node(2).box).distance(shapely.Point(x, y)) > 0.25
        assert math.hypot(1.5 - x, 2 - y) < 0.85 + 0.07
        assert (math.atan2(2 - y, 1.5 - x), z) == pytest.approx((yaw, 0), abs=1e-6)
    assert found.path[0] == pytest.approx(HALL, abs=0.05)
    assert found.path[-1] == pytest.approx(found.poses[0][:2])
    jambs = shapely.MultiPoint(graph.doorways[0].jambs)
    assert shapely.LineString(found.path).distance(jambs) > 0.3


def test_a_long_footprint_keeps_its_nose_clear_and_a_wide_one_gets_through_no_door():
    graph, corners = house(), [[0.4, 0.2], [0.4, -0.2], [-0.2, -0.2], [-0.2, 0.2]]
    for pose in sg.approach(graph, 2, HALL, base=sg.Base(footprint=corners)).poses:
        turned = shapely.affinity.rotate(shapely.Polygon(corners), pose.yaw, (0, 0), True)
        placed = shapely.affinity.translate(turned, pose.x, pose.y)
        assert placed.distance(footprint(graph.node(2).box)) > 0.02
    with pytest.raises(sg.Unreachable, match=r'no mapped way to table 2 .* radius 0\.55'):
        sg.approach(graph, 2, HALL, base=sg.Base(radius=0.55))


def test_nothing_is_reached_through_a_wall_but_it_may_be_seen_from_further_off():
    wall, cup = (
        node(2, 'wall', 0, -0.5, 0, (0.1, 3, 2.4)),
        node(4, 'cup', 0.15, -1, 0.7, (0.1,) * 3),
    )
    graph = room(wall, node(3, 'table', 0.65, -1, 0, (1.2, 2, 0.7)), cup)
    with pytest.raises(sg.Unreachable, match='no base can reach cup 4'):
        sg.approach(graph, 4)
    assert all(pose.x > 0 for pose in sg.approach(graph, 4, (-1, 0), 'see').poses)


def test_a_measured_grid_rules_and_a_table_that_a_laser_missed_is_still_avoided():
    graph, cells = house(), np.full((80, 80), FREE, np.int8)
    cells[:, 34:] = UNKNOWN
    poses = sg.Navigator(graph, OccupancyGrid(cells, 0.05, (0, 0))).approach(3).poses
    assert all(pose.x < 1.1 - 0.25 or abs(pose.y - 2) > 0.7 + 0.25 for pose in poses)
    assert all(pose.x < 1.7 - 0.25 for pose in poses)


def test_a_room_is_a_target_and_each_storey_has_its_own_floor():
    navigator = sg.Navigator(house())
    assert navigator.approach_room('kitchen', HALL).rooms == (2, 1)
    assert navigator.approach('bed', (4, 1, 3.5)).poses[0].z == pytest.approx(2.8)


@pytest.mark.parametrize(
    ('ask', 'cause'),
    [
        (lambda n: n.approach_room('garage'), "no room 'garage'"),
        (lambda n: n.approach(99), 'no node 99'),
        (lambda n: n.approach('bed', (*HALL, 0)), 'bed 7 is on another storey'),
        (lambda n: n.approach(3, (40, 40)), 'not within 1.5 m of mapped free space'),
        (lambda n: n.approach(3, (math.nan, 0)), 'a start is x, y'),
        (lambda n: n.approach(3, purpose='sea'), "did you mean 'see'"),
        (lambda n: n.approach(sg.Node(9, 'cup')), 'cup 9 has no box'),
        (lambda n: n.approach(node(9, 'cup', 1, 1, 2.2, (0.1,) * 3)), 'reaches up to 1.8 m'),
        (lambda n: sg.approach(n.graph, 3, base=sg.Base(radius=2.5)), 'no free space wide enough'),
        (lambda n: sg.approach(sg.SceneGraph([n.graph.node(3)]), 3), 'no free space at all'),
        (lambda n: sg.approach(n.graph, 3, base=sg.Base(footprint='1,1,2,1,2,2')), 'origin'),
    ],
)
def test_a_request_that_cannot_be_met_says_why(ask, cause):
    with pytest.raises(sg.InputError, match=cause):
        ask(sg.Navigator(house()))


def test_in_a_flat_every_pose_is_clear_of_the_true_geometry():
    flat = make_flat(3)
    things = [
        sg.Node(i.id, i.label, i.box, points=thin(flat.mesh(i).vertices, 400)) for i in flat.items
    ]
    low = [n for n in flat.shell() if n.label == 'wall' or n.box.top < 1]
    counts = score(flat, sg.Navigator(sg.SceneGraph([*low, *things])), [])
    assert counts['approached'] >= 0.85 * counts['reachable'] > 20  # boxes, not meshes, block here
    assert counts['colliding'] == counts['grazing'] == 0


@pytest.mark.parametrize('measured', [False, True])
def test_each_move_gets_poses_in_the_room_as_the_earlier_moves_leave_it(measured):
    graph = house()
    goal = sg.imagine(graph, ['plant left of door', 'cup on floor 1', 'remove table'], 0, PLAIN)
    goal = sg.with_stances(goal, grid_of(graph, 0, 1.5) if measured else None, start=HALL)
    boxes = {i: graph.node(i).box for i in (2, 3, 5)}
    assert (len(goal.moves), goal.notes) == (3, ())
    for move in goal.moves:
        for box, pose in (move.start, move.pick_from), (move.end, move.place_from):
            assert (box is None) == (pose is None)
            boxes[move.id] = box
            if box:
                base = shapely.Point(pose[:2])
                assert footprint(box).distance(base) < 0.85
                assert all(footprint(b).distance(base) > 0.25 for b in boxes.values() if b)
    assert goal.moves[0].to_dict()['pick_from'].keys() == {'x', 'y', 'z', 'yaw'}
    short = sg.with_stances(goal, base=sg.Base(reach=0.1))
    assert short.moves[0].pick_from is None
    assert 'nowhere to pick from: no base can reach' in short.notes[0]


def test_the_command_reads_the_grid_that_is_saved_beside_a_graph(tmp_path):
    house().save(tmp_path / 'graph.json')
    write_grid(grid := grid_of(house(), 0, 1.5), tmp_path / 'map.yaml')
    again = read_grid(tmp_path / 'map.yaml', floor=9)
    assert np.array_equal(again.cells, grid.cells)
    assert (again.origin, again.floor) == (pytest.approx(grid.origin), 0)

    def run(*words):
        return CliRunner().invoke(app, ['approach', str(tmp_path), *words])

    assert 'doorway 1, kitchen 1' in run('the', 'cup', '--from', '5,3').stdout
    assert json.loads(run('--room', 'kitchen', '--from', '5,3', '--json').stdout)['rooms'] == [2, 1]
    write_grid(replace(grid, cells=np.full_like(grid.cells, OCCUPIED)), tmp_path / 'map.yaml')
    assert 'no free space at all' in str(run('cup').exception)


def test_poses_allow_for_drift_unless_the_reach_leaves_no_room_for_that():
    table = node(2, 'table', 0, 0, 0, (0.8, 0.8, 0.7))
    graph = room(table, node(3, 'cup', 0, 0, 0.7, (0.1,) * 3))
    for reach, least in (0.95, 0.12), (0.7, 0.03):
        poses = sg.approach(graph, 3, base=sg.Base(reach=reach)).poses
        gaps = shapely.distance(footprint(table.box), shapely.points([p[:2] for p in poses]))
        assert gaps.min() >= 0.25 + least


@pytest.mark.parametrize(
    'line',
    [
        'imagine graph.json --edit cup_on_floor_1',
        'edit graph.json cup_on_floor_1',
        'tidy graph.json --household home.yaml',
        'furnish bedroom --size 4,4 --count 2',
    ],
)
def test_each_command_that_writes_moves_gives_them_poses(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    house().save('graph.json')
    (tmp_path / 'home.yaml').write_text('rules: {cup: floor 1}')
    words = [word.replace('_', ' ') for word in line.split()]
    words += ['--out', 'goal', '--set', 'goal.network=false', '--set', 'goal.embedder=none']
    CliRunner().invoke(app, words, catch_exceptions=False)
    moves = json.loads((tmp_path / 'goal/moves.json').read_text())['moves']
    assert moves
    assert all(m['place_from'] and bool(m['pick_from']) == bool(m['start']) for m in moves)


def test_a_goal_on_a_floor_too_large_for_a_grid_has_a_note_and_no_poses():
    field = node(1, 'floor', 0, 0, -0.02, (900, 900, 0.02))
    graph = sg.relate(sg.SceneGraph([field, node(2, 'box', 0, 0, 0, (0.3,) * 3)]))
    goal = sg.with_stances(sg.imagine(graph, ['remove box'], config=PLAIN))
    assert goal.moves[0].pick_from is None
    assert 'cells of 0.05 m' in goal.notes[0]
