from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from scenes import (
    BOX,
    CAMERA,
    ROOM,
    SOFA,
    TABLE,
    VASE,
    clean,
    node_at,
    pose_at,
    renderer,
    visit,
    without,
)
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from scene_graph_ros import build_ldi, msg, srv
from scene_graph_ros.evaluation.pixels import psnr
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose
from scene_graph_ros.nodes.convert import pose_message
from scene_graph_ros.nodes.convert.layers import ldi_message, ldi_of
from scene_graph_ros.sensors.messages.images import decode_color
from scene_graph_ros.sim.bag import DEPTH

PATIENT = '--set', 'hmd.stale_after=5', '--set', 'hmd.rate=20'


class Wearer:
    def __init__(self, robot):
        self.robot, robot.job = robot, 'passthrough'
        self.eyes = [
            robot.listen(Image, f'/scene_graph/{eye}/image', 1) for eye in ('left', 'right')
        ]
        self.heads = robot.node.create_publisher(PoseStamped, '/scene_graph/head_pose', 1)

    def hold(self, world_T_camera, frame='map'):
        """Hold the head still for a moment."""
        head = pose_message(world_T_camera @ invert(BODY_T_OPTICAL))
        for _ in range(15):
            header = Header(stamp=self.robot.node.get_clock().now().to_msg(), frame_id=frame)
            self.heads.publish(PoseStamped(header=header, pose=head))
            self.robot.spin(0.04)

    def assert_sees(self, world_T_camera, least_db, refresh, room=ROOM):
        """Hold the head at a pose until both eyes show the room from there.

        A slow machine may let the LDI go stale, so `refresh` is called before each further try.
        """
        poses = (world_T_camera @ pose((x, 0, 0)) for x in (-0.0315, 0.0315))
        wanted, scores = [renderer(room).view(CAMERA, eye).color for eye in poses], []
        while not scores or min(scores[-1]) <= least_db:
            assert len(scores) < 100, scores[-1]
            if scores:
                refresh()
            self.hold(world_T_camera)
            self.robot.wait(lambda: all(self.eyes))
            seen = (decode_color(images[-1]).astype(int) for images in self.eyes)
            scores.append([psnr([one - true]) for one, true in zip(seen, wanted, strict=True)])


def test_all_nodes_in_one_process_follow_the_head_and_hide_an_object_by_its_id(robot):
    wearer, ldis = Wearer(robot), robot.listen(msg.LayeredDepthImage, '/scene_graph/ldi', 1)
    infos = robot.listen(CameraInfo, '/scene_graph/right/camera_info', 1)
    robot.offer(timed := clean())
    robot.start(*PATIENT)
    robot.wait(lambda: robot.publishers['/tf'].get_subscription_count() == 2)
    robot.step_through(timed)
    box = node_at(robot.graph_at(timed[-1][1]), BOX)
    play_the_end = partial(robot.play, [row for row in timed if row[1] > timed[-1][1] - 0.5])
    wearer.assert_sees(pose_at(3.6), 27, play_the_end)
    assert infos[-1].k.tolist() == CAMERA.matrix.ravel().tolist()
    assert robot.node.count_subscribers('/scene_graph/ldi') == 1  # the test's own

    assert "did you mean 'table'" in robot.call(srv.Hide, 'hide', labels=['tabel']).message
    assert robot.call(srv.Hide, 'hide', ids=[box.id]).success
    ldis.clear()
    play_the_end()
    robot.wait(lambda: ldis and ldi_of(ldis[-1]).stamp > timed[-1][1] - 0.01)
    wearer.assert_sees(pose_at(3.8), 26, play_the_end, replace(ROOM, items=(SOFA, TABLE, VASE)))
    where = visit()[-1].masks.ids == BOX.id
    assert np.median((ldi_of(ldis[-1]).render(np.eye(4)).depth - visit()[-1].depth)[where]) > 0.2
    assert robot.stop() == 0


def test_the_warp_node_alone_survives_bad_input_and_says_when_the_camera_stalls(robot):
    wearer, ldis = (
        Wearer(robot),
        robot.node.create_publisher(msg.LayeredDepthImage, '/scene_graph/ldi', 9),
    )
    robot.start('hmd_warp', '--set', 'hmd.stale_after=2', '--set', 'hmd.rate=20')
    robot.wait(lambda: ldis.get_subscription_count() and wearer.heads.get_subscription_count())
    good, cut, crooked = (ldi_message(build_ldi(visit()[5]), 'map') for _ in range(3))
    cut.layers[1].geometry, crooked.pose.orientation.w = cut.layers[1].geometry[:99], 5.0
    for refused, message in enumerate((cut, crooked), start=1):
        ldis.publish(message)
        robot.wait(lambda n=refused: robot.status.get('dropped: refused') == str(n))
    ldis.publish(good)
    robot.wait(lambda: wearer.eyes[1] and decode_color(wearer.eyes[1][-1])[50:100, 50:100].any())
    wearer.heads.publish(PoseStamped(header=Header(frame_id='map'), pose=crooked.pose))
    robot.wait(lambda: robot.status['dropped: refused'] == '3')
    wearer.assert_sees(pose_at(1.1), 27, lambda: ldis.publish(good))
    robot.wait(lambda: 'the camera has stalled' in robot.status['message'])
    assert robot.status['dropped: refused'] == '3'
    robot.wait(lambda: tuple(decode_color(wearer.eyes[0][-1])[2, 2]) == (220, 30, 30))
    wearer.hold(pose_at(1), 'odom')
    robot.wait(lambda: "head poses are in 'odom'" in robot.status['message'])


def test_a_moving_camera_with_no_tf_still_gives_ldis(robot):
    ldis, timed = (
        robot.listen(msg.LayeredDepthImage, '/scene_graph/ldi', 1),
        without(clean(), '/tf', '/tf_static'),
    )
    robot.offer(timed)
    robot.start('ldi')
    robot.play(timed + [(topic, time + 4, message) for topic, time, message in timed])
    robot.wait(lambda: ldis and ldi_of(ldis[-1]).stamp == pytest.approx(timed[-1][1], abs=0.01))
    view = ldi_of(ldis[-1]).render(np.eye(4))
    assert psnr([view.color - visit()[-1].color.astype(int)]) > 33
    np.testing.assert_allclose(ldi_of(ldis[-1]).world_T_camera, np.eye(4), atol=1e-6)


def test_a_plain_camera_gets_ldis_with_predicted_depth(robot):
    ldis, robot.job = robot.listen(msg.LayeredDepthImage, '/scene_graph/ldi', 1), 'layers'
    robot.offer(timed := without(clean(), DEPTH))
    robot.start('ldi')
    robot.play(timed)
    robot.wait(lambda: ldis and 'predicted' in robot.status['message'])
    ldi = ldi_of(ldis[-1])
    (frame,) = (one for one in visit() if abs(one.stamp - ldi.stamp) < 0.01)
    known = frame.depth > 0
    assert np.median(abs(ldi.render(np.eye(4)).depth[known] / frame.depth[known] - 1)) < 0.25
    assert not ldi.measured
    assert robot.status['device of depth'] in ('cpu', 'cuda')
