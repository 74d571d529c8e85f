"""What the mapper offers Nav2: its occupancy grid, and approach poses."""

from collections.abc import Callable
from contextlib import suppress

from geometry_msgs.msg import Point, PoseStamped
from nav_msgs import msg
from nav_msgs.srv import GetMap
from rclpy.node import Node

from scene_graph_ros import srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.saving.grid_files import NO_GRID
from scene_graph_ros.nodes.base.services import Services
from scene_graph_ros.nodes.base.worker import LATCHED
from scene_graph_ros.nodes.convert import header_of
from scene_graph_ros.nodes.convert.grids import base_message, grid_message
from scene_graph_ros.planning.approach import Navigator, Unreachable
from scene_graph_ros.planning.approach.grids import level_under, levels
from scene_graph_ros.planning.approach.requests import answer
from scene_graph_ros.planning.approach.routes import described

TOP = 5


class Navigation:
    """Serves the occupancy grid of the storey that the robot is on, and approach poses in it."""

    def __init__(
        self,
        node: Node,
        config: Config,
        services: Services,
        live: Callable[[], LiveMap],
        newest: Callable[[], SceneGraph],
    ) -> None:
        self._config, self._live, self._newest = config, live, newest
        self._grids = node.create_publisher(msg.OccupancyGrid, 'map', LATCHED)
        self._published, self._navigator = NO_GRID, Navigator(SceneGraph())
        services.serve(srv.Approach, 'approach', self._approach)
        services.serve(GetMap, 'get_map', self._get_map)

    def publish(self) -> None:
        """Publish the grid if it has changed and has a subscriber. After a reset it is empty."""
        if self._grids.get_subscription_count():
            graph = self._newest()
            if (grid := self._grid(graph) or NO_GRID) is not self._published:
                self._published = grid
                self._grids.publish(grid_message(grid, header_of(graph)))

    def _grid(self, graph: SceneGraph, z: float | None = None) -> OccupancyGrid | None:
        live, floors = self._live(), levels(graph)
        if z is None and live.position:
            z = live.position[2]
        if not floors:
            return None
        return live.occupancy(floors[0] if z is None else level_under(floors, z))

    def _get_map(self, _: GetMap.Request, response: GetMap.Response) -> None:
        graph, grid = self._newest(), None
        with suppress(InputError):  # this service has no field for a refusal
            grid = self._grid(graph)
        response.map = grid_message(grid or NO_GRID, header_of(graph))

    def _approach(self, request: srv.Approach.Request, response: srv.Approach.Response) -> None:
        graph, given = self._newest(), request.start
        start = (given.x, given.y, given.z) if request.has_start else self._live().position
        if (grid := self._grid(graph, start[2] if start else None)) is None:
            raise Unreachable('the map has no free space at all, since it has no floor yet')
        corners = [(corner.x, corner.y) for corner in request.footprint.points]
        changes = {'footprint': ''} if request.radius else {}
        asked = {'radius': request.radius, 'reach': request.reach, 'footprint': corners}
        changes |= {key: value for key, value in asked.items() if value}
        base = self._config.changed({f'robot.{key}': value for key, value in changes.items()}).robot
        last = self._navigator
        if last.graph is not graph or last.grid is not grid or last.base != base:
            self._navigator = Navigator(graph, grid, base)
        purpose, top = request.purpose.strip().lower() or 'reach', request.top or TOP
        response.id, name, found = answer(
            self._navigator, request.target, request.room, start, purpose, top
        )
        header, z = header_of(graph), found.poses[0].z
        response.poses = [PoseStamped(header=header, pose=base_message(p)) for p in found.poses]
        response.path = [Point(x=x, y=y, z=z) for x, y in found.path.tolist()]
        response.rooms, response.doorways = list(found.rooms), list(found.doorways)
        way = described(graph, found.rooms, found.doorways)
        response.message = f'{name} is {found.length:.1f} m away{": " * bool(way)}{way}'
