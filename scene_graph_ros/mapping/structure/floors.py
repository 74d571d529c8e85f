"""Floors and ceilings: the level planes of a sample."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import (
    Directions,
    Indices,
    Lengths,
    Mask,
    Points,
    groups,
    thin,
)
from scene_graph_ros.geometry.box import fit_box
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.geometry.poses import UP
from scene_graph_ros.graph.building import storey_levels
from scene_graph_ros.mapping.structure.planes import (
    HEADROOM,
    NEAR_PLANE,
    ON_PLANE,
    Plane,
    structure_mask,
)

MIN_FLOOR_AREA = 0.3
BELOW_FLOOR = 0.04  # the share of points that reflections may put under a real floor
STEP = 0.24  # the highest that one level of a floor is above the next
MIN_LEVEL_AREA = 1.0  # square metres of a ramp, a platform or another storey
LARGEST_TOP = 6.0  # square metres of a table or a bed


def lowest_floor(points: Points, normals: Directions, level: Mask, spacing: float) -> Plane | None:
    """None if the lowest plane was seen from below, as the ceiling under an upper storey is."""
    if len(points) == 0:
        return None
    lowest = np.quantile(points[:, 2], BELOW_FLOOR) + 0.15
    floor = level_plane('floor', points, np.flatnonzero(level & (points[:, 2] < lowest)), spacing)
    return floor if floor and normals[floor.members, 2].mean() > -0.5 else None


def other_floors(
    points: Points,
    normals: Directions,
    level: Mask,
    known: list[Plane],
    spacing: float,
    may_be_floor: Callable[[Indices], bool],
) -> list[Plane]:
    """Ramps and platforms that can be stepped onto from a floor, and upper storeys."""
    floors, patches = known.copy(), _level_patches(points, normals, np.flatnonzero(level), spacing)
    for patch in sorted(patches, key=lambda plane: plane.bounds.bottom):
        own, walked = points[patch.members], points[structure_mask(floors, points, normals)]
        if not floors:  # a sample from upstairs may stop short of the floor below
            is_high = patch.center[2] > points[:, 2].min() + HEADROOM
            is_floor = (
                (is_high or len(own) * spacing**2 > LARGEST_TOP)
                and normals[patch.members, 2].mean() > 0.5
                and _seen_from_above(patch, patches, points, normals)
            )
        elif patch.center[2] > max(floor.center[2] for floor in floors) + HEADROOM:
            is_floor = _seen_from_above(patch, patches, points, normals)
        else:
            beside = KDTree(walked / (1, 1, STEP / (2 * spacing)), balanced_tree=False)
            steps = beside.query(
                own / (1, 1, STEP / (2 * spacing)), distance_upper_bound=2.5 * spacing
            )
            is_floor = np.isfinite(steps[0]).sum() * spacing > 0.6
        if is_floor and may_be_floor(patch.members):
            floors.append(patch)
    return floors[len(known) :]


def _level_patches(
    points: Points, normals: Directions, rows: Indices, spacing: float
) -> list[Plane]:
    """Large, connected planes that are level or nearly so."""
    patches, least = [], MIN_LEVEL_AREA / spacing**2
    pending = [rows]
    while pending:
        rows = pending.pop()
        for part in groups(clusters(points[rows] * np.array([1, 1, 2], 'f4'), spacing)).values():
            if len(part) < least:
                continue
            own, seeds = points[rows[part]], thin(rows[part], 40)
            offsets = np.einsum('ij,ij->i', points[seeds], normals[seeds])
            on = abs(own @ normals[seeds].T - offsets) < ON_PLANE
            inliers = on[:, on.sum(axis=0).argmax()]
            for _ in range(3):
                center = own[inliers].mean(axis=0, dtype=np.float64)
                normal = (
                    np.linalg.eigh(np.cov(own[inliers].T))[1][:, 0] if inliers.sum() > 3 else UP
                )
                inliers = abs((own - center) @ normal) < ON_PLANE
            if inliers.sum() >= least:
                members, up = rows[part[inliers]], normal * np.sign(normal[2])
                patches.append(Plane('floor', center, up, members, fit_box(own[inliers]), 0.05))
                pending.append(rows[part[~inliers]])
    return patches


def _seen_from_above(
    patch: Plane, patches: list[Plane], points: Points, normals: Directions
) -> bool:
    """Whether a plane above head height is an upper floor, not a ceiling or a wardrobe's top."""
    box, upward = patch.bounds, normals[patch.members, 2].mean()
    over = box.spanning(box.top + 0.7, box.top + HEADROOM).contains(points, 0.2)
    slab = box.spanning(box.top + 0.1, box.top + 0.6)
    covered = any(slab.contains(points[other.members]).mean() > 0.5 for other in patches)
    # Where normals have no sign, the upper face of a slab is the floor.
    return upward > -0.5 and over.sum() > 0.1 * len(patch.members) and (upward > 0.5 or not covered)


def storey_heights(floors: list[Plane], ground: float) -> list[float]:
    """The height of the lowest floor of each storey."""
    return storey_levels([ground, *(floor.center[2] for floor in floors)])


def level_plane(label: str, points: Points, candidates: Indices, spacing: float) -> Plane | None:
    if len(candidates) * spacing**2 < MIN_FLOOR_AREA:
        return None
    near = points[candidates].astype(np.float64)
    center, normal = np.array([*near[0, :2], densest(near[:, 2], NEAR_PLANE)]), UP
    for _ in range(3):  # poses are rarely quite level, so let the plane tilt
        inliers = abs((near - center) @ normal) < 0.7 * NEAR_PLANE
        if inliers.sum() * spacing**2 < MIN_FLOOR_AREA:
            return None
        center = near[inliers].mean(axis=0)
        offsets = near[inliers] - center
        scatter = offsets.T @ offsets
        slope = np.linalg.solve(scatter[:2, :2] + np.eye(2), scatter[:2, 2])
        normal = np.append(-slope, 1) / math.hypot(*slope, 1)
    inward = normal if label == 'floor' else -normal
    return Plane(label, center, inward, candidates[inliers], fit_box(near[inliers]), 1.0)


def densest(values: Lengths, width: float) -> float:
    """The middle of the values in the fullest interval of this width."""
    ordered = np.sort(values)
    ends = np.searchsorted(ordered, ordered + width, side='right')
    start = int(np.argmax(ends - np.arange(len(ordered))))
    return float(ordered[(start + ends[start] - 1) // 2])
