"""A user's occupancy grid: checked, cropped to its free space and resampled to our cell size."""

from numbers import Real

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Ids, Mask, OccupancyCells, Points
from scene_graph_ros.limits import MAX_COORDINATE, MAX_PIXELS, check_limit
from scene_graph_ros.mapping.rooms.floor import CELL

Origin = tuple[float, float, float]  # x, y and yaw
OCCUPIED = 50  # percent
FINEST, COARSEST = 0.001, 1.0  # metres to a cell; a coarser grid cannot show a door
# A thin wall that straddles two cells leaves half of itself in one, and less on a diagonal.
THIN_WALL = 0.35
_MARGIN = 4  # cells round the resampled grid, so that what is beside the floor is in the image


def checked(occupancy: ArrayLike, resolution: float, origin: Origin) -> OccupancyCells:
    """The grid as an array, or an InputError if it is not as in nav_msgs/OccupancyGrid."""
    if not (isinstance(resolution, Real) and FINEST <= resolution <= COARSEST):
        raise InputError(
            f'resolution must be from {FINEST:g} to {COARSEST:g} metres to a cell, '
            f'not {resolution!r:.40}'
        )
    if np.shape(origin) != (3,) or not all(
        isinstance(v, Real) and abs(v) < MAX_COORDINATE for v in origin
    ):
        raise InputError(f'origin must be three numbers (x, y, yaw), not {origin!r:.60}')
    try:
        grid = np.asarray(occupancy)
    except ValueError as error:
        raise InputError('the rows of occupancy differ in length; give a 2D array') from error
    if grid.ndim != 2:
        raise InputError(
            f'occupancy must be a 2D array, not of shape {grid.shape}; '
            "reshape a message's data to (info.height, info.width)"
        )
    check_limit(grid.size, MAX_PIXELS, 'cells in a grid')
    advice = 'use 0 for free, 100 for occupied and -1 for unknown'
    if grid.dtype.kind not in 'iuf':
        raise InputError(f'occupancy must hold numbers, not {grid.dtype}; {advice}')
    low, high = grid.min(initial=0), grid.max(initial=0)
    if not -1 <= low <= high <= 100:
        raise InputError(f'occupancy holds {low if low < -1 else high}; {advice}')
    if 0 < high <= 1:
        raise InputError(f'occupancy is in percent, but its highest value is {high}; {advice}')
    return grid


class Resampling:
    """Carries images between the part of a grid that has free cells and a grid of `CELL` metres."""

    def __init__(self, free: Mask, resolution: float, origin: Origin) -> None:
        self._origin = origin
        x, y, width, height = cv2.boundingRect(free.view(np.uint8))
        border = int(np.ceil(CELL / resolution))  # takes in the outer walls
        rows = slice(max(y - border, 0), min(y + height + border, free.shape[0]))
        columns = slice(max(x - border, 0), min(x + width + border, free.shape[1]))
        self._window, self._shape, self._resolution = (rows, columns), free.shape, resolution
        self._corner = np.array([columns.start, rows.start])
        self._given = np.array([columns.stop, rows.stop]) - self._corner
        self._size = np.maximum(np.rint(self._given * resolution / CELL), 1).astype(np.int64)
        check_limit(int(self._size.prod()), MAX_PIXELS, f'cells of {CELL} m round the free space')

    def obstacles(self, mask: Mask, outside: bool) -> Mask:
        """A mask on our grid, with a margin of `outside`. A wall one cell thick stays whole."""
        finer = self._resolution < CELL
        method = cv2.INTER_AREA if finer else cv2.INTER_LINEAR
        share = cv2.resize(
            mask[self._window] * np.uint8(255), self._size.tolist(), interpolation=method
        )
        least = THIN_WALL * min(self._resolution / CELL, 1)
        return np.pad(share > 255 * least, _MARGIN, constant_values=outside)

    def restored(self, labels: Ids) -> Ids:
        """An image of labels, back on the user's grid."""
        inner = labels[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        restored = np.zeros(self._shape, np.int32)
        restored[self._window] = cv2.resize(
            inner, self._given.tolist(), interpolation=cv2.INTER_NEAREST_EXACT
        )
        return restored

    def metres(self, points: Points) -> Points:
        """Our (x, y) cells, in the frame that the user's origin is given in."""
        cells = (points - _MARGIN + 0.5) * self._given / self._size + self._corner
        cos, sin = np.cos(self._origin[2]), np.sin(self._origin[2])
        return cells * self._resolution @ np.array([[cos, sin], [-sin, cos]]) + self._origin[:2]
