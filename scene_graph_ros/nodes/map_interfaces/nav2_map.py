"""The robot's own map, from which the mapper takes its rooms."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.poses import yaw_of
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert import pose_of
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import frame_of

TOPIC = '/map'


class Nav2Map:
    """Keeps the newest message until the map that is being built is in its frame."""

    def __init__(self, node: Node, health: Health, wanted: bool) -> None:
        self._health, self._newest, self._used = health, None, None
        if wanted:
            node.create_subscription(OccupancyGrid, TOPIC, self._receive, LATCHED)

    def _receive(self, message: OccupancyGrid) -> None:
        self._newest = message

    def hand_to(self, live: LiveMap) -> None:
        message, own = self._newest, live.mapper.frame_id
        if message is None or message is self._used or not live.mapped:
            return
        if frame_of(message) != own:
            self._health.note(
                TOPIC, f'{TOPIC} is in {frame_of(message)!r}, not {own!r}, so rooms do not use it'
            )
            return
        self._used, info = message, message.info
        try:
            if len(message.data) != info.height * info.width:
                raise InputError(
                    f'it has {len(message.data)} cells, not {info.width} x {info.height}'
                )
            corner = pose_of(info.origin, 'its origin')
            origin = corner[0, 3], corner[1, 3], yaw_of(corner)
            live.use_map(
                np.reshape(message.data, (info.height, info.width)), info.resolution, origin
            )
            self._health.notes.pop(TOPIC, None)
        except InputError as error:
            self._health.note(TOPIC, f'rooms do not use {TOPIC}: {error}')
