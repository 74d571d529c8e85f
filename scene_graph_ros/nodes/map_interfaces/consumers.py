"""Publishing for Nav2, MoveIt and other nodes, in a thread that never holds up a frame."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.util import find_spec

from rclpy.node import Node

from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes.map_interfaces.navigation import Navigation

PERIOD = 0.5  # seconds
SHARE = 0.15  # of the time, the most that this may take


class Consumers:
    """The optional outputs. Each is computed only if its message package and a subscriber exist."""

    def __init__(
        self, node: Node, navigation: Navigation, newest: Callable[[], SceneGraph]
    ) -> None:
        self._outputs: list[Callable[[], None]] = [navigation.publish]
        if find_spec('vision_msgs'):
            from scene_graph_ros.nodes.map_interfaces.detections import DetectionPublisher

            detections = DetectionPublisher(node)
            self._outputs.append(lambda: detections.publish(newest()))
        if find_spec('moveit_msgs'):
            from scene_graph_ros.nodes.convert.planning_scene import ScenePublisher

            scenes = ScenePublisher(node)
            self._outputs.append(lambda: scenes.publish(newest()))

    def start(
        self, stopping: threading.Event, surviving: Callable[[], AbstractContextManager[None]]
    ) -> threading.Thread:
        def work() -> None:
            pause = PERIOD
            while not stopping.wait(pause):
                began = time.thread_time()
                for publish in self._outputs:
                    with surviving():
                        publish()
                # The first round may compile kernels, which says nothing of the next.
                pause = min(max(PERIOD, (time.thread_time() - began) / SHARE), 10 * PERIOD)

        thread = threading.Thread(target=work, name='consumers', daemon=True)
        thread.start()
        return thread
