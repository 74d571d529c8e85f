"""Kernels that change voxel records: averaging readings into them, and moving them."""

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Colors,
    Directions,
    Indices,
    Lengths,
    Mask,
    Points,
    Pose,
    Records,
    kernel,
)
from scene_graph_ros.geometry.grid import EMPTY

MAX_WEIGHT = 30.0  # beyond this, old readings fade
GREY = 160


@kernel
def fuse(
    found: Indices,
    voxels: Records,
    points: Points,
    normals: Directions,
    colors: Colors,
    ranges: Lengths,
    scan: int,
) -> None:
    for i, index in enumerate(found):
        if index == EMPTY:
            continue
        voxel = voxels[index]
        if voxel['hits'] == 0:
            voxel['born'], voxel['seen'], voxel['nearest'] = scan, -1, ranges[i]
            voxel['color'][:] = GREY
        _hit(voxel, scan)
        voxel['nearest'] = min(voxel['nearest'], ranges[i])
        weight = 1 / (1 + ranges[i] * ranges[i])
        voxel['weight'] = min(voxel['weight'] + weight, MAX_WEIGHT)
        share = weight / voxel['weight']
        point, normal = voxel['point'], voxel['normal']
        for k in range(3):
            point[k] += share * (points[i, k] - point[k])
            normal[k] += share * (normals[i, k] - normal[k])
        if len(colors):
            _paint(voxel, colors, i, max(share, 0.1))


@kernel
def confirm(indices: Indices, voxels: Records, colors: Colors, scan: int) -> None:
    for i, index in enumerate(indices):
        if index != EMPTY:
            voxel = voxels[np.uint64(index)]
            _hit(voxel, scan)
            if len(colors) and not voxel['painted']:
                _paint(voxel, colors, i, 1.0)


@kernel
def _hit(voxel: Records, scan: int) -> None:
    if voxel['seen'] != scan:
        voxel['seen'], voxel['hits'], voxel['misses'] = scan, min(voxel['hits'] + 1, 255), 0


@kernel
def _paint(voxel: Records, colors: Colors, i: int, share: float) -> None:
    color, share = voxel['color'], share if voxel['painted'] else 1.0
    for k in range(3):
        color[k] = color[k] + share * (float(colors[i, k]) - color[k]) + 0.5
    voxel['painted'] = True


@kernel
def surviving(indices: Indices, voxels: Records, scan: int) -> Indices:
    kept = np.full_like(indices, EMPTY)
    for i, index in enumerate(indices):
        if index != EMPTY and voxels[index]['hits'] and voxels[index]['born'] <= scan:
            kept[i] = index
    return kept


@kernel
def lift(
    cells: Indices, dirty: Mask, voxels: Records, indices: Indices, rows: Indices, moves: Pose
) -> Points:
    """Take voxels out of their cells and transform them. Returns their new points."""
    points = np.empty((len(indices), 3), np.float32)
    for i, index in enumerate(indices):
        voxel, m = voxels[index], moves[rows[i]]
        cells[voxel['block'], voxel['cell']], dirty[voxel['block']] = 0, True
        (x, y, z), (a, b, c) = voxel['point'], voxel['normal']
        for k in range(3):
            points[i, k] = voxel['point'][k] = m[k, 0] * x + m[k, 1] * y + m[k, 2] * z + m[k, 3]
            voxel['normal'][k] = m[k, 0] * a + m[k, 1] * b + m[k, 2] * c
    return points


@kernel
def settle(cells: Indices, voxels: Records, indices: Indices, places: Indices) -> Indices:
    """Put lifted voxels into their new cells. Returns those that merged into an older voxel."""
    merged = [0][:0]
    for i, index in enumerate(indices):
        block, cell = places[i] >> 9, places[i] & 511
        older, younger = int(index), cells[block, cell] - 1
        if younger != EMPTY:
            if voxels[younger]['born'] <= voxels[older]['born']:
                older, younger = younger, older
            kept, other = voxels[older], voxels[younger]
            kept['hits'] = min(kept['hits'] + other['hits'], 255)
            kept['seen'], kept['misses'] = max(kept['seen'], other['seen']), 0
            merged.append(younger)
        cells[block, cell], voxels[older]['block'], voxels[older]['cell'] = older + 1, block, cell
    return np.array(merged)
