"""Choosing among proposed poses by what was measured, or refusing to.

The thresholds were set on parts of five real rooms; `scene-graph eval --table places` scores them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Points
from scene_graph_ros.localization.alignment.appearance import ImagePose
from scene_graph_ros.localization.surfaces import SurfaceFit, Surfaces, compare, icp, poses_differ

# Keypoints that settle a pose. Other rooms reach 6, and a corridor built as this one's twin 34.
CONVINCING = 50
MOST_CHANGE = 0.5  # the conflict that even those do not outweigh
AGREEMENT = 0.45
# Limits on the fields of a `SurfaceFit`, for a whole map and for one view.
MAP_CONFLICT, MAP_GRIP, MAP_FURNITURE, MAP_FURNITURE_SHARE, MAP_LIKENESS = 0.2, 0.6, 1.0, 0.5, 0.35
VIEW_CONFLICT, VIEW_AREA, VIEW_LIKENESS = 0.15, 0.3, 0.35
VIEW_BOTH = 1.1  # agreement plus likeness, since either may be low but not both
VIEW_CROSSED = 0.35  # square metres in conflict; a large bare wall must not excuse more
RIVAL = 0.5  # the share of the best pose's support at which another makes it doubtful
SYMMETRIC = 'more than one pose fits, as in a symmetric room'


class PoseCandidate(NamedTuple):
    """A pose in the place with this number. `inliers` is 0 unless images proposed it."""

    place: int
    fit: SurfaceFit
    inliers: int

    @classmethod
    def of(
        cls, place: int, query: Surfaces, stored: Surfaces, proposal: ImagePose, tilting: bool
    ) -> 'PoseCandidate':
        """Measure a proposal's fit. ICP may slide along a wall, so it only refines weak ones."""
        pose, inliers = proposal
        refined = pose if inliers >= CONVINCING else icp(query, stored, pose, tilting)
        return cls(place, compare(query, stored, refined), inliers)

    @property
    def convincing(self) -> bool:
        return self.inliers >= CONVINCING and self.fit.conflict < MOST_CHANGE

    @property
    def support(self) -> float:
        """Square metres that agree, discounted by how far the rest and the colours disagree."""
        fit = self.fit
        likeness = 1.0 if fit.likeness is None else max(fit.likeness, 0)
        return fit.shared * fit.agreement * (1 - fit.conflict) ** 2 * likeness


def map_fits(fit: SurfaceFit) -> bool:
    """Whether a whole map is verified. Two walls fit any corner, so furniture must agree too."""
    return (
        fit.agreement >= AGREEMENT
        and fit.conflict <= MAP_CONFLICT
        and fit.grip >= MAP_GRIP
        and fit.furniture >= MAP_FURNITURE
        and fit.furniture_share >= MAP_FURNITURE_SHARE
        and (fit.likeness is None or fit.likeness >= MAP_LIKENESS)
    )


def view_fits(fit: SurfaceFit) -> bool:
    """Whether one frame is verified. It has too little shape, so colours must agree too."""
    likeness = fit.likeness or 0.0
    return (
        fit.agreement >= AGREEMENT
        and fit.conflict <= min(VIEW_CONFLICT, VIEW_CROSSED / (VIEW_CROSSED + fit.shared))
        and min(fit.shared, fit.furniture) >= VIEW_AREA
        and likeness >= max(VIEW_LIKENESS, VIEW_BOTH - fit.agreement)
    )


def choose(
    candidates: Sequence[PoseCandidate],
    fits: Callable[[SurfaceFit], bool],
    query: Surfaces,
    names: Mapping[int, str],
) -> tuple[PoseCandidate | None, dict[int, str]]:
    """The pose that is verified, or else a reason for each place where several are."""
    if contenders := [one for one in candidates if one.convincing]:
        best = max(contenders, key=lambda one: one.inliers)
        rivals = [one for one in contenders if one.inliers >= RIVAL * best.inliers]
    elif contenders := [one for one in candidates if fits(one.fit)]:
        best = max(contenders, key=lambda one: one.support)
        rivals = [one for one in candidates if one.support >= RIVAL * best.support]
    else:
        return None, {}
    middle: Points = np.median(query.points, axis=0)
    for rival in rivals:
        if rival.place != best.place:
            ours, theirs = (f'{names[one.place]!r} fits as well' for one in (rival, best))
            return None, {best.place: ours, rival.place: theirs}
        if poses_differ(rival.fit.map_T_query, best.fit.map_T_query, middle):
            return None, {best.place: SYMMETRIC}
    return best, {}
