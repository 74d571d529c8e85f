"""A stand-in robot that runs our nodes in other processes, over real DDS on loopback."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.processes import command
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, interpolate, invert
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.runtime import ros_nodes
from scene_graph_ros.nodes.convert.layers import image_message, info_message
from scene_graph_ros.sensors.frame import Frame

CAMERA_RATE, POSES_A_FRAME = 30, 4
PATIENCE = 120  # seconds
_TOPICS = {
    '/tf': TFMessage,
    '/camera/depth/camera_info': CameraInfo,
    '/camera/color/image_raw': Image,
    '/camera/depth/image_raw': Image,
}


class FakeRobot:
    """Publishes a camera and calls our services.

    `sent` has the stamp of each camera frame, and `reports` has each diagnostic that came back.
    """

    def __init__(self, node: Node, folder: Path, config: Config) -> None:
        self._node, self._folder, self._executor = node, folder, SingleThreadedExecutor()
        own = {'node.data_dir': str(folder), 'places.store': '', 'node.resume': ''}
        self.config = config.model_copy(update={'input': Config().input}).changed(own)
        self._executor.add_node(node)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.sent, self.reports = list[float](), list[tuple[float, dict[str, str]]]()
        self._camera: list[Any] = []
        self._clients: dict[str, Any] = {}
        node.create_subscription(DiagnosticArray, '/diagnostics', self._note, 10)
        self.plug_in()

    def _note(self, report: DiagnosticArray) -> None:
        self.reports.append((time.time(), {v.key: v.value for v in report.status[0].values}))

    def start(self, nodes: str) -> None:
        line = command(['run', nodes], self.config, self._folder)
        with (self._folder / 'log').open('a') as log:
            self.processes[nodes] = subprocess.Popen(line, stdout=log, stderr=log)

    def stop(self, nodes: str, number: int = signal.SIGINT) -> None:
        with self.processes.pop(nodes) as process:
            process.send_signal(number)

    def plug_in(self) -> None:
        self._camera = [
            self._node.create_publisher(kind, topic, 5) for topic, kind in _TOPICS.items()
        ]

    def unplug(self) -> None:
        while self._camera:
            self._node.destroy_publisher(self._camera.pop())

    def send(self, frame: Frame, stamp: float) -> None:
        header = Header(stamp=convert.time_message(stamp), frame_id='camera_optical')
        tf = convert.tf_message('map', header.frame_id, np.asarray(frame.world_T_camera))
        tf.transforms[0].header.stamp = header.stamp
        info = info_message(header, frame.camera)
        color = image_message(header, np.asarray(frame.color))
        depth = image_message(header, (1000 * frame.depth).astype('<u2'), '16UC1')
        for publisher, message in zip(self._camera, (tf, info, color, depth), strict=False):
            publisher.publish(message)
        self.sent.append(stamp)

    def play(self, frames: Sequence[Frame], head: bool) -> None:
        """Start playing the frames back and forth. With `head`, also publish head poses."""
        loop, start, last = [*frames, *frames[-2:0:-1]], time.time(), [0]
        poses = self._node.create_publisher(PoseStamped, 'head_pose', 1) if head else None

        def tick() -> None:
            number, share = divmod(((now := time.time()) - start) * CAMERA_RATE, 1)
            frame, following = (loop[(int(number) + i) % len(loop)] for i in (0, 1))
            if poses:
                eye = interpolate(
                    np.asarray(frame.world_T_camera), np.asarray(following.world_T_camera), share
                )
                header = Header(stamp=convert.time_message(now), frame_id='map')
                poses.publish(
                    PoseStamped(
                        header=header, pose=convert.pose_message(eye @ invert(BODY_T_OPTICAL))
                    )
                )
            if number > last[0]:
                last[0] = int(number)
                self.send(frame, now - share / CAMERA_RATE)

        self._node.create_timer(1 / CAMERA_RATE / POSES_A_FRAME, tick)

    def listen(self, kind: Any, topic: str, qos: Any) -> list[tuple[float, float]]:
        """When each message arrives, and its stamp. They are not deserialized."""
        heard: list[tuple[float, float]] = []

        def note(data: bytes) -> None:
            sec, nanosec = np.frombuffer(data, '<i4', 2, 4).tolist()
            heard.append((time.time(), sec + nanosec / 1e9))

        self._node.create_subscription(kind, topic, note, qos, raw=True)
        return heard

    def call(self, kind: Any, name: str, /, **fields: Any) -> Any:
        """The response; or None if none comes, as when the node has just been killed."""
        client = self._clients[name] = self._clients.get(name) or self._node.create_client(
            kind, name
        )
        self.wait(client.service_is_ready)
        future, end = client.call_async(kind.Request(**fields)), time.time() + PATIENCE / 4
        self.wait(lambda: future.done() or time.time() > end or not client.service_is_ready())
        return future.result()

    def spin(self, seconds: float) -> None:
        end = time.time() + seconds
        self.wait(lambda: time.time() > end, seconds + 1)

    def wait(self, condition: Callable[[], object], seconds: float = PATIENCE) -> float:
        """Spin until the condition holds, and return the seconds that this took."""
        start = time.time()
        while not condition():
            if time.time() > start + seconds + 5 or any(p.poll() for p in self.processes.values()):
                raise InputError(
                    f'the nodes did not answer: {(self._folder / "log").read_text()[-400:]}'
                )
            self._executor.spin_once(timeout_sec=0.02)
        return time.time() - start


@contextmanager
def fake_robot(config: Config) -> Iterator[FakeRobot]:
    """Start a fake robot in a DDS domain of its own, so that no real robot hears it."""
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST', ROS_DOMAIN_ID=str(60 + os.getpid() % 40)
    )
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    with tempfile.TemporaryDirectory() as folder, ros_nodes(['fake_robot'], ()) as (node,):
        robot = FakeRobot(node, Path(folder), config)
        try:
            yield robot
        finally:
            for nodes in list(robot.processes):
                robot.stop(nodes)
