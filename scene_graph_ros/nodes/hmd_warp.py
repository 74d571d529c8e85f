"""The hmd_warp node: both eyes at the display's rate, while something subscribes to them."""

import math
import threading
import time
from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from scene_graph_ros import msg
from scene_graph_ros.config import Config
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.worker import Worker
from scene_graph_ros.nodes.convert.layers import image_message, info_message, ldi_of
from scene_graph_ros.rendering.ldi.headset import HORIZON, HeadPose, Headset, Stereo
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.sensors.messages.common import frame_of, stamp_of

EYES = ('left', 'right')
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class WarpNode(Worker):
    """Connects a `Headset` to the LDI, head pose and image topics."""

    job = 'passthrough'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        self.may_run_a_network = self.wanted = False
        self.fed = False  # by an ldi node in this process
        self._headset, self._frame_id = Headset(self._config.hmd), ''
        self._images = [node.create_publisher(Image, f'{eye}/image', 1) for eye in EYES]
        self._infos = [node.create_publisher(CameraInfo, f'{eye}/camera_info', 1) for eye in EYES]
        self._shown = node.create_publisher(PoseStamped, 'display_pose', 1)
        self._inputs: list[object] = []
        self._problem, self._foreign = '', ''
        self._drawn: deque[tuple[float, float]] = deque(maxlen=400)  # when, and the pose's age

    def show(self, ldi: Ldi, frame_id: str) -> None:
        self._frame_id = frame_id
        self._headset.show(ldi, time.monotonic())

    def work(self) -> None:
        period, due = 1 / self._config.hmd.rate, 0.0
        while not self._stopping.is_set():
            now = time.monotonic()
            due = max(due + period, now - period)  # one late frame is made up for, but no more
            time.sleep(max(due - now, 0) if self.wanted else 0.1)
            if self.wanted:
                with self._surviving():
                    self._publish(self._headset.draw(time.monotonic()))

    def _publish(self, stereo: Stereo) -> None:
        stamp = convert.time_message(stereo.stamp)
        for i, eye in enumerate(EYES):
            header = Header(stamp=stamp, frame_id=f'{eye}_eye_optical_frame')
            self._images[i].publish(image_message(header, stereo.images[i]))
            if self._infos[i].get_subscription_count():
                self._infos[i].publish(info_message(header, stereo.cameras[i]))
        self._problem, now = stereo.problem, time.monotonic()
        self._drawn.append((now, now - stereo.measured))
        if self._shown.get_subscription_count():
            header = Header(stamp=stamp, frame_id=self._frame_id)
            self._shown.publish(
                PoseStamped(header=header, pose=convert.pose_message(stereo.world_T_head))
            )

    def _look(self) -> None:
        self.wanted = any(publisher.get_subscription_count() for publisher in self._images)
        if self.wanted and not self._inputs:
            self._inputs = [
                self.node.create_subscription(PoseStamped, 'head_pose', self._pose, NEWEST)
            ]
            if not self.fed:  # reliable, since one lost fragment would lose a whole LDI
                self._inputs.append(
                    self.node.create_subscription(msg.LayeredDepthImage, 'ldi', self._ldi, 1)
                )
        while self._inputs and not self.wanted:
            self.node.destroy_subscription(self._inputs.pop())

    def _ldi(self, message: msg.LayeredDepthImage) -> None:
        with self._surviving():
            self.show(ldi_of(message), frame_of(message))

    def _pose(self, message: PoseStamped) -> None:
        frame, stamp = frame_of(message), stamp_of(message)
        self._foreign = frame if self._frame_id and frame != self._frame_id else ''
        if self._foreign:
            self._health.drop('head pose in another frame')
        elif self._frame_id:
            # Stamps on another clock than ours say nothing of how long the pose took to come.
            age = self.node.get_clock().now().nanoseconds / 1e9 - stamp
            measured = time.monotonic() - (age if 0 < age < HORIZON else 0)
            with self._surviving():
                self._headset.track(
                    HeadPose(stamp, measured, convert.pose_of(message.pose, 'the head pose'))
                )

    def _diagnose(self) -> None:
        recent = np.array([row for row in self._drawn.copy() if row[0] > time.monotonic() - 2])
        values: dict[str, object] = {}
        problem, notes = self._problem if self.wanted else '', ''
        if self.wanted and self._foreign:
            problem = (
                f"head poses are in {self._foreign!r}; send them in the LDIs' {self._frame_id!r}"
            )
        if len(recent) > 1:
            values['rate in Hz'] = f'{(len(recent) - 1) / np.ptp(recent[:, 0]):.1f}'
            if math.isnan(recent[-1, 1]):
                notes = 'there are no head poses, so the eyes follow the camera'
            else:
                middle, worst = 1000 * np.nanquantile(recent[:, 1], (0.5, 0.99))
                values |= {
                    'ms from pose to image': f'{middle:.1f}',
                    'ms, 99th percentile': f'{worst:.1f}',
                }
        if problem and (refusal := self._health.main_problem()):
            problem += f'; {refusal}'
        self._report(
            problem,
            notes,
            'warping' if self.wanted else 'idle, since nothing subscribes',
            '',
            values,
        )
