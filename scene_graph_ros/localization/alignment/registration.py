"""The pose of one outline in another, and the evidence for it.

Evidence is a log likelihood ratio: how much better "these are that room's objects, and most have
stayed" explains the query's labels, sizes and positions than "this is some other room" does.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Array,
    Covariance,
    Directions,
    FeatureRows,
    Ids,
    Indices,
    Jacobians,
    Lengths,
    Mask,
    Points,
    Pose,
    Scores,
    kernel,
)
from scene_graph_ros.geometry.box import wrap
from scene_graph_ros.geometry.poses import transform, yaw_pose
from scene_graph_ros.graph.vocabulary import UNNAMED, kind_of
from scene_graph_ros.localization.outline import Outline

# The figures down to STRUCTURE were calibrated on 3DSSG's rescans, whole, noisy and in glimpses.
STAYED, MOVED = 0.6, 0.15  # the shares of a visit's objects; the others are new
# How much likelier a pair of labels is for one object than for two, as a log.
SAME, AKIN, RELATED, NAMELESS, UNLIKE = 2.6, 1.5, 0.3, 0.0, -1.6
SIZE_NOISE, SIZE_GAIN = 0.25, 2.6  # a log; and what an exact match of all three sides is worth
SIZE_TAIL = 1.2
# Metres between two centres of one object: at least, and for each metre that their sizes differ.
PLACE_NOISE, PART_NOISE = 0.05, 0.22
ROOMINESS = 0.6  # cubic metres; the less, the likelier a fit by chance
ALIGNED = 1.0  # what it is worth that two boxes are turned alike
STRUCTURE = 0.5  # the weight of the size of a floor or a wall, which are seldom seen whole
SEEDS, CANDIDATES, KEPT = 110, 600, 6
APART, TURNED = 0.5, math.radians(15)  # two poses that differ by less are one
_LEVEL = np.ix_([0, 1, 2, 5], [0, 1, 2, 5])

LevelPose = Array  # (..., 4) x, y, z and yaw


class Alignment(NamedTuple):
    """`pairs` are indices in the query and the place. `rival` is another pose's evidence."""

    map_T_query: Pose
    evidence: float
    rival: float
    pairs: Indices
    covariance: Covariance


@lru_cache(maxsize=1 << 16)
def label_odds(one: str, other: str) -> float:
    a, b = kind_of(one), kind_of(other)
    if a.structural or b.structural:
        return 0.0 if a.name == b.name else -np.inf
    if UNNAMED in (a.name, b.name):
        return NAMELESS
    if a.akin(b):
        return SAME if one == other else AKIN
    return RELATED if a.hierarchy[1] == b.hierarchy[1] != UNNAMED else UNLIKE


def pair_odds(query: Outline, place: Outline) -> Scores:
    """(N, M): the log odds that two nodes are one object, by label and size."""
    (ours, rows), (theirs, columns) = (
        np.unique(o.labels, return_inverse=True) for o in (query, place)
    )
    labels = np.array([[label_odds(a, b) for b in theirs.tolist()] for a in ours.tolist()])
    ratios = np.log(query.sides + 0.05)[:, None] - np.log(place.sides + 0.05)
    # Heavy tails, since a side that was half hidden says nothing of the other two.
    sizes = SIZE_GAIN - SIZE_TAIL * np.log1p((ratios / SIZE_NOISE) ** 2).sum(axis=2)
    return np.asarray(
        labels[rows][:, columns] + sizes * np.where(query.structural, STRUCTURE, 1)[:, None]
    )


