"""Refining a pose on measured surfaces with ICP, and measuring how well they then agree."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from scene_graph_ros.fusion.free_volume import FreeVolume
from scene_graph_ros.geometry.arrays import (
    Colors,
    Covariance,
    Directions,
    Indices,
    Jacobians,
    Lengths,
    Mask,
    Parameters,
    Points,
    Pose,
    thin,
)
from scene_graph_ros.geometry.grid import estimate_normals, one_per_cell
from scene_graph_ros.geometry.poses import invert, pose, separation, transform

CELL = 0.05  # metres between the points that are compared
SAMPLE, MIN_POINTS = 3000, 200
REACHES = (0.3, 0.2, 0.2, 0.12, 0.12, 0.08, 0.08, 0.08)  # metres, for each step of ICP
ON_IT, OFF_IT, NEAR_IT = 0.07, 0.15, 0.35  # metres from the other visit's nearest point
PARALLEL = 0.7  # the least cosine between the normals of one surface
LEVEL = 0.8  # the least z of a level surface's normal
PULL = 3.0  # towards the first pose, as so many points; a bare wall leaves a direction free
UPRIGHT_AXES = [0, 1, 2, 5]  # x, y, z and yaw
APART, TURNED = 0.5, math.radians(12)  # two poses that differ by less are one


class Surfaces:
    """Evenly spaced points with normals of either sign, and the free space in front of them.

    `things` marks the points of objects, as against those of floors, walls and ceilings.
    """

    def __init__(
        self,
        points: Points,
        colors: Colors | None = None,
        things: Mask | None = None,
        free: FreeVolume | None = None,
    ) -> None:
        origin = points[:1].sum(axis=0)  # the grids are float32, and a map may be in UTM
        kept = one_per_cell(points - origin, CELL)
        self.points, self.free = points[kept].astype(float), free
        self.colors = None if colors is None else colors[kept]
        self.things = np.zeros(len(kept), bool) if things is None else things[kept]
        self.normals = estimate_normals(points - origin, 1.5 * CELL)[kept].astype(float)

    def __bool__(self) -> bool:
        return len(self.points) >= MIN_POINTS

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    @cached_property
    def sample(self) -> Indices:
        """The rows of at most SAMPLE points that have a normal."""
        return thin(np.flatnonzero(self.normals.any(axis=1)), SAMPLE)

    def distances(self, points: Points, reach: float) -> Lengths:
        """The distance from each point to these surfaces; infinite if it is over `reach`."""
        return np.asarray(self.tree.query(points, distance_upper_bound=reach)[0])

    def seen_through(self, points: Points) -> Mask:
        """Which points lie in free space, well away from any of these surfaces."""
        free = self.free.contains(points) if self.free else np.zeros(len(points), bool)
        free[free] = np.isinf(self.distances(points[free], OFF_IT))
        return free


class SurfaceFit(NamedTuple):
    """How two visits' surfaces compare under a pose. Floors agree anywhere, and are not counted."""

    map_T_query: Pose
    shared: float  # square metres that coincide
    agreement: float  # the share that coincides, of what is near the stored surfaces
    conflict: float  # the area that either visit saw through, as a share of that and `shared`
    grip: float  # square metres of what coincides that resist a slide in the weakest direction
    furniture: float  # square metres of objects that coincide with objects
    furniture_share: float  # of the query's objects that the stored visit had in view
    likeness: float | None  # the correlation of the colours where they coincide, if both have any
    covariance: Covariance  # 6x6, about the query's origin


def icp(query: Surfaces, place: Surfaces, map_T_query: Pose, tilting: bool = False) -> Pose:
    """Point-to-plane ICP. Unless it is `tilting`, both frames keep their z up."""
    sample, normals = query.points[query.sample], query.normals[query.sample]
    middle = transform(map_T_query, sample).mean(axis=0)
    axes, total = list(range(6)) if tilting else UPRIGHT_AXES, np.zeros(6)
    for reach in REACHES:
        moved = transform(map_T_query, sample)
        rows, partners = _partners(moved, normals @ map_T_query[:3, :3].T, place, reach)
        normal = place.normals[partners]
        errors = np.einsum('ij,ij->i', place.points[partners] - moved[rows], normal)
        jacobian = _jacobian(moved[rows] - middle, normal)[:, axes]
        weighted, step = jacobian.T / (1 + (3 * errors / reach) ** 2) ** 2, np.zeros(6)
        step[axes] = np.linalg.solve(
            weighted @ jacobian + PULL * np.eye(len(axes)), weighted @ errors - PULL * total[axes]
        )
        map_T_query, total = nudged(map_T_query, step, middle), total + step
    return map_T_query


