"""The map as a robot's planner wants it."""

import math

from scene_graph_ros.errors import InputError
from scene_graph_ros.fusion.columns import CLEARANCE, Columns
from scene_graph_ros.geometry.occupancy import OccupancyGrid, PlanArea
from scene_graph_ros.limits import MAX_COORDINATE
from scene_graph_ros.mapping.scene import Scene

ROBOT_HEIGHT = 1.5  # metres


def occupancy_of(
    scene: Scene, floor: float | None, height: float, window: PlanArea | None
) -> OccupancyGrid:
    """As `Mapper.occupancy`."""
    if not CLEARANCE < height < math.inf:
        raise InputError(f"the robot's height must be over {CLEARANCE} m, not {height}")
    if floor is None:
        floors = [one.box for one in scene.tracker.objects.values() if one.node.label == 'floor']
        if not floors:
            raise InputError('the map has no floor yet; look at some, or give its height')
        floor = max(floors, key=lambda box: box.size[0] * box.size[1]).top
    if not abs(floor) < MAX_COORDINATE:
        raise InputError(f"the floor's height must be a number of metres, not {floor}")
    if window is not None and not (
        len(window) == 4
        and all(abs(edge) < MAX_COORDINATE for edge in window)
        and window[0] < window[2]
        and window[1] < window[3]
    ):
        raise InputError(f'a window is (least x, least y, greatest x, greatest y), not {window}')
    return Columns.of(scene.grid, scene.origin, floor, scene.min_hits, window).obstacles(height)
