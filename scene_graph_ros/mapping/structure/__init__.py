"""The floor, walls and ceiling, from an even sample of surface points. Normals have either sign."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Ids, Indices, Points, groups, thin
from scene_graph_ros.geometry.box import Box, fit_box
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.geometry.poses import UP
from scene_graph_ros.graph.vocabulary import STRUCTURE
from scene_graph_ros.mapping.structure.floors import (
    level_plane,
    lowest_floor,
    other_floors,
    storey_heights,
)
from scene_graph_ros.mapping.structure.planes import (
    HEADROOM,
    NEAR_PLANE,
    Plane,
    floor_heights,
    plane_kinds,
    structure_mask,
)
from scene_graph_ros.mapping.structure.walls import (
    MIN_PATCH,
    WALL_SEEDS,
    find_lines,
    find_walls,
    in_plan,
    upright_normal,
)

__all__ = [
    'Plane',
    'find_structure',
    'floor_heights',
    'loose_planes',
    'plane_kinds',
    'structure_box',
    'structure_mask',
]

THICKNESS = 0.02
STOREY = 2.8  # metres down to a floor that is not in the sample
RAMP = 0.04  # a floor with less slope than this is level, and the poses are not


def find_structure(
    points: Points,
    normals: Directions,
    spacing: float,
    may_be_floor: Callable[[Indices], bool] = lambda _: True,
) -> list[Plane]:
    """The planes in a sample that has about one point to each square of side `spacing`.

    `may_be_floor` can refuse the members of a level plane, as when a table is the lowest in view.
    """
    level = abs(normals[:, 2]) > 0.9
    floor = lowest_floor(points, normals, level, spacing)
    floors = [floor] if floor and may_be_floor(floor.members) else []
    ground = floors[0].center[2] if floors else float(points[:, 2].min(initial=np.inf))
    level &= ~structure_mask(floors, points, normals)
    others = other_floors(points, normals, level, floors, spacing, may_be_floor)
    level &= ~structure_mask(others, points, normals)
    if others and not floors:
        ground = others[0].center[2] - STOREY
        level &= (points[:, 2] > others[0].center[2]) | (normals[:, 2] < 0)  # not a reflection
    floors += others
    planes = floors.copy()
    for low, high in pairwise([*storey_heights(floors, ground), math.inf]):
        overhead = np.flatnonzero(level & (points[:, 2] > low + HEADROOM) & (points[:, 2] < high))
        planes += filter(None, [level_plane('ceiling', points, overhead, spacing)])
    free = ~structure_mask(planes, points, normals)
    return planes + find_walls(points, normals, free, storey_heights(floors, ground), spacing)


def loose_planes(points: Points, normals: Directions, kinds: Ids, spacing: float) -> list[Plane]:
    """Planes through points that look like structure, though geometry alone did not take them."""
    planes = []
    for number, label in enumerate(STRUCTURE):
        rows = np.flatnonzero((kinds == number) & ((abs(normals[:, 2]) < 0.5) == (label == 'wall')))
        side = np.zeros(len(rows), int)
        if label == 'wall':
            xy, facing = in_plan(points[rows], normals[rows])
            side = find_lines(
                xy, facing, thin(np.arange(len(xy)), WALL_SEEDS), int(MIN_PATCH / spacing**2)
            )
        for same in groups(side).values():
            for patch in groups(clusters(points[rows[same]], 2 * spacing)).values():
                own, inward = points[members := rows[same[patch]]], normals[members].sum(axis=0)
                if len(own) * spacing**2 > MIN_PATCH:
                    normal = upright_normal(own, inward) if label == 'wall' else UP
                    planes.append(Plane(label, own.mean(axis=0), normal, members, fit_box(own)))
    return planes


def structure_box(label: str, points: Points, inward: Directions, yaw: float | None) -> Box:
    """A thin box just behind the surface that the points lie on. A wall faces the room.

    A floor or a ceiling lines up with `yaw`, that of the main wall, if there is one.
    """
    if label != 'wall':
        height = float(np.median(points[:, 2]))
        low = height - THICKNESS if label == 'floor' else height
        plan = fit_box(points) if yaw is None else Box.around(points, yaw)
        foot, head = np.quantile(points[:, 2], (0.02, 0.98)).tolist()
        if label == 'floor' and head - foot > RAMP * max(plan.size[:2]) + NEAR_PLANE:
            return plan.spanning(foot, head)
        return plan.spanning(low, low + THICKNESS)
    normal = upright_normal(points, inward)
    box = Box.around(points, math.atan2(normal[1], normal[0]))
    shift = np.median((points - box.center) @ normal) - THICKNESS / 2
    return Box(tuple((box.center + shift * normal).tolist()), (THICKNESS, *box.size[1:]), box.yaw)
