"""Estimating which way is up, from what a sensor sees and how it moves.

In one view, a wall beside a camera on its side looks like a floor below an upright camera. So no
cue decides alone. Each adds log odds to a few candidate directions, and the best one's lead says
whether to trust it or to wait for more views.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Points, Pose, Scores, thin
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, UP, separation, transform
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.poses.upright import (
    LEVEL_ENOUGH,
    MIN_PLANE,
    PARALLEL,
    SAMPLE,
    plane_directions,
    scan_surfels,
)

NEW_VIEW = 0.15  # metres plus radians from the last view that was kept
MAX_SAMPLED = 16  # views whose surfaces are kept
SAME_SIDE = np.cos(np.radians(12))  # nearer directions are one answer, not rivals
SURE, LEANING = 3.0, 1.0  # log odds; for less than the second, z stands

# Log odds against z, by convention: NED, OpenGL and ARKit, a first camera's optical frame.
CONVENTIONS = {(0, 0, -1): -4.0, (0, 1, 0): -4.0, (0, -1, 0): -4.0}
ANY_OTHER = -5.0
# Odometry with no IMU starts at the sensor's own pose, so its z is only as level as that was.
AT_ORIGIN = 0.1  # metres plus radians
TILTED_START, PER_VERSINE = -0.5, -2.5  # log odds against z there: any tilt, and its 1 - cosine
ROLLED_MOUNT, ANY_ATTITUDE = -2.5, -6.0  # log odds against a sensor that is mounted upright
# Rounded from a conditional logit that told up from the walls' normals in seven real recordings.
FACING_UP, FACING_DOWN, TALL, DEEP, TILTING, CLIMBING = 0.7, -1.5, -1.2, -2.0, -1.7, -1.5
ROOM_HEIGHT, EYE_HEIGHT = 2.8, 1.8
SQUARENESS, SQUARE_WITHIN = 10.0, np.sin(np.radians(6))


class UpVerdict(NamedTuple):
    """The estimated `up`, which is the object UP itself if z is accepted.

    `odds` are its log odds, and `lead` is their margin over the best other direction. `may_lean`
    says that z is only the top of the first view, and that no level surface confirms it.
    """

    up: Directions
    odds: float
    lead: float
    may_lean: bool = False

    @property
    def sure(self) -> bool:
        return self.lead >= SURE


@dataclass(frozen=True)
class UpEvidence:
    """Surfaces and (N, 4, 4) optical poses, in the world. The normals face the sensor."""

    points: Points
    normals: Directions
    poses: Pose


class UpEstimator:
    """Keeps the pose of each distinct view, and a sample of the surfaces of some."""

    def __init__(self) -> None:
        self.poses: list[Pose] = []
        self._surfels: dict[int, tuple[Points, Directions]] = {}
        self._stride = 1

    def add(self, scan: Frame | Cloud, pose: Pose) -> bool:
        """Keep a scan if it sees something from a new viewpoint, and return whether it did."""
        if self.poses and sum(separation(self.poses[-1], pose)) < NEW_VIEW:
            return False
        if len(self.poses) % self._stride == 0:
            points, normals = scan_surfels(scan)
            if not len(points):
                return False
            self._surfels[len(self.poses)] = points, normals
        if len(self._surfels) > MAX_SAMPLED:
            self._stride *= 2
            self._surfels = {i: one for i, one in self._surfels.items() if i % self._stride == 0}
        self.poses.append(pose)
        return True

    def verdict(self, mount: Pose, scan_T_optical: Pose) -> UpVerdict:
        """The estimate so far. `mount` maps the scans' axes to the axes of their poses."""
        if not self.poses:
            return UpVerdict(UP, 0.0, 0.0)
        poses, seen = np.array(self.poses) @ mount, self._surfels.items()
        points = np.vstack([transform(poses[i], own) for i, (own, _) in seen])
        normals = np.vstack([own @ poses[i, :3, :3].T for i, (_, own) in seen])
        return judge(
            UpEvidence(thin(points, SAMPLE), thin(normals, SAMPLE), poses @ scan_T_optical)
        )


