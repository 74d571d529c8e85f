"""Occupancy grids and base poses as ROS messages."""

import array

import numpy as np
from geometry_msgs.msg import Pose
from nav_msgs import msg
from std_msgs.msg import Header

from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.geometry.poses import pose, yaw_pose
from scene_graph_ros.nodes.convert import pose_message
from scene_graph_ros.planning.approach import BasePose


def grid_message(grid: OccupancyGrid, header: Header) -> msg.OccupancyGrid:
    """The grid as a message, with its origin at the height of the floor."""
    info = msg.MapMetaData(
        map_load_time=header.stamp,
        resolution=float(grid.resolution),
        width=grid.cells.shape[1],
        height=grid.cells.shape[0],
        origin=pose_message(pose((*grid.origin, grid.floor))),
    )
    return msg.OccupancyGrid(header=header, info=info, data=array.array('b', grid.cells.tobytes()))


def grid_of(message: msg.OccupancyGrid) -> OccupancyGrid:
    """The inverse of `grid_message`. The grid must be square to the world's axes."""
    info, corner = message.info, message.info.origin.position
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return OccupancyGrid(cells, round(info.resolution, 6), (corner.x, corner.y), corner.z)


def base_message(base: BasePose) -> Pose:
    return pose_message(yaw_pose((base.x, base.y, base.z), base.yaw))
