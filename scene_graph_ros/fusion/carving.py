"""Comparing the map with a new scan: which voxels it sees through, and which it repeats."""

import math

import cv2
import numpy as np

from scene_graph_ros.fusion.blocks import SIDE, voxels_of_block
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Cells,
    DepthImage,
    Indices,
    Keys,
    Points,
    Pose,
    Records,
    kernel,
)
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.grid import EMPTY, cell_key, slot_of
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.geometry.surface import Surface, noise

POSE_SLACK = 0.015  # metres by which a good pose may still misplace a surface
MOST_MISSES = 4  # a voxel goes after this many misses in a row, however often it was seen
SETTLED = 2  # hits after which a voxel stands for readings that are within noise of it
MUCH_NEARER = 1.3  # a ratio of ranges; noise grows with its square
HIDDEN = 0.15  # metres behind every reading, beyond which a block is not compared
_TILE = 8
_UNKNOWN = np.float32(1e9)
_SWEEP_BINS = 360  # one degree each
_SWEEP_LENS = (0.0, 0.0, 0.0, 0.0)


def compare_view(
    grid: VoxelMap, surface: Surface, map_T_camera: Pose, reach: float
) -> tuple[Indices, Indices]:
    """Count a miss for each voxel in front of a depth image.

    Returns the voxels with too many misses, and for each pixel the voxel (or -1) that already
    holds the same surface well, so that the pixel would only add noise.
    """
    reach, camera = min(reach, float(surface.depth.max())), surface.camera
    hull = _frustum(camera, map_T_camera, reach)
    return _compare(grid, surface.depth, camera.lens, map_T_camera, hull, reach)


def blocks_in_view(grid: VoxelMap, camera: Camera, map_T_camera: Pose, reach: float) -> Indices:
    """The blocks that a camera looks towards, whatever is in the way."""
    farthest = np.full((camera.height, camera.width), reach, np.float32)
    return _blocks(
        grid, _frustum(camera, map_T_camera, reach), invert(map_T_camera), camera.lens, farthest
    )


def _frustum(camera: Camera, map_T_camera: Pose, reach: float) -> Points:
    fx, fy, cx, cy = camera.lens
    rays = [
        ((u - cx) / fx, (v - cy) / fy, 1) for u in (0, camera.width) for v in (0, camera.height)
    ]
    return transform(map_T_camera, reach * np.array([*rays, (0, 0, 0)]))


def _blocks(
    grid: VoxelMap, hull: Points, sensor_T_map: Pose, lens: tuple[float, ...], farthest: DepthImage
) -> Indices:
    bounds = np.floor(np.array([hull.min(axis=0), hull.max(axis=0)]) / (grid.size * SIDE))
    return _in_view(
        grid.keys, grid.blocks, bounds.astype(np.int64), grid.size, sensor_T_map, lens, farthest
    )


def compare_sweep(grid: VoxelMap, points: Points, map_T_sensor: Pose, reach: float) -> Indices:
    """The voxels that unordered points, in the sensor's frame, have now seen through too often."""
    corners = np.vstack([transform(map_T_sensor, points), map_T_sensor[:3, 3]])
    return _compare(grid, _range_image(points), _SWEEP_LENS, map_T_sensor, corners, reach)[0]


def _compare(
    grid: VoxelMap,
    depth: DepthImage,
    lens: tuple[float, ...],
    map_T_sensor: Pose,
    hull: Points,
    reach: float,
) -> tuple[Indices, Indices]:
    # Only the nearest reading round a pixel proves free space, or edges would be eaten away.
    nearest = cv2.erode(np.where(depth > 0, depth, _UNKNOWN), np.ones((3, 3), np.uint8))
    sensor_T_map = invert(map_T_sensor)
    farthest = cv2.dilate(depth, np.ones((_TILE, _TILE), np.uint8), anchor=(0, 0))
    blocks = _blocks(grid, hull, sensor_T_map, lens, farthest)
    return _misses(
        grid.cells, grid.voxels, blocks, grid.size, depth, nearest, sensor_T_map, lens, reach
    )


@kernel
def _bearing(x: float, y: float, z: float) -> tuple[float, float, float]:
    """Column, row and range in a sweep's range image."""
    flat, per_radian = math.hypot(x, y), (_SWEEP_BINS - 1) / (2 * math.pi)
    u, v = (math.atan2(y, x) + math.pi) * per_radian, math.atan2(flat, z) * per_radian
    return u, v, math.hypot(flat, z)


