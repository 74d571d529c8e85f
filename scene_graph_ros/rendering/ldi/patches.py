"""RGB-D patches as the completion networks read them, for training and for use alike."""

from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Ids,
    Mask,
    Raster,
)
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import Window, around, hull
from scene_graph_ros.rendering.filling import HOLE, KNOWN, fill_all
from scene_graph_ros.rendering.ldi.image import ROOM

WHOLE = np.s_[:, :]
KEPT_DETAIL = 0.02  # where a level moves by more, the geometric fill's fine shape was wrong too


class Patch(NamedTuple):
    """A window of an image, the size that it is brought to, and its usual disparity."""

    window: Window
    size: tuple[int, int]
    usual: float

    def mask(self, mask: Mask) -> Raster:
        """The share of each pixel that a mask covers."""
        return resized(mask[self.window].astype(np.float32), *self.size)

    def rgbd(self, color: ColorImage, disparity: DisparityImage) -> Raster:
        """(H, W, 4). The level is 0 where there is no disparity."""
        own = disparity[self.window]
        small = cv2.resize(own, self.size, interpolation=cv2.INTER_NEAREST_EXACT)
        level = np.log(np.where(small > 0, small / self.usual, 1))
        return np.dstack([resized(color[self.window], *self.size) / np.float32(127.5) - 1, level])

    def restored(
        self, rgbd: Raster, color: ColorImage, disparity: DisparityImage
    ) -> tuple[ColorImage, DisparityImage]:
        """The window's colour and disparity, changed as `rgbd` differs from their own patch."""
        own, size = disparity[self.window], disparity[self.window].shape[::-1]
        change = cv2.resize(rgbd - self.rgbd(color, disparity), size)
        painted = color[self.window] + 127.5 * change[..., :3] + 0.5
        coarse = self.usual * np.exp(cv2.resize(np.ascontiguousarray(rgbd[..., 3]), size))
        fine = np.where(abs(change[..., 3]) < KEPT_DETAIL, own * np.exp(change[..., 3]), coarse)
        return painted.clip(0, 255).astype(np.uint8), fine.astype(np.float32)


def hole_patch(
    color: ColorImage, disparity: DisparityImage, hole: Mask, side: int
) -> tuple[Patch, Raster]:
    """What PBO is given of a hole that has its geometric fill."""
    patch = Patch(around(hole, 0.35, 12), (side, side), float(np.median(disparity[hole])))
    masks = patch.mask(hole), patch.mask(~hole & (disparity > 0))
    return patch, np.dstack([patch.rgbd(color, disparity), *masks])


def room_patch(
    seen: tuple[ColorImage, DisparityImage],
    prior: tuple[ColorImage, DisparityImage],
    covered: Mask,
    size: tuple[int, int],
) -> tuple[Patch, Raster]:
    """What the layout network is given. `seen` and `prior` are colour and disparity."""
    patch = Patch(WHOLE, size, float(np.median(seen[1])))
    return patch, np.dstack([patch.rgbd(*prior), patch.rgbd(*seen), patch.mask(covered)])


def object_patch(
    color: ColorImage, disparity: DisparityImage, own: Mask, ids: Ids, focal: float, side: int
) -> tuple[Patch, Raster] | None:
    """What object completion is given; None for an object that is too thin to see at that size."""
    patch = Patch(around(own, 0.45, 8), (side, side), float(np.median(disparity[own])))
    seen, share = patch.rgbd(color, disparity), patch.mask(own)
    nearest = cv2.resize(
        own[patch.window].view('u1'), patch.size, None, 0, 0, cv2.INTER_NEAREST_EXACT
    )
    if (known := nearest > 0).sum() < 8:
        return None
    small = resized(color[patch.window], side, side), patch.usual * np.exp(seen[..., 3]) * known
    scale = side / max(own[patch.window].shape)
    filled = fill_all(*small, np.where(known, KNOWN, HOLE), focal * scale)
    prior = patch._replace(window=WHOLE).rgbd(filled.color, filled.disparity)
    prior[..., 3] = prior[..., 3].clip(seen[known, 3].min() - 0.3, seen[known, 3].max() + 0.3)
    return patch, np.dstack([prior, seen, share, patch.mask((ids != ROOM) & ~own), hull(known)])
