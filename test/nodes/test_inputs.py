"""What the mapper node makes of a pose topic, and of poses that are wrong."""

from dataclasses import replace
from itertools import count

from recordings import pose_rows
from scenes import clean, frames, without

from scene_graph_ros.geometry.poses import invert
from scene_graph_ros.sensors.messages.common import ODOMETRY
from scene_graph_ros.sim.bag import messages


def test_a_robot_whose_pose_is_only_on_odometry_is_mapped(robot):
    timed = sorted(pose_rows('/odom', ODOMETRY) + without(clean(), '/tf'), key=lambda row: row[1])
    robot.offer(timed)
    robot.start('mapper')
    robot.play(timed)
    robot.wait(lambda: robot.graph_at(timed[-1][1]).find('floor'))
    graph = robot.graph_at(timed[-1][1])
    assert graph.frame_id == 'odom'
    assert abs(graph.find('floor')[0].box.top) < 0.03


def test_inverted_poses_are_named_in_the_diagnostics(robot):
    def lap(number):
        return list(
            messages(
                replace(f, world_T_camera=invert(f.world_T_camera), stamp=f.stamp + 4 * number)
                for f in frames()
            )
        )

    robot.offer(lap(0))
    robot.start('mapper')
    laps = map(lap, count())
    robot.wait(lambda: robot.play(next(laps)) or 'inverted' in robot.status['message'])
    assert 'overlapping views disagree' in robot.status['message']
