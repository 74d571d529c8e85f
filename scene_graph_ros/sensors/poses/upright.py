"""The directions of a scan's surfaces, and the floor among them."""

from collections.abc import Sequence

import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Points, Pose, thin
from scene_graph_ros.geometry.grid import estimate_normals, one_per_cell
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, separation
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.sensors.agreement.overlap import RangeImage, disagreement, votes
from scene_graph_ros.sensors.frame import Cloud, Frame

SAMPLE = 3000
PARALLEL = np.cos(np.radians(10))
SQUARE = np.sin(np.radians(7))
MIN_PLANE = 0.04  # the share of the normals that makes a direction a candidate
LEVEL_ENOUGH = np.cos(np.radians(4))


def scan_normals(scan: Frame | Cloud) -> Directions:
    return scan_surfels(scan)[1]


def scan_surfels(scan: Frame | Cloud) -> tuple[Points, Directions]:
    """A sample of points, and their unit normals, which face the sensor, in its own frame."""
    if isinstance(scan, Frame):
        surface = Surface.of(scan.depth, scan.camera)
        points = surface.points[surface.depth > 0]
    else:
        points = scan.points
    if len(points) == 0:
        return points, points
    cell = float(np.clip(0.03 * np.median(np.linalg.norm(thin(points, 999), axis=1)), 0.02, 0.15))
    points = points[one_per_cell(points, cell / 2)]
    normals = estimate_normals(points, cell)
    normals[np.einsum('ij,ij->i', normals, points) > 0] *= -1
    kept = thin(np.flatnonzero(normals.any(axis=1)), SAMPLE)
    return points[kept], normals[kept]


def plane_directions(normals: Directions) -> list[tuple[float, Directions]]:
    """The commonest directions, each with its share of the normals, commonest first."""
    found, rest = [], normals
    while len(rest) > max(MIN_PLANE * len(normals), 10):
        seeds = thin(rest, 150)
        direction = seeds[(rest @ seeds.T > PARALLEL).sum(axis=0).argmax()].astype(np.float64)
        for _ in range(3):
            direction = rest[rest @ direction > PARALLEL].sum(axis=0, dtype=np.float64)
            direction /= np.linalg.norm(direction)
        share = (rest @ direction > PARALLEL).sum() / len(normals)
        if share < MIN_PLANE:
            break
        found.append((float(share), direction))
        rest = rest[rest @ direction < 0.94]
    return found


def _squareness(normals: Directions, up: Directions) -> float:
    """The share of surfaces that are level or upright, as most in a room are."""
    along = abs(normals @ up)
    return float(((along > PARALLEL) | (along < SQUARE)).mean()) if len(normals) else 0.0


def held_upright(up: Directions, world_T_optical: Sequence[Pose]) -> bool:
    """Whether, with this up, most poses are neither rolled nor pointed at the ceiling."""
    x, y, z = np.array([up @ pose[:3, :3] for pose in world_T_optical]).T
    return bool(((abs(x) < 0.6) & (y < -0.25) & (z < 0.7)).mean() > 0.6)


def find_floor(normals: Directions, world_T_optical: Sequence[Pose]) -> Directions | None:
    """The normal of the floor or a table, if a sensor that is roughly upright sees one."""
    floors = [
        (share + _squareness(normals, up), up)
        for share, up in plane_directions(normals)
        if held_upright(up, world_T_optical)
    ]
    return max(floors, key=lambda floor: floor[0])[1] if floors else None


def camera_up(frame: Frame) -> Directions | None:
    """Up in the camera's own axes, if it sees a floor or a table."""
    return find_floor(scan_normals(frame), [np.eye(4)])


def body_frame_fits(first: Frame, last: Frame) -> bool | None:
    """Whether two views agree better when their poses are read as body axes (x forward).

    None if the camera has barely moved between them.
    """
    assert first.world_T_camera is not None and last.world_T_camera is not None
    if sum(separation(first.world_T_camera, last.world_T_camera)) < 0.08:
        return None
    mounts = np.array([np.eye(4), BODY_T_OPTICAL])
    moves = np.linalg.solve(first.world_T_camera @ mounts, last.world_T_camera @ mounts)
    optical, body = disagreement(votes(RangeImage.of(first), RangeImage.of(last), moves))
    return bool(body < 0.5 * optical)
