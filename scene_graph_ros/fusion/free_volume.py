"""A copy of a map's free space that can be placed in any frame, and asked about points."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from scene_graph_ros.fusion.free_space import CELL, LEVEL, SIDE, TILE
from scene_graph_ros.geometry.arrays import Cells, Indices, Keys, Mask, Points, Pose, Raster
from scene_graph_ros.geometry.poses import invert, transform

_CELL = np.array([CELL, CELL, LEVEL])
_KEY = np.array([1 << 42, 1 << 21, 1])  # three tile numbers as one integer


@dataclass(frozen=True, eq=False)
class FreeVolume:
    """`corners` and `bits` are as `FreeSpace.tiles` gives them.

    A cell is free if a ray crossed any part of it, so a free cell may also hold a surface.
    """

    corners: Cells
    bits: Raster
    world_T_tiles: Pose

    def moved(self, new_T_old: Pose) -> 'FreeVolume':
        return replace(self, world_T_tiles=new_T_old @ self.world_T_tiles)

    @cached_property
    def _sorted(self) -> tuple[Keys, Indices]:
        keys = self.corners.astype(np.int64) @ _KEY
        return np.sort(keys), np.argsort(keys)

    def contains(self, points: Points) -> Mask:
        """Which of the (N, 3) points are in a cell that a ray has crossed."""
        if not len(self.corners):
            return np.zeros(len(points), bool)
        cells = np.floor(transform(invert(self.world_T_tiles), points) / _CELL).astype(np.int64)
        (tiles, within), (keys, rows) = np.divmod(cells, SIDE), self._sorted
        found = np.searchsorted(keys, tiles @ _KEY).clip(max=len(keys) - 1)
        x, y, z = within.T
        return np.asarray(
            (keys[found] == tiles @ _KEY) & (self.bits[rows[found], y, x] >> z & 1 > 0)
        )

    def united(self, other: 'FreeVolume') -> 'FreeVolume':
        """With the cells that are free in another, which is sampled on this one's grid."""
        other = other.moved(invert(self.world_T_tiles))
        tiles = dict(zip(map(tuple, self.corners.tolist()), self.bits, strict=True))
        # Points half a tile apart reach every tile that one of the other's overlaps much.
        spots = (other.corners[:, None] + list(product((0, 0.5, 1), repeat=3))) * TILE
        reached = np.floor(transform(other.world_T_tiles, spots.reshape(-1, 3)) / TILE).astype(int)
        y, x, z = np.indices((SIDE,) * 3).reshape(3, -1)
        centers = (np.column_stack([x, y, z]) + 0.5) * _CELL
        for corner in map(tuple, np.unique(reached, axis=0).tolist()):
            if (free := other.contains(centers + corner * TILE)).any():
                bits = np.packbits(free, bitorder='little').view('<u4').reshape(SIDE, SIDE)
                tiles[corner] = tiles.get(corner, 0) | bits
        corners = np.array(list(tiles), np.int32).reshape(-1, 3)
        columns = np.array(list(tiles.values()), np.uint32).reshape(-1, SIDE, SIDE)
        return FreeVolume(corners, columns, self.world_T_tiles)
