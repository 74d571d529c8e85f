"""Rigid transforms as 4x4 matrices. `a_T_b` maps points from frame b to frame a."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Angles, Directions, Lengths, Parameters, Points, Pose
from scene_graph_ros.limits import MAX_COORDINATE

# REP 103: a body has x forward and z up; an optical frame has z forward and y down.
BODY_T_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
UP = np.array([0.0, 0.0, 1.0])


def _rotation() -> Any:
    """SciPy's class, which takes a quarter of a second to import. Most commands never need it."""
    from scipy.spatial.transform import Rotation

    return Rotation


def pose(translation: ArrayLike = (0, 0, 0), xyzw: ArrayLike = (0, 0, 0, 1)) -> Pose:
    """The transform with this translation and quaternion."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = _rotation().from_quat(xyzw).as_matrix(), translation
    return matrix


def yaw_pose(translation: ArrayLike, yaw: float) -> Pose:
    """The transform that turns about z and then translates."""
    return pose(translation, (0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))


def yaw_of(a_T_b: Pose) -> float:
    """The heading of frame b's x axis in frame a."""
    return float(np.arctan2(a_T_b[1, 0], a_T_b[0, 0]))


def quaternion_xyzw(a_T_b: Pose) -> Parameters:
    """The rotation of a transform."""
    return np.asarray(_rotation().from_matrix(a_T_b[:3, :3]).as_quat())


def invert(a_T_b: Pose) -> Pose:
    """b_T_a."""
    b_T_a = np.eye(4)
    b_T_a[:3, :3] = a_T_b[:3, :3].T
    b_T_a[:3, 3] = -b_T_a[:3, :3] @ a_T_b[:3, 3]
    return b_T_a


def transform(a_T_b: Pose, points: Points) -> Points:
    """(..., 3) points in frame b to frame a."""
    return np.asarray(points @ a_T_b[:3, :3].T + a_T_b[:3, 3])


def interpolate(start: Pose, end: Pose, fraction: float) -> Pose:
    """The pose part of the way between two others, as tf2 gives it: linear, and slerp."""
    turn = _rotation().from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
    between = np.eye(4)
    between[:3, :3] = start[:3, :3] @ _rotation().from_rotvec(turn * fraction).as_matrix()
    between[:3, 3] = start[:3, 3] + fraction * (end[:3, 3] - start[:3, 3])
    return between


def separation(a: Pose, b: Pose) -> tuple[float, float]:
    """The distance and the angle between two poses."""
    metres, radians = separations(a, b)
    return float(metres), float(radians)


def separations(a: Pose, b: Pose) -> tuple[Lengths, Angles]:
    """The distances and the angles between two arrays of poses, which are broadcast together."""
    offsets = a[..., :3, 3] - b[..., :3, 3]
    cosines = (np.einsum('...ij,...ij', a[..., :3, :3], b[..., :3, :3]) - 1) / 2
    return np.sqrt((offsets * offsets).sum(axis=-1)), np.arccos(cosines.clip(-1, 1))


def levelling(up: Directions) -> Pose:
    """The smallest rotation, as a transform, that takes the direction `up` to +z."""
    matrix = np.eye(4)
    matrix[:3, :3] = _rotation().align_vectors([UP], [up])[0].as_matrix()
    return matrix


def checked_pose(matrix: ArrayLike, name: str) -> Pose:
    """A float64 copy of `matrix`, which must be a rigid transform."""
    a_T_b = np.array(matrix, dtype=np.float64)
    if a_T_b.shape != (4, 4) or not (np.abs(a_T_b) < MAX_COORDINATE).all():
        raise InputError(f'{name} must be a finite 4x4 matrix within {MAX_COORDINATE:g} m')
    rotation = a_T_b[:3, :3]
    error = max(np.abs(rotation.T @ rotation - np.eye(3)).max(), *abs(a_T_b[3] - (0, 0, 0, 1)))
    if error > 1e-2 or np.linalg.det(rotation) < 0:
        raise InputError(f'{name} must be rigid: a rotation and a translation, with no scale')
    return a_T_b
