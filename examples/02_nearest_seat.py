"""Say where the nearest seat is from the robot, with tf2_ros and tf_transformations."""

import math

import rclpy
import tf2_ros
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf_transformations import euler_from_quaternion

from scene_graph_ros.msg import SceneGraph


def report(graph):
    seats = [item for item in graph.nodes if 'seat' in item.hierarchy]
    if not seats or not buffer.can_transform(graph.header.frame_id, 'base_link', Time()):
        return
    robot = buffer.lookup_transform(graph.header.frame_id, 'base_link', Time()).transform
    q = robot.rotation
    heading = euler_from_quaternion([q.x, q.y, q.z, q.w])[2]

    def offset(seat):
        return (
            seat.pose.position.x - robot.translation.x,
            seat.pose.position.y - robot.translation.y,
        )

    seat = min(seats, key=lambda seat: math.hypot(*offset(seat)))
    x, y = offset(seat)
    bearing = math.degrees(math.remainder(math.atan2(y, x) - heading, math.tau))
    print(f'{seat.label} {seat.id} is {math.hypot(x, y):.1f} m away, {bearing:+.0f} degrees left')


rclpy.init()
node, buffer = rclpy.create_node('nearest_seat'), tf2_ros.Buffer()
listener = tf2_ros.TransformListener(buffer, node)
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(SceneGraph, '/scene_graph/graph', report, latched)
rclpy.spin(node)
