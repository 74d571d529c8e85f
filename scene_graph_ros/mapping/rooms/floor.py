"""The bare floor: the free space as it would be without furniture and noise."""

import cv2
import numpy as np
from scipy import ndimage

from scene_graph_ros.geometry.arrays import Mask, Points, Raster

CELL = 0.05  # metres; every grid is divided at this resolution
CRACK = 0.15  # metres; a narrower gap is a flaw in the scan of a wall
SHORTEST_WALL = 0.7  # metres; a free-standing obstacle that is shorter is a leg, a bin or noise
THICKEST_WALL = 0.75  # metres; one that is thicker is furniture or a pillar
LONGEST_FURNITURE = 3.5  # metres; a longer block is part of the building
SQUAT = 0.8  # of its length; an obstacle this thick is round or square, and so no wall
CONVEX = 0.85  # of its convex hull; a corner of two walls fills less
ROW = 0.9  # metres of a straight line from a small obstacle, to see whether it is a bit of wall
BROKEN_WALL = 0.75  # of that line; a row of chair legs fills less
ROUND = 0.2, 0.6  # metres; the radii of bins and pots
CLEAR_ROUND = 0.8  # of the way round one that touches a wall; the end of a thick wall has less


def bare_floor(free: Mask) -> Mask:
    """The `free` mask with the free-standing furniture taken out and cracks in walls sealed."""
    floor = free | _furniture(~free)
    floor |= _round_furniture(~floor)
    floor = cv2.morphologyEx(floor.view(np.uint8), cv2.MORPH_OPEN, _square(CRACK)).view(bool)
    # Contours pass between cells that meet at a corner, and so through a thin diagonal wall.
    a, b, c, d = floor[:-1, :-1], floor[:-1, 1:], floor[1:, :-1], floor[1:, 1:]
    pinched = (a == d) & (b == c) & (a != b)
    a[pinched] = b[pinched] = False
    return floor


def beside(cells: Mask) -> Mask:
    """The mask of `cells`, grown by as much as `bare_floor` may draw back from them."""
    return cv2.dilate(cells.view(np.uint8), _square(2 * CRACK - CELL)).view(bool)


def _furniture(obstacles: Mask) -> Mask:
    """The obstacles that stand free and are not shaped like a piece of wall."""
    _, islands, stats, centers = cv2.connectedComponentsWithStats(obstacles.view(np.uint8))
    extents = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]] * CELL
    is_small = np.hypot(*extents.T) < SHORTEST_WALL
    is_bulky = np.zeros_like(is_small)
    for island in np.flatnonzero(~is_small & (extents.max(axis=1) < 2 * LONGEST_FURNITURE)):
        x, y, width, height, area = stats[island]
        cells = cv2.findNonZero((islands[y : y + height, x : x + width] == island).view(np.uint8))
        if cells is None:  # the background's label
            continue
        thickness, length = (np.sort(cv2.minAreaRect(cells)[1]) + 1) * CELL
        is_small[island] = length < SHORTEST_WALL
        is_bulky[island] = (
            thickness > min(THICKEST_WALL, SQUAT * length)
            and length < LONGEST_FURNITURE
            and area > CONVEX * cv2.contourArea(cv2.convexHull(cells))
        )
    is_small[0] = False
    is_small[is_small] = ~_in_line(obstacles, centers[is_small])
    is_furniture = is_small | is_bulky
    is_furniture[islands[0, 0]] = False  # the outside
    return is_furniture[islands]


def _round_furniture(obstacles: Mask) -> Mask:
    """Discs that touch other obstacles on one side only, but for the rim that does."""
    depths = cv2.distanceTransform(obstacles.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    is_peak = depths == cv2.dilate(depths, _square(CRACK))
    y, x = np.nonzero(is_peak & (depths >= ROUND[0] / CELL) & (depths <= ROUND[1] / CELL))
    turns = np.exp(np.linspace(0, 2j * np.pi, 32, endpoint=False))
    rings = (x + 1j * y)[:, None] + (depths[y, x, None] + 1.5) * turns
    blocked = ndimage.map_coordinates(obstacles, [rings.imag, rings.real], order=0, cval=1)
    touches = (blocked & ~np.roll(blocked, 1, axis=1)).sum(axis=1)
    found = np.zeros(obstacles.shape, np.uint8)
    for i in np.flatnonzero((touches == 1) & (blocked.mean(axis=1) < 1 - CLEAR_ROUND)):
        wall, radius = np.exp(1j * np.angle(turns[blocked[i]].sum())), depths[y[i], x[i]]
        rim = (radius + 1.5) * turns
        rim = np.minimum(rim.real, radius - 3) + 1j * rim.imag
        corners = x[i] + 1j * y[i] + rim * wall
        cv2.fillConvexPoly(found, np.rint([corners.real, corners.imag]).T.astype(np.int32), (1,))
    return found.view(bool)


def _in_line(obstacles: Mask, centers: Points) -> Mask:
    """Which of the (x, y) points start a straight row of thin obstacles, as bits of a wall do."""
    thick = cv2.morphologyEx(obstacles.view(np.uint8), cv2.MORPH_OPEN, _square(CRACK)).view(bool)
    reach = round(ROW / CELL)
    thin = np.pad(obstacles & ~thick, reach)
    strides = np.array([1, thin.shape[1]])
    starts = (np.rint(centers).astype(int) + reach) @ strides
    longest = np.zeros(len(centers), int)
    for angle in np.linspace(0, 2 * np.pi, 96, endpoint=False):
        row = np.rint(np.outer(range(reach), [np.cos(angle), np.sin(angle)])).astype(int) @ strides
        longest = np.maximum(longest, thin.take(starts[:, None] + row).sum(axis=1))
    return longest > BROKEN_WALL * reach


def _square(side: float) -> Raster:
    return np.ones((round(side / CELL),) * 2, np.uint8)
