"""Poses proposed from images: keypoints that a query's views share with stored keyframes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Covariance,
    Embeddings,
    Indices,
    Mask,
    Points,
    Pose,
)
from scene_graph_ros.geometry.poses import levelling, pose, transform
from scene_graph_ros.localization.alignment.keypoints import Keypoints
from scene_graph_ros.localization.alignment.ransac import rigid_ransac
from scene_graph_ros.localization.surfaces import UPRIGHT_AXES, nudged, poses_differ

SLACK = 0.03, 0.02  # between two readings of one point in RANSAC: metres, and for each of range
# A keypoint's error, in metres: at least; across its ray, by range; along it, by range squared.
NOISE, ACROSS, ALONG = 0.006, 0.003, 0.012
INLIER = 9.0  # the squared Mahalanobis distance
MOST_TILT = math.radians(10)  # between two maps that both have z up
POSES = 3
FOCAL_LENGTHS = (0.55, 0.8, 1.2)  # of a photo, as shares of its longer side
PHOTO_SLACK = 0.008  # as such a share


class KeypointView(NamedTuple):
    """An image's keypoints, and where it was taken in the frame of its query or its place."""

    world_T_camera: Pose
    keypoints: Keypoints


class ImagePose(NamedTuple):
    """A proposed pose. `inliers` is the most keypoints that agree with it in one image pair."""

    map_T_query: Pose
    inliers: int


def global_descriptor(color: ColorImage, config: Config) -> Embeddings:
    """A unit vector for a whole image: the mean of DINOv2's patch features."""
    from scene_graph_ros.nets.features import CHANNELS, features

    planes = features(config.images.encoder, config.compute.device)(color)
    patches = planes[0, -CHANNELS:].flatten(1).numpy()
    mean = (patches / np.linalg.norm(patches, axis=0)).mean(axis=1)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


class _Side(NamedTuple):
    """One end of some matches: (N, 3) points and their (N, 3, 3) covariances."""

    points: Points
    covariances: Covariance

    @classmethod
    def of(cls, view: KeypointView, rows: Indices) -> '_Side':
        points = view.keypoints.points[rows]
        ranges = np.linalg.norm(points, axis=1)[:, None, None]
        rays = points @ view.world_T_camera[:3, :3].T
        along = rays[:, :, None] * rays[:, None] * (ALONG * ranges) ** 2
        return cls(
            transform(view.world_T_camera, points),
            along + np.eye(3) * (NOISE + ACROSS * ranges) ** 2,
        )


def propose(pairs: Sequence[tuple[KeypointView, KeypointView]], tilting: bool) -> list[ImagePose]:
    """Poses for pairs of a query's view and a stored one of one place, best first.

    RANSAC runs on each pair, and its pose is refined on the matches of all of them. Unless the
    query is `tilting`, its z is up as the place's is.
    """
    ours, theirs, guesses = list[_Side](), list[_Side](), list[ImagePose]()
    for view, stored in pairs:
        i, j = view.keypoints.matches(stored.keypoints)
        depths = np.array([view.keypoints.points[i, 2], stored.keypoints.points[j, 2]])
        known = depths.all(axis=0)
        ours.append(here := _Side.of(view, i[known]))
        theirs.append(there := _Side.of(stored, j[known]))
        slack = SLACK[0] + SLACK[1] * depths.max(axis=0)[known]
        if found := rigid_ransac(here.points, there.points, slack):
            guess = found[0] if tilting else levelled(found[0], here.points[found[1]].mean(axis=0))
            if tilting or found[0][2, 2] > math.cos(MOST_TILT):
                guesses.append(ImagePose(guess, int(found[1].sum())))
    if not guesses:
        return []
    pair = np.repeat(np.arange(len(ours)), [len(side.points) for side in ours])
    here, there = (_Side(*map(np.concatenate, zip(*s, strict=True))) for s in (ours, theirs))
    middle, poses = here.points.mean(axis=0), list[ImagePose]()
    for guess, _ in sorted(guesses, key=lambda one: -one.inliers):
        if len(poses) < POSES and all(poses_differ(guess, one, middle) for one, _ in poses):
            refined, inliers = _refined(here, there, guess, tilting)
            poses.append(ImagePose(refined, int(np.bincount(pair, inliers).max())))
    return sorted(poses, key=lambda one: -one.inliers)


def levelled(a_T_b: Pose, pivot: Points) -> Pose:
    """The nearest transform that keeps z up, and takes `pivot` to the same place."""
    moved = transform(a_T_b, pivot)
    return np.asarray(pose(moved) @ levelling(a_T_b[:3, 2]) @ pose(-moved) @ a_T_b)


def _refined(ours: _Side, theirs: _Side, map_T_query: Pose, tilting: bool) -> tuple[Pose, Mask]:
    """Robust least squares, which trusts a keypoint's direction more than its depth."""
    axes = list(range(6)) if tilting else UPRIGHT_AXES
    for leniency in (16, 16, 4, 4, 1, 1, 1, 1):
        moved, turn = transform(map_T_query, ours.points), map_T_query[:3, :3]
        errors, middle = theirs.points - moved, np.median(moved, axis=0)
        information = np.linalg.inv(turn @ ours.covariances @ turn.T + theirs.covariances)
        misfits = np.einsum('ni,nij,nj->n', errors, information, errors) / INLIER
        levers = np.cross((moved - middle)[:, None], np.eye(3))
        jacobian = np.concatenate([np.broadcast_to(np.eye(3), levers.shape), levers], axis=2)
        jacobian, weights = jacobian[..., axes], (1 + misfits / leniency) ** -3
        weighted = (information @ jacobian * weights[:, None, None]).reshape(-1, len(axes)).T
        step = np.zeros(6)
        step[axes] = np.linalg.solve(
            weighted @ jacobian.reshape(-1, len(axes)) + np.eye(len(axes)),
            weighted @ errors.ravel(),
        )
        map_T_query = nudged(map_T_query, step, middle)
    return map_T_query, misfits < 1


def photo_inliers(photo: Keypoints, stored: Keypoints) -> int:
    """How many of a photo's keypoints one camera would see the stored 3D points at.

    The photo's lens is not known, so its `rays` are pixels as shares of its longer side.
    """
    i, j = photo.matches(stored)
    known = stored.points[j, 2] > 0
    if known.sum() < 6:
        return 0
    settings = cv2.UsacParams()
    settings.threshold, settings.maxIterations = 1000 * PHOTO_SLACK, 1000
    points, pixels, most = stored.points[j[known]], 1000 * photo.rays[i[known]], 0
    for focal in FOCAL_LENGTHS:
        lens = np.diag([1000 * focal, 1000 * focal, 1])
        *_, inliers = cv2.solvePnPRansac(points, pixels, lens, np.zeros(4), params=settings)
        most = max(most, 0 if inliers is None else len(inliers))
    return most
