"""The rigid transform between matched 3D points, of which most may be wrong."""

import numpy as np

from scene_graph_ros.geometry.arrays import Lengths, Mask, Points, Pose, Weights
from scene_graph_ros.geometry.poses import transform

DRAWS, SCORED = 1500, 150  # triples that are drawn, and those of them that are tried as poses
SHORTEST = 0.1  # metres between the points of a triple


def rigid_ransac(ours: Points, theirs: Points, slack: Lengths) -> tuple[Pose, Mask] | None:
    """theirs_T_ours, and which of the (N, 3) pairs it brings to within their `slack` in metres."""
    if len(ours) < 3:
        return None
    triples = np.random.default_rng(0).integers(len(ours), size=(DRAWS, 3))
    here, there = (
        np.linalg.norm(points[triples] - points[np.roll(triples, 1, axis=1)], axis=2)
        for points in (ours, theirs)
    )
    # A rigid motion keeps distances, which rules most triples out at little cost.
    triples = triples[((abs(here - there) < slack[triples]) & (here > SHORTEST)).all(axis=1)]
    if len(triples := triples[:SCORED]) == 0:
        return None
    poses = _kabsch(ours[triples], theirs[triples], 1 / slack[triples] ** 2)
    moved = ours @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
    misfits = np.linalg.norm(moved - theirs, axis=2) / slack
    best = int(np.minimum(misfits, 1).sum(axis=1).argmin())
    pose, inliers = poses[best], misfits[best] < 1
    for _ in range(3):
        if inliers.sum() < 3:
            return None
        pose = _kabsch(ours[None, inliers], theirs[None, inliers], slack[None, inliers] ** -2)[0]
        inliers = np.linalg.norm(transform(pose, ours) - theirs, axis=1) < slack
    return pose, inliers


def _kabsch(ours: Points, theirs: Points, weights: Weights) -> Pose:
    """(B, 4, 4): the weighted least-squares transform for each of B sets of pairs."""
    weights = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    here, there = ((weights * points).sum(axis=1, keepdims=True) for points in (ours, theirs))
    left, _, right = np.linalg.svd((weights * (theirs - there)).transpose(0, 2, 1) @ (ours - here))
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    poses = np.tile(np.eye(4), (len(ours), 1, 1))
    poses[:, :3, :3] = left @ right
    poses[:, :3, 3] = (there - here @ poses[:, :3, :3].transpose(0, 2, 1))[:, 0]
    return poses
