"""The lines along which the floor might be cut. Points are (x, y) in cells.

Every opening has a jamb: the end of a wall, or a corner that juts into the floor. The shortest
line from a jamb to the far side is a candidate.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from scene_graph_ros.geometry.arrays import Array, Cells, Directions, Indices, Mask, Points
from scene_graph_ros.mapping.rooms.floor import CELL

FLANK = 0.5  # metres of edge on each side of a point that give its angle; over a wall's thickness
STUB = 0.25  # metres; the flank that finds a short piece of wall beside a door
WALL_END = 70.0  # degrees; a sharper jamb is the end of a wall
CORNER = 145.0  # degrees; a blunter one is no jamb
WALL_END_CONE = 15.0  # degrees by which a cut may turn from the line of its wall
CORNER_CONE = 50.0  # admits the lines of both walls of a square corner
SINGLE_DOOR = 1.1  # metres; such a gap counts even in a wall that is mostly unknown cells
DOUBLE_DOOR = 1.6  # metres
WIDEST_DOOR = 2.0  # metres, from the end of a wall to a flat wall
WIDEST_OPENING = 3.2  # metres, between two jambs
LEAST_SEEN = 0.3  # of a jamb's better flank; less is the shadow behind a leg or a pillar
CLEAR = 0.15  # of its width, round a cut's middle; with less, it runs along a wall
SKEW = 17.0  # degrees from the walls nearby, beyond which a cut follows none of them
NEARBY = 2.0  # metres
SQUARE = 0.7  # how well those walls must agree on two axes, from 0 to 1
_SQUARE_ON = 0.85  # the cosine between a wall and the normal of a cut that is square to it


@dataclass(frozen=True, eq=False)
class Cut:
    """A line across the floor, between two cells of its edge."""

    ends: Cells  # (2, 2)
    in_wall: bool  # it closes a gap in a wall, and not the mouth of a corridor or a bay

    @property
    def width(self) -> float:
        """In metres."""
        return (float(np.linalg.norm(self.ends[1] - self.ends[0])) + 1) * CELL

    @property
    def center(self) -> Points:
        return self.ends.mean(axis=0)

    @property
    def normal(self) -> Directions:
        x, y = self.ends[1] - self.ends[0]
        return np.array([-y, x]) / np.hypot(x, y)

    def cells(self) -> Cells:
        """(N, 2), from end to end."""
        count = np.abs(self.ends[1] - self.ends[0]).max() + 1
        return np.rint(np.linspace(self.ends[0], self.ends[1], count)).astype(int)


class FloorEdge:
    """The cells along the edge of a floor, and the cuts that its jambs suggest, narrowest first.

    `walled` marks where the floor ends at an obstacle, and not just where the known map does.
    """

    def __init__(self, floor: Mask, walled: Mask) -> None:
        contours = cv2.findContours(floor.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        traced = [_trace(contour[:, 0], walled) for contour in contours]
        self._floor = floor
        self._points, self._angles, self._headings, self._is_jamb, self._is_seen = map(
            np.concatenate, zip(*traced, strict=True)
        )
        self._tree = cKDTree(self._points, balanced_tree=False)
        self._wall_ends = np.flatnonzero(self._is_jamb & (self._angles < WALL_END))

    def wall_gaps(self) -> list[Cut]:
        """From the end of each wall, along that wall's line."""
        return self._across(self._wall_ends, WALL_END_CONE, in_wall=True)

    def door_frames(self) -> list[Cut]:
        """Between two jambs that face each other, though either may be a mere stub."""
        jambs, cuts = np.flatnonzero(self._is_jamb & self._is_seen), []
        near = cKDTree(self._points[jambs]).query_pairs(DOUBLE_DOOR / CELL, output_type='ndarray')
        ways = np.diff(self._points[jambs[near]], axis=1)
        facing = np.sum(ways * self._headings[jambs[near]], axis=2) * (1, -1)
        least = np.cos(np.radians(CORNER_CONE + 5)) * np.linalg.norm(ways, axis=2)
        for pair in jambs[near[(facing > least).all(axis=1)]]:
            if (cut := Cut(self._points[pair], True)).width > FLANK and not self._skew(cut):
                cuts.append(cut)
        return self._unobstructed(cuts)

    def open_fronts(self) -> list[Cut]:
        """Between the ends of two walls that stand side by side, as a booth's do."""
        ends = cKDTree(self._points[self._wall_ends])
        cuts = []
        for pair in self._wall_ends[ends.query_pairs(WIDEST_OPENING / CELL, output_type='ndarray')]:
            cut, headings = Cut(self._points[pair], in_wall=True), self._headings[pair]
            side_by_side = cut.width > FLANK and headings[0] @ headings[1] > 0
            is_front = side_by_side and np.abs(headings @ cut.normal).max() > _SQUARE_ON
            if is_front and self._is_seen[pair].all() and not self._skew(cut):
                cuts.append(cut)
        return self._unobstructed(cuts)

    def openings(self) -> list[Cut]:
        """From each jamb of any kind, by the shortest way."""
        return self._across(np.flatnonzero(self._is_jamb), CORNER_CONE, in_wall=False)

    def _across(self, jambs: Indices, cone: float, in_wall: bool) -> list[Cut]:
        cuts = []
        for jamb in jambs:
            far = self._far_side(jamb, self._headings[jamb], cone)
            if in_wall and far is not None:
                far = self._squared(jamb, far)
            if far is not None:
                around = self._tree.query_ball_point(self._points[far], FLANK / CELL)
                cut = Cut(self._points[[jamb, far]], in_wall)
                widest = np.inf if self._is_jamb[around].any() else WIDEST_DOOR
                if cut.width < (widest if self._is_seen[jamb] else SINGLE_DOOR):
                    cuts.append(cut)
        return self._unobstructed(cuts)

    def _skew(self, cut: Cut) -> float:
        """The radians by which a cut is turned from the walls round it, if it clearly is; or 0."""
        near = np.array(
            self._tree.query_ball_point(cut.center, NEARBY / CELL + cut.width / CELL / 2)
        )
        normals = self._headings[near[self._angles[near] > CORNER]] @ [1, 1j]
        axes = np.sum(normals**4) / max(len(normals), 1)
        turn = np.angle((cut.normal @ [1, 1j]) ** 4 * np.conj(axes)) / 4
        return float(turn) * (abs(axes) > SQUARE and abs(turn) > np.radians(SKEW))

    def _squared(self, jamb: int, far: int) -> int | None:
        """A stub of wall at a junction points between the two walls. Follow one of them instead."""
        cut = Cut(self._points[[jamb, far]], True)
        if cut.width < SINGLE_DOOR or not (turn := self._skew(cut)):
            return far
        way = np.angle((cut.ends[1] - cut.ends[0]) @ [1, 1j]) - turn
        headings = [(np.cos(a), np.sin(a)) for a in (way, way + np.sign(turn) * np.pi / 2)]
        ends = (self._far_side(jamb, np.array(heading), WALL_END_CONE) for heading in headings)
        return min(
            (end for end in ends if end is not None),
            key=lambda end: float(np.linalg.norm(self._points[end] - cut.ends[0])),
            default=None,
        )

    def _far_side(self, jamb: int, heading: Directions, cone: float) -> int | None:
        """The nearest point of the edge that faces `jamb`, within `cone` degrees of `heading`."""
        near = np.array(self._tree.query_ball_point(self._points[jamb], WIDEST_OPENING / CELL))
        offsets = self._points[near] - self._points[jamb]
        distances = np.hypot(*offsets.T)
        ahead = offsets @ heading > distances * np.cos(np.radians(cone))
        distances[(np.sum(offsets * self._headings[near], axis=1) >= 0) | (distances < 2)] = np.inf
        hit = np.where(ahead, distances, np.inf).argmin()
        if not ahead[hit] or np.isinf(distances[hit]):
            return None
        # The heading is rough, so the opposite jamb may lie just outside the cone.
        around = np.hypot(*(offsets - offsets[hit]).T) <= STUB / CELL
        return int(near[np.where(around, distances, np.inf).argmin()])

    def _unobstructed(self, cuts: list[Cut]) -> list[Cut]:
        """The cuts that cross only floor, but for grazing their own jambs."""
        clear = [
            cut
            for cut in cuts
            if self._floor[tuple(cut.cells()[4:-4].T[::-1])].all()
            and (self._tree.query(cut.center)[0] + 1) * CELL > CLEAR * cut.width
        ]
        return sorted(clear, key=lambda cut: cut.width)