def align(query: Outline, place: Outline) -> Alignment | None:
    """The best pose of a query in a place; None if no two pairs of objects agree on one."""
    if min(len(query.ids), len(place.ids)) < 2:
        return None
    odds = pair_odds(query, place)
    # A pair is worth trying when it is likely, and its node has few other partners.
    promise = (2 * odds - np.logaddexp.reduce(odds, axis=1, initial=0, keepdims=True)).ravel()
    best = np.argpartition(-promise, min(CANDIDATES, promise.size) - 1)[:CANDIDATES]
    best = best[np.argsort(-promise[best])]
    i, j = np.divmod(best[np.isfinite(promise[best])], len(place.ids))
    unlike = np.linalg.norm(query.sides[i] - place.sides[j], axis=1)
    noise = np.hypot(PLACE_NOISE, PART_NOISE * unlike) + 0.02 * place.sides[j, 1]
    # What each node is worth wherever it is: it may be new, or one of the place's that was moved.
    anyhow = np.log(1 - STAYED - MOVED + MOVED * np.exp(odds).mean(axis=1)) * ~query.structural
    gains = odds[i, j] - anyhow[i] + np.log(ROOMINESS * STAYED / (math.sqrt(math.tau) * noise) ** 3)
    turns, (short, long, _) = query.lengthways[i] - place.lengthways[j], place.sides[j].T
    gains = np.column_stack(
        [gains, turns, ALIGNED * (1 - short / (long + 1e-6)), ALIGNED * np.tanh(long)]
    )
    middle = query.rows[:, :3].mean(axis=0)
    pairs = _Pairs(i, j, query.rows[i, :3] - middle, place.rows[j, :3], noise, gains)
    poses, scores = _hypotheses(*pairs[:1], *pairs[2:], SEEDS)
    classes = np.unique(query.labels, return_inverse=True)[1]
    found: list[tuple[float, LevelPose, Indices]] = []
    for _ in range(KEPT):
        if not len(scores):
            break
        pose = poses[scores.argmax()]
        found.append(_refined(pairs, pose, classes))
        left = _differs(poses, pose) & _differs(poses, found[-1][1])
        left &= scores > 0.4 * found[0][0] - 3
        poses, scores = poses[left], scores[left]
    if not found:
        return None
    score, pose, chosen = max(found, key=lambda one: one[0])
    rival = max((s for s, other, _ in found if _differs(other[None], pose)[0]), default=0.0)
    missing = float(anyhow.sum()) - math.log(len(place.ids))  # a fuller room fits more by chance
    map_T_query = yaw_pose(pose[:3], pose[3]) @ yaw_pose(-middle, 0)
    covariance = _covariance(
        map_T_query, query.rows[i[chosen], :3], pairs.there[chosen], noise[chosen]
    )
    matched = np.column_stack([i[chosen], j[chosen]])
    return Alignment(map_T_query, score + missing, rival + missing, matched, covariance)


class _Pairs(NamedTuple):
    """Pairs of a query's node and a place's node that may be one object.

    The columns of `gains` are: the evidence if a pose makes their centres meet; the angle between
    their boxes; and the extra evidence if the pose makes that angle a multiple of 180 degrees, or
    of 90.
    """

    ours: Indices
    theirs: Indices
    here: Points
    there: Points
    noise: Lengths
    gains: FeatureRows


def _differs(poses: LevelPose, pose: LevelPose) -> Mask:
    turns = abs((poses[:, 3] - pose[3] + math.pi) % math.tau - math.pi)
    return np.asarray((np.linalg.norm(poses[:, :3] - pose[:3], axis=1) > APART) | (turns > TURNED))


def _refined(pairs: _Pairs, pose: LevelPose, classes: Ids) -> tuple[float, LevelPose, Indices]:
    """The score, the pose and the one-to-one pairs after weighted least squares."""
    for last in (False, False, True):
        worth = _worth(pairs.here, pairs.there, pairs.noise, pairs.gains, pose)
        chosen = _one_to_one(pairs.ours, pairs.theirs, worth)
        if last or len(chosen) < 2:
            break
        weights = -np.expm1(-worth[chosen]) / pairs.noise[chosen] ** 2
        here, there = pairs.here[chosen], pairs.there[chosen]
        a, b = (weights @ points / weights.sum() for points in (here, there))
        (xx, xy), (yx, yy) = ((here - a)[:, :2].T * weights) @ (there - b)[:, :2]
        cos, sin = math.cos(yaw := math.atan2(xy - yx, xx + yy)), math.sin(yaw)
        pose = np.array(
            [*(b - (cos * a[0] - sin * a[1], sin * a[0] + cos * a[1], a[2])), wrap(yaw)]
        )
    # Like things come in sets, and one dining set is much like another, so each says less.
    own = classes[pairs.ours[chosen]]
    earlier = np.tril(own[:, None] == own).sum(axis=1)
    return float(worth[chosen] @ (1 / earlier)), pose, chosen[worth[chosen] > 0.7]


def _covariance(map_T_query: Pose, here: Points, there: Points, noise: Lengths) -> Covariance:
    """The pose's 6x6 covariance in ROS's order, about the query's origin. Tilt is not estimated."""
    moved = transform(map_T_query, here)
    middle = moved.sum(axis=0) / max(len(moved), 1)
    scaled = (_levers(moved - middle)[:, :3] / noise[:, None, None]).reshape(-1, 4)
    misfit = (((moved - there) / noise[:, None]) ** 2).sum() / max(len(scaled) - 4, 1)
    covariance = np.eye(6) * math.radians(1) ** 2
    own = max(misfit, 0.5) * np.linalg.inv(scaled.T @ scaled + 1e-3 * np.eye(4))
    covariance[_LEVEL] = own
    return carried(covariance, map_T_query[:3, 3] - middle)


