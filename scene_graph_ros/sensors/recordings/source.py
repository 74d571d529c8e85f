"""What bags and capture folders have in common: topics, and messages in order of time."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from scene_graph_ros.config import InputConfig
from scene_graph_ros.sensors.messages.common import COMPRESSED, IMAGE, Message
from scene_graph_ros.sensors.messages.images import encoding_of

Timed = tuple[str, float, Message]  # the topic, the time of recording, and the message
Wanted = Callable[[str, float], bool]  # by topic and time


def everything(topic: str, time: float) -> bool:
    return True


class MessageSource(ABC):
    """A recording's messages.

    `types`, `counts` and `qos` are by topic, for the topics that have messages. `settings` are the
    user's, plus those that the format implies.
    """

    def __init__(self, settings: InputConfig) -> None:
        self.settings = settings
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.qos: dict[str, str] = {}

    @abstractmethod
    def messages(self, topics: Collection[str], wanted: Wanted = everything) -> Iterator[Timed]:
        """The messages of these topics in order of time. Those not `wanted` are not decoded."""

    def encodings(self) -> dict[str, str]:
        """The encoding of each image topic's first message."""
        images = [topic for topic, kind in self.types.items() if kind in (IMAGE, COMPRESSED)]
        firsts = {topic: next(self.messages([topic]), None) for topic in images}
        return {topic: encoding_of(first[2]) for topic, first in firsts.items() if first}

    def times(self, topic: str) -> list[float]:
        """When each message of a topic was recorded."""
        found: list[float] = []

        def note(_: str, time: float) -> bool:
            found.append(time)
            return False

        list(self.messages([topic], note))
        return found
