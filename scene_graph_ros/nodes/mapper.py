"""The mapper node."""

import threading
import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.poses import invert
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.language.queries import query
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.warmup import warm_up
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.listener import Listener
from scene_graph_ros.nodes.base.worker import LATCHED, Worker
from scene_graph_ros.nodes.convert.markers import marker_messages
from scene_graph_ros.nodes.convert.snapshots import fill_snapshot
from scene_graph_ros.nodes.map_interfaces.consumers import Consumers
from scene_graph_ros.nodes.map_interfaces.correct import Correct
from scene_graph_ros.nodes.map_interfaces.nav2_map import Nav2Map
from scene_graph_ros.nodes.map_interfaces.navigation import Navigation
from scene_graph_ros.nodes.map_interfaces.search import Search
from scene_graph_ros.nodes.map_interfaces.sharing import MapServices
from scene_graph_ros.sensors.health import Watch
from scene_graph_ros.sensors.poses.world import WorldFrame

DISCOVERY = 2.5  # seconds that DDS may take to find the camera
REGROUPED = 'ms from fusion to regrouping'
STARTING = 'the detector is still loading'


class MapperNode(Worker):
    """Declares, subscribes, converts and publishes. The work is done by `LiveMap`."""

    job = 'mapping'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        self._wake, self._started = threading.Event(), time.monotonic()
        detector = self._config.detector
        self.may_run_a_network = detector.enabled or bool(detector.examples)
        self.live: LiveMap | None = None
        self._graph, self._watch = SceneGraph(), Watch()
        self._listener = Listener(node, self._config.input, self._wake.set)
        self._nav2 = Nav2Map(node, self._health, wanted=not self._config.map.nav2_map)
        self._graphs = node.create_publisher(msg.SceneGraph, 'graph', LATCHED)
        self._markers = node.create_publisher(MarkerArray, 'markers', LATCHED)
        self._clouds = node.create_publisher(PointCloud2, 'cloud', 1)
        self._events = node.create_publisher(msg.Event, 'events', 1000)
        self._static_tf = node.create_publisher(TFMessage, '/tf_static', LATCHED)
        self._links, self._drawn = set[tuple[str, str]](), True
        self._services().serve(srv.Search, 'search', Search(lambda: self._graph, self._config))
        reading, writing = self._services(), self._services()
        reading.serve(srv.Query, 'query', self._query)
        reading.serve(srv.Snapshot, 'snapshot', self._snapshot)
        writing.serve(srv.Save, 'save', self._save)
        writing.serve(srv.Correct, 'correct', Correct(self._ready, lambda: self._graph))
        writing.serve(Trigger, 'reset', self._reset)
        MapServices(self._services(), self._config, self._ready)
        navigation = Navigation(
            node, self._config, self._services(), self._ready, lambda: self._graph
        )
        self._consumers = Consumers(node, navigation, lambda: self._graph)

    def work(self) -> None:
        warm_up()
        live = LiveMap(self._config, self._health, self.node.get_fully_qualified_name())
        self.live, self.unsaved, self._watch = live, True, Watch()
        consumers = self._consumers.start(self._stopping, self._surviving)
        log.info('ready')
        while not self._stopping.is_set():
            self._wake.wait(0.05)
            self._wake.clear()
            for _ in range(2):  # frames arrive while a backlog is mapped, and the graph needs those
                with self._surviving():
                    if self._listener.selection:
                        live.feed(self._listener.selection, self._listener.drain())
            with self._surviving():
                self._nav2.hand_to(live)
                if self._publish(live):
                    live.regroup()
            with self._surviving():
                live.autosave()
        live.autosave(final=True)
        consumers.join()
        if live.save_error:
            raise InputError(live.save_error)

    def _publish(self, live: LiveMap) -> bool:
        """Returns whether there was a new graph."""
        if update := live.update():
            self._graph, events = update
            self._graphs.publish(convert.graph_message(self._graph))
            for event in events:
                self._events.publish(convert.event_message(event, self._graph.frame_id))
            self._publish_frames(live.synchronizer.world if live.synchronizer else None)
            self._drawn = False
        if not self._drawn and (
            self._markers.get_subscription_count() or self._clouds.get_subscription_count()
        ):
            self._markers.publish(marker_messages(self._graph))
            self._clouds.publish(convert.cloud_message(self._graph))
            self._drawn = True
        return update is not None

    def _publish_frames(self, world: WorldFrame | None) -> None:
        """Link the levelled frame, and one named after this node: RViz's fixed frame."""
        own = self.node.get_fully_qualified_name().strip('/')
        links = {(self._graph.frame_id, own): np.eye(4)}
        if world and world.level_T_world is not None:
            links[world.frame, world.frame_id] = invert(world.level_T_world)
        if links.keys() != self._links:
            self._links = set(links)
            messages = (convert.tf_message(*frames, pose) for frames, pose in links.items())
            self._static_tf.publish(TFMessage(transforms=[m.transforms[0] for m in messages]))

    def _look(self) -> None:
        self._listener.look()
        if self.live:
            self._listener.subscribe()

    def _diagnose(self) -> None:
        listener, health, live = self._listener, self._health, self.live
        selection, mapped = listener.selection, live.mapped if live else 0
        problem = listener.problem if time.monotonic() - self._started > DISCOVERY else ''
        if live and selection:
            qos = listener.qos.get(selection.main, '')
            problem = self._watch.problem(health, selection.main, qos, mapped)
        if live:
            problem = live.failure or problem or live.save_error
        notes = '; '.join(health.notes.copy().values()) if live else STARTING
        values: dict[str, object] = {'frames mapped': mapped, 'nodes': len(self._graph.nodes)}
        values[REGROUPED] = round(1000 * live.schedule.regroup_delay) if live else 0
        values |= {f'received on {topic}': health.received[topic] for topic in selection or ()}
        self._report(problem, notes, 'mapping', selection.main if selection else '', values)

    def _query(self, request: srv.Query.Request, response: srv.Query.Response) -> None:
        terms = request.label, request.predicate, request.object_label
        nodes, edges, response.message = query(self._graph, *terms)
        response.nodes = list(map(convert.node_message, nodes))
        response.edges = list(map(convert.edge_message, edges))

    def _snapshot(self, _: srv.Snapshot.Request, response: srv.Snapshot.Response) -> None:
        fill_snapshot(response, self._graph)

    def _save(self, request: srv.Save.Request, response: srv.Save.Response) -> None:
        response.message = self._ready().save(request.name, request.overwrite)

    def _reset(self, _request: Trigger.Request, _response: Trigger.Response) -> None:
        self._ready().reset()

    def _ready(self) -> LiveMap:
        if self.live is None:
            raise InputError(STARTING)
        return self.live
