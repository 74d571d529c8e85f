"""What all message readers share. They read attributes only, so rclpy and rosbags both serve."""

from typing import Any

import numpy as np

from scene_graph_ros.geometry.arrays import Bytes

Message = Any

IMAGE = 'sensor_msgs/msg/Image'
COMPRESSED = 'sensor_msgs/msg/CompressedImage'
INFO = 'sensor_msgs/msg/CameraInfo'
CLOUD = 'sensor_msgs/msg/PointCloud2'
TF = 'tf2_msgs/msg/TFMessage'
ODOMETRY = 'nav_msgs/msg/Odometry'
POSE = 'geometry_msgs/msg/PoseStamped'
POSE_WITH_COVARIANCE = 'geometry_msgs/msg/PoseWithCovarianceStamped'
DETECTIONS = 'vision_msgs/msg/Detection2DArray'
POSES = (ODOMETRY, POSE, POSE_WITH_COVARIANCE)


def stamp_of(message: Message) -> float:
    return seconds_of(message.header.stamp)


def seconds_of(stamp: Message) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def frame_of(message: Message) -> str:
    """The frame id, without the leading slash of ROS 1."""
    return str(message.header.frame_id).lstrip('/')


def bytes_of(message: Message) -> Bytes:
    return np.frombuffer(message.data, np.uint8)


def split_stamp(seconds: float) -> tuple[int, int]:
    """(sec, nanosec), to the microsecond, which is all that a float holds of today's date."""
    whole, micro = divmod(round(seconds * 1e6), 1_000_000)
    return whole, micro * 1000
