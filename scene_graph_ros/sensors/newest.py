"""The newest frame of a camera, for the nodes that need no map of it."""

from collections import deque
from collections.abc import Iterable

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import Message
from scene_graph_ros.sensors.messages.synchronizer import FrameSynchronizer
from scene_graph_ros.sensors.poses.world import WorldFrame
from scene_graph_ros.sensors.topics import Selection


class Newest:
    def __init__(self, config: InputConfig, health: Health) -> None:
        self._config, self._health = config, health
        self._synchronizer: FrameSynchronizer | None = None

    @property
    def view_frame(self) -> str:
        """The TF frame of the camera whose view the last frame is."""
        return self._synchronizer.view_frame if self._synchronizer else ''

    def forget(self, messages: Iterable[tuple[str, float, Message]]) -> None:
        """Drop these, and any frame that is waiting, so that a later `feed` gives no old one."""
        deque(messages, maxlen=0)
        if self._synchronizer:
            self._synchronizer.forget()

    def feed(
        self, selection: Selection, messages: Iterable[tuple[str, float, Message]]
    ) -> tuple[Frame, WorldFrame] | None:
        """Take in messages. Return the newest complete frame, if any, and its world frame."""
        self._synchronizer = self._synchronizer or FrameSynchronizer(
            selection, self._config, self._health, roaming=True
        )
        self._synchronizer.follow(selection)
        for topic, received, message in messages:
            self._synchronizer.feed(topic, message, received)
        if not (scans := self._synchronizer.take(most=1)):
            return None
        if not isinstance(scans[-1], Frame):
            raise InputError(
                f'this needs images or an organized cloud, and {selection.main} is neither'
            )
        return scans[-1], self._synchronizer.world
