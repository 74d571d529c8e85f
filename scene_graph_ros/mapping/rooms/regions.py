"""Choosing among the candidate cuts, by the floor that each leaves on its two sides."""

from dataclasses import replace

import cv2
import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import cKDTree

from scene_graph_ros.geometry.arrays import Ids, Lengths, Mask
from scene_graph_ros.mapping.rooms.cuts import (
    DOUBLE_DOOR,
    SINGLE_DOOR,
    WIDEST_OPENING,
    Cut,
    FloorEdge,
)
from scene_graph_ros.mapping.rooms.floor import CELL, beside

# A cut is kept if its width is under this share of the width of the space on ...
DOOR = 0.7  # one side, for a gap in a wall: otherwise it merely crosses a corridor
NECK = 0.7  # both sides, for any other opening: a door in a thick wall
MOUTH = 0.45  # one side, for any other opening: a corridor that enters a hall
SMALLEST_ROOM = 2.5  # square metres, behind a gap in a wall
SMALLEST_CLOSET = 1.2  # square metres, behind a single door from a larger room; not a row of stalls
SMALLEST_BAY = 3.0  # square metres, behind any other opening; less is a nook beside furniture
REACH = 0.5  # metres from a cut within which the space on each side is measured
HALL_REACH = 1.2  # and within which a hall may open out, if it is entered at a corner
THIN_WALL = 0.2  # metres from the middle of a door frame to the floor beside it
LEAST_STUBS = 0.15  # metres by which such a frame narrows the floor
SAME_OPENING = 0.4  # metres between two cuts
_PROBE = 3  # cells from a cut to the floor beside it


def choose_cuts(floor: Mask, walled: Mask) -> list[Cut]:
    """Close the gaps in walls, then the open fronts, then the narrow openings that remain."""
    edge = FloorEdge(floor, walled)
    frames = [cut for cut in edge.door_frames() if _is_in_thin_wall(floor, cut)]
    gaps = _enclosing(
        floor, distinct_cuts(sorted(edge.wall_gaps() + frames, key=lambda cut: cut.width))
    )
    doors = _free_ended(_widening(floor, [], gaps))
    fronts = _widening(floor, doors, _between_free_ends(edge.open_fronts(), doors))
    doors = _enclosing(floor, distinct_cuts(doors + fronts))

    rest = closed(floor, doors)
    if not rest.any():
        return []
    openings = FloorEdge(rest, walled | beside(floor & ~rest)).openings()
    openings = [
        replace(cut, in_wall=cut.width < NECK * narrow)
        for cut, (narrow, wide) in zip(openings, _spaces(rest, openings), strict=True)
        if cut.width < max(NECK * narrow, MOUTH * wide)
    ]
    return _enclosing(floor, doors + distinct_cuts(openings))


def closed(floor: Mask, cuts: list[Cut]) -> Mask:
    """The floor with a wall along each cut."""
    rest = floor.astype(np.uint8)
    for cut in cuts:
        cv2.line(rest, cut.ends[0].tolist(), cut.ends[1].tolist(), 0, thickness=2)
    return rest.view(bool)


def sides(regions: Ids, cut: Cut) -> tuple[int, int]:
    """The region that lies along most of each side of a cut; 0 for none."""
    found = []
    for sign in (-1, 1):
        cells = np.rint(cut.cells() + sign * _PROBE * cut.normal).astype(int)
        labels = regions[cells[:, 1], cells[:, 0]]
        found.append(int(np.bincount(labels[labels > 0], minlength=1).argmax()))
    return found[0], found[1]


def distinct_cuts(cuts: list[Cut]) -> list[Cut]:
    """The first cut of each opening, which is usually proposed from both its jambs."""
    lines = shapely.STRtree([shapely.LineString(cut.ends) for cut in cuts])
    repeated = np.zeros(len(cuts), bool)
    kept = []
    for index, cut in enumerate(cuts):
        if not repeated[index]:
            kept.append(cut)
            near = min(SAME_OPENING, cut.width / 3) / CELL
            repeated[lines.query(shapely.Point(cut.center), 'dwithin', near)] = True
    return kept


def _widening(floor: Mask, doors: list[Cut], cuts: list[Cut]) -> list[Cut]:
    """The cuts beside which the floor widens, with them and the `doors` closed."""
    rest = closed(floor, doors + cuts)
    return [cut for cut in cuts if cut.width < DOOR * _breadth(rest, cut)]


def _free_ended(cuts: list[Cut]) -> list[Cut]:
    """Drop the cuts from a wall's end on which another cut lands sideways: that makes a corner."""
    landings = cKDTree(np.reshape([cut.ends[1] for cut in cuts], (-1, 2)))
    return [
        cut
        for cut in cuts
        if all(
            abs(cut.normal @ cuts[other].normal) > 0.5
            for other in landings.query_ball_point(cut.ends[0], SAME_OPENING / CELL)
        )
    ]


