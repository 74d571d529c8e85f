"""Whether a posed scan shows the place that a saved map does, at the same coordinates.

Floors match in every room, and so may the walls of two rooms that were both mapped from a corner.
So only upright surfaces count, and it is the furniture that has to match.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Directions, Indices, Lengths, Mask, Points, thin
from scene_graph_ros.geometry.grid import estimate_normals, one_per_cell
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sensors.frame import Cloud, Frame

CAMERA_RANGE = 4.0  # metres; further off, depth is noisier than MATCH
CELLS_TO_RANGE = 50  # a scan is sampled in cells of this fraction of its median range
MIN_CELL = 0.01
MAX_SAMPLES = 4000
UPRIGHT = 0.7  # the largest z of an upright surface's normal
MATCH = 0.06  # metres from a saved point
RAY_BINS = 120  # round the horizon
RAY_REACH = 2.0  # metres behind a point; a ray that meets no saved point by then is over new ground
RAY_POINTS = 150_000
MIN_SAMPLES = 60  # to judge by
MIN_FACING = 15.0  # samples' worth of surface that must face each way, or the scan could slide
SAME_SHARE, DIFFERENT_SHARE = 0.7, 0.3


class Verdict(Enum):
    SAME = 'same'
    DIFFERENT = 'different'
    UNKNOWN = 'unknown'


class UprightSurfaces(NamedTuple):
    """An even sample of a scan's upright surfaces, in the world frame."""

    points: Points
    normals: Directions
    sensor: Points

    @classmethod
    def of(cls, scan: Frame | Cloud) -> 'UprightSurfaces':
        if isinstance(scan, Frame):
            near = (scan.depth > 0) & (scan.depth < CAMERA_RANGE)
            points, world_T_sensor = scan.camera.unproject(scan.depth)[near], scan.world_T_camera
        else:
            points, world_T_sensor = scan.points, scan.world_T_sensor
        assert world_T_sensor is not None
        if not len(points := thin(points, 10 * MAX_SAMPLES)):
            return cls(points, points, world_T_sensor[:3, 3])
        cell = max(float(np.median(np.linalg.norm(points, axis=1))) / CELLS_TO_RANGE, MIN_CELL)
        points = points[one_per_cell(points, cell)]
        normals = estimate_normals(points, 1.5 * cell) @ world_T_sensor[:3, :3].T
        upright = np.flatnonzero(normals.any(axis=1) & (abs(normals[:, 2]) < UPRIGHT))
        upright = thin(upright, MAX_SAMPLES)
        points = transform(world_T_sensor, points[upright].astype(float))
        return cls(points, normals[upright], world_T_sensor[:3, 3])


class MapSurfaces:
    """A map's points, and which of them are furniture and things rather than the building."""

    def __init__(self, mapper: Mapper) -> None:
        objects = [node.id for node in mapper.graph().nodes if not node.kind.structural]
        points, _, ids = mapper.cloud()
        self._tree, self._of_object = KDTree(points, balanced_tree=False), np.isin(ids, objects)
        self._sample, self.empty = thin(points, RAY_POINTS), not len(points)

    def compare(self, scan: UprightSurfaces) -> Verdict:
        distances, nearest = self._tree.query(scan.points, distance_upper_bound=MATCH)
        matched = np.isfinite(distances)
        strays = self._expects_other(scan.points[~matched], scan.sensor).sum()
        mapped = matched.sum() + strays
        on_objects = self._of_object[nearest[matched]].sum()
        facing = scan.normals[matched, :2]
        if (
            on_objects >= max(MIN_SAMPLES, SAME_SHARE * (on_objects + strays))
            and np.linalg.eigvalsh(facing.T @ facing)[0] >= MIN_FACING
        ):
            return Verdict.SAME
        differs = mapped >= MIN_SAMPLES and matched.sum() < DIFFERENT_SHARE * mapped
        return Verdict.DIFFERENT if differs else Verdict.UNKNOWN

    def _expects_other(self, points: Points, sensor: Points) -> Mask:
        """For each point that is not in the map, whether the map has another surface on its ray."""
        bins, ranges = _rays(points - sensor)
        reach = ranges.max(initial=0) + RAY_REACH
        offsets = (self._sample - sensor).astype(np.float32)
        within = np.einsum('ij,ij->i', offsets, offsets) < reach**2
        saved_bins, saved_ranges = _rays(offsets[within])
        nearest = np.full((RAY_BINS + 1) ** 2, np.inf, np.float32)
        np.minimum.at(nearest, saved_bins, saved_ranges)
        return nearest[bins] < ranges + RAY_REACH


def _rays(offsets: Directions) -> tuple[Indices, Lengths]:
    """The bin of each offset's direction, and its length."""
    x, y, z = offsets.T
    azimuth, elevation = (
        ((angle / (2 * np.pi) + 0.5) * RAY_BINS).astype(int)
        for angle in (np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))
    )
    return azimuth * (RAY_BINS + 1) + elevation, np.linalg.norm(offsets, axis=1)
