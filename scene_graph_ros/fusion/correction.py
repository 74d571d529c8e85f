"""Moving the submaps that had drifted, with their voxels and their free space."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.fusion.blocks import SIDE
from scene_graph_ros.fusion.carving import MUCH_NEARER, SETTLED
from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.fusion.pose_graph import Patches, PoseGraph
from scene_graph_ros.fusion.submaps import LENGTH, UPRIGHT, Submap
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Directions,
    Ids,
    Indices,
    Mask,
    Points,
    Pose,
    Records,
    kernel,
    thin,
)
from scene_graph_ros.geometry.poses import invert, separation, transform

LEVER = 2.0  # metres; a turn counts by how far it moves what is this far from the sensor
CLOSURE = 0.15  # metres; a smaller correction is a localizer's routine
ROUTINE_PATH = 8.0  # metres, at most, over which such an error has built up
LEAST_DRIFT, MOST_DRIFT = 0.003, 0.25  # of odometry, as shares of the path
STILL = 0.025  # metres; about a voxel, and a submap that is out by less is left where it is
MISREAD = 0.05  # metres between the moves of two scans
# Voxels along the normal at which a like surface is a copy. Erasing nearer ones would cut holes.
LAYERS = (-3, -2, 2, 3)


class Moved(NamedTuple):
    """What a correction did."""

    voxels: Indices  # those that moved, and are still there
    misread: Indices  # those that were last seen from a pose that was out, compared with the first
    moves: Pose  # (N, 4, 4) new_T_old for each scan from `first_scan` on
    first_scan: int

    def of_scans(self, scans: Ids) -> Pose:
        """(N, 4, 4): the moves of these scans."""
        rows = scans - self.first_scan
        return np.where(rows[:, None, None] < 0, np.eye(4), self.moves[rows.clip(0)])


def size_of(new_T_old: Pose, map_T_sensor: Pose) -> float:
    """How far a correction moves what a sensor at this old pose sees, in metres."""
    metres, radians = separation(map_T_sensor, new_T_old @ map_T_sensor)
    return metres + LEVER * radians


def correct(grid: VoxelMap, new_T_old: Pose, view: Points, scan: int) -> Moved:
    """Follow a correction of the pose.

    `view` is the (N, 3) points that the sensor sees from its new pose, in the `scan` to come.
    """
    uncorrected, grid.submaps.uncorrected = grid.submaps.uncorrected, scan
    recent, first_scan = list(grid.submaps.recent), grid.submaps.first_scan
    if not recent:
        return Moved(np.empty(0, int), np.empty(0, int), np.empty((0, 4, 4)), scan)
    size = size_of(new_T_old, recent[-1].map_T_sensor)
    behind = np.cumsum([0, *(one.travel for one in recent[:0:-1])])[::-1]
    if size > CLOSURE + MOST_DRIFT * behind[0]:  # no odometry is that bad: the frame has shifted
        moves = np.tile(new_T_old, (len(recent), 1, 1))
        return _move(grid, recent, moves, range(first_scan, scan), grid.alive())
    if size > CLOSURE:
        doubted = behind <= size / LEAST_DRIFT
    else:
        doubted = (behind <= ROUTINE_PATH) & [one.scan >= uncorrected for one in recent]
    submaps = recent[-max(int(doubted.sum()), 1) :]
    eyes = np.array([one.map_T_sensor[:3, 3] for one in submaps])
    reach = 1.5 * max(one.reach for one in submaps) + LENGTH  # an image's corners reach further
    blocks = grid.blocks_between(eyes.min(axis=0) - reach, eyes.max(axis=0) + reach)
    travel, view = np.array([one.travel for one in submaps]), thin(view, 5000)
    # A map that has not drifted may still be out as a whole, as before a robot is first localized.
    shifted = submaps[0].scan == first_scan and (
        _on_voxels(grid, transform(invert(new_T_old), view)) >= _on_voxels(grid, view)
    )
    graph = PoseGraph(eyes, travel, _patches(grid, blocks, submaps), new_T_old)
    moves = graph.solve(new_T_old if shifted else np.eye(4))
    return _move(grid, submaps, moves, range(submaps[0].scan, scan), grid.within(blocks, 1))


def _on_voxels(grid: VoxelMap, points: Points) -> int:
    """How many of the points are in a voxel, or beside one."""
    near = points[:, None] + np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]) * grid.size
    found = grid.find(near.reshape(-1, 3).astype(np.float32)).reshape(near.shape[:2])
    return int((found >= 0).any(axis=1).sum())


def _patches(grid: VoxelMap, blocks: Indices, submaps: list[Submap]) -> Patches:
    """The upright patches of the submaps and of these blocks' older voxels, in the map frame."""
    voxels = grid.read(grid.within(blocks, 2, SIDE))
    points, normals = geometry_of(voxels[voxels['born'] < submaps[0].scan])
    upright = abs(normals[:, 2]) < UPRIGHT
    parts = [(points[upright], normals[upright], np.full(upright.sum(), -1))]
    for row, one in enumerate(submaps):
        normals = one.normals @ one.map_T_sensor[:3, :3].T
        parts.append((transform(one.map_T_sensor, one.points), normals, np.full(len(normals), row)))
    points, normals, rows = map(np.concatenate, zip(*parts, strict=True))
    return Patches(points, normals / np.hypot(*normals.T[:2]).clip(0.1)[:, None], rows)


