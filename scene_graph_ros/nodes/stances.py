"""Base poses for a goal's moves, on the mapper's occupancy grid."""

from nav_msgs.srv import GetMap
from rclpy.node import Node

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.nodes.base.following import answer_of
from scene_graph_ros.nodes.convert.grids import grid_of
from scene_graph_ros.planning.approach.stances import with_stances
from scene_graph_ros.planning.goal import Goal


class Stances:
    """Adds base poses to a goal. It calls a service, so do not use it on the executor's thread."""

    def __init__(self, node: Node, config: Config) -> None:
        self._base, self._client = config.robot, node.create_client(GetMap, 'get_map')

    def __call__(self, goal: Goal, mapped: bool) -> Goal:
        """If the goal is not for the `mapped` room, the grid is drawn from the goal's own boxes."""
        return with_stances(goal, self._grid() if mapped and goal.moves else None, self._base)

    def _grid(self) -> OccupancyGrid | None:
        if not self._client.service_is_ready():
            return None
        try:
            grid = grid_of(answer_of(self._client, GetMap.Request()).map)
        except InputError:  # the mapper did not answer
            return None
        return grid if grid.cells.size > 1 else None
