"""Walls: the upright planes of a sample that are not furniture."""

import math
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import (
    BoxRows,
    Directions,
    Ids,
    Indices,
    Mask,
    Points,
    groups,
    kernel,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.mapping.structure.planes import (
    ALIGNED,
    HEADROOM,
    NEAR_PLANE,
    ON_PLANE,
    Plane,
)

MIN_WALL_AREA = 0.9
MIN_PATCH = 0.2
DOORWAY = 1.1  # a wall goes on across a gap this wide
WALL_SEEDS = 250


def find_walls(
    points: Points, normals: Directions, free: Mask, storeys: list[float], spacing: float
) -> list[Plane]:
    upright = np.flatnonzero(free & (abs(normals[:, 2]) < 0.35) & normals[:, :2].any(axis=1))
    xy, facing = in_plan(points[upright], normals[upright])
    seeds = thin(np.arange(len(xy)), max(WALL_SEEDS, len(xy) // 100))
    line = find_lines(xy, facing, seeds, int(MIN_WALL_AREA / spacing**2))
    others, walls = points[free], []
    for on_line in groups(line).values():
        patch = clusters(points[upright[on_line]], spacing)  # leaves and clutter cross any line
        on_line = on_line[(np.bincount(patch) * spacing**2 > MIN_PATCH)[patch]]
        for run in groups(clusters(points[upright[on_line]], DOORWAY / 2)).values():
            members = upright[on_line[run]]
            if len(members) * spacing**2 >= MIN_WALL_AREA:
                inward = normals[members].sum(axis=0)
                middle = points[members, 2].mean()
                ground = max((height for height in storeys if height < middle), default=storeys[0])
                walls.append(_wall(points[members], members, inward, others, ground))
    return _without_doubles([wall for wall in walls if wall])


def in_plan(points: Points, normals: Directions) -> tuple[Points, Directions]:
    facing = normals[:, :2].astype(np.float64)
    length = np.maximum(np.linalg.norm(facing, axis=1, keepdims=True), 1e-9)
    return points[:, :2].astype(np.float64), facing / length


def _wall(
    own: Points, members: Indices, inward: Directions, others: Points, ground: float
) -> Plane | None:
    """An upright plane is a wall if it is too tall for furniture, or has nothing behind it."""
    center, normal = own.mean(axis=0, dtype=np.float64), upright_normal(own, inward)
    box = Box.around(own, math.atan2(normal[1], normal[0]), trim=0.002)
    ahead, behind, near, beside = _neighbours(others, box.row)
    # A slice through leaves or clutter. Noise also spoils a far wall's normals, but it stays thin.
    if len(own) < 0.3 * near and beside > 0.25 * near:
        return None
    if np.linalg.norm(inward) < 0.5 * len(own) and behind > ahead:  # the normals have no sign
        normal, behind = -normal, ahead
    tall = box.top > ground + HEADROOM + 0.15 and box.size[2] > 0.8 and box.size[1] > 0.3
    bare = behind < 0.1 * len(own) and box.size[2] > 0.8 and box.size[1] > 0.9
    return Plane('wall', center, normal, members, box) if tall or bare else None


def _without_doubles(walls: list[Plane]) -> list[Plane]:
    """Fold a layer that noise or a recessed door left beside a larger wall into that wall."""
    kept: list[Plane] = []
    for wall in sorted(walls, key=lambda plane: -len(plane.members)):
        host = next((other for other in kept if _lines_wall(wall, other)), None)
        kept.append(wall if host is None else replace(wall, members=wall.members[:0]))
    return kept


def _lines_wall(wall: Plane, host: Plane) -> bool:
    x, y, _ = abs(host.bounds.local(wall.center[None])[0])
    beside = y < (host.bounds.size[1] + wall.bounds.size[1]) / 2 + 0.1
    return bool(wall.normal @ host.normal > 0.97 and x < 0.15 and beside)


def upright_normal(points: Points, inward: Directions) -> Directions:
    x, y = (points[:, :2] - points[:, :2].mean(axis=0, dtype=np.float64)).T
    angle = math.atan2(2 * (x @ y), x @ x - y @ y) / 2
    normal = np.array([-math.sin(angle), math.cos(angle), 0])
    return normal if normal @ inward >= 0 else -normal


@kernel
def _on_line(xy: Points, facing: Directions, taken: Ids, at: Points, normal: Directions) -> Mask:
    on = np.empty(len(xy), np.bool_)
    for i in range(len(xy)):
        off = (xy[i, 0] - at[0]) * normal[0] + (xy[i, 1] - at[1]) * normal[1]
        turn = facing[i, 0] * normal[0] + facing[i, 1] * normal[1]
        on[i] = (abs(off) < 1.3 * ON_PLANE) & (abs(turn) > ALIGNED) & (taken[i] < 0)
    return on


@kernel
def find_lines(xy: Points, facing: Directions, seeds: Indices, least: int) -> Ids:
    """For each point, the line that it is on in plan view, or -1. The fullest lines go first."""
    line = np.full(len(xy), -1)
    support = np.array([_on_line(xy, facing, line, xy[s], facing[s]).sum() for s in seeds])
    for seed in seeds[np.argsort(-support, kind='mergesort')][: (support > least // 2).sum()]:
        if line[seed] >= 0:
            continue
        on = np.flatnonzero(_on_line(xy, facing, line, xy[seed], facing[seed]))
        for _ in range(3):
            if len(on) > least // 2:
                at = np.array([xy[on, 0].mean(), xy[on, 1].mean()])
                x, y = xy[on, 0] - at[0], xy[on, 1] - at[1]
                angle = math.atan2(2 * (x * y).sum(), (x * x - y * y).sum()) / 2
                normal = np.array([-math.sin(angle), math.cos(angle)])
                on = np.flatnonzero(_on_line(xy, facing, line, at, normal))
        if len(on) >= least:
            line[on] = seed
    return line


@kernel
def _neighbours(points: Points, row: BoxRows) -> tuple[int, int, int, int]:
    """How many points are within a cupboard's depth ahead of a plane, behind it, and at it.

    The last is how many of those at it are too far off to be its own noise.
    """
    cos, sin, ahead, behind, near, beside = math.cos(row[6]), math.sin(row[6]), 0, 0, 0, 0
    for i in range(len(points)):
        x, y = points[i, 0] - row[0], points[i, 1] - row[1]
        off, along = cos * x + sin * y, cos * y - sin * x
        if abs(along) < row[4] / 2 + 0.1 and abs(points[i, 2] - row[2]) < row[5] / 2 + 0.5:
            ahead += 0.15 < off < 0.9
            behind += 0.15 < -off < 0.9
            if abs(off) < 0.15 and abs(points[i, 2] - row[2]) < row[5] / 2:
                near, beside = near + 1, beside + (abs(off) > NEAR_PLANE)
    return ahead, behind, near, beside
