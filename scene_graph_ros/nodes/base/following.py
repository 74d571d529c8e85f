"""The mapper's graph, for the nodes that work from it."""

import threading
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from scene_graph_ros import msg, srv
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert.snapshots import graph_of_snapshot

PATIENCE = 5.0  # seconds that the mapper may take to answer from its last graph
LOADING = 60.0  # seconds for a request that may have to load a model


class Following:
    """Follows the mapper's graph. It is decoded, and its points fetched, only when asked for."""

    def __init__(self, node: Node) -> None:
        self.newest = b''
        self._subscription = node.create_subscription(
            msg.SceneGraph, 'graph', self._keep, LATCHED, raw=True
        )
        self._snapshots = node.create_client(srv.Snapshot, 'snapshot')
        self._queries = node.create_client(srv.Query, 'query')

    def _keep(self, data: bytes) -> None:
        self.newest = data

    def latest(self) -> SceneGraph:
        """The last graph that was published, which has no points."""
        if not self.newest:
            topic = self._subscription.topic_name
            raise InputError(f'no graph has come on {topic}; start the mapper, or pass a graph')
        return convert.graph_of(deserialize_message(self.newest, msg.SceneGraph))

    def asked_for(self, request: Any) -> SceneGraph:
        """The request's own graph, or else the latest, with points if a mapper has them.

        It waits for the executor, so call it from another thread.
        """
        if request.graph.nodes:
            return convert.graph_of(request.graph, request.cloud)
        return self.with_points()

    def with_points(self) -> SceneGraph:
        """The latest graph, with points if a mapper is running. Do not call it on the executor."""
        if not self._snapshots.service_is_ready():
            return self.latest()
        answer = answer_of(self._snapshots, srv.Snapshot.Request(), advice=', or pass a graph')
        return graph_of_snapshot(answer) if answer.graph.nodes else self.latest()

    def call(self, client: Any, request: Any) -> Any:
        """Call one of the mapper's slow services, but fail within seconds if the mapper has died.

        DDS goes on listing a killed node's services for a while, so a quick query goes first.
        """
        if self._queries.service_is_ready():
            answer_of(self._queries, srv.Query.Request(label='floor'))
        return call(client, request, 'mapper')


def call(client: Any, request: Any, node: str) -> Any:
    """Call a service of one of our nodes, and raise InputError if it refuses."""
    if not client.wait_for_service(1.0):
        raise InputError(f'the {node} node is not running; start it: scene-graph run {node}')
    if not (answer := answer_of(client, request, LOADING, f'{node} node')).success:
        raise InputError(answer.message)
    return answer


def answer_of(
    client: Any, request: Any, patience: float = PATIENCE, who: str = 'mapper', advice: str = ''
) -> Any:
    """Call a service from a thread that is not the executor's."""
    answered, future = threading.Event(), client.call_async(request)
    future.add_done_callback(lambda _: answered.set())
    if not answered.wait(patience):
        client.remove_pending_request(future)
        raise InputError(f'the {who} did not answer; start it again{advice}')
    return future.result()
