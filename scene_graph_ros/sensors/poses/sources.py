"""Poses that come on an Odometry or a pose topic, for a robot that does not put them on TF."""

from collections import deque

from scene_graph_ros.errors import InputError
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import Message, frame_of, stamp_of
from scene_graph_ros.sensors.poses.tf import TfTree

BACKLOG = 2000  # messages
HEAD_START = 1.0  # seconds in which TF may still turn out to have the same poses


class PoseTopic:
    """Adds a topic's poses to the TF tree, as long as TF itself does not move the sensor.

    Odometry names the frame that it moves. That frame must be linked to the sensor's, unless the
    user `named` the topic. A plain pose is taken as the pose of the root above the sensor.
    """

    def __init__(self, tree: TfTree, named: bool, health: Health) -> None:
        self._tree, self._named, self._health = tree, named, health
        self._waiting: deque[tuple[str, Message]] = deque(maxlen=BACKLOG)
        self._due = False
        self.sensor: str | None = None

    def add(self, topic: str, message: Message) -> None:
        self._waiting.append((topic, message))
        span = stamp_of(message) - stamp_of(self._waiting[0][1])
        self._due |= abs(span) >= HEAD_START or len(self._waiting) == BACKLOG

    def lend(self, now: bool = False) -> None:
        """Add the poses that have arrived to the tree, once the sensor's frame is known."""
        while self._waiting and self.sensor is not None and (self._due or now):
            topic, message = self._waiting.popleft()
            root = self._tree.own_root(self.sensor)
            child = getattr(message, 'child_frame_id', '').lstrip('/') or root
            if self._named and self._tree.own_root(child) != root:
                child = root
            if self._tree.own_root(child) != root:
                continue
            pose, parent = getattr(message.pose, 'pose', message.pose), frame_of(message) or 'odom'
            try:
                borrowed = self._tree.borrow(parent, child, stamp_of(message), pose)
            except InputError as error:
                self._health.drop('bad transform', f'{topic}: {error}')
                continue
            if borrowed:
                self._health.note(
                    'poses',
                    f'TF does not move {root!r}, so its poses are those on {topic}; if they are '
                    "something else's, set input.pose to none",
                )
