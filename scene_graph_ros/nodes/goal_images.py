"""The goal node's image. It listens to the camera only while a goal waits to be drawn."""

import threading

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.nodes.base.listener import Listener
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert import time_message
from scene_graph_ros.nodes.convert.layers import image_message, info_message
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.newest import Newest


class GoalImages:
    """Each goal is drawn once, in the first frame that shows what it changes."""

    def __init__(self, node: Node, config: Config, health: Health) -> None:
        self._config, self._health, self._wake = config, health, threading.Event()
        self._listener = Listener(node, config.input, self._wake.set)
        self._newest = Newest(config.input, health)
        self._goal: Goal | None = None
        self._drawn: Goal | None = None
        self._refusal = ''
        self._images = node.create_publisher(Image, 'goal/image', LATCHED)
        self._infos = node.create_publisher(CameraInfo, 'goal/camera_info', LATCHED)

    @property
    def _wanted(self) -> bool:
        return self._goal is not self._drawn and self._images.get_subscription_count() > 0

    @property
    def problem(self) -> str:
        """Why there is no image of the goal yet."""
        cause = self._listener.problem or self._refusal or self._health.main_problem()
        return f'no goal image: {cause or "waiting for a frame"}' if self._wanted else ''

    def show(self, goal: Goal) -> None:
        self._goal, self._refusal = goal, ''

    def look(self) -> None:
        if self._wanted:
            self._listener.look()
            self._listener.subscribe()
        else:
            self._listener.unsubscribe()

    def work(self) -> None:
        """Wait a moment for a frame, and draw in it."""
        self._wake.wait(0.2)
        self._wake.clear()
        goal, selection = self._goal, self._listener.selection
        if not self._wanted:
            self._newest.forget(self._listener.drain())
        elif goal and selection and (found := self._newest.feed(selection, self._listener.drain())):
            frame, world = found
            try:
                goal.before.check_frame(world.frame_id, 'goal')
                image = goal_image(frame, goal, config=self._config)
            except InputError as error:
                self._refusal = str(error)
                return
            header = Header(stamp=time_message(frame.stamp), frame_id=self._newest.view_frame)
            self._infos.publish(info_message(header, frame.camera))
            self._images.publish(image_message(header, image.color))
            self._drawn = goal
