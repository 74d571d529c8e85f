"""A stand-in headset that times the passthrough nodes, in another process, over real DDS."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, interpolate, invert
from scene_graph_ros.nodes import convert, convert_layers
from scene_graph_ros.nodes.hmd_warp import EYES, NEWEST
from scene_graph_ros.nodes.runtime import ros_nodes
from scene_graph_ros.sensors.frame import Frame

CAMERA_RATE, POSES_A_FRAME = 30, 4
SECONDS, SETTLING, START_UP = 15, 3, 120


class _Headset:
    """Plays the frames back and forth, with head poses between them."""

    def __init__(self, node: Node, frames: list[Frame]) -> None:
        self._frames, self._ticks = frames + frames[-2:0:-1], 0
        self._color = node.create_publisher(Image, '/camera/color/image_raw', 2)
        self._depth = node.create_publisher(Image, '/camera/depth/image_raw', 2)
        self._info = node.create_publisher(CameraInfo, '/camera/depth/camera_info', 2)
        self._tf = node.create_publisher(TFMessage, '/tf', 10)
        self._head = node.create_publisher(PoseStamped, 'head_pose', 1)
        self.shown: dict[str, list[tuple[float, float]]] = {eye: [] for eye in EYES}
        self.reports: list[tuple[float, dict[str, str]]] = []
        for eye, times in self.shown.items():
            node.create_subscription(
                Image,
                f'{eye}/image',
                lambda data, t=times: t.append(_times(data)),
                NEWEST,
                raw=True,
            )
        node.create_subscription(DiagnosticArray, '/diagnostics', self._note, 10)
        node.create_timer(1 / CAMERA_RATE / POSES_A_FRAME, self._tick)
        self._start, self.sent = time.time(), [0.0]

    def _note(self, report: DiagnosticArray) -> None:
        self.reports.append((time.time(), {v.key: v.value for v in report.status[0].values}))

    def _pose(self, number: int) -> Array:
        return np.asarray(self._frames[number % len(self._frames)].world_T_camera)

    def _tick(self) -> None:
        number, share = divmod(((now := time.time()) - self._start) * CAMERA_RATE, 1)
        eye = interpolate(self._pose(int(number)), self._pose(int(number) + 1), share)
        header = Header(stamp=convert.time_message(now), frame_id='map')
        self._head.publish(
            PoseStamped(header=header, pose=convert.pose_message(eye @ invert(BODY_T_OPTICAL)))
        )
        if number > self._ticks:
            self._ticks, frame = int(number), self._frames[int(number) % len(self._frames)]
            header = Header(
                stamp=convert.time_message(now - share / CAMERA_RATE), frame_id='camera_optical'
            )
            tf = convert.tf_message('map', header.frame_id, self._pose(self._ticks))
            tf.transforms[0].header.stamp = header.stamp
            self._tf.publish(tf)
            self._info.publish(convert_layers.info_message(header, frame.camera))
            self._color.publish(convert_layers.image_message(header, np.asarray(frame.color)))
            self._depth.publish(
                convert_layers.image_message(header, (1000 * frame.depth).astype('<u2'), '16UC1')
            )
            self.sent.append(now)


def _times(data: bytes) -> tuple[float, float]:
    """When a serialized image arrived, and its stamp."""
    sec, nanosec = np.frombuffer(data, '<i4', 2, 4).tolist()
    return time.time(), sec + nanosec / 1e9


def passthrough(frames: list[Frame], config: Config) -> Iterator[str]:
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST', ROS_DOMAIN_ID=str(60 + os.getpid() % 40)
    )
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    with tempfile.TemporaryDirectory() as folder, ros_nodes(['headset'], ()) as (node,):
        (settings := Path(folder, 'settings.yaml')).write_text(
            config.model_dump_json(exclude={'input'})
        )
        line = [
            sys.executable,
            '-m',
            'scene_graph_ros',
            'run',
            'ldi,hmd_warp',
            '--config',
            str(settings),
        ]
        headset, executor = _Headset(node, frames), rclpy.get_global_executor()
        executor.add_node(node)
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as nodes:
            try:
                end, built = time.time() + START_UP, list[tuple[float, int]]()
                while time.time() < end:
                    executor.spin_once(timeout_sec=0.1)
                    built = [
                        (t, int(r['LDIs built']))
                        for t, r in headset.reports
                        if int(r.get('LDIs built', 0))
                    ]
                    end = built[0][0] + SETTLING + SECONDS if built else end
            finally:
                nodes.send_signal(signal.SIGINT)
    if not built:
        raise InputError('the nodes built no LDI; see why with scene-graph run ldi')
    start, camera, built = end - SECONDS, frames[0].camera, built[SETTLING:]
    left, right = (np.array([row for row in headset.shown[eye] if row[0] > start]) for eye in EYES)
    ages = [
        float(r['ms from pose to image'])
        for t, r in headset.reports
        if t > start and 'ms from pose to image' in r
    ]
    drawing = 1000 * (right[:, 0] - right[:, 1] + config.hmd.display_delay)
    yield f'Over DDS for {SECONDS} s, at {camera.width}x{camera.height}, this process included:'
    yield f'  camera frames a second: {sum(t > start for t in headset.sent) / SECONDS:.1f}'
    yield f'  LDIs a second: {(built[-1][1] - built[0][1]) / (built[-1][0] - built[0][0]):.1f}'
    yield f'  stereo pairs received a second: {min(len(left), len(right)) / SECONDS:.1f}'
    yield '  ms between them: {:.1f}, {:.1f}'.format(
        *1000 * np.quantile(np.diff(right[:, 0]), (0.5, 0.99))
    )
    yield f"  ms from a pose's stamp until its pair is published: {np.median(ages):.1f}"
    yield '  ms from the start of a warp until it is received: {:.1f}, {:.1f}'.format(
        *np.quantile(drawing, (0.5, 0.99))
    )