def carried(covariance: Covariance, arm: Directions) -> Covariance:
    """The covariance of a pose that is fixed to another, `arm` away in the map's axes."""
    lever, moved = _levers(arm[None])[0], covariance.copy()
    moved[_LEVEL] = lever @ covariance[_LEVEL] @ lever.T
    return moved


def _levers(arms: Directions) -> Jacobians:
    """How x, y, z and yaw at the end of each arm change with those at its start."""
    levers = np.tile(np.eye(4), (len(arms), 1, 1))
    levers[:, 0, 3], levers[:, 1, 3] = -arms[:, 1], arms[:, 0]
    return levers


@kernel
def _worth(
    here: Points, there: Points, noise: Lengths, gains: FeatureRows, pose: LevelPose
) -> Scores:
    cos, sin, worth = math.cos(pose[3]), math.sin(pose[3]), np.zeros(len(here))
    for k in range(len(here)):
        x = cos * here[k, 0] - sin * here[k, 1] + pose[0] - there[k, 0]
        y = sin * here[k, 0] + cos * here[k, 1] + pose[1] - there[k, 1]
        z = here[k, 2] + pose[2] - there[k, 2]
        misfit = (x * x + y * y + z * z) / (noise[k] * noise[k])
        if misfit < 40:  # Student's t, since things are nudged
            gain, turn, oblong, square = gains[k]
            half = math.cos(2 * (turn + pose[3]))
            gain += oblong * half + square * (2 * half * half - 1)
            worth[k] = math.log1p(math.exp(gain) / (1 + misfit / 5) ** 4)
    return worth


@kernel
def _one_to_one(ours: Indices, theirs: Indices, worth: Scores) -> Indices:
    used, taken = np.zeros(ours.max() + 1, np.bool_), np.zeros(theirs.max() + 1, np.bool_)
    order, count = np.flatnonzero(worth > 0.05), 0
    order = order[np.argsort(-worth[order])]
    for k in order.copy():
        if not (used[ours[k]] or taken[theirs[k]]):
            used[ours[k]] = taken[theirs[k]] = True
            order[count] = k
            count += 1
    return order[:count]


@kernel
def _hypotheses(
    ours: Indices, here: Points, there: Points, noise: Lengths, gains: FeatureRows, seeds: int
) -> tuple[LevelPose, Scores]:
    """The pose and the score of each two of the first pairs whose distances agree."""
    seeds = min(seeds, len(here))
    poses, scores, count = np.empty((seeds * seeds // 2, 4)), np.empty(seeds * seeds // 2), 0
    best = np.zeros(ours.max() + 1 if len(ours) else 0)
    for a in range(seeds):
        for b in range(a):
            ux, uy = here[b, 0] - here[a, 0], here[b, 1] - here[a, 1]
            vx, vy = there[b, 0] - there[a, 0], there[b, 1] - there[a, 1]
            rise = here[b, 2] - here[a, 2] - there[b, 2] + there[a, 2]
            u, v = math.sqrt(ux * ux + uy * uy), math.sqrt(vx * vx + vy * vy)
            slack = min(noise[a] + noise[b], 0.4)
            if min(u, v) < 0.3 or abs(u - v) > slack or abs(rise) > slack:
                continue
            pose, yaw = poses[count], math.atan2(ux * vy - uy * vx, ux * vx + uy * vy)
            x, y = (here[a, 0] + here[b, 0]) / 2, (here[a, 1] + here[b, 1]) / 2
            pose[0] = (there[a, 0] + there[b, 0]) / 2 - math.cos(yaw) * x + math.sin(yaw) * y
            pose[1] = (there[a, 1] + there[b, 1]) / 2 - math.sin(yaw) * x - math.cos(yaw) * y
            pose[2], pose[3] = there[a, 2] - here[a, 2] - rise / 2, yaw
            best[:] = 0
            for k, worth in enumerate(_worth(here, there, noise, gains, pose)):
                best[ours[k]] = max(best[ours[k]], worth)
            scores[count] = best.sum()
            count += 1
    return poses[:count], scores[:count]
