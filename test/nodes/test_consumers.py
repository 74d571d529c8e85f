import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import shapely
from detections import detected
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from network import LATCHED, TYPES
from scenes import TABLE, VASE, clean, node_at
from std_srvs.srv import Trigger

from scene_graph_ros import Box, Navigator, msg, srv
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.nodes.convert import pose_of
from scene_graph_ros.nodes.convert.grids import grid_of
from scene_graph_ros.sim.furnishing import footprint

EXAMPLE = Path(__file__).parents[2] / 'examples/07_fetch.py'
OPTIONAL = pytest.mark.skipif(
    not (find_spec('moveit_msgs') and find_spec('vision_msgs')),
    reason='needs moveit_msgs and vision_msgs',
)


def mapped(robot, timed, *arguments):
    robot.offer(timed)
    robot.start(*arguments)
    robot.step_through(timed)
    return robot.graph_at(timed[-1][1])


def assert_by_the_vase(pose):
    base = shapely.Point(pose.position.x, pose.position.y)
    assert footprint(TABLE.box).buffer(-0.1).distance(base) > 0.35  # the top is oval
    assert footprint(VASE.box).distance(base) < 0.85


def test_nav2_gets_a_grid_and_poses_and_a_goals_moves_get_theirs(robot):
    grids = robot.listen(OccupancyGrid, '/scene_graph/map', LATCHED)
    graph = mapped(robot, clean(), 'mapper', 'goal', '--set', 'goal.network=false')
    places, vase = [TABLE.box.center[:2], (2.8, 2.0)], node_at(graph, VASE)
    robot.wait(lambda: grids and grid_of(grids[-1]).at(places).tolist() == [OCCUPIED, FREE])
    assert grids[-1].header.frame_id == 'map'

    found = robot.call(srv.Approach, 'approach', target='the thing on the table')
    assert (found.success, found.id, found.poses[0].header.frame_id) == (True, vase.id, 'map')
    assert_by_the_vase(found.poses[0].pose)
    assert found.path[-1] == found.poses[0].pose.position
    short = robot.call(srv.Approach, 'approach', target=str(vase.id), reach=0.2)
    assert (short.success, short.message[:17]) == (False, 'no base can reach')
    assert 'no room' in robot.call(srv.Approach, 'approach', room='garage').message

    edit = msg.Edit(phrase=f'{vase.id} on floor')
    (move,) = robot.call(srv.Imagine, 'imagine', edits=[edit]).moves
    assert (move.has_pick_from, move.has_place_from) == (True, True)
    assert_by_the_vase(move.pick_from)

    assert robot.call(srv.Save, 'save', name='den').success
    assert Navigator.load(robot.folder / 'maps/den.json').grid.at(places).tolist() == [
        OCCUPIED,
        FREE,
    ]
    assert robot.call(Trigger, 'reset').success
    robot.wait(lambda: len(grids[-1].data) == 1)
    assert 'no free space' in robot.call(srv.Approach, 'approach', target='table').message
    assert robot.stop() == 0
    assert 'Traceback' not in robot.log


@OPTIONAL
def test_a_detector_names_the_vase_and_the_example_fetches_it(robot, monkeypatch):
    from moveit_msgs.msg import CollisionObject, PlanningScene
    from vision_msgs.msg import Detection2DArray, Detection3DArray

    monkeypatch.setitem(TYPES, 'Detection2DArray', Detection2DArray)
    diffs = robot.listen(PlanningScene, '/scene_graph/planning_scene')
    boxes = robot.listen(Detection3DArray, '/scene_graph/detections_3d', LATCHED)
    goals = robot.listen(PoseStamped, '/goal_pose')
    scenes = robot.listen(PlanningScene, '/planning_scene')
    timed = sorted([*detected(1), *clean()], key=lambda row: row[1])
    graph = mapped(robot, timed, 'mapper', '--set', 'input.detections=/detections')
    vase, table = node_at(graph, VASE), node_at(graph, TABLE)
    robot.wait(lambda: boxes and boxes[-1].header == robot.graphs[-1].header)
    (seen,) = (one for one in boxes[-1].detections if one.id == str(vase.id))
    assert (seen.results[0].hypothesis.class_id, seen.header.frame_id) == ('vase', 'map')
    assert (seen.bbox.center.position.z, seen.bbox.size.z) == pytest.approx((0.89, 0.3), abs=0.06)

    with subprocess.Popen([sys.executable, EXAMPLE, 'fetch', 'the', 'vase']) as example:
        robot.wait(lambda: (goals and scenes) or example.poll() is not None)
    assert example.returncode == 0
    assert_by_the_vase(goals[0].pose)
    assert (scenes[0].is_diff, scenes[0].robot_state.is_diff) == (True, True)
    objects = {one.id: one for one in scenes[0].world.collision_objects}
    assert objects[f'scene_graph_{vase.id}'].type.key == 'vase'
    own, shapes = objects[f'scene_graph_{table.id}'], []
    for primitive, pose in zip(own.primitives, own.primitive_poses, strict=True):
        centre = transform(pose_of(own.pose, ''), pose_of(pose, '')[:3, 3])
        shapes.append(Box(tuple(centre), tuple(primitive.dimensions), table.box.yaw))
    probes = np.array([(2.25, 1.3, 0.735), (2.3, 1.3, 0.45), VASE.box.center])
    assert np.any([box.contains(probes, 0.015) for box in shapes], axis=0).tolist() == [1, 0, 0]

    def followed():
        last = {one.id: one for diff in diffs for one in diff.world.collision_objects}
        return {i for i, one in last.items() if one.operation == CollisionObject.ADD}

    robot.wait(lambda: followed() == objects.keys())
    assert robot.call(Trigger, 'reset').success
    robot.wait(lambda: not followed())
    assert robot.stop() == 0
    assert 'Traceback' not in robot.log
