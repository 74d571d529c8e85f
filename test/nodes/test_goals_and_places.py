import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from buildings import house
from geometry_msgs.msg import PoseWithCovarianceStamped
from graphs import node, room, study
from network import LATCHED, PATIENCE, as_graph
from scenes import SOFA, VASE, clean, node_at, visit
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from scene_graph_ros import Places, SceneGraph, msg, srv
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.convert.layers import image_message, info_message
from scene_graph_ros.sensors.messages.common import stamp_of
from scene_graph_ros.sensors.messages.images import decode_color
from scene_graph_ros.sim.bag import OPTICAL
from scene_graph_ros.sim.rooms import change_room, make_room

EXAMPLE = Path(__file__).parents[2] / 'examples/05_tidy_up.py'


def test_a_goal_on_the_live_map_uses_its_points_and_is_published(robot):
    kinds = {
        'graph': msg.SceneGraph,
        'moves': msg.Moves,
        'markers': MarkerArray,
        'cloud': PointCloud2,
    }
    heard = {k: robot.listen(kind, f'/scene_graph/goal/{k}', LATCHED) for k, kind in kinds.items()}
    robot.offer(timed := clean())
    robot.start('mapper', 'goal', 'retrieval')
    assert 'no goal yet' in robot.call(srv.Progress, 'progress').message
    robot.step_through(timed)
    graph = robot.graph_at(timed[-1][1])
    vase, sofa = node_at(graph, VASE), node_at(graph, SOFA)
    answer = robot.call(srv.Imagine, 'imagine', edits=[msg.Edit(phrase=f'{vase.id} on table')])
    assert (answer.success, answer.moves) == (True, [])
    robot.wait(lambda: all(heard.values()))  # or the next goal may replace them unread
    edit = msg.Edit(op='relate', subject=str(vase.id), predicate='on', object='floor')
    answer = robot.call(srv.Imagine, 'imagine', edits=[edit])
    assert [move.id for move in answer.moves] == [vase.id]

    robot.wait(lambda: all(len(messages) == 2 for messages in heard.values()))
    goal = convert.graph_of(heard['graph'][-1], heard['cloud'][-1])
    assert goal.node(vase.id).points[:, 2].max() < 0.4
    assert goal.node(sofa.id).box == as_graph(answer.goal).node(sofa.id).box
    assert heard['moves'][-1].moves == answer.moves
    assert [marker.ns for marker in heard['markers'][-1].markers] == ['', 'ghosts', 'moves']
    assert robot.call(srv.Progress, 'progress').remaining == answer.moves
    assert robot.call(srv.Progress, 'progress', graph=answer.goal).done

    assert not list(robot.folder.glob('maps/*.db'))
    assert robot.call(srv.Remember, 'remember', name='den').success
    assert 'already a place' in robot.call(srv.Remember, 'remember', name='den').message
    with Places(robot.folder / 'maps/places.db') as places:
        assert len(places.graph('den').node(sofa.id).points) > 500
        assert places.place_map('den').free
        assert places.place_map('den').keyframes

    lens, header = (frame := visit()[8]).camera, Header(frame_id=OPTICAL)
    shown = {
        'color': image_message(header, frame.color),
        'depth': image_message(header, frame.depth, '32FC1'),
    }
    assert 'needs its camera_info' in robot.call(srv.Localize, 'localize', **shown).message
    assert (
        robot.call(srv.Localize, 'localize', camera_info=info_message(header, lens), **shown)
        .matches[0]
        .name
        == 'den'
    )

    assert robot.call(srv.Save, 'save', name='first').success
    assert 'already saved' in robot.call(srv.Merge, 'merge', into='first', name='first').message
    assert robot.call(srv.Merge, 'merge', into='first', name='both').match.verified
    assert SceneGraph.load(robot.folder / 'maps/both.json').node(sofa.id).label == sofa.label

    images = robot.listen(Image, '/scene_graph/goal/image', LATCHED)
    infos, robot.job = robot.listen(CameraInfo, '/scene_graph/goal/camera_info', LATCHED), 'goals'
    robot.wait(lambda: 'no goal image' in robot.status['message'])
    for _ in range(300):  # the first image may have to compile its kernels
        if images and infos:
            break
        robot.play([row for row in timed if row[1] > timed[-1][1] - 0.5], speed=1)
        robot.spin(0.5)
    (frame,) = (one for one in visit() if abs(one.stamp - stamp_of(images[-1])) < 0.01)
    changed = abs(decode_color(images[-1]) - frame.color.astype(int)).mean(axis=2) > 15
    assert changed[frame.masks.ids == VASE.id].mean() > 0.7 > 0.05 > changed.mean()
    assert (infos[-1].header, infos[-1].k[0]) == (images[-1].header, frame.camera.fx)
    assert images[-1].header.frame_id == OPTICAL