def _trace(contour: Cells, walled: Mask) -> tuple[Array, ...]:
    """For each cell of a closed contour: its point, angle, heading, is_jamb and is_seen.

    The angle, in degrees, is 0 at a thin wall's end and 180 along a flat wall. The heading is the
    unit vector that points into the floor. A cell is seen if it has occupied cells along a flank.
    """
    smooth = ndimage.gaussian_filter1d(contour @ np.array([1, 1j]), 1, mode='wrap')
    steps = np.abs(np.roll(smooth, -1) - smooth) * CELL + 1e-9
    along = np.cumsum(steps) - steps
    reaches = np.outer([-1, 1], [FLANK, STUB])[..., None]
    behind, ahead = np.angle(np.interp(along + reaches, along, smooth, period=steps.sum()) - smooth)
    angles = (behind - ahead) % (2 * np.pi)
    headings = ahead + angles / 2 + np.pi
    is_stub = angles[1] < np.minimum(angles[0], np.radians(WALL_END))
    angles, headings = (np.where(is_stub, short, long) for long, short in (angles, headings))
    flank = round(FLANK / CELL)
    seen = ndimage.uniform_filter1d(walled[tuple(contour.T[::-1])] * 1.0, flank + 1, mode='wrap')
    is_jamb = (
        (angles == ndimage.minimum_filter1d(angles, flank + 1, mode='wrap'))
        & (angles < np.radians(CORNER))
        & (steps.sum() > 2 * FLANK)
    )
    is_seen = np.maximum(np.roll(seen, flank), np.roll(seen, -flank)) > LEAST_SEEN
    directions = np.column_stack([np.cos(headings), np.sin(headings)])
    return contour, np.degrees(angles), directions, is_jamb, is_seen