def _between_free_ends(fronts: list[Cut], doors: list[Cut]) -> list[Cut]:
    """Drop the fronts between walls that go on in doors, as those of a corridor do."""
    jambs = cKDTree(np.reshape([door.ends for door in doors if door.width < DOUBLE_DOOR], (-1, 2)))
    return [cut for cut in fronts if (jambs.query(cut.ends)[0] * CELL > SAME_OPENING / 2).any()]


def _enclosing(floor: Mask, cuts: list[Cut]) -> list[Cut]:
    """Reopen each region that is too small for a room, by its least door-like cut."""
    count, regions, stats, _ = cv2.connectedComponentsWithStats(
        closed(floor, cuts).view(np.uint8), connectivity=4
    )
    alone = stats[:, cv2.CC_STAT_AREA] * CELL**2
    areas, joined = alone.copy(), DisjointSet(range(count))
    kept = []
    for cut in sorted(cuts, key=lambda cut: (cut.in_wall, -cut.width)):
        pair = list(sides(regions, cut))
        a, b = joined[pair[0]], joined[pair[1]]
        least = _smallest(cut, float(alone[pair].max()))
        if a and b and a != b and min(areas[a], areas[b]) < least:
            joined.merge(a, b)
            areas[joined[a]] = areas[a] + areas[b]
        else:
            kept.append(cut)
    return kept


def _smallest(cut: Cut, neighbour: float) -> float:
    """The least area that is a room behind `cut`, when `neighbour` square metres lie before it."""
    if not cut.in_wall:
        return SMALLEST_BAY
    is_closet = cut.width < SINGLE_DOOR and neighbour > 2 * SMALLEST_ROOM
    return SMALLEST_CLOSET if is_closet else SMALLEST_ROOM


def _breadth(floor: Mask, cut: Cut) -> float:
    """How far the floor runs parallel to a cut, in metres, on the side where that is farther."""
    return float(np.median(_runs(floor, cut, REACH * np.array([0.5, 1, 1.5])), axis=1).max())


def _is_in_thin_wall(floor: Mask, cut: Cut) -> bool:
    """Whether the floor widens at once on both sides, as it does not beside furniture."""
    return bool(_runs(floor, cut, np.array([THIN_WALL, REACH])).min() > cut.width + LEAST_STUBS)


def _runs(floor: Mask, cut: Cut, depths: Lengths) -> Lengths:
    """The metres that the floor runs parallel to a cut, on each side and at each of the depths."""
    steps = np.outer([-1, 1], np.arange(1, 2 * cut.width / CELL))
    starts = cut.center + np.multiply.outer(np.outer([-1, 1], depths) / CELL, cut.normal)
    along = np.multiply.outer(steps, [cut.normal[1], -cut.normal[0]])
    x, y = np.moveaxis(starts[:, :, None, None] + along, -1, 0)  # side, depth, direction, step
    is_floor = ndimage.map_coordinates(floor, [y, x], order=0)
    return np.logical_and.accumulate(is_floor, axis=-1).sum(axis=(-2, -1)) * CELL


def _spaces(floor: Mask, cuts: list[Cut]) -> list[list[float]]:
    """For each cut, the diameters of the largest free discs that reach its two sides, sorted."""
    clearance = cv2.distanceTransform(floor.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    regions = cv2.connectedComponents(floor.view(np.uint8), connectivity=4)[1]
    half = round((WIDEST_OPENING / MOUTH / 2 + HALL_REACH) / CELL)
    spaces = []
    for cut in cuts:
        x, y = np.rint(cut.center).astype(int)
        top, left = max(y - half, 0), max(x - half, 0)
        window = np.s_[top : y + half : 2, left : x + half : 2]
        radii = clearance[window]
        dy, dx = np.ogrid[: len(radii), : radii.shape[1]]
        dy, dx = 2 * dy + top - y, 2 * dx + left - x
        ahead = dx * cut.normal[0] + dy * cut.normal[1] > 0
        gaps = (np.sqrt(dx**2 + dy**2) - radii) * CELL
        own = [
            radii * (side & (regions[window] == region))
            for side, region in zip((~ahead, ahead), sides(regions, cut), strict=True)
        ]
        narrow = min(np.max(one * (gaps < REACH)) for one in own)
        wide = max(np.max(one * (gaps < HALL_REACH)) for one in own)
        spaces.append([2 * CELL * float(narrow), 2 * CELL * float(wide)])
    return spaces
