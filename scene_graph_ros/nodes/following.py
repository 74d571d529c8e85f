"""The mapper's graph, for the nodes that work from it."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from scene_graph_ros import msg, srv
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.worker import LATCHED

PATIENCE = 5.0  # seconds that the mapper may take to send its points


class Following:
    """Graphs are kept as bytes, and points are fetched, only until somebody needs them."""

    def __init__(self, node: Node) -> None:
        self._node, self.newest = node, b''
        self._subscription = node.create_subscription(
            msg.SceneGraph, 'graph', self._keep, LATCHED, raw=True
        )
        # In a group of its own, so that its answer arrives while a service waits for it.
        self._snapshots = node.create_client(
            srv.Snapshot, 'snapshot', callback_group=ReentrantCallbackGroup()
        )
        self._waiting: dict[Any, float] = {}

    def _keep(self, data: bytes) -> None:
        self.newest = data

    def latest(self) -> SceneGraph:
        """Without points."""
        if not self.newest:
            topic = self._subscription.topic_name
            raise InputError(f'no graph has come on {topic}; start the mapper, or pass a graph')
        return convert.graph_of(deserialize_message(self.newest, msg.SceneGraph))

    async def asked_for(self, request: Any) -> SceneGraph:
        """The request's own graph, or else the latest, with points if a mapper has them."""
        if request.graph.nodes:
            return convert.graph_of(request.graph, request.cloud)
        if not self._snapshots.service_is_ready():
            return self.latest()
        future = self._snapshots.call_async(srv.Snapshot.Request())
        self._waiting[future] = time.monotonic() + PATIENCE
        answer = await future
        del self._waiting[future]
        if answer is None:
            raise InputError('the mapper did not answer; try again')
        return convert.graph_of(answer.graph, answer.cloud) if answer.graph.nodes else self.latest()

    def look(self) -> None:
        for future, deadline in list(self._waiting.items()):
            if time.monotonic() > deadline and not future.done():
                self._snapshots.remove_pending_request(future)
                future.set_result(None)

    def serve(self, kind: Any, name: str, handle: Callable[[Any, Any], Awaitable[None]]) -> None:
        """A service whose response has `success` and `message`. No request can stop the node."""

        async def answer(request: Any, response: Any) -> Any:
            try:
                await handle(request, response)
                response.success = True
            except InputError as error:
                response.message = str(error)
            except Exception as error:
                log.exception('internal error; please report it')
                response.message = f'internal error: {first_line(error)}'
            return response

        self._node.create_service(kind, name, answer)
