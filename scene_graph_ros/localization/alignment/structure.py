"""Poses proposed from surfaces alone, for scans that have no colour and few names.

The two visits' level surfaces give the difference in height. Then, for each heading, every
upright patch of the query votes for the shifts that put it on a parallel patch of the place.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from scene_graph_ros.geometry.arrays import (
    FeatureRows,
    Indices,
    Lengths,
    Points,
    Pose,
    Weights,
    kernel,
    thin,
)
from scene_graph_ros.geometry.grid import cell_numbers, one_per_cell
from scene_graph_ros.geometry.poses import pose, yaw_pose
from scene_graph_ros.localization.surfaces import APART, LEVEL, Surfaces, poses_differ

PATCH, VOTERS = 0.15, 700  # metres across a patch, and how many of the query's vote
SHIFT, MOST_SHIFTS = 0.1, 1000  # metres between the shifts that are tried, and how many each way
BAND, SECTORS = 0.2, 12  # patches are alike if they share a band of height and a sector of heading
HEIGHT_STEP, TALLEST = 0.04, 200.0  # metres
RISES, PEAKS, POSES = 3, 3, 6  # tried: differences in height, shifts for each heading, poses in all
CONTENDER = 0.6  # of the most votes


def propose(query: Surfaces, place: Surfaces) -> list[Pose]:
    """Likely map_T_query poses, best first. None of them is verified."""
    here, there = np.median(query.points, axis=0), np.median(place.points, axis=0)
    ours, theirs = thin(_patches(query, here), VOTERS), _patches(place, there)
    if min(len(ours), len(theirs)) == 0:
        return []
    found = [
        peak
        for rise in _rises(_heights(query, here), _heights(place, there))
        for peak in _peaks(ours, theirs, rise)
    ]
    votes, poses = np.array(found)[:, 0], np.array(found)[:, 1:]
    kept: list[Pose] = []
    for row in np.argsort(-votes, kind='stable')[: (votes > CONTENDER * votes.max()).sum()]:
        map_T_query = yaw_pose(poses[row, :3] + there, poses[row, 3]) @ pose(-here)
        if all(poses_differ(map_T_query, other, here) for other in kept):
            kept.append(map_T_query)
        if len(kept) == POSES:
            break
    return kept


def _patches(surfaces: Surfaces, origin: Points) -> FeatureRows:
    """(N, 4): x, y, z and the heading of the normal, of each upright patch."""
    upright = surfaces.normals.any(axis=1) & (abs(surfaces.normals[:, 2]) < LEVEL)
    points, normals = surfaces.points[upright] - origin, surfaces.normals[upright]
    kept = one_per_cell(points, PATCH)
    return np.column_stack([points[kept], np.arctan2(normals[kept, 1], normals[kept, 0])])


def _heights(surfaces: Surfaces, origin: Points) -> Lengths:
    return np.asarray(surfaces.points[abs(surfaces.normals[:, 2]) > LEVEL, 2] - origin[2])


def _rises(ours: Lengths, theirs: Lengths) -> list[float]:
    """The shifts in z that best put floors on floors, and table tops on table tops."""
    from scipy.signal import correlate, find_peaks  # slow to import, and seldom needed

    edges = np.arange(-TALLEST / 2, TALLEST / 2, HEIGHT_STEP)
    # The root keeps a large ceiling from outweighing the floor and the furniture together.
    counts = (np.histogram(heights, edges)[0].astype(float) for heights in (ours, theirs))
    one, other = (np.sqrt(gaussian_filter1d(count, 1)) for count in counts)
    overlap = correlate(other, one)
    least = max(CONTENDER * overlap.max(), 1e-3)
    peaks, _ = find_peaks(overlap, least, distance=BAND / HEIGHT_STEP)
    best = peaks[np.argsort(-overlap[peaks])[:RISES]]
    return ((best - len(one) + 1) * HEIGHT_STEP).tolist() or [0.0]


def _peaks(ours: FeatureRows, theirs: FeatureRows, rise: float) -> Iterator[tuple[float, ...]]:
    """The votes, x, y, z and yaw of the best few shifts for each heading."""
    radius = float(np.quantile(np.hypot(*ours.T[:2]), 0.9))
    low, span = theirs[:, :2].min(axis=0) - radius, np.ptp(theirs[:, :2], axis=0) + 2 * radius
    shift = max(SHIFT, float(span.max()) / MOST_SHIFTS)
    # A stored patch is listed in the two sectors that are nearest to its heading.
    sectors = np.floor(theirs[:, 3] / math.pi * SECTORS + [[-0.5], [0.5]]).astype(int) % SECTORS
    keys = (np.floor(theirs[:, 2] / BAND).astype(int) * SECTORS + sectors).ravel()
    order = np.argsort(keys)
    keys, cells = keys[order], np.tile((theirs[:, :2] - low) / shift, (2, 1))[order]
    bands, weights = np.floor((ours[:, 2] + rise) / BAND).astype(int), _weights(ours)
    headings = int(np.clip(math.tau * radius / PATCH, 72, 360))
    for yaw in np.linspace(0, math.tau, headings, endpoint=False).tolist():
        own = (
            bands * SECTORS + np.floor((ours[:, 3] + yaw) / math.pi * SECTORS).astype(int) % SECTORS
        )
        turned = ours[:, :2] @ yaw_pose((0, 0, 0), yaw)[:2, :2].T / shift
        ranges = np.searchsorted(keys, own), np.searchsorted(keys, own + 1)
        votes, gap = np.zeros((span / shift).astype(int) + 2, np.float32), round(APART / shift)
        _vote(votes, turned, weights, cells, *ranges)
        for _ in range(PEAKS):
            x, y = np.unravel_index(votes.argmax(), votes.shape)
            yield float(votes[x, y]), *(low + shift * np.array([x, y])), rise, yaw
            votes[max(x - gap, 0) : x + gap + 1, max(y - gap, 0) : y + gap + 1] = 0


def _weights(patches: FeatureRows) -> Weights:
    """The weight of each patch's vote. Large planes fit in many ways, so theirs count less."""
    heading = patches[:, 3] % math.pi
    offsets = patches[:, 0] * np.cos(heading) + patches[:, 1] * np.sin(heading)
    planes = cell_numbers(np.column_stack([heading, offsets, 0 * offsets]), 0.4)
    return np.asarray(np.bincount(planes)[planes] ** -0.5)


@kernel
def _vote(
    votes: Weights, ours: Points, weights: Weights, theirs: Points, starts: Indices, ends: Indices
) -> None:
    """Each patch votes for the four cells round each shift, but for no cell twice."""
    voter = np.full(votes.shape, -1, np.int32)
    for i in range(len(ours)):
        for j in range(starts[i], ends[i]):
            x, y = math.floor(theirs[j, 0] - ours[i, 0]), math.floor(theirs[j, 1] - ours[i, 1])
            if 0 <= x < votes.shape[0] - 1 and 0 <= y < votes.shape[1] - 1:
                for a in range(x, x + 2):
                    for b in range(y, y + 2):
                        if voter[a, b] != i:
                            voter[a, b] = i
                            votes[a, b] += weights[i]
