"""The retrieval node."""

import threading
import time
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from scene_graph_ros import msg, srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.places import Match, Places, store_of
from scene_graph_ros.nodes import convert
from scene_graph_ros.nodes.base.following import Following
from scene_graph_ros.nodes.base.worker import LATCHED, Worker
from scene_graph_ros.nodes.convert.matches import exported, image_of, match_message, pose_message
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.tf import TfError, TfTree

PERIOD = 1.0  # seconds between looks at the graph
MAP_PERIOD, RECENT = 5.0, 4  # the least seconds between looks at the map, and its keyframes then
# AMCL starts afresh at each pose, so another is sent only if the estimate moves this far.
RESEND = 0.3, 0.15
TF_AHEAD = 0.5  # seconds; as AMCL does, so that lookups of "now" need not wait


class RetrievalNode(Worker):
    """Looks the mapper's graph up among the stored places. It makes no file until it has to."""

    job = 'localization'

    def __init__(self, node: Node, config: Config, stopping: threading.Event) -> None:
        super().__init__(node, config, stopping)
        self._lock, self._places = threading.RLock(), self._opened()
        self._graphs, self._tree, self._listening = Following(node), TfTree(), False
        self._found: tuple[Match, SceneGraph] | None = None
        self._sent: Match | None = None
        self._exports, self._map_due = node.create_client(srv.Export, 'export'), 0.0
        self._state, self._problem = 'no places are stored', ''
        self._matches = node.create_publisher(msg.Matches, 'matches', LATCHED)
        self._poses = node.create_publisher(PoseWithCovarianceStamped, 'pose', LATCHED)
        self._tf = self._config.places.publish_tf and node.create_publisher(TFMessage, '/tf', 10)
        services = self._services()
        services.serve(srv.Remember, 'remember', self._remember)
        services.serve(srv.Localize, 'localize', self._localize)

    def _opened(self) -> Places | None:
        return Places(None, self._config) if store_of(self._config).exists() else None

    def work(self) -> None:
        seen, pause = b'', PERIOD
        while not self._stopping.wait(pause):
            with self._surviving(), self._lock:
                start, self._places = time.monotonic(), self._places or self._opened()
                if self._places and self._graphs.newest != seen:
                    seen = self._graphs.newest
                    self._follow(self._places, self._graphs.latest())
                pause = max(PERIOD, 5 * (time.monotonic() - start))

    def _follow(self, places: Places, graph: SceneGraph) -> None:
        """Localize by the graph's boxes, which is cheap. If that fails, try the map at times."""
        matches = places.localize(graph)
        if not any(match.recognized for match in matches) and self._exports.service_is_ready():
            if (start := time.monotonic()) >= self._map_due:
                try:
                    query = self._own_map(RECENT)
                    graph, matches = query.graph, places.localize(query)
                finally:
                    self._map_due = start + max(MAP_PERIOD, 10 * (time.monotonic() - start))
            elif self._found:
                return  # what the map has verified stands until it is looked up again
        self._publish(graph, matches)

    def _own_map(self, keyframes: int = 0) -> PlaceMap:
        """The mapper's map; or with no mapper, the last graph that was published."""
        if self._exports.service_is_ready():
            answer = self._graphs.call(self._exports, srv.Export.Request(keyframes=keyframes))
            if answer.graph.nodes:
                return exported(answer)
        return PlaceMap(self._graphs.with_points())

    def _publish(self, graph: SceneGraph, matches: list[Match]) -> None:
        """Publish the matches for the robot's own graph, and keep the verified one."""
        found = next((match for match in matches if match.map_T_query is not None), None)
        self._found = (found, graph) if found else None
        messages = list(map(match_message, matches))
        doubt = f'perhaps {matches[0].name!r}: {matches[0].reason}' if matches else 'none is alike'
        self._state = f'in {found.name!r}' if found else f'no place is verified; {doubt}'
        self._matches.publish(msg.Matches(header=convert.header_of(graph), matches=messages))

    def _localize(self, request: srv.Localize.Request, response: srv.Localize.Response) -> None:
        own: PlaceMap | None = None
        query: PlaceMap | SceneGraph | Frame | ColorImage
        if request.color.width:
            query = image_of(request, self._config.input.depth_scale)
        elif request.graph.nodes:
            query = convert.graph_of(request.graph, request.cloud)
        else:
            query = own = self._own_map()
        with self._lock:
            self._places = self._places or self._opened()
            matches = self._places.localize(query, request.top or 5) if self._places else []
            response.matches = list(map(match_message, matches))
            if own:  # any other query says nothing of where this robot is
                self._publish(own.graph, matches)
                response.message, self._sent = self._state, None

    def _remember(self, request: srv.Remember.Request, response: srv.Remember.Response) -> None:
        given = request.graph.nodes
        place = (
            PlaceMap(convert.graph_of(request.graph, request.cloud)) if given else self._own_map()
        )
        with self._lock:
            self._places = self._places or Places(None, self._config)
            self._places.add(request.name, place, request.overwrite)
        response.message = f'stored {len(place.graph.nodes)} nodes in {store_of(self._config)}'

    def _look(self) -> None:
        if self._places and not self._listening:
            self._listen()
        self._problem = ''
        if found := self._found:
            try:
                self._send_pose(*found)
                self._send_tf(*found)
            except InputError as error:
                self._problem = str(error)

    def _listen(self) -> None:
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        for topic, qos in (('/tf', qos_profile_sensor_data), ('/tf_static', latched)):
            self.node.create_subscription(
                TFMessage, topic, partial(self._heard, qos is latched), qos
            )
        self._listening = True

    def _heard(self, static: bool, message: TFMessage) -> None:
        with self._surviving():
            self._tree.add(message, static)

    def _send_pose(self, match: Match, graph: SceneGraph) -> None:
        base = self._config.places.base_frame
        try:
            stamp = self._tree.newest(graph.frame_id, base) or graph.stamp
            query_T_base = self._tree.lookup(graph.frame_id, base, stamp)
        except TfError as error:
            raise InputError(f'{error}, or set places.base_frame') from error
        robot = match.after(query_T_base)
        if (sent := self._sent) and sent.name == match.name:
            was, now = sent.after(query_T_base).map_T_query, robot.map_T_query
            assert was is not None and now is not None
            if np.less(separation(was, now), RESEND).all():
                return
        header = Header(stamp=convert.time_message(stamp), frame_id=match.frame_id)
        self._poses.publish(PoseWithCovarianceStamped(header=header, pose=pose_message(robot)))
        self._sent = match
        log.info(f'{base} is in {match.name!r}')

    def _send_tf(self, match: Match, graph: SceneGraph) -> None:
        if not self._tf or match.map_T_query is None:
            return
        parents = self._tree.chain(graph.frame_id)[1:2]
        if match.frame_id == graph.frame_id or parents not in ([], [match.frame_id]):
            raise InputError(
                f'cannot make {match.frame_id!r} the parent of {graph.frame_id!r}; map in a frame '
                'that has no parent and another name, such as odom, with input.world_frame'
            )
        message = convert.tf_message(match.frame_id, graph.frame_id, match.map_T_query)
        now = self.node.get_clock().now().nanoseconds * 1e-9
        message.transforms[0].header.stamp = convert.time_message(now + TF_AHEAD)
        self._tf.publish(message)

    def _diagnose(self) -> None:
        notes = '; '.join(self._health.advice.copy().values())
        self._report(self._problem, notes, self._state, '', {'store': store_of(self._config)})
