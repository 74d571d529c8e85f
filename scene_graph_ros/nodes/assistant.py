"""The live map, for the MCP server."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from geometry_msgs.msg import Point
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from scene_graph_ros import srv
from scene_graph_ros.assistant.tools import POSES, Tools
from scene_graph_ros.config import Config
from scene_graph_ros.nodes.base.runtime import configured, ros_nodes
from scene_graph_ros.nodes.editor import LiveSource
from scene_graph_ros.planning.approach.navigator import Start
from scene_graph_ros.planning.approach.results import BasePose

DISCOVERY = 10.0  # seconds from the start for which a call waits for the mapper to be found


class _Mapper(LiveSource):
    """The running mapper as a source of graphs. It is asked only when a tool is called."""

    def __init__(self, node: Node, config: Config) -> None:
        super().__init__(node, config)
        self._clients['approach'] = node.create_client(srv.Approach, 'approach')
        self._found_by = time.monotonic() + DISCOVERY

    def refresh(self) -> None:
        def found() -> bool:
            clients = (self._clients[name] for name in ('search', 'approach'))
            return bool(self._graphs.newest) and all(one.service_is_ready() for one in clients)

        while not found() and time.monotonic() < self._found_by:
            time.sleep(0.05)
        self.fetch()

    def approaches(
        self, thing: str, room: str, start: Start, purpose: str
    ) -> tuple[str, Sequence[BasePose]]:
        request = srv.Approach.Request(target=thing, room=room, purpose=purpose, top=POSES)
        if start is not None:
            floors = (node.solid.top for node in self.graph.nodes if node.label == 'floor')
            x, y, z, *_ = (*map(float, start), min(floors, default=0.0))
            request.has_start, request.start = True, Point(x=x, y=y, z=z)
        answer = self._graphs.call(self._clients['approach'], request)
        poses = ((one.pose.position, one.pose.orientation) for one in answer.poses)
        return answer.message, [BasePose(p.x, p.y, 2 * math.atan2(q.z, q.w), p.z) for p, q in poses]


@contextmanager
def live_tools(config: Config, ros_args: Sequence[str]) -> Iterator[Tools]:
    with ros_nodes(['mcp'], ros_args) as (node,):
        config = configured(node, config)
        executor = SingleThreadedExecutor()
        stopping = threading.Event()
        mapper = _Mapper(node, config)
        executor.add_node(node)

        def spin() -> None:
            while not stopping.is_set():
                executor.spin_once(timeout_sec=0.1)

        (spinning := threading.Thread(target=spin, name='executor')).start()
        try:
            yield Tools(mapper, mapper.approaches, config)
        finally:
            stopping.set()
            spinning.join()
            executor.shutdown()
