"""Submaps: short stretches of the sensor's path. A voxel belongs to the one that first saw it."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Directions,
    FeatureRows,
    Ids,
    Points,
    Pose,
    kernel,
)
from scene_graph_ros.geometry.grid import cell_numbers
from scene_graph_ros.geometry.poses import separation

LENGTH, TURN = 0.4, math.radians(25)  # a new submap begins after this many metres or radians
TURN_TRAVEL = 0.2  # metres of driving that drift as much as turning by one radian
MOST = 1000  # submaps, or about 250 m; older ones move only if the whole map does
PATCH = 0.2  # metres
FLAT = 0.8  # the least length of the mean of a patch's unit normals
UPRIGHT = 0.5  # the greatest z of that mean, as a share of its length


@dataclass
class Submap:
    """From `scan` until the next submap's. `points` and `normals` are patches of that scan."""

    scan: int
    map_T_sensor: Pose
    travel: float  # metres from the one before
    reach: float  # of the sensor
    points: Points  # (N, 3) float16, in the sensor's frame
    normals: Directions


class Submaps:
    """The latest submaps, oldest first. Whatever is older than `first_scan` never moves."""

    def __init__(self) -> None:
        self.recent: deque[Submap] = deque(maxlen=MOST)
        self.first_scan, self._open = 0, False
        self.map_T_odom: Pose | None = None  # SLAM's correction, as of the newest scan
        self.uncorrected = 0  # the first scan after its last jump

    def of_scan(self, scan: int) -> Submap | None:
        """The submap that this scan moves with, unless it never moves."""
        if not self.recent or scan < self.first_scan:
            return None
        return self.recent[max(bisect_right(self.recent, scan, key=attrgetter('scan')) - 1, 0)]

    def interrupt(self) -> None:
        """End the newest submap, so that none has scans from both sides of a correction."""
        self._open = False

    def due(self, map_T_sensor: Pose) -> bool:
        """Whether a scan from here should `begin` a submap."""
        if not (self._open and self.recent):
            return True
        metres, radians = separation(self.recent[-1].map_T_sensor, map_T_sensor)
        return metres > LENGTH or radians > TURN

    def begin(
        self, scan: int, map_T_sensor: Pose, reach: float, points: Points, normals: Directions
    ) -> None:
        """Start a submap, with a sample of its first scan in the sensor's frame."""
        travel, self._open = 0.0, True
        if self.recent:
            metres, radians = separation(self.recent[-1].map_T_sensor, map_T_sensor)
            travel = metres + TURN_TRAVEL * radians
        else:
            self.first_scan = scan
        points, normals = (np.ascontiguousarray(rows, np.float32) for rows in (points, normals))
        up = np.ascontiguousarray(map_T_sensor[2, :3])
        patches = _patches(cell_numbers(points, PATCH), points, normals, up, reach).astype('f2')
        self.recent.append(
            Submap(scan, map_T_sensor, travel, reach, patches[:, :3], patches[:, 3:])
        )


@kernel
def _patches(
    cells: Ids, points: Points, normals: Directions, up: Directions, reach: float
) -> FeatureRows:
    """The mean point and the normal of each cell whose surface is flat, upright and in reach."""
    sums, count = np.zeros((len(cells), 7), np.float32), 0
    for i, cell in enumerate(cells):
        if normals[i, 0] or normals[i, 1] or normals[i, 2]:
            for axis in range(3):
                sums[cell, axis] += points[i, axis]
                sums[cell, 3 + axis] += normals[i, axis]
            sums[cell, 6] += 1
    for cell in range(len(sums)):
        x, y, z, a, b, c, readings = sums[cell]
        length = math.sqrt(a * a + b * b + c * c)
        upright = abs(a * up[0] + b * up[1] + c * up[2]) < UPRIGHT * length
        near = x * x + y * y + z * z < (reach * readings) ** 2
        if readings > 1 and length > FLAT * readings and upright and near:
            for axis in range(3):
                sums[count, axis] = sums[cell, axis] / readings
                sums[count, 3 + axis] = sums[cell, 3 + axis] / length
            count += 1
    return sums[:count, :6]
