"""The newest frame of a camera, for the nodes that need no map of it."""

from collections import deque
from collections.abc import Iterable

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.sensors.assembler import Assembler
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages import Message
from scene_graph_ros.sensors.topics import Selection
from scene_graph_ros.sensors.world import World


class Newest:
    def __init__(self, config: InputConfig, health: Health) -> None:
        self._config, self._health = config, health
        self._assembler: Assembler | None = None

    @property
    def view_frame(self) -> str:
        """The TF frame of the camera whose view the last frame is."""
        return self._assembler.view_frame if self._assembler else ''

    def forget(self, messages: Iterable[tuple[str, float, Message]]) -> None:
        """Drop these, and any frame that is waiting, so that a later `feed` gives no old one."""
        deque(messages, maxlen=0)
        if self._assembler:
            self._assembler.forget()

    def feed(
        self, selection: Selection, messages: Iterable[tuple[str, float, Message]]
    ) -> tuple[Frame, World] | None:
        """A frame and the world that it is posed in, if one has become complete."""
        self._assembler = self._assembler or Assembler(
            selection, self._config, self._health, roaming=True
        )
        self._assembler.follow(selection)
        for topic, _, message in messages:
            self._assembler.feed(topic, message)
        if not (scans := self._assembler.take(most=1)):
            return None
        if not isinstance(scans[-1], Frame):
            raise InputError(
                f'this needs images or an organized cloud, and {selection.main} is neither'
            )
        return scans[-1], self._assembler.world
