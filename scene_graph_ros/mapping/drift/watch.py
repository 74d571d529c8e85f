"""Following SLAM's corrections of the pose, so that a loop closure leaves no second copy."""

import numpy as np

from scene_graph_ros.fusion.correction import CLOSURE, Moved, correct, size_of
from scene_graph_ros.fusion.submaps import Submaps
from scene_graph_ros.geometry.arrays import Points, Pose, distinct
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import invert, separation
from scene_graph_ros.mapping.drift.closure import NodeHistory, merge_tracks
from scene_graph_ros.mapping.frontend.fragments import NO_VIEW
from scene_graph_ros.mapping.scene import Scene

JUMP = 0.05  # metres; carving absorbs a smaller correction
PAUSE = 120.0  # seconds; enough for an autosave's period and a restart of the node
NEARBY = 2.0  # metres that the robot may have gone meanwhile; reset odometry looks like more
NOTE_EVERY = 8  # scans between looks at where the nodes are


class DriftWatch:
    """Follows the correction from odometry to the map, and repairs the scene when it jumps."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._history = scene, NodeHistory()
        self._resumed = bool(scene.stamps)

    def jump(self, map_T_odom: Pose | None, map_T_sensor: Pose, stamp: float) -> Pose | None:
        """new_T_old, if the correction has just jumped. Call it before each scan."""
        grid = self._scene.grid
        if self._resumed and not self._is_same_drive(map_T_odom, map_T_sensor, stamp):
            # The robot is being localized in the saved map, so its errors are not that map's.
            grid.submaps = Submaps()
            grid.free_space.fix()
        before, grid.submaps.map_T_odom, self._resumed = grid.submaps.map_T_odom, map_T_odom, False
        if map_T_odom is not None and len(self._scene.stamps) % NOTE_EVERY == 0:
            self._history.note(self._scene)
        if before is None or map_T_odom is None:
            return None
        new_T_old = map_T_odom @ invert(before)
        size = size_of(invert(new_T_old), map_T_sensor)
        if size > CLOSURE:
            self._scene.tracker.forget_carved()
        return new_T_old if size > JUMP else None

    def _is_same_drive(self, map_T_odom: Pose | None, map_T_sensor: Pose, stamp: float) -> bool:
        """Whether odometry and SLAM have run on since the map was saved."""
        saved = self._scene.grid.submaps
        if saved.map_T_odom is None or map_T_odom is None or not saved.recent:
            return False
        return (
            0 <= stamp - self._scene.stamps[-1] < PAUSE
            and separation(saved.recent[-1].map_T_sensor, map_T_sensor)[0] < NEARBY
            and size_of(saved.map_T_odom @ invert(map_T_odom), map_T_sensor) <= JUMP
        )

    def repair(self, new_T_old: Pose, view: Points) -> None:
        """Move what had drifted. `view` is what the sensor sees now, at its corrected pose."""
        scene, grid = self._scene, self._scene.grid
        moved = correct(grid, new_T_old, view, len(scene.stamps))
        if len(moved.voxels) == 0:
            return
        scene.keyframe_store.follow(moved)
        scene.carved.restore(scene, moved)
        _note_absorbed(scene)
        _move_fragments(scene, moved)
        scene.tracks.revert(grid, moved.misread)
        changed = grid.within(grid.changed_blocks(), 1)
        merge_tracks(scene, changed)
        if size_of(new_T_old, grid.submaps.recent[-1].map_T_sensor) > CLOSURE:
            self._history.note(scene)
            scene.commit([])
            ids = scene.tracker.objects_among(distinct(scene.owners[changed]).tolist())
            self._history.restore_ids(scene, moved, ids)


def _note_absorbed(scene: Scene) -> None:
    """Flag the objects whose voxels were all merged into older ones, so that they are reviewed."""
    grid = scene.grid
    corners = grid.corners[grid.changed_blocks()] * grid.block_size + scene.origin
    near = (one.node.id for one in scene.tracker.near(Box.around(corners, 0.0), grid.block_size))
    scene.tracker.note_carved(np.array([i for i in near if len(scene.owned(i)) == 0], int))


def _move_fragments(scene: Scene, moved: Moved) -> None:
    """A fragment's voxels may have moved apart, so the next view of it also cuts it again."""
    rows, first = np.unique(scene.fragments.at(moved.voxels), return_index=True)
    rows, voxels, table = rows[rows > 0], moved.voxels[first[rows > 0]], scene.fragments.table
    moves = moved.of_scans(scene.grid.voxels['born'][voxels])
    turned = np.einsum('nij,nj->ni', moves[:, :3, :3], table['eye'][rows])
    table['eye'][rows] = turned + moves[:, :3, 3]
    table['range'][np.append(rows, scene.fragments.at(moved.misread))] = NO_VIEW
