"""Merging the map of a second visit into that of the first.

Where both saw a surface, the first map's voxels stay, and so its nodes keep their ids. The second
map adds what only it saw.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.errors import InputError
from scene_graph_ros.fusion.free_volume import FreeVolume
from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.fusion.submaps import Submaps
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import Array, Indices, Pose, Records
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.mapping.drift.closure import merge_tracks
from scene_graph_ros.mapping.frontend import fragments, tracks
from scene_graph_ros.mapping.scene import Scene

DRIFT = 0.12  # metres along the normal, within which two like surfaces are one
FACING = 0.5  # the least cosine between their normals
COARSER = 1.5  # times the first map's voxel size; coarser voxels would leave holes in it
REACH = 2.5  # voxel sides from a node's points, which are only a sample of its voxels


def merge_scene(
    scene: Scene, other: Scene, world_T_other: Pose, gone: Sequence[Node], arrived: Sequence[Node]
) -> None:
    """Both scenes are committed. `gone` are nodes of the first that the other visit found absent.

    `arrived` are nodes of the other, in its own frame, that were absent at the first visit.
    """
    if other.grid.size > COARSER * scene.grid.size:
        raise InputError(
            f'the second map has voxels of {other.grid.size} m, and the first of '
            f'{scene.grid.size} m; make both with the same map.voxel_size'
        )
    grid, first_scan = scene.grid, len(scene.stamps)
    map_T_other = pose(-scene.origin) @ world_T_other @ pose(other.origin)
    scene.carve(_voxels_of(scene, gone))
    indices = other.grid.alive()
    voxels = other.grid.read(indices)
    voxels['point'] = transform(map_T_other, voxels['point'])
    voxels['normal'] = voxels['normal'] @ map_T_other[:3, :3].T
    for name in ('born', 'seen'):
        voxels[name] += first_scan
    twins = np.where(np.isin(indices, _voxels_of(other, arrived)), -1, _twins(grid, voxels))
    known = twins >= 0
    grid.voxels['seen'][twins[known]] = voxels['seen'][known]
    grid.voxels['hits'][twins[known]] = np.maximum(
        grid.voxels['hits'][twins[known]], voxels['hits'][known]
    )
    grid.insert(voxels[~known], _layers(scene, other, indices[~known], map_T_other))
    merge_tracks(scene, grid.within(grid.changed_blocks(), 1))
    _unite_free_space(grid, other.grid, map_T_other)
    scene.keyframe_store.extend(
        replace(one.moved(map_T_other), scan=one.scan + first_scan)
        for one in other.keyframe_store.keyframes
    )
    scene.stamps, scene.colored = scene.stamps + other.stamps, scene.colored or other.colored


def _voxels_of(scene: Scene, nodes: Sequence[Node]) -> Indices:
    """The voxels at these nodes' points. A node that a user has corrected owns none itself."""
    alive, ids = scene.grid.alive(), [node.id for node in nodes]
    points = scene.grid.voxels['point'][alive] + scene.origin
    chosen = np.isin(scene.owners[alive], ids)
    for node in nodes:
        inside = np.flatnonzero(node.solid.contains(points, scene.grid.size / 2))
        distances = KDTree(node.points).query(points[inside])[0]
        chosen[inside[distances < REACH * scene.grid.size]] = True
    return np.asarray(alive[chosen])


def _twins(grid: VoxelMap, voxels: Records) -> Indices:
    """For each of these voxels, the grid's nearest one of the same surface, or -1."""
    points, normals = geometry_of(voxels)
    twins, steps = grid.find(points), round(DRIFT / grid.size)
    for step in sorted(range(-steps, steps + 1), key=abs)[1:]:
        rows = np.flatnonzero(twins < 0)
        found = grid.find(points[rows] + np.float32(step * grid.size) * normals[rows])
        rows, found = rows[found >= 0], found[found >= 0]
        cosines = np.einsum('ij,ij->i', geometry_of(grid.read(found))[1], normals[rows])
        twins[rows[abs(cosines) > FACING]] = found[abs(cosines) > FACING]
    return twins


def _layers(scene: Scene, other: Scene, indices: Indices, map_T_other: Pose) -> dict[str, Array]:
    """Copy the fragments and the tracks of these voxels, and give their new numbers."""
    rows, inverse = np.unique(other.fragments.at(indices), return_inverse=True)
    table = other.fragments.table[rows[rows > 0]]
    table['eye'] = transform(map_T_other, table['eye'])
    rows[rows > 0] = scene.fragments.adopt(table, other.fragments.embeddings[rows[rows > 0]])
    layers = {
        fragments.LAYER: rows[inverse],
        tracks.TRUST: other.grid.layers[tracks.TRUST][indices],
    }
    offset = max(scene.tracks, default=0)
    for track_id, track in other.tracks.items():
        rivals = frozenset(rival + offset for rival in track.rivals)
        scene.tracks[track_id + offset] = replace(track, rivals=rivals)
    for name in (tracks.LAYER, tracks.FIRST):
        ids = other.grid.layers[name][indices]
        layers[name] = np.where(ids > 0, ids + offset, 0)
    return layers


def _unite_free_space(grid: VoxelMap, other: VoxelMap, map_T_other: Pose) -> None:
    """Add the other map's free space. No later loop closure moves the result."""
    ours = FreeVolume(*grid.free_space.tiles(), np.eye(4))
    both = ours.united(FreeVolume(*other.free_space.tiles(), map_T_other))
    grid.free_space.restore(both.corners, both.bits, both.bits, [])
    grid.submaps = Submaps()
