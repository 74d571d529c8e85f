"""From a thing's seeds to its outline in the colour image."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Ids, Mask, thin
from scene_graph_ros.geometry.masks import Window, around, grown
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.image_key import ImageKey
from scene_graph_ros.rendering.removal.candidates import consensus
from scene_graph_ros.rendering.removal.margins import trimmed
from scene_graph_ros.rendering.removal.parts import bulk, core, parts_at, slack
from scene_graph_ros.rendering.removal.seeds import (
    BACKGROUND,
    FURNITURE,
    LOOSE,
    NEIGHBOUR,
    OWN,
    UNSURE,
)

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import ImageFeatures, Sam

# From a frame's colour, its disparity with no holes, and the roles of `Seeds`, to a mask.
Outliner = Callable[[ColorImage, DisparityImage, Ids], Mask]
FRAME_TILES, CROP_TILES = 6, 4  # SAM's input size; each tile takes 0.2 s on one core
SURROUNDINGS = 0.7  # of the seeds' size, within which the rest of a thing is looked for
# What is removed had better be whole, so it takes in what only some of the masks have, unless that
# is a neighbour's. What is cut out to be drawn had better be clean, so it follows the best mask.
LIKELY = {BACKGROUND: 0.3, FURNITURE: 0.5, NEIGHBOUR: 0.5, UNSURE: 0.2, LOOSE: 0.2, OWN: 0.25}
CUT_LIKELY = 0.5
DECISIVE, CUT_DECISIVE = 0.7, 4.0
_LIKELY = np.array([LIKELY[role] for role in sorted(LIKELY)], np.float32)
FLOOD = 2.5  # a mask with this many times as much background as seeds is of a wall or a floor
CUT_OFF = 0.15  # of the border of its window, which such a mask covers
FEWEST_SEEDS = 0.2  # a mask that holds a smaller share of the seeds is of something else


def outliner(config: Config, cut_out: bool = False, crop: bool = False) -> Outliner:
    """SAM 2 if it is to be had. Its mask is empty if the seeds are on a bare wall or floor.

    With `cut_out`, the mask is for drawing the thing elsewhere. With `crop`, only the thing's
    surroundings are read, which is quicker and finer if nothing else in the frame is wanted.
    """
    sam = _segmenter(config.images.segmenter, config.compute.device)
    return partial(_sam_outline, sam, cut_out, crop) if sam else watershed_outline


@lru_cache(1)
def _segmenter(name: str, device: str) -> 'Sam | None':
    if plain(name) in ('', 'none'):
        return None
    from scene_graph_ros.nets.sam import Sam

    try:
        return Sam(name, device)
    except InputError as error:
        log.warning(f'{error}. Until then, things are outlined by colour edges, which is rougher')
        return None


def watershed_outline(color: ColorImage, _disparity: DisparityImage, roles: Ids) -> Mask:
    """Flood from the seeds and from the background until they meet at a colour edge."""
    own, reach, mask = roles == OWN, slack(color), np.zeros(roles.shape, bool)
    window = around(own, 0.2, 4 * reach)
    own, roles = own[window].copy(), roles[window]
    unsure = grown(own, reach) | (np.isin(roles, (LOOSE, UNSURE)) & grown(own, 3 * reach))
    markers = np.where(unsure, 0, 1).astype(np.int32)
    markers[core(own, reach)] = 2
    flooded = cv2.watershed(np.pad(color[window], ((1, 1), (1, 1), (0, 0))), np.pad(markers, 1))
    mask[window] = (flooded[1:-1, 1:-1] == 2) | own
    return mask


@lru_cache(6)
def _features(sam: 'Sam', image: ImageKey, tiles: int) -> 'ImageFeatures':
    return sam.embed(image.pixels, tiles)


def _sam_outline(
    sam: 'Sam', cut_out: bool, crop: bool, color: ColorImage, disparity: DisparityImage, roles: Ids
) -> Mask:
    own, reach, mask = roles == OWN, slack(color), np.zeros(roles.shape, bool)
    window: Window = around(bulk(own), 0.3 if crop else SURROUNDINGS, (4 if crop else 10) * reach)
    if crop:
        features = _features(sam, ImageKey(color[window]), CROP_TILES)
    else:  # the whole frame's features serve for every thing in it
        features, window = _features(sam, ImageKey(color), FRAME_TILES).within(window, own.shape)
    decisive = CUT_DECISIVE if cut_out else DECISIVE
    chances = consensus(sam, features, color[window], disparity[window], roles[window], decisive)
    mask[window] = chances > (CUT_LIKELY if cut_out else _LIKELY[roles[window]])
    # What has no depth may be the black part of the thing, but not if it goes on out of the window.
    spilt = (BACKGROUND, FURNITURE, UNSURE) if _runs_out(mask, window) else (BACKGROUND,)
    flooded = np.isin(roles[mask], spilt).sum() > FLOOD * own.sum()
    if flooded and _is_flush(own, mask, disparity):  # the map made a node of a patch of a surface
        return np.zeros_like(mask)
    if flooded or (mask & own).sum() < FEWEST_SEEDS * own.sum():
        mask = watershed_outline(color, disparity, roles)
    mask = parts_at(mask, bulk(own & mask))
    if not cut_out:
        return mask | _thin_parts(mask, disparity, roles)
    # The floor that shows between a chair's legs must not move with it.
    gaps = grown(grown((roles == BACKGROUND) & grown(mask, 2 * reach), -2 * reach), 2 * reach)
    mask = grown(grown(mask, 2), -2) & ~gaps
    mask = trimmed(mask, color) if mask.any() else mask
    return parts_at(mask, core(mask, 3 * reach))


def _runs_out(mask: Mask, window: Window) -> bool:
    """Whether a window has cut a mask off. The image's own border does not count."""
    outside = np.ones_like(mask)
    outside[window] = False
    border = grown(outside, 1) & ~outside
    return bool(mask[border].sum() > CUT_OFF * border.sum())


def _is_flush(own: Mask, surface: Mask, disparity: DisparityImage) -> bool:
    """Whether some pixels lie in the plane of the rest of a surface."""
    rest, patch = (thin(np.argwhere(one), 300) for one in (surface & ~own, own))
    plane, *_ = np.linalg.lstsq(np.c_[rest, np.ones(len(rest))], disparity[tuple(rest.T)], None)
    return bool(np.median(disparity[tuple(patch.T)] - patch @ plane[:2] - plane[2]) < NOISE)


def _thin_parts(mask: Mask, disparity: DisparityImage, roles: Ids) -> Mask:
    """Legs and leaves that are too thin for the network: seeds in front of what is on each side."""
    reach = slack(mask)
    square = np.ones((4 * reach + 1,) * 2, np.uint8)
    ridges = cv2.morphologyEx(disparity, cv2.MORPH_TOPHAT, square) > 2 * NOISE
    return parts_at(ridges & (roles == OWN), grown(mask, 2))
