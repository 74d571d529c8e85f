"""Rooms, their outlines and the doorways between them, from an occupancy grid."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import ndimage

from scene_graph_ros.errors import log
from scene_graph_ros.geometry.arrays import Cells, Ids, Mask, Points
from scene_graph_ros.mapping.rooms.cuts import Cut
from scene_graph_ros.mapping.rooms.floor import CELL, bare_floor, beside
from scene_graph_ros.mapping.rooms.grid import OCCUPIED, Resampling, checked
from scene_graph_ros.mapping.rooms.regions import choose_cuts, closed, sides

SMALLEST_PATCH = 1.0  # square metres; less free space, apart from the rest, is noise
NARROWEST_DOORWAY = 0.45  # metres; a narrower cut closes a hole in the scan of a wall


@dataclass(frozen=True)
class Opening:
    """An opening between two rooms. Lengths are in metres."""

    rooms: tuple[int, int]  # the lower number first
    center: tuple[float, float]
    width: float
    yaw: float  # the heading that leads through it, from the first room to the second


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """A grid's rooms. They are numbered from 1, largest first."""

    labels: Ids  # (H, W): each free cell's room, and 0 for none
    outlines: dict[int, shapely.Polygon]  # free-standing furniture is inside its room's outline
    doorways: list[Opening]


def find_rooms(occupancy: ArrayLike, resolution: float) -> Ids:
    """The (H, W) room number of each free cell, from 1; every other cell is 0.

    `occupancy` is as in nav_msgs/OccupancyGrid: 0 to 100, and -1 for unknown. `resolution` is in
    metres to a cell. A grid without enough free space gives zeros, and logs a warning.
    """
    plan = floor_plan(occupancy, resolution)
    if not plan.outlines:
        log.warning(
            f'no rooms: the grid has no free space of {SMALLEST_PATCH:g} square metre or more; '
            f'free cells are from 0 to {OCCUPIED - 1}'
        )
    return plan.labels


def floor_plan(
    occupancy: ArrayLike, resolution: float, origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
) -> FloorPlan:
    """Divide a grid as `find_rooms` does, and give the outlines and doorways too.

    `origin` is the (x, y, yaw) of the outer corner of cell [0, 0]. At a yaw of 0, x grows with the
    column and y with the row.
    """
    grid = checked(occupancy, resolution, origin)
    free = (grid >= 0) & (grid < OCCUPIED)
    empty = FloorPlan(np.zeros(grid.shape, np.int32), {}, [])
    if not free.any():
        return empty
    resampling = Resampling(free, float(resolution), origin)
    floor = bare_floor(~resampling.obstacles(~free, outside=True))
    if not floor.any():
        return empty
    cuts = choose_cuts(floor, beside(resampling.obstacles(grid >= OCCUPIED, outside=False)))
    rooms, to_map = rooms_between(floor, cuts), resampling.metres
    return FloorPlan(
        labels=_spread(resampling.restored(rooms) * free, free),
        outlines={
            room: shapely.transform(outline_of(rooms, room, window), to_map)
            for room, window in enumerate(ndimage.find_objects(rooms), 1)
        },
        doorways=[door for cut in cuts if (door := _doorway(cut, rooms, to_map))],
    )


def rooms_between(floor: Mask, cuts: list[Cut]) -> Ids:
    """The room of each cell of the floor, from 1 for the largest."""
    return _spread(_numbered(closed(floor, cuts)), floor)


def _numbered(floor: Mask) -> Ids:
    """The connected parts of a floor, from 1 for the largest; 0 for the tiny ones."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(floor.view(np.uint8), connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA] * CELL**2
    order = np.argsort(-areas, kind='stable')[: np.count_nonzero(areas >= SMALLEST_PATCH)]
    numbers = np.zeros(count, np.int32)
    numbers[order + 1] = np.arange(1, len(order) + 1)
    return np.take(numbers, np.asarray(parts, np.int32))


def _spread(labels: Ids, within: Mask) -> Ids:
    """Give each unlabelled cell of `within` the label that is the fewest steps away through it."""
    padded = np.pad(labels, 1)
    flat, waiting = padded.ravel(), np.pad(within & (labels == 0), 1).ravel()
    steps = np.array([-1, 1, -padded.shape[1], padded.shape[1]])
    front = np.flatnonzero(waiting)
    while len(front):
        nearest = flat[front[:, None] + steps].max(axis=1)
        reached = front[nearest > 0]
        flat[reached], waiting[reached] = nearest[nearest > 0], False
        around = (reached[:, None] + steps).ravel()
        front = np.unique(around[waiting[around]])
    return padded[1:-1, 1:-1].copy()


def outline_of(rooms: Ids, room: int, window: tuple[slice, slice]) -> shapely.Polygon:
    """The edge of a room's cells, to within one cell. A corridor round a block has a hole."""
    contours = cv2.findContours(
        (rooms[window] == room).view(np.uint8),
        cv2.RETR_LIST,
        cv2.CHAIN_APPROX_SIMPLE,
        offset=(window[1].start, window[0].start),
    )[0]
    shell, *holes = sorted(contours, key=cv2.contourArea, reverse=True)
    centers = shapely.Polygon(shell[:, 0], [hole[:, 0] for hole in holes])
    cells = shapely.make_valid(centers).buffer(0.5, cap_style='square', join_style='mitre')
    return shapely.geometry.polygon.orient(cells.simplify(1))


def _doorway(cut: Cut, rooms: Ids, to_map: Callable[[Cells], Points]) -> Opening | None:
    behind, ahead = sides(rooms, cut)
    if behind == ahead or not (behind and ahead) or cut.width < NARROWEST_DOORWAY:
        return None
    normal = cut.normal if behind < ahead else -cut.normal
    center, beyond = to_map(np.array([cut.center, cut.center + normal]))
    return Opening(
        rooms=(min(behind, ahead), max(behind, ahead)),
        center=(float(center[0]), float(center[1])),
        width=cut.width,
        yaw=float(np.arctan2(*(beyond - center)[::-1])),
    )
