"""Finding the sensor on the network, and subscribing with QoS that matches its publishers."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.nodes.base.middleware import empty_network_advice
from scene_graph_ros.sensors.messages.common import (
    CLOUD,
    COMPRESSED,
    DETECTIONS,
    IMAGE,
    INFO,
    ODOMETRY,
    POSE,
    POSE_WITH_COVARIANCE,
    TF,
    Message,
)
from scene_graph_ros.sensors.topics import Selection, select

# The class of each type, and how many of its messages are kept for a reader that is busy.
TYPES = {
    IMAGE: (Image, 15),
    COMPRESSED: (CompressedImage, 15),
    CLOUD: (PointCloud2, 5),
    INFO: (CameraInfo, 2),
    TF: (TFMessage, 1000),
    ODOMETRY: (Odometry, 1000),
    POSE: (PoseStamped, 1000),
    POSE_WITH_COVARIANCE: (PoseWithCovarianceStamped, 1000),
}
with suppress(ImportError):
    from vision_msgs.msg import Detection2DArray

    TYPES[DETECTIONS] = (Detection2DArray, 15)
POSES = (TF, ODOMETRY, POSE, POSE_WITH_COVARIANCE)
# What our nodes publish, and the headset's pose, are not the sensor's unless a setting names them.
OWN_TOPICS = ('cloud', 'goal/cloud', 'pose', 'display_pose', 'head_pose')


class Listener:
    """Call `look` and `subscribe` from the executor; `drain` may be called from another thread."""

    def __init__(
        self,
        node: Node,
        config: InputConfig,
        on_message: Callable[[], None],
        depthless: bool = False,
    ) -> None:
        if config.detections and DETECTIONS not in TYPES:
            raise InputError('input.detections needs the ROS package vision_msgs; install it')
        self._depthless = depthless
        self._node, self._config, self._on_message = node, config, on_message
        self.types = {node.resolve_topic_name(topic): TF for topic in ('/tf', '/tf_static')}
        self.qos: dict[str, str] = {}
        self.selection: Selection | None = None
        self.problem = ''
        self._offered: Selection | None = None
        self._subscriptions: dict[str, tuple[object, object]] = {}
        self._inboxes: dict[str, deque[tuple[float, Message]]] = {}

    def look(self) -> None:
        """Choose topics once the network has looked the same twice. A chosen sensor is kept."""
        named = [value for _, value in self._config]
        own = [t for t in map(self._node.resolve_topic_name, OWN_TOPICS) if t not in named]
        published = {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if kinds[0] in TYPES
            and kinds[0] != TF
            and topic not in own
            and self._node.count_publishers(topic)
        }
        kept = {t: kind for t, kind in self.types.items() if kind == TF or t in self._subscriptions}
        self.types = kept | published
        try:
            offered = select(self.types, self._config, depthless=self._depthless)
        except InputError as error:
            self.problem, self._offered = str(error), None
            if not published:
                self.problem += f'; if the sensor is running, {empty_network_advice()}'
            return
        self.problem = ''
        offered = replace(offered, tfs=tuple(t for t, kind in self.types.items() if kind == TF))
        if offered == self._offered != self.selection:
            if str(offered) != str(self.selection):
                log.info(f'using {offered}')
            self.selection = offered
            chosen = {
                'depth': offered.depth or self._config.depth,
                'cloud': offered.cloud,
                'color': offered.color or self._config.color,
            }
            self._config = self._config.model_copy(update=chosen)
        self._offered = offered

    def subscribe(self) -> None:
        """Subscribe to what is chosen, and again if its publishers have changed their QoS."""
        for topic in sorted(
            self.selection or (), key=lambda t: self.types[t] not in (*POSES, INFO)
        ):
            offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(topic)]
            static = topic.endswith('tf_static')
            reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
            latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
            wanted = reliable, static or (latched and self.types[topic] == INFO)
            subscription, current = self._subscriptions.get(topic, (None, None))
            if subscription is not None and (current == wanted or not offers):
                continue
            if subscription is not None:
                self._node.destroy_subscription(subscription)
            self._subscriptions[topic] = self._subscription(topic, *wanted), wanted
            self.qos[topic] = 'reliable' if reliable else 'best effort'

    def unsubscribe(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1][0])

    def _subscription(self, topic: str, reliable: bool, latched: bool) -> object:
        kind, depth = TYPES[self.types[topic]]
        inbox = self._inboxes.setdefault(topic, deque(maxlen=depth))
        qos = QoSProfile(
            depth=depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )

        wakes = self.types[topic] not in POSES

        def receive(message: Message) -> None:
            inbox.append((self._node.get_clock().now().nanoseconds / 1e9, message))
            if wakes:
                self._on_message()

        return self._node.create_subscription(kind, topic, receive, qos)

    def drain(self) -> Iterator[tuple[str, float, Message]]:
        """The topic, the time of arrival on the node's clock, and each message that has come in."""
        for topic, inbox in list(self._inboxes.items()):
            for _ in range(len(inbox)):
                yield topic, *inbox.popleft()
