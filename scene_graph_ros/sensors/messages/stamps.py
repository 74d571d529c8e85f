"""Stamps for the messages of a driver that leaves them at zero."""

from collections.abc import Iterator

from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import Message, split_stamp, stamp_of


class Restamper:
    """Stamps messages with their time of arrival, on topics whose stamps stay at zero.

    Simulated time also starts at zero, so a topic's first zero is held until its next message shows
    which case this is.
    """

    def __init__(self, health: Health) -> None:
        self._health = health
        self._held: dict[str, tuple[Message, float]] = {}
        self._unstamped: set[str] = set()

    def feed(self, topic: str, message: Message, received: float) -> list[Message]:
        """The messages of this topic that are ready, oldest first."""
        ready = [self._held.pop(topic)] if topic in self._held else []
        if any(map(stamp_of, _parts(message))) or not _parts(message):
            return [*(held for held, _ in ready), message]
        if not ready and topic not in self._unstamped:
            self._held[topic] = message, received
            return []
        ready.append((message, received))
        self._unstamped.add(topic)
        self._health.note(
            'stamps', f'the stamps on {topic} are zero, so its times of arrival are used instead'
        )
        for one, time in ready:
            for part in _parts(one):
                part.header.stamp.sec, part.header.stamp.nanosec = split_stamp(time)
        return [one for one, _ in ready]

    def flush(self) -> Iterator[tuple[str, Message]]:
        """The messages that are still held, with their original stamps."""
        while self._held:
            topic, (message, _) = self._held.popitem()
            yield topic, message


def _parts(message: Message) -> list[Message]:
    return list(getattr(message, 'transforms', [message]))
