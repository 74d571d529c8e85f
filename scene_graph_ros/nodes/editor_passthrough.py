"""The editor node's part in a headset's page. It takes LDIs only while a page is open."""

import threading
from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header

from scene_graph_ros import msg, srv
from scene_graph_ros.config import HmdConfig
from scene_graph_ros.editor.passthrough import Passthrough
from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.nodes.base.following import call
from scene_graph_ros.nodes.convert import pose_message
from scene_graph_ros.nodes.convert.layers import ldi_of
from scene_graph_ros.sensors.messages.common import frame_of


class LivePassthrough(Passthrough):
    def __init__(self, node: Node, config: HmdConfig) -> None:
        super().__init__(config)
        self._node, self._frame_id, self._wake = node, '', threading.Event()
        self._message: msg.LayeredDepthImage | None = None
        self._subscription: object = None
        self._poses = node.create_publisher(PoseStamped, 'head_pose', 1)
        self._hiding = node.create_client(srv.Hide, 'hide')

    def look(self) -> None:
        if self.listeners and not self._subscription:
            kind = msg.LayeredDepthImage
            self._subscription = self._node.create_subscription(kind, 'ldi', self._keep, 1)
        elif self._subscription and not self.listeners:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def work(self) -> None:
        """Wait a moment for an LDI, and pass it on."""
        self._wake.wait(0.2)
        self._wake.clear()
        message, self._message = self._message, None
        if message is not None:
            self._frame_id = frame_of(message)
            self.show(ldi_of(message), self._frame_id)

    def track(self, world_T_head: Pose) -> None:
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._frame_id)
        self._poses.publish(PoseStamped(header=header, pose=pose_message(world_T_head)))

    def hide(self, ids: Sequence[int]) -> None:
        call(self._hiding, srv.Hide.Request(ids=list(ids)), 'ldi')
        self.hidden = ids

    def _keep(self, message: msg.LayeredDepthImage) -> None:
        self._message = message
        self._wake.set()