@kernel
def _range_image(points: Points) -> DepthImage:
    image = np.zeros((_SWEEP_BINS // 2 + 1, _SWEEP_BINS), np.float32)
    for i in range(len(points)):
        u, v, distance = _bearing(points[i, 0], points[i, 1], points[i, 2])
        row, column = int(v + 0.5), int(u + 0.5)
        if image[row, column] == 0 or distance < image[row, column]:
            image[row, column] = distance
    return image


@kernel
def _view(m: Pose, lens: tuple[float, ...], x: float, y: float, z: float) -> tuple[float, ...]:
    """Column, row and depth of a map point. A focal length of 0 stands for a sweep."""
    right = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
    down = m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
    ahead = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
    if lens[0] == 0:
        return _bearing(right, down, ahead)
    return lens[0] * right / ahead + lens[2], lens[1] * down / ahead + lens[3], ahead


@kernel
def _reached(farthest: DepthImage, u: float, v: float, radius: float, depth: float) -> bool:
    """Whether any reading within `radius` of a pixel comes near this depth, or passes it."""
    depth -= HIDDEN + 2 * noise(depth)
    for row in range(max(int(v - radius), 0), min(int(v + radius), len(farthest)), _TILE):
        for column in range(
            max(int(u - radius), 0), min(int(u + radius), farthest.shape[1]), _TILE
        ):
            if farthest[row, column] > max(depth, 0):
                return True
    return False


@kernel
def _in_view(
    keys: Keys,
    blocks: Indices,
    bounds: Cells,
    size: float,
    sensor_T_map: Pose,
    lens: tuple[float, ...],
    farthest: DepthImage,
) -> Indices:
    side, found = size * SIDE, [0][:0]
    for x in range(bounds[0, 0], bounds[1, 0] + 1):
        for y in range(bounds[0, 1], bounds[1, 1] + 1):
            for z in range(bounds[0, 2], bounds[1, 2] + 1):
                slot = slot_of(keys, cell_key(x, y, z))
                if keys[slot] == EMPTY:
                    continue
                middle = (x + 0.5) * side, (y + 0.5) * side, (z + 0.5) * side
                u, v, depth = _view(sensor_T_map, lens, *middle)
                slack = 1 + side * lens[0] / max(depth, 1e-3)
                near = depth < 2 * side or lens[0] == 0
                if depth > -side and (near or _reached(farthest, u, v, slack, depth - side)):
                    found.append(int(blocks[slot]))
    return np.array(found)


@kernel
def _misses(
    cells: Indices,
    voxels: Records,
    blocks: Indices,
    size: float,
    depth: DepthImage,
    nearest: DepthImage,
    sensor_T_map: Pose,
    lens: tuple[float, ...],
    reach: float,
) -> tuple[Indices, Indices]:
    height, width = depth.shape
    gone, better = [0][:0], np.full(depth.shape, EMPTY, np.int32)
    held, views = np.empty(SIDE**3, np.uint32), np.empty((3, SIDE**3))
    us, vs, ds = views[0], views[1], views[2]
    for block in blocks:
        count = voxels_of_block(cells, block, held)
        for i in range(count):  # in a loop with no branches, the cache misses overlap
            point = voxels[held[i]]['point']
            us[i], vs[i], ds[i] = point[0], point[1], point[2]
        for i in range(count):
            us[i], vs[i], ds[i] = _view(sensor_T_map, lens, us[i], vs[i], ds[i])
        for i in range(count):
            index, u, v, d = held[i], us[i], vs[i], ds[i]
            if not (0.1 < d < reach and 0 <= u < width - 1 and 0 <= v < height - 1):
                continue
            row, column = int(v + 0.5), int(u + 0.5)
            voxel, pixel = voxels[index], (np.uint64(row), np.uint64(column))
            if depth[pixel] == 0:
                continue
            slack = POSE_SLACK + (noise(d) if lens[0] else 0.03 * d + size)
            missed, off = nearest[pixel] > d + slack, abs(depth[pixel] - d)
            if lens[0] and voxel['nearest'] > MUCH_NEARER * d:  # noise that a far look left
                missed |= size + noise(d) < off < 2 * noise(voxel['nearest'])
            elif lens[0] and voxel['hits'] > SETTLED and off < slack + noise(d):
                within = slack + noise(d) if MUCH_NEARER * voxel['nearest'] < d else noise(d)
                radius = int(size * lens[0] / d / 2 + 0.5)
                for y in range(max(row - radius, 0), min(row + radius + 1, height)):
                    for x in range(max(column - radius, 0), min(column + radius + 1, width)):
                        at = np.uint64(y), np.uint64(x)  # no test for a negative index, no branch
                        better[at] = np.int32(index) if abs(depth[at] - d) < within else better[at]
            if missed:
                voxel['misses'] += 1
                if voxel['misses'] >= min(voxel['hits'] + 1, MOST_MISSES):
                    gone.append(int(index))
    return np.array(gone), better.ravel()