def test_goals_for_graphs_that_are_passed_in_or_published(robot):
    robot.start('goal')
    assert 'no graph has come' in robot.call(srv.Tidy, 'tidy').message
    given, both = (
        convert.graph_message(study()),
        [msg.Edit(phrase=f'7 {p} table') for p in ('left', 'right')],
    )
    answer = robot.call(srv.Imagine, 'imagine', graph=given, edits=both)
    assert (answer.success, len(answer.conflicts)) == (False, 2)
    answer = robot.call(
        srv.Tidy, 'tidy', graph=given, household='{rules: {cup: armchair}, leave: 7}'
    )
    assert [(e.subject, e.object, e.reason) for e in answer.edits] == [
        ('5', '4', 'the household keeps cup there')
    ]
    given.nodes[0].size.x = float('nan')
    assert 'nodes.0.box.size' in robot.call(srv.Tidy, 'tidy', graph=given).message
    answer = robot.call(srv.Furnish, 'furnish', room_type='bedroom', count=3, length=4.0, width=4.0)
    assert (answer.moves[0].label, len(answer.moves)) == ('bed', 3)
    flat = convert.graph_message(house())
    answer = robot.call(
        srv.Furnish, 'furnish', room_type='bedroom', count=1, graph=flat, within='garage'
    )
    assert "no room 'garage'; the rooms are kitchen 1" in answer.message

    messy = room(node(2, 'shelf', 1, 1, 0, (0.4, 1, 1)), node(3, 'book', 0, 0, 0, (0.2, 0.2, 0.05)))
    graphs = robot.node.create_publisher(msg.SceneGraph, '/scene_graph/graph', LATCHED)
    graphs.publish(convert.graph_message(messy))
    goal = robot.wait(
        lambda: robot.call(srv.Tidy, 'tidy').goal.nodes and robot.call(srv.Tidy, 'tidy').goal
    )
    with subprocess.Popen(
        [sys.executable, '-u', EXAMPLE], stdout=subprocess.PIPE, text=True
    ) as client:
        try:
            assert 'the floor is no place for books' in client.stdout.readline()
            graphs.publish(goal)
            assert client.communicate(timeout=PATIENCE)[0].endswith('Tidy\n')
        finally:
            client.kill()

    # The book's odd place is remembered, so it goes back there and not to the shelf.
    graphs.publish(convert.graph_message(messy))
    robot.wait(lambda: robot.call(srv.Tidy, 'tidy').moves)
    assert robot.call(SetBool, 'remember_tidy', data=True).success
    (move,) = robot.call(srv.Tidy, 'tidy', graph=goal).moves
    assert (move.id, move.end.position.x, move.end.position.y) == (3, 0, 0)


@pytest.mark.parametrize('publish_tf', [False, True])
def test_the_robots_pose_in_a_stored_room_is_published_once(robot, publish_tf):
    with Places(robot.folder / 'maps/places.db') as places:
        places.add_all((str(seed), make_room(seed).graph()) for seed in range(3))
    odom_T_map, odom_T_base = yaw_pose((2, -1, 0), 0.7), yaw_pose((3, 1, 0), -0.4)
    query = replace(in_frame(change_room(make_room(1), 1).graph(), odom_T_map), frame_id='odom')
    poses = robot.listen(PoseWithCovarianceStamped, '/initialpose', LATCHED)
    matches, tf = (
        robot.listen(msg.Matches, '/scene_graph/matches', LATCHED),
        robot.listen(TFMessage, '/tf'),
    )
    graphs = robot.node.create_publisher(msg.SceneGraph, '/scene_graph/graph', LATCHED)
    graphs.publish(convert.graph_message(query))
    robot.job = 'localization'
    robot.start(
        'retrieval',
        '--set',
        f'places.publish_tf={publish_tf}',
        '--ros-args',
        '-r',
        'pose:=/initialpose',
    )
    robot.wait(lambda: 'places.base_frame' in robot.status['message'])
    static = robot.node.create_publisher(TFMessage, '/tf_static', LATCHED)
    static.publish(convert.tf_message('odom', 'base_link', odom_T_base))

    pose = robot.wait(lambda: poses)[0]
    found = convert.pose_of(pose.pose.pose, 'pose')
    np.testing.assert_allclose(odom_T_map @ found, odom_T_base, atol=0.03)
    assert (pose.header.frame_id, 0 < pose.pose.covariance[0] < 0.05) == ('map', True)
    best = matches[-1].matches[0]
    assert (best.name, best.verified, len(best.changes) > 0) == ('1', True, True)

    graphs.publish(convert.graph_message(replace(query, stamp=1.0)))
    robot.wait(lambda: matches[-1].header.stamp.sec == 1)
    other = robot.call(srv.Localize, 'localize', graph=convert.graph_message(make_room(2).graph()))
    robot.spin(0.6)
    assert (other.matches[0].name, len(poses)) == ('2', 1)
    links = {(t.header.frame_id, t.child_frame_id) for message in tf for t in message.transforms}
    assert links == ({('map', 'odom')} if publish_tf else set())
    assert robot.call(srv.Localize, 'localize').message == "in '1'"
    robot.wait(lambda: len(poses) == 2)
