"""The ldi node. It listens to the camera only while something wants its LDIs."""

import threading
import time

from rclpy.node import Node

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.listener import Listener
from scene_graph_ros.nodes.base.services import QUEUED
from scene_graph_ros.nodes.base.worker import LATCHED, Worker
from scene_graph_ros.nodes.convert.layers import ldi_message
from scene_graph_ros.nodes.hmd_warp import WarpNode
from scene_graph_ros.rendering.ldi.live import LiveLayers
from scene_graph_ros.rendering.ldi.warmup import warm_up_building
from scene_graph_ros.sensors.health import Watch


class LdiNode(Worker):
    """Connects `LiveLayers` to the camera's topics, and publishes the LDIs."""

    job = 'layers'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        self.neighbour: WarpNode | None = None  # in this process, so it needs no message
        self._wake, self._wanted, self._ready = threading.Event(), False, False
        self._live, self._watch = LiveLayers(self._config, self._health), Watch()
        self._listener = Listener(node, self._config.input, self._wake.set, depthless=True)
        self._graph: msg.SceneGraph | None = None
        self._graphs: object = None
        self._built, self._milliseconds = 0, 0.0
        self._ldis = node.create_publisher(msg.LayeredDepthImage, 'ldi', 1)
        node.create_service(srv.Hide, 'hide', self._hide, qos_profile=QUEUED)

    def work(self) -> None:
        while not self._stopping.is_set():
            self._wake.wait(0.1)
            self._wake.clear()
            if self._wanted and not self._ready:
                warm_up_building()  # rendering here would start its threads at our priority
                self._ready = True
            if self._wanted and (selection := self._listener.selection):
                with self._surviving():
                    start = time.perf_counter()
                    self._read_graph()
                    if ldi := self._live.feed(selection, self._listener.drain()):
                        self._built += 1
                        self._milliseconds = 1000 * (time.perf_counter() - start)
                        if self.neighbour:
                            self.neighbour.show(ldi, self._live.frame_id)
                        if self._ldis.get_subscription_count():
                            self._ldis.publish(ldi_message(ldi, self._live.frame_id))

    def _read_graph(self) -> None:
        message, self._graph = self._graph, None
        if message is not None:
            self._live.graph = convert.graph_of(message)

    def _look(self) -> None:
        near = self.neighbour is not None and self.neighbour.wanted
        self._wanted = near or self._ldis.get_subscription_count() > 0
        if self._wanted:
            self._listener.look()
            self._follow_graph()
        if self._wanted and self._ready:
            self._listener.subscribe()
        else:
            self._listener.unsubscribe()
            self._watch = Watch()

    def _follow_graph(self) -> None:
        self._graphs = self._graphs or self.node.create_subscription(
            msg.SceneGraph, 'graph', lambda message: setattr(self, '_graph', message), LATCHED
        )

    def _diagnose(self) -> None:
        listener, health = self._listener, self._health
        selection, problem = listener.selection, ''
        if self._wanted and self._ready:
            problem = listener.problem
            if selection:
                problem = self._watch.problem(
                    health, selection.main, listener.qos.get(selection.main, ''), self._built
                )
        values: dict[str, object] = {
            'LDIs built': self._built,
            'ms for the last': f'{self._milliseconds:.1f}',
        }
        values |= {f'received on {topic}': health.received[topic] for topic in selection or ()}
        busy = 'building' if self._ready else 'starting'
        state = busy if self._wanted else 'idle, since nothing subscribes'
        notes = '; '.join(health.notes.copy().values()) if self._wanted else ''
        self._report(problem, notes, state, selection.main if selection else '', values)

    def _hide(self, request: srv.Hide.Request, response: srv.Hide.Response) -> object:
        try:
            self._follow_graph()
            self._read_graph()
            self._live.hide(request.ids, request.labels, request.everything)
            response.success = True
        except InputError as error:
            response.message = str(error)
        return response
