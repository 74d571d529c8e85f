"""Setting aside the far parts of a floor or a wall, so that a frame's cost stays the same."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Indices, Points, groups
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.grid import cell_numbers

TILE = 4.0  # metres
AT_HAND = 12_000  # voxels; a part that is smaller is not worth setting aside
OUTLINE = 3000


class TileCache:
    """Voxel indices by tile. They keep their owner while they are here.

    A voxel that is moved marks its old place as changed, so the next `exchange` takes it out.
    """

    def __init__(self, tiles: dict[tuple[int, int], Indices] | None = None) -> None:
        self._tiles = tiles or {}

    def exchange(
        self, voxels: Indices, points: Points, region: Box, reach: float
    ) -> tuple['TileCache', Indices]:
        """A new cache, and the voxels near an unturned `region` with enough others for the box."""
        kept = dict(self._tiles)
        half = np.divide(region.size[:2], 2) + reach
        low, high = (np.floor((region.center[:2] + s * half) / TILE).astype(int) for s in (-1, 1))
        if len(voxels) > AT_HAND:
            tiles = np.floor(points[voxels, :2] / TILE).astype(int)
            far = np.flatnonzero(((tiles < low) | (tiles > high)).any(axis=1))
            if len(far) > 2 * OUTLINE:
                far = np.delete(far, _outline(points[voxels[far]]))
                for rows in groups(cell_numbers(np.pad(tiles[far], ((0, 0), (0, 1))), 1)).values():
                    key = int(tiles[far[rows[0]], 0]), int(tiles[far[rows[0]], 1])
                    kept[key] = np.append(kept.get(key, voxels[:0]), voxels[far[rows]])
                voxels = np.delete(voxels, far)
        (left, near), (right, back) = low.tolist(), high.tolist()
        wanted = [key for key in kept if left <= key[0] <= right and near <= key[1] <= back]
        voxels = np.concatenate([voxels, *(kept.pop(key) for key in wanted)])
        return TileCache(kept), voxels


def _outline(points: Points) -> Indices:
    """The indices of the outermost points, and of an even sample."""
    hull = cv2.convexHull(np.ascontiguousarray(points[:, :2]), returnPoints=False).ravel()
    sample = np.random.default_rng(0).choice(len(points), OUTLINE, replace=False)
    return np.concatenate([hull, sample, [points[:, 2].argmin(), points[:, 2].argmax()]])