def _move(
    grid: VoxelMap, submaps: list[Submap], moves: Pose, scans: range, among: Indices
) -> Moved:
    """Apply the submaps' moves to what these scans mapped, which is `among` these voxels."""
    for one, move in zip(submaps, moves, strict=True):
        if size_of(move, one.map_T_sensor) < STILL:
            move[:] = np.eye(4)
        one.map_T_sensor = move @ one.map_T_sensor
    grid.submaps.interrupt()
    # Drift goes on within a submap, so each scan's move lies between its submap's and the next.
    starts = [one.scan for one in submaps]
    entries = [np.interp(scans, starts, entry) for entry in moves.reshape(-1, 16).T]
    moves = np.column_stack(entries).reshape(-1, 4, 4)
    moving = (moves != np.eye(4)).any(axis=(1, 2))
    grid.free_space.move({scans[row]: moves[row] for row in np.flatnonzero(moving).tolist()})
    misread = among[_misread(grid.voxels, among, moves, scans.start)]
    rows = grid.voxels['born'][among] - scans.start
    wanted = (rows >= 0) & moving[rows.clip(0)]
    voxels = among[wanted][grid.move(among[wanted], rows[wanted], moves)]
    copies = _copies(grid, voxels)
    grid.erase(voxels[copies])
    if len(corners := grid.corners[grid.changed_blocks()] * grid.block_size):
        grid.free_space.touch(corners.min(axis=0), corners.max(axis=0) + grid.block_size)
    return Moved(voxels[~copies], misread[grid.voxels['hits'][misread] > 0], moves, scans.start)


def _copies(grid: VoxelMap, indices: Indices) -> Mask:
    """Which of these voxels lie just before or behind an older one of the same surface.

    No correction is exact, and without this each one would make the walls thicker.
    """
    own, copies = grid.read(indices), np.zeros(len(indices), bool)
    points, normals = geometry_of(own)
    for layer in LAYERS:
        found = grid.find(points + np.float32(layer * grid.size) * normals)
        _mark_copies(own, normals, grid.voxels, found, grid.size, copies)
    return copies


@kernel
def _mark_copies(
    own: Records, normals: Directions, voxels: Records, found: Indices, size: float, copies: Mask
) -> None:
    for i, index in enumerate(found):
        if index < 0 or copies[i]:
            continue
        other, gap, facing = voxels[index], 0.0, 0.0
        if other['born'] < own[i]['born'] and other['hits'] > SETTLED:
            for k in range(3):
                gap += (other['point'][k] - own[i]['point'][k]) * normals[i, k]
                facing += other['normal'][k] * normals[i, k]
            as_sharp = other['nearest'] < MUCH_NEARER * own[i]['nearest']
            copies[i] = as_sharp and facing > 0.6 and abs(gap) > 1.5 * size


@kernel
def _misread(voxels: Records, indices: Indices, moves: Pose, first_scan: int) -> Mask:
    misread, still = np.zeros(len(indices), np.bool_), np.eye(4)
    for i, index in enumerate(indices):
        born, seen = voxels[index]['born'] - first_scan, voxels[index]['seen'] - first_scan
        if seen >= 0:
            first, last, apart = moves[born] if born >= 0 else still, moves[seen], 0.0
            x, y, z = voxels[index]['point']
            for k in range(3):
                a, b = first[k], last[k]
                apart += (
                    (a[0] - b[0]) * x + (a[1] - b[1]) * y + (a[2] - b[2]) * z + a[3] - b[3]
                ) ** 2
            misread[i] = apart > MISREAD**2
    return misread
