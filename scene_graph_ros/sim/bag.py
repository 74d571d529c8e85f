"""Simulated frames as the messages that a RealSense would send, and as a real MCAP bag."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, quaternion_xyzw
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.messages.common import COMPRESSED, INFO, TF, Message, split_stamp
from scene_graph_ros.sensors.recordings.bags import typestore
from scene_graph_ros.sensors.recordings.source import Timed

COLOR = '/camera/color/image_raw/compressed'
DEPTH = '/camera/aligned_depth_to_color/image_raw/compressedDepth'
CAMERA_INFO = '/camera/color/camera_info'
MASKS = '/ground_truth/instance_mask/compressed'
OPTICAL = 'camera_color_optical_frame'


def make(kind: str, /, *fields: Any, **named: Any) -> Message:
    return typestore(ros1=False).types[kind](*fields, **named)


def header(stamp: float, frame: str) -> Message:
    return make(
        'std_msgs/msg/Header', make('builtin_interfaces/msg/Time', *split_stamp(stamp)), frame
    )


def tf_message(stamp: float, parent: str, child: str, parent_T_child: Pose) -> Message:
    translation = make('geometry_msgs/msg/Vector3', *parent_T_child[:3, 3].tolist())
    rotation = make('geometry_msgs/msg/Quaternion', *quaternion_xyzw(parent_T_child).tolist())
    transform = make('geometry_msgs/msg/Transform', translation, rotation)
    return make(
        TF, [make('geometry_msgs/msg/TransformStamped', header(stamp, parent), child, transform)]
    )


def info_message(stamp: float, frame: str, camera: Camera) -> Message:
    k, roi = camera.matrix, make('sensor_msgs/msg/RegionOfInterest', 0, 0, 0, 0, False)
    matrices = np.zeros(5), k.ravel(), np.eye(3).ravel(), np.column_stack([k, np.zeros(3)]).ravel()
    return make(
        INFO, header(stamp, frame), camera.height, camera.width, 'plumb_bob', *matrices, 0, 0, roi
    )


def messages(frames: Iterable[Frame]) -> Iterator[Timed]:
    """Topic, time and message for each frame, with its true masks on a topic of their own."""
    for i, frame in enumerate(frames):
        assert frame.world_T_camera is not None and frame.color is not None
        stamp, stamped = frame.stamp, header(frame.stamp, OPTICAL)
        if i == 0:
            yield '/tf_static', stamp, tf_message(stamp, 'base_link', OPTICAL, BODY_T_OPTICAL)
        parent, parent_T_base = 'map', frame.world_T_camera @ invert(BODY_T_OPTICAL)
        if frame.world_T_odom is not None:
            yield '/tf', stamp, tf_message(stamp, 'map', 'odom', frame.world_T_odom)
            parent, parent_T_base = 'odom', invert(frame.world_T_odom) @ parent_T_base
        yield '/tf', stamp, tf_message(stamp, parent, 'base_link', parent_T_base)
        yield CAMERA_INFO, stamp, info_message(stamp, OPTICAL, frame.camera)
        jpeg = cv2.imencode('.jpg', frame.color[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
        yield COLOR, stamp, make(COMPRESSED, stamped, 'rgb8; jpeg compressed bgr8', jpeg)
        png = cv2.imencode('.png', np.rint(frame.depth * 1000).astype(np.uint16))[1]
        yield (
            DEPTH,
            stamp,
            make(
                COMPRESSED,
                stamped,
                '16UC1; compressedDepth png',
                np.append(np.zeros(12, 'u1'), png),
            ),
        )
        if frame.masks:
            yield (
                MASKS,
                stamp,
                make(
                    COMPRESSED,
                    stamped,
                    'mono16; png compressed ',
                    cv2.imencode('.png', frame.masks.ids)[1],
                ),
            )


def write_bag(
    path: Path, timed: Iterable[Timed], storage: StoragePlugin = StoragePlugin.MCAP
) -> None:
    """Write a ROS 2 bag folder, which must not exist yet."""
    store, connections = typestore(ros1=False), {}
    with Writer(path, version=8, storage_plugin=storage) as writer:
        for topic, time, message in timed:
            kind = message.__msgtype__
            if topic not in connections:
                latched = [_LATCHED] if topic.endswith('tf_static') else []
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=latched
                )
            writer.write(connections[topic], round(time * 1e9), store.serialize_cdr(message, kind))


_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL, _NEVER, _NEVER,
    QosLiveliness.AUTOMATIC, _NEVER, False,
)  # fmt: skip
