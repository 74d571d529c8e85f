"""From a thing's seeds to its outline in the colour image."""

import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Ids, Mask
from scene_graph_ros.geometry.masks import Window, around, grown
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.removal.candidates import consensus
from scene_graph_ros.rendering.removal.parts import bulk, core, parts_at, slack
from scene_graph_ros.rendering.removal.seeds import BACKGROUND, LOOSE, OWN, UNSURE

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import ImageFeatures, Sam

# From a frame's colour, its disparity with no holes, and the roles of `Seeds`, to a mask.
Outliner = Callable[[ColorImage, DisparityImage, Ids], Mask]
FRAME_TILES, CROP_TILES = 6, 1  # SAM's input size; each tile takes 0.2 s on one core
SURROUNDINGS = 0.7  # of the seeds' size, within which the rest of a thing is looked for
# The chance from which a pixel is the thing's. What is removed had better be whole, and what is cut
# out to be drawn had better be clean.
LIKELY, CROP_LIKELY = 0.35, 0.6
FEWEST_SEEDS = 0.2  # a mask that holds a smaller share of the seeds is of something else


def outliner(config: Config, crop: bool = False) -> Outliner:
    """SAM 2 if it is to be had. With `crop` it looks closely at one thing, to cut it out."""
    sam = _segmenter(config.images.segmenter, config.compute.device)
    return partial(_sam_outline, sam, crop) if sam else watershed_outline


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


class _Image:
    """An image that compares by its pixels, as the key of a cache."""

    def __init__(self, pixels: ColorImage) -> None:
        self.pixels = pixels.copy()

    def __hash__(self) -> int:
        return zlib.crc32(self.pixels.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Image) and np.array_equal(self.pixels, other.pixels)


@lru_cache(6)
def _features(sam: 'Sam', image: _Image, tiles: int) -> 'ImageFeatures':
    return sam.embed(image.pixels, tiles)


def _sam_outline(
    sam: 'Sam', crop: bool, color: ColorImage, disparity: DisparityImage, roles: Ids
) -> Mask:
    own, reach, mask = roles == OWN, slack(color), np.zeros(roles.shape, bool)
    window: Window = around(bulk(own), 0.3 if crop else SURROUNDINGS, (4 if crop else 10) * reach)
    if crop:
        features = _features(sam, _Image(color[window]), CROP_TILES)
    else:  # the whole frame's features serve for every thing in it
        features, window = _features(sam, _Image(color), FRAME_TILES).within(window, own.shape)
    chances = consensus(sam, features, color[window], disparity[window], roles[window])
    mask[window] = chances > (CROP_LIKELY if crop else LIKELY)
    if (mask & own).sum() < FEWEST_SEEDS * own.sum():
        mask = watershed_outline(color, disparity, roles)
    mask = parts_at(mask, bulk(own & mask))
    if not crop:
        return mask | _thin_parts(mask, disparity, roles)
    # The floor that shows between a chair's legs must not move with it.
    mask &= ~grown(grown(mask & (roles == BACKGROUND), -reach), reach)
    return parts_at(mask, core(mask, 3 * reach))


def _thin_parts(mask: Mask, disparity: DisparityImage, roles: Ids) -> Mask:
    """Legs and leaves that are too thin for the network: seeds in front of what is on each side."""
    reach = slack(mask)
    square = np.ones((4 * reach + 1,) * 2, np.uint8)
    ridges = cv2.morphologyEx(disparity, cv2.MORPH_TOPHAT, square) > 2 * NOISE
    return parts_at(ridges & (roles == OWN), grown(mask, 2))