def judge(evidence: UpEvidence) -> UpVerdict:
    ups, odds = _candidates(evidence)
    odds += _by_attitude(ups, evidence) + _by_motion(ups, evidence) + _by_surfaces(ups, evidence)
    best = int(odds.argmax())
    lead = odds[best] - odds[ups @ ups[best] < SAME_SIDE].max()
    if lead < LEANING and odds[0] > odds[best] - LEANING:
        best = 0
    floorless = (evidence.normals @ UP > PARALLEL).mean() < MIN_PLANE
    may_lean = bool(floorless) and starts_at_origin(evidence.poses[0])
    return UpVerdict(ups[best] if best else UP, float(odds[best]), float(lead), may_lean)


def starts_at_origin(world_T_optical: Pose) -> bool:
    """Whether the world's axes are those of the sensor's body at this pose."""
    return sum(separation(BODY_T_OPTICAL, world_T_optical)) < AT_ORIGIN


def _candidates(evidence: UpEvidence) -> tuple[Directions, Scores]:
    """(K, 3) directions, of which z is the first, and their prior log odds."""
    planes = [normal for _, normal in plane_directions(evidence.normals)[:5]]
    corners = [np.cross(a, b) for a, b in combinations(planes, 2) if abs(a @ b) < 0.7]
    turns = evidence.poses[:, :3, :3]
    top = -turns[:, :, 1].mean(axis=0)
    along_walls = [top - (top @ normal) * normal for normal in planes[:2]]
    steadiest = np.linalg.svd(turns.mean(axis=0))[0][:, 0]  # the axis that it turns about
    axes = np.array([*corners, *along_walls, steadiest])
    axes = axes[np.linalg.norm(axes, axis=1) > 0.1]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    # Rough poses lean the walls by a few degrees, so only a floor may correct z by so little.
    found = [up for up in np.vstack([axes, -axes]) if up @ UP < SAME_SIDE]
    found += [up for normal in planes for up in (normal, -normal) if up @ UP < LEVEL_ENOUGH]
    ups = np.vstack([UP, *CONVENTIONS, *found])
    priors = np.array([0.0, *CONVENTIONS.values(), *[ANY_OTHER] * len(found)])
    if starts_at_origin(evidence.poses[0]):
        priors[1:] = TILTED_START + PER_VERSINE * (1 - ups[1:] @ UP)
    return ups, priors


def _by_attitude(ups: Directions, evidence: UpEvidence) -> Scores:
    """Log odds from the sensor's attitude: it is seldom rolled, and seldom points upwards."""
    right, down, ahead = np.einsum('ki,nij->jkn', ups, evidence.poses[:, :3, :3])
    mounts = [(right, -down, 0.0), (right, down, ROLLED_MOUNT)]
    mounts += [(down, right, ROLLED_MOUNT), (down, -right, ROLLED_MOUNT)]
    odds = [
        prior - 2 * np.log1p((side**2 + top.clip(max=0) ** 2) / 0.2**2).mean(axis=1)
        for side, top, prior in mounts
    ]
    return np.max(odds, axis=0).clip(ANY_ATTITUDE) - 5 * (ahead - 0.2).clip(0).mean(axis=1)


def _by_motion(ups: Directions, evidence: UpEvidence) -> Scores:
    """Log odds from the sensor's motion: it mostly turns about up, and travels level."""
    own = np.einsum('ki,nij->knj', ups, evidence.poses[:, :3, :3])
    tilt, climb = np.sqrt(own.var(axis=1).sum(axis=1)), (ups @ evidence.poses[:, :3, 3].T).std(1)
    return TILTING * np.log(tilt + 0.03) + CLIMBING * np.log(climb.clip(max=1) + 0.05)


def _by_surfaces(ups: Directions, evidence: UpEvidence) -> Scores:
    """Log odds from the surfaces.

    Most are level or upright, more face up than down, and rooms are wider than they are tall.
    """
    along = ups @ evidence.normals.T
    off_square = np.minimum(along**2, 1 - along**2)
    square = np.exp(-off_square / (2 * SQUARE_WITHIN**2)).mean(axis=1)
    heights = ups @ (evidence.points - evidence.poses[:, :3, 3].mean(axis=0)).T
    low, high = np.quantile(heights, (0.02, 0.98), axis=1)
    return (
        SQUARENESS * np.log(square + 0.1)
        + FACING_UP * np.log((along > PARALLEL).mean(axis=1) + 0.03)
        + FACING_DOWN * np.log((along < -PARALLEL).mean(axis=1) + 0.03)
        + TALL * np.log(((high - low) / ROOM_HEIGHT).clip(1, 3))
        + DEEP * np.log((-low / EYE_HEIGHT).clip(1, 2))
    )