def nudged(a_T_b: Pose, step: Parameters, pivot: Points) -> Pose:
    """After a small `step` in x, y, z, roll, pitch and yaw, turning about `pivot` in frame a."""
    turn = Rotation.from_rotvec(step[3:]).as_quat()
    return np.asarray(pose(pivot + step[:3], turn) @ pose(-pivot) @ a_T_b)


def poses_differ(one: Pose, other: Pose, middle: Points) -> bool:
    """Whether two poses of a query, whose contents lie about `middle`, are different answers."""
    metres, radians = separation(one @ pose(middle), other @ pose(middle))
    return metres > APART or radians > TURNED


def compare(query: Surfaces, place: Surfaces, map_T_query: Pose) -> SurfaceFit:
    moved = transform(map_T_query, query.points[query.sample])
    normals = query.normals[query.sample] @ map_T_query[:3, :3].T
    each = CELL**2 * len(query.points) / max(len(moved), 1)  # the area that a sample stands for
    rows, partners = _partners(moved, normals, place, ON_IT)
    upright = abs(normals[:, 2]) < LEVEL
    shared = each * upright[rows].sum()
    near = each * np.isfinite(place.distances(moved[upright], NEAR_IT)).sum()
    crossed = each * place.seen_through(moved).sum()
    if query.free:
        inside = (place.points > moved.min(axis=0) - 1) & (place.points < moved.max(axis=0) + 1)
        stored = transform(invert(map_T_query), place.points[inside.all(axis=1)][::4])
        crossed = max(crossed, 4 * CELL**2 * query.seen_through(stored).sum())
    # Noise in the normals of a flat wall must not count as grip along it, so both maps' are used.
    facing = normals[rows, :2].T @ (
        place.normals[partners, :2]
        * np.sign(_dots(normals[rows], place.normals[partners]))[:, None]
    )
    grip = each * np.linalg.eigvalsh(facing + facing.T)[0] / 2
    things = query.things[query.sample]
    furniture = each * (things[rows] & place.things[partners]).sum()
    in_view = np.isfinite(place.distances(moved[things], OFF_IT)) | place.seen_through(
        moved[things]
    )
    return SurfaceFit(
        map_T_query,
        float(shared),
        float(shared / max(near, each)),
        float(crossed / max(crossed + shared, each)),
        float(grip),
        float(furniture),
        float(furniture / each / max(int(in_view.sum()), 1)),
        _likeness(query, query.sample[rows], place, partners),
        _covariance(moved[rows] - map_T_query[:3, 3], normals[rows]),
    )


def _partners(
    points: Points, normals: Directions, place: Surfaces, reach: float
) -> tuple[Indices, Indices]:
    """The rows of the points that have a parallel surface within reach, and its rows."""
    distances, nearest = place.tree.query(points, distance_upper_bound=reach)
    rows = np.flatnonzero(np.isfinite(distances))
    rows = rows[abs(_dots(normals[rows], place.normals[nearest[rows]])) > PARALLEL]
    return rows, nearest[rows]


def _likeness(query: Surfaces, rows: Indices, place: Surfaces, partners: Indices) -> float | None:
    """The correlation of matched colours. Centred logs ignore exposure and white balance."""
    if query.colors is None or place.colors is None:
        return None
    if len(rows) < 2:
        return 0.0
    logs = (np.log(colors + 20.0) for colors in (query.colors[rows], place.colors[partners]))
    ours, theirs = ((one - one.mean(axis=0)).ravel() for one in logs)
    return float(ours @ theirs / max(np.linalg.norm(ours) * np.linalg.norm(theirs), 1e-9))


def _dots(ones: Directions, others: Directions) -> Lengths:
    return np.asarray(np.einsum('ij,ij->i', ones, others))


def _jacobian(arms: Directions, normals: Directions) -> Jacobians:
    """How far points move along their normals with x, y, z, roll, pitch and yaw."""
    return np.column_stack([normals, np.cross(arms, normals)])


def _covariance(arms: Directions, normals: Directions) -> Covariance:
    """The pose's covariance. Drift bends whole walls, so the points count as few readings."""
    jacobian, readings, noise = _jacobian(arms, normals), 30, 0.04
    information = jacobian.T @ jacobian * readings / max(len(arms), 1) / noise**2
    return np.linalg.inv(information + np.eye(6))
