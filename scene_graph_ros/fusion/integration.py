"""Putting one frame or one cloud into the voxels."""

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.fusion.carving import compare_sweep, compare_view
from scene_graph_ros.fusion.submaps import PATCH
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Directions,
    Indices,
    Points,
    Pose,
    Records,
    thin,
)
from scene_graph_ros.geometry.grid import estimate_normals, one_per_cell
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.sensors.frame import Cloud

VOXEL_SIZE = 0.02
COARSEST_VOXEL = 0.06
MIN_RANGE = 0.1
SCAN_RANGE = 2.0  # a cloud counts as being as sharp as a depth camera is from here
NORMAL_CELL = 1.6  # voxel sides
NO_VOXELS = np.empty(0, np.int64)
NO_COLORS = np.empty((0, 3), np.uint8)


def fuse_view(
    grid: VoxelMap,
    scan: int,
    surface: Surface,
    color: ColorImage | None,
    map_T_camera: Pose,
    reach: float,
) -> tuple[Indices, Indices]:
    """Fuse a depth image, as the scan of this number.

    Returns the voxel at each pixel of the working grid (or -1), and the voxels that have now been
    seen through too often, which the caller erases.
    """
    gone, better = compare_view(grid, surface, map_T_camera, reach)
    points, normals = surface.placed(map_T_camera)
    grid.free_space.observe(scan, map_T_camera, surface.points.reshape(-1, 3), reach)
    if grid.submaps.due(map_T_camera):
        sample = (rows[2::4, 2::4].reshape(-1, 3) for rows in (surface.points, surface.normals))
        grid.submaps.begin(scan, map_T_camera, reach, *sample)
    depth = surface.depth.ravel()
    wanted = (depth > MIN_RANGE) & (depth < reach) & (surface.normals[..., 2].ravel() != 0)
    colors = NO_COLORS if color is None else surface.sample(color).reshape(-1, 3)
    ranges = np.where(wanted & (better < 0), depth, 0)
    found = grid.fuse(points, normals, colors, ranges, scan)
    grid.confirm(better, colors, scan)
    return np.where(better < 0, found, better), gone[grid.voxels['seen'][gone] != scan]


def fuse_cloud(
    grid: VoxelMap, scan: int, cloud: Cloud, map_T_sensor: Pose, reach: float
) -> tuple[Indices, Indices]:
    """Fuse a sweep, or a finished scan. Returns the voxels that it saw, and those it saw through.

    A cloud has no normals; `estimate_voxel_normals` gives them.
    """
    finished = cloud.world_T_sensor is None
    ranges = (
        np.full(len(cloud.points), SCAN_RANGE) if finished else np.linalg.norm(cloud.points, axis=1)
    )
    kept = (ranges > MIN_RANGE) & (ranges < reach) | finished
    local = cloud.points[kept]
    if len(local) == 0:
        return NO_VOXELS, NO_VOXELS
    gone = NO_VOXELS if finished else compare_sweep(grid, local, map_T_sensor, reach)
    points = transform(map_T_sensor, local).astype(np.float32)
    if finished:
        grid.free_space.touch(points.min(axis=0), points.max(axis=0))
        grid.submaps.recent.clear()  # it is in the world's frame already, and fixes all before it
    else:
        grid.free_space.observe(scan, map_T_sensor, cloud.points, reach)
        if grid.submaps.due(map_T_sensor):
            grid.submaps.begin(scan, map_T_sensor, reach, *_sweep_sample(local))
    colors = NO_COLORS if cloud.colors is None else cloud.colors[kept]
    # Until its neighbours say more, a voxel's normal is a hint of where it was seen from.
    hints = (map_T_sensor[:3, 3] - points) * (0 if finished else 1e-3) / ranges[kept, None]
    ranges = ranges[kept].astype(np.float32).clip(max=SCAN_RANGE)
    found = grid.fuse(points, hints.astype(np.float32), colors, ranges, scan)
    if finished:
        grid.voxels['hits'][found] = 255
    return found, gone[grid.voxels['seen'][gone] != scan]


def _sweep_sample(points: Points) -> tuple[Points, Directions]:
    """Some of a sweep's points, with normals that face the sensor."""
    points = points[one_per_cell(points, PATCH / 4)]
    normals = estimate_normals(points, PATCH)
    return points, normals * -np.sign(np.einsum('ij,ij->i', points, normals))[:, None]


def estimate_voxel_normals(grid: VoxelMap, indices: Indices) -> None:
    """Give these voxels the normals of their neighbourhoods, facing the sensor if it is known."""
    voxels = grid.read(indices)
    normals = estimate_normals(voxels['point'], NORMAL_CELL * grid.size)
    agreement = np.einsum('ij,ij->i', normals, voxels['normal'])
    # With no viewpoint to go by, alternate the sign so that neither seems meant.
    normals[(agreement < 0) | ((agreement == 0) & (indices % 2 == 1))] *= -1
    known = normals.any(axis=1)
    grid.voxels['normal'][indices[known]] = normals[known]


def geometry_of(voxels: Records) -> tuple[Points, Directions]:
    """The points and the unit normals of voxel records."""
    normals = np.ascontiguousarray(voxels['normal'])
    lengths = np.sqrt(np.einsum('ij,ij->i', normals, normals))
    return np.ascontiguousarray(voxels['point']), normals / np.maximum(lengths, 0.1)[:, None]


def voxel_size_for(points: Points) -> float:
    """The finest voxel in which this cloud's surfaces have no holes."""
    points = points[one_per_cell(points - points[0], VOXEL_SIZE / 2)]
    gaps = KDTree(points, balanced_tree=False).query(thin(points, 5000), k=[5])[0]
    return float(np.clip(round(0.85 * np.median(gaps), 3), VOXEL_SIZE, COARSEST_VOXEL))
